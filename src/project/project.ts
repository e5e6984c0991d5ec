import type { CupelConfig } from "./config/cupel.ts";
import type { EchidnaConfig } from "./config/echidna.ts";
import type { FoundryConfig } from "./config/foundry.ts";
import type { MedusaConfig } from "./config/medusa.ts";
import type { SolcSettings } from "./settings.ts";

export interface ConfigFile<T> {
  /** Relative to the project's root. Paths inside the file are relative to its folder. */
  path: string;
  /** Only what the file sets: no defaults are filled in. */
  values: T;
  /** Dotted names of the keys that Cupel does not read, each once. */
  ignored: string[];
}

export interface Configs {
  /** Whose file `--config` named. */
  chosen?: "echidna" | "medusa" | "foundry";
  cupel?: ConfigFile<CupelConfig>;
  echidna?: ConfigFile<EchidnaConfig>;
  medusa?: ConfigFile<MedusaConfig>;
  /** The profile that `FOUNDRY_PROFILE` selects, merged over the default one. */
  foundry?: ConfigFile<FoundryConfig> & { profile: string };
}

/** Plain data. */
export interface Project {
  /** Absolute. */
  root: string;
  /** The folder or `.sol` file in which contracts are looked for, relative to the root; "" for all of it. */
  scope: string;
  kind: "foundry" | "hardhat" | "plain";
  configs: Configs;
}

/** What a scan of the text, with no compiler, tells about a contract. */
export interface Outline {
  /** `path:Name`, as in `Artifact.id`. */
  id: string;
  name: string;
  path: string;
  kind: "contract" | "abstract" | "interface" | "library";
  /** Public and external functions, inherited ones included. */
  functions: { name: string; hasParameters: boolean }[];
  /** It or a base mentions `assert` or `AssertionFailed`. */
  asserts: boolean;
  /** The ids of all that it inherits. */
  bases: string[];
}

export interface BuildRequest {
  /**
   * `Name` or `path:Name`, from anywhere in the project; an unknown one is an `InputError`. These get bytecode, and so
   * does all that they create, link or name in `getCode` and `deployCode`. The other contracts that they import come
   * with an ABI and an empty `object`. Default: every contract in scope.
   */
  contracts?: readonly string[];
  /** The same, but a name that no contract has is passed over. */
  optional?: readonly string[];
  /** Generates no bytecode, which is many times faster. */
  abiOnly?: boolean;
  /** Text to compile in place of a file's, by path from the root. A path that is not on disk can be imported or named. */
  overlay?: Readonly<Record<string, string>>;
  /** These replace the project's compiler settings, key by key. The optimizer's keys are replaced one by one too. */
  settings?: SolcSettings;
  /** Called before anything slow: a download or a compilation. */
  progress?: (message: string) => void;
}
