// The same scenarios on a harness and on a spec. What the runtime promises, it promises to both.

import { beforeAll, describe, expect, test } from "vitest";
import { openProject, type Project } from "../../src/project/index.ts";
import { type EvaluateOptions, evaluate } from "../../src/run/evaluate.ts";
import { kindOf, openSubject, type Plan } from "../../src/targets/plan.ts";
import type { OracleFactory } from "../../src/targets/runtime/oracle.ts";
import { newProperty } from "../../src/targets/runtime/stats.ts";
import { tempProject, writeFiles } from "../support/index.ts";

const SYSTEMS = {
  Counter: { calls: ["add()"], holds: ["few", "true"] },
  Ticket: { calls: ["issue()", "redeem(x)"], holds: ["notWon"] },
  Shell: { calls: ["shell()"], holds: ["neverRan"] },
  Dead: { calls: ["deposit(x)"], holds: ["empty"] },
  Suspicious: { calls: ["cheat()", "swallow()"], holds: ["true"] },
  Indirect: { calls: ["add()", "payable(1n).pay()", "create()"], holds: ["other", "ether", "code"] },
};
type System = keyof typeof SYSTEMS;

function specOf(name: System): string {
  const handlers = SYSTEMS[name].calls.map((call) => {
    const inputs = call.endsWith("(x)") ? '.inputs({ x: arbitrary("uint256") })' : "";
    return `s.handler("${/(\w+)\(x?\)$/.exec(call)?.[1]}")${inputs}.call(({ x }) => system.${call}).mayRevert();`;
  });
  const invariants = SYSTEMS[name].holds.map((id) => `s.invariant("echidna_${id}", () => system.echidna_${id}());`);
  return `import { arbitrary, spec } from "cupel";
    export default spec("${name}", (s) => { const system = s.deploy("${name}"); ${[...handlers, ...invariants].join("\n")} });`;
}

let project: Project;

beforeAll(async () => {
  const root = tempProject("test/targets/fixtures/every-kind");
  for (const name of Object.keys(SYSTEMS) as System[]) writeFiles(root, { [`${name}.cupel.ts`]: specOf(name) });
  project = await openProject(root);
});

/** An oracle with a state of its own: it fails on the fourth success of a sequence, and at the end of any with two. */
const countingOracle: OracleFactory = ({ runtime }) => {
  let successes = 0;
  runtime.state.add({
    mark: () => successes,
    rewind: (mark) => (successes = mark),
    save: () => Uint8Array.of(successes),
    reset: (saved) => (successes = saved?.[0] ?? 0),
  });
  const property = newProperty("fourth");
  const objective = { name: "successes", score: 0n };
  const fail = (name: string) => runtime.failures.report(name, () => ({ name, message: name }));
  return {
    properties: [property],
    objectives: [objective],
    afterCall({ changed }) {
      if (!changed) return;
      objective.score = BigInt(++successes);
      runtime.count(property);
      if (successes === 4) fail("fourth");
    },
    atEnd: () => void (successes >= 2 && fail("end")),
  };
};

describe.each(["harness", "spec"])("a %s", (kind) => {
  async function planOf(name: System, ffi = false): Promise<Plan> {
    const choice = kind === "spec" ? { path: `${name}.cupel.ts` } : { path: ".", contracts: [name] };
    const access = { ffi, fork: {}, progress() {}, allowProgram: async () => {} };
    const [{ plan }] = (await kindOf(choice).plan(project, choice, access)).targets;
    expect(plan.kind).toBe(kind);
    return plan;
  }

  async function search(plan: Plan, calls: number, options?: Partial<EvaluateOptions>) {
    const evaluation = await evaluate(plan, { seed: 1n, budget: { calls }, reviews: true, ...options });
    const { campaign, summary, subject } = evaluation as Required<typeof evaluation>;
    const lengths = Object.fromEntries(campaign.findings.map(({ failure, calls }) => [failure.name, calls.length]));
    return { campaign, summary, subject, lengths, codes: summary.warnings.map(({ code }) => code) };
  }

  test("passes a value that one call returned to another", async () => {
    const { lengths } = await search(await planOf("Ticket"), 30_000, { stopOnFinding: true });
    expect(Object.keys(lengths)).toEqual(["echidna_notWon"]);
  });

  test("runs programs only with --ffi", async () => {
    expect((await search(await planOf("Shell"), 2)).lengths).toEqual({});
    expect((await search(await planOf("Shell", true), 2)).lengths).toEqual({ echidna_neverRan: 1 });
  });

  test("that cannot make one call says that it tested nothing", async () => {
    const { summary } = await search(await planOf("Dead"), 300);
    expect(summary.vacuous).toBeDefined();
    expect(summary.handlers).toMatchObject([{ calls: 300, successes: 0 }]);
  });

  test("warns of a cheatcode that does not exist, and of an assertion that was caught", async () => {
    const { codes } = await search(await planOf("Suspicious"), 300);
    expect(codes).toEqual(expect.arrayContaining(["unknown-cheatcode", "caught-assertion"]));
  });

  test("checks again when another contract, a balance or a code has changed", async () => {
    const { lengths } = await search(await planOf("Indirect"), 2000);
    expect(lengths).toEqual({ echidna_other: 2, echidna_ether: 1, echidna_code: 1 });
  });

  test("takes an oracle with its own state, objective and end check", async () => {
    const { lengths, summary, subject } = await search(await planOf("Counter"), 500, { oracles: [countingOracle] });
    expect(lengths).toEqual({ echidna_few: 3, fourth: 4, end: 2 });
    expect(subject.objectives).toEqual(["successes"]);
    expect(summary.properties.find(({ name }) => name === "fourth")?.checks).toBeGreaterThan(0);
  });

  test("goes on from a saved state on another instance, and names a muted failure without reporting it", async () => {
    const plan = await planOf("Counter");
    const [{ calls, failure }] = (await search(plan, 200)).campaign.findings;
    const [first, second] = await Promise.all([0, 1].map(() => openSubject(plan, { oracles: [countingOracle] })));
    first.beginBatch([]);
    for (const call of calls.slice(0, 2)) first.run(call, false);
    second.reset(first.save());
    second.beginBatch([failure.key]);
    expect(second.run(calls[2], false)).toMatchObject({ failures: [], failedKeys: [failure.key] });
    expect(second.run(calls[2], false).failures.map(({ name }) => name)).toEqual(["fourth"]);
  });
});
