/** From a config file's text to checked values. No error quotes a line, since a line may hold an RPC key. */

import type { AnyNode } from "acorn";
import { parse as parseToml, TomlError } from "smol-toml";
import * as v from "valibot";
import { InputError } from "../../support/errors.ts";
import { parseInteger } from "../../support/numbers.ts";
import { cached, digest } from "../cache.ts";
import { lineAt, MIB, readText } from "../files.ts";
import { isTable, type Table, unreadKeys } from "./schema.ts";

export interface ConfigFile<T> {
  /** Relative to the project's root. */
  path: string;
  /** Only what the file sets: no defaults are filled in. */
  values: T;
  /** Dotted names of the keys that Cupel does not read, each once. */
  ignored: string[];
}

const MAX_CONFIG_BYTES = MIB;
const MAX_NESTING = 32;

export function readConfigText(path: string, name: string): string {
  const text = readText(path, name, MAX_CONFIG_BYTES);
  if (text.includes("\0")) throw new InputError(`${name} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}

export function fromToml(text: string, name: string): Table {
  try {
    return tidy(parseToml(text, { integersAsBigInt: true }), name) as Table;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const reason = error.message.split("\n")[0].replace("Invalid TOML document: ", "");
    throw new InputError(`${name}:${error.line}:${error.column}: ${reason}.`);
  }
}

/** The result is cached, since the YAML parser loads slowly. A file with a URL may hold a key, so it is not. */
export function fromYaml(text: string, name: string): Promise<unknown> {
  const parse = (): Promise<unknown> => parseYaml(text, name);
  return /rpc|api.?key|:\/\//i.test(text.replace(/^[ \t]*#.*/gm, ""))
    ? parse()
    : cached(`yaml-1-${digest(text)}`, parse);
}

async function parseYaml(text: string, name: string): Promise<unknown> {
  const { parseDocument, visit } = await import("yaml");
  const document = parseDocument(text, {
    uniqueKeys: false,
    merge: true,
    prettyErrors: false,
    logLevel: "silent",
  });
  const [problem] = document.errors;
  if (problem)
    throw new InputError(`${name}:${lineAt(text, problem.pos[0])}: ${problem.message.replace(/: .*/s, "")}.`);
  try {
    visit(document, {
      Scalar(_key, node): void {
        // As numbers, large ones would lose digits.
        if (typeof node.value === "number") node.value = node.source;
      },
    });
    return tidy(document.toJS() ?? {}, name);
  } catch (error) {
    // Aliases that are missing or that multiply without bound.
    throw error instanceof InputError ? error : new InputError(`${name}: ${(error as Error).message}.`);
  }
}

/** `JSON.parse` would round large integers, and does not always say where an error is. */
export async function fromJson(text: string, name: string): Promise<unknown> {
  const { parseExpressionAt } = await import("acorn");
  const fail = (offset: number, reason: string): never => {
    throw new InputError(`${name}:${lineAt(text, offset)}: ${reason}.`);
  };
  let root: ReturnType<typeof parseExpressionAt>;
  try {
    root = parseExpressionAt(text, 0, { ecmaVersion: "latest" });
  } catch (error) {
    return fail((error as { pos?: number }).pos ?? 0, "this is not valid JSON");
  }
  const trailing = text.slice(root.end).search(/\S/);
  if (trailing >= 0) fail(root.end + trailing, "there is text after the end of the JSON");
  const convert = (node: AnyNode | null): unknown => {
    if (node?.type === "ArrayExpression") return node.elements.map(convert);
    if (node?.type === "ObjectExpression") {
      return Object.fromEntries(
        node.properties.map((entry) =>
          entry.type === "Property"
            ? [entry.key.type === "Identifier" ? entry.key.name : convert(entry.key), convert(entry.value)]
            : fail(entry.start, "this is not a JSON value"),
        ),
      );
    }
    if (node?.type === "Literal") {
      return typeof node.value === "number" ? (parseInteger(node.raw ?? "") ?? node.value) : node.value;
    }
    const negated = node?.type === "UnaryExpression" && node.operator === "-" ? convert(node.argument) : undefined;
    if (typeof negated === "bigint" || typeof negated === "number") return -negated;
    return fail(node?.start ?? 0, "this is not a JSON value");
  };
  return tidy(convert(root), name);
}

/** A key set to null counts as unset. */
function tidy(value: unknown, name: string, depth = 0): unknown {
  if (depth > MAX_NESTING) throw new InputError(`${name} nests more than ${MAX_NESTING} levels deep.`);
  if (Array.isArray(value)) return value.map((item) => tidy(item, name, depth + 1));
  if (!isTable(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(entries.map(([key, item]) => [key, tidy(item, name, depth + 1)]));
}

export function check<T>(schema: v.GenericSchema<unknown, T>, value: unknown, path: string, text = ""): ConfigFile<T> {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return { path, values: result.output, ignored: unreadKeys(schema, value) };
  const [issue] = result.issues;
  const keys = issue.path?.map((step) => step.key) ?? [];
  const key = keys
    .map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`))
    .join("")
    .slice(1);
  const line = lineOfKey(text, keys);
  throw new InputError(
    `${path}${line ? `:${line}` : ""}: ${key || "the file"} must be ${issue.message}, but is ${describe(issue.input)}.`,
  );
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return "a list";
  if (isTable(value)) return "a table";
  if (typeof value !== "string") return String(value ?? "empty");
  if (/^-?[\d.]{1,80}$/.test(value)) return value;
  return value.includes("://") ? "a URL" : JSON.stringify(value.slice(0, 80));
}

/** In all three formats, a nested key is written after the key that holds it. */
function lineOfKey(text: string, keys: unknown[]): number | undefined {
  const words = text.matchAll(/^[ \t]*#.*|(?<![\w-])([\w-]+)(?=["']?[ \t]*[:=.\]])/gm);
  const plain = (key: string): string => key.replace(/[-_]/g, "").toLowerCase();
  const wanted = keys.filter((key) => typeof key === "string").map(plain);
  for (const word of words) {
    if (word[1] === undefined || plain(word[1]) !== wanted[0]) continue;
    wanted.shift();
    if (wanted.length === 0) return lineAt(text, word.index);
  }
  return undefined;
}
