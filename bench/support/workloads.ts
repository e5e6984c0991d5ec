/** The Foundry projects under bench/workloads. */

import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { repository } from "./process.ts";
import type { Entry } from "./race.ts";

export const workloads = {
  vault: { contract: "VaultTest", goal: 50, description: "OpenZeppelin's ERC-4626 vault" },
  token: { contract: "TokenTest", goal: 50, description: "A minimal token" },
  morpho: { contract: "MorphoTest", goal: 50, description: "A Morpho Blue market" },
  uniswap: { contract: "UniswapTest", goal: 50, description: "A Uniswap v3 pool" },
  aave: { contract: "AaveTest", goal: 50, description: "An Aave v3 pool with two reserves" },
  stable: {
    contract: "StableTest",
    goal: 50,
    description: "A stablecoin of 34 contracts, with a harness that logs and signs",
  },
  deploy: { contract: "DeployTest", goal: 30, description: "Every call deploys a contract with new immutables" },
};
export type WorkloadName = keyof typeof workloads;

function writeUniswapFactory(root: string): void {
  const artifact = "@uniswap/v3-core/artifacts/contracts/UniswapV3Factory.sol/UniswapV3Factory.json";
  const { bytecode } = createRequire(import.meta.url)(artifact);
  const source = [
    "// SPDX-License-Identifier: BUSL-1.1",
    "pragma solidity ^0.8.0;",
    `bytes constant FACTORY_CODE = hex"${bytecode.slice(2)}";`,
  ];
  writeFileSync(join(root, "src/Factory.generated.sol"), `${source.join("\n")}\n`);
}

/** Adds what the workload needs from npm. */
export function workload(name: WorkloadName): Entry {
  const root = join(repository, "bench/workloads", name);
  if (name === "uniswap") writeUniswapFactory(root);
  // forge cannot link a library that lies outside the project.
  if (name === "aave" && !existsSync(join(root, "node_modules"))) {
    symlinkSync("../../../node_modules", join(root, "node_modules"));
  }
  return { root, contract: workloads[name].contract };
}
