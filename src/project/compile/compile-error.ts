import { InputError } from "../../support/errors.ts";
import type { Diagnostic } from "../solc/standard-json.ts";

const MAX_SHOWN_ERRORS = 5;

/** solc refused the sources. */
export class CompileError extends InputError {
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    const shown = diagnostics
      .slice(0, MAX_SHOWN_ERRORS)
      .map((error) => (error.formattedMessage ?? error.message).trim());
    if (diagnostics.length > shown.length) shown.push(`And ${diagnostics.length - shown.length} more.`);
    super(`The contracts do not compile.\n\n${shown.join("\n\n")}`);
    this.diagnostics = diagnostics;
  }
}
