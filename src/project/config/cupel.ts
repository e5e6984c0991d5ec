/** `cupel.toml`: each key is a flag of `cupel fuzz`. `--ffi` has none, since a project must not grant it to itself. */

import * as v from "valibot";
import { count, flag, list, positive, table, text, word } from "./schema.ts";

const names = v.pipe(
  v.unknown(),
  v.transform((value) => (typeof value === "string" ? [value] : value)),
  list(text),
);

const SECONDS = "a number of seconds above 0";
const seconds = v.pipe(v.union([v.number(), v.bigint()], SECONDS), v.transform(Number), v.gtValue(0, SECONDS));

export const cupelSchema = table({
  contract: names,
  target: names,
  assertion: names,
  /** A peer's config file. */
  config: text,
  seed: word,
  calls: positive,
  iterations: positive,
  time: seconds,
  workers: positive,
  corpus: text,
  pin: flag,
  depth: positive,
  "max-delay": count,
  "assertion-gas": positive,
  "fail-fast": flag,
  markdown: text,
  reentrancy: flag,
  html: text,
  lcov: text,
  junit: text,
  fork: text,
  "fork-block": word,
  regressions: table({
    dir: text,
    prefix: v.pipe(text, v.regex(/^[A-Za-z][A-Za-z0-9-]{0,39}$/, "letters, digits and dashes, as in CT-REG")),
  }),
  /** Wins over the build settings of Foundry, Hardhat and the peers. */
  build: table({
    solc: text,
    "evm-version": text,
    optimizer: flag,
    "optimizer-runs": count,
    "via-ir": flag,
    remappings: list(text),
  }),
});

export type CupelConfig = v.InferOutput<typeof cupelSchema>;
