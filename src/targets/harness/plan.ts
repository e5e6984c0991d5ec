import type { Build } from "../../project/build.ts";

export interface HarnessPlan {
  kind: "harness";
  /** The contract's name, or `Contract.test` for a stateless fuzz test. */
  name: string;
  build: Build;
  /** The harness's `Artifact.id`. */
  contract: string;
}
