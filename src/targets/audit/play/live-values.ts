/**
 * Amounts that depend on the state: a balance, what a view or an earlier call said, or the most that works. The search draws each as a
 * marked number, which is replaced just before the call, so a sequence keeps its meaning when earlier calls change.
 */

import type { AbiFunction } from "abitype";
import { functionCoder, wordToBytes } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import type { Callee } from "../system.ts";
import type { Move } from "./moves.ts";
import type { Stage } from "./stage.ts";
import { largestNear, largestThat, withNumber } from "./templates.ts";
import type { World } from "./world.ts";

const Source = { Own: 0, Held: 1, View: 2, Most: 3, Result: 4 } as const;
const SOURCES = 5;
const SCALES: ((amount: bigint) => bigint)[] = [
  (amount) => amount,
  (amount) => amount / 2n,
  (amount) => amount / 10n,
  (amount) => amount / 100n,
  (amount) => amount / 10_000n,
  (amount) => amount + 1n,
  (amount) => (amount > 0n ? amount - 1n : 0n),
  (amount) => 2n * amount,
];

/** A marked number has 96 bits: these 64, and then its source, index and scale in a byte each. */
export const MARKER_LIMBS = [0x1a7e5eed, 0xc0ffee77] as const;
export const MARKED_BITS = 96;
const MARKER = (BigInt(MARKER_LIMBS[1]) << 64n) | (BigInt(MARKER_LIMBS[0]) << 32n);
/** The bytes of a marked word before its last four. */
const MARKER_BYTES = wordToBytes(MARKER).slice(0, 28);
const MAX_SUGGESTED_ASSETS = 6;

function marked(source: number, index: number, scale: number): bigint {
  return MARKER | BigInt((source << 16) | (index << 8) | scale);
}

export const MOST = marked(Source.Most, 0, 0);

/** More than any call should cost, for a function that gives change. */
export const PLENTY_OF_ETHER = marked(Source.Own, 0, 2);

/** What the outsider's last calls returned, the last most often. An id is likely to be one of those. */
export const RESULTS = [0, 0, 1, 2].map((back) => marked(Source.Result, back, 0));

export function isMarked(number: bigint): boolean {
  return number >> 32n === MARKER >> 32n;
}

/** The source, index and scale of the marked number at a byte offset, or -1 if there is none. */
function tagAt(data: Uint8Array, at: number): number {
  for (let byte = MARKER_BYTES.length - 1; byte >= 0; byte--) if (data[at + byte] !== MARKER_BYTES[byte]) return -1;
  return ((data[at + 28] << 24) | (data[at + 29] << 16) | (data[at + 30] << 8) | data[at + 31]) >>> 0;
}

/** What is worth drawing for an amount. A value that stands several times is drawn that much more often. */
export function liveAmounts(callee: Callee, assetCount: number): bigint[] {
  const assets = Array.from({ length: Math.min(assetCount, MAX_SUGGESTED_ASSETS) }, (_, index) => index);
  const amounts = [
    ...assets.flatMap((asset) => [0, 2, 3, 4].map((scale) => marked(Source.Own, asset, scale))),
    ...assets.flatMap((asset) => [0, 0, 1, 2].map((scale) => marked(Source.Held, asset, scale))),
    ...callee.views.flatMap(({ inputs }, view) =>
      (inputs.length > 0 ? [0, 0, 5] : [0]).map((scale) => marked(Source.View, view, scale)),
    ),
  ];
  // Finding the most that works can take a hundred calls.
  return [...amounts, ...Array<bigint>(Math.ceil(amounts.length / 24)).fill(MOST)];
}

export function liveEther(): bigint[] {
  return [
    MOST,
    marked(Source.Held, 0, 0),
    marked(Source.Held, 0, 2),
    marked(Source.Own, 0, 2),
    marked(Source.Own, 0, 4),
  ];
}

const questions = new WeakMap<AbiFunction, Map<Address, Uint8Array>>();

function questionOf(view: AbiFunction, account: Address): Uint8Array {
  const byAccount = questions.get(view) ?? new Map<Address, Uint8Array>();
  let question = byAccount.get(account);
  if (!question) {
    question = functionCoder(view).input.encode(view.inputs.length > 0 ? [account] : []);
    questions.set(view, byAccount.set(account, question));
  }
  return question;
}

function amountOf({ mover, history }: Stage, world: World, { from, to }: Move, tag: number): bigint | undefined {
  const [source, index] = [(tag >>> 16) % SOURCES, (tag >>> 8) & 255];
  const scale = SCALES[(tag & 255) % SCALES.length];
  const { assets } = world;
  if (source === Source.Most) return undefined;
  if (source === Source.Result) {
    const results = history.events.flatMap((event) => (event.kind === "move" ? (event.result ?? []) : []));
    return results.at(-1 - (index % results.length)) ?? 0n;
  }
  if (source !== Source.View) {
    // A token's own balance says nothing, so a transfer is measured against the system.
    const asset = index % assets.all.length;
    const isItself = source === Source.Held && assets.all[asset].token?.address === to;
    return scale(isItself ? world.scales[asset] : assets.amountHeld(asset, source === Source.Own ? from : to));
  }
  const views = world.contractAt(to)?.callee.views ?? [];
  const view = views[index % views.length];
  return scale((view && mover.ask(to, questionOf(view, from))) ?? 0n);
}

/** What is likely to limit a call's amount: the caller's and the callee's holdings, and what the callee's views say. */
function limitsOf({ mover }: Stage, world: World, { from, to }: Move): bigint[] {
  const views = world.contractAt(to)?.callee.views ?? [];
  const told = views.map((view) => (view.inputs.length > 0 && mover.ask(to, questionOf(view, from))) || 0n);
  return [...world.assets.heldBy(from), ...world.assets.heldBy(to), ...told];
}

/** Replaces the marked numbers of one call. `works` tries it as a part of its transaction, for the most that works. */
export function resolve(stage: Stage, world: World, move: Move, works?: (move: Move) => boolean): Move {
  const open: number[] = [];
  let { data, value } = move;
  const isLive = value !== 0n && isMarked(value);
  const ether = isLive ? amountOf(stage, world, move, Number(BigInt.asUintN(32, value))) : value;
  value = ether ?? 0n;
  // Calldata inside a `bytes` argument is shifted by its selector, so a word may begin at any fourth byte.
  for (let at = 0; at + 32 <= data.length; at += 4) {
    const tag = tagAt(data, at);
    if (tag < 0) continue;
    const amount = amountOf(stage, world, move, tag);
    if (amount === undefined) open.push(at);
    else data = withNumber(data, at, amount);
  }
  if (ether === undefined && works) {
    // For ether, the amount worth finding is the price: the least that works.
    const balance = stage.chain.evm.state.balance(move.from);
    const saved = largestThat((kept) => kept <= balance && works({ ...move, data, value: balance - kept }));
    value = balance - (saved ?? balance);
  }
  if (open.length === 0) return { from: move.from, to: move.to, data, value };
  const given = (amount: bigint): Move => ({
    ...move,
    value,
    data: open.reduce((bytes, at) => withNumber(bytes, at, amount), data),
  });
  return given(
    works
      ? (largestNear(
          (amount) => works(given(amount)),
          () => limitsOf(stage, world, move),
        ) ?? 0n)
      : 0n,
  );
}
