/** The corpus files of Echidna, Medusa and Foundry, read into one form. Each reader throws on a file that is not of its kind. */

import * as v from "valibot";
import { keccak } from "../../../chain/index.ts";
import { toHex } from "../../../support/bytes.ts";
import type { Json } from "../../subject.ts";

export interface ForeignCall {
  from: bigint;
  to: bigint;
  /** Absent for a step that only waits. */
  input?: { calldata: string } | { signature: string; args: Json[] };
  value: bigint;
  seconds: bigint;
  blocks: bigint;
}

const whole = v.pipe(
  v.union([v.string(), v.number()]),
  v.transform((value) => BigInt(value)),
);
const amount = v.nullish(whole, 0);

const CONTROL_NAMES =
  "NUL SOH STX ETX EOT ENQ ACK BEL BS HT LF VT FF CR SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC FS GS RS US SP".split(
    " ",
  );
const SHORT_ESCAPES: Record<string, string> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "&": "",
  DEL: "\x7f",
};
// SOH comes before SO in the list, as it must here.
const HASKELL_ESCAPE = new RegExp(`\\\\(\\d+|${CONTROL_NAMES.join("|")}|DEL|.)`, "gs");

/** Echidna writes bytes as a Haskell string literal, quotes included. */
export function haskellBytes(literal: string): Buffer {
  const text = literal.slice(1, -1).replace(HASKELL_ESCAPE, (_, escaped: string) => {
    const code = /^\d/.test(escaped) ? Number(escaped) : CONTROL_NAMES.indexOf(escaped);
    return code >= 0 ? String.fromCharCode(code) : (SHORT_ESCAPES[escaped] ?? escaped);
  });
  return Buffer.from(text, "latin1");
}

const tagged = v.object({ tag: v.string(), contents: v.optional(v.any()) });
const hexOf = (literal: string): string => `0x${haskellBytes(literal).toString("hex")}`;

function echidnaType(json: unknown): string {
  const { tag, contents } = v.parse(tagged, json);
  const types: Record<string, () => string> = {
    AbiUIntType: () => `uint${contents}`,
    AbiIntType: () => `int${contents}`,
    AbiAddressType: () => "address",
    AbiBoolType: () => "bool",
    AbiBytesType: () => `bytes${contents}`,
    AbiBytesDynamicType: () => "bytes",
    AbiStringType: () => "string",
    AbiArrayDynamicType: () => `${echidnaType(contents)}[]`,
    AbiArrayType: () => `${echidnaType(contents[1])}[${contents[0]}]`,
    AbiTupleType: () => `(${contents.map(echidnaType).join()})`,
  };
  return types[tag]();
}

/** No selector is stored, so the signature has to be rebuilt from the values' types. */
function echidnaValue(json: unknown): [type: string, value: Json] {
  const { tag, contents } = v.parse(tagged, json);
  const valuesOf = (members: unknown[]): Json[] => members.map((member) => echidnaValue(member)[1]);
  const values: Record<string, () => [string, Json]> = {
    AbiUInt: () => [`uint${contents[0]}`, String(contents[1])],
    AbiInt: () => [`int${contents[0]}`, String(contents[1])],
    AbiAddress: () => ["address", contents],
    AbiBool: () => ["bool", contents],
    AbiBytes: () => [`bytes${contents[0]}`, hexOf(contents[1]).padEnd(2 + 2 * contents[0], "0")],
    AbiBytesDynamic: () => ["bytes", hexOf(contents)],
    AbiString: () => ["string", { hex: hexOf(contents) }],
    AbiArrayDynamic: () => [`${echidnaType(contents[0])}[]`, valuesOf(contents[1])],
    AbiArray: () => [`${echidnaType(contents[1])}[${contents[0]}]`, valuesOf(contents[2])],
    AbiTuple: () => {
      const fields = (contents as unknown[]).map(echidnaValue);
      return [`(${fields.map(([type]) => type).join()})`, fields.map(([, value]) => value)];
    },
  };
  return values[tag]();
}

/** Echidna calls a fallback as a function with no name, so it sends the selector of `()`. */
const NAMELESS_SELECTOR = toHex(keccak("()").subarray(0, 4));

const echidnaTransaction = v.object({
  call: tagged,
  src: whole,
  dst: whole,
  value: amount,
  delay: v.tuple([whole, whole]),
});

function readEchidna(json: unknown): ForeignCall[] {
  return v.parse(v.array(v.record(v.string(), v.unknown())), json).map((entry) => {
    // Before version 2.1 every key began with an underscore.
    const renamed = Object.fromEntries(Object.entries(entry).map(([key, value]) => [key.replace(/^_/, ""), value]));
    const { call, src, dst, value, delay } = v.parse(echidnaTransaction, renamed);
    const step: ForeignCall = { from: src, to: dst, value, seconds: delay[0], blocks: delay[1] };
    if (call.tag === "SolCalldata") return { ...step, input: { calldata: hexOf(call.contents) } };
    if (call.tag !== "SolCall") return step;
    const [name, members] = v.parse(v.tuple([v.string(), v.array(v.unknown())]), call.contents);
    const args = members.map(echidnaValue);
    const signature = `${name}(${args.map(([type]) => type).join()})`;
    return {
      ...step,
      input: name === "" ? { calldata: NAMELESS_SELECTOR } : { signature, args: args.map(([, arg]) => arg) },
    };
  });
}

const medusaStep = v.object({
  call: v.object({
    from: whole,
    to: whole,
    value: amount,
    data: v.nullish(v.string()),
    dataAbiValues: v.nullish(
      v.object({
        methodSignature: v.optional(v.string()),
        methodName: v.optional(v.string()),
        inputValues: v.nullish(v.array(v.any()), []),
      }),
    ),
  }),
  blockTimestampDelay: amount,
  blockNumberDelay: amount,
});

function readMedusa(json: unknown): ForeignCall[] {
  return v.parse(v.array(medusaStep), json).map(({ call, blockTimestampDelay, blockNumberDelay }) => {
    const { from, to, value, data, dataAbiValues: named } = call;
    const signature = named?.methodSignature ?? named?.methodName;
    const input = !data && named && signature ? { signature, args: named.inputValues } : { calldata: data ?? "0x" };
    return { from, to, value, input, seconds: blockTimestampDelay, blocks: blockNumberDelay };
  });
}

const foundryStep = v.object({
  sender: amount,
  target: v.nullish(whole),
  addr: v.nullish(whole),
  calldata: v.string(),
  value: amount,
  warp: amount,
  roll: amount,
});

/** A corpus entry is a list of steps, a saved invariant failure or best value holds one, and a saved fuzz failure is one step. */
function readFoundry(json: unknown): ForeignCall[] {
  const { call_sequence: failure, best_sequence: best } = json as Record<string, unknown>;
  const steps = Array.isArray(json) ? json : (failure ?? best ?? [json]);
  return v.parse(v.array(foundryStep), steps).map(({ sender, target, addr, calldata, value, warp, roll }) => ({
    from: sender,
    to: target ?? addr ?? 0n,
    input: { calldata },
    value,
    seconds: warp,
    blocks: roll,
  }));
}

export const CORPUS_FORMATS = {
  echidna: { folders: ["coverage", "reproducers"], read: readEchidna },
  medusa: { folders: ["call_sequences", "test_results"], read: readMedusa },
  foundry: { folders: [""], read: readFoundry },
};
