/** The recordings of storage accesses and of events. */

import type { Address, Evm, Hex, Observer } from "../../evm/index.ts";
import { checksum, toHex, wordToHex } from "../bytes.ts";
import type { CheatCall, CheatChain, Family } from "./cheat.ts";
import { CheatRecording } from "./tapes.ts";

interface Access {
  isWrite: boolean;
  account: Address;
  slot: bigint;
}

interface Event {
  topics: Hex[];
  data: Hex;
  emitter: Address;
}

const EVENT = "(bytes32[] topics, bytes data, address emitter)";

class AccessRecorder implements Observer {
  readonly items: Access[] = [];

  storage(access: "read" | "write", account: Address, slot: bigint): void {
    this.items.push({ isWrite: access === "write", account, slot });
  }
}

/** The engine keeps every log of a transaction, so this only counts those that came too early. */
class EventRecorder implements Observer {
  readonly #evm: Evm;
  readonly #passed: number;

  constructor({ evm }: CheatChain) {
    this.#evm = evm;
    this.#passed = evm.lane.logCount;
  }

  exit(): undefined {}

  get items(): Event[] {
    const logs = this.#evm.logs(this.#passed);
    return logs.map(({ topics, data, address }) => ({ topics, data: toHex(data), emitter: address }));
  }
}

export class AccessRecording extends CheatRecording<Access> {
  constructor(chain: CheatChain) {
    const type = "(bool isWrite, address account, uint256 slot)";
    super(chain, { name: "accesses", type, starter: "record", readers: ["accesses"], Recorder: AccessRecorder });
  }
}

export class EventRecording extends CheatRecording<Event> {
  constructor(chain: CheatChain) {
    const readers = ["getRecordedLogs", "getRecordedLogsJson"];
    super(chain, { name: "events", type: EVENT, starter: "recordLogs", readers, Recorder: EventRecorder });
  }
}

/** Within one transaction, the engine's own list does the same far faster. */
function accessListOf({ chain }: CheatCall): { start(): void; stop(): void } {
  const recording = chain.cheats.part(AccessRecording);
  return recording.lasts ? recording : chain.evm.accesses;
}

function accesses({ chain }: CheatCall, address: Address): Hex[][] {
  const recording = chain.cheats.part(AccessRecording);
  const seen = recording.lasts
    ? recording.read().filter(({ account }) => account === address)
    : chain.evm.accesses.of(address);
  // As in Foundry, a write is also a read.
  return [seen, seen.filter(({ isWrite }) => isWrite)].map((list) => list.map(({ slot }) => wordToHex(slot)));
}

/** As in Foundry, fetching the events starts a recording even where there was none. */
function takeEvents({ chain }: CheatCall): Event[] {
  const recording = chain.cheats.part(EventRecording);
  const events = recording.read();
  recording.start();
  return events;
}

export const RECORDINGS: Family[] = [
  {
    about: "The slots that are read and written from here on. forge-std's `deal` and `stdStorage` use it.",
    forms: {
      "record()": (call) => accessListOf(call).start(),
      "stopRecord()": (call) => accessListOf(call).stop(),
      "accesses(address) returns (bytes32[] reads, bytes32[] writes)": accesses,
    },
  },
  {
    about: "The events since recording began or they were last fetched.",
    forms: {
      "recordLogs()": ({ chain }) => chain.cheats.part(EventRecording).start(),
      [`getRecordedLogs() returns (${EVENT}[])`]: takeEvents,
      "getRecordedLogsJson() returns (string)": (call) =>
        JSON.stringify(takeEvents(call).map((event) => ({ ...event, emitter: checksum(event.emitter) }))),
    },
  },
];
