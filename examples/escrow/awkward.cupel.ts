/// <reference path="./.cupel/types.d.ts" />
import { equal, MAX_UINT256, range, spec, ZERO_ADDRESS, ZERO_HASH } from "cupel";
import { deploy } from "./deploy.ts";

const description =
  "The EscrowManager's events, and how it treats modules that are contracts and tokens that misbehave.";
const STOCK = 1_000_000n;

export default spec({ name: "awkward", description, calls: 10_000 }, (s) => {
  const { escrow, assetManager, emptyAssetManager, admin, users, assets } = deploy(s);
  const [alice, bob] = users;
  const ticket = assets[2];
  const [type, spareType] = [s.hash("RELAY"), s.hash("SPARE")];
  const spare = s.actor("spare");
  const [relay, stranger] = [s.deploy("Relay", escrow.address), s.deploy("Relay", escrow.address)];
  const coin = s.deploy("FickleCoin");
  const withoutMarket = s.deploy("EscrowManager");
  withoutMarket.initialize(admin, ZERO_ADDRESS);
  escrow.setAdmin(relay.address, true);
  escrow.as(admin).setAssetManager(assetManager.address);
  escrow.as(admin).registerModule(type, relay.address);
  assetManager.as(admin).setAsset(coin.address, "ERC20", true, false);
  coin.setBalance(alice, STOCK);
  coin.as(alice).approve(escrow.address, MAX_UINT256);
  const tickets = relay.createEscrow(1n, alice, ticket.token, ticket.id);
  const coins = relay.createEscrow(1000n, alice, coin.address, 0n);

  const model = s.model({ lastId: coins, reserved: 1000n, left: 1000n });
  const held = () => coin.balanceOf(escrow.address);
  const amounts = { amount: range(1n, 3n) };

  s.invariant("ESAW-01: The last id is that of the newest escrow", () => equal(escrow.lastEscrowId(), model.lastId));
  s.invariant("ESAW-02: Nothing can be swept while the escrows are short of a token", () =>
    equal(escrow.getSweepableAmount("ERC20", coin.address, 0n), held() > model.reserved ? held() - model.reserved : 0n),
  );
  s.invariant("ESAW-03: A token that cannot name an owner has nothing to sweep", () =>
    equal(escrow.getSweepableAmount("ERC721", coin.address, 1n), 0n),
  );
  s.invariant("ESAW-04: Without a marketplace, no module is registered", () =>
    equal(withoutMarket.moduleTypeOf(ZERO_ADDRESS), ZERO_HASH),
  );

  s.handler("administer: Registers and deactivates a module, and swaps the asset manager")
    .from(admin)
    .call(() => {
      escrow.registerModule(spareType, spare);
      escrow.deactivateModule(spareType, spare);
      escrow.setAssetManager(emptyAssetManager);
      escrow.setAssetManager(assetManager.address);
    })
    .onSuccess("ESAW-10: Both changes to the module are announced", (_, { emitted }) => {
      return emitted("ModuleRegistered", spareType, spare) && emitted("ModuleDeactivated", spareType, spare);
    })
    .onSuccess("ESAW-11: The previous manager is announced before the current one", (_, { events }) =>
      equal(events("AssetManagerSet")[0], [assetManager.address, emptyAssetManager]),
    );

  s.handler("createEscrow: A contract opens an escrow")
    .inputs(amounts)
    .call(({ amount }) => relay.createEscrow(amount, alice, coin.address, 0n))
    .guard("TokensTransferFailed", () => coin.frozen())
    .update(({ amount }) => Object.assign(model, { lastId: model.lastId + 1n, reserved: model.reserved + amount }))
    .onSuccess("ESAW-20: The escrow is the contract's", () =>
      equal(escrow.getEscrow(model.lastId).module, relay.address),
    )
    .onSuccess("ESAW-21: It is announced", ({ amount }, { emitted }) =>
      emitted("EscrowCreated", model.lastId, type, alice, amount),
    );

  s.handler("createAsStranger: A contract that is no module is refused by its own name")
    .call(() => stranger.createEscrow(1n, alice, coin.address, 0n))
    .refusedWith("ModuleNotRegistered", () => [stranger.address]);

  s.handler("withdrawAsStranger: So it is when it pays out")
    .call(() => stranger.withdraw(tickets, 1n))
    .refusedWith("ModuleNotAuthorized", () => [stranger.address, type]);

  const payout = (label: string) =>
    s
      .handler(label)
      .inputs(amounts)
      .skipIf(({ amount }) => amount > model.left || amount > held())
      .guard("TokensTransferFailed", () => coin.frozen())
      .update(({ amount }) => Object.assign(model, { left: model.left - amount, reserved: model.reserved - amount }));

  payout("withdraw: A contract pays the depositor back")
    .call(({ amount }) => relay.withdraw(coins, amount))
    .onSuccess("ESAW-30: It is announced", ({ amount }, { emitted }) => emitted("Withdrawn", coins, alice, amount));

  payout("claim: A contract pays a beneficiary")
    .call(({ amount }) => relay.claim(coins, amount, bob))
    .onSuccess("ESAW-31: It is announced", ({ amount }, { emitted }) => emitted("Claimed", coins, bob, amount));

  s.handler("sweep: Sends out a donation")
    .from(admin)
    .inputs(amounts)
    .skipIf(({ amount }) => held() < model.reserved + amount || coin.frozen())
    .call(({ amount }) => escrow.sweep("ERC20", coin.address, 0n, amount, bob))
    .onSuccess("ESAW-32: It is announced", ({ amount }, { emitted }) =>
      emitted("Swept", coin.address, 0n, bob, amount),
    );

  s.handler("askForNoAsset: The surplus of what is no asset is refused")
    .call(() => escrow.getSweepableAmount("NONE", coin.address, 0n))
    .refusedWith("InvalidAssetType", () => [0n]);

  s.handler("reenter: A beneficiary calls back in while it is being paid")
    .inputs({ into: ["CreateEscrow", "Withdraw", "Claim", "Sweep"] })
    .call(({ into }) => relay.claimAndReenter(tickets, into))
    .refusedWith("Reentered");

  s.handler("misbehave: The coin freezes or thaws, and the manager's balance rises or falls")
    .inputs({ frozen: [false, true], change: [-2n, 0n, 3n] })
    .skipIf(({ change }) => held() + change < 0n)
    .call(({ frozen, change }) => {
      coin.setFrozen(frozen);
      coin.setBalance(escrow.address, held() + change);
    });
});
