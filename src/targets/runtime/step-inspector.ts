/** Answers the search's slow questions about the last step, by making its transactions again with more recorded. */

import { type Chain, publishSignature, STASH_ADDRESS } from "../../chain/index.ts";
import type { Address, Snapshot } from "../../evm/index.ts";
import { decodeValues, encodeValues } from "../../search/codec.ts";
import type { Call, Harvested, KnownTuple, Param, StorageRead } from "../../search/target.ts";
import { readBytes, writeBytes } from "../../support/words.ts";
import { Harvest } from "../chain-values.ts";
import { tuplesOfTransaction } from "./harvest-tuples.ts";
import type { Review, Signer } from "./signer.ts";
import { StorageVariables } from "./storage-variables.ts";

/** It calls `afterEach` after each transaction, with the position before it. It does nothing if there is no last step. */
export type Repeat = (afterEach: (before: Snapshot) => void) => void;

export class StepInspector {
  readonly #chain: Chain;
  readonly #repeat: Repeat;

  constructor(chain: Chain, repeat: Repeat) {
    this.#chain = chain;
    this.#repeat = repeat;
  }

  harvest(): Harvested {
    const { evm } = this.#chain;
    const harvest = new Harvest(this.#chain);
    const written = new Set<number>();
    this.#repeat((before) => {
      harvest.add(before);
      const variables = new StorageVariables(evm.preimages());
      for (const write of evm.state.changes(before)) {
        if (write.kind === "storage" && write.address !== STASH_ADDRESS)
          written.add(variables.at(write.address, write.slot).variable);
      }
    });
    return { ...harvest.values(), written: [...written] };
  }

  tuples(): KnownTuple[] {
    const tuples: KnownTuple[] = [];
    this.#repeat(() => tuples.push(...tuplesOfTransaction(this.#chain)));
    return tuples;
  }

  /** Each slot counts where it was last read. */
  storageReads(): StorageRead[] {
    const { evm } = this.#chain;
    const slots = new Map<string, [Address, bigint]>();
    const reads: StorageRead[] = [];
    const stop = evm.observe({
      storage(access, address, slot) {
        if (access !== "read") return;
        const key = address + slot.toString(32);
        slots.delete(key);
        slots.set(key, [address, slot]);
      },
    });
    try {
      this.#repeat(() => {
        const variables = new StorageVariables(evm.preimages());
        for (const [address, slot] of slots.values()) reads.push(variables.at(address, slot));
        slots.clear();
      });
    } finally {
      stop();
    }
    return reads;
  }

  /** A call's words are ABI words, so a signature lies in them as it does in the calldata. */
  sign(signer: Signer, call: Call, params: readonly Param[], succeeded: boolean): Call | "checked" | undefined {
    const words = encodeValues(params, decodeValues(params, call.words));
    const data = Buffer.from(readBytes(words, 0, 4 * words.length));
    const review: Review = { hasSignature: false, isRewritten: false, given: [] };
    this.#repeat(() => signer.sign(this.#chain.evm.frames(), data, review));
    if (!review.isRewritten) {
      // A call that reverted is left out of its sequence, so nobody has seen its signatures.
      if (succeeded) for (const r of review.given) publishSignature(this.#chain, r);
      return review.hasSignature ? "checked" : undefined;
    }
    writeBytes(words, 0, data);
    return { action: call.action, words };
  }
}
