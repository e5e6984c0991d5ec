import { type Address, type Hex, Status } from "../../evm/index.ts";
import { isNamedBy } from "../../project/artifacts.ts";
import { InputError } from "../../support/errors.ts";
import { concatBytes, fromHex } from "../bytes.ts";
import type { CodePart } from "../source/trusted-map.ts";
import { byName, type CheatCall, CheatError, CheatRevert, ensure, type Family } from "./cheat.ts";
import { readText } from "./files.ts";
import { READERS, select } from "./json.ts";
import { tryParse } from "./parse.ts";

interface Deployment {
  name: string;
  args?: Hex;
  value?: bigint;
  salt?: Hex;
}

/** Where forge, Hardhat and Truffle, and solc keep code in their JSON. */
const FIELDS = {
  creation: [".bytecode.object", ".bytecode", ".evm.bytecode.object"],
  runtime: [".deployedBytecode.object", ".deployedBytecode", ".evm.deployedBytecode.object"],
};

function codeInFile(call: CheatCall, path: string, part: CodePart): Uint8Array {
  const document = READERS.Json(readText(call, path));
  const text = FIELDS[part].flatMap((field) => select(document, field)).find((value) => typeof value === "string");
  const code = text && tryParse(text, "bytes");
  ensure(typeof code === "string", `${path} has no ${part} code, or it is not linked`);
  return fromHex(code);
}

function codeOf(call: CheatCall, name: string, part: CodePart): Uint8Array {
  const { chain } = call;
  try {
    // What has just been built wins over a file in forge's `out`, which may be stale.
    const isBuilt = chain.build.artifacts.some((artifact) => artifact[part].object && isNamedBy(artifact, name));
    if (name.endsWith(".json") && !isBuilt) return codeInFile(call, name, part);
    return part === "creation" ? chain.creationCode(chain.artifact(name)) : chain.runtimeCode(chain.artifact(name));
  } catch (error) {
    if (!(error instanceof CheatError || (error instanceof InputError && !name.endsWith(".json")))) throw error;
    // A handler that always reverts here would otherwise die in silence.
    chain.cheats.noteUnsupported("getCode of a contract that was not built");
    throw new CheatError(error.message);
  }
}

function deployCode(call: CheatCall, { name, args = "0x", value, salt }: Deployment): Address {
  const { chain, message } = call;
  const code = concatBytes(codeOf(call, name, "creation"), fromHex(args));
  const { prank } = chain.evm;
  if (prank) chain.evm.prank = prank.lasting ? { ...prank, used: true } : undefined;
  const { status, output, created } = chain.evm.create({
    from: prank?.sender ?? message.caller,
    origin: prank?.origin,
    code,
    value,
    gas: message.gas,
    salt: salt && BigInt(salt),
  });
  if (status !== Status.Success || !created) throw new CheatRevert(output);
  return created;
}

const deployForms = ["", ", bytes args"].flatMap((args) =>
  ["", ", uint256 value"].flatMap((value) =>
    ["", ", bytes32 salt"].map((salt) => `deployCode(string name${args}${value}${salt}) returns (address)`),
  ),
);

export const ARTIFACTS: Family[] = [
  {
    about:
      "Creation or runtime code, linked. The name is `Name`, `File.sol`, `File.sol:Name` or the path of a JSON artifact.",
    forms: {
      "getCode(string name) returns (bytes)": (call, name: string) => codeOf(call, name, "creation"),
      "getDeployedCode(string name) returns (bytes)": (call, name: string) => codeOf(call, name, "runtime"),
    },
  },
  {
    about: "Deploys it from the caller, or from the pranked account.",
    summary: "`deployCode(string name, [bytes args], [uint256 value], [bytes32 salt])`",
    forms: byName(deployForms, deployCode),
  },
];
