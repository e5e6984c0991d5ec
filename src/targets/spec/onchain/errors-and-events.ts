/** Revert data and logs in a spec's terms, and back. */

import type { Abi, AbiParameter } from "abitype";
import {
  AbiValueError,
  type Chain,
  classifyRevert,
  coderOf,
  encodeError,
  encodePanic,
  keccak,
  panicName,
  signatureOf,
  toHex,
} from "../../../chain/index.ts";
import { type Hex, type Log, Status } from "../../../evm/index.ts";
import { Refusal, type Site, SpecError } from "../core/errors.ts";
import { type Enums, enumConverter } from "./enums.ts";

interface Item {
  name: string;
  inputs: readonly AbiParameter[];
}

export class ErrorsAndEvents {
  /** The spec has an adapter, whose errors no ABI lists. */
  isOpen = false;
  readonly #chain: Chain;
  readonly #enums: Enums;
  readonly #errors = new Map<string, Item[]>();
  readonly #eventNames = new Set<string>();
  readonly #converters = new WeakMap<object, ReturnType<typeof enumConverter>>();

  constructor(chain: Chain, enums: Enums) {
    this.#chain = chain;
    this.#enums = enums;
    for (const { abi } of chain.build.artifacts) this.add(abi);
  }

  add(abi: Abi): void {
    for (const item of abi) {
      if (item.type === "event") this.#eventNames.add(item.name);
      if (item.type === "error") this.#errors.set(item.name, [...(this.#errors.get(item.name) ?? []), item]);
    }
  }

  refusal(status: Status, output: Uint8Array): Refusal {
    const revert = classifyRevert({ status, output });
    if (revert.kind === "panic") return new Refusal(panicName(revert.code));
    if (revert.kind === "error") return new Refusal(`Error(${revert.text})`);
    const decoded = status === Status.Revert ? this.#chain.decoder.error(output) : undefined;
    if (!decoded) return new Refusal(this.#chain.decoder.describeFailure({ status, output: output.subarray(0, 4) }));
    return new Refusal(decoded.name, this.#named(decoded.inputs, decoded.args));
  }

  arity(error: string, site: Site): number | undefined {
    if (/^(\*|Error\(.*\)|Panic\(0x[0-9a-f]{2}\))$/s.test(error)) return 0;
    const arities = new Set(this.#errors.get(error)?.map((item) => item.inputs.length));
    if (arities.size > 0 || this.isOpen) return arities.size === 1 ? [...arities][0] : undefined;
    throw new SpecError(
      `None of the spec's contracts has an error named ${error}. A revert string is written "Error(text)", a panic "Panic(0x11)".`,
      site,
    );
  }

  /** The revert data, or its start if some argument is `ANY`. */
  revertData(error: string, args: readonly unknown[]): { data: Hex; isWhole: boolean } {
    const [, kind, inner] = /^(Error|Panic)\((.*)\)$/s.exec(error) ?? [];
    if (kind) return { data: toHex(kind === "Error" ? encodeError(inner) : encodePanic(Number(inner))), isWhole: true };
    const items = this.#errors.get(error) ?? [];
    // With no arguments given, an error that has some is known by its selector.
    const item =
      items.find(({ inputs }) => inputs.length === args.length) ?? (items.length === 1 ? items[0] : undefined);
    if (!item) return { data: "0x", isWhole: false };
    const selector = toHex(keccak(signatureOf(item)).subarray(0, 4));
    if (item.inputs.length !== args.length) return { data: selector, isWhole: false };
    try {
      const values = enumConverter(item.inputs, this.#enums, "number")?.(args) ?? args;
      return { data: `${selector}${toHex(coderOf(item.inputs).encode(values as unknown[])).slice(2)}`, isWhole: true };
    } catch (error) {
      if (!(error instanceof AbiValueError)) throw error;
      return { data: selector, isWhole: false };
    }
  }

  events(logs: readonly Log[], name: string): unknown[][] {
    if (!this.#eventNames.has(name)) throw new SpecError(`None of the spec's contracts has an event named ${name}.`);
    return logs.flatMap((log) => {
      const event = log.reverted ? undefined : this.#chain.decoder.event(log);
      return event?.name === name ? [this.#named(event.inputs, event.args)] : [];
    });
  }

  #named(inputs: readonly AbiParameter[], args: unknown[]): unknown[] {
    if (!this.#converters.has(inputs)) this.#converters.set(inputs, enumConverter(inputs, this.#enums, "name"));
    return (this.#converters.get(inputs)?.(args) ?? args) as unknown[];
  }
}
