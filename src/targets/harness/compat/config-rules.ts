/** Applies another fuzzer's config file to its row of the dialect table. */

import { type Address, hardforkHas, hardforkNamed } from "../../../evm/index.ts";
import type { EchidnaConfig, FoundryConfig, MedusaConfig } from "../../../project/index.ts";
import { InputError } from "../../../support/errors.ts";
import { ASSERTION_PANIC, DIALECTS, type HarnessRules, OVERFLOW_PANIC } from "../dialects.ts";

/** Configs ask for unlimited gas, but an endless loop has to end. This much takes some seconds to burn. */
const MAX_CALL_GAS = 2 ** 33;
/** This is Echidna's default. */
const NO_CODE_SIZE_LIMIT = 0xffffffff;
/** EIP-7825 allows a transaction this much. */
const TRANSACTION_GAS_CAP = 2 ** 24;
const MAX_DELAY = 2 ** 48;
const SECONDS_PER_BLOCK = 12;

const MEDUSA_PANICS = {
  failOnCompilerInsertedPanic: 0x00,
  failOnAssertion: ASSERTION_PANIC,
  failOnArithmeticUnderflow: OVERFLOW_PANIC,
  failOnDivideByZero: 0x12,
  failOnEnumTypeConversionOutOfBounds: 0x21,
  failOnIncorrectStorageAccess: 0x22,
  failOnPopEmptyArray: 0x31,
  failOnOutOfBoundsArrayAccess: 0x32,
  failOnAllocateTooMuchMemory: 0x41,
  failOnCallUninitializedVariable: 0x51,
} as const;

const CHAIN_IDS: Record<string, bigint> = {
  mainnet: 1n,
  optimism: 10n,
  bsc: 56n,
  gnosis: 100n,
  polygon: 137n,
  base: 8453n,
  anvil: 31337n,
  arbitrum: 42161n,
  avalanche: 43114n,
  sepolia: 11155111n,
};

/** A key that is absent leaves the value as it was. */
function override<T extends object>(values: T, changes: Partial<T>): T {
  return { ...values, ...Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined)) };
}

function bounded(rules: HarnessRules): HarnessRules {
  return {
    ...rules,
    callGas: Math.min(rules.callGas, MAX_CALL_GAS),
    checkGas: Math.min(rules.checkGas, MAX_CALL_GAS),
    maxSeconds: Math.min(rules.maxSeconds, MAX_DELAY),
    maxBlocks: Math.min(rules.maxBlocks, MAX_DELAY),
  };
}

/** Replaces both limits on a call's delay. */
export function withMaxDelay(rules: HarnessRules, maxSeconds: number | undefined): HarnessRules {
  if (maxSeconds === undefined) return rules;
  return bounded({ ...rules, maxSeconds, maxBlocks: Math.ceil(maxSeconds / SECONDS_PER_BLOCK) });
}

function someSenders(senders: Address[] | undefined, key: string): Address[] | undefined {
  if (senders?.length === 0) throw new InputError(`The config's ${key} is empty, so nobody could make a call.`);
  return senders;
}

function nonEmpty<T>(list: T[] | undefined): T[] | undefined {
  return list?.length ? list : undefined;
}

export type EchidnaMode = Exclude<NonNullable<EchidnaConfig["testMode"]>, "dapptest"> | "assertion and property";

/** Undefined where the file leaves the mode to the command line. */
export function echidnaMode(config: EchidnaConfig): EchidnaMode | undefined {
  if (config.testMode) return config.testMode === "dapptest" ? "foundry" : config.testMode;
  return config.checkAsserts ? "assertion and property" : undefined;
}

export function echidnaRules(config: EchidnaConfig, mode: EchidnaMode): HarnessRules {
  const prefixes = [config.prefix ?? "echidna_"];
  const { invariantPrefixes, reservedPrefixes, setUp, targets } = DIALECTS.foundry;
  const assertions = { assertions: true, panics: [ASSERTION_PANIC] };
  const modes: Record<EchidnaMode, Partial<HarnessRules>> = {
    property: { propertyPrefixes: prefixes },
    assertion: assertions,
    "assertion and property": { ...assertions, propertyPrefixes: prefixes },
    optimization: { objectivePrefixes: prefixes },
    overflow: { panics: [OVERFLOW_PANIC] },
    exploration: {},
    foundry: { ...assertions, invariantPrefixes, reservedPrefixes, setUp, targets },
  };
  const allowList = config.filterBlacklist === false;
  if (allowList && !config.filterFunctions?.length) {
    throw new InputError(
      "The config sets filterBlacklist to false and lists no filterFunctions, so nothing is called.",
    );
  }
  const base = { ...DIALECTS.echidna, propertyPrefixes: [], reservedPrefixes: prefixes, ...modes[mode] };
  // Echidna drops both parts of a delay when either is zero.
  const frozen = config.maxTimeDelay === 0 || config.maxBlockDelay === 0;
  return bounded(
    override<HarnessRules>(base, {
      targets: (config.allContracts ?? config["multi-abi"]) ? "all" : undefined,
      views: !config.excludeViewPure,
      [allowList ? "onlyFunctions" : "excludedFunctions"]: config.filterFunctions,
      deployer: config.deployer,
      harnessAddress: config.contractAddr,
      senders: someSenders(config.sender, "sender"),
      checker: config.psender,
      accountBalance: config.balanceAddr,
      harnessBalance: config.balanceContract,
      maxValue: config.maxValue,
      maxGasPrice: config.maxGasprice,
      callGas: config.testMaxGas,
      checkGas: config.propMaxGas,
      codeSizeLimit:
        config.codeSize === undefined || config.codeSize >= NO_CODE_SIZE_LIMIT ? undefined : config.codeSize,
      maxSeconds: frozen ? 0 : config.maxTimeDelay,
      maxBlocks: frozen ? 0 : config.maxBlockDelay,
      sequenceLength: config.seqLen,
      failOnDestruction: config.testDestruction,
    }),
  );
}

