/**
 * Follows a frame's jumps to say which line it is on. The pc of a REVERT is not enough: it often lies in a helper that
 * the compiler wrote, in a dependency, or in a block that the optimizer shares between statements.
 */

import type { SourceRange } from "../../project/source-map.ts";
import { contains, Opcode, type Position, type Step, type Survey } from "./survey.ts";

export class Cursor implements Position {
  any: SourceRange | undefined;
  own: SourceRange | undefined;
  readonly #survey: Survey;
  /** Where each internal function that is running was called from. */
  readonly #callSites: Position[] = [];
  /** In a shared block, whose ranges may be those of another statement. */
  #inSharedBlock = false;
  /** Where the frame went on after its last jump, call or event. */
  #next = 0;

  constructor(survey: Survey) {
    this.#survey = survey;
  }

  /** Moves on to the event that has just been emitted, which no jump marks. */
  followEvent(): void {
    const { steps, at } = this.#survey;
    const isEvent = ({ opcode }: Step): boolean => opcode >= Opcode.Log0 && opcode <= Opcode.Log4;
    let index = at.get(this.#next)?.index ?? steps.length;
    while (index < steps.length && !isEvent(steps[index])) index++;
    if (index < steps.length) this.follow(steps[index].pc, -1);
  }

  /** As `Observer.jump`. */
  follow(from: number, to: number): void {
    this.#next = to === -1 ? from + 1 : to;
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
