import type { Build } from "../../project/build.ts";
import type { Budget } from "./api/spec.ts";

/** One target of a spec, as plain data that any worker can open. */
export interface SpecPlan {
  kind: "spec";
  /** The target's name. */
  name: string;
  /** The spec file, relative to the project's root. */
  path: string;
  /** The spec with its imports, as one script. */
  bundle: { code: string; sourceMap: string };
  /** Absent when the project has no Solidity. */
  build: Build | undefined;
  /** What the spec asks for. Flags and Cupel's config win over it. */
  defaults: Budget & { seed?: string; regressionPrefix?: string };
}
