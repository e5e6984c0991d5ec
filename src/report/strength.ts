/** How much a run means: the properties that were checked least, and the handlers that did least. */

import { type HandlerReport, type PropertyReport, type Report, revertsOf } from "./model.ts";
import { counted, grouped } from "./text.ts";

/** Of each kind. All that are weak are listed up to the first number, and the weakest of the rest up to the second. */
const MAX_WEAK = 6;
const MIN_LISTED = 3;
/** Fewer checks or successes than this show little, whatever the budget. */
export const FEW = 30;
/** A handler that succeeds less often than this spends the budget on its first `require`. */
const LOW_SHARE = 0.02;

export interface Weakness {
  name: string;
  target: string;
  /** As in "2 checks". */
  figure: string;
  /** It is too little to rely on, and not only the least. */
  isWeak: boolean;
}

export interface Strength {
  properties: Weakness[];
  handlers: Weakness[];
  /** How many weak ones of each kind are not listed. */
  more: { properties: number; handlers: number };
}

function ofProperty({ name, target, checks }: PropertyReport): Weakness {
  return { name, target, figure: checks === 0 ? "never checked" : counted(checks, "check"), isWeak: checks < FEW };
}

/** Successes that did something. */
function workOf({ successes, changesNothing }: HandlerReport): number {
  return changesNothing ? 0 : successes;
}

function ofHandler(handler: HandlerReport): Weakness {
  const { name, target, calls, successes, changesNothing } = handler;
  const share = `${grouped(successes)} of ${counted(calls, "call")} succeeded`;
  const figure = calls === 0 ? "never called" : changesNothing ? `${share}, and none changed any state` : share;
  return {
    name,
    target,
    figure,
    isWeak: workOf(handler) < Math.max(FEW, LOW_SHARE * (successes + revertsOf(handler))),
  };
}

/** The weak ones, and beside them those that stand below the best. */
function lowest<Item>(
  items: Item[],
  amountOf: (item: Item) => number,
  describe: (item: Item) => Weakness,
): [Weakness[], number] {
  const sorted = items.toSorted((a, b) => amountOf(a) - amountOf(b));
  const most = amountOf(sorted[sorted.length - 1] ?? items[0]);
  const weak = sorted.map(describe).filter(({ isWeak }) => isWeak);
  const below = sorted
    .filter((item) => 2 * amountOf(item) < most)
    .map(describe)
    .filter(({ isWeak }) => !isWeak);
  const listed = [...weak.slice(0, MAX_WEAK), ...below.slice(0, Math.max(0, MIN_LISTED - weak.length))];
  return [listed, Math.max(0, weak.length - MAX_WEAK)];
}

export function strengthOf(report: Report): Strength {
  const searched = new Set(report.targets.filter(({ calls }) => calls > 0).map(({ name }) => name));
  const checked = report.properties.filter(({ target, status }) => searched.has(target) && status !== "broken");
  // One that did its work every time is not weak, however seldom it was drawn.
  const isSound = (handler: HandlerReport): boolean => handler.calls > 0 && workOf(handler) === handler.calls;
  const meantToSucceed = report.handlers.filter((one) => searched.has(one.target) && !one.mustRevert && !isSound(one));
  const [properties, moreProperties] =
    checked.length > 0 ? lowest(checked, ({ checks }) => checks, ofProperty) : [[], 0];
  const [handlers, moreHandlers] = meantToSucceed.length > 0 ? lowest(meantToSucceed, workOf, ofHandler) : [[], 0];
  return { properties, handlers, more: { properties: moreProperties, handlers: moreHandlers } };
}
