/** Callbacks that run after an account's storage is read or written. */

import {
  type Address,
  type Hex,
  type InstructionView,
  type Message,
  type Observer,
  type Reply,
  Status,
} from "../../evm/index.ts";
import { coderOf } from "../abi/coders.ts";
import { CHEATCODE_ADDRESS } from "../addresses.ts";
import { concatBytes, fromHex, keccakWord, readWord } from "../bytes.ts";
import { opcodeOf } from "../code/disassemble.ts";
import { type CheatCall, type CheatChain, ensure, type Family } from "./cheat.ts";

interface Callback {
  to: Address;
  selector: Hex;
}

interface Hooks {
  load?: Callback;
  store?: Callback;
  /** By the mapping's slot, in decimal. */
  mappings?: Record<string, Callback>;
}

/** The callback's gas is not charged to the frame that it interrupts. */
const CALLBACK_GAS = 2 ** 30;

export class StorageHooks implements Observer {
  readonly #chain: CheatChain;
  /** The two words behind each hash that this transaction has made of two words. */
  readonly #hashes = new Map<bigint, [key: bigint, parent: bigint]>();
  /** By depth, the revert data of a callback that has failed its frame. */
  readonly #faults = new Map<number, Uint8Array>();
  /** For the instruction that is running. */
  #pending: (() => void) | undefined;
  #isCalling = false;

  constructor(chain: CheatChain) {
    this.#chain = chain;
  }

  register(account: Address, change: (hooks: Hooks) => Hooks): void {
    const { stash, cheats } = this.#chain;
    const hooks = change(this.#hooksOf(account) ?? {});
    ensure(!hooks.store || !hooks.mappings, "cannot register both a raw and a mapping SSTORE hook for one target");
    stash.set(`storage hooks ${account}`, hooks);
    this.#hashes.clear();
    cheats.keep(StorageHooks);
  }

  enter({ depth }: Message): undefined {
    if (depth > 0) return;
    this.#hashes.clear();
    this.#faults.clear();
    this.#pending = undefined;
  }

  instruction(view: InstructionView): void {
    if (this.#isCalling) return;
    const pending = this.#pending;
    this.#pending = undefined;
    pending?.();
    const { name } = opcodeOf(view.opcode);
    if (name === "KECCAK256" && view.stack(1) === 64n) {
      const input = concatBytes(view.memory(Number(view.stack(0)), 64), new Uint8Array(64)).subarray(0, 64);
      this.#hashes.set(keccakWord(input), [readWord(input), readWord(input, 32)]);
    }
    const hooks =
      (name === "SLOAD" || name === "SSTORE") && !this.#faults.has(view.depth) && this.#hooksOf(view.address);
    if (hooks) this.#pending = name === "SLOAD" ? this.#afterLoad(hooks, view) : this.#afterStore(hooks, view);
  }

  exit({ depth }: Message): Reply | undefined {
    if (this.#isCalling) return undefined;
    const output = this.#faults.get(depth);
    this.#faults.delete(depth);
    this.#pending = undefined;
    return output && { status: Status.Revert, output };
  }

  #hooksOf(account: Address): Hooks | undefined {
    return this.#chain.stash.get<Hooks>(`storage hooks ${account}`);
  }

  #afterLoad({ load }: Hooks, { address, depth, stack }: InstructionView): (() => void) | undefined {
    const slot = stack(0);
    const { state } = this.#chain.evm;
    return (
      load && (() => this.#call(load, depth, "address,uint256,uint256", [address, slot, state.storage(address, slot)]))
    );
  }

  #afterStore({ store, mappings }: Hooks, { address, depth, stack }: InstructionView): (() => void) | undefined {
    const [slot, after] = [stack(0), stack(1)];
    const before = this.#chain.evm.state.storage(address, slot);
    if (store) return () => this.#call(store, depth, "address,uint256,uint256,uint256", [address, slot, before, after]);
    const keys: bigint[] = [];
    let root = slot;
    for (let entry = this.#hashes.get(root); entry; entry = this.#hashes.get(root)) {
      keys.unshift(entry[0]);
      root = entry[1];
    }
    const callback = keys.length > 0 ? mappings?.[`${root}`] : undefined;
    const types = "address,uint256,uint256,uint256[],uint256,uint256";
    return callback && (() => this.#call(callback, depth, types, [address, slot, root, keys, before, after]));
  }

  #call({ to, selector }: Callback, depth: number, types: string, values: unknown[]): void {
    const { evm, cheats } = this.#chain;
    const data = concatBytes(fromHex(selector), coderOf(types).encode(values));
    this.#isCalling = true;
    try {
      const { status, output } = cheats.unobserved(() =>
        evm.call({ from: CHEATCODE_ADDRESS, to, data, gas: CALLBACK_GAS }),
      );
      if (status !== Status.Success) this.#faults.set(depth, output);
    } finally {
      this.#isCalling = false;
    }
  }
}

function register(
  { chain, message }: CheatCall,
  account: Address,
  selector: Hex,
  change: (hooks: Hooks, callback: Callback) => Hooks,
): void {
  chain.cheats.part(StorageHooks).register(account, (hooks) => change(hooks, { to: message.caller, selector }));
}

export const STORAGE_HOOKS: Family[] = [
  {
    about:
      "From here on, the caller's `callback` runs after each read or write of the account's storage, or of one mapping's entries. If it reverts, so does the frame, when that ends.",
    forms: {
      "registerSloadHook(address account, bytes4 callback)": (call, account: Address, selector: Hex) =>
        register(call, account, selector, (hooks, load) => ({ ...hooks, load })),
      "registerSstoreHook(address account, bytes4 callback)": (call, account: Address, selector: Hex) =>
        register(call, account, selector, (hooks, store) => ({ ...hooks, store })),
      "registerMappingSstoreHook(address account, bytes32 slot, bytes4 callback)": (
        call,
        account: Address,
        slot: Hex,
        selector: Hex,
      ) =>
        register(call, account, selector, (hooks, callback) => ({
          ...hooks,
          mappings: { ...hooks.mappings, [`${BigInt(slot)}`]: callback },
        })),
    },
  },
];
