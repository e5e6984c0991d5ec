/**
 * Turns solc's assembly (`evm.legacyAssembly`) into the bytes that solc makes of it, with other code in the place of the
 * contracts that it creates. Pushes of offsets grow with what they point at, so the code cannot just be patched.
 */

import gte from "semver/functions/gte.js";
import { OP } from "../../evm/opcodes.ts";
import type { Assembly, AssemblyItem } from "../solc/standard-json.ts";

export interface Assembled {
  bytes: Buffer;
  /** Offsets of the addresses of libraries, by their ids. */
  links: Record<string, number[]>;
  /** The offset of its last `JUMPDEST`, or 0. */
  lastTag: number;
  /** These are known only for what was assembled here. */
  tags?: Map<bigint, number>;
  immutables?: Map<string, number[]>;
}

export interface AssemblerOptions {
  version: string;
  hasPush0: boolean;
  /** The address that the settings give a library, in hex. */
  addressOf(library: string): string | undefined;
}

const OLDER_NAMES: Record<string, string> = { SHA3: "KECCAK256", DIFFICULTY: "PREVRANDAO" };
/** A tag of an inner assembly has that one's index, plus 1, above these bits. */
const TAG_BITS = 64n;

function widthOf(value: number | bigint): number {
  return value === 0 || value === 0n ? 0 : Math.ceil(value.toString(16).length / 2);
}

function pushOf(value: number | bigint, width: number): Buffer {
  return Buffer.concat([
    Buffer.of(OP.PUSH0 + width),
    Buffer.from(width === 0 ? "" : value.toString(16).padStart(2 * width, "0"), "hex"),
  ]);
}

function numberIn({ value = "0" }: AssemblyItem): bigint {
  return BigInt(`0x${value}`);
}

/** Its inner assemblies, by index. */
export function subsOf(assembly: Assembly): Assembly[] {
  const subs: Assembly[] = [];
  for (const [key, entry] of Object.entries(assembly[".data"] ?? {})) {
    if (typeof entry !== "string") subs[Number.parseInt(key, 16)] = entry;
  }
  return subs;
}

