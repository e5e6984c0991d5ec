import { seconds, sender, uint } from "../search/toy.ts";

/** A system with shallow and deep bugs, a refusing handler, and a check at the end of each sequence. */
export const bank = {
  sequenceLength: 30,
  handlers: {
    deposit: [
      [seconds, sender, uint("amount", 96)],
      (t, _, who, amount) => t.set(`balance${who}`, t.get(`balance${who}`) + amount),
    ],
    withdraw: [
      [seconds, sender, uint("amount", 96)],
      (t, _, who, amount) => {
        t.require(!t.lt("funds", t.get(`balance${who}`), amount));
        t.set(`balance${who}`, t.get(`balance${who}`) - amount);
        if (t.eq("odd amount", 3n * amount, 3_000_000_021n)) t.fail("odd amount");
      },
    ],
    advance: [
      [seconds, uint("code")],
      (t, _, code) => {
        t.require(t.eq("code", code, (t.get("stage") + 3n) ** 30n));
        t.set("stage", t.get("stage") + 1n);
      },
    ],
  },
  invariant: (t) => t.eq("stage", t.get("stage"), 6n) && t.fail("last stage"),
  finally: (t) => t.get("balance1") > 0n && t.get("balance2") > 0n && t.fail("two creditors"),
};
