/**
 * Follows a frame's jumps to say which line it is on. The pc of a REVERT is not enough: it often lies in a helper that
 * the compiler wrote, in a dependency, or in a block that the optimizer shares between statements.
 */

import type { SourceRange } from "../../project/source-map.ts";
import { bareCode, type SourceFunction } from "./outline.ts";
import { contains, Opcode, type Position, type Step, type Survey } from "./survey.ts";

/** What is known within one running internal function. */
interface Level extends Position {
  /** The function that holds `any`. */
  within?: SourceFunction;
  /** In a shared block, whose ranges may be those of another statement. */
  inSharedBlock?: boolean;
  /** It has gone on in another function's code, because the optimizer merged their endings. */
  isAbroad?: boolean;
}

export class Cursor implements Position {
  readonly #survey: Survey;
  #level: Level = {};
  /** As they were when each internal function that is running was called. */
  readonly #callers: Level[] = [];
  /** How it reached the current block, if several places lead there. */
  #joinedBy: Step["jump"] | undefined;
  /** Where the frame went on after its last jump, call or event. */
  #next = 0;

  constructor(survey: Survey) {
    this.#survey = survey;
  }

  get any(): SourceRange | undefined {
    return this.#level.any;
  }

  get own(): SourceRange | undefined {
    return this.#level.own;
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
    const { opcode, jump } = step;
    this.#move(step, to);
    this.#joinedBy = opcode === Opcode.Jump && jump !== "in" && this.#survey.joins.has(to) ? jump : undefined;
    if (opcode !== Opcode.Jump) return;
    if (jump === "in") {
      this.#callers.push(this.#level);
      this.#level = { ...this.#level, isAbroad: false };
    } else if (jump === "out") this.#level = this.#callers.pop() ?? this.#level;
  }

  #move({ opcode, pc, position, within }: Step, to: number): void {
    const level = this.#level;
    if (!position.any) return;
    if ((level.isAbroad || this.#joinedBy) && level.any && level.within && within !== level.within) {
      const call = callLike(this.#survey.sources, position.any, level.within, level.any);
      // Without such a call, a plain jump more likely leads to a modifier or to inlined code.
      level.isAbroad ||= call !== undefined || this.#joinedBy === "out";
      if (call) Object.assign(level, { any: call, own: level.own === level.any ? call : level.own });
      if (level.isAbroad) return;
    }
    if (opcode !== Opcode.JumpIf && level.inSharedBlock && !contains(level.any, position.any)) return;
    Object.assign(level, { any: position.any, own: position.own ?? level.own, within });
    if (opcode === Opcode.JumpIf) level.inSharedBlock = to !== pc + 1 && this.#survey.sharedTargets.has(to);
  }
}

/** If `model` is a call, the first call of that name in the function that does not end before `reached`. */
function callLike(
  sources: Survey["sources"],
  model: SourceRange,
  { bodyStart, end }: SourceFunction,
  reached: SourceRange,
): SourceRange | undefined {
  const name = /^\w+(?=\s*\()/.exec(sources[model.path].slice(model.start, model.end))?.[0];
  if (name === undefined) return undefined;
  const source = sources[reached.path];
  for (const call of bareCode(source.slice(bodyStart, end)).matchAll(new RegExp(`\\b${name}\\s*\\([^;]*`, "g"))) {
    const start = bodyStart + call.index;
    if (start + call[0].length < reached.start) continue;
    const lines = source.slice(0, start).split("\n");
    const [line, column] = [lines.length, lines[lines.length - 1].length + 1];
    const endLine = line + call[0].split("\n").length - 1;
    return { path: reached.path, start, end: start + call[0].length, line, column, endLine };
  }
  return undefined;
}
