/**
 * Works on an action that hardly ever succeeds. It starts from a call that got far before it reverted, sees which
 * storage that call read last, and puts calls that write there before it.
 */

import type { CorpusEntry } from "../batch.ts";
import type { Explorer } from "../explorer.ts";
import { drawIndex } from "../replica.ts";
import { type Step, unpack } from "../sequence.ts";
import { oppositeOf } from "../solver/reading.ts";
import { SensitivityMap } from "../solver/sensitivity.ts";
import { Solver } from "../solver/solver.ts";
import { type StorageRead, Verdict } from "../target.ts";
import { TrialRunner } from "../trial-runner.ts";
import { UNBLOCK } from "../tuning.ts";
import { readVariable, type SearchVariable, variablesOf, writeVariable } from "../variables.ts";
import { shorterWayTo } from "./trim.ts";
import { lastVariables } from "./unknowns.ts";
import { takeSteps } from "./walk.ts";

/** A sequence whose last call reverts, with how far that call got in gas, and the writers of what it read. */
interface Attempt {
  steps: readonly Step[];
  depth: number;
  leads: Leads;
}

interface Leads {
  writers: { action: number; keys: readonly bigint[] }[];
  /** These are cumulative. */
  weights: Float64Array;
}

export function unblock(explorer: Explorer): void {
  const { weights, random, session, corpus } = explorer;
  const drawn = drawIndex(weights.blockedWeights, random);
  if (drawn < 0) return;
  const entry = corpus.entries.get(weights.entries[drawn]) as CorpusEntry;
  session.report.pickedEntries.push(entry.id);
  const isLong = weights.longEntries.includes(entry.id) && !session.report.shortened.includes(entry.id);
  const steps = isLong ? shorterWayTo(explorer, entry) : unpack(entry.calls);
  explorer.start(undefined);
  const unblocker = new Unblocker(explorer);
  if (unblocker.run(steps)) takeSteps(explorer, UNBLOCK.callsAfter);
}

class Unblocker {
  private readonly explorer: Explorer;
  private readonly trials: TrialRunner;
  /** Most steps stay from one try to the next, and finding their numbers means decoding them. */
  private readonly numbers = new Map<Step, readonly SearchVariable[]>();

  constructor(explorer: Explorer) {
    this.explorer = explorer;
    this.trials = new TrialRunner(explorer, UNBLOCK.budget);
  }

  /** Returns whether the call succeeded, in which case the session is in the state after it. */
  run(start: readonly Step[]): boolean {
    const { random, session, target } = this.explorer;
    const lastDeadline = session.calls + UNBLOCK.maxBudget;
    let best = this.measure(start);
    if (best && random.chance(UNBLOCK.otherHistoryChance)) best = this.afterWriter(best);
    while (best && !this.trials.spent) {
      const found = session.report.entries.length;
      const steps = this.change(best);
      if (steps === undefined || steps.length > target.sequenceLength) continue;
      const { verdict, cost } = this.trials.run(steps, false);
      if (verdict === Verdict.Success) return true;
      const isNew = session.report.entries.slice(found).some(({ succeeded }) => !succeeded);
      if (isNew) this.trials.deadline = Math.min(lastDeadline, this.trials.deadline + UNBLOCK.budget);
      // A call that changes nothing yet may be one of several that are needed, so a few such are kept.
      const hasRoom = steps.length <= start.length + UNBLOCK.maxIdleCalls || steps.length <= best.steps.length;
      // The deepest call may be a dead end, such as one for an amount of zero, so a new call may also lead back up.
      const isDetour = steps.length > best.steps.length && hasRoom && random.chance(UNBLOCK.detourChance);
      if (isNew || isDetour || cost > best.depth * UNBLOCK.depthMargin)
        best = { steps, depth: cost, leads: this.leads() };
      else if (cost * UNBLOCK.depthMargin >= best.depth && hasRoom) best = { ...best, steps };
    }
    return best === undefined;
  }

  /** Undefined if the last call succeeds. */
  private measure(steps: readonly Step[]): Attempt | undefined {
    const { verdict, cost } = this.trials.run(steps, false);
    return verdict === Verdict.Success ? undefined : { steps, depth: cost, leads: this.leads() };
  }

  /** A writer may itself need many calls, so the blocked call is tried after a kept sequence that ends in one. */
  private afterWriter(attempt: Attempt): Attempt | undefined {
    const { corpus, random, target } = this.explorer;
    const lead = attempt.leads.writers[drawIndex(attempt.leads.weights, random)];
    const entry = lead && corpus.successOf(lead.action, random);
    if (entry === undefined || entry.length >= target.sequenceLength) return attempt;
    this.trials.deadline += entry.length;
    return this.measure([...unpack(entry.calls), attempt.steps[attempt.steps.length - 1]]);
  }

  /** The actions that write what the last call read. What it read last, and what few actions write, count most. */
  private leads(): Leads {
    const { target, corpus } = this.explorer;
    const reads: readonly StorageRead[] = target.storageReads?.() ?? [];
    const writers: Leads["writers"] = [];
    const weights: number[] = [];
    let rank = 0;
    for (const { variable, keys } of reads.toReversed()) {
      const actions = corpus.writers.get(variable) ?? [];
      if (actions.length > 0) rank++;
      for (const action of actions) {
        writers.push({ action, keys });
        weights.push((weights.at(-1) ?? 0) + 1 / ((UNBLOCK.halfWeightRank + rank) * actions.length));
      }
    }
    return { writers, weights: Float64Array.from(weights) };
  }

