/** Keeps the interpreter and the compiled traces of each variant, and decides when to compile. */

import { builtModule, interpreterName } from "../built-modules.ts";
import type { Hardfork } from "../hardforks.ts";
import type { Heap } from "../heap.ts";
import * as layout from "../layout.ts";
import { type OpcodeTable, opcodesOf } from "../opcodes.ts";
import type { EvmOptions } from "../types.ts";
import { Template } from "./template.ts";
import { type CompiledTraces, TraceModule } from "./trace-module.ts";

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
  engine: WebAssembly.ModuleImports;
  modules: number;
}

interface KnownModule {
  traces: CompiledTraces;
  /** Where its functions lie in the table, once it has been instantiated. */
  start?: number;
  /** The fingerprints of the templates that have not been linked to it. */
  waiting: Set<string>;
}

/** What generated code links against. `entries` is the kernel's own table, through which it enters that code. */
export interface Linkage {
  heap: Heap;
  entries: WebAssembly.Table;
  functions: WebAssembly.ModuleImports;
}

function countOf(groups: CompiledTraces["groups"]): number {
  return groups.reduce((sum, { pcs }) => sum + pcs.length, 0);
}

export class Tiers {
  /** The linked traces include those that were offered. */
  readonly statistics = { compiledTraces: 0, linkedTraces: 0 };
  readonly #linkage: Linkage;
  readonly #opcodes: OpcodeTable;
  readonly #isForced: boolean;
  readonly #generations: (Generation | undefined)[] = [];
  #modules: KnownModule[] = [];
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
    const engine = { ...functions, memory: heap.memory, table, start: 0, sideExit: (): number => layout.ACTION_HALT };
    const { exports } = new WebAssembly.Instance(module, { engine });
    entries.set(1 + variant, exports.resume);
    const generation = { table, engine: { ...engine, sideExit: exports.sideExit }, modules: 0 };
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
    this.#modules = [];
    for (const [variant, generation] of this.#generations.entries()) if (generation?.modules) this.#start(variant);
  }

  #templates(variant: number): Template[] {
    const templates: Template[] = [];
    for (let at = this.#read(layout.NEWEST_TEMPLATE); at !== 0; at = this.#read(at + layout.TEMPLATE_OLDER)) {
      templates.push(new Template(this.#linkage.heap.view, at, this.#opcodes, variant));
    }
    return templates;
  }

  #gatherHot(variant: number, templates: readonly Template[]): TraceModule {
    const traces = new TraceModule(variant, WARM_HEAT);
    for (const template of templates) {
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
    const [template, pc] = [this.templateOf(layout.FRAME, variant), this.#read(layout.FRAME + layout.FRAME_PC)];
    if (!template.hasTrace(pc)) traces.add(template, [pc]);
    return traces;
  }

  /** Takes modules of this engine or another. Each is linked when the compiler next finds a template of it. */
  offer(modules: readonly CompiledTraces[]): void {
    for (const traces of modules) {
      this.#modules.push({ traces, waiting: new Set(traces.groups.map(({ fingerprint }) => fingerprint)) });
    }
  }

  /** The modules that are worth offering to a later run: the oldest of those that are still mostly in use. */
  inUse(): CompiledTraces[] {
    const present = new Set(this.#templates(layout.VARIANT_PLAIN).map(({ fingerprint }) => fingerprint));
    const isInUse = ({ groups }: CompiledTraces): boolean =>
      2 * countOf(groups.filter(({ fingerprint }) => present.has(fingerprint))) > countOf(groups);
    const modules = this.#modules.map(({ traces }) => traces);
    return modules.filter(isInUse).slice(0, MODULE_LIMIT / 2);
  }

  #instantiate({ variant, bytes, groups }: CompiledTraces): number {
    const generation = this.#generations[variant] as Generation;
    const start = generation.table.grow(countOf(groups));
    new WebAssembly.Instance(new WebAssembly.Module(bytes), { engine: { ...generation.engine, start } });
    if (++generation.modules >= MODULE_LIMIT) this.#write(layout.TEMPLATES_ARE_DUE, 1);
    return start;
  }

  /** Links every template to the modules that have waited for it, and gives those templates. */
  #link(variant: number, candidates: readonly Template[]): Set<Template> {
    const linked = new Set<Template>();
    const modules = this.#modules.filter(({ traces, waiting }) => traces.variant === variant && waiting.size > 0);
    if (modules.length === 0) return linked;
    const templates = new Map(candidates.map((template) => [template.fingerprint, template]));
    for (const module of modules) {
      let index = 0;
      for (const { fingerprint, pcs } of module.traces.groups) {
        const template = templates.get(fingerprint);
        if (template && module.waiting.delete(fingerprint)) {
          module.start ??= this.#instantiate(module.traces);
          for (const [offset, pc] of pcs.entries()) template.setTrace(pc, module.start + index + offset);
          this.statistics.linkedTraces += pcs.length;
          linked.add(template);
        }
        index += pcs.length;
      }
    }
    return linked;
  }

  /** Called by the kernel between two blocks. */
  compile(): void {
    const variant = this.#read(layout.VARIANT);
    const templates = this.#templates(variant);
    // What ran in the interpreter so far is no sign of what the offered traces leave out.
    for (const template of this.#link(variant, templates)) {
      for (let pc = 0; pc <= template.extent; pc++) template.cool(pc);
    }
    const traces = (this.#isForced ? this.#gatherReachable(variant) : this.#gatherHot(variant, templates)).encode();
    if (traces) {
      this.statistics.compiledTraces += countOf(traces.groups);
      this.offer([traces]);
      this.#link(variant, templates);
    }
    if (this.#isForced) return;
    this.#fuel = Math.min(FUEL_LIMIT, this.#fuel * FUEL_GROWTH);
    this.#write(layout.INTERPRETER_FUEL, this.#fuel);
  }
}
