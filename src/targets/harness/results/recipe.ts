/** States a harness's finding as a Foundry test: the same world, the same calls, and the check that broke. */

import { checksum } from "ox/Address";
import { functionCoder, toAddress, toHex } from "../../../chain/index.ts";
import type { Address } from "../../../evm/index.ts";
import { forkedBlock } from "../../../fork/index.ts";
import type { Call, Failure } from "../../../search/target.ts";
import { solidityComment, solidityString } from "../../../support/printable.ts";
import type { ExportRecipe } from "../../subject.ts";
import type { Transaction } from "../calls/executor.ts";
import { runsSetUp } from "../deployment.ts";
import { ASSERTION_PANIC } from "../dialects.ts";
import type { Check } from "../failures/checks.ts";
import { causeOf } from "../failures/judge.ts";
import { assertionEvents } from "../failures/signals.ts";
import type { HarnessPlan } from "../plan.ts";
import { openWorld, type World } from "../world.ts";
import { describeTransaction, playStep } from "./explain.ts";
import { MovingAddresses } from "./moving-addresses.ts";
import { COPY, helpersFor, KEEP_OWN_CODE } from "./recipe-members.ts";

/** Forge's own limit is 2^30, and the test needs some for itself. */
const MAX_GAS = 1_000_000_000;
const FLAG_IS_CLEAR = 'vm.load(address(vm), "failed") == 0';

interface Replay extends World {
  addresses: MovingAddresses;
}

function addressLiteral(address: string): string {
  return BigInt(address) < 2n ** 64n ? `address(0x${BigInt(address).toString(16)})` : checksum(address);
}

function hexLiteral(data: Uint8Array): string {
  return `hex"${toHex(data).slice(2)}"`;
}

function literalOf(world: Replay, type: string, value: unknown): string | undefined {
  if (type === "address") return nameOf(world, value as Address);
  if (type === "bool") return String(value);
  if (/^u?int\d+$/.test(type)) return `${type}(${value})`;
  if (/^bytes\d*$/.test(type)) return `${type}(hex"${(value as string).slice(2)}")`;
  return undefined;
}

/** Readable where every argument has a literal. */
function calldataOf(world: Replay, { handler: { item, signature }, data }: Transaction): string {
  const values = item?.inputs.some(({ type }) => type === "string")
    ? undefined
    : item && functionCoder(item).input.decode(data);
  const literals = values?.map((value, index) => literalOf(world, item?.inputs[index].type ?? "", value));
  if (!literals || literals.includes(undefined)) return hexLiteral(data);
  return `abi.encodeWithSignature(${[`"${signature}"`, ...literals].join(", ")})`;
}

function nameOf({ deployment, addresses }: Replay, address: Address): string {
  return address === deployment.address ? "HARNESS" : (addresses.expressionOf(address) ?? addressLiteral(address));
}

/** On a fork only listed accounts may use cheatcodes, and the test's helpers run at every account that sends. */
function allowRelays({ deployment: { rules }, executor }: World): string[] {
  const accounts = new Set([rules.deployer, rules.checker, ...executor.senders.map(({ address }) => address)]);
  return [COPY, ...[...accounts].map(addressLiteral)].map((account) => `vm.allowCheatcodes(${account});`);
}

function sceneOf(world: Replay): Pick<ExportRecipe, "imports" | "body"> {
  const { rules, creations, artifact: harness } = world.deployment;
  const deployer = addressLiteral(rules.deployer);
  const { timestamp, number, chainId, baseFee, coinbase } = rules.environment;
  const forkedAt = forkedBlock(world.plan.fork);
  const imports: ExportRecipe["imports"] = {};
  const body = [
    KEEP_OWN_CODE,
    ...(forkedAt === undefined
      ? [`vm.chainId(${chainId});`, `vm.warp(${timestamp});`, `vm.roll(${number});`]
      : [`vm.createSelectFork(vm.envString("ETH_RPC_URL"), ${forkedAt});`, KEEP_OWN_CODE, ...allowRelays(world)]),
    ...(baseFee ? [`vm.fee(${baseFee});`] : []),
    ...(coinbase ? [`vm.coinbase(${addressLiteral(toAddress(coinbase))});`] : []),
    ...[...new Set([rules.deployer, ...rules.senders])].map(
      (account) => `vm.deal(${addressLiteral(account)}, ${rules.accountBalance});`,
    ),
  ];
  for (const { artifact, address, data, balance, value } of creations) {
    if (artifact) imports[artifact.path] = [...new Set([...(imports[artifact.path] ?? []), artifact.name])];
    const compiled = artifact && `type(${artifact.name}).creationCode`;
    const code = !compiled
      ? hexLiteral(data)
      : data.length > 0
        ? `abi.encodePacked(${compiled}, ${hexLiteral(data)})`
        : compiled;
    if (rules.blockPerDeployment) body.push(...delay(1, 1));
    if (address !== rules.deployer) body.push(`vm.deal(${nameOf(world, address)}, ${balance - value});`);
    if (value > 0n) body.push(`vm.deal(${deployer}, ${deployer}.balance + ${value});`);
    if (forkedAt !== undefined) body.push(`vm.allowCheatcodes(${nameOf(world, address)});`);
    body.push(`deployAt(${nameOf(world, address)}, ${deployer}, ${value}, ${code});`);
  }
  if (runsSetUp(harness, rules)) {
    body.push(
      `(ok, output) = send(${deployer}, HARNESS, 0, abi.encodeWithSignature("setUp()"), gasleft());`,
      'require(ok, "setUp reverted.");',
    );
  }
  for (const address of world.executor.reentrant) body.push(`reenter(${addressLiteral(address)});`);
  return { imports, body };
}

