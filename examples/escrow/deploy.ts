/** The system that the specs test: two managers behind beacon proxies, a marketplace, and tokens of four kinds. */

import { type Address, MAX_UINT256, type SpecBuilder, ZERO_ADDRESS } from "cupel";

export interface Asset {
  name: string;
  kind: "NONE" | "ERC20" | "ERC721" | "ERC1155" | "ERC6909";
  token: Address;
  id: bigint;
  balanceOf(holder: Address): bigint;
  /** A plain transfer, from the handler's caller. */
  send(from: Address, to: Address, amount: bigint): unknown;
}

const FUNDS = 10_000n;

export function deploy(s: SpecBuilder) {
  const admin = s.actor("admin");
  const users = s.actors("alice", "bob", "carol");
  const proxyOf = (implementation: Address) =>
    s.deploy("BeaconProxy", s.deploy("Beacon", implementation).address).address;

  const escrow = s.at("EscrowManager", proxyOf(s.deploy("EscrowManager").address));
  const assetManager = s.at("AssetManager", proxyOf(s.deploy("AssetManager").address));
  const market = s.deploy("Marketplace", escrow.address, admin);
  escrow.initialize(s.deployer, market.address);
  escrow.setAdmin(admin, true);
  assetManager.initialize(s.deployer);
  assetManager.setAdmin(admin, true);

  const [coin, taxedCoin] = [s.deploy("Coin", 0n), s.deploy("Coin", 1n)];
  s.label("TaxedCoin", taxedCoin.address);
  const [deed, ticket, bond] = [s.deploy("Deed"), s.deploy("Ticket"), s.deploy("Bond")];
  for (const user of users) {
    for (const erc20 of [coin, taxedCoin]) {
      erc20.mint(user, FUNDS);
      erc20.as(user).approve(escrow.address, MAX_UINT256);
    }
    ticket.mint(user, 7n, FUNDS);
    ticket.as(user).setApprovalForAll(escrow.address, true);
    deed.as(user).setApprovalForAll(escrow.address, true);
    bond.mint(user, 7n, FUNDS);
    bond.as(user).setOperator(escrow.address, true);
  }
  deed.mint(users[0], 1n);

  const list = assetManager.as(admin);
  list.setAsset(coin.address, "ERC20", true, false);
  list.setAsset(taxedCoin.address, "ERC20", true, false);
  list.setAsset(deed.address, "ERC721", true, false);
  list.setAsset(ticket.address, "ERC1155", true, false);
  list.setAsset(bond.address, "ERC6909", true, true);
  list.setAssetTokenId(bond.address, 7n, true);

  const erc20: Asset = {
    name: "coin",
    kind: "ERC20",
    token: coin.address,
    id: 0n,
    balanceOf: (holder) => coin.balanceOf(holder),
    send: (_, to, amount) => coin.transfer(to, amount),
  };
  const erc721: Asset = {
    name: "deed",
    kind: "ERC721",
    token: deed.address,
    id: 1n,
    balanceOf: (holder) => (deed.ownerOf(1n) === holder ? 1n : 0n),
    send: (from, to) => deed.safeTransferFrom(from, to, 1n),
  };
  const erc1155: Asset = {
    name: "ticket",
    kind: "ERC1155",
    token: ticket.address,
    id: 7n,
    balanceOf: (holder) => ticket.balanceOf(holder, 7n),
    send: (from, to, amount) => ticket.safeTransferFrom(from, to, 7n, amount, "0x"),
  };
  const erc6909: Asset = {
    name: "bond",
    kind: "ERC6909",
    token: bond.address,
    id: 7n,
    balanceOf: (holder) => bond.balanceOf(holder, 7n),
    send: (from, to, amount) => bond.transferFrom(from, to, 7n, amount),
  };
  /** Each is wrong in one way. */
  const flawed = {
    noKind: { ...erc20, name: "noKind", kind: "NONE", token: ZERO_ADDRESS },
    coinWithId: { ...erc20, name: "coinWithId", id: 5n },
    unlistedBond: { ...erc6909, name: "unlistedBond", id: 8n },
    taxedCoin: { ...erc20, name: "taxedCoin", token: taxedCoin.address },
  } satisfies Record<string, Asset>;

  return {
    escrow,
    assetManager,
    emptyAssetManager: s.label("emptyAssetManager", s.deploy("AssetManager").address),
    market,
    admin,
    users,
    assets: [erc20, erc721, erc1155, erc6909],
    bond: erc6909,
    flawed,
    tokenStorage: [coin.storage, deed.storage, ticket.storage, bond.storage],
  };
}
