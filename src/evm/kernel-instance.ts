/** Loads the kernel, and types what it exports and imports. Addresses in its memory are numbers. */

import { builtModule } from "./built-modules.ts";

export interface Kernel {
  table: WebAssembly.Table;
  initialize(): void;
  accountAt(word: number): number;
  accountIn(partition: bigint, word: number): number;
  partitionOf(account: number): bigint;
  enablePartitions(router: number): void;
  slotAt(account: number, key: number): number;
  read(cell: number): number;
  warm(cell: number): number;
  pinCells(): void;
  nextCell(cell: number): number;
  write(cell: number, value: number, site: number): void;
  setCode(account: number, end: number, size: number): void;
  allocateCode(end: number, size: number, permanent: boolean): number;
  restore(position: number): void;
  travel(from: number, to: number): void;
  settle(): void;
  writeDelta(since: number): number;
  applyDelta(size: number): void;
  templateOf(code: number): number;
  findTemplate(end: number, size: number, whole: boolean): number;
  separateTemplate(end: number, size: number): void;
  keccak(end: number, size: number): number;
  addFeature(feature: number): void;
  savedFrame(depth: number): number;
  setPrank(frame: number, flags: number, sender: number, origin: number): void;
  setShortcut(account: number, selector: number, shortcut: number): void;
  execute(request: number, kind: number, flags: number, inputEnd: number, inputSize: number): number;
  executeLane(inputSize: number, gas: number, flags: number): number;
  clampLaneValue(): void;
  advanceBlock(seconds: number, blocks: number): void;
  abandonFrames(depth: number): void;
  setGasPaused(paused: boolean): void;
  refillGas(): void;
}

/** `kernel/host.ts` says what each is for. */
export interface KernelHost {
  serve(): number;
  onEnter(): number;
  onExit(status: number): number;
  onLog(log: number): void;
  onStorage(cell: number, isWrite: number): void;
  fetchCell(cell: number): void;
  warmAccessList(): void;
  lookUpBlockHash(): void;
  lookUpBlobHash(): void;
  compileHotCode(): void;
  dropCompiledCode(): void;
  growMemory(pages: number): void;
  passLimit(limit: number): void;
}

export function instantiateKernel(memory: WebAssembly.Memory, host: KernelHost): Kernel & WebAssembly.Exports {
  const { exports } = new WebAssembly.Instance(builtModule("kernel"), { env: { memory }, host: { ...host } });
  const kernel = exports as Kernel & WebAssembly.Exports;
  kernel.initialize();
  return kernel;
}
