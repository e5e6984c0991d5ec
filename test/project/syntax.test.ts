import { expect, test } from "vitest";
import { CompileError, findArtifact, openProject, readSyntaxTrees, sourceIndexOf } from "../../src/project/index.ts";
import { tempProject } from "../support/project.ts";
import { build, HEADER } from "./support.ts";

test.each(["0.4.26", "^0.8.0"])("the index of a source under solc %s counts characters", async (version) => {
  const isOld = version === "0.4.26";
  const text = `pragma solidity ${version};
    // é 🙂 if (a < b)
    contract A {
      bool open; enum E { X }
      modifier only() { require(open && msg.sender != address(0) /* é */, "shut"); _; }
      constructor() ${isOld ? "public" : ""} {}
      function f(uint256 x) public only returns (uint256) {
        if (x >= 7) revert("no");
        assert(x < 9);
        assembly { if lt(x, 2) { revert(0, 0) } }
        return open ? 1 : 2;
      }
    }`;
  const index = sourceIndexOf(await build(tempProject({ "A.sol": text })), "A.sol");
  const at = ({ start, end }) => text.slice(start, end);
  expect(index.functions.map((entry) => [entry.name, entry.line, entry.modifiers, text[entry.bodyStart]])).toEqual([
    ["only", 5, [], "{"],
    ["constructor", 6, [], "{"],
    ["f", 7, ["only"], "{"],
  ]);
  expect(index.branches.map(({ kind, condition }) => `${kind}: ${at(condition)}`)).toEqual([
    "require: open && msg.sender != address(0)",
    "&&: open",
    "if: x >= 7",
    "assert: x < 9",
    ...(isOld ? [] : ["assembly if: lt(x, 2)"]),
    "?: open",
  ]);
  expect(index.comparisons[1].operands.map(at)).toEqual(["x", "7"]);
  expect(index.comparisons.map(({ operator }) => operator)).toEqual(["!=", ">=", "<", ...(isOld ? [] : ["lt"])]);
  expect(index.reverts.map(at)).toEqual(['revert("no")', ...(isOld ? [] : ["revert(0, 0)"])]);
  expect(index.flags.map(at)).toEqual(["open", "open"]);
  expect(index.types).toEqual([{ name: "E", kind: "enum", contract: "A" }]);
  expect(index.members).toEqual(["sender"]);
});

test("a build takes an overlay and other settings, and leaves the next one as it was", async () => {
  const root = tempProject({ "A.sol": `${HEADER}contract A { function f() public {} }` });
  const overlay = {
    "A.sol": `${HEADER}import "./new/B.sol"; contract A is B {}`,
    "new/B.sol": `${HEADER}contract B { function g() public {} }`,
  };
  const changed = await build(root, { overlay, settings: { optimizer: { enabled: true } } });
  expect([findArtifact(changed, "A").abi[0].name, changed.units[0].optimized]).toEqual(["g", true]);
  const plain = await build(root);
  expect([findArtifact(plain, "A").abi[0].name, plain.units[0].optimized]).toEqual(["f", false]);

  const [{ files }] = await readSyntaxTrees(await openProject(root), ["A.sol"], { overlay });
  expect(files.map(({ path, tree }) => `${path} ${tree.nodes.at(-1).name}`)).toEqual(["A.sol A", "new/B.sol B"]);

  const error = await build(root, { overlay: { "A.sol": "contract A is Nothing {}" } }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(CompileError);
  expect(error.diagnostics[0].sourceLocation).toEqual({ file: "A.sol", start: 14, end: 21 });
});
