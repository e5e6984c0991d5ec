import { afterAll, beforeAll, expect, test } from "vitest";
import { type Anvil, startAnvil } from "../support/anvil.ts";
import { cupel, fuzz, tempProject } from "../support/index.ts";

const CELL = "0x0000000000000000000000000000000000123456";
const word = (value: number) => `0x${value.toString(16).padStart(64, "0")}`;

const root = tempProject({
  "Forked.t.sol": `
    pragma solidity ^0.8.24;
    import {Assertion} from "credible-std/Assertion.sol";
    import {CredibleTest} from "credible-std/CredibleTest.sol";
    import {AssertionSpec} from "credible-std/SpecRecorder.sol";
    interface Vm { function expectRevert(bytes calldata) external; }
    interface Cell { function set(uint256) external; }
    Cell constant cell = Cell(${CELL});

    contract Capped is Assertion {
      constructor() { registerAssertionSpec(AssertionSpec.Reshiram); }
      function triggers() external view override { registerStorageChangeTrigger(this.belowTheCap.selector); }
      function belowTheCap() external view {
        require(ph.loadStateAt(0, _preTx()) != 0 || ph.getTxObject().to != address(cell), "the fork is not seen");
        require(ph.loadStateAt(0, _postTx()) <= ph.loadStateAt(bytes32(uint256(1)), _preTx()), "past the cap");
      }
    }
    contract Setter { function set(uint8 value) external { cell.set(uint256(value) + 1); } }
    contract ForkedTest is CredibleTest {
      function testCap() external {
        cl.assertion(address(cell), type(Capped).creationCode, Capped.belowTheCap.selector);
        cell.set(9);
        cl.assertion(address(cell), type(Capped).creationCode, Capped.belowTheCap.selector);
        Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D).expectRevert("past the cap");
        cell.set(10);
      }
    }`,
});

let anvil: Anvil;
beforeAll(async () => {
  anvil = await startAnvil();
  // Stores its first argument in slot 0.
  await anvil.rpc("anvil_setCode", CELL, "0x60043560005500");
  await anvil.rpc("anvil_setStorageAt", CELL, word(0), word(7));
  await anvil.rpc("anvil_setStorageAt", CELL, word(1), word(9));
  await anvil.rpc("anvil_mine", 1);
});
afterAll(() => anvil.stop());

test("cl.assertion sees a forked chain", async () => {
  const { stdout, stderr } = await cupel(["test", root, "--fork", anvil.url]);
  expect(stdout, stderr).toContain("1 passed, 0 failed");
});

test("an assertion attaches to a forked contract by address", async () => {
  const flags = ["--contract", "Setter", "--assertion", `Capped@${CELL}`, "--fork", anvil.url, "--calls", "500"];
  const { report } = await fuzz(root, flags);
  expect(report.findings).toMatchObject([{ message: 'violated: Error("past the cap")', sequence: [{ args: ["9"] }] }]);
});
