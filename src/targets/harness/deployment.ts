/** Sets a harness up: the accounts, the block, the predeploys, the harness and its `setUp`. */

import type { AbiFunction, AbiParameter } from "abitype";
import { fromCreate } from "ox/ContractAddress";
import {
  AbiValueError,
  CHEATCODE_ADDRESS,
  type Chain,
  coderOf,
  fromHex,
  functionCoder,
  selectorToHex,
  skipReason,
} from "../../chain/index.ts";
import { type Address, type Outcome, Status } from "../../evm/index.ts";
import { constructorInputs } from "../../project/artifacts.ts";
import type { Artifact } from "../../project/build.ts";
import { InputError } from "../../support/errors.ts";
import { type ChainSettings, type OpenChain, openChain } from "../runtime/open-chain.ts";
import type { HarnessRules } from "./dialects.ts";
import type { DeploymentPlan, Placement } from "./plan.ts";

export interface Deployed {
  artifact: Artifact;
  address: Address;
}

/** One deployment as it was made. */
export interface Creation {
  artifact: Artifact | undefined;
  address: Address;
  /** The constructor's arguments; without an artifact, the whole creation code. */
  data: Uint8Array;
  /** The contract's balance, and how much of it came as the creation's value. */
  balance: bigint;
  value: bigint;
}

export interface Deployment extends Deployed, OpenChain {
  rules: HarnessRules;
  /** The harness, and the contracts that are fuzzed beside it. */
  fuzzed: Deployed[];
  creations: Creation[];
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

function hasFunction(artifact: Artifact, name: string): boolean {
  return functionsOf(artifact).some((item) => item.name === name);
}

export function runsSetUp(artifact: Artifact, rules: HarnessRules): boolean {
  if (!functionsOf(artifact).some((item) => item.name === "setUp" && item.inputs.length === 0)) return false;
  return rules.setUp === "always" || (rules.setUp === "with IS_TEST" && hasFunction(artifact, "IS_TEST"));
}

function hasPayableConstructor(artifact: Artifact): boolean {
  return artifact.abi.some((item) => item.type === "constructor" && item.stateMutability === "payable");
}

/** The plan's placements, with the harness among them. */
function placementsOf({ contract, rules, placements = [] }: DeploymentPlan): Placement[] {
  const isHarness = (placement: Placement): boolean =>
    "artifact" in placement && placement.artifact === contract && placement.fuzzed === true;
  const all = placements.some(isHarness) ? placements : [...placements, { artifact: contract, fuzzed: true }];
  return all.map((placement) =>
    isHarness(placement)
      ? { ...placement, at: placement.at ?? rules.harnessAddress, balance: placement.balance ?? rules.harnessBalance }
      : placement,
  );
}

export function chainSettingsOf({
  codeSizeLimit,
  hardfork,
  isolate,
  cheats,
  environment,
}: HarnessRules): ChainSettings {
  return { evm: { codeSizeLimit, hardfork, isolate }, cheats, environment };
}

/** Throws `InputError` with the decoded cause when a constructor or `setUp` fails. `prepare` gets the empty chain. */
export function deployHarness(plan: DeploymentPlan, prepare?: (chain: Chain) => void): Deployment {
  const { rules } = plan;
  const opened = openChain(plan, chainSettingsOf(rules), prepare);
  const { chain } = opened;
  const { evm } = chain;
  if (rules.withoutCheatcodes) evm.state.setCode(CHEATCODE_ADDRESS, new Uint8Array(0));
  for (const { address, balance, nonce, code, storage } of plan.genesis ?? []) {
    evm.state.setBalance(address, balance);
    evm.state.setNonce(address, nonce);
    if (code.replace(/^0x/, "") !== "") evm.state.setCode(address, fromHex(code));
    for (const [slot, value] of storage) evm.state.setStorage(address, slot, value);
  }
  for (const account of [rules.deployer, ...rules.senders]) evm.state.setBalance(account, rules.accountBalance);
  evm.state.setNonce(rules.deployer, rules.deployerNonce);

  const preimages: Uint8Array[] = [];
  const keepPreimages = (): void => {
    for (const input of evm.preimages().values()) preimages.push(input);
  };
  evm.record({ preimages: true });
  const creations: Creation[] = [];
  const fuzzed: Deployed[] = [];
  for (const placement of placementsOf(plan)) {
    if ("exists" in placement && placement.exists && placement.at) {
      fuzzed.push({ artifact: chain.artifact(placement.artifact), address: placement.at });
      continue;
    }
    const creation = create(chain, rules, placement, creations);
    const { artifact, address } = creation;
    creations.push(creation);
    if (artifact && "fuzzed" in placement && placement.fuzzed) fuzzed.push({ artifact, address });
    keepPreimages();
  }

  const harness = fuzzed.find(({ artifact }) => artifact.id === plan.contract) as Deployed;
  const deployment: Deployment = { ...harness, ...opened, rules, fuzzed, creations, preimages };
  if (runsSetUp(harness.artifact, rules)) {
    deployment.skipped = runStage(deployment, "setUp", functionCoder("setUp()").input.encode([]));
    keepPreimages();
  }
  evm.record({ preimages: false });
  return deployment;
}

function create(chain: Chain, rules: HarnessRules, placement: Placement, earlier: readonly Creation[]): Creation {
  const { state, lane } = chain.evm;
  const { deployer: from, deployGas: gas } = rules;
  const { at, balance = 0n } = placement;
  const address = at ?? (fromCreate({ from, nonce: state.nonce(from) }).toLowerCase() as Address);
  if (rules.blockPerDeployment) lane.advance(1, 1);
  if ("creationCode" in placement) {
    const code = Buffer.concat([fromHex(placement.creationCode), new Uint8Array(PREDEPLOY_ARGUMENT_BYTES)]);
    const outcome = chain.evm.create({ from, code, gas, at });
    if (outcome.status === Status.Success) return { artifact: undefined, address, data: code, balance, value: 0n };
    throw new InputError(`The bytecode for ${at} could not be deployed: ${chain.decoder.describeFailure(outcome)}.`);
  }

  const artifact = chain.artifact(placement.artifact);
  const size = artifact.runtime.object.length / 2;
  if (size > (rules.codeSizeLimit ?? size)) {
    throw new InputError(
      `${artifact.name} cannot be deployed: it has ${size} bytes of code, and the config's limit is ${rules.codeSizeLimit}.`,
    );
  }
  const data = constructorArguments(artifact, placement, earlier);
  const value = rules.endowment === "sent" && hasPayableConstructor(artifact) ? balance : 0n;
  if (balance > value) state.setBalance(address, balance);
  const funds = state.balance(from) + value;
  state.setBalance(from, funds >> 256n === 0n ? funds : value);
  // A harness may be given the address of its own deployer, which cannot create itself.
  if (address === from) state.setNonce(from, 0n);
  chain.deploy(artifact, { from, args: data, value, gas, at });
  return { artifact, address, data, balance, value };
}

function constructorArguments(
  artifact: Artifact,
  placement: Extract<Placement, { artifact: string }>,
  earlier: readonly Creation[],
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
    const named = earlier.find((deployed) => value === `DeployedContract:${deployed.artifact?.name}`);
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
  const bytes4 = selectorToHex(selector);
  return ((ask(deployment, "beforeTestSetup(bytes4) returns (bytes[])", bytes4) ?? []) as string[]).map(fromHex);
}
