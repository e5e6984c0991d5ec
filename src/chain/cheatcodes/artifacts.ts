import { type Address, type Hex, Status } from "../../evm/index.ts";
import type { Artifact } from "../../project/build.ts";
import { InputError } from "../../support/errors.ts";
import { fromHex } from "../bytes.ts";
import { byName, type CheatCall, CheatError, CheatRevert, type Family } from "./cheat.ts";

interface Deployment {
  name: string;
  args?: Hex;
  value?: bigint;
  salt?: Hex;
}

function artifactOf({ chain }: CheatCall, name: string): Artifact {
  try {
    const artifact = chain.artifact(name);
    if (artifact.creation.object === "") throw new InputError(`${artifact.id} has no bytecode in this build.`);
    return artifact;
  } catch (error) {
    // A handler that always reverts here would otherwise die in silence.
    chain.cheats.noteUnsupported("getCode of a contract that was not built");
    throw error instanceof InputError ? new CheatError(error.message) : error;
  }
}

function deployCode(call: CheatCall, { name, args = "0x", value, salt }: Deployment): Address {
  const { chain, message } = call;
  const artifact = artifactOf(call, name);
  const { prank } = chain.evm;
  if (prank) chain.evm.prank = prank.lasting ? { ...prank, used: true } : undefined;
  const { status, output, created } = chain.tryDeploy(artifact, {
    from: prank?.sender ?? message.caller,
    origin: prank?.origin,
    args: fromHex(args),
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
      "Creation or runtime code, linked. The name is `Name`, `File.sol`, `File.sol:Name` or a path in forge's `out`.",
    forms: {
      "getCode(string name) returns (bytes)": (call, name: string) => call.chain.creationCode(artifactOf(call, name)),
      "getDeployedCode(string name) returns (bytes)": (call, name: string) =>
        call.chain.runtimeCode(artifactOf(call, name)),
    },
  },
  {
    about: "Deploys it from the caller, or from the pranked account.",
    summary: "`deployCode(string name, [bytes args], [uint256 value], [bytes32 salt])`",
    forms: byName(deployForms, deployCode),
  },
];