/** `subs` stands for its inner assemblies. Throws `RangeError` for what it does not know. */
export function assemble(assembly: Assembly, subs: readonly Assembled[], options: AssemblerOptions): Assembled {
  const items = assembly[".code"];
  const data = Object.entries(assembly[".data"] ?? {})
    .flatMap(([hash, entry]) =>
      typeof entry === "string" ? { hash: BigInt(`0x${hash}`), bytes: Buffer.from(entry, "hex") } : [],
    )
    .sort((a, b) => (a.hash < b.hash ? -1 : 1));
  const trailer = Buffer.from(assembly[".auxdata"] ?? "", "hex");
  const readers = subs.find(({ immutables }) => immutables?.size)?.immutables ?? new Map<string, number[]>();
  const subOf = (index: bigint): Assembled => subs[Number(index)] ?? unknown(`the inner assembly ${index}`);
  const tags = new Map<bigint, number>([[0n, 0]]);
  const tagOf = ({ value = "0" }: AssemblyItem): number => {
    const sub = BigInt(value) >> TAG_BITS;
    return (
      (sub > 0n ? subOf(sub - 1n).tags : tags)?.get(BigInt.asUintN(Number(TAG_BITS), BigInt(value))) ??
      unknown(`the tag ${value}`)
    );
  };

  const estimate = estimateSize(
    items,
    subs,
    readers,
    data.reduce((sum, { bytes }) => sum + bytes.length, 1),
    options,
  );
  const foreignTags = items.filter(({ name, value = "0" }) => name === "PUSH [tag]" && BigInt(value) >> TAG_BITS > 0n);
  const tagWidth = Math.max(widthOf(estimate), ...foreignTags.map((item) => widthOf(tagOf(item))));
  const offsetWidth = widthOf(subs.reduce((sum, { bytes }) => sum + bytes.length, estimate + 1 + trailer.length));

  const parts: Buffer[] = [];
  const links: Assembled["links"] = {};
  const immutables = new Map<string, number[]>();
  const subOffsets = new Map<bigint, number>();
  const dataOffsets = new Map<bigint, number>();
  const pending: (() => void)[] = [];
  let size = 0;
  const emit = (part: Buffer): void => {
    parts.push(part);
    size += part.length;
  };
  const emitLater = (width: number, value: () => number | undefined): void => {
    const push = pushOf(0, width);
    pending.push(() => push.writeUIntBE(value() ?? unknown("an offset"), 1, width));
    emit(push);
  };
  const link = (library: string, offset: number): void => {
    links[library] = [...(links[library] ?? []), offset];
  };
  for (const item of items) {
    const { name, value = "" } = item;
    switch (name) {
      case "tag":
        tags.set(BigInt(value), size);
        break;
      case "PUSH":
        emit(pushOf(numberIn(item), Math.max(widthOf(numberIn(item)), options.hasPush0 ? 0 : 1)));
        break;
      case "PUSH [tag]":
      case "PUSH [ErrorTag]":
        emitLater(tagWidth, () => tagOf(item));
        break;
      case "PUSH [$]":
        subOffsets.set(numberIn(item), -1);
        emitLater(offsetWidth, () => subOffsets.get(numberIn(item)));
        break;
      case "PUSH #[$]": {
        const { length } = subOf(numberIn(item)).bytes;
        emit(pushOf(length, Math.max(1, widthOf(length))));
        break;
      }
      case "PUSH data":
        dataOffsets.set(numberIn(item), -1);
        emitLater(offsetWidth, () => dataOffsets.get(numberIn(item)));
        break;
      case "PUSHSIZE":
        emitLater(offsetWidth, () => size);
        break;
      case "PUSHLIB": {
        const address = options.addressOf(value);
        if (address === undefined) link(value, size + 1);
        emit(pushOf(BigInt(address ?? 0), 20));
        break;
      }
      case "PUSHDEPLOYADDRESS":
        emit(pushOf(0, 20));
        break;
      case "PUSHIMMUTABLE":
        immutables.set(value, [...(immutables.get(value) ?? []), size + 1]);
        emit(pushOf(0, 32));
        break;
      case "ASSIGNIMMUTABLE": {
        const offsets = readers.get(value) ?? [];
        if (offsets.length === 0) emit(Buffer.of(OP.POP, OP.POP));
        for (const [index, offset] of offsets.entries()) {
          if (index < offsets.length - 1) emit(Buffer.of(OP.DUP2, OP.DUP2));
          emit(Buffer.concat([pushOf(offset, widthOf(offset)), Buffer.of(OP.ADD, OP.MSTORE)]));
        }
        break;
      }
      default:
        emit(Buffer.of(OP[(OLDER_NAMES[name] ?? name) as keyof typeof OP] ?? unknown(name)));
    }
  }

  if (subs.length + data.length + trailer.length > 0) emit(Buffer.of(OP.INVALID));
  const placed: [Assembled, number][] = [];
  for (const index of [...subOffsets.keys()].sort((a, b) => Number(a - b))) {
    const sub = subOf(index);
    const isSame = ([other]: [Assembled, number]): boolean =>
      other.bytes.equals(sub.bytes) && JSON.stringify(other.links) === JSON.stringify(sub.links);
    const twin = gte(options.version, "0.8.19") ? placed.find(isSame) : undefined;
    subOffsets.set(index, twin?.[1] ?? size);
    if (twin) continue;
    placed.push([sub, size]);
    for (const [library, offsets] of Object.entries(sub.links))
      for (const offset of offsets) link(library, size + offset);
    emit(sub.bytes);
  }
  for (const { hash, bytes } of data.filter(({ hash }) => dataOffsets.has(hash))) {
    dataOffsets.set(hash, size);
    emit(bytes);
  }
  emit(trailer);
  for (const fill of pending) fill();
  const lastTag = [...tags.values()].reduce((last, offset) => Math.max(last, offset));
  return { bytes: Buffer.concat(parts), links, lastTag, tags, immutables };
}

/** The generous guess by which solc chooses the width of offsets. `dataSize` counts the byte that ends the code. */
function estimateSize(
  items: readonly AssemblyItem[],
  subs: readonly Assembled[],
  readers: ReadonlyMap<string, number[]>,
  dataSize: number,
  { version, hasPush0 }: AssemblerOptions,
): number {
  const isPrecise = gte(version, "0.8.27");
  const sizeOf = (item: AssemblyItem, width: number): number => {
    switch (item.name) {
      case "tag":
        return 0;
      case "PUSH":
        return 1 + Math.max(widthOf(numberIn(item)), isPrecise && hasPush0 ? 0 : 1);
      case "PUSH #[$]":
      case "PUSHSIZE":
        return 5;
      case "PUSHLIB":
      case "PUSHDEPLOYADDRESS":
        return 21;
      case "PUSHIMMUTABLE":
        return 33;
      case "ASSIGNIMMUTABLE": {
        const uses = isPrecise ? (readers.get(item.value ?? "")?.length ?? 0) : 1;
        return uses === 0 ? 2 : 37 * uses - 2;
      }
      default:
        return item.name.startsWith("PUSH ") ? 1 + width : 1;
    }
  };
  // Before 0.8.25, solc started from an inner tag's offset where it meant the offset's width.
  const starts = subs.map(({ lastTag }) => (gte(version, "0.8.25") ? widthOf(lastTag) : lastTag));
  for (let width = Math.max(1, ...starts); ; width++) {
    const size = items.reduce((sum, item) => sum + sizeOf(item, width), dataSize);
    if (widthOf(size) <= width) return size % 2 ** 32;
  }
}

function unknown(what: string): never {
  throw new RangeError(`The assembler does not know ${what}.`);
}
