/** A spec is a program that runs with the user's rights, so a checkout's specs run only when the user means them to. */

import { createHash } from "node:crypto";
import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { RunListener } from "../report/listener.ts";
import { writeAtomically } from "../support/atomic-write.ts";
import { InputError } from "../support/errors.ts";
import { packageFile } from "../support/package-files.ts";
import { isInside } from "../support/paths.ts";

export interface TrustOptions {
  /** The path that the user gave the command. A spec that is named there is trusted. */
  named?: string;
  /** A program that calls Cupel has chosen what it runs. */
  isCalledFromCode?: boolean;
  listener?: RunListener;
}

/**
 * An approval is a file in the user's own settings. It outlasts edits to the spec. The folder's inode is part of its
 * name, so that it does not pass to another checkout that is moved to the same path.
 */
function approvalPath(root: string, spec: string): string {
  const identity = JSON.stringify([realpathSync(join(root, spec)), String(statSync(root, { bigint: true }).ino)]);
  const settings = process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
  return resolve(settings, "cupel", "trusted", createHash("sha256").update(identity).digest("hex").slice(0, 32));
}

/** `spec` is relative to the root. Gives false if the user's settings cannot be written. */
export function approveSpec(root: string, spec: string): Promise<boolean> {
  return writeAtomically(approvalPath(root, spec), `${realpathSync(join(root, spec))}\n`).then(
    () => true,
    () => false,
  );
}

function isTrusted(root: string, spec: string, { named, isCalledFromCode }: TrustOptions): boolean {
  if (isCalledFromCode || process.env.CUPEL_TRUST === "1") return true;
  const file = realpathSync(join(root, spec));
  if (named !== undefined && existsSync(named) && realpathSync(named) === file) return true;
  // The project's `node_modules` is not resolved, since a checkout could make it a link to any Cupel.
  const cupel = dirname(realpathSync(packageFile("package.json")));
  if (isInside(cupel, join(realpathSync(root), "node_modules")) || isInside(file, join(cupel, "examples"))) return true;
  return existsSync(approvalPath(root, spec));
}

/** Asks on a terminal where it must. Throws `InputError` for a spec that is not to run. */
export async function requireTrust(root: string, spec: string, options: TrustOptions): Promise<void> {
  if (isTrusted(root, spec, options)) return;
  const { listener } = options;
  const question = `${spec} is a program, and would run with your rights. Trust it from now on?`;
  if (!(await listener?.confirm(question))) {
    throw new InputError(
      `The spec ${spec} was not run, since it is a program that you have not approved.\n` +
        "Read it. Then name it on the command line, approve it on a terminal, or set CUPEL_TRUST=1.",
    );
  }
  if (!(await approveSpec(root, spec)))
    listener?.warn("The approval could not be saved, so it holds for this run only.");
}
