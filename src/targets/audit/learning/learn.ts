/** Plays a system's recordings once, and turns them into all that the audit needs to know. */

import { type Chain, isToolAddress, keccakWord, ZERO_ADDRESS } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { isDriver, liveContracts } from "../../recording/contracts.ts";
import type { Recording } from "../../recording/recording.ts";
import { playStep, type RecordedStep } from "../../recording/steps.ts";
import { type AuditedContract, contractsOn, functionOf } from "../callees.ts";
import { Assets } from "../play/assets.ts";
import { lend } from "../play/loan.ts";
import { Mover } from "../play/moves.ts";
import type { AuditedSystem, Callee, Example, Scenario, WorldName } from "../system.ts";
import { AccessProbe, type TrialPlace } from "./access.ts";
import { findBooks } from "./books.ts";
import { addressesIn, ExampleCollector, type Lessons, type StudyPlace } from "./examples.ts";
import { type RecordingGroup, turnsOf } from "./scenarios.ts";

/** With no more distinct worlds than this, all are searched. Otherwise those come first that reached new code. */
const MAX_SEARCHED_WORLDS = 64;
/** How many of a function's recorded calls are tried as other accounts. */
const RECORDED_TRIALS = 2;
/** In how many tests' final states the functions that nobody has passed yet are tried again. */
const LATE_TRIALS = 3;
const MAX_EXAMPLES_PER_FUNCTION = 24;
const LAST_PRECOMPILE = 0x100n;

interface Survey {
  contracts: readonly AuditedContract[];
  assets: Assets;
}

function digestOf(earlier: bigint, steps: readonly RecordedStep[]): bigint {
  const parts = steps.map((step) => {
    if (step.kind === "call") return `${step.from} ${step.to} ${step.value} ${step.data.join()}`;
    if (step.kind === "create") return `${step.address} ${step.code.length} ${step.code.subarray(-256).join()}`;
    return step.kind === "wait" ? `${step.seconds}` : "";
  });
  return keccakWord(`${earlier} ${parts.join(" ")}`);
}

class Learner {
  readonly #chain: Chain;
  readonly #mover: Mover;
  readonly #probe: AccessProbe;
  readonly #preexisting: readonly Address[];
  readonly #lessons: Lessons = { examples: [], postings: [], receipts: new Set(), custodians: new Set() };
  readonly #scenarios: Scenario[] = [];
  readonly #worlds: (WorldName & { digest: bigint; isNovel: boolean; contracts: number })[] = [];
  readonly #callees = new Map<Callee, number>();
  readonly #accounts = new Map<Address, string>();
  readonly #logic = new Set<string>();
  readonly #deployers = new Set<Address>();
  readonly #trials = new Map<string, number>();
  #lateTrials = 0;

  constructor(chain: Chain, preexisting: readonly Address[]) {
    this.#chain = chain;
    this.#mover = new Mover(chain);
    this.#probe = new AccessProbe(this.#mover);
    this.#preexisting = preexisting;
  }

