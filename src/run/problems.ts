/** Errors as a report holds them. */

import { homedir } from "node:os";
import { sep } from "node:path";
import type { Report, Run } from "../report/model.ts";
import { InputError } from "../support/errors.ts";

/** Bad input and a failing disk are told in a sentence. Anything else is Cupel's fault, and its stack is needed. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (error instanceof InputError || error.name === "InputError" || "syscall" in error) return error.message;
  return `Cupel itself failed, which is a bug to report: ${error.stack}`;
}

/** The same message on every machine. */
export function withoutRoot(message: string, root: string): string {
  const shorten = (text: string, folder: string, inside: string, itself: string): string =>
    folder.split(sep).filter(Boolean).length < 2
      ? text
      : text.replaceAll(folder + sep, inside).replaceAll(folder, itself);
  return shorten(shorten(message, root, "", "."), homedir(), `~${sep}`, "~");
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
