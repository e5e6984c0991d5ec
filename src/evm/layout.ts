/**
 * The map of the engine's memory. The kernel, the generated code and the TypeScript side all read this file, so it
 * keeps to what AssemblyScript and TypeScript have in common. A word is 32 bytes, least significant first. Byte
 * strings lie back to front and are named by their end, so that a word inside one needs no byte swap.
 */

export const WORD = 32;
const KIB = 1024;
const MIB = 1024 * KIB;

// Fields of a frame. The running frame is at FRAME; those that wait for it are copied to SAVED_FRAMES.
export const FRAME_VALUE = 0;
/** Gas left, not yet charged for memory: that cost depends only on the final size, so it is taken when observed. */
export const FRAME_GAS = 32;
export const FRAME_GAS_LIMIT = 40;
export const FRAME_REFUND = 48;
export const FRAME_MEMORY_LIMIT = 56;
export const FRAME_MEMORY_END = 64;
export const FRAME_MEMORY_SIZE = 68;
export const FRAME_INPUT_END = 72;
export const FRAME_INPUT_SIZE = 76;
export const FRAME_STACK_BASE = 80;
export const FRAME_STACK_TOP = 84;
export const FRAME_PC = 88;
export const FRAME_CODE = 92;
export const FRAME_CODE_END = 96;
export const FRAME_CODE_SIZE = 100;
export const FRAME_SITES = 104;
export const FRAME_EXTENT = 108;
export const FRAME_EDGE_BASE = 112;
export const FRAME_ACCOUNT = 116;
export const FRAME_CODE_ACCOUNT = 120;
export const FRAME_CALLER = 124;
export const FRAME_ORIGIN = 128;
export const FRAME_KIND = 132;
export const FRAME_DEPTH = 136;
export const FRAME_STATIC = 140;
export const FRAME_JOURNAL = 144;
export const FRAME_WARM = 148;
export const FRAME_LOGS = 152;
export const FRAME_RECORD = 156;
export const FRAME_OUTPUT_OFFSET = 160;
export const FRAME_OUTPUT_SIZE = 164;
/** Left in FRAME_OUTPUT_SIZE by a getter: its output is the slot that it loaded last, which decided nothing. */
export const RETURNS_LAST_SLOT = -1;
export const FRAME_PRANK_FLAGS = 168;
export const FRAME_PRANK_SENDER = 172;
export const FRAME_PRANK_ORIGIN = 176;
export const FRAME_LAST_EDGE = 180;
/** The stack base as traces see it. It is 0 in deep frames, which sends every trace back to the interpreter. */
export const FRAME_TRACE_BASE = 184;
/** Two bytes each. The low bits of the last JUMP's pc also ride above the edge in FRAME_LAST_EDGE. */
export const FRAME_CHILD_FAILED = 188;
export const FRAME_LAST_JUMP = 190;
export const FRAME_BYTES = 192;

export const PRANK_SET = 1;
export const PRANK_LASTING = 2;
export const PRANK_DELEGATE = 4;
export const PRANK_USED = 8;

// A cell holds a key, then one journalled word. An account is three cells in a row: balance, nonce and code.
export const CELL_VALUE = 32;
export const CELL_OWNER = 64;
export const CELL_NEXT = 68;
export const CELL_WARM_IN = 72;
export const CELL_WRITTEN_IN = 76;
export const CELL_WATCHERS = 80;
export const CELL_KIND = 84;
export const CELL_LAST_WRITE = 88;
export const CELL_VISIT = 92;
export const CELL_ORIGINAL = 96;
export const CELL_BYTES = 128;
export const ACCOUNT_NONCE = CELL_BYTES;
export const ACCOUNT_CODE = 2 * CELL_BYTES;
// The code cell has no key of its own, which leaves room for facts that are not journalled.
export const ACCOUNT_FLAGS = ACCOUNT_CODE;
export const ACCOUNT_CREATED_IN = ACCOUNT_CODE + 4;
export const ACCOUNT_SHORTCUT = ACCOUNT_CODE + 8;
// Journalled flags, in the upper limbs of the nonce.
export const NONCE_HAS_STORAGE = 8;
export const NONCE_DESTROYED = 16;

export const ACCOUNT_HOSTED = 1;
export const ACCOUNT_TRANSPARENT = 2;
export const ACCOUNT_PRECOMPILE = 4;
export const ACCOUNT_IDENTITY = 8;
export const ACCOUNT_REMOTE_STORAGE = 16;

