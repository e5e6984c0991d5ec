/** Reads the accounts of Medusa's `genesisStateFile`: a table of accounts, anvil's state, or its gzipped dump. */

import { gunzipSync } from "node:zlib";
import * as v from "valibot";
import type { Address } from "../../evm/types.ts";
import { toAddress } from "../../support/bytes.ts";
import { InputError } from "../../support/errors.ts";
import { MIB, readText } from "../files.ts";
import { check } from "./parse.ts";
import { asTable, mapOf, table, text, word } from "./schema.ts";

export interface GenesisAccount {
  address: Address;
  balance: bigint;
  nonce: bigint;
  /** In hex. */
  code: string;
  storage: [slot: bigint, value: bigint][];
}

const MAX_GENESIS_BYTES = 256 * MIB;

const code = v.pipe(text, v.regex(/^(0x)?[0-9a-f]*$/i, "hex"));
const accountsSchema = mapOf(table({ balance: word, nonce: word, code, storage: mapOf(word) }));

/** `name` is what errors call the file. */
export function readGenesis(path: string, name: string): GenesisAccount[] {
  const written = readText(path, name, MAX_GENESIS_BYTES);
  const parse = (json: string): unknown => JSON.parse(json, (_key, item) => item ?? undefined);
  let state: unknown;
  try {
    state = parse(written);
    if (typeof state === "string") {
      state = parse(gunzipSync(Buffer.from(state.slice(2), "hex"), { maxOutputLength: MAX_GENESIS_BYTES }).toString());
    }
  } catch {
    throw new InputError(`${name} is neither JSON nor a dump of anvil's state.`);
  }
  const hex = (key: string, what: string, digits: number): bigint => {
    if (new RegExp(`^0x[0-9a-f]{1,${digits}}$`, "i").test(key)) return BigInt(key);
    throw new InputError(`${name}: "${key.slice(0, 80)}" is not ${what}.`);
  };
  const { values } = check(accountsSchema, asTable(state).accounts ?? state, name);
  return Object.entries(values).map(([key, { balance = 0n, nonce = 0n, code = "", storage = {} }]) => ({
    address: toAddress(hex(key, "an address", 40)),
    balance,
    nonce,
    code,
    storage: Object.entries(storage).map(([slot, value]) => [hex(slot, "a slot", 64), value]),
  }));
}
