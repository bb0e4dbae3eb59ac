//! Hashes of storable values, which are the same on every platform.

use std::fmt;

use postcard::ser_flavors::Flavor;
use serde::Serialize;

use crate::base::{Error, Key, fail, folded_product, mix, short_name};

/// A fingerprint of all of a simulation's state. It prints as 16 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateHash(pub(crate) u64);

impl fmt::Display for StateHash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:016x}", self.0)
    }
}

impl fmt::Debug for StateHash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// Hashes the values that belong to one agent, cell or resource.
///
/// The wrapping sum of several such hashes is a hash of the set, which ignores their order.
#[derive(Clone, Copy)]
pub struct Hasher {
    state: u64,
    /// Up to seven bytes not yet mixed in, below a leading one that marks how many.
    pending: u64,
}

impl Hasher {
    /// Starts the hash of the thing numbered `owner`.
    #[inline]
    pub fn new(owner: u64) -> Self {
        Self { state: Key::new(0).then(owner).0, pending: 1 }
    }

    /// Adds a value to the hash. Fails the running phase if the value's `Serialize` does.
    #[inline]
    pub fn add<T: Serialize + ?Sized>(&mut self, value: &T) {
        match postcard::serialize_with_flavor(value, *self) {
            Ok(hasher) => *self = hasher,
            Err(cause) => unstorable(&short_name::<T>(), &cause),
        }
    }

    /// The hash of all the values that were added.
    #[inline]
    pub fn finish(self) -> u64 {
        mix(self.state ^ self.pending)
    }

    /// The hash of one value that belongs to `owner`.
    #[inline]
    pub fn of<T: Serialize + ?Sized>(owner: u64, value: &T) -> u64 {
        let mut hasher = Self::new(owner);
        hasher.add(value);
        hasher.finish()
    }
}

#[cold]
fn unstorable(type_name: &str, cause: &postcard::Error) -> ! {
    fail(Error::model(format!(
        "a `{type_name}` cannot be stored ({cause}); keep to plain fields, without `serde(flatten)`"
    )))
}

impl Flavor for Hasher {
    type Output = Self;

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.pending = self.pending << 8 | u64::from(byte);
        if self.pending >> 56 != 0 {
            self.state = folded_product(self.state ^ self.pending, 0xD6E8_FEB8_6659_FD93);
            self.pending = 1;
        }
        Ok(())
    }

    #[inline]
    fn finalize(self) -> postcard::Result<Self> {
        Ok(self)
    }
}
