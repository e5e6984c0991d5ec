/** Runs a bundled spec, and finds the lines of the user's files in stack traces. */

import { createRequire, isBuiltin, SourceMap } from "node:module";
import { compileFunction } from "node:vm";
import type { SourcePlace } from "../../chain/trace.ts";
import { InputError } from "../../support/errors.ts";
import { declaredAdapters } from "./adapters/api.ts";
import * as api from "./api/index.ts";
import type { Spec } from "./api/spec.ts";
import { type Bundle, EXPORTS } from "./bundle.ts";
import { Refusal, type Site, SpecError } from "./core/errors.ts";
import type { Names } from "./core/names.ts";
import { OUTSIDE, outsideWorld } from "./unrepeatable.ts";

const FILE_NAME = "cupel-spec.js";
const FRAME = /cupel-spec\.js:(\d+):(\d+)/g;

export class SpecScript {
  readonly path: string;
  readonly bundle: Bundle;
  /** Hides secrets in the messages of errors. */
  redact: (text: string) => string = (text) => text;
  #map: { lookup: SourceMap; texts: Map<string, string | null> } | undefined;

  constructor(path: string, bundle: Bundle) {
    this.path = path;
    this.bundle = bundle;
  }

  /** Each load has module variables of its own. */
  load(): Spec {
    const requireBuiltin = createRequire(import.meta.url);
    const require = (name: string): unknown => {
      if (name === "cupel") return api;
      if (isBuiltin(name)) return requireBuiltin(name);
      throw new SpecError(`${name} must be imported by its name, so that it can be bundled.`);
    };
    const outside = outsideWorld((site) => this.#placesOf(site)[0] !== undefined);
    declaredAdapters.clear();
    let exported: Partial<Spec> | undefined;
    try {
      const body = `${this.bundle.code}\nreturn typeof ${EXPORTS} === "object" ? ${EXPORTS}.default : undefined;`;
      exported = compileFunction(body, ["require", OUTSIDE], { filename: FILE_NAME })(require, outside);
    } catch (error) {
      throw this.blame(error);
    }
    if (typeof exported?.define === "function") return exported as Spec;
    throw new InputError(`${this.path} must end in a spec: export default spec("name", (s) => { … }).`);
  }

  /** The innermost line of the project's own files. */
  placeOf(site: Site): SourcePlace | undefined {
    return this.#placesOf(site).find((place) => place !== undefined);
  }

  /** What came from the spec's code becomes an `InputError` with its place. Cupel's own faults stay as they are. */
  blame(thrown: unknown, names?: Names): unknown {
    if (thrown instanceof Refusal) {
      const { what = "A call", site } = thrown.unexpected ?? {};
      return this.#errorAt(
        site,
        `${what} reverted with ${names?.showCall(thrown.error, thrown.args) ?? thrown.error}.`,
      );
    }
    if (thrown instanceof SpecError) return this.#errorAt(thrown.site, thrown.message);
    if (!(thrown instanceof Error)) return this.#errorAt(undefined, `The spec threw ${names?.show(thrown) ?? thrown}.`);
    if (thrown instanceof PlacedError || this.#placesOf(thrown).length === 0) return thrown;
    if (thrown instanceof InputError) return this.#errorAt(thrown, thrown.message);
    const isFrozen = /read only property|not extensible|Cannot delete property/.test(thrown.message);
    const hint = isFrozen ? " Fixed pools cannot change: keep state that does in s.model()." : "";
    return this.#errorAt(thrown, `${thrown.name}: ${thrown.message}${hint}`);
  }

  #errorAt(site: Site | undefined, text: string): InputError {
    const message = this.redact(text);
    const place = site && this.placeOf(site);
    return new PlacedError(
      place ? `${place.path}:${place.line}: ${message}\n  ${place.text}` : `${this.path}: ${message}`,
    );
  }

  /** The frames that lie in the bundle, innermost first. Those of libraries are undefined. */
  #placesOf(site: Site): (SourcePlace | undefined)[] {
    if (!this.#map) {
      const payload = JSON.parse(this.bundle.sourceMap);
      const texts = new Map<string, string | null>(
        payload.sources.map((source: string, index: number) => [source, payload.sourcesContent[index]]),
      );
      this.#map = { lookup: new SourceMap(payload), texts };
    }
    const { lookup, texts } = this.#map;
    return Array.from(site.stack?.matchAll(FRAME) ?? [], ([, line, column]) => {
      const entry = lookup.findEntry(Number(line) - 1, Number(column) - 1);
      const text = "originalSource" in entry ? texts.get(entry.originalSource) : undefined;
      if (!text || !("originalSource" in entry)) return undefined;
      return {
        path: entry.originalSource,
        line: entry.originalLine + 1,
        text: lineOf(text, entry.originalLine),
      };
    });
  }
}

/** A formatter may leave only the method's name on a rule's first line. Then its label is added. */
function lineOf(text: string, index: number): string {
  const [line = "", next = ""] = text
    .split(/\r\n?|\n/, index + 2)
    .slice(index)
    .map((part) => part.trim());
  return (line.endsWith("(") ? line + next : line).slice(0, 200);
}

class PlacedError extends InputError {}
