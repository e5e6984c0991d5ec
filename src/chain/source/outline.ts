/** Where the functions of a source file stand. A build keeps no syntax tree, and matching braces is enough. */

export interface SourceFunction {
  /** As in `Vault.deposit`. */
  name: string;
  start: number;
  line: number;
  /** Of its opening brace. */
  bodyStart: number;
  end: number;
}

const COMMENT_OR_STRING = /\/\/.*|\/\*[\s\S]*?\*\/|"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*'/g;
const TOKEN =
  /\b(?:contract|library|interface)\s+([\w$]+)|\b(?:function|modifier)\s+([\w$]+)|(?<!\.)\b(constructor|fallback|receive)(?=\s*\()|[(){};\n]/g;

/** The same length and lines, with comments and strings blanked. */
export function bareCode(source: string): string {
  return source.replace(COMMENT_OR_STRING, (match) => match.replace(/[^\n]/g, " "));
}

/** Functions and modifiers that have a body, in order. */
export function outline(source: string): SourceFunction[] {
  const functions: SourceFunction[] = [];
  let contract: string | undefined;
  let open: (SourceFunction & { depth: number }) | undefined;
  let [depth, line] = [0, 1];
  for (const { 0: token, 1: contractName, 2: name, 3: special, index } of bareCode(source).matchAll(TOKEN)) {
    if (contractName) contract = contractName;
    else if ((name || special) && !open) {
      const qualified = [depth > 0 && contract, name ?? special].filter(Boolean).join(".");
      open = { name: qualified, start: index, line, bodyStart: -1, end: -1, depth };
    } else if (token === "(" || token === "{") {
      if (token === "{" && open?.depth === depth) open.bodyStart = index;
      depth++;
    } else if (token === ")" || token === "}") depth--;
    if (open?.depth === depth && (token === "}" || token === ";")) {
      if (token === "}") functions.push({ ...open, end: index + 1 });
      open = undefined;
    }
    line += token.split("\n").length - 1;
  }
  return functions;
}
