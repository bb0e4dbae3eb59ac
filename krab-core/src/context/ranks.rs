//! One world over several processes, called ranks. Each holds a band of it.
//!
//! Every rank runs every phase. What a phase does outside its passes is the same on all, as it
//! sees only totals over all ranks. Whatever cannot be given its right answer is refused.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bands::Bands;
use crate::base::{Error, fail, lock};
use crate::distributed::{Team, Topic, decode, diverged, encode};

/// How finely a world without a grid can be cut.
const LINES_WITHOUT_A_GRID: u32 = 1 << 20;

/// What the parts of a simulation know of its being split.
pub struct Split {
    pub(crate) team: Arc<Team>,
    pub(crate) bands: Mutex<Bands>,
    /// What the model has declared, in the units of its world.
    pub(crate) halo: Mutex<Option<f64>>,
    /// Whether tasks are running, each of which this rank alone has.
    in_pass: AtomicBool,
}

impl Split {
    pub(crate) fn new(team: Arc<Team>) -> Self {
        let bands = Bands::even(LINES_WITHOUT_A_GRID, team.ranks()).into();
        Self { team, bands, halo: Mutex::default(), in_pass: AtomicBool::new(false) }
    }

    /// This process's number, from 0.
    #[inline]
    pub fn rank(&self) -> usize {
        self.team.rank()
    }

    /// How many there are.
    pub fn ranks(&self) -> usize {
        self.team.ranks()
    }

    /// Who holds which lines at present.
    pub fn bands(&self) -> Bands {
        lock(&self.bands).clone()
    }

    /// Makes the rows of a grid the lines, while the model is declared.
    pub fn cut_into(&self, rows: u32) {
        Bands::require_room(rows, self.ranks(), 1);
        *lock(&self.bands) = Bands::even(rows, self.ranks());
    }

    /// How far beyond its band a rank must see, if the model has said so.
    pub fn halo(&self) -> Option<f64> {
        *lock(&self.halo)
    }

    /// Whether the caller is a task of a pass, and so has no counterpart on other ranks.
    #[inline]
    pub fn is_in_pass(&self) -> bool {
        self.in_pass.load(Relaxed)
    }

    /// Runs the tasks of a pass or a sum.
    pub(crate) fn apart<T>(split: Option<&Self>, tasks: impl FnOnce() -> T) -> T {
        if let Some(split) = split {
            split.require_no_pass();
            split.in_pass.store(true, Relaxed);
        }
        let outcome = tasks();
        if let Some(split) = split {
            split.in_pass.store(false, Relaxed);
        }
        outcome
    }

    fn require_no_pass(&self) {
        if self.is_in_pass() {
            unsplittable("it takes a sum or a count inside a pass", "take it before the pass");
        }
    }

    /// Gives each rank its bytes, and gets those of each. All ranks call it at the same point.
    pub fn exchange(&self, topic: Topic, outgoing: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
        self.require_no_pass();
        self.team.exchange(topic, outgoing).unwrap_or_else(|error| fail(error))
    }

    /// The same with a value for each rank.
    pub fn swap<T: Serialize, U: DeserializeOwned>(
        &self,
        topic: Topic,
        outgoing: impl IntoIterator<Item = T>,
    ) -> Vec<U> {
        let incoming =
            self.exchange(topic, outgoing.into_iter().map(|value| encode(&value)).collect());
        incoming.iter().map(|bytes| decode(bytes)).collect()
    }

    /// Every rank's `value`.
    pub fn share<T: Serialize + DeserializeOwned>(&self, topic: Topic, value: &T) -> Vec<T> {
        self.require_no_pass();
        self.team.share(topic, value).unwrap_or_else(|error| fail(error))
    }

    /// Gives `value` back, if all ranks have come to the same.
    pub(crate) fn agreed<T>(
        split: Option<&Self>,
        value: T,
        bits: impl FnOnce(&T) -> u64,
    ) -> Result<T, Error> {
        let Some(split) = split else { return Ok(value) };
        let all = split.team.share(Topic::Hash, &bits(&value))?;
        if all.iter().all(|&theirs| theirs == all[0]) { Ok(value) } else { Err(diverged()) }
    }

    /// The wrapping sum of every rank's `hash`.
    pub fn add_up(split: Option<&Self>, hash: u64) -> u64 {
        split.map_or(hash, |split| {
            split.share(Topic::Hash, &hash).into_iter().fold(0, u64::wrapping_add)
        })
    }

    /// The greatest of every rank's `wish`.
    pub(crate) fn vote<T: Ord + Serialize + DeserializeOwned>(split: Option<&Self>, wish: T) -> T {
        split.and_then(|split| split.share(Topic::Vote, &wish).into_iter().max()).unwrap_or(wish)
    }
}

/// Ends a split run, because of `what` the model does.
#[cold]
pub fn unsplittable(what: &str, remedy: &str) -> ! {
    let remedy = if remedy.is_empty() { String::new() } else { format!("{remedy}, or ") };
    fail(Error::input(format!(
        "the model cannot be split over ranks, as {what}; {remedy}run it in one process"
    )))
}
