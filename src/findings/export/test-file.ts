/** Writes a script as a Foundry test that imports nothing but the project's own contracts. */

import { posix } from "node:path";
import lt from "semver/functions/lt.js";
import { digest } from "../../project/cache.ts";
import { MOCKS_FILE, MOCKS_PATH, mocksSource } from "../../project/mocks.ts";
import { solidityComment, solidityString } from "../../support/printable.ts";
import type { TestScript } from "../../targets/runtime/script.ts";
import { ExactForm } from "./exact-form.ts";
import type { TestBody } from "./form.ts";
import { helpersFor } from "./helpers.ts";
import { block, type Lines, print } from "./lines.ts";
import { PlainForm } from "./plain-form.ts";
import { Inexpressible, type TestScope } from "./scope.ts";

/** The first that has all the syntax of the exact form, and of most plain tests. */
const OLDEST_COMPILER = "0.6.2";

/** A test declares only those that it uses. */
const CHEATCODES = [
  "allowCheatcodes(address account) external",
  "chainId(uint256 id) external",
  "coinbase(address account) external",
  "computeCreateAddress(address deployer, uint256 nonce) external pure returns (address)",
  "createSelectFork(string calldata url, uint256 number) external returns (uint256)",
  "deal(address account, uint256 balance) external",
  "envBytes(string calldata name) external view returns (bytes memory)",
  "envString(string calldata name) external view returns (string memory)",
  "envUint(string calldata name) external view returns (uint256)",
  "etch(address account, bytes calldata code) external",
  "expectPartialRevert(bytes4 selector) external",
  "expectRevert() external",
  "expectRevert(bytes calldata data) external",
  "fee(uint256 baseFee) external",
  "getBlockNumber() external view returns (uint256)",
  "getBlockTimestamp() external view returns (uint256)",
  "getCode(string calldata artifact) external view returns (bytes memory)",
  "getRecordedLogs() external returns (Log[] memory)",
  "load(address account, bytes32 slot) external view returns (bytes32)",
  "makePersistent(address account) external",
  "mockCall(address callee, bytes calldata data, bytes calldata output) external",
  "mockCallRevert(address callee, bytes calldata data, bytes calldata output) external",
  "prank(address sender) external",
  "prank(address sender, address origin) external",
  "prevrandao(uint256 value) external",
  "recordLogs() external",
  "revertToState(uint256 snapshot) external returns (bool)",
  "roll(uint256 number) external",
  "setNonceUnsafe(address account, uint64 nonce) external",
  "skip(bool condition, string calldata reason) external",
  "snapshotState() external returns (uint256)",
  "startPrank(address sender) external",
  "startPrank(address sender, address origin) external",
  "startStateDiffRecording() external",
  "stopPrank() external",
  "store(address account, bytes32 slot, bytes32 value) external",
  "txGasPrice(uint256 price) external",
  "warp(uint256 timestamp) external",
];
/** Tells the overloads apart. A prank's arguments are names, so they hold no comma of their own. */
const OVERLOADS: Record<string, RegExp> = {
  "expectRevert()": /vm\.expectRevert\(\)/,
  "expectRevert(bytes calldata data)": /vm\.expectRevert\([^)]/,
  "prank(address sender)": /vm\.prank\([^,;]*;/,
  "prank(address sender, address origin)": /vm\.prank\([^,;]*,/,
  "startPrank(address sender)": /vm\.startPrank\([^,;]*;/,
  "startPrank(address sender, address origin)": /vm\.startPrank\([^,;]*,/,
};

/** A longer set-up goes into a file of its own. */
const MAX_SET_UP_LINES = 16;
const VM = "CupelVm constant vm = CupelVm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);";

/**
 * In the order in which they are tried. Two are plain tests for code that can tell where a transaction ends: `isolated`
 * has forge clear transient storage after each call, and `split` lets a `selfdestruct` take effect before the check.
 */
export const FORMS = ["plain", "isolated", "split", "exact"] as const;
export type FormName = (typeof FORMS)[number];

export interface TestFileRequest {
  script: TestScript;
  /** The name of the test's contract and of its file. */
  contract: string;
  /** What is checked. It names the test's function. */
  name: string;
  /** What the test says when its check fails. */
  message: string;
  /** The lines of the comment above the contract. */
  about: readonly string[];
}

export interface TestDraft {
  text: string;
  /** Files that it imports from beside itself, by name. Files of one name have the same text, whichever test needs them. */
  support: Record<string, string>;
  /** What the test reads from its environment. The values are secrets. */
  variables: Record<string, string>;
}

export function functionNameOf({ name }: TestFileRequest): string {
  return `test_${name.replace(/[^A-Za-z0-9]+/g, "_").slice(0, 60)}`;
}

/** Such a test imports nothing, so forge finds a harness in the test folder only when it compiles all of that. */
export function loadsByName({ chain }: TestScript): boolean {
  return chain.build.units.some(({ compiler }) => lt(compiler, OLDEST_COMPILER));
}

/**
 * Undefined if this form cannot say what the script does, which the exact form always can. `folder` is where the file
 * goes, from the project's root, if that is inside it.
 */
export function writeTest(request: TestFileRequest, form: FormName, folder: string | undefined): TestDraft | undefined {
  const { script, message } = request;
  try {
    if (form === "exact") return assemble(request, new ExactForm(script, message, loadsByName(script)).write(), folder);
    if (loadsByName(script)) return undefined;
    const writer = new PlainForm(script, message);
    if (form === "plain") return assemble(request, writer.write(), folder);
    if (form === "split")
      return writer.uses("SELFDESTRUCT") ? assemble(request, writer.write(true), folder) : undefined;
    const isolate = ["/// forge-config: default.isolate = true"];
    return writer.uses("TSTORE") ? assemble(request, writer.write(), folder, isolate) : undefined;
  } catch (error) {
    if (error instanceof Inexpressible) return undefined;
    throw error;
  }
}

function assemble(request: TestFileRequest, body: TestBody, folder: string | undefined, config: Lines = []): TestDraft {
  const { scope, setUp, companions, declarations, lastOfSetUp, test, functions } = body;
  const support: TestDraft["support"] = scope.imports.has(MOCKS_PATH) ? { [MOCKS_FILE]: mocksSource() } : {};
  const opening = withoutText(print(test)).includes("vm.skip(") ? ["allowSkip();"] : [];
  const testFunction = ["", config, block(`function ${functionNameOf(request)}() public`, [opening, test])];
  const secrets = Object.keys(scope.variables);
  const needs = secrets.length > 0 ? [`It reads secrets from the environment: ${secrets.join(", ")}.`] : [];
  const about = [...request.about, ...needs].map(solidityComment);
  const header = (imports: Lines): Lines => headerOf(request.script, imports);

  if (!setUp || print(setUp.lines).length <= MAX_SET_UP_LINES || scope.editsSetUp) {
    const lines = print([setUp?.lines ?? [], lastOfSetUp]);
    const own = print([
      [VM, print([setUp?.declarations ?? [], declarations]).sort(constantsFirst)],
      lines.length > 0 ? ["", block("function setUp() public", lines)] : [],
      [testFunction, setUp?.functions ?? [], functions],
    ]);
    const members = print([own, helpersFor(withoutText(own))]);
    const contract = [about, block(`contract ${request.contract}`, members), "", companions];
    const text = fileOf([header(importsOf(scope.imports, folder)), contract, vmInterface(withoutText(members))]);
    return { text, support, variables: scope.variables };
  }

  const shared = print([
    VM,
    setUp.declarations,
    "",
    block("function setUp() public virtual", setUp.lines),
    setUp.functions,
  ]);
  const inherited = helpersFor(withoutText(shared));
  const base = `CupelSetUp_${digest(shared.join("\n")).slice(0, 8)}`;
  support[`${base}.sol`] = fileOf([
    header(importsOf(setUp.imports, folder)),
    "// Written by Cupel. The tests beside this file start from this set-up.",
    [block(`abstract contract ${base}`, [shared, inherited]), "", vmInterface()],
  ]);
  const rest =
    print(lastOfSetUp).length > 0
      ? ["", block("function setUp() public override", ["super.setUp();", lastOfSetUp])]
      : [];
  const own = print([declarations, rest, testFunction, functions]);
  const members = print([own[0] === "" ? own.slice(1) : own, helpersFor(withoutText(own), inherited)]);
  const isUsed = (name: string): boolean => new RegExp(`\\b${name}\\b`).test(withoutText(members));
  const imports = [...scope.imports].map(
    ([path, names]) => [path, new Map([...names].filter(([, local]) => isUsed(local)))] as const,
  );
  const baseImport = `import {${isUsed("CupelVm") ? `${base}, CupelVm` : base}} from "./${base}.sol";`;
  const contract = [about, block(`contract ${request.contract} is ${base}`, members)];
  const after = print(companions).length > 0 ? ["", companions] : [];
  const text = fileOf([header([importsOf(new Map(imports), folder), baseImport]), contract, after]);
  return { text, support, variables: scope.variables };
}

function constantsFirst(a: string, b: string): number {
  return Number(b.includes(" constant ")) - Number(a.includes(" constant "));
}

function fileOf(lines: Lines): string {
  return `${print(lines).join("\n").trimEnd()}\n`;
}

function headerOf(script: TestScript, imports: Lines): Lines {
  const hasOldCoder = !loadsByName(script) && script.chain.build.units.some(({ compiler }) => lt(compiler, "0.8.0"));
  return [
    "// SPDX-License-Identifier: UNLICENSED",
    // From 0.8 on that coder is the default, and new compilers warn of its pragma.
    hasOldCoder
      ? `pragma solidity >=${OLDEST_COMPILER};\npragma experimental ABIEncoderV2;`
      : "pragma solidity >=0.8.0;",
    print(imports).length > 0 ? ["", imports] : [],
    "",
  ];
}

function importsOf(imports: TestScope["imports"], folder: string | undefined): string[] {
  return [...imports].flatMap(([path, names]) => {
    const list = [...names].map(([name, local]) => (name === local ? name : `${name} as ${local}`));
    return list.length === 0 ? [] : `import {${list.join(", ")}} from ${solidityString(importPath(path, folder))};`;
  });
}

/** Strings and comments hold users' text, which must not be taken for a use of a helper or a cheatcode. */
function withoutText(lines: readonly string[]): string {
  return lines.join("\n").replace(/"(?:\\.|[^"\\])*"|\/\/.*/g, '""');
}

/** Without `code`, it declares every cheatcode that any test may use. */
function vmInterface(code?: string): Lines {
  const isUsed = (declaration: string): boolean =>
    code === undefined ||
    (OVERLOADS[declaration.split(" external")[0]]?.test(code) ?? code.includes(`vm.${declaration.split("(")[0]}(`));
  const functions = CHEATCODES.filter(isUsed).map((declaration) => `function ${declaration};`);
  const log = isUsed("getRecordedLogs()") ? "struct Log { bytes32[] topics; bytes data; address emitter; }" : [];
  return [block("interface CupelVm", [log, functions])];
}

/** From outside the project, paths are given from its root, so that the file works wherever in it it is put. */
function importPath(path: string, folder: string | undefined): string {
  if (path === MOCKS_PATH) return `./${MOCKS_FILE}`;
  // A package may be installed above the project, and every tool finds it by its name.
  if (path.startsWith("node_modules/")) return path.slice("node_modules/".length);
  if (folder === undefined) return path;
  const relative = posix.relative(`/${folder}`, `/${path}`);
  return relative.startsWith("../") ? relative : `./${relative}`;
}
