import {
  type Address,
  type Hex,
  type InstructionView,
  type Message,
  type Observer,
  type Reply,
  type Snapshot,
  Status,
} from "../../evm/index.ts";
import { isToolAddress } from "../addresses.ts";
import { NO_BYTES, toAddress, wordToHex } from "../bytes.ts";
import { type DisassembledName, opcodeOf } from "../code/disassemble.ts";
import { isCreation } from "../tracing/recorder.ts";
import type { CheatChain, Family } from "./cheat.ts";
import { Forks } from "./forks/forks.ts";
import { type AccountDiff, diffsAsJson, diffsAsText } from "./state-diff-text.ts";
import { CheatRecording } from "./tapes.ts";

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
/** The instructions that count as an access of the account on top of the stack. */
const INSTRUCTION_KINDS: Partial<Record<DisassembledName, number>> = {
  SELFDESTRUCT: 5,
  BALANCE: 7,
  EXTCODESIZE: 8,
  EXTCODEHASH: 9,
  EXTCODECOPY: 10,
};
/** A frame that touches storage again after a call of its own gets a further entry of this kind. */
const RESUME = 6;

const STORAGE_ACCESS =
  "(address account, bytes32 slot, bool isWrite, bytes32 previousValue, bytes32 newValue, bool reverted)";
const ACCOUNT_ACCESS =
  "((uint256,uint256) chainInfo, uint8 kind, address account, address accessor, bool initialized, " +
  "uint256 oldBalance, uint256 newBalance, bytes deployedCode, uint256 value, bytes data, bool reverted, " +
  `${STORAGE_ACCESS}[] storageAccesses, uint64 depth, uint64 oldNonce, uint64 newNonce)`;

class StateDiff implements Observer {
  readonly items: AccountAccess[] = [];
  readonly #chain: CheatChain;
  /** For each running frame, the index of its first entry and where its writes begin. */
  readonly #open: { index: number; start: Snapshot }[] = [];
  /** The entry that takes storage accesses, until a call interrupts it. */
  #current: AccountAccess | undefined;
  /** The hook comes after a write, so the old value is looked up in the journal from here. */
  #position: Snapshot;

  constructor(chain: CheatChain) {
    this.#chain = chain;
    this.#position = chain.evm.state.snapshot();
    // The keys of mappings are told from what was hashed.
    if (chain.cheats.mentions("getStateDiff") || chain.cheats.mentions("getStateDiffJson"))
      chain.evm.record({ preimages: true });
  }

  enter(message: Message): undefined {
    if (isToolAddress(message.address)) return;
    const { state } = this.#chain.evm;
    const { address, value, depth } = message;
    const creates = isCreation(message);
    const [oldBalance, oldNonce] = creates ? [0n, 0n] : [state.balance(address), state.nonce(address)];
    this.#current = {
      chainInfo: this.#chainInfo(),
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
    this.#open.push({ index: this.items.push(this.#current) - 1, start: this.#position });
  }

