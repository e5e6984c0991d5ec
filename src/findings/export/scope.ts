/** The names of one test file: what it imports, and the identifiers that it has given out. */

import type { AbiParameter } from "abitype";
import { type Artifact, type Build, sourceIndexOf } from "../../project/index.ts";

/** Solidity's keywords and globals that a label or a parameter might be named after, and the names that tests use. */
const RESERVED = `abi abstract address after alias anonymous apply as assembly assert auto block bool break byte bytes
  calldata case catch code constant constructor continue contract copyof days default define delete do else emit enum
  error ether event external fallback false final finney fixed for function gasBefore gasleft gwei hex hours if immutable
  implements import in indexed inline int interface internal is keccak256 let library logs macro mapping match memory
  minutes modifier msg mutable new now null of ok output override partial payable pragma private promise public pure reason
  receive reference relocatable require return returns revert sealed seconds setUp sizeof static storage string struct
  super supports switch szabo this throw true try tx type typedef typeof ufixed uint unchecked unicode using var view
  virtual vm weeks wei while years created CupelVm`.split(/\s+/);
const TYPE_NAME = /^(u?int|bytes|u?fixed)\d[\dx]*$|^(test|invariant|statefulFuzz|fixture|table)/;
const MAX_NAME_LENGTH = 40;

/** Thrown where a form of test has no way to say something. The next form is then tried. */
export class Inexpressible extends Error {}

export class TestScope {
  /** By path: the name in that file, and the name here. */
  readonly imports = new Map<string, Map<string, string>>();
  /** The environment variables from which the test reads secrets. */
  readonly variables: Record<string, string> = {};
  /** The test has added lines of its own inside the set-up, which other tests can then not share. */
  editsSetUp = false;
  readonly build: Build;
  readonly #taken: Set<string>;

  constructor(build: Build, taken: readonly string[]) {
    this.build = build;
    this.#taken = new Set([...RESERVED, ...taken]);
  }

  /** A new identifier that is as near to the text as the language allows. */
  fresh(text: string): string {
    const words = text.replace(/[^\w]+(.?)/g, (_, first: string) => first.toUpperCase()).slice(0, MAX_NAME_LENGTH);
    const stem = /^[A-Za-z]/.test(words) && !TYPE_NAME.test(words) ? words : `the${words.replace(/^./, upper)}`;
    let name = stem;
    for (let count = 2; this.#taken.has(name); count++) name = `${stem}${/\d$/.test(stem) ? "_" : ""}${count}`;
    this.#taken.add(name);
    return name;
  }

  /** `USDCVault` gives `usdcVault`. */
  variable(text: string): string {
    return this.fresh(text.replace(/^_+/, "").replace(/^[A-Z\d]+(?![a-z])|^[A-Z]/, (start) => start.toLowerCase()));
  }

  isTaken(name: string): boolean {
    return this.#taken.has(name);
  }

  contract({ path, name }: Pick<Artifact, "path" | "name">): string {
    const names = this.imports.get(path) ?? new Map<string, string>();
    this.imports.set(path, names);
    const local = names.get(name) ?? (this.#taken.has(name) ? this.fresh(name) : name);
    this.#taken.add(local);
    names.set(name, local);
    return local;
  }

  /** The Solidity type of a parameter of `user`, with whatever it needs imported. */
  typeOf({ type, internalType = type }: AbiParameter, user: Artifact | undefined): string {
    const suffix = /(\[\d*\])*$/.exec(type)?.[0] ?? "";
    const declared = internalType.replace(/(\[\d*\])*$/, "");
    if (declared === "tuple" || declared.startsWith("function")) throw new Inexpressible();
    if (declared + suffix === type || declared === "address payable") return declared + suffix;
    const [outer, member] = declared.replace(/^(struct|enum|contract) /, "").split(".");
    const name = this.contract({ path: this.#declaringFile(outer, user), name: outer });
    return (member ? `${name}.${member}` : name) + suffix;
  }

  /** The ABI gives a type's name and not its file, so among namesakes the one nearest to its user is taken. */
  #declaringFile(name: string, user: Artifact | undefined): string {
    const paths = Object.keys(this.build.sources).filter((path) => {
      const { contracts, types } = sourceIndexOf(this.build, path);
      return [...contracts, ...types.filter(({ contract }) => !contract)].some((entry) => entry.name === name);
    });
    const shared = (path: string): number => [...path].findIndex((letter, index) => user?.path[index] !== letter) >>> 0;
    const [nearest] = paths.sort((a, b) => shared(b) - shared(a));
    if (nearest === undefined) throw new Inexpressible();
    return nearest;
  }
}

function upper(letter: string): string {
  return letter.toUpperCase();
}
