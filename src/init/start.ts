/** Chooses how the first spec brings the system up: from a test or a script, or else by a deployment that is guessed. */

import { type Chain, functionCoder, isToolAddress, selectorOf, ZERO_ADDRESS } from "../chain/index.ts";
import type { Address } from "../evm/index.ts";
import { type Artifact, type Build, isNamedBy, listContracts, type Project } from "../project/index.ts";
import { InputError } from "../support/errors.ts";
import { groupRecordings } from "../targets/audit/learning/scenarios.ts";
import { GUESS, startsOf } from "../targets/audit/starts.ts";
import type { PlanAccess } from "../targets/kind.ts";
import { changesState, functionsIn, liveContracts, provenanceOf, realBasesOf } from "../targets/recording/contracts.ts";
import { GuessingDeployer } from "../targets/recording/guessed/deployer.ts";
import { contractsToDeploy } from "../targets/recording/guessed/index.ts";
import type { Recording } from "../targets/recording/recording.ts";
import { planSetUp, type SetUpSource } from "../targets/recording/set-ups.ts";
import type { RecordedStep } from "../targets/recording/steps.ts";
import { openChain } from "../targets/runtime/open-chain.ts";
import { listOf } from "../targets/runtime/warnings.ts";
import { ACTOR_WEI, actorAddress } from "../targets/spec/core/definition.ts";
import { FIRST_BLOCK } from "../targets/spec/onchain/on-chain.ts";
import { openNamed, variableName } from "../targets/spec/set-up/names.ts";
import type { DraftStart, Named, NamedContract, SetUpAction } from "./draft.ts";
import { fund } from "./funding.ts";

export interface StartOptions {
  /** Only these contracts are under test. */
  contracts?: readonly string[];
  /** A test, a script, or `guess`. */
  setUp?: string;
}

export interface Started {
  /** In the state after the spec's set-up. */
  chain: Chain;
  start: DraftStart;
  /** What the unit tests did from there. */
  tests: RecordedStep[][];
  /** What the set-up itself called, which shows valid arguments too. */
  setUpSteps: RecordedStep[];
  notes: string[];
}

/** Names that the spec's text uses for other things. */
export const RESERVED: readonly string[] =
  "s spec range tuple arrayOf accounts account callers caller wei before delta ANY ZERO_ADDRESS ZERO_HASH MAX_UINT256".split(
    " ",
  );
const MAX_TEST_ACCOUNTS = 4;
/** A function that a test gets through comes with arguments that work. */
const TESTED_WEIGHT = 6;

export function unusedName(wanted: string, taken: readonly { name: string }[]): string {
  let name = wanted;
  for (let count = 2; RESERVED.includes(name) || taken.some((other) => other.name === name); count++)
    name = wanted + count;
  return name;
}

