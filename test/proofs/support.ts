import { fuzz, tempProject, writeFiles } from "../support/index.ts";

const IMPORTS = 'import { adapter, encode, equal, keccak256, MAX_UINT256, range, refuse, spec } from "cupel";';

/** A project with the Door contract, deployed with that flaw. */
export function doorProject(flaw: string, body: string): string {
  const root = tempProject("test/proofs/fixtures/door");
  writeFiles(root, {
    "door.cupel.ts": `${IMPORTS}
export default spec("door", (s) => {
  const [alice, bob] = s.actors("alice", "bob"), door = s.deploy("Door", "${flaw}");
  ${body}
});`,
  });
  return root;
}

export function fuzzDoor(flaw: string, body: string, args = ["--calls", "300"]) {
  return fuzz(doorProject(flaw, body), args);
}

/** A project with no contract. `head` comes before the spec, from the second line on. */
export function plainProject(head: string, body: string): string {
  return tempProject({ "plain.cupel.ts": `${IMPORTS}\n${head}\nexport default spec("plain", (s) => {\n${body}\n});` });
}

export function texts(finding: { sequence: { text: string }[] }): string[] {
  return finding.sequence.map(({ text }) => text);
}
