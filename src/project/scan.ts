/** What can be learnt from Solidity text without a compiler. It accepts any text: finding errors is solc's job. */

import type { EndpointName, Outline } from "./project.ts";

export interface Import {
  path: string;
  offset: number;
  /** For `import {A as B}`: pairs of the local name and the original. */
  symbols?: [string, string][];
  /** For `import * as X` and `import "x.sol" as X`. */
  namespace?: string;
}

export interface Declaration extends Pick<Outline, "name" | "kind" | "functions" | "asserts"> {
  /** As written, so possibly aliased or qualified. */
  bases: string[];
  /** What its own constructor and `setUp` are sure to do. */
  stages: { creation?: ScanStage; setUp?: ScanStage };
}

export interface ScanStage {
  endpoints: EndpointName[];
  callsSuper: boolean;
}

export interface Scan {
  imports: Import[];
  /** The ranges of its version pragmas. */
  versions: string[];
  contracts: Declaration[];
  /** Strings that may name a contract for `getCode` or `deployCode`. */
  codeNames: string[];
}

const TOKEN =
  /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"?|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'?|[\w$]+|\S/g;
const LOADS_CODE = /^(getCode|getDeployedCode|deployCode|deployCodeTo)$/;
const ARTIFACT_PATH = /^[^\s:]{1,300}\.sol(:[\w$.]+){0,2}$|\.sol\/[\w$.]+\.json$/;
const NAME = /^[A-Za-z_$][\w$]*$/;

class Tokens {
  /** The current token; empty at the end. */
  token = "";
  offset = 0;
  loadsCode = false;
  assertions = 0;
  readonly strings = new Set<string>();
  readonly #pattern = new RegExp(TOKEN);
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  next(): string {
    let match = this.#pattern.exec(this.#text);
    while (match && match[0][0] === "/" && match[0].length > 1) match = this.#pattern.exec(this.#text);
    // A failed search would start again from the top.
    if (!match) this.#pattern.lastIndex = this.#text.length;
    this.offset = match?.index ?? this.#text.length;
    const token = match?.[0] ?? "";
    if (isString(token)) this.strings.add(token.slice(1, -1));
    else if (token === "assert" || token === "AssertionFailed") this.assertions++;
    else if (LOADS_CODE.test(token)) this.loadsCode = true;
    this.token = token;
    return token;
  }

  /** The tokens up to one of `ends`, which becomes current. What is in parentheses is left out. */
  until(...ends: string[]): string[] {
    const tokens: string[] = [];
    while (this.next() !== "" && !ends.includes(this.token)) {
      if (this.token === "(") this.skipGroup("(", ")");
      else tokens.push(this.token);
    }
    return tokens;
  }

  /** From an opening bracket to its partner. Returns the number of tokens between them. */
  skipGroup(open: string, close: string): number {
    let count = -1;
    for (let depth = 1; depth > 0 && this.next() !== ""; count++) {
      if (this.token === open) depth++;
      else if (this.token === close) depth--;
    }
    return count;
  }
}

function isString(token: string): boolean {
  return token[0] === '"' || token[0] === "'";
}

/** The names that a piece of code uses. Imports are left out, and so is the name that a library declares. */
export function namesIn(text: string): Set<string> {
  const tokens = new Tokens(text);
  const names = new Set<string>();
  while (tokens.next() !== "") {
    if (tokens.token === "import") tokens.until(";");
    else if (tokens.token === "library") tokens.next();
    else names.add(tokens.token);
  }
  return names;
}

/** The length of the text without the comments and spaces at its end. */
export function endOfCode(text: string): number {
  const tokens = new Tokens(text);
  let end = 0;
  while (tokens.next() !== "") end = tokens.offset + tokens.token.length;
  return end;
}

export function scan(text: string): Scan {
  const tokens = new Tokens(text);
  const result: Scan = { imports: [], versions: [], contracts: [], codeNames: [] };
  for (let previous = ""; tokens.next() !== ""; previous = tokens.token) {
    const { token, offset } = tokens;
    if (token === "{") tokens.skipGroup("{", "}");
    else if (token === "import") result.imports.push(...readImport(tokens.until(";"), offset));
    else if (token === "pragma") {
      const [subject, ...range] = tokens.until(";");
      if (subject === "solidity") result.versions.push(joinRange(range));
    } else if (token === "contract" || token === "interface" || token === "library") {
      result.contracts.push(readContract(tokens, previous === "abstract" ? "abstract" : token));
    }
  }
  const imported = new Set(result.imports.map((entry) => entry.path));
  result.codeNames = [...tokens.strings].filter(
    (value) =>
      value.length < 400 &&
      !imported.has(value) &&
      (ARTIFACT_PATH.test(value) || (tokens.loadsCode && NAME.test(value))),
  );
  return result;
}

