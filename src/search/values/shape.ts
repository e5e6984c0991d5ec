/** Parameter types in one uniform layout, which keeps the generator's loop monomorphic. */

import { toWords } from "../../support/words.ts";
import type { Param } from "../target.ts";

export const Form = {
  Unsigned: 0,
  Signed: 1,
  Choice: 2,
  Address: 3,
  FixedBytes: 4,
  Ether: 5,
  Delay: 6,
  Bytes: 7,
  Text: 8,
  Array: 9,
  Tuple: 10,
  Union: 11,
} as const;

/** Parameters whose names hash alike count as namesakes. */
export const NAME_SLOTS = 256;

export class Shape {
  readonly form: number;
  readonly bits: number = 256;
  /** The greatest value, where it is not all ones. It has exactly `bits` bits. */
  readonly max: Uint32Array | undefined = undefined;
  readonly min: Uint32Array | undefined = undefined;
  /** The options of a choice, or the fixed length of an array (-1 if it has none). */
  readonly count: number = -1;
  readonly maxLength: number = Number.POSITIVE_INFINITY;
  readonly members: readonly Shape[] = [];
  readonly suggestions: Uint32Array;
  readonly nameSlot: number;

  constructor(param: Param) {
    this.suggestions = toWords(param.suggestions ?? []);
    const name = `${param.role ?? ""} ${param.kind} ${param.name.replaceAll("_", "").toLowerCase()}`;
    let hash = 0;
    for (let index = 0; index < name.length; index++) hash = Math.imul(hash + name.charCodeAt(index), 0x9e3779b1);
    this.nameSlot = (hash >>> 16) % NAME_SLOTS;
    switch (param.kind) {
      case "uint":
        this.form = param.role === "ether" ? Form.Ether : isDelay(param) ? Form.Delay : Form.Unsigned;
        this.bits = param.max === undefined ? param.bits : param.max.toString(2).length;
        if (param.max !== undefined) this.max = toWords([param.max]);
        if (param.min) this.min = toWords([param.min]);
        break;
      case "int":
        this.form = Form.Signed;
        this.bits = param.bits;
        break;
      case "bool":
      case "choice":
        this.form = Form.Choice;
        this.count = param.kind === "bool" ? 2 : param.count;
        break;
      case "address":
        this.form = Form.Address;
        this.bits = 160;
        break;
      case "fixedBytes":
        this.form = Form.FixedBytes;
        this.bits = 8 * param.size;
        break;
      case "bytes":
      case "string":
        this.form = param.kind === "bytes" ? Form.Bytes : Form.Text;
        break;
      case "array":
        this.form = Form.Array;
        this.count = param.length ?? -1;
        this.maxLength = param.maxLength ?? this.maxLength;
        this.members = [shapeOf(param.element)];
        break;
      case "tuple":
      case "union":
        this.form = param.kind === "tuple" ? Form.Tuple : Form.Union;
        this.members = (param.kind === "tuple" ? param.fields : param.options).map(shapeOf);
    }
  }
}

// Every action may share one union of all the others, so a type is laid out only once.
const shapes = new WeakMap<Param, Shape>();

export function shapeOf(param: Param): Shape {
  let shape = shapes.get(param);
  if (!shape) {
    shape = new Shape(param);
    shapes.set(param, shape);
  }
  return shape;
}

export function isDelay(param: Param): boolean {
  return param.role === "seconds" || param.role === "blocks";
}
