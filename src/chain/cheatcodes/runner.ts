/** What a test may ask about the tool that runs it. */

import compare from "semver/functions/compare.js";
import { hardforkNamed } from "../../evm/index.ts";
import { type CheatCall, CheatError, ensure, type Family, sameFor } from "./cheat.ts";
import { Persistence } from "./forks/persistence.ts";

/** The release of Foundry whose behaviour the cheatcodes follow. */
const FOUNDRY_VERSION = "1.7.1";
/** Foundry's form has a commit, a time and a kind of build. */
const FOUNDRY_BUILD = "0000000000.1767225600.cupel";
/** `TestGroup` and `Test` of forge-std's `ForgeContext`. */
const TEST_CONTEXTS = [0n, 1n];
/** The clock starts here unless the block is later: 1 January 2026, in seconds. */
const CLOCK_START = 1_767_225_600n;
const SLEPT = "milliseconds slept";

function compareVersion(_: CheatCall, version: string): number {
  ensure(
    /^(?:0|[1-9]\d{0,8})(?:\.(?:0|[1-9]\d{0,8})){2}$/.test(version),
    `invalid version \`${version}\`: ${versionFault(version)}`,
  );
  return compare(FOUNDRY_VERSION, version);
}

function versionFault(version: string): string {
  if (/^[\d.]+-/.test(version)) return "pre-release versions are not supported";
  return /^[\d.]+\+/.test(version) ? "build metadata is not supported" : "it must be three numbers";
}

function unixTime({ chain: { evm, stash } }: CheatCall): bigint {
  const timestamp = evm.state.environment("timestamp");
  return BigInt.asUintN(256, 1000n * (timestamp > CLOCK_START ? timestamp : CLOCK_START) + stash.word(SLEPT));
}

function setEvmVersion({ chain: { evm, cheats } }: CheatCall, name: string): void {
  if (hardforkNamed(name.toLowerCase()) === evm.hardfork) return;
  cheats.noteUnsupported("setEvmVersion to another version");
  throw new CheatError(`this run has the rules of ${evm.hardfork} throughout; set evm_version in foundry.toml`);
}

function prompt({ chain }: CheatCall): never {
  chain.cheats.noteUnsupported("prompt (a run has no terminal)");
  throw new CheatError("IO error: not a terminal");
}

function currentFilePath({ chain }: CheatCall): string {
  const test = chain.cheats.part(Persistence).testContract();
  const artifact = chain.identify(test) ?? chain.accounts.codes.creation(chain.evm.running()[0].input)?.artifact;
  ensure(artifact !== undefined, "no running contract found");
  return artifact.path;
}

export const RUNNER: Family[] = [
  {
    about: "True for the test contexts; and whether calls are isolated.",
    forms: {
      "isContext(uint8 context) returns (bool)": (_, context: bigint) => TEST_CONTEXTS.includes(context),
      "isIsolateMode() returns (bool)": ({ chain }) => chain.evm.isolates,
    },
  },
  {
    about: `Cupel answers as Foundry ${FOUNDRY_VERSION}.`,
    forms: {
      "getFoundryVersion() returns (string)": () => `${FOUNDRY_VERSION}+${FOUNDRY_BUILD}`,
      "foundryVersionCmp(string) returns (int256)": compareVersion,
      "foundryVersionAtLeast(string) returns (bool)": (call, version: string) => compareVersion(call, version) >= 0,
    },
  },
  {
    about: "The hardfork's name. A run keeps one hardfork, so setting another reverts.",
    forms: {
      "getEvmVersion() returns (string)": ({ chain }) => chain.evm.hardfork,
      "setEvmVersion(string)": setEvmVersion,
    },
  },
  { about: "The path of the test contract's file.", forms: { "currentFilePath() returns (string)": currentFilePath } },
  {
    about:
      "A clock that repeats: the start of 2026 or the block's time, whichever is later, plus all that was slept. Nothing waits.",
    forms: {
      "unixTime() returns (uint256)": unixTime,
      "sleep(uint256 milliseconds)": ({ chain: { stash } }, time: bigint) =>
        stash.setWord(SLEPT, BigInt.asUintN(256, stash.word(SLEPT) + time)),
    },
  },
  {
    about: "Revert, as under forge with no terminal.",
    summary: "`prompt`, `promptSecret`, `promptSecretUint`, `promptAddress`, `promptUint`",
    forms: sameFor(
      ["", "Secret", "SecretUint", "Address", "Uint"].map((kind) => `prompt${kind}(string)`),
      prompt,
    ),
  },
];
