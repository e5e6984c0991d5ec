/** A contract that a spec knows only by its ABI, and perhaps its creation code. */

import { type Abi, parseAbi } from "abitype";
import { coderOf } from "../../../chain/index.ts";
import type { Artifact } from "../../../project/build.ts";
import { SpecError } from "../core/errors.ts";
import { hexBytes } from "./contracts.ts";

const ADVICE = 'An ABI is its JSON, or a list of declarations such as "function mint(address to, uint256 amount)".';

function readAbi(given: unknown): Abi {
  if (!Array.isArray(given) || given.length === 0) throw new SpecError(ADVICE);
  try {
    if (given.every((item) => typeof item === "string")) return parseAbi(given as string[]);
    // An ABI from before Solidity 0.5 marks its views with `constant`.
    const abi = given.map((item) => ({
      inputs: [],
      ...(item.type === "function" && { outputs: [], stateMutability: item.constant ? "view" : "nonpayable" }),
      ...item,
    }));
    for (const item of abi) {
      if (typeof item.type !== "string") throw new Error("An item has no type.");
      coderOf([...item.inputs, ...(item.outputs ?? [])]);
    }
    return abi;
  } catch (error) {
    throw new SpecError(`${(error as Error).message.split("\n")[0]} ${ADVICE}`);
  }
}

/** `given` is an ABI, or an object that has one, as the files that Foundry and Hardhat write do. */
export function artifactOfAbi(given: unknown): Artifact {
  const fields = Array.isArray(given) ? { abi: given } : Object(given);
  const name = String(fields.name ?? fields.contractName ?? "Contract");
  const bytecode = fields.bytecode?.object ?? fields.bytecode;
  if (bytecode !== undefined) hexBytes(bytecode);
  const code = (object: string): Artifact["creation"] => ({ object, sourceMap: "", links: {} }) as Artifact["creation"];
  return {
    id: name,
    name,
    path: "",
    kind: bytecode === undefined ? "interface" : "contract",
    abi: readAbi(fields.abi),
    creation: code(bytecode?.slice(2) ?? ""),
    runtime: code(""),
    storageLayout: { storage: [], types: {} },
    unit: 0,
    bases: [],
    enums: {},
    docs: {},
  };
}
