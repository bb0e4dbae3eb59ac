//! Keyed randomness: a draw depends on who draws and when, never on who drew before.

use std::convert::Infallible;

use rand::{Rng, TryRng};

/// 2^64 over the golden ratio. Multiplying by it spreads consecutive integers far apart.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// A bijection in which every input bit reaches every output bit (the SplitMix64 finaliser).
#[inline(always)]
pub(crate) const fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

/// Multiplies into 128 bits and folds the halves together.
#[inline(always)]
pub(crate) const fn folded_product(a: u64, b: u64) -> u64 {
    let product = a as u128 * b as u128;
    (product >> 64) as u64 ^ product as u64
}

/// A uniform number below `bound`, with a bias of at most `bound` over 2^64. Unlike with `rand`'s
/// ranges, no update of a dependency can change the result.
#[inline(always)]
pub fn below(rng: &mut (impl Rng + ?Sized), bound: usize) -> usize {
    ((u128::from(rng.next_u64()) * bound as u128) >> 64) as usize
}

/// What the draws of a phase are for. It gives passes, lots (random tie-breaks), events and the
/// model's own draws separate streams.
#[derive(Clone, Copy)]
pub(crate) enum StreamUse {
    Pass = 1,
    Lot = 2,
    Model = 3,
    Event = 4,
}

/// The seed of a family of streams: a path such as (seed, step, phase, pass), mixed into one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub(crate) u64);

impl Key {
    pub(crate) const fn new(seed: u64) -> Self {
        Self(GOLDEN).then(seed)
    }

    /// Extends the path by one number.
    #[inline(always)]
    pub(crate) const fn then(self, part: u64) -> Self {
        Self(mix(self.0 ^ part.wrapping_mul(GOLDEN)))
    }

    pub(crate) fn then_name(self, name: &str) -> Self {
        name.bytes().fold(self.then(name.len() as u64), |key, byte| key.then(byte.into()))
    }

    /// The streams under this key, one for each agent or cell.
    pub const fn streams(self) -> Streams {
        Streams(self.0, mix(self.0))
    }

    /// One stream under this key, for a caller that needs no others.
    pub(crate) const fn stream(self, drawer: u64) -> Stream {
        self.streams().of(drawer)
    }

    /// An agent's random priority in a lot (a random tie-break). The lowest ticket comes first, and
    /// no two agents have the same.
    #[inline(always)]
    pub const fn ticket(self, drawer: u64) -> u64 {
        self.then(drawer).0
    }
}

/// The key of a pass, made ready for starting many streams.
#[derive(Clone, Copy)]
pub struct Streams(u64, u64);

impl Streams {
    /// The key that the streams come from.
    #[inline(always)]
    pub(crate) const fn key(self) -> Key {
        Key(self.0)
    }

    /// The stream of one agent or cell.
    #[inline(always)]
    pub const fn of(self, drawer: u64) -> Stream {
        // One multiplication here and one in each draw, as agents start many streams and draw
        // little. The second word keeps keys that are alike from sharing streams.
        Stream { state: folded_product(self.0 ^ drawer, GOLDEN) ^ self.1 }
    }
}

/// A random number generator that belongs to one agent or cell in one pass, or to the model in one
/// phase.
///
/// It implements `rand`'s traits, so `random_range`, `random_bool` and `rand_distr` all work.
#[doc(alias("rng", "MersenneTwisterFast"))]
#[derive(Debug)]
pub struct Stream {
    state: u64,
}

impl Stream {
    /// `true` with the chance `p`. It draws as `rand`'s method of this name does, and is quicker.
    ///
    /// # Panics
    /// Unless `p` is from 0 to 1.
    #[inline(always)]
    #[track_caller]
    pub fn random_bool(&mut self, p: f64) -> bool {
        // One integer comparison checks the range: exactly the floats from +0 to just below 1 have
        // bits below those of 1.
        if p.to_bits() >= 1f64.to_bits() {
            if p == 1.0 {
                return true;
            }
            check_chance(p);
        }
        ((self.next_u64() >> 11) as i64 as f64) < p * (1u64 << 53) as f64
    }
}

#[cold]
#[track_caller]
fn check_chance(p: f64) {
    assert!(p == 0.0, "a chance cannot be {p}; give one from 0 to 1");
}

impl TryRng for Stream {
    type Error = Infallible;

    #[inline(always)]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|bits| (bits >> 32) as u32)
    }

    /// The wyrand generator: a counter, scrambled by one wide multiplication.
    #[inline(always)]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.state = self.state.wrapping_add(0x2D35_8DCC_AA6C_78A5);
        Ok(folded_product(self.state, self.state ^ 0x8BB8_4B93_962E_ACC9))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand::rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

/// A stream for use outside of any run. Each `purpose` has its own streams, and `nth` picks one of
/// them.
pub fn stream(seed: u64, purpose: &str, nth: u64) -> Stream {
    Key::new(seed).then_name(purpose).stream(nth)
}
