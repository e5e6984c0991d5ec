import { readFileSync } from "node:fs";
import { join } from "node:path";
import gte from "semver/functions/gte.js";
import { describe, expect, test } from "vitest";
import { Chain, CodeReach, functionCoder } from "../../src/chain/index.ts";
import { buildProject, openProject } from "../../src/project/index.ts";
import { bundledVersion } from "../../src/project/solc/versions.ts";
import { onFirstUse } from "../../src/support/lazy.ts";
import { repository, tempProject, writeFiles } from "../support/index.ts";
import { alice, PIPELINES } from "./support.ts";

/** `SOLC_VERSIONS=0.4.26,0.8.20` tries other releases, which are fetched from npm. */
const VERSIONS = process.env.SOLC_VERSIONS?.split(",") ?? [bundledVersion()];
const FIXTURE = "test/chain/fixtures/lines";
const LINES = readFileSync(join(repository, FIXTURE, "src/Lines.sol"), "utf8").split("\n");

const builds = VERSIONS.flatMap((version) =>
  (["plain", "optimized", "via IR"] as const)
    .filter((pipeline) => pipeline !== "via IR" || gte(version, "0.8.13"))
    .map((pipeline) => [version, pipeline] as const),
);

describe.each(builds)("solc %s, %s", (version, pipeline) => {
  const root = tempProject(FIXTURE);
  writeFiles(root, { "foundry.toml": `[profile.default]\nsolc = "${version}"\n${PIPELINES[pipeline]}\n` });
  const build = onFirstUse(async () => buildProject(await openProject(root), { contracts: ["src/Lines.sol:Lines"] }));
  const open = async () => new Chain(await build());

  test("each failure is placed on its line", async () => {
    const chain = await open();
    const to = chain.deploy(chain.artifact("Lines"), { from: alice });
    const start = chain.evm.state.snapshot();
    const expected: Record<string, number> = {};
    const placed: Record<string, number | undefined> = {};
    for (const [index, line] of LINES.entries()) {
      for (const [call, name, p, q] of line.split("// fails:")[1]?.matchAll(/(\w+)\((\d+), (\d+)\)/g) ?? []) {
        const data = functionCoder(`${name}(uint256,uint256)`).input.encode([BigInt(p), BigInt(q)]);
        const traced = chain.trace(() => chain.evm.call({ from: alice, to, data, gas: 10_000_000 }));
        chain.evm.state.restore(start);
        expected[call] = index + 1;
        placed[call] = (traced.place ?? traced.flagPlace)?.line;
      }
    }
    expect(Object.keys(expected).length).toBeGreaterThan(25);
    expect(placed).toEqual(expected);
  });

  test("views that can assert are told from those that cannot", async () => {
    const chain = await open();
    const reach = new CodeReach(chain.build, chain.artifact("Lines"));
    const mayAssert = (signature: string) => {
      const { panics, hasUnreadPanic } = reach.of(functionCoder(signature).selector);
      return panics.has(1) || hasUnreadPanic;
    };
    const asserting = ["viewAsserts(uint8)", "viewAssertsInside(uint256)", "viewAssertsByPointer(uint256)"];
    expect([...asserting, "viewReads()", "viewRequires(uint256)"].filter(mayAssert)).toEqual(asserting);
  });

  test("a contract that another creates is recognised, and each choice in the source is a branch", async () => {
    const chain = await open();
    const recorder = chain.recordCoverage();
    const to = chain.deploy(chain.artifact("Lines"), { from: alice });
    const created = chain.evm.state.changes(chain.genesis).filter((write) => write.kind === "code");
    expect(created.map(({ address }) => chain.identify(address)?.name).sort()).toEqual(["Box", "Lines"]);
    for (const name of ["texts", "reverts"]) {
      const data = functionCoder(`${name}(uint256,uint256)`).input.encode([5n, 7n]);
      chain.evm.call({ from: alice, to, data, gas: 10_000_000 });
    }
    const [{ branches }] = recorder.finish();
    const taken = branches.filter(({ counts }) => counts[0] + counts[1] > 0);
    expect(taken.map(({ text }) => text)).toEqual([
      'require(p < 10, "too large")',
      'require(q < 10, "too large")',
      "if (p == 1)",
      "if (q == 1)",
    ]);
  });
});
