/**
 * The numbers that steer the search. Changing one changes what a seed finds, and never whether a finding is true.
 * They were set by trial on the generated mazes, the test cases and public harnesses, so none is a proven optimum.
 * Chances are from 0 to 1, and budgets are in calls, unless a name says otherwise.
 */

/** Effort is weighed in units of work. A unit takes about a microsecond, and is the same on every machine. */
export const WORK = {
  /** This much gas takes about as long as the least that a call can take. */
  gas: 20_000,
  /** Logging a call's comparisons adds this for the solver's own work, and this for each comparison. */
  loggedCall: 10,
  loggedComparison: 0.08,
  /** A logged call cannot skip checks or reuse answers, so it also runs this many times longer. */
  loggingSlowdown: 2,
  /** Decoding what a call returned and logged takes about this much. */
  harvest: 100,
} as const;

/** How the calls are shared between the guided strategies, which log comparisons, and the plain ones. */
export const SHARES = {
  /** Guided calls keep this share of the time when they find nothing, since a late find is worth the most. */
  guidedIdle: 0.05,
  /** Solving on formulas is a matter of enough tries, so they keep more while some goal is open to it. */
  guidedWithTangles: 0.3,
  /** The first calls find plenty by chance, so the cap on guided calls rises from the first figure to the second. */
  guidedEarlyCap: 0.12,
  guidedLateCap: 0.85,
  /** The cap has risen halfway after this many calls, or this many edges found by guided calls. */
  halfwayCalls: 100_000,
  halfwayGuidedEdges: 3,
  /** Progress short of a new edge earns at most this part of the cap. */
  withoutEdges: 0.3,
  /** Guided calls get this part of the cap if they find nothing that plain calls do not, and more by this slope. */
  leadFloor: 0.15,
  leadSlope: 1.2,
  /** Once guided calls outyield plain ones, their extra cost is forgiven at this rate. */
  forgivenessSlope: 2.5,
  /** About this part of the guided strategies' calls are logged. The others replay a prefix. */
  loggedPart: 0.6,
  /** Small budgets depend on the solver, so it has this share until about this much work is done. */
  opening: 0.2,
  openingWork: 150_000,
  /** Each guided strategy keeps this weight when it is cold. Solve finds the most, so it counts several times. */
  coldWeight: 0.3,
  solveBias: 2.5,
  /** These parts of the plain calls start from kept states, once each action has had about this many calls. */
  extend: 0.65,
  splice: 0.1,
  breadthCallsPerAction: 20,
  /** Each pair is the share when cold, and what recent finds can add. */
  maximize: [0.1, 0.6],
  shorten: [0.005, 0.04],
  handBack: [0.015, 0.3],
  unblock: [0.08, 0.5],
  deadline: [0.008, 0.1],
  /** Past the opening, solving each loop in which a new edge is taken gets at most this share of the time. */
  loops: 0.05,
  /** Plain numbers and addresses are mostly reused one by one, so targets that take only those get this part of it. */
  handBackOfNumbers: 0.1,
  /** Small budgets depend on handing back and on deadlines too, so each has this share of the calls in the opening. */
  specialOpening: 0.04,
  /** Recent finds add this share of the time for logging ordinary walks, which is how new goals are seen. */
  hotLogging: 0.05,
} as const;

/** What counts as a find, and how soon it is forgotten. A new edge is worth 1. */
export const REWARDS = {
  /** New kinds of write are plentiful, and most lead nowhere. */
  write: 0.02,
  /** A small distance is a count, where every step matters. A large one is an amount, which wobbles. */
  closerCount: 0.5,
  closerAmount: 0.03,
  /** A strategy is half as hot as it can be at this many recent edges, so that a stray few do not hand it the run. */
  halfHeatEdges: 5,
  halfHeatGains: 0.5,
  /** Finds fade in proportion to the length of the run, which counts as at least this many calls. */
  minMemoryCalls: 4000,
} as const;

/** How an action's share changes with its record. */
export const ACTIONS = {
  /** Every action is to be seen early. */
  untriedCalls: 8,
  untriedBoost: 4,
  /** One that has never succeeded has half its share after this many calls, and never less than the floor. */
  failingHalfCalls: 500,
  failingFloor: 0.1,
  /** It keeps its whole share if it uses this many times the usual gas before it reverts. */
  deepRatio: 2,
  /** One that burns this many times the usual gas has half its share. The floors are for working and failing ones. */
  burningHalfRatio: 4,
  burningFloor: 0.2,
  failingBurningFloor: 0.01,
} as const;

