/** The types of a spec's secrets. */

import type { Label } from "../api/handler.ts";

/** A number, bytes (as such, or in hex), or other text. */
export type SecretValue = bigint | string | Uint8Array;

export interface Secrets {
  /**
   * From now on, the value must not show in calldata, logs, return data or storage, and reports redact it. A mark that
   * is made in a step is undone with that step.
   *
   * @example
   * const salt = s.secret("salt", 0x5eedf00dn);
   */
  secret<Value extends SecretValue>(name: string, value: Value): Value;
  /**
   * The value is public on purpose, so a secret that happens to equal it is not looked for.
   *
   * @example
   * auction.reveal(s.disclose(bid));
   */
  disclose<Value extends SecretValue>(value: Value): Value;
  /**
   * The property under which leaks are reported. Default: `secrets`.
   *
   * @example
   * s.leaks("V-1: No bid shows before it is revealed");
   */
  leaks(label: Label): void;
}
