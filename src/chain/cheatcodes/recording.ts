import type { Address, Hex, Log, Observer } from "../../evm/index.ts";
import { wordToHex } from "../bytes.ts";
import type { Chain } from "../chain.ts";
import type { CheatCall, Family } from "./cheat.ts";

/** The engine keeps every log of a transaction, so this only counts those that have been read or came too early. */
class LogMark implements Observer {
  passed = 0;

  exit(): undefined {}
}

const RECORDING_LOGS = "recording logs";

function takeLogs({ cheats, evm }: Chain): Log[] {
  const mark = cheats.arm(LogMark);
  const logs = evm.logs().slice(mark.passed);
  mark.passed += logs.length;
  return logs;
}

function accesses({ chain }: CheatCall, account: Address): Hex[][] {
  const seen = chain.evm.accesses.of(account);
  // As in Foundry, a write is also a read.
  return [seen, seen.filter(({ isWrite }) => isWrite)].map((list) => list.map(({ slot }) => wordToHex(slot)));
}

export const RECORDING: Family[] = [
  {
    about:
      "The slots that are read and written in the rest of the transaction. forge-std's `deal` and `stdStorage` use it.",
    forms: {
      "record()": ({ chain }) => chain.evm.accesses.start(),
      "stopRecord()": ({ chain }) => chain.evm.accesses.stop(),
      "accesses(address) returns (bytes32[] reads, bytes32[] writes)": accesses,
    },
  },
  {
    about: "The transaction's events since recording began or they were last fetched.",
    forms: {
      "recordLogs()": ({ chain }) => {
        chain.stash.setWord(RECORDING_LOGS, 1n);
        takeLogs(chain);
      },
      "getRecordedLogs() returns ((bytes32[] topics, bytes data, address emitter)[])": ({ chain }) =>
        chain.stash.word(RECORDING_LOGS) === 0n
          ? []
          : takeLogs(chain).map((log) => [log.topics, log.data, log.address]),
    },
  },
];