export const KIND_STORAGE = 0;
export const KIND_BALANCE = 1;
export const KIND_NONCE = 2;
export const KIND_CODE = 3;
export const KIND_ENVIRONMENT = 4;
export const KIND_TRANSIENT = 5;

export const WRITE_CELL = 0;
/** For storage, this names the instruction that stored. For code, it says whether this write allocated the code. */
export const WRITE_SITE = 4;
/** The end of the cells that existed when the write was made. */
export const WRITE_REACH = 8;
export const WRITE_BEFORE = 16;
export const WRITE_AFTER = 48;
export const WRITE_BYTES = 80;

// A code record is this header, zeros for reading past the end, and the bytes.
export const CODE_HASH = 0;
export const CODE_HASHED = 32;
export const CODE_SIZE = 36;
export const CODE_TEMPLATE = 40;
export const CODE_TEMPLATE_ERA = 44;
export const CODE_START = 48 + 64;

// A template is what codes that differ only in immutables and trailing data share.
export const TEMPLATE_HASH = 0;
export const TEMPLATE_NEXT = 8;
export const TEMPLATE_EXTENT = 12;
export const TEMPLATE_EDGE_BASE = 16;
export const TEMPLATE_CODE_END = 20;
export const TEMPLATE_MASK_END = 24;
export const TEMPLATE_CLOSED = 32;
/** The template that was made before this one, or 0. */
export const TEMPLATE_OLDER = 36;
/** The header is followed by the sites. */
export const TEMPLATE_HEADER = 48;

// One site for each byte of a template. Entry and heat exist once for each compiled variant, four bytes apart.
export const SITE_ENTRY = 0;
export const SITE_HEAT = 8;
export const SITE_BYTES = 16;
export const SITE_VARIANT_STRIDE = 4;
/** Next to the heat: how often the interpreter saw this JUMPI fall through (first variant) and jump (second). */
export const SITE_BRANCH_COUNT = 10;
export const SITE_JUMPDEST = 1;
/** The instruction's result decides a branch although it is no comparison, or it is a GAS that no call takes at once. */
export const SITE_TEST = 2;
/** Codes of this template differ in what it pushes. */
export const SITE_VARIES = 4;
/** The entry's upper bits index the variant's function table, where 0 is the interpreter. */
export const SITE_INDEX_SHIFT = 8;

export const VARIANT_PLAIN = 0;
export const VARIANT_COMPARING = 1;
export const VARIANT_STEPPING = 2;

// Generated code hands over to the kernel with an opcode, or with one of these.
export const ACTION_HALT = 0x100;
export const ACTION_BAD_JUMP = 0x101;
export const ACTION_COMPILE = 0x102;
export const ACTION_UNDEFINED = 0x103;
export const ACTION_BAD_STACK = 0x104;
export const ACTION_STOP_COMPARING = 0x105;

// What a trace is told when it opens a call.
export const CALL_IS_OVER = 0;
export const CALL_HAS_CODE = 1;
export const CALLER_HALTS = 2;

// Frame kinds are their opcodes.
export const CREATE = 0xf0;
export const CALL = 0xf1;
export const CALLCODE = 0xf2;
export const DELEGATECALL = 0xf4;
export const CREATE2 = 0xf5;
export const STATICCALL = 0xfa;

export const SUCCESS = 0;
export const REVERT = 1;
export const OUT_OF_GAS = 2;
export const INVALID = 3;
export const UNDEFINED_OPCODE = 4;
export const FAULT = 5;

export const WARM_COST = 100;
export const COLD_SLOT_SURCHARGE = 2000;
export const COLD_ACCOUNT_SURCHARGE = 2500;

export const COMPARE_BRANCH = 0;
export const COMPARE_EQUAL = 1;
export const COMPARE_LESS = 2;
export const COMPARE_SIGNED_LESS = 3;
// An entry of the log is a site, a kind and two words. There is room for one more than the limit, which is scratch.
export const COMPARISON_KIND = 4;
export const COMPARISON_OPERANDS = 8;
export const COMPARISON_BYTES = COMPARISON_OPERANDS + 2 * WORD;
export const COMPARISON_LIMIT = 8192;

