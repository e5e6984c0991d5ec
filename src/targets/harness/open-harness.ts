/** Assembles the parts of an open harness. */

import { installAssertionCheats } from "../../assertions/cheats.ts";
import { type Chain, coderOf, fromHex, signatureOf } from "../../chain/index.ts";
import type { Address, Write } from "../../evm/index.ts";
import { accountOf } from "../../evm/index.ts";
import type { Action, Values } from "../../search/target.ts";
import { InputError } from "../../support/errors.ts";
import type { OracleFactory } from "../runtime/oracle.ts";
import { AssertionOracle } from "../runtime/oracles/assertions.ts";
import { Runtime } from "../runtime/runtime.ts";
import { CreatedContracts } from "./calls/created-contracts.ts";
import { Executor } from "./calls/executor.ts";
import { type Fixtures, fixturesOf, listedAddresses, listedSenders, STRANGERS } from "./calls/foundry-targets.ts";
import { actionsOf, type HarnessHandler, handlersOf } from "./calls/handlers.ts";
import { contractsOf, type Entry, FULL_WEIGHT, selectEntries } from "./calls/selection.ts";
import { type Deployed, type Deployment, deployHarness, functionsOf, preludeOf } from "./deployment.ts";
import { canFail } from "./failures/can-fail.ts";
import { Checker, checksOf } from "./failures/checks.ts";
import { legacyAssertionOracle } from "./failures/legacy-assertions.ts";
import { OutcomeClassifier } from "./failures/outcome-classifier.ts";
import { checkRoleOf } from "./failures/roles.ts";
import { selfDestructionOracle } from "./failures/self-destruction.ts";
import type { HarnessPlan } from "./plan.ts";
import { nothingToCall } from "./results/set-up-warnings.ts";

export interface OpenHarness {
  plan: HarnessPlan;
  chain: Chain;
  deployment: Deployment;
  runtime: Runtime;
  /** An action has the index of its handler. The bundle, if there is one, comes after them. */
  handlers: readonly HarnessHandler[];
  actions: readonly Action[];
  /** The addresses that Foundry's getters ask to have called. */
  listed: readonly Address[];
  created: CreatedContracts;
  classifier: OutcomeClassifier;
  executor: Executor;
  checker: Checker;
  assertions: AssertionOracle | undefined;
  /** What the harness adds in front of the values of its chain. */
  ownValues(): Pick<Values, "addresses" | "bytes">;
}

