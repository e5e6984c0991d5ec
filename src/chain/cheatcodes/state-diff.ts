import {
  type Address,
  type Hex,
  type Message,
  type Observer,
  type Reply,
  type Snapshot,
  Status,
} from "../../evm/index.ts";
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
  /** For each running frame, the index of its first entry and where its writes begin. */
  readonly #open: { index: number; start: Snapshot }[] = [];
  /** The entry that takes storage accesses, until a call interrupts it. */
  #current: AccountAccess | undefined;
  /** The hook comes after a write, so the old value is looked up in the journal from here. */
  #position: Snapshot;

  constructor(chain: Chain) {
    this.#chain = chain;
    this.#position = chain.evm.state.snapshot();
  }

  enter(message: Message): undefined {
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
    this.#position = state.snapshot();
    this.#open.push({ index: this.accesses.push(this.#current) - 1, start: this.#position });
  }

  exit(message: Message, { status, output }: Reply): undefined {
    const frame = isToolAddress(message.address) ? undefined : this.#open.pop();
    if (!frame) return;
    const { index, start } = frame;
    this.#current = undefined;
    const access = this.accesses[index];
    const { state } = this.#chain.evm;
    if (status === Status.Success) {
      Object.assign(access, { newBalance: state.balance(message.address), newNonce: state.nonce(message.address) });
      if (isCreation(message)) access.deployedCode = output;
      return;
    }
    this.#position = start;
    Object.assign(access, { newBalance: access.oldBalance, newNonce: access.oldNonce });
    for (const undone of this.accesses.slice(index)) {
      for (const entry of [undone, ...undone.storageAccesses]) entry.reverted = true;
    }
  }

  storage(access: "read" | "write", account: Address, slot: bigint): void {
    const index = this.#open.at(-1)?.index;
    if (index === undefined) return;
    if (!this.#current) {
      const blank = { oldBalance: 0n, value: 0n, data: NO_BYTES, oldNonce: 0n };
      this.#current = { ...this.accesses[index], ...blank, kind: RESUME, storageAccesses: [] };
      this.accesses.push(this.#current);
    }
    const { state } = this.#chain.evm;
    const value = state.storage(account, slot);
    const isWrite = access === "write";
    const last = isWrite ? state.writes(this.#position).at(-1) : undefined;
    const previous = last?.kind === "storage" && last.address === account && last.slot === slot ? last.before : value;
    const [previousValue, newValue] = [previous, value].map(wordToHex);
    this.#current.storageAccesses.push({
      account,
      slot: wordToHex(slot),
      isWrite,
      previousValue,
      newValue,
      reverted: false,
    });
    this.#position = state.snapshot();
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