export const SHORTCUT_IGNORE = 1;
export const SHORTCUT_TRUE = 2;
export const SHORTCUT_FALSE = 3;
export const SHORTCUT_STOP_PRANK = 4;
export const SHORTCUT_WARP = 5;
export const SHORTCUT_ROLL = 6;
export const SHORTCUT_DEAL = 7;
/** PRANK_LASTING is added to it for `startPrank`, and 1 if the prank has an origin. */
export const SHORTCUT_PRANK = 8;
export const SHORTCUT_NEAR = 12;
export const SHORTCUT_SIGNED_NEAR = 13;
export const SHORTCUT_SAME_BYTES = 14;
export const SHORTCUT_SAME_WORDS = 15;
/** The ORDER bits of the relations that pass are added to it. */
export const SHORTCUT_ORDER = 16;
export const ORDER_LESS = 1;
export const ORDER_EQUAL = 2;
export const ORDER_GREATER = 4;
export const ORDER_SIGNED = 8;

export const LOG_ACCOUNT = 0;
export const LOG_TOPIC_COUNT = 4;
export const LOG_DATA_SIZE = 8;
export const LOG_REVERTED = 12;
export const LOG_BYTES = 16;
export const LOG_SITE = 20;
/** The topics are followed by the data. */
export const LOG_TOPICS = 24;

// A recorded frame. Its input follows it; `NEXT` is the frame that was entered next.
export const RECORD_VALUE = 0;
export const RECORD_CALLER = 32;
export const RECORD_ADDRESS = 64;
export const RECORD_CODE_ADDRESS = 96;
export const RECORD_GAS = 128;
export const RECORD_GAS_USED = 136;
export const RECORD_KIND = 144;
export const RECORD_DEPTH = 148;
export const RECORD_STATIC = 152;
export const RECORD_STATUS = 156;
export const RECORD_INDEX = 160;
export const RECORD_PARENT = 164;
export const RECORD_NEXT = 168;
export const RECORD_INPUT_SIZE = 172;
export const RECORD_OUTPUT_END = 176;
export const RECORD_OUTPUT_SIZE = 180;
export const RECORD_BEFORE = 184;
export const RECORD_AFTER = 188;
export const RECORD_FIRST_LOG = 192;
export const RECORD_END_LOG = 196;
export const RECORD_BYTES = 200;

// A preimage is its hash, its size and its bytes.
export const PREIMAGE_SIZE = 32;
export const PREIMAGE_START = 40;
export const PREIMAGE_LIMIT = 1024;

// Bits of OPTIONS.
export const RECORD_FRAMES = 1;
export const RECORD_PREIMAGES = 2;
export const RECORD_COMPARISONS = 4;
export const OBSERVE_ENTER = 8;
export const OBSERVE_EXIT = 16;
export const OBSERVE_LOG = 32;
export const OBSERVE_STORAGE = 64;
export const PRANKS_OUTLIVE_FRAMES = 128;
export const ISOLATE_CALLS = 256;
export const HAS_SOURCE = 512;
export const INSPECTING = 1024;
export const ENVIRONMENT_OUTLIVES_FRAMES = 2048;
export const ENVIRONMENT_OUTLIVES_TRANSACTIONS = 4096;
export const PRANKSTER_PAYS = 8192;
export const RECORD_ACCESSES = 16384;
export const PARTITIONED = 1 << 20;
export const OBSERVE_INSTRUCTIONS = 1 << 21;
/** No feature is noted. */
export const QUIET = 1 << 22;

// Bits of HARDFORK_CHANGES. `hardforks.ts` says which hardfork brought each.
export const HAS_BASE_FEE = 1;
export const HAS_SMALLER_REFUNDS = 2;
export const HAS_RESERVED_CODE_PREFIX = 4;
export const HAS_WARM_COINBASE = 8;
export const HAS_PUSH0 = 16;
export const HAS_METERED_CREATION_CODE = 32;
export const HAS_TRANSIENT_STORAGE = 64;
export const HAS_BLOBS = 128;
export const HAS_MEMORY_COPY = 256;
export const HAS_ONLY_NEW_CONTRACTS_DIE = 512;
export const HAS_CALLDATA_FLOOR = 1024;
export const HAS_DELEGATIONS = 2048;
export const HAS_LEADING_ZEROS = 4096;

