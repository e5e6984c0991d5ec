/** `cupel worker`: joins every campaign that is announced under its key. */

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { counted } from "../support/numbers.ts";
import { KEY_VARIABLE, queueAddress } from "./address.ts";
import { Assignment } from "./assignment.ts";
import { type Broadcasts, CAMPAIGN_LIFE_MS, sweep } from "./layout.ts";
import { briefly, QueueLink } from "./link.ts";

export interface ServeOptions {
  url: string;
  threads: number;
  say(message: string): void;
  /** Leaves the queue. */
  signal: AbortSignal;
}

interface Joined {
  name: string;
  assignment: Assignment;
  silence: NodeJS.Timeout;
}

/** A little after the campaign's hash has expired, so that the sweep takes its queue. */
const SILENCE_MS = CAMPAIGN_LIFE_MS + 2000;

export async function serveQueue({ url, threads, say, signal: stopping }: ServeOptions): Promise<void> {
  const link = await QueueLink.open(queueAddress(url), say);
  const signal = AbortSignal.any([stopping, link.failed]);
  // Threads inherit the environment, and they run the campaigns' code.
  delete process.env[KEY_VARIABLE];
  const ownId = randomUUID();
  const campaigns = new Map<string, Joined>();
  const answer = (): Promise<void> => link.broadcast("workers", { id: ownId, threads: signal.aborted ? 0 : threads });

  async function leave(id: string, why: string): Promise<void> {
    const joined = campaigns.get(id);
    if (!joined) return;
    campaigns.delete(id);
    clearTimeout(joined.silence);
    await joined.assignment.close(signal.aborted);
    await briefly(sweep(link.redis));
    say(`Left ${joined.name} after ${joined.assignment.batches} batches: ${why}.`);
  }

  function hear({ id, name, ended }: Broadcasts["campaigns"]): void {
    if (ended) return void leave(id, "it has ended");
    if (signal.aborted) return;
    if (!campaigns.has(id)) {
      const silence = setTimeout(() => leave(id, "its coordinator has gone silent"), SILENCE_MS);
      campaigns.set(id, { name, silence, assignment: new Assignment(link, id, threads) });
      say(`Joined ${name}.`);
    }
    campaigns.get(id)?.silence.refresh();
    answer();
  }

  try {
    await link.listen("campaigns", hear, (reason) => {
      link.sayOnce(`A coordinator ${reason}, so its campaign is refused.`);
      // The answer will not open for the coordinator either, which tells it the same.
      answer();
    });
    await briefly(sweep(link.redis));
    say(`Serving ${link.shown} with ${counted(threads, "thread")}.`);
    if (!signal.aborted) await once(signal, "abort");
    await Promise.all([briefly(answer()), ...[...campaigns.keys()].map((id) => leave(id, "the worker is stopping"))]);
    link.failed.throwIfAborted();
  } finally {
    link.close();
  }
}
