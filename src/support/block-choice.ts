/** The value of `--fork-block`: one block, or a block for each of several chains, as in `1=21000000,10=130000000`. */

const NUMBER = /^(?:\d+|0x[\da-f]+)$/i;

/** By chain id. The key is undefined for a block that names no chain. */
export type BlockChoice = Map<bigint | undefined, bigint>;

/** Undefined for text that is neither. */
export function parseBlockChoice(text: string): BlockChoice | undefined {
  if (NUMBER.test(text)) return new Map([[undefined, BigInt(text)]]);
  const pairs = text.split(",").map((pair) => pair.split("=").map((part) => part.trim()));
  if (!pairs.every((pair) => pair.length === 2 && pair.every((part) => NUMBER.test(part)))) return undefined;
  return new Map(pairs.map(([chain, block]) => [BigInt(chain), BigInt(block)]));
}

export function formatBlockChoice(blocks: ReadonlyMap<bigint | undefined, bigint>): string {
  if (blocks.size === 1 && blocks.has(undefined)) return `${blocks.get(undefined)}`;
  return [...blocks].map(([chain, block]) => `${chain}=${block}`).join(",");
}

/** As in `block 5`, or `block 5 of chain 1 and block 7 of chain 10`. */
export function describeBlockChoice(text: string): string {
  const blocks = [...(parseBlockChoice(text) ?? [])];
  return blocks
    .map(([chain, block]) => `block ${block}${chain === undefined ? "" : ` of chain ${chain}`}`)
    .join(" and ");
}
