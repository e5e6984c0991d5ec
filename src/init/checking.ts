/** The second search: runs the spec as it would be written, and learns again from whatever breaks a rule. */

import { encodePanic, toHex } from "../chain/index.ts";
import type { Build, Project } from "../project/index.ts";
import { type Evaluation, evaluate } from "../run/evaluate.ts";
import { DEFAULT_SEED } from "../run/options.ts";
import type { Call } from "../search/target.ts";
import { InputError } from "../support/errors.ts";
import { counted } from "../support/numbers.ts";
import { spread } from "../support/spread.ts";
import { recordSteps } from "../targets/recording/recorder.ts";
import type { RecordedStep } from "../targets/recording/steps.ts";
import type { Summary } from "../targets/runtime/summary.ts";
import { planSpec } from "../targets/spec/planner.ts";
import type { Subject } from "../targets/subject.ts";
import type { Draft, DraftHandler, DraftStart } from "./draft.ts";
import type { Learner } from "./learning/learner.ts";
import { type DraftTerm, partsOf, termsOf } from "./terms.ts";
import { propertyNames, specText } from "./writing/typescript.ts";

export interface CheckOptions {
  project: Project;
  build: Build;
  start: DraftStart;
  name: string;
  /** Where the spec will be. */
  path: string;
  progress(message: string): void;
}

export interface Checked {
  draft: Draft;
  /** Of the last search, which is the one that `cupel fuzz` makes by default. */
  summary: Summary;
  /** The handlers in which an `assert` fails. That is a finding, and no rule. */
  asserting: string[];
}

type Part = keyof ReturnType<typeof propertyNames>;

/** A search is sized to take a few seconds. A step costs the spec about this much gas beside its call. */
const SEARCH_GAS = 1e10;
const STEP_GAS = 150_000;
const MIN_CALLS = 5000;
const MAX_CALLS = 50_000;
/** The first searches have other seeds than the spec's own, and half its budget. */
const TRIAL_ROUNDS = 2;
/** Then come longer ones, until one breaks nothing, as users soon search for longer than the default. */
const LONG_SEARCH = { times: 6, rounds: 2 };
const MAX_ROUNDS = 8;
/** A rule that has been broken this often is weakened, and the next time it is left out. */
const MAX_REFUTATIONS = 3;
const SHRINK_LIMIT = 60;
const RARE_SUCCESS = 0.05;
const STUDIED_SEQUENCES = 150;
const FAILED_ASSERT = toHex(encodePanic(1));

/** The handler without what the searches have kept breaking. */
function weakened(handler: DraftHandler, refutations: (part: Part) => number, hasViews: boolean): DraftHandler {
  const rules = { ...handler.rules };
  const isUsable = (terms: readonly (DraftTerm | undefined)[]): boolean =>
    hasViews || !terms.some((term) => term && partsOf(term).some(({ kind }) => kind === "view"));
  const usable = rules.guards.filter(({ condition, args }) => isUsable([...termsOf(condition), ...args]));
  if (refutations("guards") >= MAX_REFUTATIONS || usable.length < rules.guards.length) {
    const kept = refutations("guards") > MAX_REFUTATIONS ? [] : usable;
    rules.guards = kept.map((guard) => {
      const usualError = guard.error === "*" ? guard.usualError : guard.error;
      return { ...guard, error: "*", usualError, prefix: new Uint8Array(0), args: [] };
    });
    rules.isComplete = false;
    rules.refusal = undefined;
  }
  const keys = rules.changes?.flatMap((place) =>
    place.kind === "ether" ? [place.owner] : place.path.filter((step) => typeof step !== "string"),
  );
  if (refutations("changes") >= MAX_REFUTATIONS || !isUsable(keys ?? [])) rules.changes = undefined;
  rules.effects =
    refutations("effects") >= MAX_REFUTATIONS
      ? []
      : rules.effects.filter(({ variable, value }) => isUsable([variable, value]));
  return { ...handler, rules };
}

