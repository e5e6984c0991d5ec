/** Which functions of a contract the outsider may call. */

import type { AbiFunction } from "abitype";
import { type Chain, functionCoder, selectorOf, signatureOf, toHex } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import type { Artifact, Build } from "../../project/build.ts";
import {
  changesState,
  functionsIn,
  type LiveContract,
  liveContracts,
  provenanceOf,
  realBasesOf,
} from "../recording/contracts.ts";
import type { AuditedSystem, Callee, CalleeFunction } from "./system.ts";

export interface AuditedContract {
  address: Address;
  callee: Callee;
  artifact: Artifact | undefined;
}

/** What a mock has because the real thing has it too, as opposed to its helpers for tests. */
const MARKET_FUNCTION = /^(swap|exchange|buy|sell|flash|addLiquidity|removeLiquidity)/;
/** The same for a mock that keeps balances. Any other is a test's user, whose functions spend in its own name. */
const TOKEN_FUNCTION =
  /^(transfer|transferFrom|safeTransferFrom|approve|setApprovalForAll)$|^(deposit|withdraw|redeem)/;
/** A token that is not under audit needs only the function by which the outsider hands it to others. */
const TOKEN_PLUMBING = /^(transferFrom|approve|permit|increaseAllowance|decreaseAllowance|setApprovalForAll)$/;
/** All from the second beginning of a Solidity contract on. */
const EMBEDDED_CODE = /^(0x6080604052.*?)6080604052.*/;
/** What follows a selector in the dispatchers of Solidity and Vyper. */
const COMPARED = "(14|03|18|81(14|03|18)|600051)";
const MAX_VIEWS = 12;

const callees = new WeakMap<Build, Map<string, Callee>>();

function entryItem(entry: "receive" | "fallback", payable: boolean): AbiFunction {
  const inputs = entry === "fallback" ? [{ name: "data", type: "bytes" }] : [];
  return { type: "function", name: entry, inputs, outputs: [], stateMutability: payable ? "payable" : "nonpayable" };
}

/** For code that the build does not have: the interfaces whose selectors it holds, the largest first. */
function interfacesOf(build: Build, code: Uint8Array): Artifact[] {
  // A factory holds the code of what it creates, and any contract the selectors of what it calls.
  const hex = toHex(code).replace(EMBEDDED_CODE, "$1");
  const holds = (item: AbiFunction): boolean =>
    new RegExp(`${functionCoder(item).selector.toString(16)}${COMPARED}`).test(hex);
  const fits = (functions: AbiFunction[]): boolean =>
    functions.length > 0 && functions.filter(holds).length >= 0.8 * functions.length;
  return build.artifacts
    .filter((artifact) => artifact.kind === "interface" && fits(functionsIn(artifact)))
    .sort((a, b) => functionsIn(b).length - functionsIn(a).length);
}

function tellsAmount(item: AbiFunction): boolean {
  const takes = item.inputs.map(({ type }) => type).join();
  const isAmount = item.outputs.some(({ type }) => type.startsWith("uint") || type === "tuple");
  return (
    !changesState(item) &&
    isAmount &&
    (takes === "address" || (takes === "" && !/^[A-Z_\d]+$|^decimals$/.test(item.name)))
  );
}

/** A base such as a token receiver, which only answers others, and makes a mock no more real. */
function isHookOnly(base: Artifact): boolean {
  return functionsIn(base).every((item) => !changesState(item) || /^on[A-Z]/.test(item.name));
}

/** Whether it is one of the project's contracts, or a mock that is built on one. */
export function holdsOwnCode(build: Build, artifact: Artifact, provenance = provenanceOf(build, artifact)): boolean {
  const isOwnBase = (base: Artifact): boolean => build.ownSources.includes(base.path) && !isHookOnly(base);
  return provenance === "own" || (provenance === "mock" && realBasesOf(build, artifact).some(isOwnBase));
}

