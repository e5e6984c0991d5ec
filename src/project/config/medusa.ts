/** The keys of `medusa.json` that Cupel reads, under Medusa's names. */

import * as v from "valibot";
import { address, count, flag, list, mapOf, positive, table, text, word } from "./schema.ts";

const prefixed = table({ enabled: flag, testPrefixes: list(text) });

/** Medusa reads an empty text as 0. */
const balance = v.pipe(
  v.unknown(),
  v.transform((value) => (value === "" ? 0n : value)),
  word,
);

const panicCodeConfig = table({
  failOnCompilerInsertedPanic: flag,
  failOnAssertion: flag,
  failOnArithmeticUnderflow: flag,
  failOnDivideByZero: flag,
  failOnEnumTypeConversionOutOfBounds: flag,
  failOnIncorrectStorageAccess: flag,
  failOnPopEmptyArray: flag,
  failOnOutOfBoundsArrayAccess: flag,
  failOnAllocateTooMuchMemory: flag,
  failOnCallUninitializedVariable: flag,
});

export const medusaSchema = table({
  fuzzing: table({
    timeout: count,
    testLimit: count,
    callSequenceLength: positive,
    corpusDirectory: text,
    targetContracts: list(text),
    /** The former name of `targetContracts`. */
    deploymentOrder: list(text),
    targetContractsBalances: list(balance),
    predeployedContracts: mapOf(address),
    /** By contract, then by parameter. Bare integers are `bigint`. */
    constructorArgs: mapOf(mapOf(v.unknown())),
    deployerAddress: address,
    senderAddresses: list(address),
    blockNumberDelayMax: count,
    blockTimestampDelayMax: count,
    transactionGasLimit: count,
    testing: table({
      testAllContracts: flag,
      testViewMethods: flag,
      targetFunctionSignatures: list(text),
      excludeFunctionSignatures: list(text),
      assertionTesting: table({ enabled: flag, testViewMethods: flag, panicCodeConfig }),
      propertyTesting: prefixed,
      optimizationTesting: prefixed,
    }),
    chainConfig: table({
      codeSizeCheckDisabled: flag,
      cheatCodes: table({ cheatCodesEnabled: flag }),
      genesisStateFile: text,
      /** Contract names by address. */
      genesisContractMappings: mapOf(text),
      forkConfig: table({ forkModeEnabled: flag, rpcUrl: text, rpcBlock: word }),
    }),
  }),
  compilation: table({ platformConfig: table({ target: text, solcVersion: text, args: list(text) }) }),
});

export type MedusaConfig = v.InferOutput<typeof medusaSchema>;