export async function chooseStart(project: Project, options: StartOptions, access: PlanAccess): Promise<Started> {
  const outlines = await listContracts({ ...project, scope: options.contracts ? "." : project.scope });
  const unknown = options.contracts?.find((name) => !outlines.some((outline) => isNamedBy(outline, name)));
  if (unknown !== undefined) throw new InputError(`There is no contract named ${unknown}.`);
  const isUnderTest = (artifact: Artifact, build: Build): boolean =>
    [artifact, ...(provenanceOf(build, artifact) === "mock" ? realBasesOf(build, artifact) : [])].some((one) =>
      options.contracts
        ? options.contracts.some((name) => isNamedBy(one, name))
        : provenanceOf(build, one) === "own" && (project.scope === "" || outlines.some(({ id }) => id === one.id)),
    );

  let { build, starts, notes } = await startsOf(project, options.setUp ? [options.setUp] : undefined, access);
  const recordings = starts.map(({ recording }) => recording).filter(({ source }) => source.kind !== "guess");
  const candidates = groupRecordings(recordings).flatMap(({ recordings: alike }) => {
    // Set-ups that deploy the same may go on differently. The one that does most has most likely initialized it all.
    const [fullest] = alike.toSorted((a, b) => b.setUp.length - a.setUp.length);
    const started = fromSetUp(project, build, fullest, alike, access, isUnderTest);
    return scoreOf(started) > 0 ? [started] : [];
  });
  const [best, ...others] = candidates.toSorted((a, b) => scoreOf(b) - scoreOf(a));
  if (best) {
    const isCovered = ({ artifact }: NamedContract): boolean =>
      best.start.contracts.some((one) => one.artifact === artifact);
    const more = others.filter(({ start }) => start.contracts.some((one) => one.isUnderTest && !isCovered(one)));
    const names = listOf(more.map(({ start }) => start.source?.name ?? ""));
    if (more.length > 0) notes.push(`These deploy other contracts, so try each with --setup: ${names}.`);
    return withAccounts({ ...best, notes });
  }
  if (options.setUp && options.setUp !== GUESS) throw new InputError(`${options.setUp} deploys no contract to test.`);

  if (recordings.length > 0) ({ build } = await startsOf(project, [GUESS], access));
  const wanted = contractsToDeploy(build, outlines).filter((artifact) => isUnderTest(artifact, build));
  const guessed = fromGuess(build, wanted);
  const looked =
    "No set-up deploys these contracts. Cupel looked for a contract with setUp() or test functions in test/ and in " +
    "*.t.sol files, and for one with run() in script/ and in *.s.sol files.";
  if (!guessed.start.contracts.some((contract) => contract.isUnderTest)) {
    const why = wanted.length > 0 ? guessed.start.guesses : ["It found no contract to deploy by itself either."];
    throw new InputError([looked, ...why].join("\n"));
  }
  const leftOut = notes.filter((note) => note.includes(" is left out. "));
  return withAccounts({
    ...guessed,
    notes: [...leftOut, ...(options.setUp ? [] : [looked]), ...guessed.start.guesses],
  });
}

/** The functions under test that it deploys, with those that its tests call counting for more. */
function scoreOf({ start, tests }: Started): number {
  const calls = tests.flat().flatMap((step) => (step.kind === "call" && step.succeeded ? [step] : []));
  const scores = new Map<string, number>();
  for (const { artifact, address } of start.contracts.filter(({ isUnderTest }) => isUnderTest)) {
    for (const item of functionsIn(artifact).filter(changesState)) {
      const { selector } = functionCoder(item);
      const score = calls.some(({ to, data }) => to === address && selectorOf(data) === selector) ? TESTED_WEIGHT : 1;
      const key = `${artifact.id} ${selector}`;
      scores.set(key, Math.max(score, scores.get(key) ?? 0));
    }
  }
  return [...scores.values()].reduce((sum, score) => sum + score, 0);
}

function emptyStart(source: SetUpSource | undefined, deployer: Address): DraftStart {
  return {
    source,
    deployer,
    deployment: [],
    named: [],
    contracts: [],
    accounts: [],
    added: [],
    ether: undefined,
    funding: [],
    guesses: [],
  };
}

function fromSetUp(
  project: Project,
  build: Build,
  recording: Recording,
  alike: readonly Recording[],
  access: PlanAccess,
  isUnderTest: (artifact: Artifact, build: Build) => boolean,
): Started {
  const opened = openNamed(planSetUp(project, build, recording.source, access));
  const { chain, address: driver } = opened.deployment;
  const start = emptyStart(recording.source, opened.deployer);
  start.driver = driver;
  start.guesses.push(...recording.guesses);
  for (const { name: key, address, artifact } of opened.named) {
    if (start.named.some((other) => other.address === address)) continue;
    const substitute = artifact ? variableName(artifact.name) : key;
    const name = RESERVED.includes(key) ? unusedName(substitute, [...start.named, ...opened.named]) : key;
    const named = { name, key, address };
    start.named.push(named);
    const isLive = opened.contracts.some((contract) => contract.address === address);
    if (artifact) start.contracts.push({ ...named, artifact, isUnderTest: isLive && isUnderTest(artifact, build) });
    else if (chain.evm.state.codeBase(address) < 0 || address === driver || address === opened.deployer)
      start.accounts.push(named);
  }
  const tests = alike.flatMap((one) => one.tests.map(({ steps }) => steps));
  return { chain, start, tests, setUpSteps: recording.setUp, notes: [] };
}

