/** What the user must hear of that is no finding. Programs go by the code, and people by the message. */

export type WarningCode =
  | "unknown-cheatcode"
  | "never-called"
  | "never-succeeded"
  | "changes-nothing"
  | "never-decided"
  | "unreached-guard"
  | "caught-assertion"
  | "ignored-assertion"
  | "unused-handler"
  | "unmatched-filter"
  | "unchecked-property"
  | "uncallable-target"
  | "fails-from-set-up"
  | "never-triggered"
  | "inert-trigger"
  | "unknown-precompile"
  | "short-secret";

export interface Warning {
  code: WarningCode;
  message: string;
}

const MAX_NAMES = 10;

export function listOf(names: readonly string[]): string {
  const rest = names.length > MAX_NAMES ? ` and ${names.length - MAX_NAMES} more` : "";
  return names.slice(0, MAX_NAMES).join(", ") + rest;
}

/** No warning if there are no names. */
export function warnOf(code: WarningCode, text: string, names: readonly string[]): Warning[] {
  return names.length > 0 ? [{ code, message: `${text}: ${listOf(names)}.` }] : [];
}
