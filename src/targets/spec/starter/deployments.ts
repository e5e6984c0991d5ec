/** Guesses constructor arguments, and tries them, so that a first spec runs at once. */

import type { AbiParameter } from "abitype";
import { componentsOf, elementOf } from "../../../chain/abi/codecs.ts";
import type { Address } from "../../../evm/index.ts";
import { constructorInputs } from "../../../project/artifacts.ts";
import type { Artifact, Build } from "../../../project/build.ts";
import { InputError } from "../../../support/errors.ts";
import { openChain } from "../../runtime/open-chain.ts";
import { Runtime } from "../../runtime/runtime.ts";
import { Definition } from "../core/definition.ts";
import { Refusal, SpecError } from "../core/errors.ts";
import { identifierOf } from "../declarations.ts";
import { enumsOf, membersOf } from "../onchain/enums.ts";
import { FIRST_BLOCK, onChain } from "../onchain/on-chain.ts";
import { ChainSystem } from "../onchain/system.ts";

export interface Deployment {
  artifact: Artifact;
  /** As the spec writes them. */
  reference: string;
  variable: string;
  args: string[];
  address?: Address;
  /** Why no guess worked. */
  failure?: string;
}

interface Guess {
  text: string;
  value: unknown;
}

/** Names that the first spec uses for other things. */
export const TAKEN_NAMES: readonly string[] = ["s", "spec", "range", "arbitrary", "users", "accounts", "caller", "wei"];
const NUMBERS = [10n ** 18n, 1000n, 18n, 1n, 0n];

/** In an order that works: a contract comes after those that its constructor takes. */
export function planDeployments(build: Build, artifacts: readonly Artifact[]): Deployment[] {
  const definition = new Definition();
  const system = new ChainSystem(new Runtime(openChain({ build }, { environment: FIRST_BLOCK })), definition.names);
  const s = onChain(system, definition);
  const enums = enumsOf(build);
  const done: Deployment[] = [];

  const guess = (parameter: AbiParameter, number: bigint, prefersContracts: boolean): Guess => {
    const { type, name = "" } = parameter;
    const list = elementOf(parameter);
    if (list) {
      const members = Array.from({ length: list.length ?? 1 }, () => guess(list.element, number, prefersContracts));
      return { text: `[${members.map(({ text }) => text).join(", ")}]`, value: members.map(({ value }) => value) };
    }
    if (type === "tuple") {
      const fields = componentsOf(parameter).map((field) => ({
        key: field.name,
        ...guess(field, number, prefersContracts),
      }));
      return {
        text: `{ ${fields.map(({ key, text }) => `${key}: ${text}`).join(", ")} }`,
        value: fields.map(({ value }) => value),
      };
    }
    if (type === "address") {
      const deployed = done.filter(({ address }) => address);
      const found =
        deployed.find(({ artifact }) => fits(parameter, artifact, build)) ??
        (prefersContracts ? deployed[0] : undefined);
      return found
        ? { text: `${found.variable}.address`, value: found.address }
        : { text: "s.deployer", value: s.deployer };
    }
    if (type.includes("int") && !membersOf(parameter, enums)) {
      const bits = BigInt(type.replace(/\D/g, ""));
      const value = NUMBERS.find((candidate) => candidate <= number && candidate >> (bits - 1n) === 0n) ?? 0n;
      return { text: value === NUMBERS[0] ? "10n ** 18n" : `${value}n`, value };
    }
    const zeros = `0x${"00".repeat(type === "function" ? 24 : Number(type.replace(/\D/g, "")))}`;
    const value =
      membersOf(parameter, enums)?.[0] ??
      (type === "bool" ? false : type === "string" ? name.replace(/_/g, "") : zeros);
    return { text: JSON.stringify(value), value };
  };

  const deploy = (artifact: Artifact): Deployment => {
    const isUnique = build.artifacts.every(({ name, id }) => name !== artifact.name || id === artifact.id);
    const reference = isUnique ? artifact.name : artifact.id;
    let variable = identifierOf(
      artifact.name.replace(/^[A-Z]+(?![a-z])|^[A-Z]/, (start) => start.toLowerCase()),
      0,
    );
    while (TAKEN_NAMES.includes(variable) || done.some((other) => other.variable === variable)) variable += "Contract";
    let first: Deployment | undefined;
    for (const prefersContracts of [false, true]) {
      for (const number of NUMBERS) {
        const guesses = constructorInputs(artifact).map((input) => guess(input, number, prefersContracts));
        const deployment = { artifact, reference, variable, args: guesses.map(({ text }) => text) };
        try {
          return { ...deployment, address: s.deploy(reference, ...guesses.map(({ value }) => value)).address };
        } catch (error) {
          if (!(error instanceof Refusal || error instanceof SpecError || error instanceof InputError)) throw error;
          const failure =
            error instanceof Refusal
              ? `its constructor reverted with ${definition.names.showCall(error.error, error.args)}.`
              : error.message;
          first ??= { ...deployment, failure };
        }
      }
    }
    return first as Deployment;
  };

  const waiting = artifacts.toSorted((a, b) => constructorInputs(a).length - constructorInputs(b).length);
  while (waiting.length > 0) {
    const isReady = (artifact: Artifact): boolean =>
      constructorInputs(artifact).every(
        (input) => !waiting.some((other) => other !== artifact && fits(input, other, build)),
      );
    done.push(deploy(waiting.splice(Math.max(0, waiting.findIndex(isReady)), 1)[0]));
  }
  return done;
}

/** Whether an address parameter asks for this contract: by its type's functions, or by its name. */
function fits({ type, name = "", internalType = "" }: AbiParameter, artifact: Artifact, build: Build): boolean {
  if (type !== "address") return false;
  const functionsOf = ({ abi }: Artifact): string[] =>
    abi.flatMap((item) => (item.type === "function" ? [item.name] : []));
  const wanted = build.artifacts.find((other) => internalType === `contract ${other.name}`);
  const offered = functionsOf(artifact);
  if (wanted && functionsOf(wanted).length > 0 && functionsOf(wanted).every((name) => offered.includes(name)))
    return true;
  const word = name.replace(/_|address|addr/gi, "").toLowerCase();
  return word.length > 2 && artifact.name.toLowerCase().endsWith(word);
}
