/** Starts a campaign from what Echidna, Medusa or Foundry found. Their folders are only ever read. */

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { gunzipSync } from "node:zlib";
import type { AbiParameter } from "abitype";
import { fromHex, functionCoder, selectorOf } from "../../../chain/index.ts";
import type { Json, StoredCall, Subject } from "../../subject.ts";
import type { HarnessHandler } from "../calls/handlers.ts";
import type { OpenHarness } from "../open-harness.ts";
import type { PlannedHarness } from "../planner.ts";
import type { HarnessSubject } from "../subject.ts";
import { CORPUS_FORMATS, type ForeignCall } from "./corpus-formats.ts";

const MAX_FILE_BYTES = 64 * 2 ** 20;

export interface ForeignCorpora {
  sequences: StoredCall[][];
  notes: string[];
}

/** `subject` is the open plan. A file that cannot be read is passed over, as those tools do, and counted in the notes. */
export async function loadForeignCorpora({ corpora, plan }: PlannedHarness, subject: Subject): Promise<ForeignCorpora> {
  const { harness } = subject as HarnessSubject;
  const sequences: StoredCall[][] = [];
  const notes: string[] = [];
  for (const { tool, folder } of corpora) {
    const shown = (path: string): string => relative(plan.outside?.root ?? "", path);
    const unreadable: string[] = [];
    const earlier = sequences.length;
    const files = CORPUS_FORMATS[tool].folders.flatMap((part) => filesUnder(join(folder, part)));
    for (const file of files) {
      try {
        const sequence = adopt(harness, CORPUS_FORMATS[tool].read(readJson(file)));
        if (sequence.length > 0) sequences.push(sequence);
      } catch {
        unreadable.push(shown(file));
      }
    }
    if (files.length === 0) continue;
    notes.push(
      `${plan.name} starts from ${sequences.length - earlier} of the ${files.length} sequences in ${shown(folder)}.`,
    );
    const others = unreadable.length > 1 ? ` and ${unreadable.length - 1} more files` : "";
    if (unreadable.length > 0) notes.push(`${unreadable[0]}${others} could not be read as a corpus.`);
  }
  return { sequences, notes };
}

function filesUnder(folder: string): string[] {
  if (!existsSync(folder) || !statSync(folder).isDirectory()) return [];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.startsWith(".") && !entry.name.includes("metadata"))
    .map((entry) => join(entry.parentPath, entry.name))
    .sort();
}

function readJson(file: string): unknown {
  if (statSync(file).size > MAX_FILE_BYTES) throw new RangeError(`${file} is too large.`);
  const bytes = readFileSync(file);
  const plain = file.endsWith(".gz") ? gunzipSync(bytes, { maxOutputLength: MAX_FILE_BYTES }) : bytes;
  return JSON.parse(new TextDecoder().decode(plain));
}

/** Decoded ABI values and Medusa's JSON alike, in the form of stored calls. */
function jsonOf(parameter: AbiParameter, value: unknown): Json {
  const { type } = parameter;
  if (type.endsWith("]")) {
    return (value as unknown[]).map((member) => jsonOf({ ...parameter, type: type.replace(/\[\d*\]$/, "") }, member));
  }
  if ("components" in parameter) {
    const fields = value as Record<string | number, unknown>;
    return parameter.components.map((field, index) =>
      jsonOf(field, fields[Array.isArray(value) ? index : (field.name ?? "")]),
    );
  }
  if (type.startsWith("bytes")) return `0x${String(value).replace(/^0x/, "")}`;
  return typeof value === "bigint" ? String(value) : (value as Json);
}

function accepts(handler: HarnessHandler, input: NonNullable<ForeignCall["input"]>): boolean {
  // Old Medusa files give only the name.
  if ("signature" in input) return handler.signature === input.signature || handler.name === input.signature;
  if (input.calldata.length < 10) return handler.kind === (input.calldata === "0x" ? "receive" : "fallback");
  return handler.kind === "function" && handler.selector === selectorOf(fromHex(input.calldata.slice(0, 10)));
}

/** Calls that fit no handler are left out, but their time still passes. */
function adopt(
  { handlers, executor: { senders }, plan: { rules } }: OpenHarness,
  calls: readonly ForeignCall[],
): StoredCall[] {
  const stored: StoredCall[] = [];
  // Forge draws random senders. Each stands in for one of ours, the same throughout the sequence.
  const strangers: bigint[] = [];
  let seconds = 0n;
  let blocks = 0n;
  for (const { from, to, input, value, ...delay } of calls) {
    seconds += rules.maxSeconds > 0 ? delay.seconds : 0n;
    blocks += rules.maxBlocks > 0 ? delay.blocks : 0n;
    const instanceOf = ({ instances }: HarnessHandler): number =>
      instances.findIndex(({ address }) => BigInt(address) === to);
    const named = input ? handlers.filter((handler) => accepts(handler, input)) : [];
    // A selector that the target does not know reaches its fallback.
    const fallbacks = handlers.filter((handler) => handler.kind === "fallback" && instanceOf(handler) >= 0);
    const fitting = named.length === 0 && input && "calldata" in input ? fallbacks : named;
    const handler = fitting.find((candidate) => instanceOf(candidate) >= 0) ?? fitting[0];
    if (!input || !handler) continue;

    const { item } = handler;
    const values =
      "signature" in input ? input.args : item ? functionCoder(item).input.decode(fromHex(input.calldata)) : [];
    const known = senders.find(({ address }) => BigInt(address) === from);
    if (!known && !strangers.includes(from)) strangers.push(from);
    stored.push({
      action: handler.key,
      args:
        item?.inputs.map((parameter, index) => jsonOf(parameter, values[index])) ??
        ("calldata" in input && handler.kind === "fallback" ? [input.calldata] : []),
      sender: (known ?? senders[strangers.indexOf(from) % senders.length]).address,
      instance: Math.max(0, instanceOf(handler)),
      value: String(handler.takesEther ? value : 0n),
      seconds: String(seconds),
      blocks: String(blocks),
    });
    seconds = 0n;
    blocks = 0n;
  }
  return stored;
}