export const POOL = {
  /** Every worker holds a copy of the pool, so it is bounded. */
  maxEntries: 2048,
  maxBytes: 24 * 2 ** 20,
  /** An edge is rarer than a kind of write, so its state is worth this many times more. */
  edgeWorth: 4,
  /** A state's worth grows with the calls that it took to find, counted from here. */
  baseRarityCalls: 1000,
  /** A state that has led to others is drawn more often, up to this many others. */
  maxCountedChildren: 8,
  /** An action is rare if it has this many times fewer successes than usual. Its states gain in proportion, up to a cap. */
  rareBelow: 2,
  maxRarity: 16,
  /** Coverage is reset after at least this much work, and this part of the run so far. */
  minResetWork: 4_000_000,
  resetPart: 1 / 16,
  /** Finding every edge again takes thousands of logged calls, however much work a call is. */
  minResetCalls: 500_000,
  /** A batch follows up its own finds at once, with this chance. A guided find is deeper, and gets more turns. */
  ownFindChance: 0.6,
  turnsForPlainFind: 2,
  turnsForGuidedFind: 6,
} as const;

/** The weights of the comparisons that have only come out one way. Most are checks that nothing can move. */
export const GOALS = {
  /** These are for solving: by whether an argument moves it, its operands vary, or it has been tried in vain. */
  solve: { moved: 1, varies: 0.5, untried: 0.3, triedInVain: 0.04, hopeless: 0.004 },
  hopelessTries: 4,
  /** A goal whose guards have known formulas has this weight, and holds the solver's attention for this many tries. */
  tangledWeight: 12,
  maxTangledTries: 150,
  /** Climbing is for what varies with the state and not with one argument. */
  climb: { moved: 0.3, varies: 1, fixed: 0.02 },
  /** Chance is least likely to find an exact value. A limit beyond `overflowDistance` is an overflow check. */
  exactValueInterest: 3,
  overflowInterest: 0.4,
  overflowDistance: 2 ** 100,
  /** A distance above this is an amount. It must shrink by a margin, or every wobble would count as progress. */
  maxCountDistance: 4096,
  amountMargin: 0.97,
} as const;

export const WALK = {
  /** A sequence that keeps to a few actions gets deep into each. It has at most this many. */
  maxSwarm: 32,
  /** These are the chances in 256, for a sequence, that a call varies one from the corpus. */
  exampleChances: [160, 48, 0, 0],
  /** A variation changes about this many words, so that most of what made the call work is kept. */
  changesPerVariation: 1.5,
  /** A call that takes an id, a proof or a signature is made again as it was, since no variation of it would be valid. */
  repeatChance: 0.08,
  /** One wrong call may undo what makes a kept state special, so half of the visits are many short tries. */
  shortTryCalls: 32,
  maxShortTry: 8,
  /** With fewer actions chance tries them all, and in a run's first calls every state is new. */
  minActionsToSweep: 16,
  callsPerActionBeforeSweeps: 200,
  /** One iteration gets this many calls beyond its depth, more as the run grows, so that none eats a short run. */
  minIterationCalls: 100,
  maxIterationCalls: 10_000,
  iterationPart: 1 / 32,
} as const;

export const SOLVE = {
  /** A batch's newest goals lie deepest, so they come first. */
  newestGoalChance: 0.7,
  /** One guard often hides the next, so one run goes on through this many. */
  maxChainedGoals: 64,
  /** Most goals fall at once or never. A later try may have this budget doubled a few times. */
  budget: 150,
  maxDoublings: 6,
  budgetIfNothingMoves: 50,
  /** Varying earlier calls costs replays, so it is for short sequences, or when the last call cannot move the goal. */
  shortSequence: 3,
  lookBackChance: { moved: 0.15, unmoved: 0.9 },
  /** The call that would move the goal may be missing, so a few are tried out, most before the last call. */
  addCallsChance: 0.6,
  addedCallTries: 24,
  maxAddedCalls: 3,
  addBeforeLastChance: 0.7,
  unrelatedCallChance: 0.3,
  /** The closest call so far may be a dead end, so later tries first wander from it. */
  wanderChance: 0.7,
  maxWanderCalls: 60,
  /** A deadline may lie several delays away, so the last call's delay may at times take all the room that is left. */
  longWaitChance: 0.25,
  /** Paths often part and join again, so either the first or the last changed outcome may be the broken guard. */
  blameFirstChance: 0.6,
  /** What one variable cannot do alone, the next may finish from where it got to. */
  keepProgressChance: 0.7,
} as const;

