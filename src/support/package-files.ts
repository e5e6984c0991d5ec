import { createRequire } from "node:module";

/** The absolute path of a file that ships with Cupel, such as `dist/kernel.wasm`. */
export function packageFile(path: string): string {
  return createRequire(import.meta.url).resolve(`#package/${path}`);
}
