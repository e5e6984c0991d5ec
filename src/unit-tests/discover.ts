/** Which tests to run, decided from the sources' text so that only their contracts are compiled. */

import type { Configs, Outline } from "../project/index.ts";
import { type TestFilters, testFilters } from "../project/test-filters.ts";

/** As forge's flags of the same names. Each wins over its key in `foundry.toml`. */
export interface TestFilter {
  matchTest?: string;
  noMatchTest?: string;
  matchContract?: string;
  noMatchContract?: string;
  matchPath?: string;
  noMatchPath?: string;
}

export interface TestSelection {
  contracts: Outline[];
  /** Takes a signature, as in `testDeposit(uint256)`. */
  wants(signature: string): boolean;
}

export function filtersOf({ foundry }: Configs, flags: TestFilter): TestFilters {
  const file = foundry?.values ?? {};
  return testFilters({
    match_test: flags.matchTest ?? file.match_test,
    no_match_test: flags.noMatchTest ?? file.no_match_test,
    match_contract: flags.matchContract ?? file.match_contract,
    no_match_contract: flags.noMatchContract ?? file.no_match_contract,
    match_path: flags.matchPath ?? file.match_path,
    no_match_path: flags.noMatchPath ?? file.no_match_path,
  });
}

export function selectTests(outlines: readonly Outline[], configs: Configs, flags: TestFilter): TestSelection {
  const passes = filtersOf(configs, flags);
  const wants = (signature: string): boolean => signature.startsWith("test") && passes.test(signature);
  const contracts = outlines.filter(
    ({ kind, path, name, functions }) =>
      kind === "contract" &&
      passes.path(path) &&
      passes.contract(name) &&
      // The text does not give the types of parameters, so such a test can only be ruled out once it is compiled.
      functions.some((item) => (item.hasParameters ? item.name.startsWith("test") : wants(`${item.name}()`))),
  );
  return { contracts, wants };
}