/** The transactions and waits of a sequence. The views that its rules ask are among them, and do no harm. */
function stepsOf(subject: Subject, calls: readonly Call[]): RecordedStep[] {
  subject.reset();
  subject.beginBatch([]);
  const steps = calls.flatMap((call) => recordSteps(subject.chain, () => void subject.run(call, false)));
  return steps.filter((step) => step.kind === "call" || step.kind === "wait");
}

export async function checkRules(
  learner: Learner,
  { project, build, start, name, path, progress }: CheckOptions,
): Promise<Checked> {
  const affordable = Math.round(SEARCH_GAS / (learner.gasPerCall + STEP_GAS) / MIN_CALLS) * MIN_CALLS;
  const calls = Math.max(MIN_CALLS, Math.min(MAX_CALLS, affordable));
  const refutations = new Map<string, number>();
  const asserting = new Map<string, string>();
  let hasViews = true;
  let longRounds = LONG_SEARCH.rounds;
  const draftOf = (): Draft => {
    const handlers = learner
      .handlers()
      .map((handler) => weakened(handler, (part) => refutations.get(`${part} ${handler.label}`) ?? 0, hasViews));
    return { name, start, callers: learner.callers, handlers, ids: learner.ids, calls };
  };

  for (let round = 0; ; round++) {
    const draft = draftOf();
    const isTrial = round < TRIAL_ROUNDS;
    const isLong = !isTrial && longRounds-- > 0;
    const budget = { calls: isTrial ? calls / 2 : isLong ? calls * LONG_SEARCH.times : calls };
    progress(`Checking the rules with a search of ${counted(budget.calls, "call")}`);
    let evaluation: Evaluation;
    try {
      const [plan] = await planSpec(project, path, { text: specText(draft, build), progress });
      const seed = isTrial || isLong ? BigInt(round) : DEFAULT_SEED;
      evaluation = await evaluate(plan, { seed, budget, shrinkLimit: SHRINK_LIMIT });
    } catch (error) {
      // A getter that a rule asks may revert in a state that only the search has reached.
      if (!(error instanceof InputError) || !hasViews) throw error;
      hasViews = false;
      continue;
    }
    const { subject, campaign, summary } = evaluation as Required<Evaluation>;
    let hasChanged = false;
    const refuted = new Set<string>();
    for (const finding of campaign.findings) {
      const partOf = ({ label }: DraftHandler): Part | undefined =>
        (Object.entries(propertyNames(label)) as [Part, string[]][]).find(([, names]) =>
          names.includes(finding.failure.name),
        )?.[0];
      const handler = draft.handlers.find(partOf);
      if (!handler) continue;
      const steps = stepsOf(subject, finding.calls);
      const last = steps.findLast((step) => step.kind === "call" && !step.succeeded);
      if (partOf(handler) === "guards" && last?.kind === "call" && toHex(last.output) === FAILED_ASSERT) {
        asserting.set(finding.failure.key, handler.label);
        continue;
      }
      learner.refute(handler.label, steps);
      refuted.add(`${partOf(handler)} ${handler.label}`);
      hasChanged = true;
    }
    if (isTrial) learner.study(spread(campaign.corpus(), STUDIED_SEQUENCES).map((kept) => stepsOf(subject, kept)));
    // Near the end there is no search left to check a rule that is learned anew.
    const strikes = round >= MAX_ROUNDS - 2 ? MAX_REFUTATIONS + 1 : 1;
    for (const key of refuted) refutations.set(key, (refutations.get(key) ?? 0) + strikes);
    for (const { name, calls: made, successes, mustRevert } of isTrial ? summary.handlers : []) {
      if (mustRevert || !draft.handlers.some(({ label }) => label === name)) continue;
      if (successes < RARE_SUCCESS * made) learner.favour(name);
      if (successes === 0) learner.narrow(name);
    }
    if (isLong && !hasChanged) longRounds = 0;
    if ((!isTrial && !isLong && !hasChanged) || round >= MAX_ROUNDS) {
      return { draft: hasChanged ? draftOf() : draft, summary, asserting: [...new Set(asserting.values())] };
    }
  }
}
