//! Counting and listing bits.

/// The bits in one word of a bit set.
pub(crate) const WORD: usize = u64::BITS as usize;

/// The indices of the set bits in `bits`, ascending.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(place)
    })
}

/// How many bits the numbers up to `largest` take.
pub fn bits_for(largest: u64) -> u32 {
    u64::BITS - largest.leading_zeros()
}
