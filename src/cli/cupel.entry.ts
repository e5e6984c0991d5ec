#!/usr/bin/env node

import { main } from "./program.ts";

// A reader that has had enough, such as `head`, is no failure, and must not change the exit status.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && stream === process.stdout) process.exit(2);
  });
}

await main(process.argv.slice(2));