export function openHarness(
  plan: HarnessPlan,
  onChain?: (chain: Chain) => void,
  oracles: readonly OracleFactory[] = [],
): OpenHarness {
  const { rules } = plan;
  const deployment = deployHarness(plan, (chain) => {
    onChain?.(chain);
    if (rules.targets === "listed") installAssertionCheats(chain);
  });
  const { chain, skipped } = deployment;
  const runtime = new Runtime(deployment);
  for (const input of deployment.preimages) runtime.setUpPreimages.push(input);
  const setUp = runtime.chainState.setUpWrites();
  const contracts = contractsOf(deployment, setUp);
  const fixtures = fixturesOf(deployment);
  if (rules.targets === "all" && rules.testsOthers) deployment.fuzzed = contracts;

  const entries = skipped === undefined ? entriesOf(plan, deployment, contracts) : [];
  const senders =
    rules.targets === "listed" && !plan.tests ? listedSenders(deployment, setUp) : [...new Set(rules.senders)];
  // A stateless test's addresses stand for any account, and forge would hardly ever draw one of the system's own.
  const addresses = plan.tests ? STRANGERS : rules.targets === "listed" ? senders : [...senders, deployment.address];
  const handlers = handlersOf(entries, rules, { fixtures, addresses, contracts });
  if (plan.tests) for (const handler of handlers) handler.prelude = preludeOf(deployment, handler.selector);
  if (rules.targets === "all" && !rules.testsOthers) {
    for (const handler of handlers) handler.exempt = handler.artifact !== deployment.artifact;
  }
  const listed = rules.targets === "listed" && !plan.tests ? listedAddresses(deployment) : [];
  const checks = skipped === undefined ? checksOf(deployment, plan) : [];
  if (skipped === undefined) ensureTestable(plan, deployment, handlers, checks.length + oracles.length, setUp);

  const assertions = plan.assertions.length > 0 ? runtime.addOracle(new AssertionOracle(runtime)) : undefined;
  assertions?.monitor.attachChoices(plan.assertions, deployment.address);
  const classifier = new OutcomeClassifier(deployment, runtime.failures);
  const checker = runtime.addOracle(new Checker(runtime, deployment, checks, classifier));
  const executor = new Executor(chain, rules, handlers, senders.map(accountOf), classifier);
  const actions = actionsOf(handlers, rules, senders.length, assertions !== undefined && !plan.tests);
  for (const [index, { signature }] of handlers.entries()) actions[index].minimumCalls = plan.casesOf?.[signature];
  if (rules.failOnDestruction) runtime.addOracle(selfDestructionOracle(runtime));
  if (rules.asksFailed)
    runtime.addOracle(legacyAssertionOracle(runtime, deployment, ({ call }) => actions[call.action].key));
  const created = new CreatedContracts(chain, handlers, actions.length);
  if (created.open) runtime.state.add(created);
  runtime.seal(oracles, senders);
  checker.tryClosingChecks();
  const ownValues = (): Pick<Values, "addresses" | "bytes"> => ({
    addresses: senders.map(BigInt),
    bytes: textsOf(fixtures),
  });
  return {
    plan,
    chain,
    deployment,
    runtime,
    handlers,
    actions,
    listed,
    created,
    classifier,
    executor,
    checker,
    assertions,
    ownValues,
  };
}

function entriesOf({ tests, replaying }: HarnessPlan, deployment: Deployment, contracts: readonly Deployed[]): Entry[] {
  const { artifact, address } = deployment;
  if (!tests) {
    const entries = selectEntries(deployment, contracts);
    // A harness that only waits must still do so when its findings are replayed.
    const waits = entries.length === 0 && functionsOf(artifact).some((item) => checkRoleOf(item, deployment.rules));
    return replaying && !waits ? selectEntries(deployment, contracts, true) : entries;
  }
  return functionsOf(artifact)
    .filter((item) => tests.includes(signatureOf(item)))
    .map((item) => ({ artifact, item, address, weight: FULL_WEIGHT }));
}

function textsOf(fixtures: Fixtures): Uint8Array[] {
  return [...fixtures.values()]
    .filter(({ type }) => type === "bytes" || type === "string")
    .flatMap(({ values }) => values.map((value) => fromHex(coderOf("bytes").decode(value)[0] as string)));
}

function ensureTestable(
  plan: HarnessPlan,
  deployment: Deployment,
  handlers: readonly HarnessHandler[],
  checks: number,
  setUp: readonly Write[],
): void {
  const { rules, artifact } = deployment;
  const prefixes = [...new Set([...rules.propertyPrefixes, ...rules.invariantPrefixes, ...rules.objectivePrefixes])];
  const isExploring = prefixes.length === 0 && rules.panics.length === 0;
  const hasOracle =
    checks > 0 ||
    plan.assertions.length > 0 ||
    rules.failOnRevert ||
    rules.failOnDestruction ||
    plan.tests ||
    isExploring;
  if (!hasOracle && !plan.replaying && !canFail(deployment, setUp)) {
    const lacks = [
      ...(prefixes.length > 0 ? [`no property (${prefixes.map((prefix) => `${prefix}*`).join(", ")})`] : []),
      ...(rules.panics.length > 0 ? ["no assertion"] : []),
    ];
    throw new InputError(`${artifact.name} has nothing to test: ${lacks.join(" and ")}.`);
  }
  if (handlers.some(({ instances }) => instances.length > 0)) return;
  // A property may be broken from the start, or by time alone.
  if (handlers.length === 0 && checks > 0 && rules.targets !== "listed") return;
  throw new InputError(nothingToCall(deployment));
}
