//! CMA-ES, by the crate of that name.
//!
//! The crate calls its objective point by point, but a generation's runs should go in parallel. So
//! each generation replays the search on the known losses, and notes which points it asks for next.

use cmaes::{CMAESOptions, DVector};
use rand::Rng;

use super::space::{SearchSpace, Searcher, Trial, ranked};

/// The initial step size, as a share of the cube's side.
const FIRST_STEP: f64 = 0.2;
/// A search starts from the best point of a Latin hypercube with the size of this many generations.
const INITIAL_GENERATIONS: usize = 4;
/// A search restarts once its steps are this small, and so too small to change a value.
const MIN_STEP: f64 = 1e-4;
/// It also restarts once a generation's losses differ by less than this share, as in a local
/// minimum.
const FLAT_TOLERANCE: f64 = 0.01;
/// It also restarts after this many generations, which bounds the cost of a replay.
const MAX_GENERATIONS: usize = 300;

pub(super) struct Cmaes<'a> {
    space: SearchSpace<'a>,
    population: usize,
    /// How many points were tried before the last restart.
    start: usize,
}

impl<'a> Cmaes<'a> {
    pub(super) fn new(space: SearchSpace<'a>, batch: Option<usize>) -> Self {
        // Hansen's default, raised a little for the noise.
        let usual = 6 + (3.0 * libm::log(space.axes.len() as f64)) as usize;
        Self { space, population: batch.unwrap_or(usual), start: 0 }
    }

    /// The points to try next; `None` if this search has ended and must restart.
    fn next_generation(&self, trials: &[Trial]) -> Option<Vec<Vec<f64>>> {
        let (space, mut rng) = (self.space, self.space.rng(self.start));
        let initial_points = space.latin_hypercube(INITIAL_GENERATIONS * self.population, &mut rng);
        let Some((initial_trials, trials)) = trials.split_at_checked(initial_points.len()) else {
            return Some(initial_points);
        };
        if trials.rchunks(self.population).next().is_some_and(|last| is_flat(last, initial_trials))
        {
            return None;
        }
        let centre = ranked(initial_trials)[0].coordinates.clone();
        let options = CMAESOptions::new(centre, FIRST_STEP)
            .population_size(self.population)
            .seed(rng.next_u64())
            .tol_x(MIN_STEP)
            .max_generations(MAX_GENERATIONS);
        let (mut known, mut asked) = (trials.iter(), Vec::new());
        let objective = |point: &DVector<f64>| match known.next() {
            Some(known) => known.loss.min(f64::MAX),
            None => {
                asked.push(space.normalised(point.iter().copied()));
                0.0
            }
        };
        let mut search = options.build(objective).expect("the options are valid");
        if (0..trials.len() / self.population).any(|_| search.next().is_some()) {
            return None;
        }
        _ = search.next();
        drop(search);
        Some(asked)
    }
}

/// Whether a generation's losses hardly differ, compared both with the best loss and with the gain
/// since the initial points.
fn is_flat(generation: &[Trial], initial_points: &[Trial]) -> bool {
    let best_and_median = |points| {
        let ranked = ranked(points);
        (ranked[0].loss, ranked[ranked.len() / 2].loss)
    };
    let ((best, median), (_, usual)) =
        (best_and_median(generation), best_and_median(initial_points));
    median - best < FLAT_TOLERANCE * best.abs().min(usual - best)
}

impl Searcher for Cmaes<'_> {
    fn propose(&mut self, trials: &[Trial]) -> Vec<Vec<f64>> {
        loop {
            match self.next_generation(&trials[self.start..]) {
                Some(generation) => return generation,
                None => self.start = trials.len(),
            }
        }
    }
}
