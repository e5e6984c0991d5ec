/** Which artifact some code was compiled from. */

import type { Artifact, Build } from "../../project/build.ts";
import { onFirstUse } from "../../support/lazy.ts";
import { equalBytes, fromHex } from "../bytes.ts";

interface Entry {
  artifact: Artifact;
  code: Uint8Array;
}

/** The length without the CBOR map that solc appends, whose own length stands in the last two bytes. */
function bodyLength(code: Uint8Array): number {
  const start = code.length - 2 - ((code[code.length - 2] << 8) | code[code.length - 1]);
  return start > 0 && (code[start] & 0xf8) === 0xa0 ? start : code.length;
}

/** How many bytes differ; infinite if one before `strict` does. A zero may be an immutable or a library's address. */
function distance(template: Uint8Array, code: Uint8Array, strict: number): number {
  let differences = 0;
  for (let index = 0; index < template.length; index++) {
    if (template[index] === code[index]) continue;
    if (index < strict && template[index] !== 0) return Number.POSITIVE_INFINITY;
    differences++;
  }
  return differences;
}

const indexes = new WeakMap<Build, CodeIndex>();

/** The chains of one build share it. */
export function codeIndexOf(build: Build): CodeIndex {
  const index = indexes.get(build) ?? new CodeIndex(build);
  indexes.set(build, index);
  return index;
}

export class CodeIndex {
  readonly #byBodyLength: () => Map<number, Entry[]>;
  readonly #creations: () => Entry[];

  constructor(build: Build) {
    const entries = (part: "runtime" | "creation"): Entry[] =>
      build.artifacts
        .filter((artifact) => artifact[part].object !== "")
        .map((artifact) => ({ artifact, code: fromHex(artifact[part].object) }));
    this.#creations = onFirstUse(() => entries("creation"));
    this.#byBodyLength = onFirstUse(() => {
      const index = new Map<number, Entry[]>();
      for (const entry of entries("runtime")) {
        const length = bodyLength(entry.code);
        index.set(length, [...(index.get(length) ?? []), entry]);
      }
      return index;
    });
  }

  /** Every artifact whose code is this but for metadata and immutables, the closest first. */
  runtime(code: Uint8Array): { artifact: Artifact; distance: number }[] {
    const length = bodyLength(code);
    return (this.#byBodyLength().get(length) ?? [])
      .map((entry) => ({ artifact: entry.artifact, distance: distance(entry.code, code, length) }))
      .filter((match) => Number.isFinite(match.distance))
      .sort((a, b) => a.distance - b.distance);
  }

  /** The runtime code of each artifact whose instructions an earlier one has too. Only their metadata differs. */
  twins(): Uint8Array[] {
    return [...this.#byBodyLength()].flatMap(([length, entries]) =>
      entries
        .map(({ code }) => code)
        .filter((code, index, codes) => {
          const isTwin = (other: Uint8Array): boolean =>
            equalBytes(other.subarray(0, length), code.subarray(0, length));
          return codes.slice(0, index).some(isTwin) && !codes.slice(0, index).some((other) => equalBytes(other, code));
        }),
    );
  }

  /** The artifact that creation code starts with, and the constructor's arguments after it. */
  creation(code: Uint8Array): { artifact: Artifact; args: Uint8Array } | undefined {
    let best: Entry | undefined;
    let least = Number.POSITIVE_INFINITY;
    for (const entry of this.#creations()) {
      if (entry.code.length > code.length) continue;
      const differences = distance(entry.code, code, bodyLength(entry.code));
      if (differences < least) [best, least] = [entry, differences];
    }
    return best && { artifact: best.artifact, args: code.subarray(best.code.length) };
  }
}
