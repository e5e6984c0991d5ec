import type { CompilerProfile, SolcSettings } from "./compiler-settings.ts";
import type { CryticCompileConfig } from "./config/crytic-compile.ts";
import type { CupelConfig } from "./config/cupel.ts";
import type { EchidnaConfig } from "./config/echidna.ts";
import type { FoundryConfig } from "./config/foundry.ts";
import type { MedusaConfig } from "./config/medusa.ts";
import type { ConfigFile } from "./config/parse.ts";

export interface FoundryFile extends ConfigFile<FoundryConfig> {
  profile: string;
  /**
   * The settings that took effect and that the project's files do not hold, as the variables that would set them.
   * None holds a URL. `OpenOptions.variables` applies them again.
   */
  variables: Record<string, string>;
  /** From `FOUNDRY_REMAPPINGS`. They come before the project's own. */
  addedRemappings?: string[];
  warnings: string[];
}

export interface Configs {
  /** Whose file `--config` named. */
  chosen?: "echidna" | "medusa" | "foundry";
  /** What `--test-mode` gave. It is in `echidna` too. */
  testMode?: EchidnaConfig["testMode"];
  cupel?: ConfigFile<CupelConfig>;
  echidna?: ConfigFile<EchidnaConfig>;
  medusa?: ConfigFile<MedusaConfig>;
  cryticCompile?: ConfigFile<CryticCompileConfig>;
  /** The selected profile of `foundry.toml`. In a Hardhat project it is `test.solidity`, under Foundry's names. */
  foundry?: FoundryFile;
}

export interface HardhatConfig {
  major: 2 | 3;
  folders: string[];
  /** The list is empty when only running the config would tell. */
  profiles: CompilerProfile[];
  overrides: Record<string, CompilerProfile>;
  evmVersion?: string;
}

/** Plain data. */
export interface Project {
  /** Absolute. */
  root: string;
  /** The folder or `.sol` file in which contracts are looked for, relative to the root; "" for all of it. */
  scope: string;
  kind: "foundry" | "hardhat" | "plain";
  configs: Configs;
  hardhat?: HardhatConfig;
  /** Every build of the project applies this, unless its request has its own. */
  variant?: Pick<BuildRequest, "overlay" | "settings" | "keepsSettings">;
}

/** An alias in `rpc_endpoints`, or an environment variable that holds a URL. */
export interface EndpointName {
  kind: "alias" | "variable";
  name: string;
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
  /** The chains that its constructors and `setUp` are sure to fork. */
  endpoints: EndpointName[];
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
  /** A stack that is too deep is an error at once, and no other settings are tried. */
  keepsSettings?: boolean;
  /** Called before anything slow: a download or a compilation. */
  progress?: (message: string) => void;
}
