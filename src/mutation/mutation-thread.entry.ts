import { serveJobs } from "../support/job-pool.ts";
import { jobRunnerOf } from "./jobs.ts";

await serveJobs(jobRunnerOf);
