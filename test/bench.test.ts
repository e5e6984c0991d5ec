import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prepareForge } from "../bench/support/forge.ts";
import { tempProject } from "./support/index.ts";

test.each([
  ["its config", "ffi = true", ""],
  ["a comment", "", "/// forge-config: default.ffi = true"],
])("the benchmark does not start forge on a project that turns on FFI in %s", async (_, setting, comment) => {
  const root = tempProject({
    "foundry.toml": `[profile.default]\n${setting}\n`,
    "test/Touch.t.sol": `interface Vm { function ffi(string[] calldata) external returns (bytes memory); }
      ${comment}
      contract TouchTest {
        function setUp() public {
          string[] memory words = new string[](2);
          (words[0], words[1]) = ("touch", "touched");
          Vm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D).ffi(words);
        }
        function invariant_holds() public {}
      }`,
  });
  await expect(prepareForge({ root, contract: "TouchTest", file: "test/Touch.t.sol" })).rejects.toThrow("turns on ffi");
  expect(existsSync(join(root, "touched"))).toBe(false);
});
