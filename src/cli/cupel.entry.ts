#!/usr/bin/env node

import { needsRestart, restartWithBoundsChecks } from "./address-space.ts";
import { main } from "./program.ts";

// A reader that has had enough, such as `head`, is no failure, and must not change the exit status.
process.stdout.on("error", ({ code }: NodeJS.ErrnoException) => {
  if (code === "EPIPE") return;
  process.stderr.write(`error: The report could not be written to standard output (${code}).\n`);
  process.exit(2);
});
process.stderr.on("error", () => {});

if (needsRestart()) process.exitCode = await restartWithBoundsChecks();
else await main(process.argv.slice(2));
