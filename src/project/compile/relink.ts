/** Puts the real code of created contracts where a slimmed compilation left stubs. */

import { OP, pushSize } from "../../evm/opcodes.ts";
import type { Bytecode } from "../build.ts";
import type { Assembly, AssemblyItem } from "../solc/standard-json.ts";
import { type Assembled, type AssemblerOptions, assemble, subsOf } from "./assembler.ts";

export interface Code {
  creation: Bytecode;
  runtime: Bytecode;
}

export interface Creator {
  id: string;
  /** With the stubs in it. */
  code: Code;
  assembly: Assembly;
  /** The id of the contract whose whole definition an item was compiled from. */
  contractAt(item: AssemblyItem): string | undefined;
}

/**
 * A way to link the contract, once the code of what it creates is known. It is `undefined` unless assembling with the
 * stubs gives exactly what solc gave, so a release that assembles in another way is never guessed at.
 */
export function prepareRelink(
  { id, code, assembly, contractAt }: Creator,
  creates: readonly string[],
  given: Omit<AssemblerOptions, "hasPush0">,
): ((codeOf: (id: string) => Code) => Code) | undefined {
  const ownerOf = (inner: Assembly): string => {
    const item = inner[".code"].find(contractAt);
    const owner = item && contractAt(item);
    if (owner !== undefined && (owner === id || creates.includes(owner))) return owner;
    throw new RangeError("An inner assembly belongs to no known contract.");
  };
  const isCreation = (inner: Assembly): boolean =>
    subsOf(inner).some((sub) => sub[".code"].some((item) => contractAt(item) === ownerOf(inner)));
  const link = (options: AssemblerOptions, created: (inner: Assembly, owner: string) => Assembled): Code => {
    const runtime = subsOf(assembly).find((inner) => ownerOf(inner) === id);
    if (!runtime) throw new RangeError("The assembly has no runtime code.");
    const deployed = assemble(
      runtime,
      subsOf(runtime).map((inner) => created(inner, ownerOf(inner))),
      options,
    );
    const subs = subsOf(assembly).map((inner) => (inner === runtime ? deployed : created(inner, ownerOf(inner))));
    return {
      creation: toBytecode(assemble(assembly, subs, options), code.creation),
      runtime: toBytecode(deployed, code.runtime),
    };
  };
  try {
    const options = [true, false]
      .map((hasPush0) => ({ ...given, hasPush0 }))
      .find((candidate) => {
        const stub = (inner: Assembly): Assembled => assemble(inner, subsOf(inner).map(stub), candidate);
        return link(candidate, stub).creation.object === code.creation.object;
      });
    if (!options) return undefined;
    return (codeOf) =>
      link(options, (inner, owner) => fromBytecode(codeOf(owner)[isCreation(inner) ? "creation" : "runtime"]));
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** A source map has an entry for each instruction, whatever its width, so linking leaves it right. */
function toBytecode({ bytes, links, immutables }: Assembled, { sourceMap }: Bytecode): Bytecode {
  const offsets = [...(immutables?.values() ?? [])].flat().sort((a, b) => a - b);
  return {
    object: bytes.toString("hex"),
    sourceMap,
    links: Object.fromEntries(Object.entries(links).sort(([a], [b]) => (a < b ? -1 : 1))),
    ...(offsets.length > 0 && { immutables: offsets }),
  };
}

function fromBytecode({ object, sourceMap, links }: Bytecode): Assembled {
  const bytes = Buffer.from(object, "hex");
  let lastTag = 0;
  for (
    let pc = 0, left = sourceMap.split(";").length;
    left > 0 && pc < bytes.length;
    pc += 1 + pushSize(bytes[pc]), left--
  ) {
    if (bytes[pc] === OP.JUMPDEST) lastTag = pc;
  }
  return { bytes, links, lastTag };
}
