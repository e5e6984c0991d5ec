import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // By default one core is left idle, which on two cores doubles the time.
  test: {
    maxWorkers: Math.min(availableParallelism(), 8),
    include: ["test/**/*.test.ts"],
    // The tests run their own specs. Those of trust itself unset it.
    env: { CUPEL_TRUST: "1" },
    testTimeout: 120_000,
    hookTimeout: 180_000,
  },
});
