import { type Evm, type Fork, Status } from "../../src/evm/index.ts";
import { addressOf, bytesOf, type Case, forks, hexOf, mismatch, withEngine } from "./vectors.ts";

interface Vector {
  Name: string;
  Input: string;
  Expected?: string;
  Gas?: number;
  ExpectedError?: string;
}

const sincePrague: readonly Fork[] = ["prague", "osaka"];

/** By file name, in lower case and without `fail-`. */
const precompiles: Record<string, { at: number; forks: readonly Fork[] }> = {
  ecrecover: { at: 1, forks },
  modexp_eip2565: { at: 5, forks: ["cancun", "prague"] },
  modexp_eip7883: { at: 5, forks: ["osaka"] },
  bn256add: { at: 6, forks },
  bn256scalarmul: { at: 7, forks },
  bn256pairing: { at: 8, forks },
  blake2f: { at: 9, forks },
  pointevaluation: { at: 10, forks },
  blsg1add: { at: 11, forks: sincePrague },
  blsg1mul: { at: 12, forks: sincePrague },
  blsg1multiexp: { at: 12, forks: sincePrague },
  blsg2add: { at: 13, forks: sincePrague },
  blsg2mul: { at: 14, forks: sincePrague },
  blsg2multiexp: { at: 14, forks: sincePrague },
  blspairing: { at: 15, forks: sincePrague },
  blsmapg1: { at: 16, forks: sincePrague },
  blsmapg2: { at: 17, forks: sincePrague },
  p256verify: { at: 256, forks: ["osaka"] },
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
      precompile?.forks.flatMap((fork) => withEngine(fork, tier, (evm) => run(evm, precompile.at, vector))) ?? [
        `no precompile is known as ${file}`,
      ],
  }));
}
