import { randomUUID } from "node:crypto";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/**
 * Replaces a file, making its folder. Whatever happens, the path holds the old text or all of the new.
 * The npm packages for this make one `write` call, and so take a full disk's short write for success.
 */
export async function writeAtomically(path: string, text: string | Uint8Array): Promise<void> {
  const draft = join(dirname(path), `.${randomUUID()}.tmp`);
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(draft, text, { flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    // The draft's name would mean nothing to the user.
    if (error instanceof Error) error.message = error.message.replaceAll(draft, path);
    throw error;
  }
}
