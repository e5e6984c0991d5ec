/** Everything in which Echidna, Medusa and Foundry differ, as one table. A config file then changes single cells: see `compat/config-rules.ts`. */

import type { CheatRules } from "../../chain/cheatcodes/options.ts";
import { ASSERTION_PANIC } from "../../chain/index.ts";
import type { Address, EnvironmentKey, Hardfork } from "../../evm/index.ts";

export type Dialect = "foundry" | "echidna" | "medusa" | "combined";

export interface HarnessRules {
  dialect: Dialect;

  /** Functions with these prefixes that take nothing and return `bool` are properties. */
  propertyPrefixes: string[];
  /** The same, whatever they return; with `int256`, an objective. */
  invariantPrefixes: string[];
  /** Functions with these prefixes that take nothing and return `int256` are maximised. */
  objectivePrefixes: string[];
  /** Functions with these prefixes are never called as handlers, even where they are not checked. */
  reservedPrefixes: string[];
  /** Whether a property named `<prefix>revert_*` must revert. */
  invertedProperties: boolean;
  setUp: "always" | "with IS_TEST" | "never";
  /** What is called: the harness, every contract that is recognised, or what Foundry's getters list. */
  targets: "harness" | "all" | "listed";
  /** With `all`: whether the other contracts' own properties and assertions count, or they are only called. */
  testsOthers: boolean;
  /** Whether view and pure functions that can fail an assertion are called. */
  views: boolean;
  /** Entries read `Contract.f(uint256)`. */
  onlyFunctions?: string[];
  excludedFunctions: string[];

  /** Whether `INVALID`, `AssertionFailed` events, failed `vm.assert*` and DSTest's flag are findings. */
  assertions: boolean;
  assertionEvents: boolean;
  /** Panic codes that are findings when they reach the top. */
  panics: number[];
  failOnRevert: boolean;
  /** Whether a revert is a finding unless another contract reverted first. */
  failOnOwnRevert?: boolean;
  /** Whether the harness's own `failed()` is asked after each call. */
  asksFailed?: boolean;
  /** Whether a call that erases a contract is a finding. */
  failOnDestruction?: boolean;
  /** Whether the address of the cheatcodes is an empty account. */
  withoutCheatcodes?: boolean;

  deployer: Address;
  deployerNonce: bigint;
  /** Default: by the deployer's nonce. */
  harnessAddress?: Address;
  /** Empty: the harness's `targetSenders`, or else accounts that Cupel picks. */
  senders: Address[];
  /** Who calls the properties. */
  checker: Address;
  /** Of the deployer and each listed sender. */
  accountBalance: bigint;
  harnessBalance: bigint;
  /** Whether the harness's balance is the value of its creation, or is already there. */
  endowment: "sent" | "preset";
  maxValue: bigint;
  /** Each call has a gas price of its own, up to this. Default: all have the environment's. */
  maxGasPrice?: bigint;
  /** Whether a call's value is created for it, or taken from the sender as far as that can pay. */
  payment: "minted" | "debited";
  /** Senders are contracts that call back into the system when it calls them. */
  reentrancy: boolean;

  /** Default: the one that the project's config names. */
  hardfork?: Hardfork;
  /** Whether each call that a called function makes is a transaction of its own. */
  isolate?: boolean;
  callGas: number;
  checkGas: number;
  deployGas: number;
  codeSizeLimit?: number;
  environment: Partial<Record<EnvironmentKey, bigint>>;
  /** Each deployment gets a block of its own, one second later. */
  blockPerDeployment: boolean;
  maxSeconds: number;
  maxBlocks: number;
  /**
   * Whether time and blocks only ever pass together, and whether blocks may then outnumber seconds. With `one block`, the
   * first call opens a block that holds the whole sequence.
   */
  delays: "independent" | "together" | "a second per block" | "one block";
  sequenceLength: number;
  cheats: Partial<CheatRules>;
}

export { ASSERTION_PANIC };
export const OVERFLOW_PANIC = 0x11;

const SENDERS: Address[] = [
  "0x0000000000000000000000000000000000010000",
  "0x0000000000000000000000000000000000020000",
  "0x0000000000000000000000000000000000030000",
];
const FOUNDRY_SENDER: Address = "0x1804c8ab1f12e6bbf3894d4083f33e07309d1f38";
const FOUNDRY_BALANCE = 2n ** 96n - 1n;

