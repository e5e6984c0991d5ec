import { range, spec } from "cupel";

export default spec("token", (s) => {
  const holders = [s.deployer, ...s.actors("alice", "bob")];
  // FaultyBalanceToken breaks TOK-1 and TOK-2, and FaultyAllowanceToken breaks the Solidity assertion.
  const token = s.deploy("Token");
  const amount = range(0n, 10n ** 21n);

  s.handler("mint")
    .inputs({ to: holders, amount })
    .call(({ to, amount }) => token.mint(to, amount));
  s.handler("transfer")
    .inputs({ to: holders, amount })
    .call(({ to, amount }) => token.transfer(to, amount))
    .mayRevert();
  s.handler("approve")
    .inputs({ spender: holders, amount })
    .call(({ spender, amount }) => token.approve(spender, amount));
  s.handler("transferFrom")
    .inputs({ from: holders, to: holders, amount })
    .call(({ from, to, amount }) => token.transferFrom(from, to, amount))
    .mayRevert();

  s.assertion(
    "TOK-1: Each transfer moves its amount",
    (tx) =>
      tx.callsTo(token.transfer).every(({ caller, args: [to, amount], delta }) => {
        const moved = caller === to ? 0n : amount;
        return delta(() => token.balanceOf(caller)) === -moved && delta(() => token.balanceOf(to)) === moved;
      }),
    { on: [token.transfer] },
  );

  s.assertion("TOK-2: Every change of a balance is explained by events", (tx) =>
    tx.changesTo(token.storage.balanceOf).every(({ path: [holder], before, after }) => {
      let expected = before as bigint;
      for (const [from, to, amount] of tx.events("Transfer", token)) {
        if (from === holder) expected -= amount;
        if (to === holder) expected += amount;
      }
      return after === expected;
    }),
  );

  s.attach("AllowanceAssertion", token);
});
