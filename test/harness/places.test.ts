import { expect, test } from "vitest";
import { fuzz, tempProject } from "../support/index.ts";

/** forge-std has wrapped the cheatcodes in both ways. */
const ASSERTS = `
interface Vm {
  function assertEq(uint256, uint256) external pure;
  function assertLt(uint256, uint256) external pure;
}
abstract contract Asserts {
  Vm private constant vm = Vm(address(uint160(uint256(keccak256("hevm cheat code")))));
  function assertEq(uint256 left, uint256 right) internal pure { vm.assertEq(left, right); }
  function assertLt(uint256 left, uint256 right) internal pure { if (left >= right) vm.assertLt(left, right); }
}`;

const HARNESS = `import {Asserts} from "../lib/std/src/Asserts.sol";
contract Handler is Asserts {
  uint256 public a;
  uint256 public b;
  function set(uint256 x, uint256 y) external { (a, b) = (x, y); }
  function equal(uint256 x, uint256 y) external {
    assertEq(x == 77 ? 1 : 0, 0); // fails
    assertEq(y == 99 ? 1 : 0, 0); // fails
    a = 0;
  }
  function bigA() external {
    assertLt(a, limit()); // fails
  }
  function bigB() external {
    assertLt(b, limit()); // fails
  }
  function limit() internal view returns (uint256) { return block.number > 0 ? 500 : 600; }
  function less(uint256 x, uint256 y, uint256 z) external {
    assertLt(x, 1000); // fails
    assertLt(y, 2000); // fails
    assertLt(z, 3000); // fails
    a = 0;
  }
}
contract Places is Asserts {
  Handler handler;
  function setUp() public { handler = new Handler(); }
  function invariant_small() public view {
    assertLt(handler.a(), 1234); // fails
    assertLt(handler.b(), 4321); // fails
  }
}`;

const FAILING_LINES = HARNESS.split("\n").flatMap((line, index) => (line.endsWith("// fails") ? [index + 1] : []));

function project(settings) {
  return tempProject({
    "foundry.toml": `[profile.default]\n${settings}\n`,
    "lib/std/src/Asserts.sol": ASSERTS,
    "test/Places.t.sol": HARNESS,
  });
}

test.each(["optimizer = false", "optimizer = true"])(
  "with %s, each unlabelled assertion is a finding of its own, at its own line",
  async (settings) => {
    const { report } = await fuzz(project(settings), ["--calls", "100000"]);
    expect(report.findings.map(({ place }) => place.line).sort((a, b) => a - b)).toEqual(FAILING_LINES);
  },
);

test("under the IR pipeline they are told apart too", async () => {
  const { report } = await fuzz(project("optimizer = true\nvia_ir = true"), ["--calls", "100000"]);
  expect(report.findings).toHaveLength(FAILING_LINES.length);
});
