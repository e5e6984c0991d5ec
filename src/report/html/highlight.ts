/** Colours Solidity by its tokens alone, in one pass, since a report may hold all of a large project's source. */

import { type Content, html } from "./markup.ts";

const KEYWORDS =
  "abstract anonymous as assembly assert break calldata case catch constant constructor continue contract default " +
  "delete do else emit enum error event external fallback for from function global if immutable import indexed " +
  "interface internal is let library mapping memory modifier new override payable pragma private public pure " +
  "receive require return returns revert storage struct super switch this transient try type unchecked using view " +
  "virtual while";

/** Each group's name is its class. What is left open ends with its line, or for a block comment with the file. */
const TOKEN = new RegExp(
  [
    String.raw`(?<c>//[^\n]*|/\*[^]*?(?:\*/|$))`,
    String.raw`(?<s>"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?)`,
    String.raw`(?<k>(?:${KEYWORDS.replaceAll(" ", "|")})(?![\w$]))`,
    String.raw`(?<t>(?:address|bool|string|bytes\d*|u?int\d*)(?![\w$]))`,
    String.raw`(?<d>\d[\w.]*|(?:true|false|wei|gwei|ether|seconds|minutes|hours|days|weeks)(?![\w$]))`,
    String.raw`[\w$]+|[^\w$"'/]+|/`,
  ].join("|"),
  "g",
);

/** The markup of each line. */
export function highlight(source: string): Content[][] {
  const lines: Content[][] = [[]];
  const text = source
    .replace(/^\ufeff/, "")
    .replaceAll("\r\n", "\n")
    .replace(/\n$/, "")
    .replaceAll("\t", "    ");
  for (const { 0: token, groups = {} } of text.matchAll(TOKEN)) {
    const kind = ["c", "s", "k", "t", "d"].find((name) => groups[name] !== undefined);
    token.split("\n").forEach((piece, index) => {
      if (index > 0) lines.push([]);
      lines[lines.length - 1].push(kind ? html`<b class="${kind}">${piece}</b>` : piece);
    });
  }
  return lines;
}
