/**
 * Follows a frame's jumps to say which line it is on. The pc of a REVERT is not enough: it often lies in a helper that
 * the compiler wrote, in a dependency, or in a block that the optimizer shares between statements or functions.
 */

import type { FunctionEntry } from "../../project/build.ts";
import type { SourceRange } from "../../project/source-map.ts";
import { opcodeOf } from "../code/disassemble.ts";
import { around, contains, exactly, inside, rangeBeside, textOf } from "./spans.ts";
import { type MappedInstruction, type Position, straightRun, type TrustedSourceMap } from "./trusted-map.ts";

/** What is known within one running internal function. */
interface Level extends Position {
  /** The function that holds `any`. */
  within?: FunctionEntry;
  /** The functions whose code has run at this level, inlined ones and modifiers included, with their files. */
  visited: Map<FunctionEntry, string>;
  /** The compiler wrote this function. Its constants carry the ranges of any of their uses. */
  isHelper?: boolean;
  /** A conditional jump led to a block that others lead to as well, so its ranges may be another statement's. */
  inSharedBlock?: boolean;
  /** The end of the call at `any`, once that has returned. */
  finished: number;
  joinsPassed: number;
}

/** A label on the stack, which a later call may take as its return address. */
interface PushedLabel {
  /** The range that it was pushed for, in a function that is running. */
  range: SourceRange | undefined;
  owner: FunctionEntry | undefined;
  joinsPassed: number;
  isTaken?: boolean;
}

const WORDS = /[\w$]+/g;
const DIVISIONS = new Set(["DIV", "SDIV", "MOD", "SMOD"]);
const mentions = new WeakMap<FunctionEntry, Set<string>>();

export class Cursor implements Position {
  readonly #map: TrustedSourceMap;
  #level: Level = { visited: new Map(), finished: 0, joinsPassed: 0 };
  /** As they were when each internal function that is running was called. */
  readonly #callers: Level[] = [];
  /** The frame's stack, of which only labels are known. */
  readonly #stack: (PushedLabel | undefined)[] = [];
  /** The index of the first instruction that has not been followed. */
  #next = 0;

  constructor(map: TrustedSourceMap) {
    this.#map = map;
  }

  get any(): SourceRange | undefined {
    return this.#level.any;
  }

  get own(): SourceRange | undefined {
    return this.#level.own;
  }

  /** Moves on to the event that has just been emitted, which no jump marks. */
  followEvent(): void {
    const { instructions } = this.#map;
    let index = this.#next;
    while (index < instructions.length && instructions[index].name !== "LOG") index++;
    if (index < instructions.length) this.follow(instructions[index].pc, -1);
  }

  /** As `Observer.jump`. */
  follow(from: number, to: number): void {
    const { at, instructions, sharedTargets } = this.#map;
    const last = at.get(from);
    if (!last) return;
    for (let index = this.#next; index <= last.index; index++) this.#pass(instructions[index]);
    this.#next = to === -1 ? last.index + 1 : (at.get(to)?.index ?? instructions.length);
    const level = this.#level;
    if (last.name === "JUMPI") {
      if (!last.range && to !== from + 1) this.#moveToGuardedDivision(last);
      if (last.range) this.#finishCall();
      level.inSharedBlock = sharedTargets.has(to);
    } else if (last.name === "JUMP" && last.jump === "in") this.#enter(to);
    else if (last.name === "JUMP" && last.jump === "out") {
      this.#level = this.#callers.pop() ?? level;
      this.#finishCall();
    }
  }

  #pass(instruction: MappedInstruction): void {
    const { at, instructions, joins } = this.#map;
    const { name, pushed, index, pc, opcode } = instruction;
    const [level, stack] = [this.#level, this.#stack];
    if (name === "JUMPDEST" && joins.has(pc)) level.joinsPassed++;
    const isLabel = name === "PUSH" && at.get(Number(pushed))?.name === "JUMPDEST";
    // A return address is pushed long before its call, so it does not say where the frame is.
    if (isLabel && instructions[index + 1]?.target === undefined) {
      const [range, owner] = this.#interpret(instruction);
      stack.push({ range, owner, joinsPassed: level.joinsPassed });
      return;
    }
    // A choice in the source shows that a function of the source was inlined into the helper.
    if (name === "JUMPI" && instruction.range) level.isHelper = false;
    if (instruction.range && !level.isHelper) this.#move(instruction);
    const { size, pops, pushes } = opcodeOf(opcode);
    const top = stack.length - 1;
    if (name === "DUP") stack.push(stack[top + 1 - size]);
    else if (name === "SWAP") [stack[top], stack[top - size]] = [stack[top - size], stack[top]];
    else {
      stack.length = Math.max(0, stack.length - pops);
      if (pushes > 0) stack.push(undefined);
    }
  }

  #move(instruction: MappedInstruction): void {
    const level = this.#level;
    if (instruction.range === level.any) return;
    const [range, owner] = this.#interpret(instruction);
    if (instruction.name !== "JUMPI" && level.inSharedBlock && !contains(level.any, range)) return;
    this.#moveTo(range, owner);
  }

