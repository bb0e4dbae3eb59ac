//! Storable values, and the hash that is taken of them.

use std::fmt;
use std::marker::PhantomData;

use bevy_ecs::component::Mutable;
use postcard::ser_flavors::Flavor;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{Error, fail, short_name};
use super::random::{Key, folded_product, mix};

/// A value that can be part of a simulation's state. Derive it, or use serde's own derives.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored, so it cannot be part of a simulation's state",
    note = "add `#[derive(Data)]` to each type of your own in it"
)]
pub trait Data: Serialize + DeserializeOwned + Send + Sync + 'static {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// The derives call it for each field, so that an error says `Data` and not only serde's names.
pub const fn storable<T: Data>() {}

/// A part of an agent. Derive it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it, or wrap it in a type of your own that has it"
)]
pub trait Component: bevy_ecs::component::Component<Mutability = Mutable> + Data {
    /// Its `Default`, if it has one.
    #[doc(hidden)]
    fn fallback() -> Option<Self> {
        None
    }
}

/// Finds out whether a `T` has a `Default`: its own method wins over the trait's where it applies.
pub struct Fallback<T>(pub PhantomData<T>);

impl<T: Default> Fallback<T> {
    /// The default.
    pub fn get(&self) -> Option<T> {
        Some(T::default())
    }
}

/// The other half of [`Fallback`].
pub trait NoFallback<T> {
    /// No default.
    fn get(&self) -> Option<T> {
        None
    }
}

impl<T> NoFallback<T> for Fallback<T> {}

/// A hash table for look-ups. Its order follows from its history, so nothing may show that.
pub type FixedMap<K, V> = hashbrown::HashMap<K, V, foldhash::fast::FixedState>;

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
/// Adding up the results, wrapping, gives a hash of many that ignores their order.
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

    /// Takes in a value. Fails the running phase if its `Serialize` does.
    #[inline]
    pub fn add<T: Serialize + ?Sized>(&mut self, value: &T) {
        match postcard::serialize_with_flavor(value, *self) {
            Ok(hasher) => *self = hasher,
            Err(cause) => unstorable(&short_name::<T>(), &cause),
        }
    }

    /// The hash of all that was taken in.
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
