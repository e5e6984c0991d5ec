/** The logs by which harnesses say what failed. They are read in place, reverted ones included. */

import {
  AbiValueError,
  type Chain,
  coderOf,
  keccak,
  selectorOf,
  signatureOf,
  textArgument,
  toHex,
} from "../../../chain/index.ts";
import type { Lane } from "../../../evm/index.ts";
import type { Artifact, Build } from "../../../project/build.ts";

const topicOf = (signature: string): number => selectorOf(keccak(signature));

/** Emitted by fuzzlib and by Crytic's properties just before they panic. */
const LABEL_EVENTS = ["", "Eq", "Neq", "Gt", "Gte", "Lt", "Lte"].map((kind) => topicOf(`Assert${kind}Fail(string)`));
const CHIMERA_EVENT = topicOf("Log(string)");
const DSTEST_LABEL = topicOf("log_named_string(string,string)");
const DSTEST_MESSAGE = topicOf("log(string)");
const DSTEST_LABEL_KEY = Buffer.from("Error");

/** The types of the values that DSTest logs after its message, by topic. Some have a number of decimals after them. */
const DSTEST_VALUES = new Map(
  [
    ...["uint", "int", "address", "bytes32", "bytes", "string"].map((type) => `log_named_${type}(string,${type})`),
    ...["uint", "int"].map((type) => `log_named_decimal_${type}(string,${type},uint)`),
    ...["uint", "int", "address"].map((type) => `log_named_array(string,${type}[])`),
  ]
    .map((signature) => signature.replace(/(?<=[(,]u?int)\b/g, "256"))
    .map((signature) => [topicOf(signature), signature.slice(signature.indexOf("(") + 1, -1)]),
);

const NO_TEXT = new Uint8Array(0);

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
  readonly #lane: Lane;
  readonly #decoder: Chain["decoder"];
  readonly #events = new Map<number, boolean>();
  readonly #isChimera: boolean;

  constructor(chain: Chain, harness: Artifact) {
    this.#lane = chain.evm.lane;
    this.#decoder = chain.decoder;
    this.#isChimera = harness.bases.includes("CryticAsserts");
    for (const [signature, hasText] of assertionEvents(chain.build)) {
      this.#events.set(topicOf(signature), hasText);
      chain.evm.flagTopic(toHex(keccak(signature)));
    }
  }

  /** The text of log `index` if it is an `AssertionFailed` event; empty if that has none. */
  assertionEvent(index: number): Uint8Array | undefined {
    const hasText = this.#events.get(this.#lane.logSelector(index));
    if (hasText === undefined) return undefined;
    return hasText ? textArgument(this.#lane.logData(index), 0) : NO_TEXT;
  }

  /**
   * The index of the log that holds the label, or -1. It is fuzzlib's first, since its wrapper adds one of its own as
   * the panic unwinds. Chimera's comes last.
   */
  labelLog(): number {
    const lane = this.#lane;
    const count = lane.logCount;
    for (let index = 0; index < count; index++) {
      if (LABEL_EVENTS.includes(lane.logSelector(index))) return index;
    }
    const isLabelled = this.#isChimera && count > 0 && lane.logSelector(count - 1) === CHIMERA_EVENT;
    return isLabelled ? count - 1 : -1;
  }

  text(index: number): Uint8Array {
    return textArgument(this.#lane.logData(index), 0);
  }

  /** What an assertion logged as it set DSTest's flag. */
  flagMessage(): Uint8Array {
    const lane = this.#lane;
    let message: Uint8Array = NO_TEXT;
    for (let index = 0; index < lane.logCount; index++) {
      const selector = lane.logSelector(index);
      if (selector === DSTEST_MESSAGE) message = textArgument(lane.logData(index), 0);
      if (selector === DSTEST_LABEL && DSTEST_LABEL_KEY.equals(textArgument(lane.logData(index), 0))) {
        return textArgument(lane.logData(index), 1);
      }
    }
    return message;
  }

  /** The values that the first failed assertion logged, as in ` (Value a: 7, Value b: 5)`; empty if there are none. */
  flagValues(): string {
    const lane = this.#lane;
    const values: string[] = [];
    let isAfterMessage = false;
    for (let index = 0; index < lane.logCount; index++) {
      const types = DSTEST_VALUES.get(lane.logSelector(index));
      if (types === undefined && values.length > 0) break;
      isAfterMessage ||= lane.logSelector(index) === DSTEST_MESSAGE && this.#isFailureMessage(index);
      if (types === undefined || !isAfterMessage) continue;
      try {
        const [name, value] = coderOf(types).decode(lane.logData(index));
        values.push(`${(name as string).trim()}: ${this.#decoder.describeValue(value, { type: types.split(",")[1] })}`);
      } catch (error) {
        if (!(error instanceof AbiValueError)) throw error;
      }
    }
    return values.length > 0 ? ` (${values.join(", ")})` : "";
  }

  #isFailureMessage(index: number): boolean {
    return DSTEST_LABEL_KEY.equals(this.text(index).subarray(0, DSTEST_LABEL_KEY.length));
  }
}
