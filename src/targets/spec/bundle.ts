/** Turns a spec file and all that it imports into one script. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../support/errors.ts";
import { UNREPEATABLE } from "./unrepeatable.ts";

export interface Bundle {
  /** Assigns the module's exports to `EXPORTS`. */
  code: string;
  /** Its sources are relative to the project's root. Only the project's own have their text. */
  sourceMap: string;
}

export const EXPORTS = "cupelSpecExports";
const MAX_BUNDLE_MEGABYTES = 32;

/** A package that is imported with `import()` and is not installed fails when it is reached, as it would in Node. */
const OPTIONAL_PACKAGES: import("esbuild").Plugin = {
  name: "optional-packages",
  setup(build) {
    build.onResolve({ filter: /^[^./]/ }, async ({ kind, path, resolveDir }) => {
      if (kind !== "dynamic-import") return undefined;
      const { errors } = await build.resolve(path, { kind: "import-statement", resolveDir });
      return errors.length > 0 ? { path: `node_modules/${path}`, namespace: "missing", pluginData: path } : undefined;
    });
    build.onLoad({ filter: /^/, namespace: "missing" }, ({ pluginData }) => {
      const message = JSON.stringify(`the package ${pluginData} is not installed`);
      return { contents: `throw Object.assign(new Error(${message}), { code: "ERR_MODULE_NOT_FOUND" });` };
    });
  },
};

/** `path` is relative to `root`. With `text`, the file itself is not read. */
export async function bundleSpec(root: string, path: string, text?: string): Promise<Bundle> {
  const { build } = await import("esbuild");
  if (text === undefined && readFileSync(join(root, path)).subarray(0, 1024).includes(0)) {
    throw new InputError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  }
  const result = await build({
    absWorkingDir: root,
    ...(text === undefined
      ? { entryPoints: [`./${path}`] }
      : { stdin: { contents: text, sourcefile: path, resolveDir: root, loader: "ts" as const } }),
    outfile: "spec.js",
    write: false,
    bundle: true,
    format: "iife",
    globalName: EXPORTS,
    platform: "node",
    target: "node20",
    charset: "utf8",
    // The running Cupel answers for it, so the project need not have it installed.
    external: ["cupel"],
    sourcemap: "external",
    define: UNREPEATABLE,
    logLevel: "silent",
    plugins: [OPTIONAL_PACKAGES],
  }).catch((error: { errors?: import("esbuild").Message[] }) => {
    if (!error.errors) throw error;
    const lines = error.errors.slice(0, 10).map(({ location, text }) => {
      const place = location ? `${location.file}:${location.line}:${location.column + 1}` : path;
      return `${place}: ${text}${location?.lineText.trim() ? `\n  ${location.lineText.trim().slice(0, 200)}` : ""}`;
    });
    throw new InputError(lines.join("\n"));
  });
  const textOf = (extension: string): string =>
    result.outputFiles.find((file) => file.path.endsWith(extension))?.text ?? "";
  const code = textOf(".js");
  if (code.length > MAX_BUNDLE_MEGABYTES << 20) {
    throw new InputError(`With its imports, ${path} is over the limit of ${MAX_BUNDLE_MEGABYTES} MB.`);
  }
  const map: { sources: string[]; sourcesContent: (string | null)[] } = JSON.parse(textOf(".map"));
  map.sources = map.sources.map((source) => decodeURIComponent(source));
  map.sourcesContent = map.sourcesContent.map((text, index) =>
    map.sources[index].includes("node_modules/") ? null : text,
  );
  return { code, sourceMap: JSON.stringify(map) };
}

/** The text of the spec and of the project's files that it imports. */
export function ownSources(bundle: Bundle): string[] {
  const map: { sourcesContent: (string | null)[] } = JSON.parse(bundle.sourceMap);
  return map.sourcesContent.filter((text) => text !== null);
}
