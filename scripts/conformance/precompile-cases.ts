import { type Evm, HARDFORKS, type Hardfork, hardforkHas, Status } from "../../src/evm/index.ts";
import { addressOf, bytesOf, type Case, hexOf, mismatch, withEngine } from "./vectors.ts";

interface Vector {
  Name: string;
  Input: string;
  Expected?: string;
  Gas?: number;
  ExpectedError?: string;
}

const hardforks = HARDFORKS;
const sinceCancun = HARDFORKS.filter((hardfork) => hardforkHas(hardfork, "blobs"));
const sincePrague = HARDFORKS.filter((hardfork) => hardforkHas(hardfork, "blsPrecompiles"));

/** By file name, in lower case and without `fail-`. */
const precompiles: Record<string, { at: number; hardforks: readonly Hardfork[] }> = {
  ecrecover: { at: 1, hardforks },
  modexp_eip2565: { at: 5, hardforks: HARDFORKS.filter((hardfork) => !hardforkHas(hardfork, "dearerModexp")) },
  modexp_eip7883: { at: 5, hardforks: ["osaka"] },
  bn256add: { at: 6, hardforks },
  bn256scalarmul: { at: 7, hardforks },
  bn256pairing: { at: 8, hardforks },
  blake2f: { at: 9, hardforks },
  pointevaluation: { at: 10, hardforks: sinceCancun },
  blsg1add: { at: 11, hardforks: sincePrague },
  blsg1mul: { at: 12, hardforks: sincePrague },
  blsg1multiexp: { at: 12, hardforks: sincePrague },
  blsg2add: { at: 13, hardforks: sincePrague },
  blsg2mul: { at: 14, hardforks: sincePrague },
  blsg2multiexp: { at: 14, hardforks: sincePrague },
  blspairing: { at: 15, hardforks: sincePrague },
  blsmapg1: { at: 16, hardforks: sincePrague },
  blsmapg2: { at: 17, hardforks: sincePrague },
  p256verify: { at: 256, hardforks: ["osaka"] },
};

function run(evm: Evm, at: number, vector: Vector): string[] {
  const request = { from: addressOf(0xca11), to: addressOf(at), data: bytesOf(vector.Input) };
  if (vector.Gas === undefined) return mismatch("status", evm.call({ ...request, gas: 1e9 }).status, Status.Fault);
  const { status, output, gasUsed } = evm.call({ ...request, gas: vector.Gas });
  const starved = vector.Gas > 0 ? evm.call({ ...request, gas: vector.Gas - 1 }).status : Status.OutOfGas;
  return [
    ...mismatch("status", status, Status.Success),
    ...mismatch("output", hexOf(output), `0x${vector.Expected}`),
    ...mismatch("gas", gasUsed, vector.Gas),
    ...mismatch("status with one gas less", starved, Status.OutOfGas),
  ];
}

export function precompileCases(file: string, vectors: Vector[]): Case[] {
  const precompile = precompiles[file.replace("fail-", "").toLowerCase()];
  return vectors.map((vector) => ({
    name: `precompiles/${file} ${vector.Name}`,
    run: (tier) =>
      precompile?.hardforks.flatMap((hardfork) =>
        withEngine(hardfork, tier, (evm) => run(evm, precompile.at, vector)),
      ) ?? [`no precompile is known as ${file}`],
  }));
}
