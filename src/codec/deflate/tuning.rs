//! The numbers that trade the deflater's speed against the size of its output.
//!
//! The format prescribes none of them. Changing one changes the bytes that are written, but not
//! what they inflate to. The bytes are cut up at three scales:
//!
//! | Unit | Is | Ends |
//! |---|---|---|
//! | *stretch* | searched in one go | at a *seam*, where the caller says that the bytes change in kind |
//! | *piece* | one or more stretches | once it has enough symbols to tell what they are like |
//! | *block* | pieces that share a Huffman code | where the next piece is better off with its own |

// How long the search for matches goes on. Its credit is counted in positions searched in vain.

/// The least credit with which a stretch starts: what failed before a seam says little about it.
pub const CREDIT_AT_SEAM: isize = 64;
/// What each bit that a match saves earns.
pub const CREDIT_PER_BIT: isize = 2;
/// Bounds how far into noise the search runs on what it earned before.
pub const MOST_CREDIT: isize = 1000;
/// Each time that this many more positions in a row have no match, the search steps over one more byte.
pub const MISSES_PER_STEP: usize = 24;
/// The bytes that are left to a cheap scan once the credit is spent.
pub const PAUSE: usize = 1024;
/// Lets the search find out whether the bytes have changed during a pause.
pub const CREDIT_AFTER_PAUSE: isize = 32;
/// A pause scans for pairs that add up to zero if this many of the next 16 do, and else for runs.
pub const LEAST_PAIRS: u32 = 7;

// Stretches that will share a code with bytes of other kinds. That makes their literals dearer, and
// so the search a better bargain.

/// A stretch of fewer bytes is expected to share its code.
pub const SHARING_LENGTH: usize = 1024;
/// But not if more than one byte in this many was noise so far. Amid noise it soon gets a block of
/// its own, where chance matches cost more than literals.
pub const SHARING_BYTES_PER_NOISE: usize = 5;
/// Takes the place of [`CREDIT_AT_SEAM`].
pub const SHARING_CREDIT: isize = 3 * CREDIT_AT_SEAM;
/// Takes the place of [`MATCH_BITS`].
pub const SHARING_MATCH_BITS: u32 = 6;

// What a match is taken to save. The codes are not known until its block is complete.

/// What a match costs, besides the logarithm of its distance.
pub const MATCH_BITS: u32 = 12;
/// Pairs of a magnitude and bits. A literal costs half a bit, plus the bits of each pair whose
/// magnitude it exceeds: small differences are common, and so have short codes.
pub const LITERAL_BITS: [(u8, u32); 3] = [(0, 2), (2, 2), (16, 3)];
/// A match that is shorter than this, and from further back than [`CHANCE_DISTANCE`], is likely to
/// be chance.
pub const CHANCE_LENGTH: usize = 5;
pub const CHANCE_DISTANCE: usize = 256;
/// Taken off the saving of such a match, so that it does not keep the search going.
pub const CHANCE_BITS: u32 = 6;

// Which match is taken.

/// What a byte of length adds to a match's score. Halving the distance, which saves a bit, adds 1.
pub const SCORE_PER_BYTE: u64 = 3;
/// A match that starts a byte later must score this much more, to pay for the literal before it.
pub const SCORE_TO_DEFER: u64 = SCORE_PER_BYTE;
/// A match of three bytes from further back is passed over: its distance alone takes a code and 11
/// or more extra bits.
pub const FARTHEST_THREE_BYTES: usize = 4096;
/// The positions at the start and at the end of a match that are noted in the history.
pub const NOTED_HEAD: usize = 2;
pub const NOTED_TAIL: usize = 7;

// Where stretches, pieces and blocks end.

/// Bounds on the bytes in a stretch. Seams that come sooner are passed over.
pub const SHORTEST_STRETCH: usize = 32;
pub const LONGEST_STRETCH: usize = 8192;
/// The symbols that make a piece, if it can end at a seam and if not.
pub const PIECE_AT_SEAM: usize = 200;
pub const PIECE: usize = 4000;
/// The bits that a new block must save, to be worth the time that it takes to write and to read.
pub const LEAST_GAIN: u32 = 200;
/// A block ends once it has this many symbols, which bounds the list of its matches.
pub const MOST_SYMBOLS: usize = 1 << 16;
/// A guess at the bits in the header of a dynamic block: these, and some for each symbol in use.
pub const HEADER_BITS: u32 = 100;
pub const HEADER_BITS_PER_SYMBOL: u32 = 3;

// When a block is stored although a code would shrink it. Stored bytes are far quicker to write and
// to read.

/// A code must save one bit for this many bytes, which is half a percent.
pub const BYTES_PER_SAVED_BIT: u64 = 25;
/// In a small block, making and reading the code take most of the time. So it must also save one bit
/// for this many bytes, about 3%, though never more than [`SMALL_MOST_SAVED_BITS`] on that account.
pub const SMALL_BYTES_PER_SAVED_BIT: u64 = 4;
pub const SMALL_MOST_SAVED_BITS: u64 = 400;
