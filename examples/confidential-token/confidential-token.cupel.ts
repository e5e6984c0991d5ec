/// <reference path="./.cupel/types.d.ts" />
import { spec } from "cupel";
import { doubleBackend } from "./backends/double.ts";
import { realBackend } from "./backends/real.ts";
import { defineControls } from "./rules/controls.ts";
import { defineForgeries } from "./rules/forgeries.ts";
import { defineOperations } from "./rules/operations.ts";
import { setScene } from "./rules/scene.ts";

const BACKENDS = new Map([
  ["real", realBackend],
  ["double", doubleBackend],
]);

const options = {
  name: "confidential-token",
  description: "A token with hidden balances and transfer amounts. Unaudited teaching code.",
  seed: 42,
  iterations: 200,
  regressionPrefix: "CT-REG",
};

export default spec(options, (s) => {
  const backend = BACKENDS.get(process.env.CT_BACKEND || "real");
  if (!backend) throw new Error(`CT_BACKEND is real or double, not ${process.env.CT_BACKEND}.`);
  const scene = setScene(s, backend);
  const operations = defineOperations(s, scene);
  const controls = defineControls(s, scene, operations);
  const { proofReferences, publicInputs } = defineForgeries(s, scene, operations);

  // These lead to the states from which the controls and the tamperings start.
  const { register, deposit, merge, transfer, withdraw } = operations;
  const moves = [register, deposit, merge, transfer, withdraw];

  s.target("operations", { handlers: Object.values(operations), sequenceLength: 14 });
  s.target("negative-controls", { handlers: [...moves, ...controls], sequenceLength: 14 });
  s.target("proof-references", { handlers: [...moves, ...proofReferences], sequenceLength: 5 });
  s.target("public-inputs", { handlers: [...moves, ...publicInputs], sequenceLength: 5 });
});
