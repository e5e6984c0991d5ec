/** Finding an artifact by the name that a user wrote, and linking it. */

import type { AbiParameter } from "abitype";
import type { Address } from "../evm/types.ts";
import { fromHex } from "../support/bytes.ts";
import { InputError } from "../support/errors.ts";
import type { Artifact, Build, Bytecode } from "./build.ts";

/**
 * Whether a contract is what a reference means: `Name`, `File.sol`, `File.sol:Name`, `path/File.sol:Name`, any of them
 * followed by `:version`, or a forge artifact's path, `out/File.sol/Name.json`.
 */
export function isNamedBy(contract: { name: string; path: string }, reference: string): boolean {
  const [file, name] = splitReference(reference);
  return contract.name === name && (file === "" || contract.path === file || contract.path.endsWith(`/${file}`));
}

/** The file, or "" for any, and the contract's name. */
export function splitReference(reference: string): [string, string] {
  const output = /([^/]+\.sol)\/([\w$]+)[\d.]*\.json$/.exec(reference);
  if (output) return [output[1], output[2]];
  const parts = reference
    .replace(/^\.\//, "")
    .replace(/:\d+\.\d+\.\d+$/, "")
    .split(":");
  if (parts.length > 1) return [parts[0], parts[1]];
  const file = /([^/]*)\.sol$/.exec(parts[0]);
  return file ? [parts[0], file[1]] : ["", parts[0]];
}

/** Among namesakes, one with bytecode wins, then one of the project's own. Throws `InputError` for none or a tie. */
export function findArtifact(build: Build, reference: string): Artifact {
  let matches = build.artifacts.filter((artifact) => isNamedBy(artifact, reference));
  const preferences: ((artifact: Artifact) => boolean)[] = [
    (artifact) => artifact.id === reference,
    (artifact) => artifact.creation.object !== "",
    (artifact) => build.ownSources.includes(artifact.path),
  ];
  for (const preferred of preferences) if (matches.some(preferred)) matches = matches.filter(preferred);
  if (matches.length === 0) throw new InputError(`No contract named ${reference} was built.`);
  const ids = [...new Set(matches.map((artifact) => artifact.id))];
  if (ids.length > 1) throw new InputError(`${reference} could mean ${ids.join(" or ")}. Use one of these full names.`);
  return matches[0];
}

/** The code with each library's address filled in. `addressOf` gets the library's `Artifact.id`. */
export function link(bytecode: Bytecode, addressOf: (library: string) => Address): Uint8Array {
  const code = fromHex(bytecode.object);
  for (const [library, offsets] of Object.entries(bytecode.links)) {
    const address = fromHex(addressOf(library));
    for (const offset of offsets) code.set(address, offset);
  }
  return code;
}

export function constructorInputs(artifact: Artifact): readonly AbiParameter[] {
  return artifact.abi.find((item) => item.type === "constructor")?.inputs ?? [];
}