  /** It always makes a call, or proposes a sequence that will, so that the budget runs out. */
  private change({ steps, leads }: Attempt): readonly Step[] | undefined {
    const { explorer } = this;
    const { random, target } = explorer;
    const last = steps[steps.length - 1];
    const move = random.pick(UNBLOCK.moves);
    if (move === "solve") return this.solved(steps);
    if (move === "drop" && steps.length > 1)
      return steps.toSpliced(-2 - random.index(Math.min(steps.length - 1, UNBLOCK.reach)), 1);
    if (move === "write" && steps.length < target.sequenceLength) {
      const prefix = this.withWriter(steps.slice(0, -1), leads, last, UNBLOCK.maxWriterDepth);
      if (prefix) return [...prefix, last];
    }
    const fresh = random.chance(0.5) ? explorer.variation(last) : explorer.newStep(last.action);
    return steps.with(-1, this.related(fresh, [], steps));
  }

  /** Appends a writer that succeeds. One that reverts is helped in the same way, by a writer of its own. */
  private withWriter(prefix: readonly Step[], leads: Leads, blocked: Step, depth: number): readonly Step[] | undefined {
    const { explorer } = this;
    const { random, target, corpus } = explorer;
    const lead = random.chance(UNBLOCK.anyActionChance) ? undefined : leads.writers[drawIndex(leads.weights, random)];
    const action = lead && target.available().includes(lead.action) ? lead.action : explorer.drawAction();
    if (action < 0 || prefix.length + 2 > target.sequenceLength) return undefined;
    const example = random.chance(0.5) ? corpus.successOf(action, random) : undefined;
    const drawn = example ? unpack(example.last)[0] : explorer.newStep(action);
    const writer = this.related(drawn, lead?.keys ?? [], [...prefix, blocked]);
    const succeeds = (before: readonly Step[]): boolean =>
      this.trials.run([...before, writer], false).verdict === Verdict.Success;
    if (succeeds(prefix)) return [...prefix, writer];
    const helped =
      depth > 1 && random.chance(0.5) ? this.withWriter(prefix, this.leads(), writer, depth - 1) : undefined;
    return helped && succeeds(helped) ? [...helped, writer] : undefined;
  }

  /** Gives the step's addresses and ids the keys that were read, and its amounts those of nearby calls. */
  private related(step: Step, keys: readonly bigint[], nearby: readonly Step[]): Step {
    const { random, target } = this.explorer;
    const { actions } = target;
    const amounts = this.recentNumbers(nearby).filter(({ param }) => param.kind === "uint");
    let steps = [step];
    for (const variable of variablesOf(actions, steps, 0)) {
      if (variable.view === "length" || variable.width === 1 || variable.param.role) continue;
      const isAddress = variable.param.kind === "address";
      let x: bigint | undefined;
      if (keys.length > 0 && random.chance(UNBLOCK.keyChance[isAddress ? "address" : "other"])) x = random.pick(keys);
      else if (variable.param.kind === "uint" && amounts.length > 0 && random.chance(UNBLOCK.sameAmountChance)) {
        x = readVariable(actions, nearby, random.pick(amounts));
      }
      const isFit = x !== undefined && x >= variable.min && x <= variable.max;
      if (isFit && readVariable(actions, steps, variable) !== undefined)
        steps = writeVariable(actions, steps, variable, x as bigint);
    }
    return steps[0];
  }

  private recentNumbers(steps: readonly Step[]): SearchVariable[] {
    const recent: SearchVariable[] = [];
    for (let step = Math.max(0, steps.length - UNBLOCK.reach); step < steps.length; step++) {
      const numbers =
        this.numbers.get(steps[step]) ??
        variablesOf(this.explorer.target.actions, steps, step).filter(
          ({ view, param }) => view === "number" && param.role === undefined,
        );
      this.numbers.set(steps[step], numbers);
      for (const number of numbers) recent.push(number.step === step ? number : { ...number, step });
    }
    return recent;
  }

  /** Turns one of the last comparisons that any nearby argument moves, which is most likely the guard that refused. */
  private solved(steps: readonly Step[]): readonly Step[] | undefined {
    const { explorer, trials } = this;
    const { random } = explorer;
    const earlier = this.recentNumbers(steps).filter(({ step }) => step < steps.length - 1);
    const variables = [
      ...lastVariables(explorer, steps),
      ...random.shuffle(earlier).slice(0, UNBLOCK.maxEarlierVariables),
    ];
    trials.run(steps);
    const sensitivity = new SensitivityMap(
      trials,
      steps,
      variables.sort((a, b) => b.step - a.step),
    );
    const moved = [...sensitivity.moved].sort((a, b) => b - a);
    if (moved.length === 0) return undefined;
    const guard = oppositeOf(sensitivity.reference, moved[random.index(1 + random.index(Math.min(moved.length, 4)))]);
    const { deadline } = trials;
    trials.allow(UNBLOCK.solverBudget);
    const solved = new Solver(trials, sensitivity).solve(steps, guard);
    trials.deadline = deadline;
    return solved;
  }
}
