/** Which tests to run, decided from the sources' text so that only their contracts are compiled. */

import picomatch from "picomatch";
import type { Outline, Project } from "../project/index.ts";
import { InputError } from "../support/errors.ts";

/** As forge's flags of the same names. Each wins over its key in `foundry.toml`. */
export interface TestFilter {
  matchTest?: string;
  noMatchTest?: string;
  matchContract?: string;
  noMatchContract?: string;
  matchPath?: string;
  noMatchPath?: string;
}

export interface Selection {
  contracts: Outline[];
  /** Takes a signature, as in `testDeposit(uint256)`. */
  wantsTest(signature: string): boolean;
}

type Matcher = (text: string) => boolean;

function byPattern(pattern: string): Matcher {
  try {
    const expression = new RegExp(pattern);
    return (text) => expression.test(text);
  } catch (error) {
    throw new InputError(`A test filter is unusable. ${(error as Error).message}`);
  }
}

/** As in forge, `*` also matches a slash. */
function byGlob(glob: string): Matcher {
  return picomatch(glob.replace(/^\.\//, "") || "*", { bash: true, dot: true });
}

function between(make: (text: string) => Matcher, wanted?: string, unwanted?: string): Matcher {
  const isWanted = wanted === undefined ? undefined : make(wanted);
  const isUnwanted = unwanted === undefined ? undefined : make(unwanted);
  return (text) => (isWanted?.(text) ?? true) && !isUnwanted?.(text);
}

export function isTestName(name: string): boolean {
  return name.startsWith("test");
}

export function selectTests(project: Project, outlines: readonly Outline[], flags: TestFilter): Selection {
  const file = project.configs.foundry?.values ?? {};
  const wantsPath = between(byGlob, flags.matchPath ?? file.match_path, flags.noMatchPath ?? file.no_match_path);
  const wantsContract = between(
    byPattern,
    flags.matchContract ?? file.match_contract,
    flags.noMatchContract ?? file.no_match_contract,
  );
  const wantsTest = between(byPattern, flags.matchTest ?? file.match_test, flags.noMatchTest ?? file.no_match_test);
  // The text does not give the types of parameters, so such a test can only be ruled out once it is compiled.
  const mayWant = ({ name, hasParameters }: Outline["functions"][number]): boolean =>
    isTestName(name) && (hasParameters || wantsTest(`${name}()`));
  const contracts = outlines.filter(
    ({ kind, path, name, functions }) =>
      kind === "contract" && wantsPath(path) && wantsContract(name) && functions.some(mayWant),
  );
  return { contracts, wantsTest };
}
