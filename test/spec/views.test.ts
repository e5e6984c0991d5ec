import { expect, test } from "vitest";
import { fuzz, tempProject } from "../support/index.ts";
import { specText } from "./support.ts";

const STORE = `pragma solidity ^0.8.0;
contract Store { mapping(uint256 => uint256) public cells; function bump(uint256 key) external { cells[key]++; } }`;

// The model alone decides which view the invariant makes, and the chain alone what that view says.
test("an invariant that runs again sees both a new argument from the model and a new answer from the chain", async () => {
  const body = `const model = s.model({ key: 0n });
  s.handler("look").call(() => store.bump(9n)).update(() => { model.key = (model.key + 1n) % 3n; });
  s.handler("bump").inputs({ key: [1n, 2n] }).call(({ key }) => store.bump(key));
  s.invariant("ONE: The cell in view is small", () => store.cells(0n) === 0n && (model.key !== 1n || store.cells(model.key) < 3n));
  s.invariant("TWO: The last cell is small", () => store.cells(model.key) < 4n || model.key !== 2n);`;
  const root = tempProject({ "foundry.toml": "", "src/Store.sol": STORE, "store.cupel.ts": specText(body) });
  const { report } = await fuzz(root, ["--calls", "1000"]);
  expect(report.findings.map(({ name, sequence }) => [name, sequence.length]).sort()).toEqual([
    ["ONE", 4],
    ["TWO", 6],
  ]);
});
