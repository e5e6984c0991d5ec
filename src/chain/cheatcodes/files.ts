/** Files are read from the project. What is written goes to the stash, and lies over them. */

import { posix } from "node:path";
import type { Hex } from "../../evm/index.ts";
import { fromHex, fromText, toHex, toText } from "../bytes.ts";
import { memoize } from "../memo.ts";
import { type CheatCall, type CheatHandler, ensure, type Family } from "./cheat.ts";
import type { CommandResult, EntryKind } from "./outside.ts";

/** A file that was written, appended to or removed. Its pieces have keys of their own, so appending stays cheap. */
interface Overlay {
  kind: EntryKind | null;
  /** The pieces follow what is on the disk. */
  extendsDisk?: boolean;
  pieces: number;
}

const NEWLINE = 0x0a;
const decodeFile = memoize(fromHex, 16);

function overlayOf({ chain }: CheatCall, path: string): Overlay | undefined {
  return chain.stash.get<Overlay>(`file ${path}`);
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

function write(
  { chain }: CheatCall,
  path: string,
  content: Uint8Array,
  after: Omit<Overlay, "kind"> = { pieces: 0 },
): void {
  chain.stash.set(`piece ${after.pieces} ${path}`, toHex(content));
  chain.stash.set(`file ${path}`, { ...after, kind: "file", pieces: after.pieces + 1 });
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

function readDir(call: CheatCall, path: string, deepest = 1n, depth = 1n): unknown[] {
  if (depth > deepest) return [];
  return call.chain.cheats.outside.directory(path).flatMap(({ name, isDir, isSymlink }) => {
    const inner = posix.join(path, name);
    return [["", inner, depth, isDir, isSymlink], ...(isDir ? readDir(call, inner, deepest, depth + 1n) : [])];
  });
}

function remove(call: CheatCall, path: string): void {
  ensure(kindOf(call, path) !== null, `there is nothing at "${path}"`);
  call.chain.stash.set(`file ${path}`, { kind: null, pieces: 0 });
}

/** Forms whose first argument is a path, which must lie in the project. */
function onPath(forms: Record<string, (call: CheatCall, path: string, ...rest: never[]) => unknown>): Family["forms"] {
  const confined = ([signature, handler]: [string, (typeof forms)[string]]): [string, CheatHandler] => [
    signature,
    (call, path: string, ...rest: never[]) => handler(call, call.chain.cheats.outside.within(path), ...rest),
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
    about: "What is at a path, and what is in a folder on the disk.",
    forms: onPath({
      "exists(string path) returns (bool)": (call, path) => kindOf(call, path) !== null,
      "isFile(string path) returns (bool)": (call, path) => kindOf(call, path) === "file",
      "isDir(string path) returns (bool)": (call, path) => kindOf(call, path) === "directory",
      [`readDir(string path) ${ENTRIES}`]: readDir,
      [`readDir(string path, uint64 depth) ${ENTRIES}`]: readDir,
    }),
  },
  {
    about: "Later file cheatcodes see the change. The disk is never touched.",
    forms: onPath({
      "writeFile(string path, string text)": (call, path, text: string) => write(call, path, fromText(text)),
      "writeFileBinary(string path, bytes data)": (call, path, data: Hex) => write(call, path, fromHex(data)),
      "writeLine(string path, string line)": writeLine,
      "createDir(string path, bool recursive)": ({ chain }, path) =>
        chain.stash.set(`file ${path}`, { kind: "directory", pieces: 0 }),
      "copyFile(string from, string to) returns (uint64)": (call, path, to: string) => {
        const content = read(call, path);
        write(call, call.chain.cheats.outside.within(to), content);
        return content.length;
      },
      "removeFile(string path)": remove,
    }),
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
  write(call, call.chain.cheats.outside.within(path), fromText(text));
}

function run({ chain: { cheats } }: CheatCall, command: string[]): CommandResult {
  if (!cheats.outside.runsCommands) cheats.noteUnsupported("ffi (needs --ffi)");
  const result = cheats.outside.run(command);
  const text = toText(result.stdout).trim();
  const isHex = text.length % 2 === 0 && /^(?:0x)?[\da-f]*$/i.test(text);
  return { ...result, stdout: isHex ? fromHex(text) : fromText(text) };
}

export const COMMANDS: Family[] = [
  {
    about: "Run a command in the project's folder, only with `--ffi`. Output that is hex is decoded.",
    forms: {
      "ffi(string[] command) returns (bytes)": (call, command: string[]) => {
        const { exitCode, stdout, stderr } = run(call, command);
        ensure(exitCode === 0, `${command[0]} exited with code ${exitCode}: ${toText(stderr).trim()}`);
        return stdout;
      },
      "tryFfi(string[] command) returns ((int32 exitCode, bytes stdout, bytes stderr))": run,
    },
  },
];
