/** Which solc release compiles a set of files, and what each release understands. */

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import compare from "semver/functions/compare.js";
import satisfies from "semver/functions/satisfies.js";
import { InputError } from "../../support/errors.ts";
import type { CompilerProfile, Compilers, Restriction, SolcSettings } from "../compiler-settings.ts";

/** The first release on npm whose standard JSON has all the outputs that Cupel reads. */
const OLDEST = "0.4.13";
const LAST_PATCHES = { "0.4": 26, "0.5": 17, "0.6": 12, "0.7": 6 };

/** Each EVM version with the first release that targets it, newest first. */
const EVM_VERSIONS = Object.entries({
  osaka: "0.8.29",
  prague: "0.8.27",
  cancun: "0.8.24",
  shanghai: "0.8.20",
  paris: "0.8.18",
  london: "0.8.7",
  berlin: "0.8.5",
  istanbul: "0.5.14",
  petersburg: "0.5.5",
  constantinople: "0.4.22",
  byzantium: "0.4.21",
});

export function bundledVersion(): string {
  const manifest = createRequire(import.meta.url).resolve("solc/package.json");
  return JSON.parse(readFileSync(manifest, "utf8")).version.replace(/-.*/, "");
}

/** Newest first. */
function releases(): string[] {
  const series = Object.entries({ ...LAST_PATCHES, "0.8": Number(bundledVersion().split(".")[2]) });
  return series
    .flatMap(([minor, last]) => Array.from({ length: last + 1 }, (_, patch) => `${minor}.${patch}`))
    .filter((version) => compare(version, OLDEST) >= 0)
    .reverse();
}

/** What choosing a compiler needs to know of a file. */
interface Demands {
  name: string;
  /** The ranges of its version pragmas. */
  versions: readonly string[];
}

/**
 * The newest of the project's profiles that every pragma and restriction allows. Where it pins none: the newest that is
 * installed natively, else the newest release. One that the neighbours allow too comes first.
 */
export function chooseProfile(
  { profiles, restrictions }: Pick<Compilers, "profiles" | "restrictions">,
  sources: readonly Demands[],
  installed: () => string[],
  neighbours: () => readonly Demands[] = (): Demands[] => [],
): Required<CompilerProfile> {
  const restrictionsOf = ({ name }: Demands): Restriction[] => restrictions.filter(({ appliesTo }) => appliesTo(name));
  const files = sources.map((file) => ({
    name: file.name,
    versions: [...file.versions, ...restrictionsOf(file).flatMap(({ version }) => version ?? [])],
  }));
  const ranges = [...new Set(files.flatMap((file) => file.versions))];
  const newestFirst = (a: string, b: string): number => compare(b, a);
  const pins = [...new Set(profiles.flatMap(({ version }) => version ?? []))].sort(newestFirst);
  const candidates = pins.length > 0 ? pins : [...installed().sort(newestFirst), ...releases()];
  const fitting = (demanded: readonly string[]): string | undefined =>
    candidates.find((candidate) => demanded.every((range) => satisfies(candidate, range)));
  const shared = pins.length > 0 ? [] : neighbours().flatMap((file) => file.versions);
  const version = fitting([...new Set([...ranges, ...shared])]) ?? fitting(ranges);
  if (version === undefined) throw conflict(files, ranges, pins);
  if (compare(version, OLDEST) < 0) throw new InputError(`solc ${version} is too old: Cupel needs ${OLDEST} or newer.`);
  const restricted = files.filter((file) => restrictionsOf(file).length > 0);
  const demands = restricted.flatMap(restrictionsOf);
  const profile = profiles.find(
    (candidate) =>
      (candidate.version ?? version) === version && demands.every(({ accepts }) => accepts(candidate.settings)),
  );
  if (profile) return { version, settings: supported(profile.settings, version) };
  throw new InputError(
    `No compiler profile in foundry.toml meets the compilation_restrictions of ${restricted.map(({ name }) => name).join(", ")}. ` +
      "Add one to additional_compiler_profiles.",
  );
}

/** For code that a project builds under another profile, since none of the compilers that it pins can read it. */
export function withoutUnfitPins(
  compilers: Pick<Compilers, "profiles" | "restrictions">,
  sources: readonly Demands[],
): Pick<Compilers, "profiles" | "restrictions"> {
  const ranges = sources.flatMap(({ versions }) => versions);
  const fits = ({ version }: CompilerProfile): boolean =>
    version === undefined || ranges.every((range) => satisfies(version, range));
  if (compilers.profiles.some(fits)) return compilers;
  return { ...compilers, profiles: compilers.profiles.map(({ settings }) => ({ settings })) };
}

/** A later EVM version ranks higher. One that Cupel does not know is taken to be older than all. */
export function evmVersionRank(name: string): number {
  return EVM_VERSIONS.toReversed().findIndex(([known]) => known === name.toLowerCase());
}

function conflict(files: readonly Demands[], ranges: string[], pins: string[]): InputError {
  const unmet = ranges.filter((range) => !(pins.length > 0 ? pins : releases()).some((pin) => satisfies(pin, range)));
  const demands = (unmet.length > 0 ? unmet : ranges).map(
    (range) =>
      `\n  ${files.find((file) => file.versions.includes(range))?.name} needs ${range.replace(/(?<=[<>=^~]) /g, "")}`,
  );
  const subject =
    pins.length > 0
      ? `The project pins solc ${pins.join(", ")}, but`
      : `No solc from ${OLDEST} to ${bundledVersion()} fits`;
  return new InputError(`${subject}:${demands.join("")}`);
}

/** Without what that release would refuse. An EVM version that is too new becomes its newest, as in Foundry. */
export function supported(settings: SolcSettings, version: string): SolcSettings {
  const since = <T>(first: string, value: T): T | undefined => (compare(version, first) >= 0 ? value : undefined);
  const wanted = EVM_VERSIONS.findIndex(([name]) => name.toLowerCase() === settings.evmVersion?.toLowerCase());
  const { optimizer, viaIR, metadata, debug, libraries } = settings;
  return {
    optimizer,
    viaIR: since("0.7.5", viaIR || undefined),
    evmVersion:
      wanted < 0 ? settings.evmVersion : EVM_VERSIONS.slice(wanted).find(([, first]) => since(first, true))?.[0],
    metadata: metadata && {
      useLiteralContent: metadata.useLiteralContent,
      bytecodeHash: since("0.6.0", metadata.bytecodeHash),
      appendCBOR: since("0.8.18", metadata.appendCBOR),
    },
    debug: since("0.6.3", debug),
    libraries,
    experimental: since("0.8.35", settings.experimental || undefined),
    viaSSACFG: since("0.8.35", settings.viaSSACFG || undefined),
  };
}
