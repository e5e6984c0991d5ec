#!/usr/bin/env node

import { main } from "./program.ts";

// A reader that has had enough, such as `head`, is no failure, and must not change the exit status.
process.stdout.on("error", ({ code }: NodeJS.ErrnoException) => {
  if (code === "EPIPE") return;
  process.stderr.write(`error: The report could not be written to standard output (${code}).\n`);
  process.exit(2);
});
process.stderr.on("error", () => {});

await main(process.argv.slice(2));
