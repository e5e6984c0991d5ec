import { expect, test } from "vitest";
import { cupelBin, start, tempProject } from "../support/index.ts";

test.runIf(process.platform === "linux")(
  "a limit on address space stops neither the build nor the threads",
  async () => {
    const root = tempProject({
      "cupel.toml": "",
      "H.sol": `pragma solidity ^0.8.20;
      contract H { uint s; function add(uint8 x) external { s += x; } function property_small() external view returns (bool) { return s < 300; } }`,
    });
    const command = [process.execPath, cupelBin, "fuzz", root, "--workers", "2", "--calls", "20000"];
    const limited = 'ulimit -v 8000000; CUPEL_CACHE_DIR="$0/.cache" exec "$@"';
    const { status, stdout } = await start("sh", ["-c", limited, root, ...command]).exited;
    expect([status, stdout]).toEqual([1, expect.stringContaining("property_small")]);
  },
);

test("tests run on the hardfork that foundry.toml names", async () => {
  const root = tempProject({
    "foundry.toml": '[profile.default]\nevm_version = "paris"\n',
    "test/T.t.sol": `pragma solidity ^0.8.0;
      contract T { function test_noBls() public { (bool ok,) = address(0x0b).call{gas: 100000}(hex"01"); require(ok); } }`,
  });
  const { status, stdout } = await start(process.execPath, [cupelBin, "test", root]).exited;
  expect([status, stdout]).toEqual([0, expect.stringContaining("1 passed")]);
});