  #chainInfo(): AccountAccess["chainInfo"] {
    const { cheats, evm } = this.#chain;
    return [BigInt(cheats.part(Forks).active?.id ?? 0), evm.state.environment("chainId")];
  }

  instruction(view: InstructionView): void {
    const { name } = opcodeOf(view.opcode);
    const kind = INSTRUCTION_KINDS[name];
    if (kind === undefined) return;
    const { state } = this.#chain.evm;
    const account = toAddress(view.stack(0));
    const [balance, nonce] = [state.balance(account), state.nonce(account)];
    const value = name === "SELFDESTRUCT" ? state.balance(view.address) : 0n;
    this.#current = undefined;
    this.items.push({
      chainInfo: this.#chainInfo(),
      kind,
      account,
      accessor: view.address,
      initialized: balance > 0n || nonce > 0n || state.codeBase(account) !== -1,
      oldBalance: balance,
      newBalance: BigInt.asUintN(256, balance + value),
      deployedCode: NO_BYTES,
      value,
      data: NO_BYTES,
      reverted: false,
      storageAccesses: [],
      depth: view.depth + 1,
      oldNonce: nonce,
      newNonce: nonce,
    });
  }

  exit(message: Message, { status, output }: Reply): undefined {
    const frame = isToolAddress(message.address) ? undefined : this.#open.pop();
    if (!frame) return;
    const { index, start } = frame;
    this.#current = undefined;
    const access = this.items[index];
    const { state } = this.#chain.evm;
    if (status === Status.Success) {
      Object.assign(access, { newBalance: state.balance(message.address), newNonce: state.nonce(message.address) });
      if (isCreation(message)) access.deployedCode = output;
      return;
    }
    this.#position = start;
    Object.assign(access, { newBalance: access.oldBalance, newNonce: access.oldNonce });
    for (const undone of this.items.slice(index)) {
      for (const entry of [undone, ...undone.storageAccesses]) entry.reverted = true;
    }
  }

  storage(access: "read" | "write", account: Address, slot: bigint): void {
    const index = this.#open.at(-1)?.index;
    if (index === undefined) return;
    if (!this.#current) {
      const blank = { oldBalance: 0n, value: 0n, data: NO_BYTES, oldNonce: 0n };
      this.#current = { ...this.items[index], ...blank, kind: RESUME, storageAccesses: [] };
      this.items.push(this.#current);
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

export class StateDiffRecording extends CheatRecording<AccountAccess> {
  constructor(chain: CheatChain) {
    super(chain, {
      name: "state diff",
      type: ACCOUNT_ACCESS,
      starter: "startStateDiffRecording",
      readers: ["stopAndReturnStateDiff", "getStorageAccesses", "getStateDiff", "getStateDiffJson"],
      Recorder: StateDiff,
    });
  }
}

/** The first and the last value of whatever the recorded calls changed. */
function diffsOf(chain: CheatChain): Map<Address, AccountDiff> {
  const diffs = new Map<Address, AccountDiff>();
  const diffOf = (account: Address): AccountDiff => {
    const diff = diffs.get(account) ?? { slots: new Map() };
    diffs.set(account, diff);
    return diff;
  };
  for (const access of chain.cheats.part(StateDiffRecording).read()) {
    const { account, oldBalance, newBalance, oldNonce, newNonce, reverted } = access;
    if (oldBalance !== newBalance) {
      diffOf(account).balance = {
        previousValue: diffOf(account).balance?.previousValue ?? oldBalance,
        newValue: newBalance,
      };
    }
    if (oldNonce !== newNonce && !reverted) {
      diffOf(account).nonce = { previousValue: diffOf(account).nonce?.previousValue ?? oldNonce, newValue: newNonce };
    }
    for (const { account: owner, slot, previousValue, newValue, isWrite, reverted } of access.storageAccesses) {
      if (!isWrite || reverted) continue;
      const { slots } = diffOf(owner);
      slots.set(slot, { previousValue: slots.get(slot)?.previousValue ?? previousValue, newValue });
    }
  }
  return diffs;
}

export const STATE_DIFFS: Family[] = [
  {
    about:
      "Each call, creation, self-destruct and read of a balance or of code from here on, with its storage accesses.",
    summary: "`startStateDiffRecording()`, `stopAndReturnStateDiff()`, `getStorageAccesses()`",
    forms: {
      "startStateDiffRecording()": ({ chain }) => chain.cheats.part(StateDiffRecording).start(),
      [`stopAndReturnStateDiff() returns (${ACCOUNT_ACCESS}[])`]: ({ chain }) => {
        const accesses = chain.cheats.part(StateDiffRecording).read();
        chain.cheats.part(StateDiffRecording).discard();
        return accesses;
      },
      [`getStorageAccesses() returns (${STORAGE_ACCESS}[])`]: ({ chain }) =>
        chain.cheats
          .part(StateDiffRecording)
          .read()
          .flatMap((access) => access.storageAccesses),
    },
  },
  {
    about: "What that recording has changed so far, with the names of variables.",
    forms: {
      "getStateDiff() returns (string)": ({ chain }) => diffsAsText(chain, diffsOf(chain)),
      "getStateDiffJson() returns (string)": ({ chain }) => diffsAsJson(chain, diffsOf(chain)),
    },
  },
];
