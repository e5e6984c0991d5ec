/** The sequences that the search starts from: the tests' own calls, made by the outsider. */

import { functionCoder, NO_BYTES } from "../../chain/index.ts";
import type { StoredCall } from "../subject.ts";
import type { Event } from "./play/history.ts";
import { MOST, PLENTY_OF_ETHER } from "./play/live-values.ts";
import type { Move } from "./play/moves.ts";
import { OUTSIDER } from "./play/outsider.ts";
import type { Stage } from "./play/stage.ts";
import { argumentsOf, templateOf, withAddress, withNumber } from "./play/templates.ts";
import type { CallStore } from "./stored-calls.ts";
import type { Example } from "./system.ts";

const EXAMPLES_PER_FUNCTION = 3;
const MAX_SEEDS = 1000;
const SHADOWED_TESTS = 16;
const SHADOWED_TURNS = 10;
const MOVED_PRICES = 6;
const CALLS_AFTER_TRADES = 16;
const DONATION_WORLDS = 8;
const DONATION_CONTRACTS = 6;

export function seedsOf(stage: Stage, store: CallStore): StoredCall[][] {
  const { system, habits } = stage;
  const seeds = new Map<string, StoredCall[]>();
  const add = (index: number | undefined, moves: readonly Move[]): void => {
    if (index === undefined || seeds.size >= MAX_SEEDS) return;
    const world = stage.world(index);
    const calls = moves.flatMap((move) => store.storeMove(world, move) ?? []);
    const sequence = [store.storeEvent(world, { kind: "start", world: index }) as StoredCall, ...calls];
    if (calls.length > 0) seeds.set(JSON.stringify(sequence), sequence);
  };
  const copied = ({ to, data, value }: Example): Move => ({ from: OUTSIDER, to, data, value });
  const adopted = (example: Example): Move => ({
    ...copied(example),
    data: withAddress(example.data, example.from, OUTSIDER),
  });

  for (const { to, data } of system.openSetters) add(0, [{ from: OUTSIDER, to, data, value: 0n }]);
  for (const move of system.services) add(0, [move]);
  const counts = new Map<string, number>();
  const open = system.examples.filter(({ key }) => !habits.gated.has(key));
  for (const example of open.toSorted((a, b) => Number(b.succeeded) - Number(a.succeeded))) {
    const { key, world, isSetUp, hasCredential } = example;
    counts.set(key, (counts.get(key) ?? 0) + 1);
    if ((counts.get(key) as number) > EXAMPLES_PER_FUNCTION) continue;
    const before = stage.indexOf(world.scenario, world.turns);
    add(before, [copied(example)]);
    add(before, [adopted(example)]);
    for (const token of before === undefined ? [] : stage.world(before).assets.tokens) {
      const move = adopted(example);
      const data = withAddress(move.data, token, OUTSIDER);
      if (data !== move.data) add(before, [{ ...move, data }]);
    }
    if (hasCredential && !isSetUp) add(stage.indexOf(world.scenario, world.turns + 1), [copied(example)]);
    // What this caller did up to here, done by the outsider in the state that the whole test left.
    const earlier = open
      .slice(0, open.indexOf(example) + 1)
      .filter(({ from, succeeded, isSetUp, world: { scenario } }) => {
        return succeeded && from === example.from && (isSetUp || scenario === world.scenario);
      });
    if (earlier.length < 2) continue;
    add(before, earlier.slice(-8).map(adopted));
    add(stage.indexOf(world.scenario, system.scenarios[world.scenario].turns.length), earlier.slice(-8).map(adopted));
  }
  // The outsider does all that a test's users do, each time just after them, and so comes to stand where they stand.
  const longest = [...system.scenarios.entries()].sort(([, a], [, b]) => b.turns.length - a.turns.length);
  for (const [scenario, { turns }] of longest.slice(0, SHADOWED_TESTS)) {
    const index = stage.indexOf(scenario, 0);
    if (index === undefined || turns.length < 2) continue;
    const world = stage.world(index);
    const shadowed = [store.storeEvent(world, { kind: "start", world: index }) as StoredCall];
    for (const { steps } of turns.slice(0, SHADOWED_TURNS)) {
      const call = steps.findLast((step) => step.kind === "call");
      const move = call && {
        from: OUTSIDER,
        to: call.to,
        data: withAddress(call.data, call.from, OUTSIDER),
        value: call.value,
      };
      const stored = move && store.storeMove(world, move);
      shadowed.push({ action: "next", args: [] }, ...(stored && !habits.gated.has(stored.action) ? [stored] : []));
      const sequence = [...shadowed, { action: "cashOut", args: [] }];
      seeds.set(JSON.stringify(sequence), sequence);
    }
  }
  // The tests' own calls may already break the books.
  const called = new Set<string>();
  for (const { key, world, isSetUp, succeeded } of system.books.length > 0 ? system.examples : []) {
    const index = isSetUp || !succeeded || called.has(key) ? undefined : stage.indexOf(world.scenario, world.turns);
    if (index === undefined) continue;
    called.add(key);
    const events: Event[] = [{ kind: "start", world: index }, { kind: "turn" }];
    seeds.set(
      key,
      events.flatMap((event) => store.storeEvent(stage.world(index), event) ?? []),
    );
  }
  // The outsider moves a price, and then makes each call for as much as it can.
  const market = stage.world(system.richestWorld);
  for (const { sells, move } of market.trades().routes.slice(0, MOVED_PRICES)) {
    for (const service of system.services.slice(0, CALLS_AFTER_TRADES)) {
      const called = market.functionOf(service);
      const args =
        called?.entry === "function" &&
        !market.assets.tokens.includes(service.to) &&
        argumentsOf(called.item, service.data);
      const { data, numbers } = args ? templateOf(called, args) : { data: NO_BYTES, numbers: [] };
      if (numbers.length === 0) continue;
      const greedy = {
        ...service,
        data: withNumber(data, numbers[0].at, MOST),
        value: service.value > 0n ? PLENTY_OF_ETHER : 0n,
      };
      for (const share of [1n, 10n, 100n])
        add(system.richestWorld, [move(OUTSIDER, market.scales[sells] / share), greedy]);
    }
  }
  // One wei is enough to break a contract that expects its balance to be exact.
  const step = Math.ceil(system.searchedWorlds / DONATION_WORLDS);
  for (let index = 0; index < system.searchedWorlds; index += step) {
    const { contracts, assets } = stage.world(index);
    for (const { address: to } of contracts.filter(({ callee }) => callee.isOwn).slice(0, DONATION_CONTRACTS)) {
      add(index, [{ from: OUTSIDER, to, data: NO_BYTES, value: 1n, isForced: true }]);
      const data = functionCoder("transfer(address,uint256)").input.encode([to, 1n]);
      for (const token of assets.tokens.slice(0, DONATION_CONTRACTS))
        add(index, [{ from: OUTSIDER, to: token, data, value: 0n }]);
    }
  }
  return [...seeds.values()];
}
