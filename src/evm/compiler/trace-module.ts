/** Chooses where traces start, and compiles them into one module. */

import { encodeModule, type ModuleParts } from "./binary.ts";
import { ENTRY, IMPORT_LIST } from "./imports.ts";
import type { Template } from "./template.ts";
import { compileTrace } from "./trace.ts";

/** Nothing in it depends on the engine that compiled it, so any engine with the same hardfork can link it. */
export interface CompiledTraces {
  variant: number;
  bytes: Uint8Array<ArrayBuffer>;
  /** Where its functions start, in their order. */
  groups: { fingerprint: string; pcs: number[] }[];
}

export class TraceModule {
  readonly #groups: CompiledTraces["groups"] = [];
  readonly #functions: ModuleParts["functions"][number][] = [];
  readonly #variant: number;
  readonly #warmHeat: number;

  /** A block that a trace leads to gets its own once it has run `warmHeat` times. */
  constructor(variant: number, warmHeat: number) {
    this.#variant = variant;
    this.#warmHeat = warmHeat;
  }

  /** Compiles from each root that no earlier trace runs through, and from the warm blocks that those lead to. */
  add(template: Template, roots: readonly number[]): void {
    const functions = new Map<number, number>();
    const absorbed = new Set<number>();
    const first = this.#functions.length;
    const pcs: number[] = [];
    const begin = (pc: number): number => {
      const functionIndex = IMPORT_LIST.length + first + pcs.push(pc) - 1;
      functions.set(pc, functionIndex);
      return functionIndex;
    };
    const neighbours = {
      absorb: (pc: number): void => void absorbed.add(pc),
      functionAt: (pc: number): number | undefined =>
        functions.get(pc) ?? (template.hasTrace(pc) || template.heatAt(pc) < this.#warmHeat ? undefined : begin(pc)),
    };
    for (const root of roots) {
      if (!absorbed.has(root)) begin(root);
      while (this.#functions.length < first + pcs.length) {
        const pc = pcs[this.#functions.length - first];
        const body = compileTrace(template, pc, this.#variant, neighbours);
        this.#functions.push({ name: `trace ${template.edgeBase}:${pc}`, signature: ENTRY, body });
      }
    }
    // If one of these is still entered in the interpreter, it heats up again and starts a trace of a later module.
    for (const pc of absorbed) template.cool(pc);
    if (pcs.length > 0) this.#groups.push({ fingerprint: template.fingerprint, pcs });
  }

  /** Undefined if there is no trace. */
  encode(): CompiledTraces | undefined {
    const functions = this.#functions;
    if (functions.length === 0) return undefined;
    const bytes = encodeModule({ imports: IMPORT_LIST, functions, placed: functions.length });
    return { variant: this.#variant, bytes, groups: this.#groups };
  }
}
