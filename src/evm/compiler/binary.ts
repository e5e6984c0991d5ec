/** The WebAssembly binary format, as far as the compiler needs it. */

import { FIRST_PAGES, MAX_PAGES } from "../layout.ts";

export const I32 = 0x7f;
export const I64 = 0x7e;
export const V128 = 0x7b;
export type ValueType = typeof I32 | typeof I64;

export interface Signature {
  params: readonly ValueType[];
  result?: ValueType;
}

export class ByteWriter {
  #bytes = new Uint8Array(1024);
  length = 0;

  #reserve(count: number): void {
    if (this.length + count <= this.#bytes.length) return;
    const larger = new Uint8Array(2 * (this.length + count));
    larger.set(this.#bytes);
    this.#bytes = larger;
  }

  byte(value: number): this {
    if (this.length === this.#bytes.length) this.#reserve(1);
    this.#bytes[this.length++] = value;
    return this;
  }

  unsigned(value: number): this {
    let rest = value;
    for (; rest >= 0x80; rest >>>= 7) this.byte((rest & 0x7f) | 0x80);
    return this.byte(rest);
  }

  signed(value: number): this {
    let rest = value;
    for (; rest >= 0x40 || rest < -0x40; rest >>= 7) this.byte((rest & 0x7f) | 0x80);
    return this.byte(rest & 0x7f);
  }

  signedWide(value: bigint): this {
    let rest = value;
    for (; rest > 0x7fffffffn || rest < -0x80000000n; rest >>= 7n) this.byte(Number(rest & 0x7fn) | 0x80);
    return this.signed(Number(rest));
  }

  bytes(values: ArrayLike<number>): this {
    this.#reserve(values.length);
    this.#bytes.set(values, this.length);
    this.length += values.length;
    return this;
  }

  sized(values: ArrayLike<number>): this {
    return this.unsigned(values.length).bytes(values);
  }

  name(text: string): this {
    return this.sized(Buffer.from(text));
  }

  view(): Uint8Array<ArrayBuffer> {
    return this.#bytes.subarray(0, this.length);
  }
}

export interface Body {
  bytes: Uint8Array;
  /** Branches that nearly always go one way, in order. */
  hints: { offset: number; likely: boolean }[];
}

export interface ModuleParts {
  /** Functions from the import namespace `engine`, which also holds `memory`, `table` and `start`. */
  imports: readonly { name: string; signature: Signature }[];
  functions: readonly { name: string; signature: Signature; body: Body; exported?: boolean }[];
  /** So many of the first functions go into the table, from the index `start` on. */
  placed: number;
}

const Section = { Custom: 0, Type: 1, Import: 2, Function: 3, Export: 7, Element: 9, Code: 10 };

/** The signature of the first function is type 0, which indirect calls name. */
export function encodeModule({ imports, functions, placed }: ModuleParts): Uint8Array<ArrayBuffer> {
  const module = new ByteWriter().bytes([0, 0x61, 0x73, 0x6d, 1, 0, 0, 0]);
  const section = <T>(id: number, items: readonly T[], write: (out: ByteWriter, item: T) => void): void => {
    const out = new ByteWriter().unsigned(items.length);
    for (const item of items) write(out, item);
    module.byte(id).sized(out.view());
  };
  const signatures = [...new Set([...functions, ...imports].map((item) => item.signature))];
  const indexed = functions.map((item, index) => ({ ...item, index: imports.length + index }));

  section(Section.Type, signatures, (out, { params, result }) =>
    out
      .byte(0x60)
      .sized(params)
      .sized(result === undefined ? [] : [result]),
  );
  const descriptions = imports.map(({ name, signature }) => ({ name, bytes: [0, signatures.indexOf(signature)] }));
  // A shared memory, with its least and greatest size.
  const memoryType = new ByteWriter().bytes([2, 3]).unsigned(FIRST_PAGES).unsigned(MAX_PAGES);
  descriptions.push(
    { name: "table", bytes: [1, 0x70, 0, 0] },
    { name: "memory", bytes: [...memoryType.view()] },
    { name: "start", bytes: [3, I32, 0] },
  );
  section(Section.Import, descriptions, (out, { name, bytes }) => out.name("engine").name(name).bytes(bytes));
  section(Section.Function, functions, (out, { signature }) => out.unsigned(signatures.indexOf(signature)));
  const exported = indexed.filter((item) => item.exported);
  section(Section.Export, exported, (out, { name, index }) => out.name(name).byte(0).unsigned(index));
  section(Section.Element, [placed], (out, count) => {
    // The offset is the value of global 0.
    out.bytes([0, 0x23, 0, 0x0b]).unsigned(count);
    for (let index = 0; index < count; index++) out.unsigned(imports.length + index);
  });
  const hints = new ByteWriter().name("metadata.code.branch_hint").unsigned(indexed.length);
  for (const { body, index } of indexed) {
    hints.unsigned(index).unsigned(body.hints.length);
    for (const { offset, likely } of body.hints) hints.unsigned(offset).byte(1).byte(Number(likely));
  }
  module.byte(Section.Custom).sized(hints.view());
  section(Section.Code, functions, (out, { body }) => out.sized(body.bytes));

  // Profilers show these names.
  const names = new ByteWriter().unsigned(indexed.length);
  for (const { name, index } of indexed) names.unsigned(index).name(name);
  module.byte(Section.Custom).sized(new ByteWriter().name("name").byte(1).sized(names.view()).view());
  return module.view();
}
