import type { StateWatch } from "../../runtime/state.ts";

/** For state that counts its reads and its changes: a check that read any of it is stale after any change. */
export function versionWatch(state: { readonly reads: number; readonly version: number }): StateWatch {
  let readsBefore = 0;
  let seen: number | "nothing" = -1;
  return {
    get stale(): boolean {
      return seen !== "nothing" && seen !== state.version;
    },
    begin(): void {
      readsBefore = state.reads;
    },
    end(): void {
      seen = state.reads === readsBefore ? "nothing" : state.version;
    },
  };
}
