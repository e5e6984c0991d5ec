/** What a harness or its config asks for that will not happen. These hold whatever the run does. */

import { signatureOf } from "../../../chain/index.ts";
import { type Warning, warnOf } from "../../runtime/warnings.ts";
import { FULL_WEIGHT } from "../calls/selection.ts";
import { type Deployment, functionsOf } from "../deployment.ts";
import { DIALECTS } from "../dialects.ts";
import { checkRoleOf } from "../failures/roles.ts";
import type { OpenHarness } from "../open-harness.ts";
import { namesCalledFrom } from "./call-graph.ts";

export function nothingToCall({ rules, artifact }: Deployment): string {
  const advice =
    rules.targets === "listed"
      ? "No target contract has a function that changes state. Check setUp, and its target and exclude lists."
      : rules.onlyFunctions || rules.excludedFunctions.length > 0
        ? "Check the config's function filters, whose entries read Contract.f(uint256)."
        : "It has no function that changes state or can fail an assertion. Add handlers, or set allContracts.";
  return `${artifact.name} has nothing to call. ${advice}`;
}

function unmatchedFilters({ plan: { rules }, chain, deployment: { artifact } }: OpenHarness): string[] {
  const known = new Set(chain.build.artifacts.map(({ name }) => name));
  const own = new Set(functionsOf(artifact).map((item) => `${artifact.name}.${signatureOf(item)}`));
  // One config often serves several harnesses, so an entry about an unknown contract matters only in an allow-list.
  const isUnmatched = (entry: string): boolean =>
    entry.startsWith(`${artifact.name}.`)
      ? !own.has(entry) && !/\.(receive|fallback|)\(\)$/.test(entry)
      : !entry.includes(".") || (rules.onlyFunctions !== undefined && !known.has(entry.split(".")[0]));
  return [...(rules.onlyFunctions ?? []), ...rules.excludedFunctions].filter(isUnmatched);
}

/** Properties in another fuzzer's style, or for another mode. One that is called as a handler may well assert. */
function uncheckedProperties({
  plan,
  handlers,
  checker,
  chain,
  deployment: { artifact, rules },
}: OpenHarness): string[] {
  const anyStyle = {
    ...DIALECTS.combined,
    propertyPrefixes: [...DIALECTS.combined.propertyPrefixes, ...rules.reservedPrefixes],
  };
  const unchecked = functionsOf(artifact)
    .filter((item) => !plan.tests && !checkRoleOf(item, rules))
    .filter((item) => checkRoleOf(item, rules.targets === "listed" ? DIALECTS.combined : anyStyle) === "property")
    .filter((item) => !handlers.some((handler) => handler.item === item && handler.weight >= FULL_WEIGHT))
    .map(({ name }) => name);
  if (unchecked.length === 0) return [];
  const callers = [...checker.all, ...handlers.filter((handler) => handler.artifact === artifact)];
  const called = namesCalledFrom(
    chain.build,
    artifact,
    callers.map(({ name }) => name),
  );
  return unchecked.filter((name) => !called.has(name));
}

export function setUpWarnings(harness: OpenHarness): Warning[] {
  const { chain, handlers, listed } = harness;
  const uncalled = listed.filter(
    (address) => !handlers.some(({ instances }) => instances.some((other) => other.address === address)),
  );
  return [
    ...warnOf("unmatched-filter", "These function filters match nothing", unmatchedFilters(harness)),
    ...warnOf(
      "unchecked-property",
      "These look like properties, but the rules that apply do not check them",
      uncheckedProperties(harness),
    ),
    ...warnOf(
      "uncallable-target",
      "These targets have no known function to call, so list them in targetInterfaces",
      uncalled.map((address) => chain.nameOf(address)),
    ),
  ];
}
