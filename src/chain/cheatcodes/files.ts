/** Files are read from the project. What is written goes to the stash, and lies over them. */

import { posix } from "node:path";
import type { Hex } from "../../evm/index.ts";
import { fromHex, fromText, toHex, toText } from "../bytes.ts";
import { memoize } from "../memo.ts";
import { type CheatCall, type CheatHandler, ensure, type Family } from "./cheat.ts";
import type { CommandResult, EntryKind } from "./outside.ts";
import { parse, tryParse } from "./parse.ts";

/** A file that was written, appended to or removed. Its pieces have keys of their own, so appending stays cheap. */
interface Overlay {
  kind: EntryKind | null;
  /** The pieces follow what is on the disk. */
  extendsDisk?: boolean;
  pieces: number;
}

/** Before a folder's path, the key of the names in it that have overlays. */
const WRITTEN = "written paths";
/** A link may lead back to a folder above it. */
const MAX_FOLDER_DEPTH = 64n;
const NEWLINE = 0x0a;
const decodeFile = memoize(fromHex, 16);

function overlayOf({ chain }: CheatCall, path: string): Overlay | undefined {
  return chain.stash.get<Overlay>(`file ${path}`);
}

function setOverlay(call: CheatCall, path: string, overlay: Overlay): void {
  const { stash } = call.chain;
  ensure(path.toLowerCase() !== "foundry.toml", "access to foundry.toml is not allowed");
  const key = `${WRITTEN} ${posix.dirname(path)}`;
  if (!overlayOf(call, path)) stash.set(key, [...(stash.get<string[]>(key) ?? []), posix.basename(path)]);
  stash.set(`file ${path}`, overlay);
}

function kindOf(call: CheatCall, path: string): EntryKind | null {
  const overlay = overlayOf(call, path);
  return overlay ? overlay.kind : call.chain.cheats.outside.kind(path);
}

function read(call: CheatCall, path: string): Uint8Array {
  const { stash, cheats } = call.chain;
  const { kind, extendsDisk, pieces } = overlayOf(call, path) ?? { kind: "file", extendsDisk: true, pieces: 0 };
  ensure(kind === "file", `failed to open file "${path}": there is no such file`);
  const written = Array.from({ length: pieces }, (_, index) => fromHex(stash.get<Hex>(`piece ${index} ${path}`) ?? ""));
  return Buffer.concat(extendsDisk ? [decodeFile(cheats.outside.file(path)), ...written] : written);
}

function write(call: CheatCall, path: string, content: Uint8Array, after: Omit<Overlay, "kind"> = { pieces: 0 }): void {
  setOverlay(call, path, { ...after, kind: "file", pieces: after.pieces + 1 });
  call.chain.stash.set(`piece ${after.pieces} ${path}`, toHex(content));
}

function writeLine(call: CheatCall, path: string, line: string): void {
  const after = overlayOf(call, path) ?? { extendsDisk: kindOf(call, path) === "file", pieces: 0 };
  write(call, path, fromText(`${line}\n`), after);
}

function readLine(call: CheatCall, path: string): string {
  const content = read(call, path);
  const start = Number(call.chain.stash.word(`cursor ${path}`));
  const end = content.indexOf(NEWLINE, start) + 1 || content.length;
  call.chain.stash.setWord(`cursor ${path}`, BigInt(end));
  return toText(content.subarray(start, end)).replace(/\r?\n$/, "");
}

/** What is in a folder, with what was written and removed. */
function entriesOf(call: CheatCall, folder: string): { path: string; isDir: boolean; isSymlink: boolean }[] {
  const { stash, cheats } = call.chain;
  ensure(kindOf(call, folder) === "directory", `there is no directory "${folder}"`);
  const onDisk = cheats.outside.kind(folder) === "directory" ? cheats.outside.directory(folder) : [];
  const names = new Set([...onDisk.map(({ name }) => name), ...(stash.get<string[]>(`${WRITTEN} ${folder}`) ?? [])]);
  return [...names].sort().flatMap((name) => {
    const path = posix.join(folder, name);
    const overlay = overlayOf(call, path);
    if (overlay) return overlay.kind ? { path, isDir: overlay.kind === "directory", isSymlink: false } : [];
    return onDisk.filter((entry) => entry.name === name).map(({ isDir, isSymlink }) => ({ path, isDir, isSymlink }));
  });
}

function readDir(call: CheatCall, folder: string, deepest = 1n, followsLinks = false, depth = 1n): unknown[] {
  ensure(depth <= MAX_FOLDER_DEPTH, `the folders are nested more than ${MAX_FOLDER_DEPTH} deep`);
  if (depth > deepest) return [];
  return entriesOf(call, folder).flatMap(({ path, isSymlink, ...entry }) => {
    const isDir = entry.isDir || (isSymlink && followsLinks && kindOf(call, path) === "directory");
    return [
      ["", path, depth, isDir, isSymlink],
      ...(isDir ? readDir(call, path, deepest, followsLinks, depth + 1n) : []),
    ];
  });
}

function removeFile(call: CheatCall, path: string): void {
  ensure(kindOf(call, path) === "file", `there is no file "${path}"`);
  call.chain.stash.setWord(`cursor ${path}`, 0n);
  setOverlay(call, path, { kind: null, pieces: 0 });
}

function createDir(call: CheatCall, path: string, isRecursive: boolean): void {
  if (isRecursive && kindOf(call, path) === "directory") return;
  ensure(kindOf(call, path) === null, `there is already something at "${path}"`);
  if (isRecursive) createDir(call, posix.dirname(path), true);
  ensure(kindOf(call, posix.dirname(path)) === "directory", `there is no directory "${posix.dirname(path)}"`);
  setOverlay(call, path, { kind: "directory", pieces: 0 });
}

