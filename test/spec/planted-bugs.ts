export interface Bug {
  name: string;
  contract: string;
  spec: string;
  from: string;
  to: string;
  /** The id that must catch it, then others that it also breaks. */
  ids: string[];
  /** The length of the shortest sequence that shows it. */
  steps: number;
}

const bug =
  (contract: string, spec: string) => (name: string, ids: string, steps: number, from: string, to: string) => ({
    name: `${ids.split(" ")[0]}: ${name}`,
    contract,
    spec,
    from,
    to,
    ids: ids.split(" "),
    steps,
  });
const manager = bug("EscrowManager", "authorization");
const market = bug("Marketplace", "marketplace");

const NO_TYPE = "if (moduleType == 0) revert InvalidModuleType();";
const NO_MODULE = "if (module == address(0)) revert InvalidModuleAddress();";
const AUTHORIZE = "_state().isAuthorizedModule[moduleType][module] = true;";
const DEAUTHORIZE = "delete state.isAuthorizedModule[moduleType][module];";
const SET_MANAGER = "_state().assetManager = manager;";
const PAYOUT_GATE = "if (!_state().isAuthorizedModule[escrow.moduleType][msg.sender]) {";
const SWEPT = "emit Swept(token, tokenId, beneficiary, amount);";

// biome-ignore format: one bug to a line
export const bugs: Bug[] = [
  manager("two guards are swapped", "ESAU-12 ESAU-22", 1, `${NO_TYPE}\n        ${NO_MODULE}`, `${NO_MODULE} ${NO_TYPE}`),
  manager("an error's arguments are swapped", "ESAU-12", 2, "ModuleTypeMismatch(current, moduleType)", "ModuleTypeMismatch(moduleType, current)"),
  manager("a module can register twice", "ESAU-13", 2, "revert ModuleAlreadyRegistered(module, moduleType);", "return;"),
  manager("registering does not authorize", "ESAU-10 ESAU-01", 1, AUTHORIZE, ""),
  manager("registering also writes to another module", "ESAU-11", 1, AUTHORIZE, `${AUTHORIZE} _state().isAuthorizedModule[moduleType][address(7)] = true;`),
  manager("registering authorizes for a second type", "ESAU-02 ESAU-11", 1, AUTHORIZE, `${AUTHORIZE} _state().isAuthorizedModule[0][module] = true;`),
  manager("deactivating leaves the mappings out of step", "ESAU-01 ESAU-20", 2, DEAUTHORIZE, ""),
  manager("deactivating clears the asset manager", "ESAU-21", 3, DEAUTHORIZE, `${DEAUTHORIZE} delete state.assetManager;`),
  manager("a module with escrows can be deactivated", "ESAU-23", 4, "state.activeEscrows[module] > 0", "false"),
  manager("an emptied escrow still counts as active", "ESAU-22", 5, "if (escrow.amount == 0) _state().activeEscrows[escrow.module] -= 1;", ""),
  manager("the new asset manager is not stored", "ESAU-30", 1, SET_MANAGER, ""),
  manager("zero gets the wrong error", "ESAU-31", 1, "if (manager == address(0)) revert ZeroAddress();", "if (manager == address(0)) revert ZeroAmount();"),
  manager("setting the manager writes to its slot's neighbour", "ESAU-32", 1, SET_MANAGER, `${SET_MANAGER} _state().entered = true;`),
  manager("the manager can be set only once", "ESAU-33 ESAU-34", 2, SET_MANAGER, `require(_state().assetManager == address(0)); ${SET_MANAGER}`),
  manager("setAssetManager has no gate", "ESAU-72 ESAU-71 ESAU-70", 1, "address manager) external onlyAdmin", "address manager) external"),
  manager("sweep checks its gate too late", "ESAU-70", 1, "onlyAdmin\n        nonReentrant\n    {\n        _requireAsset(assetType, tokenId);", "{ _requireAsset(assetType, tokenId); _swept(assetType, token, tokenId, amount, beneficiary); } function _swept(AssetType assetType, address token, uint256 tokenId, uint256 amount, address beneficiary) private onlyAdmin {"),
  manager("a stranger gets the wrong error from createEscrow", "ESAU-40", 1, "revert ModuleNotRegistered(msg.sender);", "revert ModuleNotRegistered(depositor);"),
  manager("a stranger's createEscrow returns quietly", "ESAU-42", 1, "revert ModuleNotRegistered(msg.sender);", "return 0;"),
  manager("a short deposit is accepted", "ESAU-43", 3, "< heldBefore + amount) revert", "< heldBefore) revert"),
  manager("the id advances twice", "ESAU-44", 3, "id = ++state.lastEscrowId;", "id = state.lastEscrowId += 2;"),
  manager("reserved is not raised", "ESAU-03", 3, "state.reserved[assetType][token][tokenId] += amount;", ""),
  manager("an unknown escrow gets ModuleNotAuthorized", "ESAU-50 ESAU-53", 1, "if (escrow.moduleType == 0) revert EscrowNotFound(id);", ""),
  manager("a module of any type can pay out", "ESAU-52 ESAU-51 ESAU-50", 5, PAYOUT_GATE, "if (_state().moduleTypeOf[msg.sender] == 0) {"),
  manager("only an escrow's creator can pay it out", "ESAU-53", 5, PAYOUT_GATE, "if (escrow.module != msg.sender) {"),
  manager("a claim pays the depositor", "ESAU-56", 4, "_pay(escrow, amount, beneficiary);", "_pay(escrow, amount, escrow.depositor);"),
  manager("a sweep may pass the surplus", "ESAU-60", 4, "if (amount > surplus) revert", "if (amount > _held(assetType, token, tokenId)) revert"),
  manager("a sweep writes to the escrows", "ESAU-61", 2, SWEPT, `${SWEPT} _state().escrows[amount].tokenId = 9;`),
  market("an offer forgets its escrow", "ESCR-10 ESCR-11 ESCR-02", 1, "Offer(msg.sender, false, escrowId,", "Offer(msg.sender, false, 0,"),
  market("an offer of one unit is refused", "OFER-13", 1, "uint256 escrowId =", "require(total > 1); uint256 escrowId ="),
  market("cancelling keeps the units", "ESCR-12", 2, "if (offer.available > 0) _returnAvailable(offer);", ""),
  market("a paid deal goes to the seller", "ESCR-13", 4, "deal.amount, deal.buyer);", "deal.amount, offer.seller);"),
  market("what came back is never withdrawn", "ESCR-14 ESCR-02", 8, "revert NothingToWithdraw();\n        _returnAvailable(offer);", "revert NothingToWithdraw(); offer.available = 0;"),
  market("an unpaid deal is paid out too", "ESCR-15 ESCR-02", 6, "offer.available += deal.amount;", "offer.available += deal.amount; escrowManager.withdraw(offer.escrowId, deal.amount);"),
];