function delay(seconds: number, blocks: number): string[] {
  return [
    ...(seconds > 0 ? [`vm.warp(vm.getBlockTimestamp() + ${seconds});`] : []),
    ...(blocks > 0 ? [`vm.roll(vm.getBlockNumber() + ${blocks});`] : []),
  ];
}

/** The lines that lead up to a transaction, and the one that makes it. */
function linesOf(world: Replay, transaction: Transaction): { lead: string[]; send: string } {
  const { rules } = world.deployment;
  const { handler, to, value, callback } = transaction;
  const from = addressLiteral(world.executor.senders[world.executor.sender].address);
  const target = nameOf(world, to);
  const lead = [
    solidityComment(describeTransaction(world, transaction)),
    ...handler.prelude.map((data) => `send(${from}, ${target}, 0, ${hexLiteral(data)}, CALL_GAS);`),
  ];
  if (value > 0n && rules.payment === "minted") lead.push(`vm.deal(${from}, ${from}.balance + ${value});`);
  for (const sender of world.executor.reentrant.map(addressLiteral)) {
    const held = callback
      ? [nameOf(world, callback.to), callback.value, calldataOf(world, callback)]
      : ["address(0)", 0, '""'];
    lead.push(`holdCallback(${[sender, ...held].join(", ")});`);
  }
  return {
    lead,
    send: `(ok, output) = send(${from}, ${target}, ${value}, ${calldataOf(world, transaction)}, CALL_GAS);`,
  };
}

function noEvent({ chain }: World): string {
  const topics = [...assertionEvents(chain.build).keys()].map((signature) => `keccak256("${signature}")`);
  return `!emittedFailure(abi.encodePacked(${topics.join(", ")}))`;
}

/** What must hold of the last call, and what has to come just before that call to tell. */
function handlerCheck(world: Replay, failure: Failure): { before: string[]; condition: string } | undefined {
  const { panics } = world.deployment.rules;
  switch (causeOf(failure)) {
    case "event":
      return { before: ["vm.recordLogs();"], condition: noEvent(world) };
    case "invalid":
      // INVALID leaves no revert data, and burns the gas that a revert returns.
      return { before: ["uint256 gasBefore = gasleft();"], condition: "ok || gasBefore - gasleft() < CALL_GAS" };
    case "panic":
    case "assertion": {
      const panicked = panics.map((code) => `panicked(output, ${code})`);
      const tests = panics.includes(ASSERTION_PANIC) ? [...panicked, "failedAssertion(output)"] : panicked;
      return { before: [], condition: `ok || !(${tests.join(" || ")})` };
    }
    case "flag":
      return { before: [], condition: `(ok || !failedAssertion(output)) && ${FLAG_IS_CLEAR}` };
    case "revert":
      return { before: [], condition: "ok || skipped(output)" };
    default:
      return undefined;
  }
}

function propertyLines(world: Replay, check: Check, failure: Failure, message: string): string[] {
  const { rules } = world.deployment;
  const isEvent = causeOf(failure) === "event";
  const holds =
    check.role === "inverted" ? "!ok" : check.role === "property" ? "ok && abi.decode(output, (bool))" : "ok";
  const data = `abi.encodeWithSignature("${check.name}()")`;
  return [
    ...(isEvent ? ["vm.recordLogs();"] : []),
    `(ok, output) = send(${addressLiteral(rules.checker)}, ${nameOf(world, check.contract.address)}, 0, ${data}, ${Math.min(rules.checkGas, MAX_GAS)});`,
    `require(${isEvent ? noEvent(world) : causeOf(failure) === "flag" ? `${holds} && ${FLAG_IS_CLEAR}` : holds}, ${message});`,
  ];
}

/** Runs on a chain of its own. The bug may be fixed by now, so the check follows from the failure's key alone. */
export function exportRecipe(plan: HarnessPlan, calls: readonly Call[], failure: Failure): ExportRecipe {
  const addresses = new MovingAddresses();
  const world = { ...openWorld(plan, (chain) => addresses.watch(chain)), addresses };
  const { executor, judge, checker, deployment } = world;
  const message = solidityString(`${failure.name}: ${failure.message}`);
  const check = checker.all.find(({ key }) => failure.key.startsWith(`${key} `));
  const last = check ? undefined : handlerCheck(world, failure);
  const scene = sceneOf(world);
  addresses.endStage(world.chain, scene.body);

  for (const [step, call] of calls.entries()) {
    judge.begin();
    const at = executor.begin(call);
    const lines = delay(executor.seconds, executor.blocks);
    const { transactions, succeeded } = playStep(world, call, at);
    const isLast = step === calls.length - 1;
    // An earlier bundle that failed was undone as a whole.
    for (const [index, transaction] of succeeded || isLast || transactions.length === 1 ? transactions.entries() : []) {
      const { lead, send } = linesOf(world, transaction);
      lines.push(...lead, ...(isLast && index === transactions.length - 1 ? (last?.before ?? []) : []), send);
    }
    if (isLast && last && transactions.length > 0) lines.push(`require(${last.condition}, ${message});`);
    addresses.endStage(world.chain, lines);
  }
  if (check) addresses.endStage(world.chain, propertyLines(world, check, failure, message));
  const body = ["bool ok;", "bytes memory output;", ...addresses.lines()];

  const constants = [
    `address constant HARNESS = ${addressLiteral(deployment.address)};`,
    `uint256 constant CALL_GAS = ${Math.min(deployment.rules.callGas, MAX_GAS)};`,
  ];
  return {
    imports: scene.imports,
    members: [...constants, ...helpersFor(body)],
    // A Foundry harness takes the test's own address, so nothing may run between its deployment and the test's end.
    setUp: [],
    body,
    unstated: check || last ? undefined : "forge cannot run a transaction assertion.",
  };
}