// The engine's own limits. Passing one is an error, and never an outcome of the transaction.
export const LIMIT_CELLS = 0;
export const LIMIT_JOURNAL = 1;
export const LIMIT_CODES = 2;
export const LIMIT_TEMPLATES = 3;
export const LIMIT_DELTA = 4;
export const LIMIT_SHORTCUTS = 5;
export const LIMIT_LOGS = 6;
export const LIMIT_ACCESSES = 7;
export const LIMIT_CODE_SIZE = 8;
export const LIMIT_REBUILT_FORKED_CONTRACT = 9;
export const ANSWER_SWITCHES = 32768;

// Bits of SIGNALS, which describe the last transaction.
export const SAW_FLAGGED_LOG = 1;
export const SAW_PANIC = 2;
export const CHANGED_CODE = 4;
export const CALLED_HOST = 8;
export const ABORTING = 16;
export const SAW_FLAGGED_REVERT = 32;
export const DROPPED_RECORDS = 64;

// Bits of a request.
export const REQUEST_STATIC = 1;
export const REQUEST_ISOLATED = 2;
export const REQUEST_FORCED_ADDRESS = 4;
export const REQUEST_MINT = 8;
export const REQUEST_DROP_WRITES = 16;
export const REQUEST_ACCESS_LIST = 32;
export const REQUEST_ORIGIN = 64;
export const REQUEST_CONTINUE = 128;

// Fixed places. The kernel's own constants lie below them.
export const FRAME = 64 * KIB;
/** Four words through which operands and results pass. */
export const OPERANDS = FRAME + FRAME_BYTES;
export const CALL_ADDRESS = OPERANDS + 4 * WORD;
export const CALL_VALUE = CALL_ADDRESS + WORD;
export const CALL_SALT = CALL_VALUE + WORD;
export const CALL_GAS = CALL_SALT + WORD;
export const CALL_INPUT_END = CALL_GAS + 8;
export const CALL_INPUT_SIZE = CALL_INPUT_END + 4;
export const REFUND = CALL_INPUT_SIZE + 4;
export const GAS_USED = REFUND + 8;
export const RETURN_SIZE = GAS_USED + 8;
export const HALT_STATUS = RETURN_SIZE + 4;
export const OPTIONS = HALT_STATUS + 4;
export const SIGNALS = OPTIONS + 4;
export const VARIANT = SIGNALS + 4;
export const TRANSACTION = VARIANT + 4;
export const JOURNAL_TOP = TRANSACTION + 4;
/** Watchers have heard of every write below this. */
export const JOURNAL_SETTLED = JOURNAL_TOP + 4;
/** The latest snapshot. A store is never merged into an entry below it. */
export const JOURNAL_HELD = JOURNAL_SETTLED + 4;
export const CELLS_TOP = JOURNAL_HELD + 4;
export const ACTIVE_WATCHES = CELLS_TOP + 4;
export const STALE_WATCHES = ACTIVE_WATCHES + 4;
export const FRESH_COUNT = STALE_WATCHES + 4;
export const COMPARISON_COUNT = FRESH_COUNT + 4;
export const LOGS_TOP = COMPARISON_COUNT + 4;
export const LOG_COUNT = LOGS_TOP + 4;
export const RECORDS_TOP = LOG_COUNT + 4;
export const PREIMAGES_TOP = RECORDS_TOP + 4;
/** Blocks that the interpreter may still run before the compiler is asked to look. */
export const INTERPRETER_FUEL = PREIMAGES_TOP + 4;
/** A block that has run more often than this is hot. */
export const HOT_HEAT = INTERPRETER_FUEL + 4;
export const CODE_SIZE_LIMIT = HOT_HEAT + 4;
export const FAILURE_SITE = CODE_SIZE_LIMIT + 4;
export const CREATED_ACCOUNT = FAILURE_SITE + 4;
export const FLAGGED_TOPIC_COUNT = CREATED_ACCOUNT + 4;
export const FLAGGED_REVERT = FLAGGED_TOPIC_COUNT + 4;
/** Templates and compiled code are to be dropped, which has to wait until no frame is running. */
export const TEMPLATES_ARE_DUE = FLAGGED_REVERT + 4;
/** Remembered static calls are not to be trusted. They are dropped before the next transaction. */
export const VIEWS_ARE_DUE = TEMPLATES_ARE_DUE + 4;
/** A bit for each depth whose static call may be remembered. */
export const OPEN_VIEWS = VIEWS_ARE_DUE + 4;
/** The variant that TypeScript asked for. VARIANT is the one that runs. */
export const WANTED_VARIANT = OPEN_VIEWS + 4;
/** Where the logs broke off to go on in their annex, or 0. */
export const LOGS_BREAK = WANTED_VARIANT + 4;
export const NEWEST_TEMPLATE = LOGS_BREAK + 4;
export const ACCESSES_TOP = NEWEST_TEMPLATE + 4;
export const HARDFORK_CHANGES = ACCESSES_TOP + 4;

