/** Learns which calls issue the ids that other calls take, from what they return and log. */

import type { AbiParameter } from "abitype";
import { asBuffer, type Chain, functionCoder, keccak, toHex, wordToBytes } from "../../chain/index.ts";
import type { DraftCallee, IdSource, IssuedIds } from "../draft.ts";

/** The ids that have been issued on the way to a state. */
export type Issued = ReadonlyMap<IssuedIds, readonly unknown[]>;

/** A bytes32 that no test used, for a key that is new. */
export const FRESH_TEXT = "another";
export const FRESH_HASH = toHex(keccak(FRESH_TEXT));

export const plainName = (name = ""): string => name.replace(/^(_|new)+|_+$/gi, "").toLowerCase();

function isNamedAlike(ids: IssuedIds, { name }: AbiParameter): boolean {
  const [own, other] = [plainName(ids.parameter.name), plainName(name)];
  return own.endsWith(other) || other.endsWith(own);
}

/** What the last call, which succeeded, returned and logged. */
function toldBy(
  { evm, decoder }: Chain,
  { item }: DraftCallee,
  output: Uint8Array,
): [IdSource, AbiParameter, unknown][] {
  const isWord = item.outputs.length === 1 && output.length === 32;
  const results = isWord ? functionCoder(item).output.decode(output) : [];
  const events = evm.logs().flatMap((log) => (log.reverted ? [] : (decoder.event(log) ?? [])));
  return [
    ...results.map((value): [IdSource, AbiParameter, unknown] => ["result", item.outputs[0], value]),
    ...events.flatMap(({ item: { name, inputs }, args }) =>
      inputs.map((input, index): [IdSource, AbiParameter, unknown] => [{ event: name, index }, input, args[index]]),
    ),
  ];
}

/** Adds what a call has just issued. The first place where a function shows a new id is taken for its source. */
export function afterSuccess(
  chain: Chain,
  all: readonly IssuedIds[],
  before: Issued,
  { callee, data, output }: { callee: DraftCallee; data: Uint8Array; output: Uint8Array },
): Issued {
  if (all.length === 0) return before;
  const after = new Map(before);
  for (const [source, parameter, value] of toldBy(chain, callee, output)) {
    for (const ids of all.filter((one) => one.parameter.type === parameter.type)) {
      const word = BigInt(value as string | bigint);
      const known = after.get(ids) ?? [];
      const isOld = known.includes(value) || asBuffer(data).includes(asBuffer(wordToBytes(word)));
      // A counter or an amount is no hash.
      if (isOld || word >> 160n === 0n || !(isNamedAlike(ids, parameter) || ids.values.includes(value))) continue;
      if (!ids.sources.has(callee)) ids.sources.set(callee, source);
      if (JSON.stringify(ids.sources.get(callee)) !== JSON.stringify(source)) continue;
      after.set(ids, [...known, value]);
      // One id that does not exist is enough, and that is zero.
      ids.values = ids.values.filter((other) => other !== FRESH_HASH && (other !== value || source !== "result"));
    }
  }
  return after;
}
