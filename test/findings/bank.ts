import { edit, tempProject } from "../support/index.ts";

export const BUDGET = ["--calls", "5000"];

/** A harness with two bugs: `echidna_solvent` needs ether and a delay, and `audit` fails an assertion. */
export const bank = () => tempProject("test/findings/fixtures/bank");

export const fixSolvency = (root: string) => edit(root, "Bank.sol", "overdrawn = true; // first bug", "");

export const fixAudit = (root: string) => edit(root, "Bank.sol", "assert(code != 4242)", "require(code != 4242)");

export const names = (items: { name?: string }[]) => items.map(({ name }) => name).sort();
