/** Keeps the interpreter and the compiled traces of each variant, and decides when to compile. */

import { builtModule, interpreterName } from "../built-modules.ts";
import type { Hardfork } from "../hardforks.ts";
import * as layout from "../layout.ts";
import { type OpcodeTable, opcodesOf } from "../opcodes.ts";
import type { EvmOptions } from "../types.ts";
import { Batch } from "./batch.ts";
import { Template } from "./template.ts";

const HOT_HEAT = 200;
const WARM_HEAT = 25;
/** Runs of hot blocks in the interpreter before the first batch. Each later one waits longer, up to the limit. */
const FIRST_FUEL = 30_000;
const FUEL_GROWTH = 1.4;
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
  memory: WebAssembly.Memory;
  entries: WebAssembly.Table;
  functions: WebAssembly.ModuleImports;
}

export class Tiers {
  compiledTraces = 0;
  readonly #linkage: Linkage;
  readonly #memory: DataView;
  readonly #opcodes: OpcodeTable;
  readonly #isForced: boolean;
  readonly #generations: (Generation | undefined)[] = [];
  #fuel = FIRST_FUEL;

  constructor(linkage: Linkage, hardfork: Hardfork, tier: EvmOptions["tier"]) {
    this.#linkage = linkage;
    this.#memory = new DataView(linkage.memory.buffer);
    this.#opcodes = opcodesOf(hardfork);
    this.#isForced = tier === "compiled";
    linkage.entries.grow(layout.VARIANT_STEPPING + 2 - linkage.entries.length);
    this.#write(layout.HOT_HEAT, tier === "interpreter" ? -1 : this.#isForced ? 0 : HOT_HEAT);
    this.#write(layout.INTERPRETER_FUEL, this.#isForced ? 0 : FIRST_FUEL);
    this.select(layout.VARIANT_PLAIN);
  }

  #read(address: number): number {
    return this.#memory.getInt32(address, true);
  }

  #write(address: number, value: number): void {
    this.#memory.setInt32(address, value, true);
  }

  #start(variant: number): Generation {
    const module = builtModule(interpreterName(variant));
    const { memory, entries, functions } = this.#linkage;
    const table = new WebAssembly.Table({ element: "anyfunc", initial: 1 });
    // The interpreter has the same imports as the traces, but defines this one.
    const engine = { ...functions, memory, table, sideExit: (): number => layout.ACTION_HALT };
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

  /** The kernel has dropped every template. */
  forget(): void {
    this.#fuel = FIRST_FUEL;
    for (const [variant, generation] of this.#generations.entries()) if (generation?.modules) this.#start(variant);
  }

  #gatherHot(variant: number): Batch {
    const batch = new Batch(variant, WARM_HEAT);
    const end = this.#read(layout.TEMPLATES_TOP);
    for (let address = layout.TEMPLATES; address < end; address += this.#read(address + layout.TEMPLATE_BYTES)) {
      const template = new Template(this.#memory, address, this.#opcodes, variant);
      const roots: number[] = [];
      for (let pc = 0; pc <= template.extent; pc++) {
        if (template.heatAt(pc) > HOT_HEAT && !template.hasTrace(pc)) roots.push(pc);
      }
      batch.add(template, roots);
    }
    return batch;
  }

  templateOf(frame: number, variant: number = layout.VARIANT_PLAIN): Template {
    const address = this.#read(frame + layout.FRAME_SITES) - layout.TEMPLATE_HEADER;
    return new Template(this.#memory, address, this.#opcodes, variant);
  }

  #gatherReachable(variant: number): Batch {
    const batch = new Batch(variant, 0);
    batch.add(this.templateOf(layout.FRAME, variant), [this.#read(layout.FRAME + layout.FRAME_PC)]);
    return batch;
  }

  #install(generation: Generation, batch: Batch): void {
    if (batch.heads.length === 0) return;
    const start = generation.table.grow(batch.heads.length);
    new WebAssembly.Instance(new WebAssembly.Module(batch.encode(start)), generation.imports);
    for (const [index, { template, pc }] of batch.heads.entries()) template.setTrace(pc, start + index);
    if (++generation.modules >= MODULE_LIMIT) this.#write(layout.TEMPLATES_ARE_DUE, 1);
    this.compiledTraces += batch.heads.length;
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
