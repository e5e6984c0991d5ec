/** The corpus on disk: one JSON file for each target, with calls by contract name and signature. */

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { writeAtomically } from "../support/atomic-write.ts";
import { InputError } from "../support/errors.ts";
import { readStoredJson } from "../support/stored-json.ts";
import type { Json, StoredCall } from "../targets/subject.ts";

const FORMAT_VERSION = 1;

/** In place of its digits, a number may have the name of a secret. */
const digits = v.optional(
  v.pipe(v.string(), v.regex(/^(\d+|\{\{decimal .+\}\})$/, "expected a whole number in a string")),
);
export const storedCallSchema: v.GenericSchema<StoredCall> = v.strictObject({
  action: v.string(),
  args: v.array(v.custom<Json>(() => true)),
  sender: v.optional(v.string()),
  instance: v.optional(v.pipe(v.number(), v.integer())),
  value: digits,
  seconds: digits,
  blocks: digits,
  gasPrice: digits,
  secrets: v.optional(v.array(v.string())),
  calls: v.optional(v.array(v.lazy(() => storedCallSchema))),
});
const corpusFormat = {
  noun: "corpus",
  version: FORMAT_VERSION,
  maxMegabytes: 500,
  schema: v.object({ sequences: v.array(v.array(storedCallSchema)) }),
};

/** The hash keeps names apart that differ only in case or in characters that a file name cannot hold. */
export function corpusPath(directory: string, target: string): string {
  const hash = createHash("sha256").update(target).digest("hex").slice(0, 8);
  return join(directory, `${target.replace(/[^\w.-]+/g, "_").slice(0, 100)}-${hash}.json`);
}

/** Empty if nothing has been saved for the target. */
export async function loadCorpus(directory: string, target: string): Promise<StoredCall[][]> {
  const path = corpusPath(directory, target);
  return existsSync(path) ? (await readStoredJson(path, corpusFormat)).sequences : [];
}

/** Replaces the target's file atomically. Each sequence is one line, so that diffs stay readable. */
export async function saveCorpus(directory: string, target: string, sequences: readonly StoredCall[][]): Promise<void> {
  const path = corpusPath(directory, target);
  const lines = sequences.map((sequence) => JSON.stringify(sequence)).join(",\n");
  const text = `{"version":${FORMAT_VERSION},"target":${JSON.stringify(target)},"sequences":[\n${lines}\n]}\n`;
  try {
    await writeAtomically(path, text);
  } catch (error) {
    throw new InputError(`Cannot save the corpus ${path}: ${(error as Error).message}.`);
  }
}
