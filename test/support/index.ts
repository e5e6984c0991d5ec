export * from "./forge.ts";
export * from "./project.ts";
export * from "./run.ts";
