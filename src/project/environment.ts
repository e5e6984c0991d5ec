/** Environment variables as forge sees them: the process's own, over those of the project's `.env`. */

import { realpathSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../support/errors.ts";
import { isFile, isInside, MIB, readText } from "./files.ts";

export type Variables = Record<string, string | undefined>;

const MAX_DOTENV_BYTES = MIB;
/** Ten lines that each repeat the one before ten times would fill the memory. */
const MAX_EXPANDED_CHARACTERS = 8 * MIB;

const QUOTED = String.raw`'[^']*'|"(?:[^"\\]|\\[^])*"`;
/** A value ends with its line, or at a `#` that follows a space. Quotes may span lines. */
const ASSIGNMENT = new RegExp(
  String.raw`^[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.]*)[ \t]*=[ \t]*((?!#)(?:${QUOTED}|\\.|(?![ \t]+(?:#|$)).)*)`,
  "gm",
);
const PIECE = new RegExp(String.raw`${QUOTED}|(?:\\.|[^'"])+`, "g");
/** Without braces, a name ends at an underscore. That is the rule of dotenvy, which forge uses. */
const ESCAPE_OR_NAME = /\\([\\'"$ n])|\$\{([^}]*)\}|\$([\p{L}\p{N}]*)/gu;

/** `outer` wins over the file, also where a value names a variable. Of two lines for one name the first wins. */
export function parseDotEnv(text: string, outer: Variables): Variables {
  const variables: Variables = Object.assign(Object.create(null), outer);
  let room = MAX_EXPANDED_CHARACTERS;
  const expand = (piece: string): string =>
    piece.replace(ESCAPE_OR_NAME, (_all, escaped?: string, braced?: string, bare?: string) => {
      if (escaped) return escaped === "n" ? "\n" : escaped;
      const value = variables[braced ?? bare ?? ""] ?? "";
      room -= value.length;
      if (room < 0) throw new InputError(`The values in .env expand to over ${MAX_EXPANDED_CHARACTERS / MIB} MiB.`);
      return value;
    });
  for (const [, name, written] of text.matchAll(ASSIGNMENT)) {
    variables[name] ??= written.replace(PIECE, (piece) =>
      piece[0] === "'" ? piece.slice(1, -1) : expand(piece[0] === '"' ? piece.slice(1, -1) : piece),
    );
  }
  return variables;
}

/** A link that leaves the project is not followed, since a checkout could point it at any of the user's secrets. */
function dotEnvText(root: string): string {
  const path = join(root, ".env");
  const isOwn = isFile(path) && isInside(realpathSync.native(path), realpathSync.native(root));
  return isOwn ? readText(path, ".env", MAX_DOTENV_BYTES) : "";
}

export function readEnvironment(root: string): Variables {
  return parseDotEnv(dotEnvText(root), process.env);
}

/**
 * The same, but each of the process's variables stands as `${NAME}`. A URL is read this way, so that whoever calls the
 * server can tell whether the project has put one of the user's secrets into it.
 */
export function readEnvironmentTemplates(root: string): Variables {
  return parseDotEnv(
    dotEnvText(root),
    Object.fromEntries(Object.keys(process.env).map((name) => [name, `\${${name}}`])),
  );
}
