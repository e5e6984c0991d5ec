/** Foundry's getters: target and exclude lists, senders and fixtures. */

import type { AbiFunction } from "abitype";
import {
  CHEATCODE_ADDRESS,
  CONSOLE_ADDRESS,
  CREATE2_FACTORY,
  coderOf,
  STASH_ADDRESS,
  toAddress,
  toHex,
} from "../../../chain/index.ts";
import type { Address, Write } from "../../../evm/index.ts";
import { type Artifact, findArtifact } from "../../../project/index.ts";
import { InputError } from "../../../support/errors.ts";
import { addressesIn, looksLikeAddress } from "../../chain-values.ts";
import { ask, type Deployed, type Deployment, functionsOf } from "../deployment.ts";
import { isView } from "../failures/roles.ts";
import { creatableBy, type Exposure } from "./exposure.ts";

const MAX_KNOWN_SENDERS = 8;
export const STRANGERS = [1n, 2n, 3n, 4n, 5n].map((number) => toAddress(number << 16n));
const MAX_FIXTURES = 1024;
const LAST_PRECOMPILE = 0x100n;

function list<T>(deployment: Deployment, getter: string, type: string): T[] {
  return (ask(deployment, `${getter}() returns (${type}[])`) ?? []) as T[];
}

function selectorsBy<K>(pairs: readonly (readonly [K, string[]])[]): Map<K, Set<number>> {
  const selectors = new Map<K, Set<number>>();
  for (const [key, listed] of pairs) {
    if (listed.length > 0) selectors.set(key, new Set([...(selectors.get(key) ?? []), ...listed.map(Number)]));
  }
  return selectors;
}

export function listedAddresses(deployment: Deployment): Address[] {
  const excluded = list<Address>(deployment, "excludeContracts", "address");
  const narrowed = list<[Address, string[]]>(deployment, "targetSelectors", "(address,bytes4[])");
  const targeted = list<Address>(deployment, "targetContracts", "address").filter(
    (address) => !excluded.includes(address),
  );
  return [...new Set([...targeted, ...selectorsBy(narrowed).keys()])];
}

export function listedTargets(deployment: Deployment, contracts: readonly Deployed[]): Exposure[] {
  const { chain, address: self } = deployment;
  const named = (getter: string, name: string): Artifact => {
    try {
      return findArtifact(chain.build, name);
    } catch (error) {
      throw new InputError(`${deployment.artifact.name}.${getter}(): ${(error as Error).message}`);
    }
  };
  const artifacts = (getter: string): Artifact[] =>
    list<string>(deployment, getter, "string").map((name) => named(getter, name));
  const selectors = (getter: string): Map<Address, Set<number>> =>
    selectorsBy(list<[Address, string[]]>(deployment, getter, "(address,bytes4[])"));

  const targeted = list<Address>(deployment, "targetContracts", "address");
  const excluded = list<Address>(deployment, "excludeContracts", "address");
  const artifactSelectors = selectorsBy(
    list<[string, string[]]>(deployment, "targetArtifactSelectors", "(string,bytes4[])").map(
      ([name, listed]) => [named("targetArtifactSelectors", name), listed] as const,
    ),
  );
  const targetedArtifacts = [...artifacts("targetArtifacts"), ...artifactSelectors.keys()];
  const excludedArtifacts = artifacts("excludeArtifacts");
  const targetedSelectors = selectors("targetSelectors");
  const excludedSelectors = selectors("excludeSelectors");
  const interfaces = list<[Address, string[]]>(deployment, "targetInterfaces", "(address,string[])");

  const allows = (artifact: Artifact): boolean =>
    (targetedArtifacts.length === 0 || targetedArtifacts.includes(artifact)) && !excludedArtifacts.includes(artifact);
  const chosen = contracts.filter(({ artifact, address }) => {
    if (targetedSelectors.has(address)) return true;
    if (address === self) return targeted.includes(self);
    return (targeted.length === 0 || targeted.includes(address)) && !excluded.includes(address) && allows(artifact);
  });
  for (const [address, names] of interfaces) {
    for (const name of names) chosen.push({ address, artifact: named("targetInterfaces", name) });
  }
  // A proxy that is listed by its address alone has no functions of its own to call.
  for (const address of listedAddresses(deployment)) {
    const isCallable = chosen.some((other) => other.address === address && !functionsOf(other.artifact).every(isView));
    const implementation = isCallable ? undefined : chain.implementationOf(address);
    const artifact = implementation && chain.identify(implementation);
    if (artifact) chosen.push({ address, artifact });
  }

  const exposures: Exposure[] = chosen.map(({ artifact, address }) => {
    const only = [...(targetedSelectors.get(address) ?? []), ...(artifactSelectors.get(artifact) ?? [])];
    return {
      artifact,
      address,
      only: only.length > 0 ? new Set(only) : undefined,
      excluded: excludedSelectors.get(address),
    };
  });
  if (targeted.length > 0) return exposures;
  const creators = contracts.filter(({ address }) => address !== self || targetedSelectors.has(self));
  const later = creatableBy(creators, chain.build.artifacts).filter(allows);
  return [...exposures, ...later.map((artifact) => ({ artifact, only: artifactSelectors.get(artifact) }))];
}

