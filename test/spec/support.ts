import { join } from "node:path";
import { fuzz, repository, start, tempProject, writeFiles } from "../support/index.ts";

/** The line of the spec on which `body` starts. */
export const FIRST_LINE = 4;

export function specText(body: string, options = '"store"'): string {
  return `import { ANY, arbitrary, encode, encodeCall, equal, keccak256, range, spec, ZERO_ADDRESS } from "cupel";
export default spec(${options}, (s) => {
  const [alice, bob] = s.actors("alice", "bob"), store = s.deploy("Store");
  ${body}
});
`;
}

/** The path of a spec with that body, in a project with the Store contract. */
export function storeSpec(body: string, options?: string): string {
  const root = tempProject("test/spec/fixtures/store");
  writeFiles(root, { "store.cupel.ts": specText(body, options) });
  return join(root, "store.cupel.ts");
}

export function fuzzStore(body: string, args = ["--calls", "500"]) {
  return fuzz(storeSpec(body), args);
}

export async function tsc(...args: string[]): Promise<string> {
  const { stdout, stderr } = await start(join(repository, "node_modules/.bin/tsc"), args).exited;
  return stdout + stderr;
}

/** Checks a project's specs against the types that a run wrote, and by default against Cupel's sources. */
export function typeErrors(root: string, declarations?: string): Promise<string> {
  const paths = { cupel: [declarations ?? join(repository, "src/targets/spec/api/index.ts")] };
  const compilerOptions = { paths, types: ["node"], skipLibCheck: !declarations };
  writeFiles(root, { "tsconfig.json": JSON.stringify({ extends: "./.cupel/tsconfig.json", compilerOptions }) });
  return tsc("-p", root);
}
