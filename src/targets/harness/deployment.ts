/** Builds a harness's world: the accounts, the block, the predeploys, the harness and its `setUp`. */

import type { AbiFunction, AbiParameter } from "abitype";
import { fromCreate } from "ox/ContractAddress";
import { AbiValueError, Chain, coderOf, fromHex, functionCoder, skipReason } from "../../chain/index.ts";
import { type Address, type EnvironmentKey, type Outcome, Status } from "../../evm/index.ts";
import type { Artifact } from "../../project/build.ts";
import { InputError } from "../../support/errors.ts";
import type { Rules } from "./dialects.ts";
import type { Placement, Scene } from "./plan.ts";

export interface Deployed {
  artifact: Artifact;
  address: Address;
}

export interface Deployment extends Deployed {
  chain: Chain;
  rules: Rules;
  /** The harness, and the contracts that are fuzzed beside it. */
  fuzzed: Deployed[];
  /** What set-up hashed. */
  preimages: Uint8Array[];
  /** The reason that `setUp` gave to `vm.skip`. */
  skipped?: string;
}

/** Echidna appends this many zeros to a predeploy's code, as arguments for whatever constructor it has. */
const PREDEPLOY_ARGUMENT_BYTES = 320;

export function functionsOf(artifact: Artifact): AbiFunction[] {
  return artifact.abi.filter((item) => item.type === "function");
}

export function hasFunction(artifact: Artifact, name: string): boolean {
  return functionsOf(artifact).some((item) => item.name === name);
}

export function runsSetUp(artifact: Artifact, rules: Rules): boolean {
  if (!functionsOf(artifact).some((item) => item.name === "setUp" && item.inputs.length === 0)) return false;
  return rules.setUp === "always" || (rules.setUp === "with IS_TEST" && hasFunction(artifact, "IS_TEST"));
}

export function constructorInputs(artifact: Artifact): readonly AbiParameter[] {
  return artifact.abi.find((item) => item.type === "constructor")?.inputs ?? [];
}

export function hasPayableConstructor(artifact: Artifact): boolean {
  return artifact.abi.some((item) => item.type === "constructor" && item.stateMutability === "payable");
}

/** The scene's placements, with the harness among them. */
export function placementsOf({ contract, rules, placements = [] }: Scene): Placement[] {
  const isHarness = (placement: Placement): boolean =>
    "artifact" in placement && placement.artifact === contract && placement.fuzzed === true;
  const all = placements.some(isHarness) ? placements : [...placements, { artifact: contract, fuzzed: true }];
  return all.map((placement) =>
    isHarness(placement)
      ? { ...placement, at: placement.at ?? rules.harnessAddress, balance: placement.balance ?? rules.harnessBalance }
      : placement,
  );
}

/**
 * Throws `InputError` with the decoded cause when a constructor or `setUp` fails. `prepare` runs on the empty chain.
 * The caller ends set-up, with `chain.finishSetUp()`.
 */
export function deployHarness(scene: Scene, prepare?: (chain: Chain) => void): Deployment {
  const { rules } = scene;
  const chain = new Chain(scene.build, {
    evm: { codeSizeLimit: rules.codeSizeLimit },
    cheats: { rules: rules.cheats, outside: scene.outside, seed: scene.seed },
    libraries: scene.libraries,
  });
  const { evm } = chain;
  for (const [key, value] of Object.entries(rules.environment)) evm.state.setEnvironment(key as EnvironmentKey, value);
  for (const account of [rules.deployer, ...rules.senders]) evm.state.setBalance(account, rules.accountBalance);
  evm.state.setNonce(rules.deployer, rules.deployerNonce);
  prepare?.(chain);

  const preimages: Uint8Array[] = [];
  const keepPreimages = (): void => {
    for (const input of evm.preimages().values()) preimages.push(input);
  };
  evm.record({ preimages: true });
  const placed: Deployed[] = [];
  const fuzzed: Deployed[] = [];
  for (const placement of placementsOf(scene)) {
    if (rules.blockPerDeployment) evm.lane.advance(1, 1);
    if ("creationCode" in placement) {
      placeCode(chain, rules, placement.creationCode, placement.at);
      continue;
    }
    const artifact = chain.artifact(placement.artifact);
    const args = constructorArguments(artifact, placement, placed);
    const deployed = { artifact, address: place(chain, rules, artifact, placement, args) };
    placed.push(deployed);
    if (placement.fuzzed) fuzzed.push(deployed);
    keepPreimages();
  }

  const harness = fuzzed.find(({ artifact }) => artifact.id === scene.contract) as Deployed;
  const deployment: Deployment = { ...harness, chain, rules, fuzzed, preimages };
  if (runsSetUp(harness.artifact, rules)) {
    deployment.skipped = runStage(deployment, "setUp", functionCoder("setUp()").input.encode([]));
    keepPreimages();
  }
  evm.record({ preimages: false });
  return deployment;
}

function place(chain: Chain, rules: Rules, artifact: Artifact, placement: Placement, args: Uint8Array): Address {
  const { state } = chain.evm;
  const { deployer: from, deployGas: gas } = rules;
  const { balance = 0n } = placement;
  const at = placement.at ?? fromCreate({ from, nonce: state.nonce(from) });
  const value = rules.endowment === "sent" && hasPayableConstructor(artifact) ? balance : 0n;
  if (balance > value) state.setBalance(at, balance);
  state.setBalance(from, BigInt.asUintN(256, state.balance(from) + value));
  // A harness may be given the address of its own deployer, whose nonce would block the creation.
  if (at === from) state.setNonce(from, 0n);
  return chain.deploy(artifact, { from, args, value, gas, at: placement.at });
}

