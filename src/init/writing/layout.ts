/** Lays TypeScript out as Biome and Prettier would, for the few shapes of code that a first spec has. */

export type CodeLayout =
  | string
  | { kind: "call"; callee: string; args: readonly CodeLayout[] }
  | { kind: "arrow"; parameters: string; body: CodeLayout }
  | { kind: "array"; items: readonly CodeLayout[] }
  | { kind: "object"; fields: readonly (readonly [string, CodeLayout])[] }
  | { kind: "chain"; operator: string; parts: readonly CodeLayout[] };

export const LINE_WIDTH = 120;
const STEP = "  ";

export const call = (callee: string, ...args: CodeLayout[]): CodeLayout => ({ kind: "call", callee, args });
export const arrow = (parameters: string, body: CodeLayout): CodeLayout => ({ kind: "arrow", parameters, body });
export const array = (items: readonly CodeLayout[]): CodeLayout => ({ kind: "array", items });
export const object = (fields: readonly (readonly [string, CodeLayout])[]): CodeLayout => ({ kind: "object", fields });

export function chain(operator: string, parts: readonly CodeLayout[]): CodeLayout {
  const spliced = parts.flatMap((part) =>
    kindOf(part) === "chain" && Object(part).operator === operator ? Object(part).parts : [part],
  );
  return parts.length === 1 ? parts[0] : { kind: "chain", operator, parts: spliced };
}

function kindOf(code: CodeLayout | undefined): string | undefined {
  return typeof code === "object" ? code.kind : undefined;
}

const isOr = (code: CodeLayout): boolean => typeof code === "object" && code.kind === "chain" && code.operator === "||";

export function flat(code: CodeLayout): string {
  if (typeof code === "string") return code;
  switch (code.kind) {
    case "call":
      return `${code.callee}(${code.args.map(flat).join(", ")})`;
    case "arrow":
      return `(${code.parameters}) => ${flat(code.body)}`;
    case "array":
      return `[${code.items.map(flat).join(", ")}]`;
    case "object":
      return `{ ${code.fields.map(([key, value]) => (value === key ? key : `${key}: ${flat(value)}`)).join(", ")} }`;
    case "chain":
      return code.parts.map((part) => (isOr(part) ? `(${flat(part)})` : flat(part))).join(` ${code.operator} `);
  }
}

/** An array of several arrays or objects that each have several members is never on one line. */
function mustBreak(code: CodeLayout): boolean {
  if (typeof code === "string") return false;
  const sizeOf = (item: CodeLayout): number => Object(item).items?.length ?? Object(item).fields?.length ?? 0;
  if (code.kind === "array" && code.items.length > 1 && code.items.every((item) => sizeOf(item) > 1)) return true;
  if (code.kind === "arrow") return mustBreak(code.body);
  if (code.kind === "object") return code.fields.some(([, value]) => mustBreak(value));
  return (code.kind === "array" ? code.items : code.kind === "call" ? code.args : code.parts).some(mustBreak);
}

/** `lead` and `tail` stand before and after the code, on its first and last lines. */
export function lines(code: CodeLayout, indent: string, lead = "", tail = ""): string[] {
  const oneLine = indent + lead + flat(code) + tail;
  if (typeof code === "string" || (oneLine.length <= LINE_WIDTH && !mustBreak(code))) return [oneLine];
  const inner = indent + STEP;
  const listed = (open: string, items: string[], close: string): string[] => [
    indent + lead + open,
    ...items,
    indent + close + tail,
  ];
  switch (code.kind) {
    case "array":
      return listed(
        "[",
        code.items.flatMap((item) => lines(item, inner, "", ",")),
        "]",
      );
    case "object":
      return listed(
        "{",
        code.fields.flatMap(([key, value]) => lines(value, inner, value === key ? "" : `${key}: `, ",")),
        "}",
      );
    case "arrow": {
      const head = `${lead}(${code.parameters}) =>`;
      if (kindOf(code.body) === "array") return lines(code.body, indent, `${head} `, tail);
      return [indent + head, ...lines(code.body, inner, "", tail)];
    }
    case "chain":
      return code.parts.flatMap((part, index) => {
        const end = index < code.parts.length - 1 ? ` ${code.operator}` : tail;
        const start = index === 0 ? lead : "";
        if (isOr(part)) return hanging(part, indent, `${start}(`, `)${end}`);
        return hanging(part, indent, start, end);
      });
    case "call": {
      const last = code.args.at(-1) as CodeLayout;
      const head = `${lead}${code.callee}(${code.args
        .slice(0, -1)
        .map((arg) => `${flat(arg)}, `)
        .join("")}`;
      const body = kindOf(Object(last).body);
      if (kindOf(last) === "array" || kindOf(last) === "object" || body === "array") {
        const hugged = lines(last, indent, head, `)${tail}`);
        if (hugged[0].length <= LINE_WIDTH && !code.args.slice(0, -1).some((arg) => kindOf(arg) === "arrow"))
          return hugged;
      } else if (body === "call") {
        const first = `${indent}${head}(${Object(last).parameters}) =>`;
        if (first.length <= LINE_WIDTH)
          return [first, ...lines(Object(last).body, inner, "", ","), `${indent})${tail}`];
      }
      return listed(
        `${code.callee}(`,
        code.args.flatMap((arg) => hanging(arg, inner, "", ",")),
        ")",
      );
    }
  }
}

/** A chain that does not begin a body has all but its first part indented. */
function hanging(code: CodeLayout, indent: string, lead: string, tail: string): string[] {
  const laid = lines(code, indent, lead, tail);
  if (typeof code === "string" || code.kind !== "chain" || laid.length === 1) return laid;
  const [first, ...rest] = code.parts;
  return [
    ...lines(first, indent, lead, ` ${code.operator}`),
    ...lines(chain(code.operator, rest), indent + STEP, "", tail),
  ];
}

/** A comment, in lines that fit. */
export function comment(text: string, indent: string): string[] {
  const filled = [""];
  for (const word of text.split(" ")) {
    const line = `${filled.at(-1)} ${word}`;
    if (indent.length + 2 + line.length > LINE_WIDTH && filled.at(-1)) filled.push(` ${word}`);
    else filled[filled.length - 1] = line;
  }
  return filled.map((line) => `${indent}//${line}`);
}
