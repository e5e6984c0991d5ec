import type { Address } from "../../../evm/index.ts";
import type { Artifact } from "../../../project/build.ts";
import type { Deployed } from "../deployment.ts";

/** A contract to call through one ABI. Without an address, it stands for those that the run may create. */
export interface Exposure {
  artifact: Artifact;
  address?: Address;
  /** Exactly these, views included. */
  only?: ReadonlySet<number>;
  excluded?: ReadonlySet<number>;
}

/** The contracts whose code the given ones carry, and so can create. */
export function creatableBy(creators: readonly Deployed[], artifacts: readonly Artifact[]): Artifact[] {
  const carriers = [...new Set(creators.map(({ artifact }) => artifact))];
  return artifacts.filter(
    (artifact) =>
      artifact.kind === "contract" &&
      artifact.runtime.object !== "" &&
      carriers.some((carrier) => carrier !== artifact && carrier.runtime.object.includes(artifact.runtime.object)),
  );
}
