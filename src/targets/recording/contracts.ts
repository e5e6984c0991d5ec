/** The contracts on a chain, with their proxies resolved, sorted into the project's own, its mocks and the rest. */

import type { AbiFunction } from "abitype";
import { CHEATCODE_ADDRESS, type Chain, CREATE2_FACTORY, isToolAddress, signatureOf } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import type { Artifact, Build } from "../../project/build.ts";

/**
 * `own` is code that the project ships, and `mock` a stand-in that its tests or scripts define. `outside` is a
 * dependency's contract, or code that no artifact explains.
 */
export type Provenance = "own" | "mock" | "outside";

export interface LiveContract {
  address: Address;
  /** What answers its calls: for a proxy, the implementation. Undefined for code that the build does not have. */
  artifact: Artifact | undefined;
  isProxy: boolean;
  /** The address whose code answers its calls. */
  codeAddress: Address;
  /** The proxy's own artifact, whose functions can be called too. */
  proxy: Artifact | undefined;
  provenance: Provenance;
}

const SCAFFOLDING_PATH = /(^|\/)(tests?|scripts?|mocks?|fixtures?)\/|\.[ts]\.sol$/i;
const MOCK_NAME = /^(Mock|Fake|Dummy|Stub)|(Mock|Stub)$/;
const DRIVER_MARK = /^(IS_TEST$|IS_SCRIPT$|(invariant|echidna|property)_)/;
const FREE_TOKEN = ["mint(address,uint256)", "balanceOf(address)"];
const DRIVER_BASES = new Set(["CommonBase", "DSTest", "StdCheats", "StdCheatsSafe"]);

/** Whether a file is a test, a script or a mock, going by its path. */
export function isScaffolding(path: string): boolean {
  return SCAFFOLDING_PATH.test(path);
}

export function functionsIn(artifact: Artifact | undefined): AbiFunction[] {
  return artifact?.abi.filter((item) => item.type === "function") ?? [];
}

export function changesState({ stateMutability }: AbiFunction): boolean {
  return stateMutability !== "view" && stateMutability !== "pure";
}

export function hasFunctions(artifact: Artifact | undefined, ...signatures: string[]): boolean {
  const own = functionsIn(artifact);
  return signatures.every((wanted) => own.some((item) => wanted.startsWith(item.name) && signatureOf(item) === wanted));
}

/** Whether it issues shares whose price can move, as ERC-4626 has it. */
export function isVault(artifact: Artifact | undefined): boolean {
  return hasFunctions(artifact, "convertToAssets(uint256)");
}

const drivers = new WeakMap<Artifact, boolean>();

/** A test, a script, a harness, or a helper that is built on one or calls cheatcodes. */
export function isDriver(artifact: Artifact): boolean {
  const known = drivers.get(artifact) ?? looksLikeDriver(artifact);
  drivers.set(artifact, known);
  return known;
}

function looksLikeDriver(artifact: Artifact): boolean {
  if (artifact.bases.some((base) => DRIVER_BASES.has(base))) return true;
  if (artifact.runtime.object.includes(CHEATCODE_ADDRESS.slice(2))) return true;
  return functionsIn(artifact).some(({ name, inputs }) => {
    if (inputs.length > 0) return false;
    if (DRIVER_MARK.test(name)) return true;
    return isScaffolding(artifact.path) && (name === "setUp" || name === "run" || /^test(?![a-z])/.test(name));
  });
}

export function provenanceOf(build: Build, artifact: Artifact | undefined): Provenance {
  if (!artifact) return "outside";
  const isOwn = build.ownSources.includes(artifact.path);
  if (MOCK_NAME.test(artifact.name) || isScaffolding(artifact.path)) return "mock";
  // A harness may lie among the sources, with its mocks. The contract that it tests may be in that file too.
  const isBesideDriver = (): boolean =>
    build.artifacts.some((other) => other.path === artifact.path && isDriver(other));
  if (isOwn && hasFunctions(artifact, ...FREE_TOKEN) && isBesideDriver()) return "mock";
  return isOwn ? "own" : "outside";
}

/** The contracts that a mock inherits and that are no mocks themselves, nearest first. */
export function realBasesOf(build: Build, artifact: Artifact): Artifact[] {
  return artifact.bases.flatMap((name) =>
    build.artifacts.filter(
      (base) => base.name === name && base.kind !== "interface" && provenanceOf(build, base) !== "mock",
    ),
  );
}

/** What a proxy that keeps its implementation in no standard slot delegates to, seen by calling it. */
function delegateOf(chain: Chain, address: Address, artifact: Artifact | undefined): Address | undefined {
  if (artifact && !artifact.abi.some(({ type }) => type === "fallback")) return undefined;
  const { evm } = chain;
  const before = evm.state.snapshot();
  const { frames } = evm.recording;
  evm.record({ frames: true });
  evm.call({ from: CREATE2_FACTORY, to: address, data: Uint8Array.of(0xfa, 0x11, 0xba, 0xc4), gas: 200_000 });
  const delegation = evm.frames().find((frame) => frame.kind === "delegatecall" && frame.address === address);
  evm.record({ frames });
  evm.state.restore(before);
  return delegation?.codeAddress;
}

/**
 * Every contract that has been deployed on the chain, in order, and those at `known` addresses. Drivers and libraries
 * are left out, and so are the implementations behind proxies, which are no part of the live system.
 */
export function liveContracts(chain: Chain, known: readonly Address[] = []): LiveContract[] {
  const { build, evm } = chain;
  const deployed = evm.state
    .changes(chain.genesis)
    .flatMap((write) => (write.kind === "code" && write.after.length > 1 ? [write.address] : []));
  const implementations = new Set<Address>();
  const contracts = [...new Set([...known, ...deployed])].flatMap((address): LiveContract[] => {
    const front = chain.identify(address);
    if (isToolAddress(address) || (front && (front.kind === "library" || isDriver(front)))) return [];
    const implementation = chain.implementationOf(address) ?? delegateOf(chain, address, front);
    const behind = implementation && chain.identify(implementation);
    if (implementation) implementations.add(implementation);
    if (behind) chain.storage.useLayout(address, behind);
    const [artifact, proxy] = behind ? [behind, front] : [front, undefined];
    const isOwnProxy = proxy !== undefined && provenanceOf(build, proxy) === "own";
    return [
      {
        address,
        artifact,
        isProxy: implementation !== undefined,
        codeAddress: implementation ?? address,
        proxy,
        provenance: isOwnProxy ? "own" : provenanceOf(build, artifact),
      },
    ];
  });
  return contracts.filter(({ address }) => !implementations.has(address));
}

/** Names the contract at this address, if it is the stand-in that answers zero to everything. */
export function blankAt(chain: Chain, address: Address): string | undefined {
  return chain.identify(address)?.name === "MockBlank" ? `the stand-in for ${address}` : undefined;
}
