/** Finds the unit tests and deploy scripts that bring a project's contracts up, and runs one on a fresh chain. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { addressOf } from "../../chain/cheatcodes/keys.ts";
import { type Chain, CheatError, functionCoder, keccakWord, toAddress, wordToHex } from "../../chain/index.ts";
import type { Address } from "../../evm/index.ts";
import { type ForkFlags, planFork } from "../../fork/plan.ts";
import { NoSolidityError } from "../../project/builder.ts";
import {
  type Artifact,
  type Build,
  isNamedBy,
  listContracts,
  type Outline,
  type Project,
} from "../../project/index.ts";
import { settingsOf } from "../../project/settings.ts";
import { InputError } from "../../support/errors.ts";
import { foundryConfigOf } from "../harness/compat/campaigns.ts";
import { foundryRules } from "../harness/compat/config-rules.ts";
import { type Deployment, deployHarness, runStage } from "../harness/deployment.ts";
import type { DeploymentPlan } from "../harness/plan.ts";

/** A contract that deploys the project: a test with its `setUp`, or a script with its `run()`. */
export interface SetUpSource {
  /** The last three are no contract: a deployment that Cupel guessed, one on a node, and the set-up of a harness or spec. */
  kind: "test" | "script" | "guess" | "node" | "target";
  /** `path:Name`. */
  id: string;
  name: string;
}

/** Plain data, from which `openSetUp` brings the contracts up. */
export interface PlannedSetUp extends SetUpSource {
  scene: DeploymentPlan;
}

const SCRIPT_PATH = /(^|\/)scripts?\/|\.s\.sol$/i;
const TEST_PATH = /(^|\/)tests?\/|\.t\.sol$/i;
const KEY_NAME = /key|^pk$|_pk$|secret/i;

function kindOf({ kind, name: contract, path, functions }: Outline, isNamed: boolean): SetUpSource["kind"] | undefined {
  // An exported test shows an attack, which is no honest use to learn from.
  if (kind !== "contract" || (contract.startsWith("Cupel_") && !isNamed)) return undefined;
  const has = (wanted: string): boolean =>
    functions.some(({ name, hasParameters }) => name === wanted && !hasParameters);
  if (has("run") && (isNamed || SCRIPT_PATH.test(path))) return "script";
  const hasTests = functions.some(({ name }) => /^(test|invariant)/.test(name));
  return (has("setUp") || hasTests) && (isNamed || TEST_PATH.test(path) || (has("setUp") && hasTests))
    ? "test"
    : undefined;
}

/** The contracts in scope. The whole project's scope takes in its scripts here, as it does for no other command. */
export async function listWithScripts(project: Project): Promise<Outline[]> {
  const { scripts } = settingsOf(project).folders;
  const hasScripts = project.scope === "" && existsSync(join(project.root, scripts));
  const ofScripts = await (hasScripts ? listContracts({ ...project, scope: scripts }) : Promise.resolve([])).catch(
    (error) => {
      if (error instanceof NoSolidityError) return [];
      throw error;
    },
  );
  const all = [...(await listContracts(project)), ...ofScripts];
  return [...new Map(all.map((outline) => [outline.id, outline])).values()];
}

/** In the order of their ids. With `names`, those alone: an unknown one is an `InputError`. */
export function findSetUps(outlines: readonly Outline[], names?: readonly string[]): SetUpSource[] {
  const sourcesOf = (chosen: readonly Outline[], isNamed: boolean): SetUpSource[] =>
    chosen
      .flatMap((outline) => {
        const kind = kindOf(outline, isNamed);
        return kind ? [{ kind, id: outline.id, name: outline.name }] : [];
      })
      .sort((a, b) => (a.id < b.id ? -1 : 1));
  const all = sourcesOf(outlines, false);
  if (!names) return all;
  return [...new Set(names)].flatMap((name) => {
    const named = sourcesOf(
      outlines.filter((outline) => isNamedBy(outline, name)),
      true,
    );
    if (named.length > 0) return named;
    const known = all.length > 0 ? ` The set-ups are: ${all.map((source) => source.name).join(", ")}.` : "";
    throw new InputError(`${name} is not a test contract or a deploy script of this project.${known}`);
  });
}

export function planSetUp(
  project: Project,
  build: Build,
  source: SetUpSource,
  access: { ffi?: boolean; fork?: ForkFlags } = {},
): PlannedSetUp {
  const artifact = build.artifacts.find(({ id }) => id === source.id) as Artifact;
  const rules = foundryRules(foundryConfigOf(project, artifact), true);
  const outside = { root: project.root, ffi: access.ffi };
  const fork = planFork(project, access.fork, "foundry");
  return { ...source, scene: { build, contract: source.id, rules, outside, fork, seed: 0n } };
}

/** A script is never given a real key, and an address that the environment lacks is made up. */
function standInForEnvironment(chain: Chain, guessed: (note: string, address: Address) => void): void {
  const { cheats } = chain;
  const wordOf = (name: string): bigint => {
    if (KEY_NAME.test(name)) {
      const key = keccakWord(name) >> 8n;
      chain.label(addressOf(key), /^(PRIVATE_KEY|PK)$/.test(name) ? "deployer" : name);
      return key;
    }
    const text = cheats.outside.variable(name);
    if (text === null || !/^(\d+|0x[0-9a-f]+)$/i.test(text)) {
      throw new CheatError(`the environment variable ${name} is not set to a number`);
    }
    return BigInt(text);
  };
  cheats.define("envUint(string) returns (uint256)", (_, name: string) => wordOf(name));
  cheats.define("envBytes32(string) returns (bytes32)", (_, name: string) => wordToHex(wordOf(name)));
  cheats.define("envAddress(string) returns (address)", (_, name: string) => {
    const text = cheats.outside.variable(name);
    if (text !== null && /^0x[0-9a-f]{40}$/i.test(text)) return text;
    const address = toAddress(keccakWord(name));
    guessed(`${name} is not set, so ${address} stands in for it.`, address);
    return address;
  });
}

export interface OpenSetUpOptions {
  /** Gets the chain before anything is deployed on it. */
  onChain?(chain: Chain): void;
  /** Gets each address that is made up. */
  guessed?(note: string, address: Address): void;
}

/** Runs the constructor, `setUp` and a script's `run()`. Throws `InputError` with the cause if one of them fails. */
export function openSetUp(
  { kind, scene }: PlannedSetUp,
  { onChain, guessed = () => {} }: OpenSetUpOptions = {},
): Deployment {
  const deployment = deployHarness(scene, (chain) => {
    if (kind === "script") standInForEnvironment(chain, guessed);
    onChain?.(chain);
  });
  if (kind === "script") deployment.skipped ??= runStage(deployment, "run", functionCoder("run()").input.encode([]));
  return deployment;
}
