import { serveJobs } from "../support/job-pool.ts";
import { runTestJob, type TestJob, type TestRun } from "./suite.ts";

await serveJobs((run: TestRun) => (job: TestJob) => runTestJob(run, job));