function describe(build: Build, id: string, parts: readonly Artifact[], { provenance }: LiveContract): Callee {
  const [main] = parts;
  const bases = provenance === "mock" ? realBasesOf(build, main) : [];
  const isOwn = holdsOwnCode(build, main, provenance);
  const inherited = new Set(bases.flatMap(functionsIn).map(signatureOf));
  const all = [...new Map(parts.flatMap(functionsIn).map((item) => [signatureOf(item), item])).values()];
  const keepsBalances = all.some(({ name }) => name === "balanceOf");
  const isReal = ({ name }: AbiFunction): boolean =>
    MARKET_FUNCTION.test(name) || (keepsBalances && TOKEN_FUNCTION.test(name));
  const isHelper = (item: AbiFunction): boolean =>
    provenance === "mock" && !inherited.has(signatureOf(item)) && !isReal(item);
  const writers = all.filter(changesState);
  const functions = writers
    .filter((item) => !isHelper(item) && (isOwn || !TOKEN_PLUMBING.test(item.name)))
    .map((item): CalleeFunction => ({ key: `${main.name}.${signatureOf(item)}`, item, entry: "function" }));
  for (const entry of ["receive", "fallback"] as const) {
    const declared = main.abi.find(({ type }) => type === entry);
    if (!declared || (provenance === "mock" && !isOwn)) continue;
    const item = entryItem(entry, "stateMutability" in declared && declared.stateMutability === "payable");
    functions.push({ key: `${main.name}.${entry}()`, item, entry });
  }
  const views = all.filter(tellsAmount).sort((a, b) => b.inputs.length - a.inputs.length);
  return {
    id,
    name: main.name,
    isOwn,
    functions,
    views: views.slice(0, MAX_VIEWS),
    helpers: writers.filter(isHelper).map((item) => functionCoder(item).selector),
    enums: Object.assign({}, ...parts.map(({ enums }) => enums)),
  };
}

/**
 * Contracts of one kind share one `Callee`. Code that stands behind a proxy at any time, which `logic` lists, is no
 * part of the live system where it stands alone: before an upgrade to it, or after one from it.
 */
export function contractsOn(
  chain: Chain,
  { preexisting, logic }: Pick<AuditedSystem, "preexisting" | "logic">,
): AuditedContract[] {
  const { build } = chain;
  const known = callees.get(build) ?? new Map<string, Callee>();
  callees.set(build, known);
  return liveContracts(chain, preexisting).flatMap((live) => {
    const { address, artifact, proxy } = live;
    if (artifact && !live.isProxy && logic.includes(artifact.id)) return [];
    const parts = artifact
      ? [artifact, ...(proxy ? [proxy] : [])]
      : interfacesOf(build, chain.evm.state.code(live.codeAddress));
    if (parts.length === 0) return [];
    const id = parts.map((part) => part.id).join("\n");
    const callee = known.get(id) ?? describe(build, id, parts, live);
    known.set(id, callee);
    return [{ address, callee, artifact: parts[0] }];
  });
}

const bySelector = new WeakMap<Callee, Map<number, CalleeFunction>>();

/** The function that this calldata reaches, if the outsider may call it. */
export function functionOf(callee: Callee, data: Uint8Array): CalleeFunction | undefined {
  let functions = bySelector.get(callee);
  if (!functions) {
    const named = callee.functions.filter(({ entry }) => entry === "function");
    functions = new Map(named.map((one) => [functionCoder(one.item).selector, one]));
    bySelector.set(callee, functions);
  }
  const selector = selectorOf(data);
  const named = functions.get(selector);
  if (named || callee.helpers.includes(selector)) return named;
  const entry = (wanted: string): CalleeFunction | undefined => callee.functions.find((one) => one.entry === wanted);
  return (data.length === 0 ? entry("receive") : undefined) ?? entry("fallback");
}

/** `Vault.deposit` for `Vault.deposit(uint256)`. */
export function withoutParameters(key: string): string {
  return key.slice(0, key.indexOf("("));
}
