/** Cupel against forge on one Foundry invariant test. docs/performance.md gives the rules. */

import { buildProject, findArtifact, openProject } from "../../src/project/index.ts";
import { obtainCompiler } from "../../src/project/solc/download.ts";
import { type CupelOptions, type CupelRun, runCupel } from "./cupel.ts";
import { type ForgeProject, forgeCreationCode, prepareForge, runForge } from "./forge.ts";
import { count, type Figure, percent, printTable, type Settings } from "./suite.ts";
import { handlerNames, handlerShare, middleRun, mixDistance, rate, revertShare, sumOf, type Tally } from "./tally.ts";

export interface Entry {
  root: string;
  contract: string;
  profile?: string;
  /** Relative to the root. Default: foundry.toml. Another fuzzer's config can be raced only against an earlier Cupel. */
  config?: string;
}

/** Both tools have it in their caches. */
export interface Track extends ForgeProject {
  invariants: string[];
  sameBytecode: boolean;
}

/** Beyond these, Cupel's calls may be cheaper than forge's, and a ratio meets no goal. */
const MAX_EXTRA_REVERTS = 0.05;
const MAX_MIX_DISTANCE = 0.15;
/** A process that makes fewer shows little but its start-up. */
const MIN_CALLS = 1000;

/** Without library addresses and metadata hashes, which depend on where the files lie. */
function comparable(code: string): string {
  return code.replace(/__\$\w{34}\$__/g, "0".repeat(40)).replace(/a2646970667358221220\w{64}/g, "");
}

export async function prepare(entry: Entry): Promise<Track> {
  if (entry.profile) process.env.FOUNDRY_PROFILE = entry.profile;
  const project = await openProject(entry.root, { config: `${entry.root}/foundry.toml` });
  const build = await buildProject(project, { contracts: [entry.contract], progress: console.error });
  const artifact = findArtifact(build, entry.contract);
  const version = build.units[artifact.unit].compiler.replace(/\+.*/, "");
  const solc = { version, executable: obtainCompiler(version, entry.root, console.error) };
  const forge = { ...entry, contract: artifact.name, file: artifact.path, solc };
  const invariants = await prepareForge(forge);
  const sameBytecode = comparable(forgeCreationCode(forge)) === comparable(artifact.creation.object);
  const track = { ...forge, invariants, sameBytecode };
  await cupelOn(track, ["--calls", "1000"]);
  return track;
}

export function cupelOn(
  { root, contract, profile, config = "foundry.toml" }: Entry,
  flags: string[],
  options: CupelOptions = {},
): Promise<CupelRun> {
  const choice = ["--config", `${root}/${config}`, "--contract", contract];
  return runCupel(root, [...choice, ...flags], { ...options, env: { FOUNDRY_PROFILE: profile } });
}

export function printTallies(forge: Tally, cupel: Tally): void {
  const row = (tool: string, tally: Tally): string[] => [
    tool,
    count(tally.calls),
    tally.wallSeconds.toFixed(2),
    tally.cpuSeconds.toFixed(2),
    count(rate(tally)),
    count(tally.calls / tally.cpuSeconds),
    percent(revertShare(tally)),
    String(tally.broken.length),
  ];
  const heading = ["Tool", "Calls", "Wall s", "CPU s", "Calls/s", "Calls/CPU s", "Reverts", "Broken"];
  printTable([heading, row("forge", forge), row("Cupel", cupel)]);
  const cells = (tally: Tally, name: string): string[] => {
    const { calls = 0, reverts = 0 } = tally.handlers.get(name) ?? {};
    return [percent(handlerShare(tally, name)), calls > 0 ? percent(reverts / calls) : ""];
  };
  printTable([
    ["Handler", "forge: share", "reverts", "Cupel: share", "reverts"],
    ...handlerNames(forge, cupel).map((name) => [name, ...cells(forge, name), ...cells(cupel, name)]),
  ]);
}

/** Cupel's calls per second over forge's, with whatever makes that ratio unfair. */
export function ratioFigure(name: string, goal: number, track: Track, forge: Tally, cupel: Tally): Figure {
  const extraReverts = revertShare(cupel) - revertShare(forge);
  const distance = mixDistance(forge, cupel);
  const objections = [
    ...(track.sameBytecode ? [] : ["the bytecode differs"]),
    ...(forge.broken.length === 0 || forge.calls / forge.processes >= MIN_CALLS
      ? []
      : ["failures stop forge almost at once"]),
    ...(extraReverts <= MAX_EXTRA_REVERTS ? [] : [`${percent(extraReverts)} more of Cupel's calls revert`]),
    ...(distance <= MAX_MIX_DISTANCE ? [] : [`the handler mixes are ${percent(distance)} apart`]),
  ];
  const ratio = rate(cupel) / rate(forge);
  const byCpu = cupel.calls / cupel.cpuSeconds / (forge.calls / forge.cpuSeconds);
  const rates = `${ratio.toFixed(1)}x (${count(rate(cupel))} to ${count(rate(forge))} calls/s; ${byCpu.toFixed(1)}x by CPU)`;
  return {
    name,
    measured: [rates, ...objections].join(", but "),
    goal: `${goal}x forge`,
    met: ratio >= goal && objections.length === 0,
  };
}

/** forge's time is shared between its campaigns. When failures end them early, it starts again on the next seed. */
async function forgeFor(track: Track, seconds: number): Promise<Tally> {
  const runs: Tally[] = [];
  for (let left = seconds; left >= 1; left = seconds - sumOf(runs).wallSeconds) {
    runs.push(await runForge(track, { timeout: Math.ceil(left / track.invariants.length) }, 42 + runs.length));
  }
  return sumOf(runs);
}

/** Gives each tool the same time. */
export async function race(track: Track, { seconds, rounds }: Settings): Promise<[forge: Tally, cupel: CupelRun]> {
  const forgeRuns: Tally[] = [];
  const cupelRuns: CupelRun[] = [];
  for (let round = 0; round < rounds; round++) {
    forgeRuns.push(await forgeFor(track, Math.max(1, seconds)));
    cupelRuns.push(await cupelOn(track, ["--time", String(seconds)]));
  }
  const [forge, cupel] = [middleRun(forgeRuns), middleRun(cupelRuns)];
  printTallies(forge, cupel);
  console.log(`Cupel's peak memory: ${count(cupel.peakMegabytes)} MB\n`);
  return [forge, cupel];
}
