/** The file format of a saved finding and of a regression case, which is a finding with an id. */

import { join } from "node:path";
import * as v from "valibot";
import { storedCallSchema } from "../campaign/corpus-store.ts";
import { type StoredFlags, storedEntries } from "../flags/schemas.ts";
import { writeSafely } from "../support/safe-write.ts";
import { readStoredJson } from "../support/stored-json.ts";
import type { StoredCall } from "../targets/subject.ts";
import { ID_PATTERN } from "./id.ts";

const FORMAT_VERSION = 1;
const SIGNATURE = /^\{\n {2}"version": \d+,\n {2}"target": /;
const MAX_MEGABYTES = 64;
const MAX_CALLS = 100_000;

const digits = v.pipe(v.string(), v.digits("expected a whole number in a string"));

/** What it takes to set a target up again as it was. Paths are relative to the project's root. */
export interface Setup extends StoredFlags {
  /** The folder or file that was fuzzed. */
  path: string;
  /** Foundry's profile. */
  profile?: string;
  /** The settings that came from `FOUNDRY_*` and the like, or from the user's global config, as such variables. */
  variables?: Record<string, string>;
}

/** It is equal for equal set-ups, whatever the order of their keys. */
export function setupKey(setup: Partial<Setup>): string {
  const sorted = (record: object): [string, unknown][] => Object.entries(record).sort(([a], [b]) => (a < b ? -1 : 1));
  const { variables, ...rest } = setup;
  return JSON.stringify([sorted(rest).filter(([, value]) => value !== undefined), variables && sorted(variables)]);
}

/** What a failure may depend on that no file can hold. A replay that lacks it proves nothing by passing. */
export interface RecordNeeds {
  /** The environment variables that the contracts or the spec read, and that were set. */
  variables?: string[];
  ffi?: boolean;
}

// It is strict, because a misspelt key would silently replay something else.
const setupSchema = v.strictObject({
  path: v.string(),
  profile: v.optional(v.string()),
  variables: v.optional(v.record(v.string(), v.string())),
  ...storedEntries(),
}) as v.GenericSchema<unknown, Setup>;

export interface FindingRecord {
  /** Only a regression case has one. */
  id?: string;
  target: string;
  name: string;
  message: string;
  /** `Failure.key` when it was found. Edits to the contracts may change it. */
  key: string;
  /** A property must still be declared when the record is replayed; a failure inside a call is declared nowhere. */
  kind: "property" | "call";
  setup: Setup;
  needs?: RecordNeeds;
  seed: string;
  iteration: number;
  sequence: StoredCall[];
  /** Other ways to the same failure. */
  variants?: { sequence: StoredCall[] }[];
}

/** The record once for each of its sequences, its own first. */
export function waysOf({ variants = [], ...record }: FindingRecord): FindingRecord[] {
  return [record, ...variants.map(({ sequence }) => ({ ...record, sequence }))];
}

const sequenceSchema = v.pipe(
  v.array(storedCallSchema),
  v.maxLength(MAX_CALLS, `over the limit of ${MAX_CALLS} calls`),
);

const recordSchema: v.GenericSchema<unknown, FindingRecord> = v.object({
  id: v.optional(v.pipe(v.string(), v.regex(ID_PATTERN, "expected an id such as REG-100"))),
  target: v.string(),
  name: v.string(),
  message: v.string(),
  key: v.string(),
  kind: v.picklist(["property", "call"]),
  setup: setupSchema,
  needs: v.optional(v.strictObject({ variables: v.optional(v.array(v.string())), ffi: v.optional(v.boolean()) })),
  seed: digits,
  iteration: v.pipe(v.number(), v.integer()),
  sequence: sequenceSchema,
  variants: v.optional(v.array(v.object({ sequence: sequenceSchema }))),
});

export function readRecord(path: string, noun: string, shownAs: string): Promise<FindingRecord> {
  const format = { noun, version: FORMAT_VERSION, maxMegabytes: MAX_MEGABYTES, schema: recordSchema };
  return readStoredJson(path, format, shownAs);
}

/** Each call is one line, so that the file reads as a script and diffs well. */
export function recordText({ id, sequence, variants = [], ...rest }: FindingRecord): string {
  const head = JSON.stringify({ version: FORMAT_VERSION, id, ...rest }, null, 2).slice(0, -"\n}".length);
  const list = (calls: readonly StoredCall[], margin: string): string =>
    `[${calls.map((call) => `\n${margin}  ${JSON.stringify(call)}`).join(",")}\n${margin}]`;
  const others = variants.map((variant) => `\n    {"sequence": ${list(variant.sequence, "    ")}}`);
  const tail = others.length > 0 ? `,\n  "variants": [${others.join(",")}\n  ]` : "";
  return `${head},\n  "sequence": ${list(sequence, "  ")}${tail}\n}\n`;
}

/** Replaces the file of a case that this run has pinned, and no other. */
export function rewriteCase(root: string, file: string, record: FindingRecord): Promise<void> {
  const signature = new RegExp(`^\\{\\n {2}"version": \\d+,\\n {2}"id": "${record.id}",`);
  return writeSafely({ root, path: join(root, file), signature }, recordText(record));
}

/** `file` is relative to the project's root. */
export function writeRecord(root: string, file: string, record: FindingRecord): Promise<void> {
  return writeSafely({ root, path: join(root, file), signature: SIGNATURE }, recordText(record));
}
