/** Starts from a development node on which any framework has deployed the project. Its contracts are known by their code. */

import { fromCreate, fromCreate2 } from "ox/ContractAddress";
import { type Chain, CREATE2_FACTORY, isToolAddress, readWord, toAddress, toHex } from "../../chain/index.ts";
import { type Address, Status } from "../../evm/index.ts";
import type { NodeHistory } from "../../fork/history.ts";
import { liveContracts } from "./contracts.ts";
import { OrdinaryUse } from "./guessed/ordinary-use.ts";
import { placed } from "./guessed/users.ts";
import { recordSteps } from "./recorder.ts";
import type { Recording } from "./recording.ts";

/** Of each creator, so many of its latest creations are looked for. */
const MAX_NONCES = 256n;
const MAX_CONTRACTS = 500;
/** A contract keeps the addresses of others in its first slots, or as immutables in its code. */
const SLOTS = 16n;
const MAX_REPEATED_CALLS = 200;
const GAS = 30_000_000;
const PUSH32 = 0x7f;

/** Every address that the history leads to. A contract whose source the project has leads on to those that it names. */
function findContracts(chain: Chain, { accounts, transactions }: NodeHistory): Address[] {
  const { state } = chain.evm;
  const createdBy = (from: Address): Address[] => {
    const next = state.nonce(from);
    const count = Number(next < MAX_NONCES ? next : MAX_NONCES);
    return Array.from({ length: count }, (_, index) => fromCreate({ from, nonce: next - BigInt(count - index) }));
  };
  const namedBy = (address: Address): Address[] => {
    const code = state.code(address);
    const slots = Array.from({ length: Number(SLOTS) }, (_, slot) => state.storage(address, BigInt(slot)));
    const pushed = [...code.keys()]
      .filter((at) => code[at] === PUSH32 && at + 33 <= code.length)
      .map((at) => readWord(code, at + 1));
    return [...slots, ...pushed.filter((word) => word >> 160n === 0n)].map(toAddress);
  };
  const senders = new Set([...transactions.map(({ from }) => from), ...accounts]);
  const queue: Address[] = [
    ...[...senders].flatMap(createdBy),
    ...transactions.flatMap(({ to, data }) => {
      if (to !== CREATE2_FACTORY) return to ?? [];
      return data.length > 32 ? fromCreate2({ from: to, salt: toHex(data, 0, 32), bytecode: toHex(data, 32) }) : [];
    }),
    // A contract that CREATE2 made is known only from the calls that name it.
    ...transactions.flatMap(({ to, data }) =>
      Array.from({ length: to ? (data.length - 4) >> 5 : 0 }, (_, index) => readWord(data, 4 + 32 * index))
        .filter((word) => word >> 160n === 0n)
        .map(toAddress),
    ),
  ];
  const seen = new Set<Address>();
  const found: Address[] = [];
  for (const candidate of queue) {
    const address = candidate.toLowerCase() as Address;
    if (seen.has(address) || BigInt(address) >> 128n === 0n || isToolAddress(address)) continue;
    seen.add(address);
    if (found.length >= MAX_CONTRACTS || address === CREATE2_FACTORY || state.codeBase(address) < 0) continue;
    found.push(address);
    const implementation = chain.implementationOf(address);
    if (implementation || chain.identify(address))
      queue.push(...(implementation ? [implementation] : []), ...createdBy(address), ...namedBy(address));
  }
  return found;
}

/**
 * `chain` lies on the node's latest state. The calls that were sent to the node serve as its one test: they are made
 * again on top of that state, inside the engine. Undefined if the node has none of the project's contracts.
 */
export function recordNode(chain: Chain, history: NodeHistory): Omit<Recording, "source"> | undefined {
  const { evm } = chain;
  const preexisting = findContracts(chain, history);
  const contracts = liveContracts(chain, preexisting);
  const own = contracts.filter(({ provenance }) => provenance === "own");
  if (own.length === 0) return undefined;

  const before = evm.state.snapshot();
  const calls = history.transactions.flatMap(({ to, ...rest }) =>
    to && preexisting.includes(to) ? { to, ...rest } : [],
  );
  const repeated = calls
    .slice(-MAX_REPEATED_CALLS)
    .filter((call) => evm.call({ ...call, gas: GAS }).status === Status.Success);
  const users = [...new Set(calls.map(({ from }) => from))];
  const others = contracts.filter((contract) => !own.includes(contract));
  const exits = new OrdinaryUse(chain, undefined, users, placed(own), placed(others)).find("exits");
  evm.state.restore(before);

  // An account is known to the audit by a call that it sends, and a deployer may have sent no other.
  const senders = [...new Set(history.transactions.map(({ from }) => from))];
  const setUp = recordSteps(chain, () => {
    for (const from of senders) evm.call({ from, to: from, data: new Uint8Array(), gas: GAS });
  });
  const steps = recordSteps(chain, () => {
    for (const call of [...repeated, ...exits]) evm.call({ ...call, gas: GAS });
  });
  const names = [...new Set(own.map(({ artifact }) => artifact?.name))];
  const unknown = contracts.filter(({ artifact }) => !artifact).length;
  const guesses = [
    `On the node: ${names.join(", ")}.${unknown > 0 ? ` Contracts whose code matches none of the project's: ${unknown}.` : ""}`,
  ];
  return { setUp, tests: steps.length > 0 ? [{ name: "history", steps }] : [], failedTests: [], preexisting, guesses };
}
