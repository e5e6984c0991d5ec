/** The checks that any target can be given by name. Each is loaded only when a plan asks for it. */

import { InputError } from "../../../support/errors.ts";
import type { OracleFactory } from "../oracle.ts";

const BUILT_IN_CHECKS: Record<string, () => Promise<OracleFactory>> = {
  standard: async () => (await import("./standard/index.ts")).standardOracle,
};

export function loadChecks(names: readonly string[]): Promise<OracleFactory[]> {
  const unknown = names.find((name) => !Object.hasOwn(BUILT_IN_CHECKS, name));
  if (unknown !== undefined) {
    throw new InputError(
      `There is no check named ${unknown}. The checks are: ${Object.keys(BUILT_IN_CHECKS).join(", ")}.`,
    );
  }
  return Promise.all([...new Set(names)].map((name) => BUILT_IN_CHECKS[name]()));
}
