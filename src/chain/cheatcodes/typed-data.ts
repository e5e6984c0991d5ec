/** EIP-712 hashes. */

import type { Hex } from "../../evm/index.ts";
import { load } from "../../support/lazy.ts";
import { coderOf } from "../abi/coders.ts";
import { fromHex, keccak } from "../bytes.ts";
import { type CheatCall, CheatError, ensure, type Family } from "./cheat.ts";
import { describedType } from "./documents.ts";
import { isFile, readText } from "./files.ts";
import { READERS, select } from "./json.ts";

type Library = typeof import("ox/TypedData");
type Types = Parameters<Library["encodeType"]>[0]["types"];

const DEFAULT_BINDINGS = "utils/JsonBindings.sol";

function using<Value>(run: (library: Library) => Value): Value {
  const library = load("ox/TypedData") as Library;
  try {
    return run(library);
  } catch (error) {
    throw new CheatError((error as Error).message.split("\n")[0]);
  }
}

/** A name is looked up in the file that `forge bind-json` wrote. */
function definitionOf(call: CheatCall, name: string, given?: string): string {
  if (given === undefined && name.includes("(")) return name;
  const configured = (): unknown =>
    isFile(call, "foundry.toml") && select(READERS.Toml(readText(call, "foundry.toml")), ".bind_json.out")[0];
  const path = given ?? `${configured() || DEFAULT_BINDINGS}`;
  const bindings = [...readText(call, path).matchAll(/string constant schema_(\w+)\s*=\s*["']([^"']*)["']/g)];
  const definition = bindings.find((binding) => binding[1] === name)?.[2];
  ensure(definition !== undefined, `'${name}' not found in '${path}'`);
  return definition;
}

/** The primary type is the one that no other uses, wherever it stands. */
function parseTypes(definition: string): { types: Types; primaryType: string } {
  const structs = [...definition.matchAll(/(\w+)\s*\(([^()]*)\)/g)].map(([, struct, list]) => {
    const fields = list.split(",").map((field) => field.trim().split(/\s+/));
    return [struct, fields.flatMap(([type, name]) => (name ? { name, type } : []))] as const;
  });
  const used = new Set(structs.flatMap(([, fields]) => fields.map(({ type }) => type.replace(/\[.*/, ""))));
  const primary = structs.find(([struct]) => !used.has(struct));
  ensure(primary !== undefined, "the definition has no primary type");
  return { types: Object.fromEntries(structs) as unknown as Types, primaryType: primary[0] };
}

function encodeType(definition: string): string {
  const parsed = parseTypes(definition);
  return using((library) => library.encodeType(parsed));
}

function hashStruct(definition: string, encoded: Hex): Hex {
  const parsed = parseTypes(definition);
  const parameter = describedType(encodeType(definition));
  const data = coderOf([parameter]).decode(fromHex(encoded))[0] as Record<string, unknown>;
  return using((library) => library.hashStruct({ ...parsed, data }));
}

export const TYPED_DATA: Family[] = [
  {
    about:
      "EIP-712 hashes. A type is its definition, or a name in the bindings that `forge bind-json` wrote. Typed data is JSON, as wallets take it.",
    forms: {
      "eip712HashType(string definition) returns (bytes32)": (call, type: string) =>
        keccak(encodeType(definitionOf(call, type))),
      "eip712HashType(string bindings, string name) returns (bytes32)": (call, path: string, name: string) =>
        keccak(encodeType(definitionOf(call, name, path))),
      "eip712HashStruct(string definition, bytes data) returns (bytes32)": (call, type: string, data: Hex) =>
        hashStruct(definitionOf(call, type), data),
      "eip712HashStruct(string bindings, string name, bytes data) returns (bytes32)": (
        call,
        path: string,
        name: string,
        data: Hex,
      ) => hashStruct(definitionOf(call, name, path), data),
      "eip712HashTypedData(string json) returns (bytes32)": (_, text: string) => {
        const data = READERS.Json(text) as Parameters<Library["getSignPayload"]>[0];
        return using((library) => library.getSignPayload(data));
      },
    },
  },
];
