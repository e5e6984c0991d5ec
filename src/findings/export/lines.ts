/** Lines of Solidity. A nested list stays open to additions until the file is printed. */

export type Lines = readonly (string | Lines | Block)[];

interface Block {
  head: string;
  body: Lines;
}

export function block(head: string, body: Lines): Block {
  return { head, body };
}

export function print(lines: Lines): string[] {
  return lines.flatMap((line): string[] => {
    if (typeof line === "string") return line.split("\n");
    if (!("head" in line)) return print(line);
    const body = print(line.body).map((inner) => inner && `    ${inner}`);
    return [`${line.head} {`.trimStart(), ...body, "}"];
  });
}
