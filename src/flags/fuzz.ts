/** The flags of `cupel fuzz`. Other commands take theirs from here with `pick`. */

import { formatBlockChoice, parseBlockChoice } from "../support/block-choice.ts";
import type { FlagTable } from "./flag.ts";
import { count, idPrefix, listOf, oneOf, seconds, text, toggle, type ValueKind, word, writtenPath } from "./values.ts";

const MAX_WORKERS = 256;
const MAX_DEPTH = 100_000;

export const WHAT = "What to test:";
export const SEARCH = "The search:";
export const RESULTS = "Results:";

const BLOCKS: ValueKind<string, number | bigint | string> = {
  placeholder: "n",
  expected: "a block's number, or one for each chain id, as in 1=21000000,10=130000000",
  parse(value) {
    const blocks = parseBlockChoice(String(value));
    return blocks && formatBlockChoice(blocks);
  },
};

export const FUZZ_FLAGS = {
  contract: {
    value: listOf(text("name")),
    help: "a harness (default: all that are found)",
    group: WHAT,
    set: "choice",
    storedAs: "contracts",
  },
  target: {
    value: listOf(text("name")),
    help: "a target of a spec, or any target by name",
    group: WHAT,
    set: "choice",
  },
  config: {
    value: text("file"),
    help: "an Echidna, Medusa or Foundry config, whose rules apply",
    group: WHAT,
    config: "project",
    storedAs: "config",
  },
  testMode: {
    value: oneOf("mode", "property", "assertion", "optimization", "overflow", "exploration", "foundry", "dapptest"),
    help: "use Echidna's rules in this mode",
    group: WHAT,
    config: "never",
    storedAs: "testMode",
  },
  assertion: {
    value: listOf(text("name[@contract]")),
    help: "attach a transaction assertion",
    group: WHAT,
    storedAs: "assertions",
  },
  assertionGas: {
    value: count(1),
    help: "the gas limit of an assertion (default: 3,000,000)",
    group: WHAT,
    storedAs: "assertionGas",
  },
  audit: { value: toggle, help: "also audit each target, from its set-up", group: WHAT, storedAs: "audit" },
  reentrancy: {
    value: toggle,
    help: "let senders call back in when they are called",
    group: WHAT,
    storedAs: "reentrancy",
  },
  // A fork's URL may hold a key, so only its block is stored.
  fork: { value: text("url"), help: "fork the chain at this RPC URL", group: WHAT, config: "project" },
  forkBlock: {
    value: BLOCKS,
    help: "the block to fork at, or CHAIN=N,CHAIN=N for several chains (default: the latest)",
    group: WHAT,
    config: "project",
    storedAs: "forkBlock",
  },
  ffi: { value: toggle, help: "let the contracts run commands on this machine", group: WHAT, config: "never" },

  seed: { value: word, help: "the seed (default: 42)", group: SEARCH, config: "shared" },
  calls: {
    value: count(0),
    help: "stop a target after this many calls (default: 1,000,000)",
    group: SEARCH,
    set: "budget",
  },
  iterations: { value: count(1), help: "stop after this many sequences", group: SEARCH, set: "budget" },
  time: { value: seconds, help: "stop after this long", group: SEARCH, set: "budget" },
  failFast: { value: toggle, help: "stop at the first finding", group: SEARCH },
  depth: { value: count(1, MAX_DEPTH), help: "the most calls in a sequence", group: SEARCH, storedAs: "depth" },
  maxDelay: {
    value: count(0, undefined, "seconds"),
    help: "the most time that passes before a call to a harness",
    group: SEARCH,
    storedAs: "maxDelay",
  },
  workers: {
    value: count(1, MAX_WORKERS),
    help: "threads (default: the cores available)",
    group: SEARCH,
    config: "shared",
  },
  queue: { value: text("url"), help: "run on the workers of a Redis queue", group: SEARCH, config: "never" },
  queueWait: {
    value: seconds,
    help: "how long to wait for its first worker (default: 30)",
    group: SEARCH,
    config: "never",
  },
  corpus: { value: writtenPath("dir"), help: "load a corpus from here, and save it here", group: SEARCH },

  pin: { value: toggle, help: "turn each finding into a regression case", group: RESULTS },
  // Its key is `regressions.prefix`.
  prefix: { value: idPrefix, help: "the prefix of new cases' ids (default: REG)", group: RESULTS, config: "never" },
  json: { value: toggle, help: "print the report as JSON", group: RESULTS, config: "never" },
  html: { value: writtenPath("file"), help: "write the report as one page", group: RESULTS },
  lcov: { value: writtenPath("file"), help: "write source coverage as an lcov file", group: RESULTS },
  junit: { value: writtenPath("file"), help: "write the results as JUnit XML", group: RESULTS },
  sarif: { value: writtenPath("file"), help: "write the findings as SARIF, for code scanning", group: RESULTS },
  markdown: { value: writtenPath("file"), help: "write the coverage document of the specs", group: RESULTS },
} as const satisfies FlagTable;
