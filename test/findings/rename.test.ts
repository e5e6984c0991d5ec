import { readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { writeAtomically } from "../../src/support/atomic-write.ts";
import { tempProject } from "../support/index.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original<typeof import("node:fs")>();
  return { ...fs, renameSync: vi.fn(fs.renameSync) };
});

function failRenames(code: string, times: number) {
  for (let count = 0; count < times; count++) {
    vi.mocked(renameSync).mockImplementationOnce(() => {
      throw Object.assign(new Error(code), { code });
    });
  }
}

test("a rename is tried again while the file is held, as by a scanner on Windows, and not for other errors", async () => {
  const root = tempProject({ "a.txt": "old" });
  const path = join(root, "a.txt");
  failRenames("EPERM", 2);
  await writeAtomically(path, "new");
  failRenames("ENOSPC", 1);
  await expect(writeAtomically(path, "newer")).rejects.toThrow("ENOSPC");
  expect([readdirSync(root), readFileSync(path, "utf8")]).toEqual([["a.txt"], "new"]);
});
