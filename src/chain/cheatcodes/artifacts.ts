import { posix } from "node:path";
import type { Abi } from "abitype";
import { type Address, type Hex, type Message, type Observer, type Reply, Status } from "../../evm/index.ts";
import { isNamedBy } from "../../project/artifacts.ts";
import type { Artifact } from "../../project/build.ts";
import { InputError } from "../../support/errors.ts";
import { functionCoder } from "../abi/coders.ts";
import { concatBytes, fromHex, selectorToHex } from "../bytes.ts";
import type { CodePart } from "../source/trusted-map.ts";
import { isCreation } from "../tracing/recorder.ts";
import { byName, type CheatCall, type CheatChain, CheatError, CheatRevert, ensure, type Family } from "./cheat.ts";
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

/** A name may end in the version of the compiler that must have built it. */
function artifactNamed({ chain }: CheatCall, name: string): Artifact {
  const artifact = chain.artifact(name);
  const version = /:(\d+\.\d+\.\d+)$/.exec(name)?.[1];
  if (version === undefined) return artifact;
  const built = chain.build.artifacts.find(
    ({ id, unit }) => id === artifact.id && chain.build.units[unit].compiler === version,
  );
  ensure(built !== undefined, "no matching artifact found");
  return built;
}

function selectorsOf(call: CheatCall, name: string): Hex[] {
  const isBuilt = call.chain.build.artifacts.some((artifact) => isNamedBy(artifact, name));
  ensure(isBuilt || name.endsWith(".json"), "no matching artifact found");
  const abi = isBuilt ? artifactNamed(call, name).abi : (select(READERS.Json(readText(call, name)), ".abi[*]") as Abi);
  return abi
    .filter((item) => item.type === "function")
    .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name))
    .map((item) => selectorToHex(functionCoder(item).selector));
}

/** Where forge would put it. `getCode` takes that path for the contract that was just built. */
function pathOf(artifact: Artifact | undefined): string {
  ensure(artifact !== undefined, "no matching artifact found");
  return `./out/${posix.basename(artifact.path)}/${artifact.name}.json`;
}

class InitcodeInterceptor implements Observer {
  readonly #chain: CheatChain;

  constructor(chain: CheatChain) {
    this.#chain = chain;
  }

  enter(message: Message): Reply | undefined {
    if (!isCreation(message)) return undefined;
    this.#chain.cheats.disarm(InitcodeInterceptor);
    return { status: Status.Revert, output: message.input };
  }
}

function codeOf(call: CheatCall, name: string, part: CodePart): Uint8Array {
  const { chain } = call;
  try {
    // What has just been built wins over a file in forge's `out`, which may be stale.
    const isBuilt = chain.build.artifacts.some((artifact) => artifact[part].object && isNamedBy(artifact, name));
    if (name.endsWith(".json") && !isBuilt) return codeInFile(call, name, part);
    const artifact = artifactNamed(call, name);
    return part === "creation" ? chain.creationCode(artifact) : chain.runtimeCode(artifact);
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
  {
    about: "A contract's selectors, and the path that forge gives the artifact of some code.",
    forms: {
      "getSelectors(string name) returns (bytes4[])": selectorsOf,
      "getArtifactPathByCode(bytes) returns (string)": ({ chain }, code: Hex) =>
        pathOf(chain.accounts.codes.creation(fromHex(code))?.artifact),
      "getArtifactPathByDeployedCode(bytes) returns (string)": ({ chain }, code: Hex) =>
        pathOf(chain.accounts.codes.runtime(fromHex(code))[0]?.artifact),
    },
  },
  {
    about: "The next creation reverts with its own creation code.",
    forms: {
      "interceptInitcode()": ({ chain: { cheats } }) => {
        ensure(!cheats.armed(InitcodeInterceptor), "vm.interceptInitcode() has already been called");
        cheats.arm(InitcodeInterceptor);
      },
    },
  },
];
