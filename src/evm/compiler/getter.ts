/**
 * Follows a trace to see whether it ends as a getter does: it loads a slot and returns that word, and the word has no
 * say in anything else. The kernel can then answer the same call again even after the slot has changed.
 */

import { WORD } from "../layout.ts";
import type { Opcode, OpcodeName } from "../opcodes.ts";
import { COMPUTING } from "./computing.ts";
import type { Node } from "./node.ts";
import { constantOf, type Word } from "./word.ts";

const MOVES = new Set<OpcodeName>(["POP", "DUP", "SWAP", "PUSH", "PUSH0", "JUMPDEST"]);

export class GetterWatch {
  #loaded: Word | undefined;
  #storedAt: Node | undefined;

  slotLoaded(word: Word | undefined): void {
    this.#loaded = word;
    this.#storedAt = undefined;
  }

  /**
   * Sees an instruction before it is generated, and tells whether it returns the loaded word. `stack` has the top
   * last. `readsPointer` says that it loads the free memory pointer, and `knowsPointer` that memory is not read for it.
   */
  returnsSlot(
    { name, pops }: Opcode,
    stack: () => (Word | undefined)[],
    readsPointer: boolean,
    knowsPointer: boolean,
  ): boolean {
    if (this.#loaded === undefined || MOVES.has(name)) return false;
    const operands = pops === 0 ? [] : stack().slice(-pops).reverse();
    const [first, second] = operands;
    if (name === "RETURN") {
      const isWord = second !== undefined && constantOf(second) === BigInt(WORD);
      return isWord && first !== undefined && first !== this.#loaded && first[0] === this.#storedAt;
    }
    if (name === "MSTORE" && second === this.#loaded && first !== second && this.#storedAt === undefined) {
      this.#storedAt = first?.[0];
      if (first !== undefined) return false;
    }
    const missesWord = readsPointer && (knowsPointer || this.#storedAt === undefined);
    const isPure = name in COMPUTING || name === "JUMP" || name === "JUMPI" || missesWord;
    if (!isPure || operands.includes(this.#loaded)) this.#loaded = undefined;
    return false;
  }
}
