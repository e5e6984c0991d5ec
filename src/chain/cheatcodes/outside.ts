/**
 * The only door from cheatcodes to the machine. Each answer is kept, so that a run sees one value throughout and a
 * worker without the project can be given the same.
 */

import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, normalize, relative, resolve, sep } from "node:path";
import { parseDotEnv, readEnvironment } from "../../project/environment.ts";
import { plainText } from "../../project/files.ts";
import { InputError } from "../../support/errors.ts";
import { fromHex, toHex } from "../bytes.ts";
import { CheatError, ensure } from "./errors.ts";
import type { OutsideAccess, OutsideAnswers } from "./options.ts";

export type EntryKind = "file" | "directory";

export interface CommandResult {
  exitCode: number;
  stdout: Uint8Array;
  stderr: Uint8Array;
}

const MAX_FILE_BYTES = 32 * 2 ** 20;
/** Fuzzed names and paths must not fill the memory. */
const MAX_ANSWERS = 10_000;
const VARIABLE = "the environment variable ";
const DOT_ENV_FILE = /^the file (.*\/)?\.env(\.\w+)?$/;
export const URL_PATTERN = /\b(?:https?|wss?):\/\/[^\s"']+/gi;

function leaves(root: string, path: string): boolean {
  const way = relative(root, path);
  return way === ".." || way.startsWith(`..${sep}`) || isAbsolute(way);
}

function outsideError(path: string, access = "read"): CheatError {
  return new CheatError(
    `the path ${path} is not allowed to be accessed for ${access} operations: it leaves the project`,
  );
}

/** Follows links one part at a time, so that nothing is learned of what lies beyond one that leaves the project. */
function confine(projectRoot: string, path: string): string | undefined {
  const root = realpathSync(projectRoot);
  let real = root;
  for (const part of path.split("/")) {
    const next = join(real, part);
    if (!statSync(real).isDirectory() || !lstatSync(next, { throwIfNoEntry: false })) return undefined;
    if (!existsSync(next)) throw outsideError(path);
    real = realpathSync(next);
    if (leaves(root, real)) throw outsideError(path);
  }
  return real;
}

export class Outside {
  readonly answers: OutsideAnswers;
  readonly #root: string | undefined;
  readonly #ffi: boolean;
  #count = 0;

  constructor({ root, ffi, answers }: OutsideAccess) {
    this.answers = { ...answers };
    this.#root = root;
    this.#ffi = ffi === true;
  }

  get runsCommands(): boolean {
    return this.#ffi;
  }

  /** From the process, or else from the project's `.env`. */
  variable(name: string): string | null {
    return this.#ask(VARIABLE + name, (root) => readEnvironment(root)[name] ?? null);
  }

  /** The variables that have been asked for and are set. Reading `.env` as a file counts as asking for all of its own. */
  variablesRead(): Record<string, string> {
    const read: Record<string, string> = {};
    for (const [question, answer] of Object.entries(this.answers)) {
      if (!("value" in answer) || typeof answer.value !== "string") continue;
      if (question.startsWith(VARIABLE)) read[question.slice(VARIABLE.length)] = answer.value;
      else if (DOT_ENV_FILE.test(question)) Object.assign(read, parseDotEnv(plainText(fromHex(answer.value)), {}));
    }
    return read;
  }

  /** A path as it is known inside the project, with forward slashes. Throws for one that leaves it. */
  within(path: string, access: "read" | "write" = "read"): string {
    const inside = isAbsolute(path) ? this.#ask(`the path ${path}`, (root) => relative(resolve(root), path)) : path;
    const clean = normalize(inside).replaceAll(sep, "/").replace(/\/$/, "");
    if (path.includes("\0") || isAbsolute(clean) || clean === ".." || clean.startsWith("../"))
      throw outsideError(path, access);
    return clean;
  }

  /** This and the next two take what `within` returned. */
  kind(path: string): EntryKind | null {
    return this.#ask(`the kind of ${path}`, (root) => {
      const real = confine(root, path);
      return real ? (statSync(real).isDirectory() ? "directory" : "file") : null;
    });
  }

  /** In hex. */
  file(path: string): string {
    return this.#ask(`the file ${path}`, (root) => {
      const real = this.#readable(root, path);
      ensure(real !== undefined, `failed to open file "${path}": there is no such file`);
      return toHex(readFileSync(real));
    });
  }

  directory(path: string): { name: string; isDir: boolean; isSymlink: boolean }[] {
    return this.#ask(`the directory ${path}`, (root) => {
      const real = confine(root, path);
      ensure(real !== undefined, `there is no directory "${path}"`);
      return readdirSync(real, { withFileTypes: true })
        .map((entry) => ({ name: entry.name, isDir: entry.isDirectory(), isSymlink: entry.isSymbolicLink() }))
        .sort((a, b) => (a.name < b.name ? -1 : 1));
    });
  }

  /** What a symbolic link holds. Only one that stays inside the project is read. */
  link(path: string): string {
    return this.#ask(`the link ${path}`, (root) => {
      ensure(confine(root, path) !== undefined, `there is nothing at "${path}"`);
      return readlinkSync(join(root, path));
    });
  }

  /** Never answered from memory: a command may be run for what it does. */
  run([command, ...args]: readonly string[]): CommandResult {
    ensure(this.#ffi, "FFI is disabled; add the `--ffi` flag to allow tests to call external commands");
    ensure(Boolean(command) && ![command, ...args].join().includes("\0"), "the command is empty, or holds a zero byte");
    const result = spawnSync(command, args, { cwd: this.#project("a command"), maxBuffer: MAX_FILE_BYTES });
    ensure(!result.error, `failed to execute ${command}: ${result.error?.message}`);
    return { exitCode: result.status ?? -1, stdout: result.stdout, stderr: result.stderr };
  }

  /** Text without the URLs that came from environment variables, which often hold a key. */
  conceal(text: string): string {
    return text.replace(URL_PATTERN, (url) => {
      const isSecret = ([question, answer]: [string, OutsideAnswers[string]]): boolean =>
        question.startsWith("the environment") &&
        "value" in answer &&
        (String(answer.value).match(URL_PATTERN) ?? []).some((secret) => url.includes(secret));
      return Object.entries(this.answers).some(isSecret) ? "<url>" : url;
    });
  }

  /** Not a pipe or a device, which could block for ever. */
  #readable(root: string, path: string): string | undefined {
    const real = confine(root, path);
    if (!real || !statSync(real).isFile()) return undefined;
    ensure(
      statSync(real).size <= MAX_FILE_BYTES,
      `"${path}" is larger than the limit of ${MAX_FILE_BYTES / 2 ** 20} MB`,
    );
    return real;
  }

  #project(question: string): string {
    if (this.#root !== undefined) return this.#root;
    throw new InputError(
      `A cheatcode asked for ${question}, which this worker may not read. Read it during set-up, or run without a queue.`,
    );
  }

  #ask<Value>(question: string, read: (root: string) => Value): Value {
    let answer = this.answers[question];
    if (!answer) {
      const root = this.#project(question);
      try {
        answer = { value: read(root) };
      } catch (error) {
        // The system's own message would hold an absolute path.
        const { code } = error as NodeJS.ErrnoException;
        if (!(error instanceof CheatError) && !code) throw error;
        answer = { error: error instanceof CheatError ? error.message : `cannot read ${question}: ${code}` };
      }
      if (this.#count++ < MAX_ANSWERS) this.answers[question] = answer;
    }
    if ("error" in answer) throw new CheatError(answer.error);
    return answer.value as Value;
  }
}
