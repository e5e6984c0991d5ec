import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, test } from "vitest";

const layers = [...readFileSync("docs/architecture.md", "utf8").matchAll(/^\| `([a-z-]+)` \|/gm)].map(
  ([, name]) => name,
);
const layerOf = (path: string) => path.split(sep)[0];

test("the architecture page lists every folder of the source", () => {
  const folders = readdirSync("src", { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect(folders.map(({ name }) => name).sort()).toEqual(layers.toSorted());
});

test("imports point down that list", () => {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".ts"));
  const imports = files.flatMap((file) =>
    [...readFileSync(join("src", file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, path]) => ({
      from: file,
      to: join(dirname(file), path),
    })),
  );
  expect(imports.length).toBeGreaterThan(files.length);
  expect(imports.filter(({ from, to }) => layers.indexOf(layerOf(from)) > layers.indexOf(layerOf(to)))).toEqual([]);
});

/** An import of types alone is erased, so it orders nothing. */
test("no module is loaded, through others, by itself", () => {
  const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".ts"));
  const importsOf = (file: string) =>
    [
      ...readFileSync(join("src", file), "utf8").matchAll(/^(?:import|export) (?!type )[^;"]*?from "(\.[^"]+\.ts)"/gm),
    ].map(([, path]) => join(dirname(file), path));
  const circles: string[] = [];
  const done = new Set<string>();
  const visit = (file: string, path: string[]) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(" -> "));
    else if (!done.has(file)) for (const next of importsOf(file)) visit(next, [...path, file]);
    done.add(file);
  };
  for (const file of files) visit(file, []);
  expect(files.flatMap(importsOf).length).toBeGreaterThan(files.length);
  expect(circles).toEqual([]);
});
