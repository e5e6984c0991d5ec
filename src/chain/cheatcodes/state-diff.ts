import { type Address, type Hex, type Message, type Observer, type Reply, Status } from "../../evm/index.ts";
import { isToolAddress } from "../addresses.ts";
import { NO_BYTES, wordToHex } from "../bytes.ts";
import type { Chain } from "../chain.ts";
import { isCreation } from "../tracing/recorder.ts";
import type { Family } from "./cheat.ts";

interface StorageAccess {
  account: Address;
  slot: Hex;
  isWrite: boolean;
  previousValue: Hex;
  newValue: Hex;
  reverted: boolean;
}

interface AccountAccess {
  chainInfo: [forkId: bigint, chainId: bigint];
  kind: number;
  account: Address;
  accessor: Address;
  initialized: boolean;
  oldBalance: bigint;
  newBalance: bigint;
  deployedCode: Uint8Array;
  value: bigint;
  data: Uint8Array;
  reverted: boolean;
  storageAccesses: StorageAccess[];
  depth: number;
  oldNonce: bigint;
  newNonce: bigint;
}

const KINDS = { call: 0, delegatecall: 1, callcode: 2, staticcall: 3, create: 4, create2: 4 };
/** A frame that touches storage again after a call of its own gets a further entry of this kind. */
const RESUME = 6;

const STORAGE_ACCESS =
  "(address account, bytes32 slot, bool isWrite, bytes32 previousValue, bytes32 newValue, bool reverted)";
const ACCOUNT_ACCESS =
  "((uint256,uint256) chainInfo, uint8 kind, address account, address accessor, bool initialized, " +
  "uint256 oldBalance, uint256 newBalance, bytes deployedCode, uint256 value, bytes data, bool reverted, " +
  `${STORAGE_ACCESS}[] storageAccesses, uint64 depth, uint64 oldNonce, uint64 newNonce)`;

class StateDiff implements Observer {
  readonly accesses: AccountAccess[] = [];
  readonly #chain: Chain;
  /** The indexes of the running frames' first entries. */
  readonly #open: number[] = [];
  /** The entry that takes storage accesses, until a call interrupts it. */
  #current: AccountAccess | undefined;
  /** The hook comes before the write, so its value is read at the next one. */
  #pendingWrite: StorageAccess | undefined;

  constructor(chain: Chain) {
    this.#chain = chain;
  }

  enter(message: Message): undefined {
    this.#settleWrite();
    if (isToolAddress(message.address)) return;
    const { state } = this.#chain.evm;
    const { address, value, depth } = message;
    const creates = isCreation(message);
    const [oldBalance, oldNonce] = creates ? [0n, 0n] : [state.balance(address), state.nonce(address)];
    this.#current = {
      chainInfo: [0n, state.environment("chainId")],
      kind: KINDS[message.kind],
      account: message.codeAddress,
      accessor: message.caller,
      initialized: creates || oldBalance > 0n || oldNonce > 0n || state.codeBase(address) !== -1,
      oldBalance,
      newBalance: 0n,
      deployedCode: NO_BYTES,
      value,
      data: message.input,
      reverted: false,
      storageAccesses: [],
      depth,
      oldNonce,
      newNonce: 0n,
    };
    this.#open.push(this.accesses.push(this.#current) - 1);
  }

  exit(message: Message, { status, output }: Reply): undefined {
    this.#settleWrite();
    const index = isToolAddress(message.address) ? undefined : this.#open.pop();
    if (index === undefined) return;
    this.#current = undefined;
    const access = this.accesses[index];
    const { state } = this.#chain.evm;
    if (status === Status.Success) {
      Object.assign(access, { newBalance: state.balance(message.address), newNonce: state.nonce(message.address) });
      if (isCreation(message)) access.deployedCode = output;
      return;
    }
    Object.assign(access, { newBalance: access.oldBalance, newNonce: access.oldNonce });
    for (const undone of this.accesses.slice(index)) {
      for (const entry of [undone, ...undone.storageAccesses]) entry.reverted = true;
    }
  }

  storage(access: "read" | "write", account: Address, slot: bigint): void {
    this.#settleWrite();
    const index = this.#open.at(-1);
    if (index === undefined) return;
    if (!this.#current) {
      const blank = { oldBalance: 0n, value: 0n, data: NO_BYTES, oldNonce: 0n };
      this.#current = { ...this.accesses[index], ...blank, kind: RESUME, storageAccesses: [] };
      this.accesses.push(this.#current);
    }
    const value = wordToHex(this.#chain.evm.state.storage(account, slot));
    const isWrite = access === "write";
    const entry = { account, slot: wordToHex(slot), isWrite, previousValue: value, newValue: value, reverted: false };
    this.#current.storageAccesses.push(entry);
    if (isWrite) this.#pendingWrite = entry;
  }

  #settleWrite(): void {
    const write = this.#pendingWrite;
    if (write) write.newValue = wordToHex(this.#chain.evm.state.storage(write.account, BigInt(write.slot)));
    this.#pendingWrite = undefined;
  }
}

export const STATE_DIFFS: Family[] = [
  {
    about:
      "Each call and creation in the rest of the transaction, with its storage accesses. " +
      "Self-destructs and reads of balances or code are not listed.",
    summary: "`startStateDiffRecording()`, `stopAndReturnStateDiff()`, `getStorageAccesses()`",
    forms: {
      "startStateDiffRecording()": ({ chain }) => {
        chain.cheats.disarm(StateDiff);
        chain.cheats.arm(StateDiff);
      },
      [`stopAndReturnStateDiff() returns (${ACCOUNT_ACCESS}[])`]: ({ chain }) => {
        const accesses = chain.cheats.armed(StateDiff)?.accesses ?? [];
        chain.cheats.disarm(StateDiff);
        return accesses;
      },
      [`getStorageAccesses() returns (${STORAGE_ACCESS}[])`]: ({ chain }) =>
        chain.cheats.armed(StateDiff)?.accesses.flatMap((access) => access.storageAccesses) ?? [],
    },
  },
];
