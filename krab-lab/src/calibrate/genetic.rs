//! A genetic algorithm: the best points so far breed, by tournament, blend crossover and mutation.

use krab_core::Stream;
use krab_core::plugin::random::below;
use rand::RngExt;

use super::space::{Searcher, Space, Tried, nudged, ranked};

/// How far beyond its parents a child may lie, as a share of their distance.
const BLEND: f64 = 0.4;
/// Of the cube's side. Each mutation draws its size from between these powers of ten.
const MUTATION: std::ops::Range<f64> = -2.5..-0.5;
/// How often a child that is no new point is bred again.
const ATTEMPTS: usize = 20;

pub(super) struct Genetic<'a> {
    space: Space<'a>,
    population: usize,
}

impl<'a> Genetic<'a> {
    pub(super) fn new(space: Space<'a>, batch: Option<usize>) -> Self {
        Self { space, population: batch.unwrap_or(6 + 2 * space.axes.len()) }
    }

    /// `parents` are ranked.
    fn child(&self, parents: &[&Tried], rng: &mut Stream) -> Vec<f64> {
        let [mother, father] = [(); 2]
            .map(|()| &parents[below(rng, parents.len()).min(below(rng, parents.len()))].shares);
        let axes = self.space.axes;
        // Half of the children lie in line with their parents, and so can follow a slanting valley.
        let common =
            rng.random_bool(0.5).then(|| rng.random_range(-2.0 * BLEND..1.0 + 2.0 * BLEND));
        let genes = axes.iter().zip(mother.iter().zip(father)).map(|(axis, (&hers, &his))| {
            let weight = match axis.factor.is_number() {
                true => common.unwrap_or_else(|| rng.random_range(-BLEND..1.0 + BLEND)),
                false => rng.random_bool(0.5).into(),
            };
            let gene = hers + weight * (his - hers);
            match rng.random_bool(1.0 / (axes.len() + 1) as f64) {
                true => nudged(axis, gene, libm::pow(10.0, rng.random_range(MUTATION)), rng),
                false => gene,
            }
        });
        self.space.settled(genes)
    }
}

impl Searcher for Genetic<'_> {
    fn propose(&mut self, tried: &[Tried]) -> Vec<Vec<f64>> {
        let (mut rng, mut parents) = (self.space.rng(tried.len()), ranked(tried));
        parents.retain(|one| one.loss.is_finite());
        parents.truncate(self.population);
        if parents.len() < 2 {
            return self.space.spread(2 * self.population, &mut rng);
        }
        let mut children = Vec::new();
        while children.len() < self.population {
            let is_new = |child: &Vec<f64>| {
                !children.contains(child) && tried.iter().all(|one| one.shares != *child)
            };
            let new = (0..ATTEMPTS).map(|_| self.child(&parents, &mut rng)).find(is_new);
            children.push(new.unwrap_or_else(|| self.space.anywhere(&mut rng)));
        }
        children
    }
}