/** Sender, target, value, origin and salt: for the lane, and for every other request. */
export const LANE_REQUEST = FRAME + 1 * KIB;
export const HOST_REQUEST = LANE_REQUEST + 8 * WORD;
export const REQUEST_SENDER = 0;
export const REQUEST_TARGET = WORD;
export const REQUEST_VALUE = 2 * WORD;
export const REQUEST_ORIGIN_ADDRESS = 3 * WORD;
export const REQUEST_SALT = 4 * WORD;
export const REQUEST_GAS = 5 * WORD;
/** Two words through which TypeScript names accounts, slots and values. */
export const HOST_WORDS = HOST_REQUEST + 8 * WORD;
export const FLAGGED_TOPICS = FRAME + 2 * KIB;
export const FLAGGED_TOPIC_LIMIT = 256;

export const ENVIRONMENT = FLAGGED_TOPICS + FLAGGED_TOPIC_LIMIT * WORD;
export const COINBASE = ENVIRONMENT;
export const TIMESTAMP = COINBASE + CELL_BYTES;
export const NUMBER = TIMESTAMP + CELL_BYTES;
export const PREVRANDAO = NUMBER + CELL_BYTES;
export const GAS_LIMIT = PREVRANDAO + CELL_BYTES;
export const CHAIN_ID = GAS_LIMIT + CELL_BYTES;
export const BASE_FEE = CHAIN_ID + CELL_BYTES;
export const BLOB_BASE_FEE = BASE_FEE + CELL_BYTES;
export const GAS_PRICE = BLOB_BASE_FEE + CELL_BYTES;
/** Not zero while gas metering is paused. */
export const GAS_PAUSED = GAS_PRICE + CELL_BYTES;
/** The id of the partition in which addresses are looked up. See `accountAt`. */
export const PARTITION = GAS_PAUSED + CELL_BYTES;
// A prank that outlived its frame. The top limb of the owner holds its flags and depth.
export const OPEN_PRANK_OWNER = PARTITION + CELL_BYTES;
export const OPEN_PRANK_SENDER = OPEN_PRANK_OWNER + CELL_BYTES;
export const OPEN_PRANK_ORIGIN = OPEN_PRANK_SENDER + CELL_BYTES;
export const ENVIRONMENT_END = OPEN_PRANK_ORIGIN + CELL_BYTES;
/** A transient cell for the host's own use. */
export const MARKER = ENVIRONMENT_END;

export const MAX_DEPTH = 1024;
/** Traces call their children on the machine's stack, so deeper frames are interpreted. */
export const TRACE_DEPTH = 32;
export const STACK_BYTES = 1024 * WORD;
export const FEATURE_RANGE = 1 << 22;
export const FRESH_LIMIT = 1 << 20;
/** A frame with more memory would pay over 2^33 gas for it. */
export const MAX_FRAME_MEMORY = 64 * MIB;
export const MAX_CODE_SIZE = 2 * MIB;
/** Offsets below this need no check against the frame's memory limit. */
export const SMALL_OFFSET = 4 * KIB;
/** The calldata offset of switch 0. It lies beyond any calldata, and below where generated code clamps offsets. */
export const SWITCH_OFFSET = 0x2c0e0000;
export const SWITCH_LIMIT = 1 << 16;
/** solc's optimizer works out hashes of up to four known words. */
export const SWITCH_INPUT_BYTES = 5 * WORD;

