import { randomUUID } from "node:crypto";
import { renameSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/** On Windows, a scanner or another process that has the file open makes a rename fail for a moment with these. */
const PASSING_ERRORS = ["EPERM", "EACCES", "EBUSY"];
/** The waits between tries, in milliseconds. They add up to about five seconds on Windows. */
const RETRY_WAITS = process.platform === "win32" ? [10, 20, 50, 100, 200, 400, 800, 1500, 2000] : [10, 20, 50];

/** Renames a file or a folder, and tries again while something else holds it. */
export function renamePatiently(from: string, to: string): void {
  for (const wait of RETRY_WAITS) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      if (!PASSING_ERRORS.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, wait);
    }
  }
  renameSync(from, to);
}

/**
 * Replaces a file, making its folder. Whatever happens, the path holds the old text or all of the new. It asks no
 * questions, so it is for Cupel's own folders outside projects; `safe-write.ts` is for all else.
 *
 * The npm packages for this make one `write` call, and so take a full disk's short write for success.
 */
export async function writeAtomically(path: string, text: string | Uint8Array | Uint8Array[]): Promise<void> {
  const draft = join(dirname(path), `.${randomUUID()}.tmp`);
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(draft, text, { flush: true });
    renamePatiently(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    // The draft's name would mean nothing to the user.
    if (error instanceof Error) error.message = error.message.replaceAll(draft, path);
    throw error;
  }
}