export function medusaRules({ fuzzing = {} }: MedusaConfig): HarnessRules {
  const { testing = {} } = fuzzing;
  const { assertionTesting = {}, propertyTesting = {}, optimizationTesting = {} } = testing;
  const flags = override<Record<string, boolean | undefined>>(
    { failOnAssertion: true },
    assertionTesting.panicCodeConfig ?? {},
  );
  const panics = Object.entries(MEDUSA_PANICS)
    .filter(([key]) => assertionTesting.enabled !== false && flags[key])
    .map(([, code]) => code);
  const senders = someSenders(fuzzing.senderAddresses, "senderAddresses");
  // A call with no delay in blocks joins the open block, and a delay has no more blocks than seconds.
  const isOneBlock = fuzzing.blockNumberDelayMax === 0 || fuzzing.blockTimestampDelayMax === 0;
  return bounded(
    override(DIALECTS.medusa, {
      propertyPrefixes: propertyTesting.enabled === false ? [] : propertyTesting.testPrefixes,
      objectivePrefixes: optimizationTesting.enabled === false ? [] : optimizationTesting.testPrefixes,
      targets: testing.testAllContracts ? "all" : undefined,
      views: testing.testViewMethods ?? assertionTesting.testViewMethods,
      onlyFunctions: nonEmpty(testing.targetFunctionSignatures),
      excludedFunctions: testing.excludeFunctionSignatures,
      assertions: panics.includes(ASSERTION_PANIC),
      panics,
      deployer: fuzzing.deployerAddress,
      senders,
      checker: senders?.[0],
      callGas: fuzzing.transactionGasLimit || undefined,
      checkGas: fuzzing.transactionGasLimit || undefined,
      codeSizeLimit: fuzzing.chainConfig?.codeSizeCheckDisabled === false ? 24_576 : undefined,
      withoutCheatcodes: fuzzing.chainConfig?.cheatCodes?.cheatCodesEnabled === false || undefined,
      delays: isOneBlock ? "one block" : undefined,
      maxSeconds: fuzzing.blockTimestampDelayMax,
      maxBlocks: isOneBlock ? 0 : fuzzing.blockNumberDelayMax,
      sequenceLength: fuzzing.callSequenceLength,
    }),
  );
}

function chainIdOf(chain: bigint | string | undefined): bigint | undefined {
  if (typeof chain !== "string") return chain;
  if (Object.hasOwn(CHAIN_IDS, chain)) return CHAIN_IDS[chain];
  throw new InputError(`foundry.toml names the chain "${chain}", whose id Cupel does not know. Write the number.`);
}

/** `config` comes from `foundryConfigOf`. `stateless` takes the `[fuzz]` table in place of `[invariant]`. */
export function foundryRules(config: FoundryConfig = {}, stateless = false): HarnessRules {
  const base = DIALECTS.foundry;
  const { invariant = {}, fuzz = {} } = config;
  const gasLimit = config.block_gas_limit ?? config.gas_limit;
  const hardfork = hardforkNamed(config.hardfork ?? "");
  const isCapped = config.enable_tx_gas_limit && (hardfork ?? "osaka") === "osaka";
  const gas = isCapped ? Math.min(config.gas_limit ?? base.callGas, TRANSACTION_GAS_CAP) : config.gas_limit;
  const isMined = hardfork !== undefined && !hardforkHas(hardfork, "prevrandao");
  const rules = override(base, {
    deployer: config.sender,
    checker: config.sender,
    accountBalance: config.initial_balance,
    harnessBalance: config.initial_balance,
    hardfork,
    isolate: config.isolate,
    asksFailed: config.legacy_assertions,
    callGas: gas,
    checkGas: gas,
    deployGas: gas,
    codeSizeLimit: config.code_size_limit,
    environment: override(base.environment, {
      number: config.block_number,
      timestamp: config.block_timestamp,
      coinbase: config.block_coinbase && BigInt(config.block_coinbase),
      prevrandao: isMined ? config.block_difficulty : config.block_prevrandao,
      baseFee: config.block_base_fee_per_gas,
      gasLimit: gasLimit === undefined ? undefined : BigInt(gasLimit),
      gasPrice: config.gas_price,
      chainId: chainIdOf(config.chain_id),
    }),
    cheats: {
      ...base.cheats,
      failedAssert: config.assertions_revert === false ? "flag" : "revert",
      createsThroughFactory: config.always_use_create_2_factory,
      internalExpectRevert: config.allow_internal_expect_revert ?? false,
    },
  });
  if (stateless) return bounded(statelessRules(rules, fuzz.fail_on_revert));
  return bounded(
    override(rules, {
      failOnRevert: invariant.fail_on_revert,
      reentrancy: invariant.call_override,
      maxValue: invariant.payable_value_weight === 0 ? 0n : undefined,
      // Foundry's delays stay below their limits.
      maxSeconds: invariant.max_time_delay && invariant.max_time_delay - 1,
      maxBlocks: invariant.max_block_delay && invariant.max_block_delay - 1,
      sequenceLength: invariant.depth || undefined,
    }),
  );
}

/** Each case of a stateless test is one call from the deployer, in the state that set-up left. */
export function statelessRules(rules: HarnessRules, failOnRevert = true): HarnessRules {
  return {
    ...rules,
    failOnRevert,
    failOnOwnRevert: !failOnRevert,
    senders: [rules.deployer],
    maxValue: 0n,
    maxSeconds: 0,
    maxBlocks: 0,
    sequenceLength: 1,
  };
}
