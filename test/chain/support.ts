import { Chain, type ChainOptions, functionCoder } from "../../src/chain/index.ts";
import type { Address } from "../../src/evm/index.ts";
import { type Build, buildProject, openProject } from "../../src/project/index.ts";
import { tempProject, writeFiles } from "../support/index.ts";

export const alice: Address = "0x00000000000000000000000000000000000a11ce";

export const PIPELINES = {
  plain: "optimizer = false",
  optimized: "optimizer = true",
  "via IR": "optimizer = true\nvia_ir = true",
  "no metadata": 'optimizer = false\nbytecode_hash = "none"',
};

export async function buildBank(pipeline: keyof typeof PIPELINES): Promise<Build> {
  const root = tempProject("test/chain/fixtures/bank");
  const remapping = '"@openzeppelin/=../node_modules/@openzeppelin/"';
  writeFiles(root, {
    "foundry.toml": `[profile.default]\nsrc = "."\nremappings = [${remapping}]\n${PIPELINES[pipeline]}\n`,
  });
  const contracts = ["Bank", "Coin", "Linked", "TwinA", "TwinB", "Proxy", "Forwarder", "Gate", "Locks"];
  return buildProject(await openProject(root), { contracts: contracts.map((name) => `Bank.sol:${name}`) });
}

export function open(build: Build, options?: ChainOptions) {
  const chain = new Chain(build, options);
  chain.label(alice, "alice");
  chain.evm.state.setBalance(alice, 100n);
  return {
    chain,
    deploy: (name: string, ...args: unknown[]) =>
      chain.deploy(chain.artifact(`Bank.sol:${name}`), { from: alice, args }),
    send: (to: Address, signature: string, args: unknown[] = [], value = 0n) =>
      chain.evm.call({ from: alice, to, value, data: functionCoder(signature).input.encode(args), gas: 10_000_000 }),
  };
}
