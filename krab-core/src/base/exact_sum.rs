//! An exact sum of floats. Nothing is rounded until the end, so the order of the terms does not
//! matter.

use super::bits::set_bits;

const LIMB_BITS: u32 = 32;
const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
/// The smallest positive f64 is 2 to this power.
const MIN_EXPONENT: i32 = -1074;

/// A fixed-point number wide enough for any f64. Limb `i` weighs 2^(32·i − 1074).
///
/// A term puts 85 bits into one limb, which leaves room for 2^42 terms without a carry.
pub struct ExactSum {
    limbs: [i128; 64],
    limbs_in_use: u64,
    /// The sum of the infinities and NaNs.
    non_finite: f64,
}

impl Default for ExactSum {
    fn default() -> Self {
        Self { limbs: [0; 64], limbs_in_use: 0, non_finite: 0.0 }
    }
}

impl ExactSum {
    #[inline]
    pub(crate) fn add(&mut self, term: f64) {
        if !term.is_finite() {
            self.non_finite += term;
            return;
        }
        let bits = term.abs().to_bits();
        let exponent = (bits >> FRACTION_BITS) as u32;
        let leading_one = u64::from(exponent > 0) << FRACTION_BITS;
        let mantissa = (bits & ((1 << FRACTION_BITS) - 1) | leading_one) as i64;
        let signed = if term.is_sign_negative() { -mantissa } else { mantissa };
        let place = exponent.saturating_sub(1);
        let limb = place / LIMB_BITS;
        self.limbs[limb as usize] += i128::from(signed) << (place % LIMB_BITS);
        self.limbs_in_use |= 1 << limb;
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.limbs.iter_mut().zip(&other.limbs).for_each(|(limb, more)| *limb += more);
        self.limbs_in_use |= other.limbs_in_use;
        self.non_finite += other.non_finite;
    }

    /// Encodes the sum for another rank: the non-finite part, the mask of the limbs in use, and
    /// then those limbs.
    pub(crate) fn to_words(&self) -> Vec<i128> {
        let head = [self.non_finite.to_bits(), self.limbs_in_use].map(i128::from);
        head.into_iter().chain(set_bits(self.limbs_in_use).map(|limb| self.limbs[limb])).collect()
    }

    pub(crate) fn from_words(words: &[i128]) -> Self {
        let (non_finite, limbs_in_use) = (f64::from_bits(words[0] as u64), words[1] as u64);
        let mut sum = Self { non_finite, limbs_in_use, ..Self::default() };
        set_bits(limbs_in_use).zip(&words[2..]).for_each(|(limb, &word)| sum.limbs[limb] = word);
        sum
    }

    pub(crate) fn to_f64(&self) -> f64 {
        let (leading, exponent) = self.leading_bits();
        self.non_finite().unwrap_or_else(|| libm::scalbn(leading as f64, exponent))
    }

    pub(crate) fn to_f32(&self) -> f32 {
        let (leading, exponent) = self.leading_bits();
        self.non_finite().map_or_else(|| libm::scalbnf(leading as f32, exponent), |sum| sum as f32)
    }

    fn non_finite(&self) -> Option<f64> {
        match self.non_finite {
            0.0 => None,
            // Always the same NaN, as the bits of `sum` depend on the order of the terms.
            sum if sum.is_nan() => Some(f64::NAN),
            sum => Some(sum),
        }
    }

    /// The sum as `leading · 2^exponent`. `leading` has over 64 bits, the last of which is set if
    /// any were cut off, so that converting it to a float rounds as the whole sum would.
    fn leading_bits(&self) -> (i128, i32) {
        let lowest = self.limbs_in_use.trailing_zeros() as usize;
        let end = (u64::BITS - self.limbs_in_use.leading_zeros()) as usize + 4;
        let mut digits = [0u32; 68];
        let mut carry_into_digits = |sign: i128| {
            (lowest..end).fold(0, |carry: i128, i| {
                let value = carry + sign * self.limbs.get(i).unwrap_or(&0);
                digits[i] = value as u32;
                value >> LIMB_BITS
            })
        };
        let sign = if carry_into_digits(1) < 0 { -1 } else { 1 };
        if sign < 0 {
            carry_into_digits(-1);
        }
        let Some(top) = (lowest..end).rfind(|&i| digits[i] != 0) else { return (0, 0) };
        let bottom = top.saturating_sub(2);
        let kept = (bottom..=top).rfold(0, |kept, i| kept << LIMB_BITS | i128::from(digits[i]));
        let cut_off = (lowest..bottom).any(|i| digits[i] != 0);
        (sign * (kept | i128::from(cut_off)), bottom as i32 * LIMB_BITS as i32 + MIN_EXPONENT)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::base::random::Key;

    fn sum(terms: &[f64]) -> ExactSum {
        let mut sum = ExactSum::default();
        terms.iter().for_each(|&term| sum.add(term));
        sum
    }

    #[test]
    fn equals_integer_arithmetic_rounded_once() {
        for case in 0..2000 {
            let mut rng = Key::new(1).stream(case);
            let scale = rng.random_range(-1074..900);
            let mut term = || i128::from(rng.random::<i64>() >> 11) << rng.random_range(0..60);
            let integers: Vec<i128> = (0..case % 40).map(|_| term()).collect();
            let exact: i128 = integers.iter().sum();
            let terms: Vec<f64> = integers.iter().map(|&n| libm::scalbn(n as f64, scale)).collect();
            let (left, right) = terms.split_at(terms.len() / 2);
            let mut merged = sum(right);
            merged.merge(&sum(left));
            assert_eq!(merged.to_f64(), libm::scalbn(exact as f64, scale), "case {case}");

            let unscaled: Vec<f64> = integers.iter().map(|&n| n as f64).collect();
            assert_eq!(sum(&unscaled).to_f32(), exact as f32, "case {case}");
        }
    }

    #[test]
    fn survives_what_a_running_sum_does_not() {
        assert_eq!(sum(&[1e100, 1.0, -1e100]).to_f64(), 1.0);
        assert_eq!(sum(&[f64::MAX, f64::MAX, -f64::MAX]).to_f64(), f64::MAX);
        assert_eq!(sum(&[0.1; 10]).to_f64(), 1.0);
        assert_eq!(sum(&[5e-324, 5e-324]).to_f64(), 1e-323);
        let half_step = f64::EPSILON / 2.0;
        assert_eq!(sum(&[1.0, half_step]).to_f64(), 1.0);
        assert_eq!(sum(&[1.0, half_step, 1e-300]).to_f64(), 1.0 + f64::EPSILON);
    }

    #[test]
    fn passes_on_infinities_and_nans() {
        assert_eq!(sum(&[f64::MAX, f64::MAX]).to_f64(), f64::INFINITY);
        assert_eq!(sum(&[1.0, f64::NEG_INFINITY]).to_f64(), f64::NEG_INFINITY);
        assert!(sum(&[f64::INFINITY, f64::NEG_INFINITY]).to_f64().is_nan());
        assert_eq!(sum(&[-f64::NAN]).to_f64().to_bits(), f64::NAN.to_bits());
    }
}
