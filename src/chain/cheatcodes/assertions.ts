import type { Address, Shortcut } from "../../evm/index.ts";
import { checksum } from "../bytes.ts";
import { type CheatCall, canonical, type Family, type WordHandler } from "./cheat.ts";

/** Returns what is wrong, perhaps as empty text, or undefined when the assertion holds. */
type Check = (...args: never[]) => string | undefined;

interface Assertion {
  name: string;
  parameters: string[];
  check: Check;
  shortcut?: Shortcut;
  direct?: WordHandler;
}

const SCALARS = ["bool", "uint256", "int256", "address", "bytes32", "string", "bytes"];
const INTEGERS = ["uint256", "int256"];
const LARGEST_WORD = 2n ** 256n - 1n;
const ONE = 10n ** 18n;
/** No word has more digits. */
const MAX_DECIMALS = 77n;

/** Every assertion also has a form with a message at the end. */
function family(about: string, summary: string, assertions: Assertion[]): Family {
  const made = { about, summary, forms: {}, shortcuts: {}, direct: {} } as Required<Omit<Family, "pure">>;
  for (const { name, parameters, check, shortcut, direct } of assertions) {
    for (const all of [parameters, [...parameters, "string"]]) {
      const signature = `${name}(${all.join(",")})`;
      made.forms[signature] = ({ chain }: CheatCall, ...args: never[]) => {
        const fault = check(...args.slice(0, parameters.length));
        if (fault === undefined) return;
        const prefix = args[parameters.length] ?? "assertion failed";
        chain.cheats.fail(fault === "" ? prefix : `${prefix}: ${fault}`);
      };
      if (shortcut) made.shortcuts[canonical(signature)] = shortcut;
      if (direct) made.direct[canonical(signature)] = direct;
    }
  }
  return made;
}

function show(value: unknown, type: string): string {
  if (Array.isArray(value)) return `[${value.map((member) => show(member, type.slice(0, -2))).join(", ")}]`;
  return type === "address" ? checksum(value as Address) : String(value);
}

export function withDecimals(value: bigint, decimals: bigint | undefined): string {
  if (decimals === undefined || decimals > MAX_DECIMALS) return `${value}`;
  const digits = `${magnitude(value)}`.padStart(Number(decimals) + 1, "0");
  const point = digits.length - Number(decimals);
  return `${value < 0n ? "-" : ""}${digits.slice(0, point)}.${digits.slice(point) || "0"}`;
}

function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}

function same(left: unknown, right: unknown): boolean {
  if (!Array.isArray(left) || !Array.isArray(right)) return left === right;
  return left.length === right.length && left.every((member, index) => member === right[index]);
}

/** `opposite` is what the message says of values that fail. */
function relation(
  name: string,
  types: string[],
  holds: (left: bigint, right: bigint) => boolean,
  opposite: string,
  shortcutFor: (type: string) => Shortcut | undefined,
): Assertion[] {
  const plain = types.map((type): Assertion => {
    const check = (left: bigint, right: bigint): string | undefined =>
      holds(left, right) ? undefined : `${show(left, type)} ${opposite} ${show(right, type)}`;
    return { name, parameters: [type, type], check, shortcut: shortcutFor(type) };
  });
  const check = (left: bigint, right: bigint, decimals: bigint): string | undefined =>
    holds(left, right) ? undefined : `${withDecimals(left, decimals)} ${opposite} ${withDecimals(right, decimals)}`;
  const decimal = INTEGERS.map((type): Assertion => {
    return { name: `${name}Decimal`, parameters: [type, type, "uint256"], check, shortcut: shortcutFor(type) };
  });
  return [...plain, ...decimal];
}

function equalityShortcut(type: string): Shortcut | undefined {
  const isString = /^(?:string|bytes)(?:\[\])?$/.test(type);
  if (type.endsWith("[]")) return isString ? undefined : "sameWords";
  return isString ? "sameBytes" : "eq";
}

