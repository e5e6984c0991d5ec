/** RLP and ENS names. */

import { toHex as decodeRlp, fromHex as encodeRlp } from "ox/Rlp";
import type { Hex } from "../../evm/index.ts";
import { concatBytes, keccak } from "../bytes.ts";
import { CheatError, type Family } from "./cheat.ts";

function fromRlp(_: unknown, encoded: Hex): Hex[] {
  try {
    const items = decodeRlp(encoded);
    if (Array.isArray(items) && items.every((item) => typeof item === "string")) return items as Hex[];
  } catch {
    // The message below fits this case too.
  }
  throw new CheatError("Failed to decode RLP: it is not a list of byte strings");
}

function namehash(_: unknown, name: string): Uint8Array {
  const labels = name === "" ? [] : name.replaceAll("\ufe0f", "").split(".");
  return labels.reduceRight((node: Uint8Array, label) => keccak(concatBytes(node, keccak(label))), new Uint8Array(32));
}

export const ENCODINGS: Family[] = [
  {
    about: "A list of byte strings as RLP, and back.",
    forms: {
      "toRlp(bytes[]) returns (bytes)": (_, items: Hex[]) => encodeRlp(items),
      "fromRlp(bytes) returns (bytes[])": fromRlp,
    },
  },
  { about: "The node of an ENS name.", forms: { "ensNamehash(string) returns (bytes32)": namehash } },
];
