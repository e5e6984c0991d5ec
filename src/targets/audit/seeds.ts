/** The sequences that the search starts from: the tests' own calls made by the outsider, and the opening moves of common attacks. */

import { functionCoder, NO_BYTES } from "../../chain/index.ts";
import type { StoredCall } from "../subject.ts";
import { MOST, PLENTY_OF_ETHER } from "./play/live-values.ts";
import type { Move } from "./play/moves.ts";
import { ACCOMPLICE, OUTSIDER } from "./play/outsider.ts";
import type { Stage } from "./play/stage.ts";
import { argumentsOf, mapLeaves, sampleCalldata, templateOf, withAddress, withNumber } from "./play/templates.ts";
import type { CallStore } from "./stored-calls.ts";
import type { Example } from "./system.ts";

const EXAMPLES_PER_FUNCTION = 3;
const MAX_SEEDS = 1000;
const SHADOWED_TESTS = 16;
const SHADOWED_TURNS = 10;
const FORWARDING_CALLS = 8;
const ROBBED_ACCOUNTS = 4;
const CALLEE_NAME = /target|token|asset|callee|dest|router|spender|contract|^_?to_?$/i;
const HAND_OVERS = 6;
const MOVED_PRICES = 6;
const CALLS_AFTER_TRADES = 16;
const DONATION_WORLDS = 8;
const DONATION_CONTRACTS = 6;

function copied({ to, data, value }: Pick<Example, "to" | "data" | "value">): Move {
  return { from: OUTSIDER, to, data, value };
}

/** The same call with the outsider wherever it names its caller. */
function adopted(call: Pick<Example, "from" | "to" | "data" | "value">): Move {
  return { ...copied(call), data: withAddress(call.data, call.from, OUTSIDER) };
}

class Seeds {
  readonly sequences = new Map<string, StoredCall[]>();
  readonly #stage: Stage;
  readonly #store: CallStore;

  constructor(stage: Stage, store: CallStore) {
    this.#stage = stage;
    this.#store = store;
  }

