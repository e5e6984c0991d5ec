/// <reference path="./.cupel/types.d.ts" />
import { type Address, equal, type Hex, range, spec, ZERO_ADDRESS, ZERO_HASH } from "cupel";
import { type Asset, deploy } from "./deploy.ts";

type Pair = { type: Hex; module: Address };
type Escrow = Pair & { asset: Asset; left: bigint; depositor: Address };
const description = "Who may register modules with the EscrowManager, open escrows, pay them out and sweep the rest.";

export default spec({ name: "authorization", description, calls: 200_000 }, (s) => {
  const { escrow, assetManager, emptyAssetManager, admin, users, assets, flawed, tokenStorage } = deploy(s);
  const { storage } = escrow;
  const modules = s.actors("moduleA", "moduleB", "moduleC", "moduleD");
  const types = [s.hash("TYPE_A"), s.hash("TYPE_B"), s.hash("TYPE_C")];
  const pairs = { type: [...types, ZERO_HASH], module: [...modules, ZERO_ADDRESS] };
  const people = [...users, ZERO_ADDRESS];

  // What the contract should have recorded. Expectations come from here.
  const model = s.model({
    assetManager: ZERO_ADDRESS,
    types: new Map<Address, Hex>(),
    escrows: [] as Escrow[],
    surplus: new Map<Asset, bigint>(),
  });
  const typeOf = (module: Address) => model.types.get(module) ?? ZERO_HASH;
  const hasOtherType = (module: Address, type: Hex) => model.types.has(module) && typeOf(module) !== type;
  const activeOf = (module: Address) => BigInt(model.escrows.filter((e) => e.module === module && e.left > 0n).length);
  const escrowOf = (id: bigint) => model.escrows[Number(id) - 1];
  const payersOf = (id: bigint) => modules.filter((module) => !escrowOf(id) || typeOf(module) === escrowOf(id).type);
  const surplusOf = (asset: Asset) => model.surplus.get(asset) ?? 0n;

  const pairStorage = (p: Pair) => [storage.moduleTypeOf(p.module), storage.isAuthorizedModule(p.type, p.module)];
  const pairOnChain = (p: Pair) => [escrow.moduleTypeOf(p.module), escrow.isAuthorizedModule(p.type, p.module)];
  const adminGate = {
    rightError: "ESAU-70: A caller who is no admin gets Unauthorized",
    noChange: "ESAU-71: A caller who is no admin changes nothing",
    mustRevert: "ESAU-72: A caller who is no admin is refused",
  };

  s.invariant("ESAU-01: A module is authorized for a type if, and only if, that is its type", () =>
    modules.every((m) => types.every((t) => escrow.isAuthorizedModule(t, m) === (escrow.moduleTypeOf(m) === t))),
  );
  s.invariant("ESAU-02: No module is authorized for two types", () =>
    modules.every((module) => pairs.type.filter((type) => escrow.isAuthorizedModule(type, module)).length <= 1),
  );
  s.invariant("ESAU-03: What can be swept is what was donated and is still there", () =>
    assets.every((asset) => equal(escrow.getSweepableAmount(asset.kind, asset.token, asset.id), surplusOf(asset))),
  );

  // A guard returns false if it passes, and otherwise its error's arguments. only() also tests every other actor.
  s.handler("registerModule: Gives a module a type")
    .inputs(pairs)
    .only(admin, "Unauthorized", adminGate)
    .call(({ type, module }) => escrow.registerModule(type, module))
    .guard("InvalidModuleType", ({ type }) => type === ZERO_HASH)
    .guard("InvalidModuleAddress", ({ module }) => module === ZERO_ADDRESS)
    .guard("ModuleTypeMismatch", ({ type, module }) => hasOtherType(module, type) && [typeOf(module), type])
    .guard("ModuleAlreadyRegistered", ({ type, module }) => typeOf(module) === type && [module, type])
    .ids({ rightError: "ESAU-12: Guards fail in order", mustRevert: "ESAU-13: Only a valid, new pair is accepted" })
    .update(({ type, module }) => model.types.set(module, type))
    .changes("ESAU-11: Nothing but that pair changes", pairStorage)
    .onSuccess("ESAU-10: Both mappings hold the pair", (pair) => equal(pairOnChain(pair), [pair.type, true]));

  s.handler("deactivateModule: Takes a module's type away")
    .inputs(pairs)
    .only(admin, "Unauthorized", adminGate)
    .call(({ type, module }) => escrow.deactivateModule(type, module))
    .guard("InvalidModuleType", ({ type }) => type === ZERO_HASH)
    .guard("InvalidModuleAddress", ({ module }) => module === ZERO_ADDRESS)
    .guard("ModuleNotRegistered", ({ module }) => !model.types.has(module) && [module])
    .guard("ModuleTypeMismatch", ({ type, module }) => hasOtherType(module, type) && [typeOf(module), type])
    .guard("ModuleHasActiveEscrows", ({ module }) => activeOf(module) > 0n && [module, activeOf(module)])
    .ids({ rightError: "ESAU-22: Guards fail in order", mustRevert: "ESAU-23: Only an idle, known pair is accepted" })
    .update(({ module }) => model.types.delete(module))
    .changes("ESAU-21: Nothing but that pair changes", pairStorage)
    .onSuccess("ESAU-20: Both mappings drop the pair", (pair) => equal(pairOnChain(pair), [ZERO_HASH, false]));

  s.handler("setAssetManager: Changes the list of assets")
    .inputs({ manager: [assetManager.address, emptyAssetManager, ZERO_ADDRESS] })
    .only(admin, "Unauthorized", adminGate)
    .call(({ manager }) => escrow.setAssetManager(manager))
    .guard("ZeroAddress", ({ manager }) => manager === ZERO_ADDRESS)
    .ids({ rightError: "ESAU-31: Zero gets ZeroAddress", mustSucceed: "ESAU-33: Any other address is accepted" })
    .update(({ manager }) => Object.assign(model, { assetManager: manager }))
    .changes("ESAU-32: Nothing but the manager changes", () => [storage.assetManager])
    .onSuccess("ESAU-30: The new manager is stored", ({ manager }) => equal(escrow.assetManager(), manager));

  s.handler("restoreAssetManager: Brings the real list back")
    .from(admin)
    .skipIf(() => model.assetManager !== emptyAssetManager)
    .call(() => escrow.setAssetManager(assetManager.address))
    .ids({ mustSucceed: "ESAU-34: The real manager can be restored" })
    .update(() => Object.assign(model, { assetManager: assetManager.address }));

  s.handler("createEscrow: Takes a deposit for a module")
    .inputs({ asset: [...assets, ...Object.values(flawed)], amount: range(0n, 3n), depositor: people })
    .only(() => [...model.types.keys()], "ModuleNotRegistered", {
      args: ({ caller }) => [caller],
      rightError: "ESAU-40: A caller who is no module gets ModuleNotRegistered",
      noChange: "ESAU-41: A caller who is no module changes nothing",
      mustRevert: "ESAU-42: A caller who is no module is refused",
    })
    .weight(3)
    .call(({ asset, amount, depositor }) => escrow.createEscrow(amount, depositor, asset.token, asset.id))
    .guard("ZeroAmount", ({ amount }) => amount === 0n)
    .guard("InvalidDepositor", ({ depositor }) => depositor === ZERO_ADDRESS)
    .guard("InvalidTokenAddress", ({ asset }) => asset.token === ZERO_ADDRESS)
    .guard("AssetManagerNotSet", () => model.assetManager === ZERO_ADDRESS)
    .guard("AssetNotSupported", ({ asset }) => model.assetManager === emptyAssetManager && [asset.token, asset.id])
    .guard("TokenIdNotSupported", ({ asset }) => asset === flawed.unlistedBond && [asset.token, asset.id])
    .guard("InvalidTokenId", ({ asset }) => asset === flawed.coinWithId && [asset.id])
    .guard("InvalidAmountForERC721", ({ asset, amount }) => asset.kind === "ERC721" && amount !== 1n && [amount])
    .guard("NotOwner", ({ asset, depositor }) => asset.kind === "ERC721" && asset.balanceOf(depositor) === 0n)
    .guard("DepositAmountMismatch", ({ asset }) => asset === flawed.taxedCoin)
    .ids({ rightError: "ESAU-43: A module's guards fail in order, and nothing else stops it" })
    .update(({ asset, amount, depositor, caller }) =>
      model.escrows.push({ asset, left: amount, depositor, module: caller, type: typeOf(caller) }),
    )
    .onSuccess("ESAU-44: Ids count up from 1", (_, { result }) => equal(result, BigInt(model.escrows.length)));

  // The rules that withdraw and claim share. Any module of an escrow's type may pay it out.
  const payout = (label: string) =>
    s
      .handler(label)
      .inputs({ id: () => range(0n, BigInt(model.escrows.length) + 1n), amount: range(0n, 3n) })
      .guard("EscrowNotFound", ({ id }) => !escrowOf(id) && [id])
      .only(({ id }) => payersOf(id), "ModuleNotAuthorized", {
        args: ({ id, caller }) => [caller, escrowOf(id).type],
        rightError: "ESAU-50: An outsider gets EscrowNotFound, or else ModuleNotAuthorized",
        noChange: "ESAU-51: An outsider changes nothing",
        mustRevert: "ESAU-52: An outsider is refused",
      })
      .guard("ZeroAmount", ({ amount }) => amount === 0n)
      .guard("InsufficientBalance", ({ id, amount }) => amount > escrowOf(id).left)
      .ids({ rightError: "ESAU-53: A payout's guards fail in order, and nothing else stops it" })
      .update(({ id, amount }) => Object.assign(escrowOf(id), { left: escrowOf(id).left - amount }))
      .onSuccess("ESAU-54: The escrow keeps the rest", ({ id }) =>
        equal(escrow.getEscrow(id).amount, escrowOf(id).left),
      );

  payout("withdraw: Pays the depositor back")
    .call(({ id, amount }) => escrow.withdraw(id, amount))
    .onSuccess("ESAU-55: The depositor gets the amount", ({ id, amount }, { delta }) => {
      return delta(() => escrowOf(id).asset.balanceOf(escrowOf(id).depositor)) === amount;
    });

  payout("claim: Pays a beneficiary")
    .inputs({ to: people })
    .call(({ id, amount, to }) => escrow.claim(id, amount, to))
    .guard("InvalidBeneficiary", ({ to }) => to === ZERO_ADDRESS)
    .onSuccess("ESAU-56: The beneficiary gets the amount", ({ id, amount, to }, { delta }) => {
      return delta(() => escrowOf(id).asset.balanceOf(to)) === amount;
    });

  s.handler("donate: Sends tokens that belong to no escrow")
    .from(users)
    .inputs({ asset: assets, amount: [1n, 2n] })
    .skipIf(({ asset, amount, caller }) => asset.balanceOf(caller) < amount)
    .call(({ asset, amount, caller }) => asset.send(caller, escrow.address, amount))
    .update(({ asset, amount }) => model.surplus.set(asset, surplusOf(asset) + amount));

  s.handler("sweep: Sends out what belongs to no escrow")
    .inputs({ asset: [...assets, flawed.noKind, flawed.coinWithId], amount: range(0n, 3n), to: people })
    .only(admin, "Unauthorized", adminGate)
    .call(({ asset, amount, to }) => escrow.sweep(asset.kind, asset.token, asset.id, amount, to))
    .guard("InvalidAssetType", ({ asset }) => asset.kind === "NONE" && [0n])
    .guard("InvalidTokenId", ({ asset }) => asset === flawed.coinWithId && [asset.id])
    .guard("InvalidSweepAmount", ({ amount }) => amount === 0n)
    .guard("InvalidBeneficiary", ({ to }) => to === ZERO_ADDRESS)
    .guard("InvalidERC721Amount", ({ asset, amount }) => asset.kind === "ERC721" && amount !== 1n && [amount])
    .guard("SweepExceedsSurplus", ({ asset, amount }) => amount > surplusOf(asset) && [amount, surplusOf(asset)])
    .ids({ rightError: "ESAU-60: Guards fail in order, and nothing else stops a sweep" })
    .update(({ asset, amount }) => model.surplus.set(asset, surplusOf(asset) - amount))
    .changes("ESAU-61: Nothing but the tokens changes", () => tokenStorage)
    .onSuccess("ESAU-62: The beneficiary gets the amount", ({ asset, amount, to }, { delta }) => {
      return delta(() => asset.balanceOf(to)) === amount;
    });
});
