import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { typeErrors } from "../spec/support.ts";
import { cupel, fuzz, tempProject, writeFiles } from "../support/index.ts";

const SOURCE = `// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;
interface IToken { function decimals() external view returns (uint8); }
contract Pool {
    enum Side { Buy, Sell }
    struct Order { address maker; uint96 amount; bytes note; }
    uint256 public count;
    constructor(IToken token, uint256 feeBps) { require(token.decimals() > 0 && feeBps <= 10_000); }
    function place(Order[] calldata, Side _side, bool function_) external payable { count++; }
    receive() external payable {}
    function move(address to) external {}
    function move(uint256 s) external { assert(s != 123456789); }
}
contract Token { uint8 public decimals; constructor(string memory, uint8 decimals_) { decimals = decimals_; } }
contract Picky { constructor() { revert("never"); } function poke() external {} }
`;

test("the first spec type-checks, runs at once, and is never overwritten", async () => {
  const root = tempProject({ "src/Pool.sol": SOURCE, "test/Mock.sol": "contract Mock { function f() external {} }" });
  const { status, stdout, stderr } = await cupel(["init", root]);
  expect(status).toBe(0);
  expect(stdout + stderr).toContain("Picky is commented out: its constructor reverted with Error(never)");
  const path = join(root, "my-projét.cupel.ts");
  expect(readFileSync(path, "utf8")).toContain('s.deploy("Pool", token.address, 1000n)');
  expect(readFileSync(path, "utf8")).not.toContain("Mock");

  const { report } = await fuzz(path, ["--calls", "5000"]);
  expect(report.findings.map(({ name }) => name)).toEqual(["Pool.move(uint256).asserts"]);
  expect(report.handlers.filter(({ successes }) => successes === 0)).toEqual([]);
  expect(await typeErrors(root)).toBe("");

  writeFiles(root, { "my-projét.cupel.ts": "// mine" });
  rmSync(join(root, ".cupel"), { recursive: true });
  expect((await cupel(["init", root])).status).toBe(0);
  expect(readFileSync(path, "utf8")).toBe("// mine");
  expect(readFileSync(join(root, ".cupel/types.d.ts"), "utf8")).toContain('"Pool"');
});