  /** A step that is text is one of the controls. */
  #add(index: number | undefined, steps: readonly (Move | "next" | "cashOut")[]): void {
    if (index === undefined || this.sequences.size >= MAX_SEEDS) return;
    const world = this.#stage.world(index);
    const calls = steps.flatMap((step) =>
      typeof step === "string" ? { action: step, args: [] } : (this.#store.storeMove(world, step) ?? []),
    );
    const sequence = [this.#store.storeEvent(world, { kind: "start", world: index }) as StoredCall, ...calls];
    if (calls.length > 0) this.sequences.set(JSON.stringify(sequence), sequence);
  }

  /** The calls that got through when access was tried. */
  addOpenCalls(): void {
    const { openSetters, services } = this.#stage.system;
    for (const { to, data } of openSetters) this.#add(0, [{ from: OUTSIDER, to, data, value: 0n }]);
    for (const move of services) this.#add(0, [move]);
  }

  /** The tests' calls by the outsider: as they are, in its own name, with itself for a token, and a second time. */
  addExamples(): void {
    const stage = this.#stage;
    const { system, habits } = stage;
    const counts = new Map<string, number>();
    const open = system.examples.filter(({ key }) => !habits.gated.has(key));
    for (const example of open.toSorted((a, b) => Number(b.succeeded) - Number(a.succeeded))) {
      const { key, world, isSetUp, hasCredential } = example;
      counts.set(key, (counts.get(key) ?? 0) + 1);
      const before = stage.indexOf(world.scenario, world.turns);
      if (before === undefined || (counts.get(key) as number) > EXAMPLES_PER_FUNCTION) continue;
      const own = adopted(example);
      this.#add(before, [copied(example)]);
      for (const token of [OUTSIDER, ...stage.world(before).assets.tokens])
        this.#add(before, [{ ...own, data: withAddress(own.data, token, OUTSIDER) }]);
      if (hasCredential && !isSetUp) this.#add(stage.indexOf(world.scenario, world.turns + 1), [copied(example)]);
      // The test's own call may already break the books.
      if (system.books.length > 0 && !isSetUp && counts.get(key) === 1) this.#add(before, ["next"]);
      // What this caller did up to here is also done in the state that the whole test left.
      const isEarlier = (other: Example): boolean =>
        other.succeeded && other.from === example.from && (other.isSetUp || other.world.scenario === world.scenario);
      const earlier = open
        .slice(0, open.indexOf(example) + 1)
        .filter(isEarlier)
        .slice(-SHADOWED_TURNS)
        .map(adopted);
      if (earlier.length < 2) continue;
      this.#add(before, earlier);
      this.#add(stage.indexOf(world.scenario, system.scenarios[world.scenario].turns.length), earlier);
      for (const handOver of example.received ? this.#handOvers(before) : [])
        this.#add(before, [...earlier, handOver, "cashOut"]);
    }
  }

  /** Calls that give the accomplice all that the outsider has, which may leave a debt or a spent claim behind. */
  #handOvers(index: number): Move[] {
    const world = this.#stage.world(index);
    const moves = this.#stage.system.services.flatMap((service) => {
      const called = world.contractAt(service.to)?.callee.isOwn ? world.functionOf(service) : undefined;
      if (!called?.key.endsWith("(address,uint256)") || /approve|allowance/i.test(called.item.name)) return [];
      return { ...service, data: functionCoder(called.item).input.encode([ACCOMPLICE, MOST]), value: 0n };
    });
    return moves.slice(0, HAND_OVERS);
  }

  /** The outsider does all that a test's users do, each time just after them, and so comes to stand where they stand. */
  addShadows(): void {
    const stage = this.#stage;
    const longest = [...stage.system.scenarios.entries()].sort(([, a], [, b]) => b.turns.length - a.turns.length);
    for (const [scenario, { turns }] of longest.slice(0, SHADOWED_TESTS)) {
      const index = stage.indexOf(scenario, 0);
      const shadowed: (Move | "next")[] = [];
      for (const { steps } of index === undefined || turns.length < 2 ? [] : turns.slice(0, SHADOWED_TURNS)) {
        const call = steps.findLast((step) => step.kind === "call");
        const called = call && stage.world(index as number).functionOf(call);
        shadowed.push("next", ...(called && !stage.habits.gated.has(called.key) ? [this.#forItself(call)] : []));
        this.#add(index, [...shadowed, "cashOut"]);
      }
    }
  }

  /** The same call with the outsider in the place of every user that it names, as one made on another's behalf does. */
  #forItself(call: Parameters<typeof adopted>[0]): Move {
    const move = adopted(call);
    for (const { address, privileged } of this.#stage.system.accounts) {
      if (!privileged) move.data = withAddress(move.data, address, OUTSIDER);
    }
    return move;
  }

  /** The outsider moves a price, and then makes each call for as much as it can. */
  addMovedPrices(): void {
    const { system } = this.#stage;
    const market = this.#stage.world(system.richestWorld);
    for (const { sells, move } of market.trades().routes.slice(0, MOVED_PRICES)) {
      for (const service of system.services.slice(0, CALLS_AFTER_TRADES)) {
        const called = market.assets.tokens.includes(service.to) ? undefined : market.functionOf(service);
        const args = called?.entry === "function" && argumentsOf(called.item, service.data);
        const { data, numbers } = args ? templateOf(called, args) : { data: NO_BYTES, numbers: [] };
        if (numbers.length === 0) continue;
        const greedy = {
          ...service,
          data: withNumber(data, numbers[0].at, MOST),
          value: service.value > 0n ? PLENTY_OF_ETHER : 0n,
        };
        for (const share of [1n, 10n, 100n])
          this.#add(system.richestWorld, [move(OUTSIDER, market.scales[sells] / share), greedy]);
      }
    }
  }

  /** A function that takes bytes may pass them on to a token, which then moves what its caller may move. */
  addForwardedCalls(): void {
    const stage = this.#stage;
    const { system } = stage;
    const encode = (signature: string, ...args: unknown[]): Uint8Array => functionCoder(signature).input.encode(args);
    const payloads = [
      encode("transfer(address,uint256)", OUTSIDER, 1n),
      encode("approve(address,uint256)", OUTSIDER, 2n ** 255n),
      ...system.accounts
        .slice(0, ROBBED_ACCOUNTS)
        .map(({ address }) => encode("transferFrom(address,address,uint256)", address, OUTSIDER, 1n)),
    ];
    const keys = new Set<string>();
    for (const { key, succeeded, world, ...call } of [...system.examples, ...this.#sampledCalls()]) {
      const index = stage.indexOf(world.scenario, world.turns);
      const called =
        succeeded && /[(,]bytes[,)[]/.test(key) && index !== undefined && stage.world(index).functionOf(call);
      const args = called && called.entry === "function" && argumentsOf(called.item, adopted(call).data);
      if (!args || stage.habits.gated.has(key) || keys.has(key) || keys.add(key).size > FORWARDING_CALLS) continue;
      for (const token of stage.world(index).assets.tokens.slice(0, ROBBED_ACCOUNTS)) {
        for (const payload of payloads) {
          const values = mapLeaves(called.item.inputs, args, ({ type, name = "" }, value) => {
            if (type === "bytes") return payload;
            if (type === "address") return CALLEE_NAME.test(name) ? token : value;
            return type.startsWith("uint") && /amount|value/i.test(name) ? 0n : value;
          });
          this.#add(index, [
            { from: OUTSIDER, to: call.to, data: functionCoder(called.item).input.encode(values), value: 0n },
          ]);
        }
      }
    }
  }

  /** A call of each function with plain arguments, for those that no test calls. */
  #sampledCalls(): Pick<Example, "key" | "succeeded" | "world" | "from" | "to" | "data" | "value">[] {
    const { contracts, name: world } = this.#stage.world(0);
    const style = { number: () => 0n, address: () => OUTSIDER, flag: false, length: 1 };
    return contracts.flatMap(({ address: to, callee }) =>
      (callee.isOwn ? callee.functions : []).map((called) => {
        return {
          key: called.key,
          succeeded: true,
          world,
          from: OUTSIDER,
          to,
          data: sampleCalldata(called, style),
          value: 0n,
        };
      }),
    );
  }

  /** One wei is enough to break a contract that expects its balance to be exact. */
  addDonations(): void {
    const { searchedWorlds } = this.#stage.system;
    for (let index = 0; index < searchedWorlds; index += Math.ceil(searchedWorlds / DONATION_WORLDS)) {
      const { contracts, assets } = this.#stage.world(index);
      for (const { address: to } of contracts.filter(({ callee }) => callee.isOwn).slice(0, DONATION_CONTRACTS)) {
        this.#add(index, [{ from: OUTSIDER, to, data: NO_BYTES, value: 1n, isForced: true }]);
        const data = functionCoder("transfer(address,uint256)").input.encode([to, 1n]);
        for (const token of assets.tokens.slice(0, DONATION_CONTRACTS))
          this.#add(index, [{ from: OUTSIDER, to: token, data, value: 0n }]);
      }
    }
  }
}

export function seedsOf(stage: Stage, store: CallStore): StoredCall[][] {
  const seeds = new Seeds(stage, store);
  seeds.addOpenCalls();
  seeds.addExamples();
  seeds.addShadows();
  seeds.addForwardedCalls();
  seeds.addMovedPrices();
  seeds.addDonations();
  return [...seeds.sequences.values()];
}
