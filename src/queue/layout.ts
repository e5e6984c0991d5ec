/**
 * What lies in Redis. Each campaign has a BullMQ queue of its own, so a worker with the wrong key or version never
 * takes a job, and a finished campaign can be deleted whole. Beside it is one hash with the plan and the corpus.
 */

import type { Redis } from "ioredis";
import type { OutsideAnswers } from "../chain/cheatcodes/options.ts";
import type { BatchResult } from "../search/batch.ts";
import type { Plan } from "../targets/plan.ts";

export const PREFIX = "cupel";
/** How often a coordinator announces its campaign, and workers answer. */
export const TICK_MS = 500;
/** A campaign whose coordinator has been silent for this long is dead. */
export const CAMPAIGN_LIFE_MS = 60_000;

/** Messages that are published and never stored. */
export interface Broadcasts {
  campaigns: { id: string; name: string; ended: boolean };
  workers: { id: string; threads: number };
}

/** What a worker needs before any batch. */
export interface Briefing {
  plan: Plan;
  /** The environment variables that the target's own code reads, as the coordinator has them. */
  variables: Record<string, string>;
}

export type BatchOutcome = { result: BatchResult } | { error: string; input: boolean };

/** The names of sealed things: fields of the hash, and the two halves of a job. */
export type SealedPart = "plan" | `${"update" | "job" | "result"} ${number | string}`;

/**
 * A plan whose contracts can read no file and run no command, both of which need a root. Asking is then an error,
 * where without `ffi` it would be a revert and change the report. Workers apply this again to what they are sent.
 */
export function confined(plan: Plan, answers?: OutsideAnswers): Plan {
  if (!("outside" in plan)) return plan;
  return { ...plan, outside: { ffi: plan.outside?.ffi, answers: answers ?? plan.outside?.answers } };
}

export function purposeOf(campaign: string, part: SealedPart): string {
  return `${campaign} ${part}`;
}

export function dataKey(campaign: string): string {
  return `${PREFIX}:${campaign}:data`;
}

/** Deletes the queue of every campaign whose hash has been deleted or has expired. */
export async function sweep(redis: Redis): Promise<void> {
  const match = `${PREFIX}:????????-????-????-????-????????????:*`;
  for await (const keys of redis.scanStream({ match, count: 5000 }) as AsyncIterable<string[]>) {
    for (const campaign of new Set(keys.map((key) => key.split(":")[1]))) {
      if (await redis.exists(dataKey(campaign))) continue;
      await redis.unlink(keys.filter((key) => key.startsWith(`${PREFIX}:${campaign}:`)));
    }
  }
}
