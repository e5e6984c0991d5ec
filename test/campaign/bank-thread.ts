import { existsSync, writeFileSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { serveBatches } from "../../src/campaign/serve.ts";
import { InputError } from "../../src/support/errors.ts";
import { Toy } from "../search/toy.ts";
import { bank } from "./bank.ts";

const { diesAtCall, tombstone, refuses } = workerData;

await serveBatches(parentPort, async () => {
  if (refuses) throw new InputError(refuses);
  const toy = new Toy(bank);
  const run = toy.run.bind(toy);
  let calls = 0;
  toy.run = (call, probe) => {
    if (++calls === diesAtCall && !(tombstone && existsSync(tombstone))) {
      if (tombstone) writeFileSync(tombstone, "");
      process.exit(9);
    }
    return run(call, probe);
  };
  return toy;
});