function removeDir(call: CheatCall, folder: string, isRecursive: boolean): void {
  const entries = entriesOf(call, folder);
  ensure(isRecursive || entries.length === 0, `the directory "${folder}" is not empty`);
  for (const { path, isDir } of entries) {
    if (isDir) removeDir(call, path, true);
    else setOverlay(call, path, { kind: null, pieces: 0 });
  }
  setOverlay(call, folder, { kind: null, pieces: 0 });
}

/** Its times are 0, so that no result depends on when the project was checked out. */
function metadata(call: CheatCall, path: string): unknown[] {
  const kind = kindOf(call, path);
  ensure(kind !== null, `there is nothing at "${path}"`);
  return [kind === "directory", false, kind === "file" ? read(call, path).length : 0, false, 0, 0, 0];
}

/** Forms whose first argument is a path, which must lie in the project. */
function onPath(
  forms: Record<string, (call: CheatCall, path: string, ...rest: never[]) => unknown>,
  access?: "write",
): Family["forms"] {
  const confined = ([signature, handler]: [string, (typeof forms)[string]]): [string, CheatHandler] => [
    signature,
    (call, path: string, ...rest: never[]) => handler(call, call.chain.cheats.outside.within(path, access), ...rest),
  ];
  return Object.fromEntries(Object.entries(forms).map(confined));
}

const ENTRIES = "returns ((string,string,uint64,bool,bool)[])";

export const FILES: Family[] = [
  {
    about: "Read a file of the project, whole or a line at a time. `closeFile` goes back to its first line.",
    forms: onPath({
      "readFile(string path) returns (string)": read,
      "readFileBinary(string path) returns (bytes)": read,
      "readLine(string path) returns (string)": readLine,
      "closeFile(string path)": ({ chain }, path) => chain.stash.setWord(`cursor ${path}`, 0n),
    }),
  },
  {
    about: "What is at a path, and what is in a folder. A file's times are reported as 0.",
    forms: onPath({
      "exists(string path) returns (bool)": (call, path) => kindOf(call, path) !== null,
      "isFile(string path) returns (bool)": (call, path) => kindOf(call, path) === "file",
      "isDir(string path) returns (bool)": (call, path) => kindOf(call, path) === "directory",
      [`readDir(string path) ${ENTRIES}`]: readDir,
      [`readDir(string path, uint64 depth) ${ENTRIES}`]: readDir,
      [`readDir(string path, uint64 depth, bool followLinks) ${ENTRIES}`]: readDir,
      "readLink(string path) returns (string)": ({ chain }, path) => chain.cheats.outside.link(path),
      "fsMetadata(string path) returns ((bool,bool,uint256,bool,uint256,uint256,uint256))": metadata,
    }),
  },
  {
    about: "Later file cheatcodes see the change. The disk is never touched.",
    forms: onPath(
      {
        "writeFile(string path, string text)": (call, path, text: string) => write(call, path, fromText(text)),
        "writeFileBinary(string path, bytes data)": (call, path, data: Hex) => write(call, path, fromHex(data)),
        "writeLine(string path, string line)": writeLine,
        "createDir(string path, bool recursive)": createDir,
        "removeDir(string path, bool recursive)": removeDir,
        "copyFile(string from, string to) returns (uint64)": (call, path, to: string) => {
          const content = read(call, path);
          write(call, call.chain.cheats.outside.within(to, "write"), content);
          return content.length;
        },
        "removeFile(string path)": removeFile,
      },
      "write",
    ),
  },
  {
    about: "Always `.`, so that no result depends on where the project lies.",
    forms: { "projectRoot() returns (string)": () => "." },
  },
];

export function isFile(call: CheatCall, path: string): boolean {
  return kindOf(call, call.chain.cheats.outside.within(path)) === "file";
}

export function readText(call: CheatCall, path: string): string {
  return toText(read(call, call.chain.cheats.outside.within(path)));
}

export function writeText(call: CheatCall, path: string, text: string): void {
  write(call, call.chain.cheats.outside.within(path, "write"), fromText(text));
}

/** The output is text, without the space around it. */
function run(
  { chain: { cheats, evm } }: CheatCall,
  command: string[],
): Omit<CommandResult, "stdout"> & { stdout: string } {
  if (!cheats.outside.runsCommands) cheats.noteUnsupported("ffi (needs --ffi)");
  // A command may answer differently each time.
  evm.expireOpenWatches();
  const result = cheats.outside.run(command);
  return { ...result, stdout: toText(result.stdout).trim() };
}

function outputOf(call: CheatCall, command: string[]): string {
  const { exitCode, stdout, stderr } = run(call, command);
  ensure(exitCode === 0, `${command[0]} exited with code ${exitCode}: ${toText(stderr).trim()}`);
  return stdout;
}

function hexOrText(text: string): unknown {
  return tryParse(text, "bytes") ?? fromText(text);
}

export const COMMANDS: Family[] = [
  {
    about: "Run a command in the project's folder, only with `--ffi`. The first two decode output that is hex.",
    forms: {
      "ffi(string[] command) returns (bytes)": (call, command: string[]) => hexOrText(outputOf(call, command)),
      "tryFfi(string[] command) returns ((int32 exitCode, bytes stdout, bytes stderr))": (call, command: string[]) => {
        const result = run(call, command);
        return { ...result, stdout: hexOrText(result.stdout) };
      },
      "ffiString(string[] command) returns (string)": outputOf,
      "ffiUint(string[] command) returns (uint256)": (call, command: string[]) =>
        parse(outputOf(call, command), "uint256"),
      "ffiBytes(string[] command) returns (bytes)": (call, command: string[]) =>
        parse(outputOf(call, command), "bytes"),
    },
  },
];