export const FLIP = {
  keptStateChance: 0.9,
  /** A loop's later turns set no goal, so some flips finish a kept state's loop instead. */
  loopChance: 0.1,
  /** Each exact value that works earns more calls, since a run of them may show nothing new until its end. */
  budget: 150,
  bonusForExactValue: 100,
  maxBudget: 4000,
  /** These choose the comparison: the guard that refused the call, else an equality, else a limit that has two sides. */
  refusingGuardChance: 0.8,
  equalityChance: { first: 0.7, later: 0.95 },
  knownLimitChance: 0.8,
  /** After a miss it may stop, and after a hit it may still change the action. */
  stopChance: 0.5,
  changeActionChance: 0.1,
  /** A state right at a limit, such as an emptied pool, often shows its fault only a few calls later. */
  callsAfter: 30,
} as const;

export const CLIMB = {
  /** Each gain earns more calls, up to the most. */
  budget: 60,
  objectiveBudget: 100,
  maxExtraCalls: 3000,
  maxMoves: 4000,
  /** Changes near the end are the cheapest to try. */
  nearEndChance: 0.6,
  /** A full sequence can only get further if idle calls make way. */
  trimChance: 0.5,
  trimCallsPerStep: 30,
} as const;

/** Each sequence draws one style of values, so that they suit one another. */
export const VALUES = {
  /** Sixty-fourths for small, any size, uniform, edge, round, amount, known and recent values. */
  mixes: [
    [14, 10, 8, 5, 6, 5, 11, 5],
    [14, 10, 8, 5, 6, 5, 11, 5],
    [44, 2, 1, 2, 1, 0, 9, 5],
    [8, 3, 3, 2, 16, 22, 4, 6],
    [4, 10, 38, 3, 2, 3, 2, 2],
    [10, 4, 3, 5, 4, 4, 18, 16],
  ],
  /** These are chances in 256: that a parameter repeats its namesake's last value, and that time passes. */
  repeatChances: [0, 24, 64, 160],
  delayChances: [0, 24, 96, 224],
  /** Lengths are drawn from these, where -1 stands for a longer one. Arrays of one get through the most guards. */
  arrayLengths: [0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5, -1],
  byteLengths: [0, 0, 1, 2, 3, 4, 5, 8, 20, 32, 32, 64, 65, -1, -1, -1],
} as const;

export const SHRINK = {
  /** This is a few seconds' worth. Dropping runs of calls matters most, and may go on ten times longer. */
  maxWork: 3_000_000,
  maxWorkDropping: 30_000_000,
  /** Climbing on logged calls drops a call only now and then, and a large protocol has many findings to shrink. */
  maxWorkInspecting: 300_000,
  /** Even a very slow target gets this many candidates. */
  minCandidates: 150,
  /** Numbers that hold each other up, as in `a < b && b < a + 9`, could go a little lower in every round for ever. */
  maxRoundsWithoutDrop: 8,
} as const;

/** How the iterations are cut into rounds and batches. */
export const ROUNDS = {
  minWork: 3000,
  maxWork: 6_400_000,
  /** While much is being found a round is a small part of the run, so that finds spread soon. Rounds cost time too. */
  part: { busy: 1 / 40, quiet: 1 / 20 },
  /** A round has the square root of its work over this in batches, so that both their size and number grow. */
  batchWork: 2000,
  maxBatches: 64,
} as const;

