/** Chooses what the fuzzer calls, and who calls it. */

import type { AbiFunction } from "abitype";
import { isAssertion } from "../../../assertions/choice.ts";
import { CodeReach, declarationOf, functionCoder, isServiceAddress } from "../../../chain/index.ts";
import type { Address, Write } from "../../../evm/index.ts";
import type { Artifact } from "../../../project/build.ts";
import { type Deployed, type Deployment, functionsOf, runsSetUp } from "../deployment.ts";

import { checkRoleOf, isView, startsWithAny } from "../failures/roles.ts";
import { creatableBy, type Exposure } from "./exposure.ts";
import { listedTargets } from "./foundry-targets.ts";

export interface Entry {
  artifact: Artifact;
  item: AbiFunction | "receive" | "fallback";
  address?: Address;
  weight: number;
}

export const FULL_WEIGHT = 8;
/** For what seldom does anything: a fallback, or a view that is not seen to fail by itself. */
const LOW_WEIGHT = 2;
/** A `receive` or `fallback` that runs on less gas than this has an empty body. */
const EMPTY_BODY_GAS = 100;

const TEST_CODE = /(^|\/)tests?\/|:.*(Handler|Actor|Harness|Test|Mock)/;

/** The recognised contracts that set-up left, in order of creation. */
export function contractsOf({ chain }: Deployment, setUp: readonly Write[]): Deployed[] {
  return setUp.flatMap((write) => {
    const artifact = write.kind === "code" && !isServiceAddress(write.address) && chain.identify(write.address);
    return artifact && artifact.kind === "contract" && !isAssertion(artifact)
      ? [{ artifact, address: write.address }]
      : [];
  });
}

export function selectEntries(deployment: Deployment, contracts: readonly Deployed[], everyView = false): Entry[] {
  const { rules, fuzzed, chain } = deployment;
  const exposures: Exposure[] =
    rules.targets === "listed"
      ? listedTargets(deployment, contracts)
      : rules.targets === "all"
        ? [...contracts, ...creatableBy(contracts, chain.build.artifacts).map((artifact) => ({ artifact }))]
        : fuzzed;
  const maps = new Map<Artifact, CodeReach>();
  const reachOf = (artifact: Artifact): CodeReach => {
    const map = maps.get(artifact) ?? new CodeReach(chain.build, artifact);
    maps.set(artifact, map);
    return map;
  };
  return exposures.flatMap((exposure) => {
    const { artifact, address } = exposure;
    const items: Entry["item"][] = [...functionsOf(artifact), "receive", "fallback"];
    return items
      .map((item) => ({
        artifact,
        item,
        address,
        weight:
          typeof item === "string"
            ? unnamedWeight(deployment, exposure, item, reachOf)
            : functionWeight(deployment, exposure, item, everyView ? undefined : reachOf),
      }))
      .filter(({ weight }) => weight > 0);
  });
}

/** Without `reachOf`, views are not sifted by what their code can do. */
function functionWeight(
  { rules, fuzzed, chain }: Deployment,
  { artifact, address, only, excluded }: Exposure,
  item: AbiFunction,
  reachOf: ((artifact: Artifact) => CodeReach) | undefined,
): number {
  const { selector, signature } = functionCoder(item);
  if (excluded?.has(selector)) return 0;
  if (only) return only.has(selector) ? FULL_WEIGHT : 0;

  if (fuzzed.some((harness) => harness.address === address)) {
    if (checkRoleOf(item, rules) || startsWithAny(item.name, rules.reservedPrefixes)) return 0;
    if (item.name === "setUp" && runsSetUp(artifact, rules)) return 0;
  }
  const qualified = `${artifact.name}.${signature}`;
  if (rules.excludedFunctions.includes(qualified) || rules.onlyFunctions?.includes(qualified) === false) return 0;
  if (!isView(item)) return FULL_WEIGHT;

  // Before Solidity 0.8, a public array's getter fails just as an assertion does.
  const isGetter = () =>
    artifact.storageLayout.storage.some(({ label }) => label === item.name) &&
    !declarationOf(chain.build, artifact, { name: item.name, selector });
  if (!rules.views || rules.panics.length === 0 || isGetter()) return 0;
  if (!reachOf) return LOW_WEIGHT;
  const { panics, hasUnreadPanic, calls } = reachOf(artifact).of(selector);
  return rules.panics.some((code) => panics.has(code)) ? FULL_WEIGHT : calls || hasUnreadPanic ? LOW_WEIGHT : 0;
}

function unnamedWeight(
  { rules, chain, address: harness }: Deployment,
  { artifact, address, only }: Exposure,
  kind: "receive" | "fallback",
  reachOf: (artifact: Artifact) => CodeReach,
): number {
  if (only || rules.onlyFunctions || !artifact.abi.some(({ type }) => type === kind)) return 0;
  if (rules.excludedFunctions.some((entry) => [`${artifact.name}.()`, `${artifact.name}.${kind}()`].includes(entry)))
    return 0;
  // Through a proxy's fallback the search would reach functions that nobody listed, such as an upgrade.
  const isLinked = Object.keys(artifact.runtime.links).length > 0;
  if (kind === "fallback" && !isLinked && reachOf(artifact).of().delegates) return 0;
  const weight = kind === "receive" ? FULL_WEIGHT : LOW_WEIGHT;
  // Forge calls neither, so a test's own are for the system to call, and its accounting may rely on that.
  if (rules.targets === "listed" && (address === harness || TEST_CODE.test(artifact.id))) return 0;
  const idleWeight = rules.targets === "listed" ? 0 : LOW_WEIGHT;
  if (address === undefined) return idleWeight;
  const { evm } = chain;
  const before = evm.state.snapshot();
  const data = new Uint8Array(kind === "receive" ? 0 : 1);
  const { gasUsed } = evm.call({ from: rules.deployer, to: address, data, gas: rules.callGas });
  const isProxy = chain.implementationOf(address) !== undefined;
  evm.state.restore(before);
  return gasUsed < EMPTY_BODY_GAS || isProxy ? idleWeight : weight;
}
