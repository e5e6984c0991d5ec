/** Reads the JSON files that Cupel writes and people edit: findings, regression cases and corpora. */

import { readFile, stat } from "node:fs/promises";
import * as v from "valibot";
import { InputError } from "./errors.ts";

const MAX_DEPTH = 200;

export interface StoredFormat<T> {
  /** What errors call the file, as in "regression case". */
  noun: string;
  version: number;
  maxMegabytes: number;
  schema: v.GenericSchema<unknown, T>;
}

/** Throws an `InputError` that names the file as `shownAs`, and the line or key. */
export async function readStoredJson<T>(path: string, format: StoredFormat<T>, shownAs: string = path): Promise<T> {
  const refuse = (cause: string): InputError => new InputError(`Cannot read the ${format.noun} ${shownAs}: ${cause}.`);
  const refuseAccess = (error: Error): never => {
    throw refuse(error.message.split(",")[0]);
  };
  const file = await stat(path).catch(refuseAccess);
  if (!file.isFile()) throw refuse("it is not a file");
  if (file.size > format.maxMegabytes * 2 ** 20) throw refuse(`it is over the limit of ${format.maxMegabytes} MB`);
  const text = new TextDecoder().decode(await readFile(path).catch(refuseAccess));
  if (nestsTooDeeply(text)) throw refuse(`it nests deeper than the limit of ${MAX_DEPTH} levels`);

  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    throw refuse(await describeSyntaxError(text));
  }
  if (!v.is(v.object({ version: v.number() }), json)) throw refuse('it has no "version" number');
  if (json.version !== format.version) {
    throw refuse(`its format is version ${json.version}, and this Cupel reads version ${format.version}`);
  }
  const parsed = v.safeParse(format.schema, json, { abortEarly: true });
  if (parsed.success) return parsed.output;
  const [issue] = parsed.issues;
  const place = `"${v.getDotPath(issue)}"`;
  if (issue.input === undefined) throw refuse(`${place} is missing`);
  throw refuse(
    issue.expected === "never" ? `${place} is not a known key` : `at ${place}: ${issue.message.slice(0, 200)}`,
  );
}

function nestsTooDeeply(text: string): boolean {
  let depth = 0;
  let inString = false;
  for (let index = 0; index < text.length && depth <= MAX_DEPTH; index++) {
    const character = text[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === "\\" ? 1 : 0;
    else if (character === "[" || character === "{") depth++;
    else if (character === "]" || character === "}") depth = Math.max(0, depth - 1);
  }
  return depth > MAX_DEPTH;
}

/** `JSON.parse` often gives no position, so a slower parser is asked for it. */
async function describeSyntaxError(text: string): Promise<string> {
  const { printParseErrorCode, visit } = await import("jsonc-parser");
  let description = "it is not valid JSON";
  try {
    const onError = (code: number, _offset: number, _length: number, line: number, column: number): never => {
      const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
      description += ` at line ${line + 1}, column ${column + 1} (${cause.toLowerCase()})`;
      throw new SyntaxError(description);
    };
    visit(text, { onError }, { disallowComments: true });
  } catch {
    // Thrown above, to stop at the first error.
  }
  return description;
}