function order(
  name: "Lt" | "Le" | "Gt" | "Ge",
  holds: (left: bigint, right: bigint) => boolean,
  opposite: string,
): Assertion[] {
  const shortcutFor = (type: string): Shortcut => `${type === "int256" ? "s" : ""}${name.toLowerCase()}` as Shortcut;
  return relation(`assert${name}`, INTEGERS, holds, opposite, shortcutFor);
}

function approximate(name: string, check: typeof absolute): Assertion[] {
  return INTEGERS.flatMap((type) => {
    const wrap = type === "int256" ? BigInt.asIntN : BigInt.asUintN;
    const direct: WordHandler = (word) => check(wrap(256, word(0)), wrap(256, word(1)), word(2)) === undefined;
    const fast = check === absolute ? ({ shortcut: type === "int256" ? "signedNear" : "near" } as const) : { direct };
    return [
      { name, parameters: [type, type, "uint256"], check, ...fast },
      { name: `${name}Decimal`, parameters: [type, type, "uint256", "uint256"], check, ...fast },
    ];
  });
}

function tooFar(left: bigint, right: bigint, decimals: bigint | undefined, allowed: string, real: string): string {
  const values = `${withDecimals(left, decimals)} !~= ${withDecimals(right, decimals)}`;
  return `${values} (max delta: ${allowed}, real delta: ${real})`;
}

function absolute(left: bigint, right: bigint, allowed: bigint, decimals?: bigint): string | undefined {
  const delta = magnitude(left - right);
  if (delta <= allowed) return undefined;
  return tooFar(left, right, decimals, withDecimals(allowed, decimals), withDecimals(delta, decimals));
}

function relative(left: bigint, right: bigint, allowed: bigint, decimals?: bigint): string | undefined {
  const percent = (share: bigint): string => `${withDecimals(share, 16n)}%`;
  if (right === 0n) return left === 0n ? undefined : tooFar(left, right, decimals, percent(allowed), "undefined");
  const delta = (magnitude(left - right) * ONE) / magnitude(right);
  if (delta > LARGEST_WORD) return "overflow in delta calculation";
  return delta <= allowed ? undefined : tooFar(left, right, decimals, percent(allowed), percent(delta));
}

const COMPARABLE = [...SCALARS, ...SCALARS.map((type) => `${type}[]`)];

export const ASSERTIONS: Family[] = [
  family("Every assertion also takes a message as its last argument.", "`assertTrue(bool)`, `assertFalse(bool)`", [
    { name: "assertTrue", parameters: ["bool"], check: (value) => (value ? undefined : ""), shortcut: "true" },
    { name: "assertFalse", parameters: ["bool"], check: (value) => (value ? "" : undefined), shortcut: "false" },
  ]),
  family(
    "For `bool`, `uint256`, `int256`, `address`, `bytes32`, `string` and `bytes`, and arrays of them.",
    "`assertEq(left, right)`, `assertNotEq(left, right)`, and `assertEqDecimal` and `assertNotEqDecimal` for integers",
    [
      ...relation("assertEq", COMPARABLE, same, "!=", equalityShortcut),
      ...relation(
        "assertNotEq",
        COMPARABLE,
        (left, right) => !same(left, right),
        "==",
        (type) => (equalityShortcut(type) === "eq" ? "ne" : undefined),
      ),
    ],
  ),
  family("For `uint256` and `int256`.", "`assertLt`, `assertLe`, `assertGt`, `assertGe`, each also with `Decimal`", [
    ...order("Lt", (left, right) => left < right, ">="),
    ...order("Le", (left, right) => left <= right, ">"),
    ...order("Gt", (left, right) => left > right, "<="),
    ...order("Ge", (left, right) => left >= right, "<"),
  ]),
  family(
    "For `uint256` and `int256`. A relative delta of 1e18 is 100% of `right`.",
    "`assertApproxEqAbs(left, right, delta)`, `assertApproxEqRel(left, right, delta)`, each also with `Decimal`",
    [...approximate("assertApproxEqAbs", absolute), ...approximate("assertApproxEqRel", relative)],
  ),
];
