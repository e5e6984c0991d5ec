/** Values as people read them: in messages, and in stored calls. */

import type { Json } from "../../subject.ts";
import { ANY } from "./compare.ts";

/** A model may have cycles. */
const MAX_DEPTH = 4;

export class Names {
  readonly #labels = new Map<string, string>();

  set(value: string, name: string): void {
    this.#labels.set(value.toLowerCase(), name);
  }

  get(value: string): string | undefined {
    return value.startsWith("0x") ? (this.#labels.get(value) ?? this.#labels.get(value.toLowerCase())) : undefined;
  }

  entries(): Iterable<[value: string, name: string]> {
    return this.#labels;
  }

  /** An object goes by its `name`, `address` or `id` if it has one, so that it is found again after edits. */
  toJson(value: unknown, depth = 0): Json {
    if (typeof value === "string") return this.get(value) ?? value;
    if (typeof value === "bigint") return value.toString();
    if (typeof value === "boolean" || Number.isFinite(value)) return value as boolean | number;
    if (typeof value === "function") return value.name;
    if (typeof value !== "object") return value === undefined ? null : String(value);
    if (value === null || depth === MAX_DEPTH) return null;
    const inner = (member: unknown): Json => this.toJson(member, depth + 1);
    if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, inner);
    const identity = identityOf(value);
    if (identity !== undefined) return inner(identity);
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, inner(member)]));
  }

  /** `brief` shows objects as `toJson` names them. */
  show(value: unknown, brief = false, depth = 0): string {
    if (value === ANY) return "ANY";
    if (typeof value === "string") return this.get(value) ?? showText(value);
    if (typeof value === "function") return value.name;
    if (typeof value !== "object" || value === null) return String(value);
    if (depth === MAX_DEPTH) return "…";
    const inner = (member: unknown): string => this.show(member, brief, depth + 1);
    if (Symbol.iterator in value) return `[${Array.from(value as Iterable<unknown>, inner).join(", ")}]`;
    const identity = brief ? identityOf(value) : undefined;
    if (identity !== undefined) return typeof identity === "string" ? (this.get(identity) ?? identity) : `#${identity}`;
    const fields = Object.entries(value).map(([key, member]) => `${key}: ${inner(member)}`);
    return `{ ${fields.join(", ")} }`;
  }

  /** Puts labels in place of the hashes that any text of a trace holds. */
  relabel<Data>(data: Data): Data {
    return JSON.parse(JSON.stringify(data), (_, value) =>
      typeof value === "string"
        ? value.replace(/\b0x[0-9a-f]{64}\b/g, (hash) => this.get(hash) ?? showText(hash))
        : value,
    );
  }

  /** As in `EscrowNotFound(3)`. */
  showCall(name: string, args: readonly unknown[]): string {
    if (name === "*") return "a revert";
    return /^[\w$.#]+$/.test(name) ? `${name}(${args.map((arg) => this.show(arg)).join(", ")})` : name;
  }
}

function showText(text: string): string {
  if (/^0x0{16,}$/.test(text)) return "0x0";
  return /^0x[0-9a-f]*$/i.test(text) ? text : JSON.stringify(text);
}

function identityOf(object: object): unknown {
  const { name, address, id } = object as Record<string, unknown>;
  return [name, address, id].find((field) => ["string", "bigint", "number"].includes(typeof field));
}

/** A function's body on one line. */
export function sourceOf(run: unknown): string {
  return String(run)
    .replace(/\s+/g, " ")
    .replace(/^(async )?(\([^()]*\)|[\w$]+) => /, "");
}