/** How often the arguments of a call with arrays or bytes are given a shape. */
export const STRUCTURE = {
  /** The other calls keep their independent draws, since a missing check on lengths or order is a bug too. */
  shapeChance: 0.7,
  mutateChance: 0.5,
  equalLengthChance: 0.75,
  sharedLengths: [1, 1, 1, 2, 2, 3, 4],
  sortChance: 0.3,
  indexChance: 0.1,
  /** These are by depth of nesting, which ends with the list. */
  encodingChance: [0.6, 0.4, 0.25],
  /** Encoded bytes hold plain values this often, where the sources decode any. Otherwise they hold a call. */
  plainValuesChance: 0.4,
  /** A nested call mostly moves the address beside it to a contract that has the function. */
  aimChance: 0.85,
  otherFunctionChance: 0.3,
  /** Until the code is seen to check a signature in an action's bytes, a few are tried to find that out. */
  signatureChance: { checked: 0.7, unknown: 0.08 },
  /** An array grows by up to this many elements that continue its last step, and never beyond this length. */
  maxContinuation: 12,
  maxListLength: 64,
  /** A permit and an order may each bring a signature, and the second shows only once the first is valid. */
  maxSignaturesPerCall: 3,
} as const;

export const HAND_BACK = {
  keptSequenceChance: 0.75,
  /** Harvesting runs a call again, so only about this many of a replayed sequence's calls are harvested. */
  harvestsInReplay: 3,
  /** Of the calls that follow, this part takes a tuple. The others make new ones. */
  calls: 16,
  chance: 0.7,
  setUpChance: 0.3,
  partialChance: 0.3,
} as const;

/** Solving on guessed formulas is for the goals that have resisted the ordinary solver. */
export const ALGEBRA = {
  minTries: 2,
  /** A goal gets this chance in its first tries, and later too if its guards have turned out to be tangled. */
  chance: 0.5,
  hopefulTries: 8,
  laterChance: 0.05,
  /** Fewer guards than this are left to the ordinary solver, and more variables or comparisons are too slow to fit. */
  minRelations: 5,
  minTangles: 3,
  maxVariables: 12,
  maxLogLength: 600,
  /** One attempt evaluates about this many terms, over several starts. Each real run begins a new round. */
  evaluations: 200_000,
  minRestarts: 4,
  maxRounds: 16,
  samplingRounds: 3,
  /** Operands that look constant are first sampled on other ways to them, each found with this many terms at most. */
  maxProbes: 12,
  probeEvaluations: 10_000,
  workPerEvaluation: 0.12,
  workPerGuard: 40,
  /** A relation's weight rises by this for each move that fails to mend it, and some moves ignore the relation. */
  weightStep: 0.4,
  blindMoveChance: 0.25,
  maxRepairs: 3,
} as const;

export const UNBLOCK = {
  /** An action counts as blocked while less than this part of its calls succeed. */
  maxSuccessRate: 0.01,
  /** Each new branch earns the budget again, up to the most. */
  budget: 200,
  maxBudget: 2000,
  /** A blocked call's sequence is shortened first if it is longer than this, so that it is cheap to replay and vary. */
  maxUnshortened: 6,
  otherHistoryChance: 0.4,
  /** Solving takes dozens of calls and the other moves two or three, so it is drawn least. */
  moves: [
    ...Array<string>(16).fill("write"),
    ...Array<string>(5).fill("vary"),
    "drop",
    "drop",
    "drop",
    "drop",
    "solve",
  ],
  solverBudget: 40,
  maxEarlierVariables: 4,
  /** Moves change only this many calls at the end of the sequence. */
  reach: 6,
  maxIdleCalls: 8,
  /** Gas must change by this factor to show that a call got further, or less far. */
  depthMargin: 1.03,
  detourChance: 0.1,
  /** The variable that was read this many from the end counts half as much as the last. */
  halfWeightRank: 3,
  maxWriterDepth: 3,
  /** Balances and time are no storage, and not every writer is known yet. */
  anyActionChance: 0.1,
  keyChance: { address: 0.6, other: 0.1 },
  sameAmountChance: 0.4,
  callsAfter: 20,
} as const;

export const DEADLINE = {
  actionsTried: 4,
  tries: 6,
  callsAtOnce: 4,
  /** A strict limit is met one past the point where its operands are equal. */
  misses: [0n, 0n, 0n, 1n, -1n],
} as const;

/** A variant is another way to a known failure, told apart by the action of its last call. */
export const VARIANTS = {
  maxPerFinding: 8,
  /** Many candidates turn out to be known ways. This many are taken with a delay in the last call, and as many without. */
  maxCandidates: 12,
  /** Shrinking takes the search's time, so a variant gets this part of a finding's effort. */
  shrinkEffort: 0.1,
} as const;