function fromGuess(build: Build, wanted: readonly Artifact[]): Started {
  const { chain } = openChain({ build }, { environment: FIRST_BLOCK });
  const start = emptyStart(undefined, actorAddress("deployer"));
  const owner = { name: "deployer", address: start.deployer };
  start.named.push(owner);
  start.accounts.push(owner);
  chain.evm.state.setBalance(owner.address, ACTOR_WEI);
  const empty = chain.evm.state.snapshot();
  const deployer = new GuessingDeployer(chain, owner.address, wanted);
  deployer.deployAll();
  start.guesses.push(...deployer.guesses);
  const placed = [...deployer.contracts, ...deployer.mocks];

  // Each action is made again, to learn what it creates and to name that before anything mentions it.
  chain.evm.state.restore(empty);
  const name = (wantedName: string, address: Address, artifact: Artifact): NamedContract => {
    const isUnderTest = deployer.contracts.some((one) => one.address === address && one.artifact === artifact);
    const contract = { name: unusedName(variableName(wantedName), start.named), address, artifact, isUnderTest };
    start.named.unshift(contract);
    start.contracts.unshift(contract);
    return contract;
  };
  const act = (action: SetUpAction): void => void start.deployment.push(action);
  const setUpSteps: RecordedStep[] = [];
  for (const action of deployer.actions) {
    const outcome = deployer.perform(action);
    if (action.kind === "deploy" && outcome?.created) {
      const { artifact, args } = action;
      const meant = placed.find(({ address }) => address === outcome.created);
      const isBehindProxy = !meant && placed.some((one) => one.artifact === artifact);
      const own = meant && "name" in meant ? String(meant.name) : artifact.name + (isBehindProxy ? "Logic" : "");
      const made = name(own, outcome.created, artifact);
      act({ kind: "deploy", name: made.name, artifact, args });
      if (meant && meant.artifact !== artifact) {
        start.contracts.shift();
        act({ kind: "at", contract: name(meant.artifact.name, made.address, meant.artifact), proxy: made.name });
      }
    } else if (action.kind === "call" && outcome) {
      const { to, data } = action;
      const contract = start.contracts.find(({ address }) => address === to) as NamedContract;
      const item = functionsIn(contract.artifact).find((one) => functionCoder(one).selector === selectorOf(data));
      if (item) act({ kind: "call", contract, item, args: functionCoder(item).input.decode(data) });
      const from = owner.address;
      setUpSteps.push({
        kind: "call",
        from,
        origin: from,
        to,
        data,
        value: 0n,
        succeeded: true,
        isStatic: false,
        output: outcome.output,
      });
      for (const { address, artifact } of placed) {
        if (chain.evm.state.codeBase(address) < 0 || start.named.some((other) => other.address === address)) continue;
        act({ kind: "at", contract: name(artifact.name, address, artifact), proxy: undefined });
      }
    }
  }
  liveContracts(chain);
  start.contracts.reverse();
  return { chain, start, tests: [], setUpSteps, notes: [] };
}

/** Adds the accounts that only the tests know, and strangers, and gives all of them what they need to take part. */
function withAccounts(started: Started): Started {
  const { chain, start, tests } = started;
  const add = (wanted: string, at?: Address): void => {
    const name = unusedName(wanted, start.named);
    const account: Named = { name, address: at ?? actorAddress(name) };
    chain.evm.state.setBalance(account.address, ACTOR_WEI);
    start.named.push(account);
    start.accounts.push(account);
    start.added.push({ ...account, at: at !== undefined });
  };
  const senders = new Set(tests.flat().flatMap((step) => (step.kind === "call" && step.succeeded ? [step.from] : [])));
  const isNew = (address: Address): boolean =>
    address !== ZERO_ADDRESS &&
    !isToolAddress(address) &&
    chain.evm.state.codeBase(address) < 0 &&
    !start.named.some((other) => other.address === address);
  for (const address of [...senders].filter(isNew).slice(0, MAX_TEST_ACCOUNTS)) add("user", address);
  for (const name of ["alice", "bob", "carol"]) {
    if (start.accounts.length < 3 && unusedName(name, start.named) === name) add(name);
  }
  add("outsider");
  fund(chain, start);
  return started;
}