/**
 * `targetSenders`, or else a few strangers and the accounts that set-up knows. Forge draws random addresses, so it
 * seldom calls twice from the same one, and a bug that takes one account two calls stays hidden.
 */
export function listedSenders(deployment: Deployment, setUp: readonly Write[]): Address[] {
  const { chain, rules, preimages } = deployment;
  const services = [CHEATCODE_ADDRESS, CONSOLE_ADDRESS, CREATE2_FACTORY, STASH_ADDRESS];
  const denied = new Set([...list<Address>(deployment, "excludeSenders", "address"), ...services].map(BigInt));
  const isAllowed = (address: Address): boolean => !denied.has(BigInt(address));
  const targeted = list<Address>(deployment, "targetSenders", "address");
  if (targeted.length > 0) {
    if (targeted.some(isAllowed)) return [...new Set(targeted.filter(isAllowed))];
    throw new InputError(
      `${deployment.artifact.name} excludes every sender that it targets, so nobody could make a call.`,
    );
  }
  if (rules.senders.length > 0) return rules.senders.filter(isAllowed);

  const funded = setUp.flatMap((write) => (write.kind === "balance" ? [BigInt(write.address)] : []));
  const stored = setUp.flatMap((write) =>
    write.kind === "storage" && write.address !== STASH_ADDRESS ? [write.after] : [],
  );
  const keys = preimages.filter(({ length }) => length === 64).map((input) => BigInt(toHex(input.subarray(0, 32))));
  const constants = setUp.flatMap((write) => (write.kind === "code" ? addressesIn(write.after) : []));
  const known = [
    ...new Set([
      ...funded,
      ...[...stored, ...keys].filter(looksLikeAddress),
      ...addressVariables(deployment, setUp),
      ...constants,
    ]),
  ]
    .filter((word) => word > LAST_PRECOMPILE)
    .map(toAddress)
    .filter((address) => address !== rules.deployer && isAllowed(address) && chain.evm.state.codeBase(address) < 0)
    .slice(0, MAX_KNOWN_SENDERS);
  // The test contract made the system, so it is often its owner.
  const isOwner = [...stored, ...keys].some((word) => BigInt.asUintN(160, word) === BigInt(deployment.address));
  const senders = [...STRANGERS, ...known, ...(isOwner ? [deployment.address] : [])].filter(isAllowed);
  return senders.length > 0 ? [...new Set(senders)] : [toAddress(0x60000n)];
}

/** Tests write accounts as `address(0xBEEF)`, which only a variable's type tells from a number. */
function addressVariables({ chain }: Deployment, setUp: readonly Write[]): bigint[] {
  return setUp.flatMap((write) => {
    const artifact = write.kind === "code" && chain.identify(write.address);
    if (!artifact) return [];
    return artifact.storageLayout.storage
      .filter(({ type }) => type.startsWith("t_address"))
      .map(({ slot, offset }) =>
        BigInt.asUintN(160, chain.evm.state.storage(write.address, BigInt(slot)) >> BigInt(8 * offset)),
      );
  });
}

/** Forge ignores case and outer underscores when it matches a fixture to a parameter. */
export function fixtureName(name: string): string {
  return name.replace(/^_+|_+$/g, "").toLowerCase();
}

/** Each value is ABI-encoded on its own. */
export type Fixtures = Map<string, { type: string; values: Uint8Array[] }>;

export function fixturesOf(deployment: Deployment): Fixtures {
  const fixtures: Fixtures = new Map();
  if (deployment.rules.targets !== "listed") return fixtures;
  for (const item of functionsOf(deployment.artifact)) {
    if (!item.name.startsWith("fixture") || item.outputs.length !== 1 || item.inputs.length > 1) continue;
    const [output] = item.outputs;
    const type = item.inputs.length === 0 ? output.type.replace(/\[\d*\]$/, "") : output.type;
    const coder = coderOf([{ ...output, type }]);
    const values = fixtureValues(deployment, item).map((value) => coder.encode([value]));
    fixtures.set(fixtureName(item.name.slice("fixture".length)), { type, values });
  }
  return fixtures;
}

/** A function gives them all at once, a public array's getter one at a time. */
function fixtureValues(deployment: Deployment, item: AbiFunction): unknown[] {
  if (item.inputs.length === 0)
    return item.outputs[0].type.endsWith("]") ? ((ask(deployment, item) ?? []) as unknown[]) : [];
  const values: unknown[] = [];
  while (item.inputs[0].type === "uint256" && values.length < MAX_FIXTURES) {
    const value = ask(deployment, item, values.length);
    if (value === undefined) break;
    values.push(value);
  }
  return values;
}
