/** How an exported test gets a value that holds a secret: it reads the environment. */

import { solidityString } from "../../support/printable.ts";
import type { SecretForm } from "./forms.ts";
import { isSecret, isWhole, type KnownSecrets, type Piece } from "./secrets.ts";

export interface SecretExpression {
  /** It may use `vm.envUint`, `vm.envString`, `vm.envBytes` and `SLICE_FUNCTION`. */
  solidity: string;
  /** What whoever runs the test must set, by name. */
  variables: Record<string, string>;
}

/** A test needs this member when an expression calls `_slice`. */
export const SLICE_FUNCTION = [
  "function _slice(bytes memory whole, uint256 from, uint256 to) internal pure returns (bytes memory part) {",
  "    part = new bytes(to - from);",
  "    for (uint256 i = from; i < to; i++) part[i - from] = whole[i];",
  "}",
].join("\n");

/** A spec's secret, or a form that no cheatcode can make from its variable, gets a variable of its own. */
function variableOf({ secret, name }: SecretForm): string {
  const isPlain = name === "text" || name === "number";
  if (secret.startsWith("$") && isPlain) return secret.slice(1);
  return `CUPEL_SECRET_${secret.slice(1)}${isPlain ? "" : `_${name}`}`.replace(/\W/g, "_").toUpperCase();
}

function isText({ name }: SecretForm): boolean {
  return name === "text" || name.includes("-");
}

function bytesOf(piece: Piece): string {
  if (!isSecret(piece)) return `hex"${piece.toString("hex")}"`;
  const { form, from, to } = piece;
  const variable = solidityString(variableOf(form));
  const size = form.bytes.length;
  const number = size > 32 ? `vm.envBytes(${variable})` : `abi.encodePacked(uint${8 * size}(vm.envUint(${variable})))`;
  const whole = isText(form) ? `bytes(vm.envString(${variable}))` : number;
  return isWhole(piece) ? whole : `_slice(${whole}, ${from}, ${to})`;
}

function expressionOf(pieces: readonly Piece[], solidity: string): SecretExpression {
  const valueOfForm = (form: SecretForm): string =>
    isText(form) ? form.bytes.toString() : `0x${form.bytes.toString("hex")}`;
  const variables = pieces.filter(isSecret).map(({ form }) => [variableOf(form), valueOfForm(form)]);
  return { solidity, variables: Object.fromEntries(variables) };
}

/** An expression of type `bytes memory`, or undefined if the bytes hold no secret. */
export function secretBytes(secrets: KnownSecrets, bytes: Uint8Array): SecretExpression | undefined {
  const pieces = secrets.split(Buffer.from(bytes));
  if (!pieces) return undefined;
  const parts = pieces.map(bytesOf);
  return expressionOf(pieces, parts.length === 1 ? parts[0] : `abi.encodePacked(${parts.join(", ")})`);
}

/** An expression of type `uint256` for a word, to be cast to its own type, or undefined if it holds no secret. */
export function secretWord(secrets: KnownSecrets, word: bigint): SecretExpression | undefined {
  const pieces = secrets.splitNumber(word);
  if (!pieces) return undefined;
  const [first] = pieces;
  if (pieces.length === 1 && isSecret(first) && isWhole(first) && !isText(first.form)) {
    return expressionOf(pieces, `vm.envUint(${solidityString(variableOf(first.form))})`);
  }
  const size = pieces.reduce((sum, piece) => sum + (isSecret(piece) ? piece.to - piece.from : piece.length), 0);
  const parts = [...(size < 32 ? [`new bytes(${32 - size})`] : []), ...pieces.map(bytesOf)];
  return expressionOf(pieces, `abi.decode(abi.encodePacked(${parts.join(", ")}), (uint256))`);
}