// Regions. Their addresses are constants, and they take no physical memory until they are touched.
export const SHORTCUTS = FRAME + 64 * KIB;
export const SHORTCUT_SLOTS = 2048;
export const RECENT_TEMPLATES = SHORTCUTS + SHORTCUT_SLOTS * 16;
export const TEMPLATE_SLOTS = 4096;
export const TEMPLATE_BUCKETS = RECENT_TEMPLATES + TEMPLATE_SLOTS * 4;
export const SAVED_FRAMES = TEMPLATE_BUCKETS + TEMPLATE_SLOTS * 4;
export const COMPARISONS = SAVED_FRAMES + 256 * KIB;
/** The blocks of the last long input to Keccak, each with the state that it led to. */
export const KECCAK_PREFIX = 1536 * KIB;
export const KECCAK_MEMO = 2 * MIB;
export const KECCAK_MEMO_SLOTS = 8192;
export const CELL_BUCKETS = KECCAK_MEMO + 2 * MIB;
export const CELL_BUCKET_BITS = 17;
export const LANE_INPUT_END = CELL_BUCKETS + 2 * MIB;
export const LANE_INPUT_LIMIT = 1 * MIB;
/** A byte for each page of SEEN that was written, so that forgetting everything touches no other. */
export const SEEN_PAGES = LANE_INPUT_END + 512 * KIB;
export const SEEN_PAGE_BITS = 12;
export const SWITCH_ON = SEEN_PAGES + 256 * KIB;
export const SWITCH_WATCHED = SWITCH_ON + 4;
export const SWITCH_ASKED_AT = SWITCH_ON + 8;
/** The watched switch has been asked by deployed code, and not only by a constructor. */
export const SWITCH_ASKED_IN_CALL = SWITCH_ON + 12;
/** A byte for each switch. */
export const ASKED_SWITCHES = SWITCH_ON + WORD;
export const SEEN = LANE_INPUT_END + 1 * MIB;
export const FRESH = SEEN + 4 * FEATURE_RANGE;
export const WARM_LIST = FRESH + 4 * FRESH_LIMIT;
export const DEPENDENCIES = WARM_LIST + 8 * MIB;
export const VIEW_TABLE = DEPENDENCIES + 32 * KIB;
export const VIEW_SLOTS = 8192;
export const VIEWS = VIEW_TABLE + 4 * VIEW_SLOTS;
export const VIEWS_END = VIEWS + 4 * MIB;
/** A cell for each storage access, plus 1 for a write. */
export const ACCESSES = VIEWS_END;
export const ACCESSES_END = ACCESSES + 4 * MIB;
export const STACK = ACCESSES_END;
export const HOST_INPUT = STACK + 33 * MIB;
export const RECORDS = HOST_INPUT + 16 * MIB;
export const PREIMAGES = RECORDS + 48 * MIB;
export const PREIMAGES_END = PREIMAGES + 16 * MIB;
/** Frames' memories grow down from MEMORY_END. The gap below the floor absorbs unchecked small offsets. */
export const MEMORY_GAP = 1 * MIB;
export const MEMORY_FLOOR = PREIMAGES_END + MEMORY_GAP;
/** All open frames together may have as much as Foundry's `memory_limit` allows by default. */
export const MEMORY_END = MEMORY_FLOOR + 128 * MIB;
/** Return data ends at RETURN_END. Between transactions, deltas are assembled from RETURN_START. */
export const RETURN_START = MEMORY_END + 64 * KIB;
export const RETURN_END = RETURN_START + 65 * MIB;

// The regions that can grow very large have a first part here, and go on in an annex when that is full.
export const LOGS = RETURN_END + 64 * KIB;
export const LOGS_END = LOGS + 1 * MIB;
export const TEMPLATES = LOGS_END;
export const TEMPLATES_END = TEMPLATES + 24 * MIB;
export const CODES = TEMPLATES_END;
export const CODES_END = CODES + 4 * MIB;
export const FETCHED_CODES = CODES_END;
export const FETCHED_CODES_END = FETCHED_CODES + 4 * MIB;
export const CELLS = FETCHED_CODES_END;
export const CELLS_END = CELLS + 12 * MIB;
export const JOURNAL = CELLS_END;
export const JOURNAL_END = JOURNAL + 160 * MIB;

// The memory starts with a little of the journal, and grows when more is needed. Windows charges for all that it has.
export const FIRST_PAGES = (JOURNAL + 4 * MIB) >> 16;
export const TEMPLATES_ANNEX = JOURNAL_END;
export const CODES_ANNEX = TEMPLATES_ANNEX + 96 * MIB;
export const FETCHED_CODES_ANNEX = CODES_ANNEX + 128 * MIB;
export const LOGS_ANNEX = FETCHED_CODES_ANNEX + 128 * MIB;
export const CELLS_ANNEX = LOGS_ANNEX + 160 * MIB;
export const CELLS_ANNEX_END = CELLS_ANNEX + 256 * MIB;
export const MAX_PAGES = (CELLS_ANNEX_END >> 16) + 1;
