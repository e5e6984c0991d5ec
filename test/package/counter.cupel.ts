import { range, spec } from "cupel";

export default spec("counter", (s) => {
  const counter = s.deploy("Counter");
  s.actor("alice");
  s.handler("add")
    .inputs({ amount: range(0n, 255n) })
    .call(({ amount }) => counter.add(amount));
  s.invariant("SMALL: the count stays small", () => counter.count() < 600n);
});
