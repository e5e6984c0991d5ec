/** Seeds that are the tests' own calls, made by the outsider. */

import { functionCoder } from "../../../chain/index.ts";
import { MOST } from "../play/live-values.ts";
import type { Move } from "../play/moves.ts";
import { ACCOMPLICE, OUTSIDER } from "../play/outsider.ts";
import { withAddress } from "../play/templates.ts";
import type { Example } from "../system.ts";
import { adopted, copied, forItself, type Seeds } from "./collector.ts";

const EXAMPLES_PER_FUNCTION = 3;
const SHADOWED_TESTS = 16;
const SHADOWED_TURNS = 10;
const HAND_OVERS = 6;

/** The calls that got through when access was tried. */
export function addOpenCalls(seeds: Seeds): void {
  const { openSetters, services } = seeds.stage.system;
  for (const { to, data } of openSetters) seeds.add(0, [{ from: OUTSIDER, to, data, value: 0n }]);
  for (const move of services) seeds.add(0, [move]);
}

/** The tests' calls by the outsider: as they are, in its own name, with itself for a token, and a second time. */
export function addExamples(seeds: Seeds): void {
  const { stage } = seeds;
  const { system, habits } = stage;
  const counts = new Map<string, number>();
  const open = system.examples.filter(({ key }) => !habits.gated.has(key));
  for (const example of open.toSorted((a, b) => Number(b.succeeded) - Number(a.succeeded))) {
    const { key, world, isSetUp, hasCredential } = example;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    const before = stage.indexOf(world.scenario, world.turns);
    if (before === undefined || (counts.get(key) as number) > EXAMPLES_PER_FUNCTION) continue;
    const own = adopted(stage.world(before), example);
    seeds.add(before, [copied(example)]);
    for (const token of [OUTSIDER, ...stage.world(before).assets.tokens])
      seeds.add(before, [{ ...own, data: withAddress(own.data, token, OUTSIDER) }]);
    if (hasCredential && !isSetUp) seeds.add(stage.indexOf(world.scenario, world.turns + 1), [copied(example)]);
    // The test's own call may already break the books.
    if (system.books.length > 0 && !isSetUp && counts.get(key) === 1) seeds.add(before, ["next"]);
    // What this caller did up to here is also done in the state that the whole test left.
    const isEarlier = (other: Example): boolean =>
      other.succeeded && other.from === example.from && (other.isSetUp || other.world.scenario === world.scenario);
    const earlier = open
      .slice(0, open.indexOf(example) + 1)
      .filter(isEarlier)
      .slice(-SHADOWED_TURNS)
      .map((one) => adopted(stage.world(before), one));
    if (earlier.length < 2) continue;
    seeds.add(before, earlier);
    seeds.add(stage.indexOf(world.scenario, system.scenarios[world.scenario].turns.length), earlier);
    for (const handOver of example.received ? handOvers(seeds, before) : [])
      seeds.add(before, [...earlier, handOver, "cashOut"]);
  }
}

/** Calls that give the accomplice all that the outsider has, which may leave a debt or a spent claim behind. */
function handOvers(seeds: Seeds, index: number): Move[] {
  const world = seeds.stage.world(index);
  const moves = seeds.stage.system.services.flatMap((service) => {
    const called = world.contractAt(service.to)?.callee.isOwn ? world.functionOf(service) : undefined;
    if (!called?.key.endsWith("(address,uint256)") || /approve|allowance/i.test(called.item.name)) return [];
    return { ...service, data: functionCoder(called.item).input.encode([ACCOMPLICE, MOST]), value: 0n };
  });
  return moves.slice(0, HAND_OVERS);
}

/** The outsider does all that a test's users do, each time just after them, and so comes to stand where they stand. */
export function addShadows(seeds: Seeds): void {
  const { stage } = seeds;
  const longest = [...stage.system.scenarios.entries()].sort(([, a], [, b]) => b.turns.length - a.turns.length);
  for (const [scenario, { turns }] of longest.slice(0, SHADOWED_TESTS)) {
    const index = stage.indexOf(scenario, 0);
    const shadowed: (Move | "next")[] = [];
    for (const { steps } of index === undefined || turns.length < 2 ? [] : turns.slice(0, SHADOWED_TURNS)) {
      const call = steps.findLast((step) => step.kind === "call");
      const called = call && stage.world(index as number).functionOf(call);
      shadowed.push(
        "next",
        ...(called && !stage.habits.gated.has(called.key)
          ? [forItself(stage, stage.world(index as number), call)]
          : []),
      );
      seeds.add(index, [...shadowed, "cashOut"]);
    }
  }
}
