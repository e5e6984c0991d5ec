/** Errors as a report holds them. */

import { homedir } from "node:os";
import { basename, dirname, isAbsolute, parse, sep } from "node:path";
import type { Report, Run } from "../report/model.ts";
import { InputError } from "../support/errors.ts";

/** Bad input and a failing disk are told in a sentence. Anything else is Cupel's fault, and its stack is needed. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof InputError || error.name === "InputError" || "syscall" in error) return error.message;
  return `Cupel itself failed, which is a bug to report: ${error.stack}`;
}

function shortened(text: string, folder: string, inside: string, itself: string): string {
  if (folder === parse(folder).root) return text;
  const literal = folder.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const whole = new RegExp(`(?<![\\w.-])${literal}(?:([\\\\/])|(?![\\w-]))`, "g");
  return text.replace(whole, (_, separator) => (separator ? inside : itself));
}

/** A report holds no path of this machine. */
export function withoutRoot(message: string, root: string): string {
  return shortened(shortened(message, root, "", basename(root)), homedir(), `~${sep}`, "~");
}

/** Paths that flags gave may lie anywhere, so errors name them by their last part. */
export function shortenPaths({ report }: Run, given: readonly (string | undefined)[]): void {
  for (const path of given) {
    if (path === undefined || !isAbsolute(path)) continue;
    for (const error of report.errors)
      error.message = shortened(error.message, dirname(path), "", basename(dirname(path)));
  }
}

export function addError({ report, root }: Run, error: unknown, target?: string): void {
  const message = withoutRoot(messageOf(error), root);
  if (report.errors.some((other) => other.message === message && other.target === target)) return;
  report.errors.push({ message, target });
}

/** An error outranks a finding: part of what was asked for did not run, and 1 would say that all of it did. */
export function statusOf({ errors, findings }: Report): Report["status"] {
  return errors.length > 0 ? "error" : findings.length > 0 ? "failed" : "passed";
}
