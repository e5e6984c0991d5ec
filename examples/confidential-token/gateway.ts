/** What stands before the verifier: it finds a proof by its reference, and makes a statement of named inputs. */

import { type Hex, keccak256, refuse } from "cupel";
import type { Statement } from "./backends/backend.ts";

export const BAD_REFERENCE = "Error(bad proof reference)";
export const BAD_INPUTS = "Error(bad public inputs)";

const REFERENCE = /^proof:([a-z0-9-]+):(0x[0-9a-f]{64})$/;
const NAMES = [
  "chainId",
  "commitment",
  "key",
  "nonce",
  "note",
  "operation",
  "recipient",
  "sender",
  "spendable",
  "token",
];

export function referenceTo(fixture: string, proof: Hex): string {
  return `proof:${fixture}:${keccak256(proof)}`;
}

export function resolve(reference: string, fixtures: ReadonlyMap<string, Hex>): Hex {
  const [, fixture, digest] = REFERENCE.exec(reference) ?? refuse(BAD_REFERENCE);
  const proof = fixtures.get(fixture) ?? refuse(BAD_REFERENCE);
  return keccak256(proof) === digest ? proof : refuse(BAD_REFERENCE);
}

/** Takes the pairs in any order. An unknown, missing, repeated or empty one is refused. */
export function statementOf(pairs: readonly [name: string, value: unknown][]): Statement {
  const names = pairs.map(([name]) => name).sort();
  if (names.join() !== NAMES.join() || pairs.some(([, value]) => value === "" || value === "0x")) refuse(BAD_INPUTS);
  return Object.fromEntries(pairs) as Statement;
}
