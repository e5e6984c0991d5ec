import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { openSubject } from "../targets/plan.ts";
import { serveBatches } from "./serve.ts";

await serveBatches(parentPort as MessagePort, () => openSubject(workerData));
