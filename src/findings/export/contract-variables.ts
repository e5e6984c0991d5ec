/** The state variables through which a plain test reaches contracts, and how it finds those that others created. */

import type { AbiFunction } from "abitype";
import { functionCoder, selectorOf, toAddress } from "../../chain/index.ts";
import type { Address, Snapshot } from "../../evm/index.ts";
import type { Artifact } from "../../project/index.ts";
import { type CallStatement, flatten, type Statement, type TestScript } from "../../targets/runtime/script.ts";
import type { Birth } from "./form.ts";
import { findGetters, type Getter, interfaceOf } from "./getters.ts";
import type { LiteralContext } from "./literals.ts";

interface Variable {
  name: string;
  /** Without one, it is an `address`. */
  artifact: Artifact | undefined;
}

export class ContractVariables {
  readonly declarations: string[] = [];
  /** The last lines of `setUp`, which look up the contracts that the test goes on to use. */
  readonly lookUps: string[] = [];
  /** The state after the last transaction that has been written. */
  moment: Snapshot = 0;
  readonly #script: TestScript;
  readonly #context: LiteralContext;
  readonly #births: ReadonlyMap<Address, Birth>;
  readonly #variables = new Map<Address, Variable>();
  /** What the test deploys itself. Every other contract is reached from these. */
  readonly #roots: Address[] = [];
  readonly #bornInSetUp = new Set<Address>();
  readonly #getters = new Map<Snapshot, Map<Address, Getter>>();
  readonly #recordings = new Map<Statement, string>();
  #setUpEnd: Snapshot = 0;

  /** `births` grows as the test is written. */
  constructor(script: TestScript, context: LiteralContext, births: ReadonlyMap<Address, Birth>) {
    this.#script = script;
    this.#context = context;
    this.#births = births;
  }

  endSetUp(): void {
    this.#setUpEnd = this.moment;
    for (const address of this.#births.keys()) this.#bornInSetUp.add(address);
  }

  has(address: Address): boolean {
    return this.#variables.has(address) || this.#births.has(address);
  }

  /** Declares the variable for a contract that the test deploys itself. */
  deployed(address: Address, artifact: Artifact | undefined): Variable {
    this.#roots.push(address);
    return this.#declare(address, artifact);
  }

  convert(type: string, address: string): string {
    const isPayable = this.#context.chain.build.artifacts.some(
      ({ name, abi }) =>
        type.startsWith(name) &&
        abi.some((item) => item.type === "receive" || (item.type === "fallback" && item.stateMutability === "payable")),
    );
    return `${type}(${isPayable ? `payable(${address})` : address})`;
  }

  /** A proxy that names its implementation in no standard way gets the type of a contract that has all that it is asked. */
  typeAt(address: Address, own: Artifact | undefined): Artifact | undefined {
    const calls = flatten([...this.#script.setUp, ...this.#script.body]).filter(
      (statement): statement is CallStatement =>
        statement.kind === "call" && statement.to === address && statement.data.length >= 4,
    );
    const answersAll = (artifact: Artifact | undefined): boolean =>
      calls.every(({ data }) => functionIn(artifact, data));
    const likeliest = interfaceOf(this.#context.chain, address) ?? own;
    if (answersAll(likeliest)) return likeliest;
    return (
      this.#context.chain.build.artifacts.find((other) => other.kind === "contract" && answersAll(other)) ?? likeliest
    );
  }

  #declare(address: Address, artifact: Artifact | undefined, hint?: string): Variable {
    const type = artifact ? this.#context.scope.contract(artifact) : "address";
    const name = this.#context.scope.variable(
      this.#context.chain.labelOf(address) ?? hint ?? artifact?.name ?? "deployed",
    );
    this.declarations.push(`${type} ${name};`);
    this.#variables.set(address, { name, artifact });
    return { name, artifact };
  }

  /** The first use of a contract that another created declares a variable for it, and finds it. */
  of(address: Address): Variable | undefined {
    const birth = this.#births.get(address);
    if (this.#variables.has(address) || !birth) return this.#variables.get(address);
    const isFromSetUp = this.#bornInSetUp.has(address);
    const early = isFromSetUp ? this.#getterAt(this.#setUpEnd, address) : undefined;
    const getter = early ?? (isFromSetUp ? undefined : this.#getterAt(this.moment, address));
    const source = getter ? this.#callGetter(getter) : this.#derive(birth);
    const artifact = this.typeAt(address, birth.artifact);
    const isNamedByGetter = getter?.argument === undefined && getter?.element === undefined;
    const variable = this.#declare(
      address,
      artifact,
      (isNamedByGetter ? getter?.item.name.replace(/^get(?=[A-Z])/, "") : undefined) ?? this.#nameInSetUp(address),
    );
    const returned = getter?.item.outputs[0].internalType?.replace("[]", "") ?? "address";
    const plain = returned.startsWith("contract ") ? `address(${source})` : source;
    const converted = artifact ? this.convert(this.#context.scope.contract(artifact), plain) : plain;
    const line = `${variable.name} = ${returned === `contract ${artifact?.name}` ? source : converted};`;
    if (!getter && source.startsWith("createdIn")) {
      birth.after.push(line);
      this.#context.scope.editsSetUp ||= isFromSetUp;
    } else if (isFromSetUp) this.lookUps.push(line);
    else this.#context.prepare(line);
    return variable;
  }

  /** The name of the harness's or the test's own variable for it, which the reader knows. */
  #nameInSetUp(address: Address): string | undefined {
    const { chain } = this.#context;
    for (const root of this.#roots) {
      const variable = chain.identify(root)?.storageLayout.storage.find(({ slot, offset }) => {
        const word = chain.evm.state.storage(root, BigInt(slot));
        return toAddress(word >> BigInt(8 * offset)) === address;
      });
      if (variable) return variable.label;
    }
    return undefined;
  }

  #getterAt(moment: Snapshot, address: Address): Getter | undefined {
    const found = this.#getters.get(moment) ?? findGetters(this.#context.chain, moment, this.#roots, this.#births);
    this.#getters.set(moment, found);
    return found.get(address);
  }

  #callGetter({ owner, item, argument, element }: Getter): string {
    const { name } = this.of(owner) as Variable;
    return `${name}.${item.name}(${argument ?? ""})${element === undefined ? "" : `[${element}]`}`;
  }

  /** With no getter, an address follows from its creator's nonce, or else is read as the contract is created. */
  #derive({ address, creator, nonce, statement, before, after }: Birth): string {
    if (nonce !== undefined && this.has(creator)) {
      return `vm.computeCreateAddress(${this.#context.address(creator)}, ${nonce})`;
    }
    let recording = this.#recordings.get(statement);
    if (recording === undefined) {
      recording = this.#context.scope.fresh("recording");
      this.#recordings.set(statement, recording);
      before.push("vm.startStateDiffRecording();");
      after.push(
        `(, bytes memory ${recording}) = address(vm).call(abi.encodeWithSignature("stopAndReturnStateDiff()"));`,
      );
    }
    const turn = statement.creations.findIndex((creation) => creation.address === address);
    return `createdIn(${recording}, ${turn + (statement.kind === "deploy" ? 1 : 0)})`;
  }
}

export function functionIn(artifact: Artifact | undefined, data: Uint8Array): AbiFunction | undefined {
  const selector = selectorOf(data);
  return artifact?.abi.find(
    (item): item is AbiFunction => item.type === "function" && functionCoder(item).selector === selector,
  );
}
