/** The part of the spec API that acts on the chain. */

import { AbiValueError, coderOf } from "../../../chain/index.ts";
import type { Address, Hex, Outcome } from "../../../evm/index.ts";
import type { Artifact } from "../../../project/build.ts";
import type { OnChain } from "../api/spec.ts";
import type { Definition } from "../core/definition.ts";
import { SpecError } from "../core/errors.ts";
import { Contracts, RAW_CALL, requireAddress } from "./contracts.ts";
import { convertEnum, enumConverter } from "./enums.ts";
import { etherLocation, placeOf } from "./locations.ts";
import type { ChainSystem } from "./system.ts";
import { CALL_COST, SET_UP_GAS, TRANSACTION_GAS } from "./transactor.ts";

const ACTOR_WEI = 10n ** 27n;
/** The chain id is that of a local Foundry or Hardhat node. */
export const FIRST_BLOCK = { chainId: 31337n, timestamp: 1_700_000_000n, number: 1n };
const BLOCK_SECONDS = 12n;

export function onChain(system: ChainSystem, definition: Definition): OnChain {
  const { chain, evm } = system;
  const { state } = evm;
  const { names, model } = definition;
  const contracts = new Contracts(system.invoke, system.enums);
  const artifacts = new Map<string, Artifact>();
  /** Addresses that go by their contract's name. */
  const autoNamed = new Map<string, Address>();

  const artifactOf = (name: string): Artifact => {
    const artifact = artifacts.get(name) ?? chain.artifact(name);
    artifacts.set(name, artifact);
    return artifact;
  };
  const nameAfter = (contract: string, address: Address): void => {
    let name = contract;
    for (let count = 2; autoNamed.has(name); count++) name = `${contract}#${count}`;
    autoNamed.set(name, address);
    definition.label(name, address);
  };
  const handleOf = (artifact: Artifact, address: Address): never => {
    const handle = contracts.bind({ artifact, address });
    model.addConstant(handle);
    return handle as never;
  };
  const setTime = (timestamp: bigint, number: bigint): void => {
    state.setEnvironment("timestamp", timestamp);
    state.setEnvironment("number", number);
  };
  const deal = (account: Address, wei: bigint): void => {
    system.requireActing("s.deal");
    state.setBalance(requireAddress(account, "The account"), requireAmount(wei, "Ether"));
  };

  definition.onActor = (actor) => deal(actor, ACTOR_WEI);
  definition.onLabel = (value, name) => value.length === 42 && chain.label(value, name);
  system.sender = definition.actor("deployer");

  return {
    deployer: system.sender,
    deal,

    deploy(name: string, ...values: unknown[]) {
      system.beforeTransaction("s.deploy");
      const artifact = artifactOf(name);
      const args = encodeConstructor(artifact, values, system);
      const from = system.sender;
      const isSetUp = system.phase === "set-up";
      const create = (): Outcome =>
        chain.tryDeploy(artifact, { from, args, gas: isSetUp ? SET_UP_GAS : TRANSACTION_GAS });
      system.remember(create);
      const { status, output, created, gasUsed } = create();
      system.runtime.cost += gasUsed + CALL_COST;
      if (!created)
        return system.refuse(system.vocabulary.refusal(status, output), `The constructor of ${artifact.name}`);
      system.afterTransaction();
      if (isSetUp) nameAfter(artifact.name, created);
      return handleOf(artifact, created);
    },

    at(name: string, where: Address) {
      const artifact = artifactOf(name);
      const address = requireAddress(where, "The place of a contract");
      if (state.codeBase(address) < 0) throw new SpecError(`There is no contract at ${names.show(address)}.`);
      if (system.phase !== "set-up") return handleOf(artifact, address);
      const label = names.get(address);
      const isProxy = artifact.kind === "contract" && chain.identify(address)?.id !== artifact.id;
      if (isProxy) chain.storage.useLayout(address, artifact);
      if (label === undefined || (isProxy && autoNamed.delete(label))) {
        const implementation = autoNamed.get(artifact.name);
        if (isProxy && implementation && chain.identify(implementation)?.id === artifact.id) {
          autoNamed.delete(artifact.name);
          nameAfter(`${artifact.name}Implementation`, implementation);
        }
        nameAfter(artifact.name, address);
      }
      return handleOf(artifact, address);
    },

    send(to, wei, data = "0x") {
      const route = { address: requireAddress(to, "The recipient"), value: requireAmount(wei, "Ether") };
      return system.invoke(route, RAW_CALL, [data]) as Hex;
    },

    wait(seconds: bigint, blocks?: bigint): void {
      system.requireActing("s.wait");
      const timestamp = state.environment("timestamp") + requireAmount(seconds, "Seconds");
      const number =
        state.environment("number") + requireAmount(blocks ?? (seconds + BLOCK_SECONDS - 1n) / BLOCK_SECONDS, "Blocks");
      if ((timestamp | number) >> 53n !== 0n) throw new SpecError("Time and block numbers must stay below 2^53.");
      setTime(timestamp, number);
    },

    now(): bigint {
      return state.environment("timestamp");
    },

    chainId: () => state.environment("chainId"),

    etherOf: (account) => etherLocation(requireAddress(account, "The account")) as never,

    read(variable: unknown) {
      const { address, path, type } = placeOf(variable) ?? {};
      const { earlier } = system;
      if (address && !path) {
        const wei = state.balance(address);
        system.readings?.push({
          kind: "ether",
          text: `the ether of ${names.show(address)} = ${wei}`,
          earlier,
          address,
          wei,
        });
        return wei as never;
      }
      if (!address || !path || !type || type.members || type.base || type.value) {
        throw new SpecError("s.read() takes one value, as in token.storage.balanceOf(alice) or s.etherOf(alice).");
      }
      const [name, ...steps] = path as [string, ...unknown[]];
      const raw = chain.storage.read(address, name, ...steps);
      const members = system.enums[type.label];
      const value = members ? convertEnum(members, "name", raw) : raw;
      if (system.readings) {
        const { slot } = chain.storage.place(address, name, ...steps);
        const text = `${names.show(address)}.${name}${steps.map((step) => `[${names.show(step)}]`).join("")} = ${names.show(value)}`;
        system.readings.push({ kind: "slot", text, earlier, address, slot, word: state.storage(address, slot) });
      }
      return value as never;
    },
  };
}

function requireAmount(value: bigint, what: string): bigint {
  if (typeof value === "bigint" && BigInt.asUintN(256, value) === value) return value;
  throw new SpecError(`${what} must be a bigint of at least 0n, not the ${typeof value} ${value}.`);
}

function encodeConstructor(artifact: Artifact, values: unknown[], system: ChainSystem): Uint8Array {
  if (artifact.kind === "abstract" || artifact.kind === "interface") {
    throw new SpecError(
      `${artifact.name} is ${artifact.kind === "abstract" ? "abstract" : "an interface"}, so it cannot be deployed.`,
    );
  }
  if (artifact.creation.object === "") {
    throw new SpecError(
      `${artifact.name} was not compiled. Write its name out in the spec, or list it in the option \`contracts\`.`,
    );
  }
  const inputs = artifact.abi.find((item) => item.type === "constructor")?.inputs ?? [];
  try {
    return coderOf(inputs).encode((enumConverter(inputs, system.enums, "number")?.(values) ?? values) as unknown[]);
  } catch (error) {
    if (!(error instanceof AbiValueError)) throw error;
    throw new SpecError(`The arguments do not fit the constructor of ${artifact.name}: ${error.message}.`);
  }
}