  #moveTo(range?: SourceRange, owner?: FunctionEntry): void {
    if (!range || !owner) return;
    const level = this.#level;
    level.any = range;
    if (this.#map.ownSources.has(range.path)) level.own = range;
    level.within = owner;
    level.finished = 0;
    level.visited.set(owner, range.path);
  }

  /**
   * The range that an instruction stands for now. Code that the optimizer has merged with another function's carries
   * that function's ranges; then the running function's next call of the same name stands in.
   */
  #interpret({ range, owner }: MappedInstruction): [SourceRange?, FunctionEntry?] {
    const { build } = this.#map;
    const { any, within, finished } = this.#level;
    if (!range || !owner || !any || !within || this.#mayRun(owner)) return [range, owner];
    const [model] = around(build, "calls", range);
    const call = inside(build, "calls", { ...any, start: within.start, end: within.end }).find(
      ({ name, end }) => name === model?.name && end > Math.max(any.start, finished),
    );
    return call ? [rangeBeside(build, any, call), within] : [];
  }

  /** Whether a function's code can run at this level: it is running, or one that is running names it. */
  #mayRun(owner: FunctionEntry): boolean {
    const { visited } = this.#level;
    if (!this.#map.isOptimized || visited.size === 0 || visited.has(owner)) return true;
    // Base constructors, and the free functions behind operators, run without being named.
    if (owner.kind === "constructor" || owner.contract === undefined) return true;
    for (const [entry, path] of visited) {
      const words = mentions.get(entry) ?? new Set(textOf(this.#map.build, { ...entry, path }).match(WORDS));
      mentions.set(entry, words);
      // A modifier goes on into the function that it wraps.
      if (words.has(owner.name) || (entry.kind === "modifier" && owner.modifiers.includes(entry.name))) return true;
    }
    return false;
  }

  #enter(to: number): void {
    const { build, entries, helpers } = this.#map;
    const caller = this.#level;
    // The jump itself may be in code that several calls share. Their return addresses were pushed before they joined.
    const label = this.#stack.findLast((entry) => entry !== undefined);
    if (label && !label.isTaken && label.joinsPassed !== caller.joinsPassed) this.#moveTo(label.range, label.owner);
    if (label) label.isTaken = true;
    const callee = entries.get(to);
    // The IR pipeline may leave a call the range of its last argument.
    const call =
      callee && caller.any && around(build, "calls", caller.any).findLast(({ name }) => name === callee.name);
    if (call && caller.any) this.#moveTo(rangeBeside(build, caller.any, call), caller.within);
    this.#callers.push(caller);
    const isHelper = helpers.has(to) && caller.any !== undefined;
    // The optimizer may have merged two equal functions, so any one may run at a new level.
    this.#level = { ...caller, visited: new Map(), isHelper, inSharedBlock: false };
  }

  #finishCall(): void {
    const level = this.#level;
    if (level.any && exactly(this.#map.build, "calls", level.any)) level.finished = level.any.end;
  }

  /** The IR pipeline gives no range to the check for a zero divisor, which comes before the division. */
  #moveToGuardedDivision({ pc }: MappedInstruction): void {
    const guarded = [...straightRun(this.#map, pc + 1)];
    const division = guarded.findIndex(({ name }) => DIVISIONS.has(name));
    if (division === -1) return;
    const placed = [...guarded.slice(0, division).reverse(), ...guarded.slice(division)].find(({ range }) => range);
    if (placed && !this.#level.isHelper) this.#moveTo(...this.#interpret(placed));
  }
}
