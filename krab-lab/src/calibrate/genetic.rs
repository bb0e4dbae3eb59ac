//! A genetic algorithm: the best points so far breed, by tournament, blend crossover and mutation.

use krab_core::Stream;
use krab_core::plugin::random::below;
use rand::RngExt;

use super::space::{SearchSpace, Searcher, Trial, perturbed, ranked};

/// How far beyond its parents a child may lie, as a share of their distance.
const BLEND: f64 = 0.4;
/// Each mutation draws its size, as a share of the cube's side, from between these powers of ten.
const MUTATION: std::ops::Range<f64> = -2.5..-0.5;
/// How often to breed again if a child repeats a known point.
const ATTEMPTS: usize = 20;

pub(super) struct Genetic<'a> {
    space: SearchSpace<'a>,
    population: usize,
}

impl<'a> Genetic<'a> {
    pub(super) fn new(space: SearchSpace<'a>, batch: Option<usize>) -> Self {
        Self { space, population: batch.unwrap_or(6 + 2 * space.axes.len()) }
    }

    /// `parents` must be sorted with the best first.
    fn child(&self, parents: &[&Trial], rng: &mut Stream) -> Vec<f64> {
        let [mother, father] = [(); 2].map(|()| {
            &parents[below(rng, parents.len()).min(below(rng, parents.len()))].coordinates
        });
        let axes = self.space.axes;
        // Half of the children lie in line with their parents, and so can follow a slanting valley.
        let common =
            rng.random_bool(0.5).then(|| rng.random_range(-2.0 * BLEND..1.0 + 2.0 * BLEND));
        let genes = axes.iter().zip(mother.iter().zip(father)).map(|(axis, (&hers, &his))| {
            let weight = match axis.is_ordered() {
                true => common.unwrap_or_else(|| rng.random_range(-BLEND..1.0 + BLEND)),
                false => rng.random_bool(0.5).into(),
            };
            let gene = hers + weight * (his - hers);
            match rng.random_bool(1.0 / (axes.len() + 1) as f64) {
                true => perturbed(axis, gene, libm::pow(10.0, rng.random_range(MUTATION)), rng),
                false => gene,
            }
        });
        self.space.normalised(genes)
    }
}

impl Searcher for Genetic<'_> {
    fn propose(&mut self, trials: &[Trial]) -> Vec<Vec<f64>> {
        let (mut rng, mut parents) = (self.space.rng(trials.len()), ranked(trials));
        parents.retain(|one| one.loss.is_finite());
        parents.truncate(self.population);
        if parents.len() < 2 {
            return self.space.latin_hypercube(2 * self.population, &mut rng);
        }
        let mut children = Vec::new();
        while children.len() < self.population {
            let is_new = |child: &Vec<f64>| {
                !children.contains(child) && trials.iter().all(|one| one.coordinates != *child)
            };
            let new = (0..ATTEMPTS).map(|_| self.child(&parents, &mut rng)).find(is_new);
            children.push(new.unwrap_or_else(|| self.space.random_point(&mut rng)));
        }
        children
    }
}
