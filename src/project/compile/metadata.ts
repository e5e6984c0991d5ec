/**
 * solc ends a contract's code with the hash of its metadata, which holds the hashes of its sources. Code from slimmed
 * sources gets the hash that the real ones give, so that every byte is what any other tool compiles.
 */

import { createHash } from "node:crypto";
import * as Base58 from "ox/Base58";
import { concatBytes, fromText, keccak, toHex } from "../../support/bytes.ts";
import { cached } from "../cache.ts";
import type { JobFile } from "./job.ts";

const IPFS_CHUNK_BYTES = 256 * 1024;
const SWARM_CHUNK_BYTES = 4096;
const SWARM_BRANCHES = 128;

interface SourceHashes {
  keccak256: string;
  urls: string[];
}

/** The hash in the code and the one that belongs there, in hex. `changed` holds the real text of the slimmed files. */
export async function metadataHashes(metadata: string, changed: readonly JobFile[]): Promise<[string, string]> {
  const listed: Record<string, SourceHashes> = JSON.parse(metadata).sources;
  let real = metadata;
  for (const file of changed.filter(({ name }) => Object.hasOwn(listed, name))) {
    const hashes = await cached(`hashes-1-${file.hash}`, async () => hashesOf(fromText(file.text)));
    const old = listed[file.name];
    real = real.replace(old.keccak256, hashes.keccak256).replace(JSON.stringify(old.urls), JSON.stringify(hashes.urls));
  }
  const hex = (text: string): string => toHex(ipfsHash(fromText(text))).slice(2);
  return [hex(metadata), hex(real)];
}

function hashesOf(bytes: Uint8Array): SourceHashes {
  return {
    keccak256: toHex(keccak(bytes)),
    urls: [`bzz-raw://${toHex(swarmHash(bytes)).slice(2)}`, `dweb:/ipfs/${Base58.fromBytes(ipfsHash(bytes))}`],
  };
}

function pieces(bytes: Uint8Array, size: number): Uint8Array[] {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
}

/** A field of a protocol buffer: a number, or bytes after their length. */
function field(number: number, value: number | Uint8Array): Uint8Array {
  const varint = (rest: number): number[] =>
    rest < 0x80 ? [rest] : [0x80 | (rest % 0x80), ...varint(Math.floor(rest / 0x80))];
  if (typeof value === "number") return Uint8Array.of(number * 8, ...varint(value));
  return concatBytes(Uint8Array.of(number * 8 + 2, ...varint(value.length)), value);
}

/** The multihash of a UnixFS file. One level of links holds 43 MiB, which is more than a source may be. */
function ipfsHash(bytes: Uint8Array): Uint8Array {
  const multihash = (block: Uint8Array): Uint8Array =>
    concatBytes(Uint8Array.of(0x12, 0x20), createHash("sha256").update(block).digest());
  const isFile = field(1, 2);
  const chunks = pieces(bytes, IPFS_CHUNK_BYTES);
  const leaves = chunks.map((chunk) => field(1, concatBytes(isFile, field(2, chunk), field(3, chunk.length))));
  if (leaves.length === 1) return multihash(leaves[0]);
  const links = leaves.map((leaf) =>
    field(2, concatBytes(field(1, multihash(leaf)), field(2, new Uint8Array(0)), field(3, leaf.length))),
  );
  const sizes = chunks.map((chunk) => field(4, chunk.length));
  return multihash(concatBytes(...links, field(1, concatBytes(isFile, field(3, bytes.length), ...sizes))));
}

/** Swarm's tree of 4 KiB chunks, each hashed as a binary Merkle tree. Below a high level, a full chunk is wrapped once more. */
function swarmHash(bytes: Uint8Array, isBelowHighLevel = false): Uint8Array {
  let content = bytes;
  if (bytes.length > SWARM_CHUNK_BYTES || (bytes.length === SWARM_CHUNK_BYTES && isBelowHighLevel)) {
    let span = SWARM_CHUNK_BYTES;
    while (span * SWARM_BRANCHES < bytes.length) span *= SWARM_BRANCHES;
    content = concatBytes(...pieces(bytes, span).map((piece) => swarmHash(piece, span > SWARM_CHUNK_BYTES)));
  }
  let level = concatBytes(content, new Uint8Array(SWARM_CHUNK_BYTES - content.length));
  while (level.length > 32) level = concatBytes(...pieces(level, 64).map((pair) => keccak(pair)));
  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(bytes.length));
  return keccak(concatBytes(length, level));
}
