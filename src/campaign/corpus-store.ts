/** The corpus on disk: one JSON file for each target, with calls by contract name and signature. */

import { createHash } from "node:crypto";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import * as v from "valibot";
import { InputError } from "../support/errors.ts";
import type { Json, StoredCall } from "../targets/subject.ts";

const FORMAT_VERSION = 1;

const digits = v.optional(v.pipe(v.string(), v.digits()));
const storedCall: v.GenericSchema<StoredCall> = v.looseObject({
  action: v.string(),
  args: v.array(v.custom<Json>(() => true)),
  sender: v.optional(v.string()),
  instance: v.optional(v.pipe(v.number(), v.integer())),
  value: digits,
  seconds: digits,
  blocks: digits,
  calls: v.optional(v.array(v.lazy(() => storedCall))),
});
const corpusFile = v.object({
  version: v.literal(FORMAT_VERSION, `this Cupel reads only version ${FORMAT_VERSION}`),
  sequences: v.array(v.array(storedCall)),
});

/** The hash keeps names apart that differ only in case or in characters that a file name cannot hold. */
export function corpusPath(directory: string, target: string): string {
  const hash = createHash("sha256").update(target).digest("hex").slice(0, 8);
  return join(directory, `${target.replace(/[^\w.-]+/g, "_").slice(0, 100)}-${hash}.json`);
}

/** Empty if nothing has been saved for the target. */
export async function loadCorpus(directory: string, target: string): Promise<StoredCall[][]> {
  const path = corpusPath(directory, target);
  const refuse = (cause: string): InputError =>
    new InputError(`Cannot read the corpus ${path}: ${cause}.\nMend the file, or move it away to start afresh.`);
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(await readFile(path)));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
    throw refuse((error as Error).message);
  }
  const parsed = v.safeParse(corpusFile, json, { abortEarly: true });
  if (parsed.success) return parsed.output.sequences;
  throw refuse(`at ${v.getDotPath(parsed.issues[0]) ?? "the top"}, ${parsed.issues[0].message}`);
}

/** Replaces the target's file atomically. Each sequence is one line, so that diffs stay readable. */
export async function saveCorpus(directory: string, target: string, sequences: readonly StoredCall[][]): Promise<void> {
  const path = corpusPath(directory, target);
  const lines = sequences.map((sequence) => JSON.stringify(sequence)).join(",\n");
  const text = `{"version":${FORMAT_VERSION},"target":${JSON.stringify(target)},"sequences":[\n${lines}\n]}\n`;
  const { default: writeFileAtomic } = await import("write-file-atomic");
  try {
    await mkdir(directory, { recursive: true });
    await writeFileAtomic(path, text);
  } catch (error) {
    throw new InputError(`Cannot save the corpus ${path}: ${(error as Error).message}.`);
  }
}