/** Solidity needs no space between comparators, and npm's ranges do. */
function joinRange(tokens: string[]): string {
  return tokens
    .join(" ")
    .replace(/ ?\. ?/g, ".")
    .replace(/([<>]) =/g, "$1=")
    .replaceAll("| |", "||");
}

function readImport(tokens: string[], offset: number): Import[] {
  const path = tokens.find(isString)?.slice(1, -1);
  if (path === undefined) return [];
  if (tokens[0] !== "{") {
    return [{ path, offset, namespace: tokens.includes("as") ? tokens[tokens.indexOf("as") + 1] : undefined }];
  }
  const entries = tokens.slice(1, tokens.indexOf("}")).join(" ").split(" , ");
  const symbols = entries.map((entry): [string, string] => {
    const [original, local = original] = entry.split(" as ");
    return [local, original];
  });
  return [{ path, offset, symbols }];
}

const FORK_CALL = /\. create(?:Select)?Fork \( (?:\{ \w+ : )?(?:\w+ \. (rpcUrl|envString) \( )?["']([\w.-]+)["']/g;
/** After one of these, a statement may not be reached, or the environment may have changed. */
const UNCERTAIN = /^(if|for|while|do|try|return|skip|setEnv|assembly|\?|&|\|)$/;

/** Reads a body from its opening brace on, and notes what it does as far as it is sure to run. */
function readStage(tokens: Tokens): ScanStage {
  const certain: string[] = [];
  let isCertain = true;
  for (let depth = tokens.token === "{" ? 1 : 0; depth > 0 && tokens.next() !== ""; ) {
    if (tokens.token === "{") depth++;
    else if (tokens.token === "}") depth--;
    isCertain &&= !UNCERTAIN.test(tokens.token);
    if (isCertain) certain.push(tokens.token);
  }
  const code = certain.join(" ");
  return {
    endpoints: [...code.matchAll(FORK_CALL)].map(([, reader, name]) => ({
      kind: reader === "envString" ? "variable" : "alias",
      name,
    })),
    callsSuper: code.includes("super . setUp ("),
  };
}

function readContract(tokens: Tokens, kind: Outline["kind"]): Declaration {
  const [name = "", ...header] = tokens.until("{");
  const inherited = /(?:^| )is (.*?)(?: layout at .*)?$/.exec(header.join(" "))?.[1];
  const bases = inherited?.replaceAll(" ", "").split(",") ?? [];
  const functions: Outline["functions"] = [];
  const stages: Declaration["stages"] = {};
  const assertionsBefore = tokens.assertions;
  while (tokens.next() !== "" && tokens.token !== "}") {
    if (tokens.token === "function" && NAME.test(tokens.next())) {
      const functionName: string = tokens.token;
      const hasParameters = tokens.next() === "(" && tokens.skipGroup("(", ")") > 0;
      const modifiers = tokens.until("{", ";");
      // Before 0.5, a function with no visibility was public.
      if (!modifiers.includes("internal") && !modifiers.includes("private")) {
        functions.push({ name: functionName, hasParameters });
      }
      if (functionName === "setUp" && !hasParameters) stages.setUp = readStage(tokens);
    } else if (tokens.token === "constructor") {
      tokens.until("{");
      stages.creation = readStage(tokens);
    } else if (
      tokens.token === "public" &&
      NAME.test(tokens.next()) &&
      !/^(constant|immutable|payable|override)$/.test(tokens.token)
    ) {
      // A state variable's getter can be a property too.
      const variable = tokens.token;
      if (/^[=;]$/.test(tokens.next())) functions.push({ name: variable, hasParameters: false });
    }
    if (tokens.token === "{") tokens.skipGroup("{", "}");
  }
  return { name, kind, bases, functions, stages, asserts: tokens.assertions > assertionsBefore };
}
