/** Writes a finding as a Foundry test that imports nothing but the project's own contracts. */

import { posix } from "node:path";
import lt from "semver/functions/lt.js";
import { solidityComment, solidityString } from "../support/printable.ts";
import type { ExportRecipe } from "../targets/subject.ts";
import type { FindingRecord } from "./record.ts";

/** The first that has all the syntax of a test. */
const OLDEST_COMPILER = "0.6.2";

/** A test declares only those that it uses. */
const CHEATCODES = [
  "allowCheatcodes(address account) external",
  "chainId(uint256 id) external",
  "coinbase(address account) external",
  "createSelectFork(string calldata url, uint256 number) external returns (uint256)",
  "deal(address account, uint256 balance) external",
  "envString(string calldata name) external view returns (string memory)",
  "etch(address account, bytes calldata code) external",
  "fee(uint256 baseFee) external",
  "getBlockNumber() external view returns (uint256)",
  "getBlockTimestamp() external view returns (uint256)",
  "getCode(string calldata artifact) external view returns (bytes memory)",
  "getNonce(address account) external view returns (uint64)",
  "getRecordedLogs() external returns (Log[] memory)",
  "label(address account, string calldata name) external",
  "load(address account, bytes32 slot) external view returns (bytes32)",
  "prank(address sender) external",
  "prank(address sender, address origin) external",
  "recordLogs() external",
  "revertToState(uint256 snapshot) external returns (bool)",
  "roll(uint256 number) external",
  "setNonce(address account, uint64 nonce) external",
  "setNonceUnsafe(address account, uint64 nonce) external",
  "snapshotState() external returns (uint256)",
  "startPrank(address sender) external",
  "startPrank(address sender, address origin) external",
  "stopPrank() external",
  "store(address account, bytes32 slot, bytes32 value) external",
  "warp(uint256 timestamp) external",
];

const LOG_STRUCT = ["struct Log {", "    bytes32[] topics;", "    bytes data;", "    address emitter;", "}", ""];

export interface FoundryTest {
  /** Also the name of its file. */
  contract: string;
  text: string;
  /** It imports nothing, so forge finds a harness in the test folder only when it compiles all of that. */
  loadsByName: boolean;
}

function identifier(text: string): string {
  return text.replace(/[^A-Za-z0-9]+/g, "_").slice(0, 60);
}

function block(head: string, lines: readonly string[]): string[] {
  const body = lines.flatMap((line) => line.split("\n")).map((line) => line && `    ${line}`);
  return [`${head} {`, ...body, "}"];
}

function vmInterface(code: string): string[] {
  const used = CHEATCODES.filter((declaration) => code.includes(`vm.${declaration.split("(")[0]}(`));
  const functions = used.map((declaration) => `function ${declaration};`);
  const needsLog = code.includes("CupelVm.Log") || code.includes("vm.getRecordedLogs(");
  return block("interface CupelVm", needsLog ? [...LOG_STRUCT, ...functions] : functions);
}

/** From outside the project, paths are given from its root, so that the file works wherever in it it is put. */
function importPath(path: string, folder: string | undefined): string {
  if (folder === undefined) return path;
  const relative = posix.relative(`/${folder}`, `/${path}`);
  return relative.startsWith("../") ? relative : `./${relative}`;
}

/** A test cannot import what needs an older compiler than its own, so it asks forge for the bytecode. */
function withoutImports(line: string, imports: ExportRecipe["imports"]): string {
  // Strings and comments hold users' text, and are matched only to be passed over.
  return line.replace(/"(?:\\.|[^"\\])*"|\/\/.*|type\(([\w$]+)\)\.creationCode/g, (text, name: string | undefined) => {
    const path = name && Object.keys(imports).find((path) => imports[path].includes(name));
    return path ? `vm.getCode(${solidityString(`${path}:${name}`)})` : text;
  });
}

/** `stem` is unique among the tests. `folder` is where they go, from the project's root, if that is inside it. */
export function foundryTest(
  record: FindingRecord,
  recipe: ExportRecipe,
  { stem, folder, compilers }: { stem: string; folder: string | undefined; compilers: readonly string[] },
): FoundryTest {
  const contract = `Cupel_${stem.replace(/\W/g, "_")}`;
  const isTooOld = compilers.some((version) => lt(version, OLDEST_COMPILER));
  const imports = Object.entries(isTooOld ? {} : recipe.imports).map(
    ([path, names]) => `import {${names.join(", ")}} from ${solidityString(importPath(path, folder))};`,
  );
  const about = [
    `${record.id ? `${record.id}: ` : ""}${record.name} in ${record.target}`,
    record.message,
    `Found by Cupel with seed ${record.seed}, in iteration ${record.iteration}.`,
    recipe.unstated
      ? `This test only makes the calls, and does not check the result: ${recipe.unstated}`
      : "This test fails while the bug is there.",
  ];
  const members = [
    "CupelVm constant vm = CupelVm(0x7109709ECfa91a80626fF3989D68f67F5b1DD12D);",
    ...recipe.members,
    "",
    ...block("function setUp() public", recipe.setUp),
    "",
    ...block(`function test_${identifier(record.name)}() public`, recipe.body),
  ].map((line) => (isTooOld ? withoutImports(line, recipe.imports) : line));
  const hasOldCoder = !isTooOld && compilers.some((version) => lt(version, "0.8.0"));
  const lines = [
    "// SPDX-License-Identifier: UNLICENSED",
    // From 0.8 on that coder is the default, and new compilers warn of its pragma.
    ...(hasOldCoder
      ? [`pragma solidity >=${OLDEST_COMPILER};`, "pragma experimental ABIEncoderV2;"]
      : ["pragma solidity >=0.8.0;"]),
    "",
    ...imports,
    "",
    ...vmInterface(members.join("\n")),
    "",
    ...about.map(solidityComment),
    ...block(`contract ${contract}`, members),
  ];
  return { contract, text: `${lines.join("\n")}\n`, loadsByName: isTooOld };
}
