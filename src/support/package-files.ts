import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

/** The absolute path of a file that ships with Cupel, such as `dist/kernel.wasm`. */
export function packageFile(path: string): string {
  return createRequire(import.meta.url).resolve(`#package/${path}`);
}

/** Names this build of Cupel. Two with one version number may still search or compile differently. */
export function ownBuild(): string {
  const { version } = JSON.parse(readFileSync(packageFile("package.json"), "utf8"));
  return `${version}+${readFileSync(packageFile("dist/source-digest.txt"), "utf8").trim()}`;
}
