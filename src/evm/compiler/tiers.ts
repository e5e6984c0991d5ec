/** Keeps the interpreter and the compiled traces of each variant, and decides when to compile. */

import { builtModule, interpreterName } from "../built-modules.ts";
import type { Hardfork } from "../hardforks.ts";
import type { Heap } from "../heap.ts";
import * as layout from "../layout.ts";
import { type OpcodeTable, opcodesOf } from "../opcodes.ts";
import type { EvmOptions } from "../types.ts";
import { Template } from "./template.ts";
import { TraceModule } from "./trace-module.ts";

const HOT_HEAT = 200;
const WARM_HEAT = 25;
/** Runs of hot blocks in the interpreter before the first module is compiled. Each later one waits longer, up to the limit. */
const FIRST_FUEL = 30_000;
const FUEL_GROWTH = 1.25;
const FUEL_LIMIT = 4_000_000;
/** In Node 20 each instance has its own copy of the table, so past this many everything starts afresh. */
const MODULE_LIMIT = 64;

interface Generation {
  table: WebAssembly.Table;
  imports: WebAssembly.Imports;
  modules: number;
}

/** What generated code links against. `entries` is the kernel's own table, through which it enters that code. */
export interface Linkage {
  heap: Heap;
  entries: WebAssembly.Table;
  functions: WebAssembly.ModuleImports;
}

export class Tiers {
  compiledTraces = 0;
  readonly #linkage: Linkage;
  readonly #opcodes: OpcodeTable;
  readonly #isForced: boolean;
  readonly #generations: (Generation | undefined)[] = [];
  #fuel = FIRST_FUEL;

  constructor(linkage: Linkage, hardfork: Hardfork, tier: EvmOptions["tier"]) {
    this.#linkage = linkage;
    this.#opcodes = opcodesOf(hardfork);
    this.#isForced = tier === "compiled";
    linkage.entries.grow(layout.VARIANT_STEPPING + 2 - linkage.entries.length);
    this.#write(layout.HOT_HEAT, tier === "interpreter" ? -1 : this.#isForced ? 0 : HOT_HEAT);
    this.#write(layout.INTERPRETER_FUEL, this.#isForced ? 0 : FIRST_FUEL);
    this.select(layout.VARIANT_PLAIN);
  }

  #read(address: number): number {
    return this.#linkage.heap.int(address);
  }

  #write(address: number, value: number): void {
    this.#linkage.heap.setInt(address, value);
  }

  #start(variant: number): Generation {
    const module = builtModule(interpreterName(variant));
    const { heap, entries, functions } = this.#linkage;
    const table = new WebAssembly.Table({ element: "anyfunc", initial: 1 });
    // The interpreter has the same imports as the traces, but defines this one.
    const engine = { ...functions, memory: heap.memory, table, sideExit: (): number => layout.ACTION_HALT };
    const { exports } = new WebAssembly.Instance(module, { engine });
    entries.set(1 + variant, exports.resume);
    const generation = { table, imports: { engine: { ...engine, sideExit: exports.sideExit } }, modules: 0 };
    this.#generations[variant] = generation;
    return generation;
  }

  select(variant: number): void {
    if (this.#generations[variant] === undefined) this.#start(variant);
    this.#write(layout.WANTED_VARIANT, variant);
    this.#write(layout.VARIANT, variant);
  }

  defer(blocks: number): void {
    if (!this.#isForced) this.#write(layout.INTERPRETER_FUEL, blocks);
  }

  /** The kernel has dropped every template. */
  forget(): void {
    this.#fuel = FIRST_FUEL;
    for (const [variant, generation] of this.#generations.entries()) if (generation?.modules) this.#start(variant);
  }

  #gatherHot(variant: number): TraceModule {
    const traces = new TraceModule(variant, WARM_HEAT);
    for (
      let address = this.#read(layout.NEWEST_TEMPLATE);
      address !== 0;
      address = this.#read(address + layout.TEMPLATE_OLDER)
    ) {
      const template = new Template(this.#linkage.heap.view, address, this.#opcodes, variant);
      const roots: number[] = [];
      for (let pc = 0; pc <= template.extent; pc++) {
        if (template.heatAt(pc) > HOT_HEAT && !template.hasTrace(pc)) roots.push(pc);
      }
      traces.add(template, roots);
    }
    return traces;
  }

  templateOf(frame: number, variant: number = layout.VARIANT_PLAIN): Template {
    const address = this.#read(frame + layout.FRAME_SITES) - layout.TEMPLATE_HEADER;
    return new Template(this.#linkage.heap.view, address, this.#opcodes, variant);
  }

  #gatherReachable(variant: number): TraceModule {
    const traces = new TraceModule(variant, 0);
    traces.add(this.templateOf(layout.FRAME, variant), [this.#read(layout.FRAME + layout.FRAME_PC)]);
    return traces;
  }

  #install(generation: Generation, traces: TraceModule): void {
    if (traces.heads.length === 0) return;
    const start = generation.table.grow(traces.heads.length);
    new WebAssembly.Instance(new WebAssembly.Module(traces.encode(start)), generation.imports);
    for (const [index, { template, pc }] of traces.heads.entries()) template.setTrace(pc, start + index);
    if (++generation.modules >= MODULE_LIMIT) this.#write(layout.TEMPLATES_ARE_DUE, 1);

    this.compiledTraces += traces.heads.length;
  }

  /** Called by the kernel between two blocks. */
  compile(): void {
    const variant = this.#read(layout.VARIANT);
    const generation = this.#generations[variant] as Generation;
    this.#install(generation, this.#isForced ? this.#gatherReachable(variant) : this.#gatherHot(variant));
    if (this.#isForced) return;
    this.#fuel = Math.min(FUEL_LIMIT, this.#fuel * FUEL_GROWTH);
    this.#write(layout.INTERPRETER_FUEL, this.#fuel);
  }
}
