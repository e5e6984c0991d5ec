/** The logs by which harnesses say what failed. They are read in place, reverted ones included. */

import { type Chain, keccak, selectorOf, signatureOf, toHex } from "../../../chain/index.ts";
import type { Lane } from "../../../evm/index.ts";
import type { Artifact, Build } from "../../../project/build.ts";

const topicOf = (signature: string): number => selectorOf(keccak(signature));

/** Emitted by fuzzlib and by Crytic's properties just before they panic. */
const LABEL_EVENTS = ["", "Eq", "Neq", "Gt", "Gte", "Lt", "Lte"].map((kind) => topicOf(`Assert${kind}Fail(string)`));
const CHIMERA_EVENT = topicOf("Log(string)");
const DSTEST_LABEL = topicOf("log_named_string(string,string)");
const DSTEST_MESSAGE = topicOf("log(string)");
const DSTEST_LABEL_KEY = Buffer.from("Error");

const NO_TEXT = new Uint8Array(0);

/** The string that is the log's argument number `argument`. */
function textOf(data: Uint8Array, argument: number): Uint8Array {
  const numberAt = (end: number): number => (end <= data.length ? (data[end - 2] << 8) | data[end - 1] : 0);
  const start = numberAt(32 * argument + 32) + 32;
  return data.subarray(start, start + numberAt(start));
}

/** The signature of every `AssertionFailed` event, with whether it begins with a string. */
export function assertionEvents({ artifacts }: Build): Map<string, boolean> {
  // Before Solidity 0.8.20 an event that only a library declares is in no ABI of the contract that emits it.
  const events = new Map([["AssertionFailed(string)", true]]);
  for (const item of artifacts.flatMap(({ abi }) => abi)) {
    if (item.type !== "event" || item.name !== "AssertionFailed") continue;
    events.set(signatureOf(item), item.inputs[0]?.type === "string" && !item.inputs[0].indexed);
  }
  return events;
}

export class Signals {
  private readonly lane: Lane;
  private readonly events = new Map<number, boolean>();
  private readonly isChimera: boolean;

  constructor(chain: Chain, harness: Artifact) {
    this.lane = chain.evm.lane;
    this.isChimera = harness.bases.includes("CryticAsserts");
    for (const [signature, hasText] of assertionEvents(chain.build)) {
      this.events.set(topicOf(signature), hasText);
      chain.evm.flagTopic(toHex(keccak(signature)));
    }
  }

  /** The text of log `index` if it is an `AssertionFailed` event; empty if that has none. */
  assertionEvent(index: number): Uint8Array | undefined {
    const hasText = this.events.get(this.lane.logSelector(index));
    if (hasText === undefined) return undefined;
    return hasText ? textOf(this.lane.logData(index), 0) : NO_TEXT;
  }

  /**
   * The index of the log that holds the label, or -1. It is fuzzlib's first, since its wrapper adds one of its own as
   * the panic unwinds. Chimera's comes last.
   */
  labelLog(): number {
    const { lane } = this;
    const count = lane.logCount;
    for (let index = 0; index < count; index++) {
      if (LABEL_EVENTS.includes(lane.logSelector(index))) return index;
    }
    const isLabelled = this.isChimera && count > 0 && lane.logSelector(count - 1) === CHIMERA_EVENT;
    return isLabelled ? count - 1 : -1;
  }

  text(index: number): Uint8Array {
    return textOf(this.lane.logData(index), 0);
  }

  /** What an assertion logged as it set DSTest's flag. */
  flagMessage(): Uint8Array {
    const { lane } = this;
    let message: Uint8Array = NO_TEXT;
    for (let index = 0; index < lane.logCount; index++) {
      const selector = lane.logSelector(index);
      if (selector === DSTEST_MESSAGE) message = textOf(lane.logData(index), 0);
      if (selector === DSTEST_LABEL && DSTEST_LABEL_KEY.equals(textOf(lane.logData(index), 0))) {
        return textOf(lane.logData(index), 1);
      }
    }
    return message;
  }
}
