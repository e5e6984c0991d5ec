/** The contracts and accounts of a Solidity set-up, by the names that its own code gives them. */

import { type Chain, isToolAddress, readWord, toAddress, ZERO_ADDRESS } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import type { Artifact, StorageMember } from "../../../project/build.ts";
import { addressesIn } from "../../chain-values.ts";
import type { Deployment } from "../../harness/deployment.ts";
import { type LiveContract, liveContracts } from "../../recording/contracts.ts";
import { StepRecorder } from "../../recording/recorder.ts";
import { openSetUp, type PlannedSetUp } from "../../recording/set-ups.ts";
import type { RecordedStep } from "../../recording/steps.ts";
import { identifierOf } from "../declarations.ts";

export interface NamedAddress {
  name: string;
  address: Address;
  /** For a contract whose functions are known. A proxy has its implementation's. */
  artifact?: Artifact;
}

export interface OpenedSetUp {
  deployment: Deployment;
  /** An address may have several names, of which reports use the first. */
  named: NamedAddress[];
  /** Who deployed the first contract: the test itself, or the account that a script broadcasts from. */
  deployer: Address;
  contracts: LiveContract[];
}

const ADDRESS_TYPE = /^(address|contract )/;
const CONSTANT =
  /\baddress(?:\s+(?:payable|public|internal|private|constant|immutable))+\s+(\w+)\s*=\s*(?:(?:payable|address)\()*(0x[\da-fA-F_]+|\d[\d_]*)\)*\s*;/g;

/** `TYPE_A` and `Vault` become `typeA` and `vault`. */
export function variableName(text: string): string {
  const words = text.split(/[^\p{L}\p{N}]+/u).filter(Boolean);
  const [first = "", ...rest] = words.map((word) => (word === word.toUpperCase() ? word.toLowerCase() : word));
  const head = first.replace(/^[A-Z]+(?![a-z])|^[A-Z]/, (start) => start.toLowerCase());
  const name = head + rest.map((word) => word[0].toUpperCase() + word.slice(1)).join("");
  return identifierOf(/^\p{L}/u.test(name) ? name : `account${name}`, 0);
}

export function openNamed(setUp: PlannedSetUp, onChain?: (chain: Chain) => void): OpenedSetUp {
  let recorder: StepRecorder | undefined;
  const deployment = openSetUp(setUp, {
    onChain(chain) {
      onChain?.(chain);
      recorder = new StepRecorder(chain);
    },
  });
  const steps = recorder?.finish() ?? [];
  const { chain, address: driver } = deployment;
  const contracts = liveContracts(chain);
  const named: NamedAddress[] = [];
  const add = (wanted: string, address: Address, declared?: Artifact): void => {
    if (address === ZERO_ADDRESS || isToolAddress(address)) return;
    if (named.some((other) => other.name === wanted && other.address === address)) return;
    let name = wanted;
    for (let count = 2; named.some((other) => other.name === name); count++) name = `${wanted}${count}`;
    const hasCode = chain.evm.state.codeBase(address) >= 0 && address !== driver;
    const artifact = contracts.find((contract) => contract.address === address)?.artifact ?? declared;
    named.push({ name, address, artifact: hasCode ? artifact : undefined });
  };
  const addUnnamed = (name: string, address: Address): void => {
    if (!named.some((other) => other.address === address)) add(name, address);
  };

  for (const { name, address, declared } of variablesOf(deployment)) add(name, address, declared);
  for (const [name, address] of constantsOf(deployment)) addUnnamed(name, address);
  for (const address of [...mentionedIn(steps), ...addressesIn(chain.evm.state.code(driver)).map(toAddress)]) {
    const label = chain.labelOf(address);
    if (label) addUnnamed(variableName(label), address);
  }
  for (const { address, artifact } of contracts) if (artifact) addUnnamed(variableName(artifact.name), address);
  const deployer = steps.find((step) => step.kind === "create")?.from ?? driver;
  if (setUp.kind === "test") addUnnamed("testContract", driver);
  addUnnamed("deployer", deployer);
  for (const step of steps) if ("from" in step) addUnnamed("account", step.from);
  return { deployment, named, deployer, contracts };
}

/** The state variables that hold an address, with the fields of structs. */
function variablesOf({
  chain,
  artifact,
  address,
}: Deployment): { name: string; address: Address; declared?: Artifact }[] {
  const { storage, types } = artifact.storageLayout;
  const visit = (members: readonly StorageMember[], path: readonly string[]): ReturnType<typeof variablesOf> =>
    members.flatMap(({ label, type }) => {
      const [variable, ...fields] = [...path, label];
      const { members: inner, label: typeName } = types[type];
      // forge-std keeps the target of its last storage search in `stdstore`.
      if (inner) return variable === "stdstore" ? [] : visit(inner, [...path, label]);
      if (!ADDRESS_TYPE.test(typeName) || typeName.endsWith("]")) return [];
      const declared = chain.build.artifacts.find(({ name }) => typeName === `contract ${name}`);
      return {
        name: identifierOf(label, 0),
        address: chain.storage.read(address, variable, ...fields) as Address,
        declared,
      };
    });
  return visit(storage, []);
}

/** Constants leave no trace in a layout or an ABI, so only the sources name them. */
function constantsOf({ chain: { build }, artifact }: Deployment): [string, Address][] {
  const bases = build.artifacts.filter(({ name }) => artifact.bases.includes(name));
  const paths = new Set([artifact, ...bases].map(({ path }) => path).filter((path) => build.ownSources.includes(path)));
  return [...paths].flatMap((path) =>
    Array.from(build.sources[path].matchAll(CONSTANT), ([, name, digits]): [string, Address] => [
      identifierOf(name, 0),
      toAddress(BigInt(digits.replaceAll("_", ""))),
    ]),
  );
}

/** Senders, and every word of calldata that could be an address. */
function mentionedIn(steps: readonly RecordedStep[]): Set<Address> {
  const found = new Set<Address>();
  for (const step of steps) {
    if (step.kind === "writes") for (const write of step.writes) if ("address" in write) found.add(write.address);
    if (step.kind === "create") found.add(step.from).add(step.address);
    if (step.kind !== "call") continue;
    found.add(step.from);
    for (let at = 4; at + 32 <= step.data.length; at += 32) {
      const word = readWord(step.data, at);
      if (word >> 160n === 0n) found.add(toAddress(word));
    }
  }
  return found;
}
