/** The part of the spec API that acts on the chain. */

import { AbiValueError, coderOf } from "../../../chain/index.ts";
import type { Address, Hex } from "../../../evm/index.ts";
import { isNamedBy } from "../../../project/artifacts.ts";
import type { Artifact } from "../../../project/build.ts";
import type { Deploying, OnChain } from "../api/spec.ts";
import { ACTOR_WEI, type Definition } from "../core/definition.ts";
import { SpecError } from "../core/errors.ts";
import type { OpenedSetUp } from "../set-up/names.ts";
import { artifactOfAbi } from "./abi-artifact.ts";
import { Contracts, RAW_CALL, type Route, requireAddress } from "./contracts.ts";
import { convertEnum, enumConverter } from "./enums.ts";
import { etherLocation, placeOf } from "./locations.ts";
import type { ChainSystem } from "./system.ts";

/** The chain id is that of a local Foundry or Hardhat node. */
export const FIRST_BLOCK = { chainId: 31337n, timestamp: 1_700_000_000n, number: 1n };
const BLOCK_SECONDS = 12n;

/** `setUp` is the Solidity set-up that has already run on the chain, if the spec starts from one. */
export function onChain(system: ChainSystem, definition: Definition, setUp?: OpenedSetUp): OnChain {
  const { chain, evm, transactor, modes, readings } = system;
  const { state } = evm;
  const { names, model } = definition;
  const contracts = new Contracts(transactor.invoke, system.enums);
  const artifacts = new Map<unknown, Artifact>();
  /** Addresses that go by their contract's name. */
  const autoNamed = new Map<string, Address>();

  const artifactOf = (named: unknown): Artifact => {
    let artifact = artifacts.get(named);
    if (artifact) return artifact;
    artifact = typeof named === "string" ? chain.artifact(named) : artifactOfAbi(named);
    if (typeof named !== "string") {
      definition.requireOpen("The first use of an ABI");
      system.errorsAndEvents.add(artifact.abi);
      chain.decoder.learn(artifact.abi);
    }
    artifacts.set(named, artifact);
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
    transactor.requireActing("s.deal");
    state.setBalance(requireAddress(account, "The account"), requireAmount(wei, "Ether"));
  };

  definition.onActor = (actor) => deal(actor, ACTOR_WEI);
  definition.onLabel = (value, name) => value.length === 42 && chain.label(value, name);
  const ofSetUp =
    setUp &&
    Object.freeze(
      Object.fromEntries(
        adoptNames(setUp, definition).map(({ name, address, artifact }) => [
          name,
          artifact ? handleOf(artifact, address) : address,
        ]),
      ),
    );
  const deployer = setUp?.deployer ?? definition.actor("deployer");
  modes.settle({ sender: deployer });

  const deployingBy = (route: Omit<Route, "address">): Deploying => ({
    deploy(named: unknown, ...values: unknown[]) {
      const artifact = artifactOf(named);
      const created = transactor.create(artifact, encodeConstructor(artifact, values, system), route);
      if (modes.now.phase === "set-up") nameAfter(artifact.name, created);
      return handleOf(artifact, created);
    },
    as: (sender) => deployingBy({ ...route, sender: requireAddress(sender, "A sender") }),
    payable: (wei) => deployingBy({ ...route, value: requireAmount(wei, "Ether") }),
  });

  return {
    ...deployingBy({}),
    deployer,
    deal,

    setUp(name: string) {
      definition.requireOpen("s.setUp()");
      if (setUp && isNamedBy(setUp.deployment.artifact, name)) return ofSetUp as never;
      throw new SpecError('A spec starts from one set-up, whose name is written out, as in s.setUp("VaultTest").');
    },

    at(named: unknown, where: Address) {
      const artifact = artifactOf(named);
      const address = requireAddress(where, "The place of a contract");
      if (state.codeBase(address) < 0) throw new SpecError(`There is no contract at ${names.show(address)}.`);
      if (system.modes.now.phase !== "set-up") return handleOf(artifact, address);
      const label = names.get(address);
      const isProxy =
        artifact.kind === "contract" && typeof named === "string" && chain.identify(address)?.id !== artifact.id;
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
      return transactor.invoke(route, RAW_CALL, [data]) as Hex;
    },

    wait(seconds: bigint, blocks?: bigint): void {
      transactor.requireActing("s.wait");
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
      const place = placeOf(variable);
      const { address, path, type } = place ?? {};
      if (address && !path) {
        const wei = state.balance(address);
        readings.add(() => ({ kind: "ether", text: `the ether of ${names.show(address)} = ${wei}`, address, wei }));
        return wei as never;
      }
      if (!place || !address || !path || !type || type.members || type.base || type.value) {
        throw new SpecError("s.read() takes one value, as in token.storage.balanceOf(alice) or s.etherOf(alice).");
      }
      place.read ??= chain.storage.readerOf(address, path[0] as string, path.slice(1));
      const raw = place.read();
      const members = system.enums[type.label];
      const value = members ? convertEnum(members, "name", raw) : raw;
      readings.add(() => {
        const [name, ...steps] = path as [string, ...unknown[]];
        const { slot } = chain.storage.place(address, name, ...steps);
        const text = `${names.show(address)}.${name}${steps.map((step) => `[${names.show(step)}]`).join("")} = ${names.show(value)}`;
        return { kind: "slot", text, address, slot, word: state.storage(address, slot) };
      });
      return value as never;
    },
  };
}

/** A set-up's accounts become actors, with the ether that it gave them. Reports use the first name of each address. */
function adoptNames({ named, deployer, deployment }: OpenedSetUp, definition: Definition): OpenedSetUp["named"] {
  const { state } = deployment.chain.evm;
  for (const { name, address } of named) {
    if (definition.names.get(address) !== undefined) continue;
    const isAccount = state.codeBase(address) < 0 || address === deployer || address === deployment.address;
    if (isAccount) definition.adopt(name, address);
    else definition.label(name, address);
  }
  return named;
}

function requireAmount(value: bigint, what: string): bigint {
  if (typeof value === "bigint" && BigInt.asUintN(256, value) === value) return value;
  throw new SpecError(`${what} must be a bigint of at least 0n, not the ${typeof value} ${value}.`);
}

function encodeConstructor(artifact: Artifact, values: unknown[], system: ChainSystem): Uint8Array {
  if (artifact.path === "" && artifact.kind === "interface") {
    throw new SpecError("An ABI alone cannot be deployed. Give s.deploy() an object with `abi` and `bytecode`.");
  }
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