function placeCode(chain: Chain, rules: Rules, creationCode: string, at: Address | undefined): void {
  const code = Buffer.concat([fromHex(creationCode), new Uint8Array(PREDEPLOY_ARGUMENT_BYTES)]);
  const outcome = chain.evm.create({ from: rules.deployer, code, gas: rules.deployGas, at });
  if (outcome.status !== Status.Success) {
    throw new InputError(`The bytecode for ${at} could not be deployed: ${chain.decoder.describeFailure(outcome)}.`);
  }
}

export function constructorArguments(
  artifact: Artifact,
  placement: Extract<Placement, { artifact: string }>,
  earlier: readonly Deployed[],
): Uint8Array {
  const inputs = constructorInputs(artifact);
  if (inputs.length === 0) return new Uint8Array(0);
  if (!placement.args && !placement.fuzzed) return new Uint8Array(PREDEPLOY_ARGUMENT_BYTES);
  if (!placement.args) {
    throw new InputError(
      `The constructor of ${artifact.name} takes (${inputs.map(({ type }) => type).join(", ")}), so it cannot be ` +
        "deployed as a harness.\nWrite a contract that inherits or creates it and gives the arguments.",
    );
  }
  const convert = (parameter: AbiParameter, value: unknown): unknown => {
    if (value === undefined) throw new AbiValueError(`${parameter.name} is missing`);
    if (parameter.type.endsWith("]") && Array.isArray(value)) {
      return value.map((item) => convert({ ...parameter, type: parameter.type.replace(/\[\d*\]$/, "") }, item));
    }
    if ("components" in parameter) return fields(parameter.components, Object(value));
    if (typeof value !== "string" || parameter.type === "string") return value;
    if (parameter.type.startsWith("bytes")) return value.startsWith("0x") ? value : `0x${value}`;
    if (parameter.type !== "address") return /^(-?\d+|0x[0-9a-f]+)$/i.test(value) ? BigInt(value) : value;
    if (!value.startsWith("DeployedContract:")) return `0x${value.replace(/^0x/, "").padStart(40, "0")}`;
    const named = earlier.find((deployed) => value === `DeployedContract:${deployed.artifact.name}`);
    if (!named) throw new AbiValueError(`${value} is not deployed before it`);
    return named.address;
  };
  const fields = (parameters: readonly AbiParameter[], values: Record<string, unknown>): unknown[] =>
    parameters.map((parameter) => convert(parameter, values[parameter.name ?? ""]));
  try {
    return coderOf(inputs).encode(fields(inputs, placement.args));
  } catch (error) {
    if (!(error instanceof AbiValueError)) throw error;
    throw new InputError(`The constructorArgs of ${artifact.name} do not fit: ${error.message}`);
  }
}

/** One call of set-up, which must succeed. Returns the reason if it calls `vm.skip`. */
export function runStage(deployment: Deployment, name: string, data: Uint8Array): string | undefined {
  const { chain, rules, artifact, address } = deployment;
  const call = (): Outcome => chain.evm.call({ from: rules.deployer, to: address, data, gas: rules.deployGas });
  const outcome = call();
  if (outcome.status === Status.Success) {
    if (!chain.cheats.failedFlag) return undefined;
    throw new InputError(`An assertion failed in ${artifact.name}.${name}: ${chain.cheats.lastFailure ?? "fail()"}.`);
  }
  const skipped = skipReason(outcome.output);
  if (skipped !== undefined) return skipped;
  const unsupported = Object.keys(chain.cheats.drainUnsupported());
  const at = chain.locateFailure(call);
  throw new InputError(
    `${artifact.name}.${name} reverted: ${chain.decoder.describeFailure(outcome)}` +
      (at ? `\n  at ${at.path}:${at.line}: ${at.text.trim()}` : "") +
      (unsupported.length > 0 ? `\nIt called cheatcodes that are not available: ${unsupported.join(", ")}.` : ""),
  );
}

/** Calls a getter of the harness and drops its writes. Undefined if it is missing, reverts or returns another type. */
export function ask(deployment: Deployment, getter: string | AbiFunction, ...args: unknown[]): unknown {
  const { chain, rules, artifact, address } = deployment;
  const coder = functionCoder(getter);
  if (!hasFunction(artifact, coder.name)) return undefined;
  const before = chain.evm.state.snapshot();
  const data = coder.input.encode(args);
  const { status, output } = chain.evm.call({ from: rules.checker, to: address, data, gas: rules.checkGas });
  chain.evm.state.restore(before);
  try {
    return status === Status.Success ? coder.output.decode(output)[0] : undefined;
  } catch (error) {
    if (error instanceof AbiValueError) return undefined;
    throw error;
  }
}

/** The calldata that Foundry's `beforeTestSetup` wants run before a test. */
export function preludeOf(deployment: Deployment, selector: number): Uint8Array[] {
  const bytes4 = `0x${selector.toString(16).padStart(8, "0")}`;
  return ((ask(deployment, "beforeTestSetup(bytes4) returns (bytes[])", bytes4) ?? []) as string[]).map(fromHex);
}
