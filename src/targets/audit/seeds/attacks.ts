/** Seeds that are the opening moves of common attacks. */

import { functionCoder, NO_BYTES } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { MOST, PLENTY_OF_ETHER, RESULTS } from "../play/live-values.ts";
import type { Move } from "../play/moves.ts";
import { OUTSIDER } from "../play/outsider.ts";
import { argumentsOf, mapLeaves, sampleCalldata, withAddress } from "../play/templates.ts";
import { LONG_WAITS } from "../play/world.ts";
import type { CalleeFunction, Example } from "../system.ts";
import { adopted, paying, type Seeds, withAmount } from "./collector.ts";

const FORWARDING_CALLS = 8;
const ROBBED_ACCOUNTS = 4;
const CALLEE_NAME = /target|token|asset|callee|dest|router|spender|contract|^_?to_?$/i;
const MOVED_PRICES = 6;
const CALLS_AFTER_TRADES = 16;
const DONATION_WORLDS = 8;
const DONATION_CONTRACTS = 6;
const PROPOSED_CALLS = 8;
const FLASH_LOANS = 3;
const FIRST_DEPOSITS = 16;

/** The outsider moves a price, and then makes each call for as much as it can, or trades back. */
export function addMovedPrices(seeds: Seeds): void {
  const { system } = seeds.stage;
  const market = seeds.stage.world(system.richestWorld);
  for (const { sells, reserve, move } of market.trades().routes.slice(0, MOVED_PRICES)) {
    for (const share of [2n, 10n]) seeds.add(system.richestWorld, [move(OUTSIDER, reserve / share), "cashOut"]);
    for (const service of system.services.slice(0, CALLS_AFTER_TRADES)) {
      const greedy = withAmount(market, { ...service, value: service.value > 0n ? PLENTY_OF_ETHER : 0n }, MOST);
      for (const share of greedy ? [1n, 10n, 100n] : [])
        seeds.add(system.richestWorld, [move(OUTSIDER, market.scales[sells] / share), greedy as Move]);
    }
  }
}

/** A call that tells its contract to make another. `args` give the rest of its arguments. */
function forwarding({ item }: CalleeFunction, args: unknown[], target: Address, payload: Uint8Array): Uint8Array {
  const values = mapLeaves(item.inputs, args, ({ type, name = "" }, value) => {
    if (type === "bytes") return payload;
    if (type === "address") return CALLEE_NAME.test(name) ? target : value;
    return type.startsWith("uint") && /amount|value/i.test(name) ? 0n : value;
  });
  return functionCoder(item).input.encode(values);
}

function takesBytes(key: string): boolean {
  return /[(,]bytes[,)[]/.test(key);
}

/** A function that takes bytes may pass them on to a token, which then moves what its caller may move. */
export function addForwardedCalls(seeds: Seeds): void {
  const { stage } = seeds;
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
  for (const { key, succeeded, world, ...call } of [...system.examples, ...sampledCalls(seeds)]) {
    const index = stage.indexOf(world.scenario, world.turns);
    const called = succeeded && takesBytes(key) && index !== undefined && stage.world(index).functionOf(call);
    const args =
      called && called.entry === "function" && argumentsOf(called.item, adopted(stage.world(index), call).data);
    if (!args || stage.habits.gated.has(key) || keys.has(key) || keys.add(key).size > FORWARDING_CALLS) continue;
    for (const token of stage.world(index).assets.tokens.slice(0, ROBBED_ACCOUNTS)) {
      for (const payload of payloads)
        seeds.add(index, [{ from: OUTSIDER, to: call.to, data: forwarding(called, args, token, payload), value: 0n }]);
    }
  }
}

/**
 * A contract that holds a role may make calls that others propose, as a governor or a timelock does. The outsider
 * proposes what the role allows, also with votes from a flash loan, waits, and has it carried out.
 */
export function addProposals(seeds: Seeds): void {
  const { system, habits } = seeds.stage;
  const index = system.richestWorld;
  const world = seeds.stage.world(index);
  const isLoan = (service: Move): boolean => system.callingBack.includes(world.functionOf(service)?.key ?? "");
  const loans = system.services.filter(isLoan).flatMap((service) => withAmount(world, service, MOST) ?? []);
  const plain = (number: bigint) => ({ number: () => number, address: () => OUTSIDER, flag: false, length: 1 });
  for (const gate of system.gates.filter(({ holder }) => world.contractAt(holder)).slice(0, PROPOSED_CALLS)) {
    const { holder: to } = gate;
    const open = world.contractAt(to)?.callee.functions.filter(({ key }) => !habits.gated.has(key)) ?? [];
    const call = (data: Uint8Array): Move => ({ from: OUTSIDER, to, data, value: 0n });
    const byId = open.filter(({ key }) => /\((uint256|bytes32)\)$/.test(key));
    const executions = byId.flatMap((one) => [RESULTS[0], 0n, 1n].map((id) => call(sampleCalldata(one, plain(id)))));
    for (const called of open.filter(({ key }) => takesBytes(key))) {
      const args = argumentsOf(called.item, sampleCalldata(called, plain(0n))) ?? [];
      const proposal = call(forwarding(called, args, gate.to, withAddress(gate.data, to, OUTSIDER)));
      const funded = loans.slice(0, FLASH_LOANS).map((loan) => ({ ...loan, callbacks: [proposal] }));
      for (const first of [proposal, ...funded]) seeds.add(index, [first, LONG_WAITS[1], ...executions]);
    }
  }
}

/** The first depositor may set the price of a share, by its amount or by a gift after it. */
export function addFirstDeposits(seeds: Seeds): void {
  const world = seeds.stage.world(0);
  const { assets, scales } = world;
  if (!assets.all.some(({ isReceipt }) => isReceipt)) return;
  for (const service of seeds.stage.system.services.slice(0, FIRST_DEPOSITS)) {
    const { to } = service;
    for (const [asset, { token, isReceipt }] of assets.all.slice(0, DONATION_CONTRACTS).entries()) {
      const [least, usual] = [1n, scales[asset]].map((amount) => paying(world, service, amount));
      if (!least || !usual || isReceipt) continue;
      seeds.add(0, [usual]);
      seeds.add(0, [least, gift(token?.address, to, scales[asset])]);
    }
  }
}

/** With no token, it is ether that arrives without a call. */
function gift(token: Address | undefined, to: Address, amount: bigint): Move {
  if (!token) return { from: OUTSIDER, to, data: NO_BYTES, value: amount, isForced: true };
  return {
    from: OUTSIDER,
    to: token,
    data: functionCoder("transfer(address,uint256)").input.encode([to, amount]),
    value: 0n,
  };
}

/** A call of each function with plain arguments, for those that no test calls. */
function sampledCalls(seeds: Seeds): Pick<Example, "key" | "succeeded" | "world" | "from" | "to" | "data" | "value">[] {
  const { contracts, name: world } = seeds.stage.world(0);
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
export function addDonations(seeds: Seeds): void {
  const { searchedWorlds } = seeds.stage.system;
  for (let index = 0; index < searchedWorlds; index += Math.ceil(searchedWorlds / DONATION_WORLDS)) {
    const { contracts, assets } = seeds.stage.world(index);
    for (const { address: to } of contracts.filter(({ callee }) => callee.isOwn).slice(0, DONATION_CONTRACTS)) {
      for (const token of [undefined, ...assets.tokens.slice(0, DONATION_CONTRACTS)])
        seeds.add(index, [gift(token, to, 1n)]);
    }
  }
}
