/** Ready-made checks, which compare views at several points of the transaction. */

import { fromHex, functionCoder, readWord } from "../../chain/index.ts";
import { type Address, type Hex, type Snapshot, Status } from "../../evm/index.ts";
import { type HostFunctions, PrecompileRefusal } from "../host-table.ts";
import { BPS } from "./arithmetic.ts";
import { type AssertionContext, FORK_ID, type ForkId, positionOf } from "./run.ts";

/** As with `staticcallAt`, the call comes from the adopter, and its gas is charged to the assertion. */
function numberAt(run: AssertionContext, position: Snapshot, to: Address, data: Uint8Array): bigint {
  const request = { from: run.adopter.address, to, data, gas: run.gas, static: true };
  const outcome = run.forks.at(position, () => run.chain.evm.call(request));
  run.gas -= outcome.gasUsed;
  if (outcome.status === Status.Success && outcome.output.length >= 32) {
    return readWord(outcome.output);
  }
  const { decoder } = run.chain;
  const cause = outcome.status === Status.Success ? "no number came back" : decoder.describeFailure(outcome);
  throw new PrecompileRefusal(`${decoder.describeCall(to, data)} failed: ${cause}`);
}

/** The start, then each distinct state in which a call began or ended. */
function everyPosition({ transaction }: AssertionContext): Snapshot[] {
  const frames = transaction.calls.flatMap((call) => [call.before, call.after]);
  return [...new Set([transaction.before, ...frames, transaction.after])];
}

/** Whether no ratio is further than that many basis points from the first. */
function steady(ratios: [bigint, bigint][], bps: bigint): boolean {
  return ratios.every(([numerator, denominator]) => {
    const base = ratios[0][0] * denominator;
    const gap = numerator * ratios[0][1] - base;
    return (gap < 0n ? -gap : gap) * BPS <= base * bps;
  });
}

/** A vault without shares has no price, so such points are left out. */
function sharePriceSteady(run: AssertionContext, vault: Address, bps: bigint, positions: Snapshot[]): boolean {
  const read = (position: Snapshot, signature: string): bigint =>
    numberAt(run, position, vault, functionCoder(signature).input.encode([]));
  const prices = positions.map((at): [bigint, bigint] => [read(at, "totalAssets()"), read(at, "totalSupply()")]);
  return steady(
    prices.filter(([, shares]) => shares !== 0n),
    bps,
  );
}

function oracleSteady(run: AssertionContext, oracle: Address, query: Hex, bps: bigint, positions: Snapshot[]): boolean {
  return steady(
    positions.map((position) => [numberAt(run, position, oracle, fromHex(query)), 1n]),
    bps,
  );
}

export const READY_MADE_FUNCTIONS: HostFunctions<AssertionContext> = {
  [`conserveBalance(${FORK_ID}, ${FORK_ID}, address, address) returns (bool)`]: (
    run,
    first: ForkId,
    second: ForkId,
    token: Address,
    account: Address,
  ) => {
    const query = functionCoder("balanceOf(address)").input.encode([account]);
    return numberAt(run, positionOf(run, first), token, query) === numberAt(run, positionOf(run, second), token, query);
  },
  "assetsMatchSharePrice(address, uint256) returns (bool)": (run, vault: Address, bps: bigint) =>
    sharePriceSteady(run, vault, bps, everyPosition(run)),
  [`assetsMatchSharePriceAt(address, uint256, ${FORK_ID}, ${FORK_ID}) returns (bool)`]: (
    run,
    vault: Address,
    bps: bigint,
    first: ForkId,
    second: ForkId,
  ) => sharePriceSteady(run, vault, bps, [positionOf(run, first), positionOf(run, second)]),
  "oracleSanity(address, bytes, uint256) returns (bool)": (run, oracle: Address, query: Hex, bps: bigint) =>
    oracleSteady(run, oracle, query, bps, everyPosition(run)),
  [`oracleSanityAt(address, bytes, uint256, ${FORK_ID}, ${FORK_ID}) returns (bool)`]: (
    run,
    oracle: Address,
    query: Hex,
    bps: bigint,
    first: ForkId,
    second: ForkId,
  ) => oracleSteady(run, oracle, query, bps, [positionOf(run, first), positionOf(run, second)]),
};
