/** Deployment scripts that set-up runs. A broadcast is a prank whose calls count as transactions. */

import type { Address, Message, Observer, Reply } from "../../evm/index.ts";
import { CREATE2_FACTORY, create2Address, isToolAddress } from "../addresses.ts";
import { keccakWord } from "../bytes.ts";
import { type CheatCall, type CheatChain, type Family, sameFor, unmet } from "./cheat.ts";
import { hasDelegations, useDelegations } from "./delegations.ts";
import { addressOf } from "./keys.ts";

type Redirect = { redirect: Address; caller: Address };

/** A transaction cannot be a CREATE2, so forge sends a script's through the factory, which gives another address. */
function throughFactory({ evm: { state } }: CheatChain, { salt, input }: Message): Redirect | undefined {
  if (salt === undefined) return undefined;
  state.setNonce(CREATE2_FACTORY, state.nonce(CREATE2_FACTORY) + 1n);
  return { redirect: create2Address(CREATE2_FACTORY, salt, keccakWord(input)), caller: CREATE2_FACTORY };
}

/** For Foundry's `always_use_create_2_factory`: the same for every CREATE2 of the test's own. */
export function factoryForTests(chain: CheatChain): Observer {
  const isBroadcast = ({ caller }: Message): boolean => chain.cheats.armed(Broadcast)?.sender === caller;
  return {
    enter: (message) => (message.depth === 1 && !isBroadcast(message) ? throughFactory(chain, message) : undefined),
  };
}

export class Broadcast implements Observer {
  sender: Address | undefined;
  /** Of the calls that it applies to. */
  depth = 0;
  lasting = false;
  hasBlob = false;
  readonly #chain: CheatChain;

  constructor(chain: CheatChain) {
    this.#chain = chain;
  }

  enter(message: Message): Reply | Redirect | undefined {
    const { depth, caller, address, kind, isStatic } = message;
    const { sender, hasBlob } = this;
    if (depth !== this.depth || caller !== sender || isToolAddress(address) || kind === "delegatecall")
      return undefined;
    if (!this.lasting) this.sender = undefined;
    if (isStatic) return undefined;
    this.hasBlob = false;
    if (hasBlob && hasDelegations(this.#chain)) {
      return unmet("both delegation and blob are active; `attachBlob` and `attachDelegation` are not compatible");
    }
    const { state, isolates } = this.#chain.evm;
    // The engine raises the nonce for a creation and for an isolated call.
    const raise = BigInt(kind === "call" && !(isolates && depth === 1)) + useDelegations(this.#chain, sender);
    if (raise > 0n) state.setNonce(sender, state.nonce(sender) + raise);
    return throughFactory(this.#chain, message);
  }
}

function broadcastForms(name: string, lasting: boolean): Family["forms"] {
  return sameFor(
    [`${name}()`, `${name}(address sender)`, `${name}(uint256 key)`],
    ({ chain: { evm, cheats }, message }, signer: Address | bigint = evm.origin) => {
      const sender = typeof signer === "bigint" ? addressOf(signer) : signer;
      evm.prank = { sender, origin: sender, lasting };
      Object.assign(cheats.arm(Broadcast), { sender, depth: message.depth, lasting });
    },
  );
}

function stopBroadcast({ chain: { evm, cheats } }: CheatCall): void {
  evm.prank = undefined;
  const broadcast = cheats.armed(Broadcast);
  if (broadcast) broadcast.sender = undefined;
}

export const BROADCASTS: Family[] = [
  {
    about:
      "For deployment scripts that set-up runs: pranks of both sender and origin, by default as `tx.origin`. Each call raises the sender's nonce, and a `CREATE2` goes through the factory. Nothing is sent anywhere.",
    forms: {
      ...broadcastForms("broadcast", false),
      ...broadcastForms("startBroadcast", true),
      "stopBroadcast()": stopBroadcast,
    },
  },
  {
    about: "As under forge, it is for the transaction that a script would send, and contracts do not see it.",
    forms: {
      "attachBlob(bytes)": ({ chain }) => {
        chain.cheats.arm(Broadcast).hasBlob = true;
      },
    },
  },
];
