// Preloaded into a measured process: reports its peak resident memory, threads included, in kilobytes.
if (require("node:worker_threads").isMainThread) {
  // Child processes inherit these options, but not the descriptor.
  process.execArgv.length = 0;
  process.on("exit", () => require("node:fs").writeSync(4, String(process.resourceUsage().maxRSS)));
}