  learn(name: string, { recordings, sharedSteps }: RecordingGroup): AuditedSystem {
    const setUp = recordings[0].setUp.slice(0, sharedSteps);
    const collector = new ExampleCollector(this.#mover, this.#lessons);
    const survey = this.#surveyAfter(recordings[0].setUp);
    for (const step of setUp)
      this.#play(collector, step, { ...survey, world: { scenario: 0, turns: 0 }, isSetUp: true });
    for (const recording of recordings) {
      this.#mover.undoing(() => this.#learnRecording(collector.fork(), recording, recording.setUp.slice(sharedSteps)));
    }

    const { examples, postings, receipts, custodians } = this.#lessons;
    // The labels of a set-up that goes on past the shared steps have been undone by now.
    const nameOf = (account: Address): string => this.#accounts.get(account) ?? this.#chain.nameOf(account);
    const { privileged, ...access } = this.#probe.conclude(examples, this.#deployers, nameOf);
    const counts = new Map<string, number>();
    const isWanted = ({ key, succeeded }: Example): boolean => {
      counts.set(`${key} ${succeeded}`, (counts.get(`${key} ${succeeded}`) ?? 0) + 1);
      return (counts.get(`${key} ${succeeded}`) as number) <= MAX_EXAMPLES_PER_FUNCTION;
    };
    return {
      name,
      setUp,
      preexisting: [...this.#preexisting],
      logic: [...this.#logic],
      scenarios: this.#scenarios,
      ...this.#orderWorlds(),
      callees: [...this.#callees].map(([callee, instances]) => ({ ...callee, instances })),
      receipts: [...receipts],
      custodians: [...custodians],
      accounts: [...this.#accounts].map(([address, name]) => ({ address, name, privileged: privileged.has(address) })),
      examples: examples.filter(isWanted),
      ...access,
      books: findBooks(postings),
      services: [...this.#probe.services.values()],
      callingBack: [...this.#probe.callingBack],
    };
  }

  #survey(): Survey {
    const preexisting = [...this.#preexisting];
    for (const { isProxy, artifact } of liveContracts(this.#chain, preexisting))
      if (isProxy && artifact) this.#logic.add(artifact.id);
    const contracts = contractsOn(this.#chain, { preexisting, logic: [...this.#logic] });
    return { contracts, assets: new Assets(this.#mover, contracts, [...this.#lessons.receipts]) };
  }

  /** The contracts and assets that there will be after some steps. It also notes the accounts that they involve. */
  #surveyAfter(steps: readonly RecordedStep[], known?: Survey): Survey {
    const chain = this.#chain;
    return this.#mover.undoing(() => {
      let deploys = known === undefined;
      const named = steps.flatMap((step) => {
        playStep(chain, step);
        deploys ||= step.kind === "create" || (step.kind === "call" && chain.evm.lane.changedCode);
        return addressesIn(chain, step);
      });
      for (const address of new Set(named)) {
        const artifact = chain.identify(address);
        const isAccount = artifact ? isDriver(artifact) : chain.evm.state.codeBase(address) < 0;
        const isReal = address !== ZERO_ADDRESS && !isToolAddress(address);
        const sends = steps.some((step) => "from" in step && step.from === address);
        if (isAccount && isReal && (sends || BigInt(address) > LAST_PRECOMPILE) && !this.#accounts.has(address)) {
          this.#accounts.set(address, chain.nameOf(address));
        }
      }
      const survey = known && !deploys ? known : this.#survey();
      for (const { callee } of survey.contracts) {
        const instances = survey.contracts.filter((other) => other.callee === callee).length;
        this.#callees.set(callee, Math.max(instances, this.#callees.get(callee) ?? 0));
      }
      for (const step of steps) {
        const isOwn =
          step.kind === "create" && survey.contracts.some((one) => one.address === step.address && one.callee.isOwn);
        if (isOwn) this.#deployers.add(step.from);
      }
      return survey;
    });
  }

  /** Runs `trial` with the strangers' loan made, and leaves no trace. */
  #withLoan({ contracts: all, assets }: Survey, trial: (place: TrialPlace) => void): void {
    const { coverage, state } = this.#chain.evm;
    const contracts = all.filter(({ address }) => state.codeBase(address) >= 0);
    const place = { contracts, assets, accounts: [...this.#accounts.keys()] };
    coverage.clear();
    this.#mover.undoing(() => {
      lend({ mover: this.#mover, ...place });
      trial(place);
    });
    coverage.forget(coverage.fresh.slice(0, coverage.count));
  }

  /** Returns whether the step ended as it did in the test, and whether it reached new code. */
  #play(
    collector: ExampleCollector,
    step: RecordedStep,
    place: Omit<StudyPlace, "accounts">,
  ): { fits: boolean; isNovel: boolean } {
    if (step.kind === "call" && step.succeeded) {
      const contract = place.contracts.find(({ address }) => address === step.to);
      const called = contract?.callee.isOwn && functionOf(contract.callee, step.data);
      const trials = called ? (this.#trials.get(called.key) ?? 0) : RECORDED_TRIALS;
      if (called && trials < RECORDED_TRIALS) {
        this.#trials.set(called.key, trials + 1);
        const { from, to, data, value } = step;
        this.#withLoan(place, (at) => this.#probe.tryRecorded(at, contract, called, { from, to, data, value }));
      }
    }
    const { coverage } = this.#chain.evm;
    coverage.clear();
    const fits = collector.play(step, { ...place, accounts: [...this.#accounts.keys()] });
    return { fits, isNovel: step.kind === "call" && step.succeeded && coverage.count > 0 };
  }

  #trySampled(survey: Survey, isWanted: (key: string) => boolean): void {
    this.#withLoan(survey, (place) => {
      for (const callee of new Set(place.contracts.map((contract) => contract.callee))) {
        const contract = place.contracts.find((one) => one.callee === callee) as AuditedContract;
        for (const called of callee.functions)
          if (isWanted(called.key)) this.#probe.trySampled(place, contract, called);
      }
    });
  }

  #learnRecording(collector: ExampleCollector, { source, tests }: Recording, setUp: RecordedStep[]): void {
    const first = this.#scenarios.length;
    const survey = this.#surveyAfter(setUp);
    for (const step of setUp)
      this.#play(collector, step, { ...survey, world: { scenario: first, turns: 0 }, isSetUp: true });
    this.#scenarios.push({
      name: `${source.name}.${source.kind === "script" ? "run" : "setUp"}`,
      source,
      setUp,
      turns: [],
    });
    const digest = digestOf(0n, setUp);
    this.#worlds.push({ scenario: first, turns: 0, digest, isNovel: true, contracts: survey.contracts.length });
    const surveys = tests.map(({ steps }) => this.#surveyAfter(steps, survey));
    this.#trySampled(survey, (key) => first === 0 || !this.#probe.knows(key));

    const longest = tests.map(({ steps }) => steps.length).sort((a, b) => b - a)[LATE_TRIALS - 1] ?? 0;
    for (const [index, { name, steps, isInvented }] of tests.entries()) {
      const scenario: Scenario = { name: `${source.name}.${name}`, source, setUp, turns: [] };
      this.#mover.undoing(() => {
        this.#learnTest(isInvented ? collector.muted() : collector.fork(), scenario, steps, surveys[index], digest);
        const isDue = surveys[index] !== survey || (steps.length >= longest && this.#lateTrials++ < 2 * LATE_TRIALS);
        if (isDue) this.#trySampled(surveys[index], (key) => !this.#probe.knows(key));
      });
    }
  }

  #learnTest(
    collector: ExampleCollector,
    scenario: Scenario,
    steps: RecordedStep[],
    survey: Survey,
    start: bigint,
  ): void {
    const index = this.#scenarios.push(scenario) - 1;
    const turns = turnsOf({ chain: this.#chain, contracts: survey.contracts, tokens: survey.assets.tokens }, steps);
    let [digest, isNovel] = [start, false];
    this.#worlds.push({ scenario: index, turns: 0, digest, isNovel, contracts: 0 });
    for (const step of steps) {
      const world = { scenario: index, turns: scenario.turns.length };
      const played = this.#play(collector, step, { ...survey, world, isSetUp: false });
      if (!played.fits) return;
      isNovel ||= played.isNovel;
      const turn = turns[world.turns];
      if (turn?.steps.at(-1) !== step) continue;
      scenario.turns.push(turn);
      digest = digestOf(digest, turn.steps);
      const contracts = turn === turns.at(-1) ? survey.contracts.length : 0;
      this.#worlds.push({ scenario: index, turns: world.turns + 1, digest, isNovel, contracts });
      isNovel = false;
    }
  }

  #orderWorlds(): Pick<AuditedSystem, "worlds" | "searchedWorlds" | "richestWorld"> {
    const seen = new Set<bigint>();
    const distinct = this.#worlds.filter(({ digest }) => !seen.has(digest) && seen.add(digest));
    const novel = distinct.filter(({ isNovel }) => isNovel).slice(0, 2 * MAX_SEARCHED_WORLDS);
    const others = distinct.filter(({ isNovel }) => !isNovel).slice(0, Math.max(0, MAX_SEARCHED_WORLDS - novel.length));
    const searched = distinct.filter((world) => novel.includes(world) || others.includes(world));
    const all = [...new Set([...searched, ...this.#worlds])];
    const richestWorld = all.reduce(
      (best, { contracts }, index) => (contracts > all[best].contracts ? index : best),
      0,
    );
    return {
      worlds: all.map(({ scenario, turns }) => ({ scenario, turns })),
      searchedWorlds: searched.length,
      richestWorld,
    };
  }
}

/** `chain` is empty, and is left in no particular state. */
export function learnSystem(chain: Chain, name: string, group: RecordingGroup): AuditedSystem {
  const preexisting = group.recordings.flatMap((recording) => recording.preexisting ?? []);
  return new Learner(chain, [...new Set(preexisting)]).learn(name, group);
}