const foundry: HarnessRules = {
  dialect: "foundry",
  propertyPrefixes: [],
  invariantPrefixes: ["invariant", "statefulFuzz"],
  objectivePrefixes: [],
  reservedPrefixes: ["test", "invariant", "statefulFuzz", "fixture", "table", "afterInvariant", "beforeTestSetup"],
  invertedProperties: false,
  setUp: "always",
  targets: "listed",
  testsOthers: true,
  views: false,
  excludedFunctions: [],
  assertions: true,
  assertionEvents: false,
  panics: [ASSERTION_PANIC],
  failOnRevert: false,
  deployer: FOUNDRY_SENDER,
  deployerNonce: 1n,
  senders: [],
  checker: FOUNDRY_SENDER,
  accountBalance: FOUNDRY_BALANCE,
  harnessBalance: FOUNDRY_BALANCE,
  endowment: "preset",
  maxValue: FOUNDRY_BALANCE,
  payment: "minted",
  reentrancy: false,
  callGas: 2 ** 30,
  checkGas: 2 ** 30,
  deployGas: 2 ** 30,
  environment: { number: 1n, timestamp: 1n, chainId: 31337n, prevrandao: 0n, gasLimit: 2n ** 30n, gasPrice: 0n },
  blockPerDeployment: false,
  maxSeconds: 0,
  maxBlocks: 0,
  delays: "independent",
  sequenceLength: 500,
  // Foundry keeps a warp made by a call that reverts, yet leaves that call out of what it replays.
  cheats: { environmentSurvives: "frames" },
};

const echidna: HarnessRules = {
  dialect: "echidna",
  propertyPrefixes: ["echidna_"],
  invariantPrefixes: [],
  objectivePrefixes: [],
  reservedPrefixes: ["echidna_"],
  invertedProperties: true,
  setUp: "with IS_TEST",
  targets: "harness",
  testsOthers: false,
  views: true,
  excludedFunctions: [],
  assertions: false,
  assertionEvents: true,
  panics: [],
  failOnRevert: false,
  deployer: SENDERS[2],
  deployerNonce: 0n,
  harnessAddress: "0x00a329c0648769a73afac7f9381e08fb43dbea72",
  senders: SENDERS,
  checker: SENDERS[0],
  accountBalance: 0xffffffffn,
  harnessBalance: 0n,
  endowment: "sent",
  maxValue: 100n * 10n ** 18n,
  payment: "minted",
  reentrancy: false,
  hardfork: "osaka",
  callGas: 12_500_000,
  checkGas: 12_500_000,
  deployGas: 0xffffffff,
  environment: {
    number: 4_370_000n,
    timestamp: 1_524_785_992n,
    chainId: 1n,
    prevrandao: 42069n,
    gasLimit: 0xffffffffn,
    gasPrice: 0n,
  },
  blockPerDeployment: false,
  maxSeconds: 604_800,
  maxBlocks: 60_480,
  delays: "together",
  sequenceLength: 100,
  cheats: { assume: "abort", secondPrank: "replace", pranksOutliveFrames: false, environmentSurvives: "frames" },
};

const medusa: HarnessRules = {
  ...echidna,
  dialect: "medusa",
  propertyPrefixes: ["property_"],
  objectivePrefixes: ["optimize_"],
  reservedPrefixes: [],
  invertedProperties: false,
  setUp: "never",
  testsOthers: true,
  assertions: true,
  assertionEvents: false,
  panics: [ASSERTION_PANIC],
  harnessAddress: undefined,
  accountBalance: 2n ** 128n - 1n,
  maxValue: 2n ** 64n - 1n,
  payment: "debited",
  hardfork: "prague",
  deployGas: 2 ** 40,
  environment: { number: 0n, timestamp: 0n, chainId: 1n, gasLimit: 2n ** 60n - 1n, gasPrice: 1n },
  blockPerDeployment: true,
  delays: "a second per block",
  cheats: {
    ...echidna.cheats,
    failedAssert: "panic",
    prankPayer: "prankster",
    environmentSurvives: "nothing",
    parseBytes: "characters",
  },
};

/** For a harness that comes with no config: Echidna's world, rich senders, and every kind of check at once. */
const combined: HarnessRules = {
  ...echidna,
  dialect: "combined",
  hardfork: undefined,
  propertyPrefixes: ["echidna_", "property_"],
  invariantPrefixes: foundry.invariantPrefixes,
  objectivePrefixes: ["echidna_", "optimize_"],
  reservedPrefixes: [],
  setUp: "always",
  assertions: true,
  panics: [ASSERTION_PANIC],
  accountBalance: medusa.accountBalance,
  maxValue: FOUNDRY_BALANCE,
  payment: "debited",
};

export const DIALECTS: Readonly<Record<Dialect, HarnessRules>> = { foundry, echidna, medusa, combined };
