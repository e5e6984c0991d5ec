/** Contracts with planted bugs. Each bug emits `AssertionFailed` with its own number. */

import type { Random } from "../../src/search/random.ts";
import { hiddenTerms, nested } from "./guards.ts";

export interface Maze {
  source: string;
  bugs: number;
}

/** Gets a function that plants the next bug, and returns the contract's members. */
type Shape = (bug: () => string, random: Random) => string[];

const ARGUMENTS = ["a", "b", "c", "d"];
const PARAMETERS = ARGUMENTS.map((name) => `uint256 ${name}`).join(", ");
const range = (count: number): number[] => [...Array(count).keys()];

/** A tree of rooms. Doors and bugs have guards on one call's arguments, and the wrong door leads back to the start. */
const rooms: Shape = (bug, random) => {
  const parents = range(24).map((room) => Math.max(0, room - 1 - random.index(4)));
  const guarded = (depth: number, body: string): string => nested(hiddenTerms(ARGUMENTS, random), depth, body, random);
  const doors = range(parents.length)
    .slice(1)
    .map((room) => `if (room == ${parents[room]} && door == ${room}) { ${guarded(2, `room = ${room}; return;`)} }`);
  const bugs = range(parents.length).map((room) => `if (room == ${room}) { ${guarded(2 + random.index(5), bug())} }`);
  return [
    "uint256 private room;",
    `function pass(uint8 door, ${PARAMETERS}) external { unchecked {\n${doors.join("\n")}\nroom = 0; } }`,
    `function search(${PARAMETERS}) external { unchecked {\n${bugs.join("\n")}\n} }`,
  ];
};

/** Combination locks. Each code is computed from the one before, all through the same comparison. */
const locks: Shape = (bug, random) =>
  range(4).flatMap((lock) => {
    const next = `code${lock} = uint64(uint256(keccak256(abi.encode(code${lock}))))`;
    const turned = random.pick(["x", `x ^ ${random.wide(60)}`, `x * ${2n * random.wide(20) + 1n} + 7`, "x + y"]);
    const seed = random.wide(64);
    const bugs = [5, 10, 15, 20, 25].map((stage) => `if (stage${lock} == ${stage}) ${bug()}`);
    return [
      `uint256 private stage${lock}; uint64 private code${lock} = ${seed};`,
      `function turn${lock}(uint64 x, uint64 y) external { unchecked {`,
      `if ((${turned}) != code${lock}) { stage${lock} = 0; code${lock} = ${seed}; return; }`,
      `stage${lock}++; ${next}; y; ${bugs.join(" ")} } }`,
    ];
  });

/** Guards on what earlier calls have stored, with nothing in the failing call to change. */
const registers: Shape = (bug, random) => {
  const names = range(6).map((index) => `r${index}`);
  const setters = names.map((name) => `function set_${name}(uint256 x) external { ${name} = x; }`);
  const audits = range(20).map((index) => {
    const terms = hiddenTerms(random.shuffle([...names]).slice(0, 3), random);
    return `function audit${index}() external { unchecked { ${nested(terms, 2 + random.index(3), bug(), random)} } }`;
  });
  return [...names.map((name) => `uint256 private ${name};`), ...setters, ...audits];
};

/** A labyrinth whose walls are data, so that a new cell takes no new branch. Bugs lie in its dead ends. */
const labyrinth: Shape = (bug, random) => {
  const side = 11;
  const steps = [-side, 1, side, -1];
  const exits = new Uint8Array(side * side);
  const depths = new Map([[0, 0]]);
  for (const open = [0]; open.length > 0; ) {
    const at = random.chance(0.85) ? open.length - 1 : random.index(open.length);
    const cell = open[at];
    const inside = [cell >= side, cell % side < side - 1, cell < side * (side - 1), cell % side > 0];
    const ways = range(4).filter((way) => inside[way] && !depths.has(cell + steps[way]));
    if (ways.length === 0) open.splice(at, 1);
    else {
      const way = random.pick(ways);
      exits[cell] |= 1 << way;
      exits[cell + steps[way]] |= 1 << (way ^ 2);
      depths.set(cell + steps[way], (depths.get(cell) as number) + 1);
      open.push(cell + steps[way]);
    }
  }
  const isDeadEnd = (cell: number): boolean => cell > 0 && (exits[cell] & (exits[cell] - 1)) === 0;
  const ends = [...depths].filter(([cell, depth]) => isDeadEnd(cell) && depth < 90);
  const bugs = ends.map(([cell]) => `if (y * ${side} + x == ${cell}) ${bug()}`);
  return [
    `bytes private constant EXITS = hex"${Buffer.from(exits).toString("hex")}";`,
    "uint256 private x; uint256 private y;",
    `function step(uint8 way) external { way %= 4;`,
    `if (uint8(EXITS[y * ${side} + x]) & (1 << way) == 0) { x = 0; y = 0; return; }`,
    "if (way == 0) y--; else if (way == 1) x++; else if (way == 2) y++; else x--;",
    `${bugs.join("\n")} }`,
  ];
};

/** A parser of packets: a tag, a length, fields at odd offsets, and a password compared by its hash. */
const packets: Shape = (bug, random) => {
  const kinds = range(16).map((kind) => {
    const fields = hiddenTerms(["a", "b"], random).map((term) => ({ ...term, value: BigInt.asUintN(32, term.value) }));
    const [first, second] = [1 + random.index(6), 12 + random.index(30)];
    const password = `bytes(string.concat("key-", "${random.wide(32).toString(36)}"))`;
    const last = kind % 4 === 0 ? `if (keccak256(bytes(word)) == keccak256(${password})) ${bug()}` : bug();
    return [
      `if (data[0] == 0x${(16 + 13 * kind).toString(16)} && data.length == ${second + 4 + random.index(40)}) {`,
      `uint256 a = uint32(bytes4(data[${first}:])); uint256 b = uint32(bytes4(data[${second}:]));`,
      `${nested(fields, 1 + random.index(3), last, random)} }`,
    ].join(" ");
  });
  const header = "function parse(bytes calldata data, string calldata word) external { unchecked {";
  return [header, "if (data.length == 0) return;", ...kinds, "} }"];
};

export const SHAPES: Record<string, Shape> = { rooms, locks, registers, labyrinth, packets };

export function generateMaze(shape: string, random: Random): Maze {
  let bugs = 0;
  const members = SHAPES[shape](() => `emit AssertionFailed("bug ${++bugs}");`, random);
  const lines = [
    "// SPDX-License-Identifier: MIT",
    "pragma solidity ^0.8.20;",
    "contract Maze {",
    "event AssertionFailed(string label);",
    ...members,
    "}",
  ];
  return { source: `${lines.join("\n")}\n`, bugs };
}
