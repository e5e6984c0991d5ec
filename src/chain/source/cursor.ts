/**
 * Follows a frame's jumps to say which line it is on. The pc of a REVERT is not enough: it often lies in a helper that
 * the compiler wrote, in a dependency, or in a block that the optimizer shares between statements.
 */

import type { SourceRange } from "../../project/source-map.ts";
import { contains, Opcode, type Position, type Survey } from "./survey.ts";

export class Cursor implements Position {
  any: SourceRange | undefined;
  own: SourceRange | undefined;
  readonly #survey: Survey;
  /** Where each internal function that is running was called from. */
  readonly #callSites: Position[] = [];
  /** In a shared block, whose ranges may be those of another statement. */
  #inSharedBlock = false;

  constructor(survey: Survey) {
    this.#survey = survey;
  }

  /** As `Observer.jump`. */
  follow(from: number, to: number): void {
    const step = this.#survey.at.get(from);
    if (!step) return;
    const { opcode, jump, position } = step;
    if (position.any && (opcode === Opcode.JumpIf || !this.#inSharedBlock || contains(this.any, position.any))) {
      this.any = position.any;
      this.own = position.own ?? this.own;
      if (opcode === Opcode.JumpIf) this.#inSharedBlock = to !== from + 1 && this.#survey.sharedTargets.has(to);
    }
    if (opcode !== Opcode.Jump) return;
    if (jump === "in") this.#callSites.push({ any: this.any, own: this.own });
    else if (jump === "out") Object.assign(this, this.#callSites.pop());
  }
}
