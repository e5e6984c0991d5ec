/** Whether a harness with no property has anything to test. When that is unsure, it has. */

import { CodeReach, functionsRunBy, isServiceAddress } from "../../../chain/index.ts";
import type { Write } from "../../../evm/index.ts";
import { creatableBy } from "../calls/exposure.ts";
import type { Deployment } from "../deployment.ts";
import { ASSERTION_PANIC } from "../dialects.ts";

/**
 * In `assert`, `assertEq`, `AssertionFailed` and "assertion failed", or the name of DSTest's flag. Sources are asked
 * because the optimizer may shift a text or a topic, and the cheatcode address may lie in storage.
 */
const ASSERTING = /assert|\bfail(?:ed)?\b/i;
const COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//g;

/** Whether any code that set-up left, or that it can create, may hold a check that counts under these rules. */
export function canFail({ chain, rules }: Deployment, setUp: readonly Write[]): boolean {
  const { build } = chain;
  if (rules.panics.length === 0 && !rules.assertions && !rules.assertionEvents) return false;
  if (chain.evm.state.source) return true;
  const deployed = setUp.flatMap((write) =>
    write.kind === "code" && write.after.length > 0 && !isServiceAddress(write.address) ? write.address : [],
  );
  const known = deployed.flatMap((address) => {
    const artifact = chain.identify(address);
    return artifact ? { artifact, address } : [];
  });
  if (deployed.some((address) => !chain.identify(address) && !chain.implementationOf(address))) return true;
  return [...new Set([...known.map(({ artifact }) => artifact), ...creatableBy(known, build.artifacts)])].some(
    (artifact) => {
      const { panics, hasUnreadPanic } = new CodeReach(build, artifact).of();
      // The source tells whether a panic that cannot be read is an assertion's.
      if (rules.panics.some((code) => panics.has(code) || (hasUnreadPanic && code !== ASSERTION_PANIC))) return true;
      const counts = rules.assertions || rules.assertionEvents || (hasUnreadPanic && rules.panics.length > 0);
      return counts && functionsRunBy(build, artifact).some((text) => ASSERTING.test(text.replace(COMMENT, "")));
    },
  );
}
