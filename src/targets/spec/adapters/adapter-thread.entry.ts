/** Holds one adapter's object, on a thread that can be ended whatever the object is doing. */

import { Console } from "node:console";
import { writeSync } from "node:fs";
import { Writable } from "node:stream";
import type { SourcePlace } from "../../../chain/trace.ts";
import type { Bundle } from "../bundle.ts";
import { Refusal, SpecError } from "../core/errors.ts";
import { SpecScript } from "../script.ts";
import { type Adapter, declaredAdapters } from "./api.ts";
import { decodeOperation } from "./wire.ts";

export type AdapterAnswer =
  | { value: unknown }
  | { error: string; args: readonly unknown[] }
  | { fault: string; place?: SourcePlace }
  /** The spec is to blame, and not the object. */
  | { mistake: string };

let script: SpecScript;
let declared: Adapter<object>;
let subject: object;
/** With `copy`: the object as it was before each operation so far. */
const earlier: object[] = [];

// Standard output is the report's, and the thread that would pass text on is waiting for this one.
const standardError = new Writable({ write: (chunk, _, done) => done(void writeSync(2, chunk)) });
globalThis.console = new Console(standardError) as typeof console;

/** Returns why the adapter is missing, if it is. */
export async function open(path: string, bundle: Bundle, name: string): Promise<string | undefined> {
  script = new SpecScript(path, bundle);
  script.load();
  declared = declaredAdapters.get(name) as Adapter<object>;
  try {
    const made = await declared.create();
    if (made === undefined || made === null) return "it is not available";
    subject = made;
    return undefined;
  } catch (error) {
    const { code, message } = Object(error);
    if (code === "ERR_MODULE_NOT_FOUND" || code === "MODULE_NOT_FOUND") return String(message).split("\n")[0];
    throw script.blame(error);
  }
}

/** Goes back to the state after `length` operations, or with no length stays, and then applies these. */
export async function move(length: number | undefined, operations: readonly string[]): Promise<void> {
  if (length !== undefined) subject = declared.options.copy ? earlier.splice(length)[0] : await recreate();
  for (const operation of operations) await call(operation, true);
}

export async function moveAndCall(
  length: number | undefined,
  operations: readonly string[],
  operation: string,
  isKept: boolean,
): Promise<AdapterAnswer> {
  await move(length, operations);
  return call(operation, isKept);
}

async function recreate(): Promise<object> {
  const made = await declared.create();
  if (made && made !== subject) return made;
  throw script.blame(
    new SpecError(`The adapter ${declared.name} must make a fresh object each time, or be stateless.`),
  );
}

async function call(operation: string, isKept: boolean): Promise<AdapterAnswer> {
  const { copy, refusals } = declared.options;
  const [method, args] = decodeOperation(operation);
  if (isKept && copy) earlier.push(await copy(subject));
  if (!(method in subject)) return { mistake: `The adapter ${declared.name} has no member ${method}.` };
  try {
    const member = Reflect.get(subject, method);
    return { value: await (typeof member === "function" ? member.apply(subject, args) : member) };
  } catch (thrown) {
    if (thrown instanceof Refusal) return { error: thrown.error, args: thrown.args };
    if (thrown instanceof SpecError) return { mistake: thrown.message };
    const { name, code } = Object(thrown);
    const refusal = refusals?.find((listed) => listed === name || listed === code);
    if (refusal) return { error: `Error(${refusal})`, args: [] };
    return { fault: `threw ${String(thrown)}`, place: thrown instanceof Error ? script.placeOf(thrown) : undefined };
  }
}
