//! Random networks among blocks of agents, such as age bands. Tasks draw the edges, each from a stream of its own.

use std::ops::Range;

use krab_core::plugin::errors::fail;
use krab_core::plugin::random::stream;
use krab_core::plugin::tasks::each_task;
use krab_core::{AgentId, Data, Error, ErrorKind, Stream};
use rand::{Rng, RngExt};

use super::Network;

/// About how many edges a task draws. Users' results depend on this number.
const EDGES_PER_TASK: f64 = 16_384.0;

/// The pairs of some agents of one block with all agents of a block.
struct Pairs<'a> {
    from: &'a [AgentId],
    rows: Range<usize>,
    to: &'a [AgentId],
    is_within_block: bool,
    chance: f64,
}

impl<E: Data + Clone + Default> Network<E> {
    /// Adds the edges of a stochastic block model: each agent of `blocks[i]` gets an edge to each other agent of `blocks[j]`
    /// independently, with `chances[i][j]`. No agent may be listed twice.
    ///
    /// In an undirected network the matrix must be symmetric. The rest is as in [`generate`](Self::generate).
    #[doc(alias = "stochastic_block_model")]
    pub fn generate_blocks(
        &mut self,
        blocks: &[impl AsRef<[AgentId]>],
        chances: &[impl AsRef<[f64]>],
        rng: &mut impl Rng,
    ) {
        let chances = square(chances, blocks.len(), "chances", 1.0);
        let mut pairs = (0..blocks.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
        if let Some((i, j)) =
            pairs.find(|&(i, j)| !self.is_directed() && chances[i][j] != chances[j][i])
        {
            refuse(format!(
                "the chances [{i}][{j}] and [{j}][{i}] differ; make them equal, or declare the network `Directed`"
            ));
        }
        self.link_blocks(
            &Vec::from_iter(blocks.iter().map(AsRef::as_ref)),
            &|i, j| chances[i][j],
            rng,
        );
    }

    /// Adds edges by a mixing matrix: an agent of `bands[i]` gets `contacts[i][j]` neighbours in `bands[j]` on average, or all of
    /// that band if it has fewer. No agent may be listed twice.
    ///
    /// A survey rarely gives as many contacts from one band to another as back. An undirected network takes the mean of the two
    /// totals. The rest is as in [`generate`](Self::generate).
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Component)] struct Age(usize);
    /// # #[derive(Kind)] struct Person(Age);
    /// # #[derive(Data, Clone, Default)] struct Contact;
    /// fn meet(people: Agents<Person, &Age>, mut contacts: ResMut<Network<Contact>>, mut rng: ModelRng) {
    ///     let bands = [0..20, 20..100].map(|ages| people.collect(|id, age| ages.contains(&age.0).then_some(id)));
    ///     contacts.generate_mixing(&bands, &[[8.0, 4.0], [1.0, 6.0]], &mut rng);
    /// }
    /// # let mut sim = Model::new("town", |sim, _: &NoParams| {
    /// #     sim.agents::<Person>("people").setup("populate", |mut s: Spawner| s.spawn_n(1000, |me| Person(Age(me.index() % 100))));
    /// #     sim.network::<Contact>("contacts", Direction::Undirected).setup("meet", meet);
    /// # }).build()?;
    /// # assert!((3750..4250).contains(&sim.inspect(|contacts: Res<Network<Contact>>| contacts.edge_count())?));
    /// # Ok::<(), krab::Error>(())
    /// ```
    #[doc(alias("contact matrix", "age mixing"))]
    pub fn generate_mixing(
        &mut self,
        bands: &[impl AsRef<[AgentId]>],
        contacts: &[impl AsRef<[f64]>],
        rng: &mut impl Rng,
    ) {
        let (contacts, is_directed) =
            (square(contacts, bands.len(), "contacts", f64::MAX), self.is_directed());
        let bands = Vec::from_iter(bands.iter().map(AsRef::as_ref));
        let one_way = |i: usize, j: usize| {
            contacts[i][j] / bands[j].len().saturating_sub(usize::from(i == j)).max(1) as f64
        };
        let chance = |i, j| {
            if is_directed { one_way(i, j) } else { one_way(i, j).midpoint(one_way(j, i)) }.min(1.0)
        };
        self.link_blocks(&bands, &chance, rng);
    }

    fn link_blocks(
        &mut self,
        blocks: &[&[AgentId]],
        chance: &dyn Fn(usize, usize) -> f64,
        rng: &mut dyn Rng,
    ) {
        if self.is_from_file() {
            return;
        }
        let (is_directed, mut tasks, mut expected) = (self.is_directed(), Vec::new(), 0.0);
        for (i, &from) in blocks.iter().enumerate() {
            for (j, &to) in blocks.iter().enumerate().filter(|&(j, _)| is_directed || j <= i) {
                let (chance, is_within_block) = (chance(i, j), i == j);
                let per_row = chance * to.len() as f64;
                expected += from.len() as f64
                    * per_row
                    * if is_within_block && !is_directed { 0.5 } else { 1.0 };
                self.reserve(expected as usize);
                let step = ((EDGES_PER_TASK / per_row) as usize).max(1);
                for first in (0..from.len()).step_by(step).filter(|_| per_row > 0.0) {
                    let rows = first..from.len().min(first.saturating_add(step));
                    tasks.push((Pairs { from, rows, to, is_within_block, chance }, Vec::new()));
                }
            }
        }
        let seed = rng.next_u64();
        each_task("link", &mut tasks, |task, (pairs, edges)| {
            *edges = pairs.draw(is_directed, &mut stream(seed, "blocks", task as u64));
        });
        self.link_all(
            tasks
                .into_iter()
                .flat_map(|(_, edges)| edges)
                .map(|(from, to)| (from, to, E::default())),
        );
    }
}

impl Pairs<'_> {
    /// Walks through the pairs, and skips from one edge to the next by a geometric draw.
    fn draw(&self, is_directed: bool, rng: &mut Stream) -> Vec<(AgentId, AgentId)> {
        // libm gives the same bits on every platform.
        let (log_no_edge, columns) = (libm::log1p(-self.chance), self.to.len() as u64);
        let (mut next, mut edges) = (self.rows.start as u64 * columns, Vec::new());
        loop {
            let pair =
                next.saturating_add((libm::log(1.0 - rng.random::<f64>()) / log_no_edge) as u64);
            let (row, column) = ((pair / columns) as usize, (pair % columns) as usize);
            if row >= self.rows.end {
                return edges;
            }
            // Within a block, an undirected edge is drawn from its later agent only.
            if !self.is_within_block || column < row || (is_directed && column > row) {
                edges.push((self.from[row], self.to[column]));
            }
            next = pair + 1;
        }
    }
}

/// Checks that `matrix` has a row and a column for each block, and numbers from 0 to `most`. Errors call it `name`.
fn square<'a>(
    matrix: &'a [impl AsRef<[f64]>],
    blocks: usize,
    name: &str,
    most: f64,
) -> Vec<&'a [f64]> {
    let rows = Vec::from_iter(matrix.iter().map(AsRef::as_ref));
    if rows.len() != blocks || rows.iter().any(|row| row.len() != blocks) {
        refuse(format!(
            "the {name} do not fit the {blocks} lists of agents; give {blocks} rows of {blocks} numbers"
        ));
    }
    if let Some(value) = rows.iter().copied().flatten().find(|value| !(0.0..=most).contains(*value))
    {
        let remedy = if most == f64::MAX {
            "finite numbers, 0 or more".to_owned()
        } else {
            format!("numbers from 0 to {most}")
        };
        refuse(format!("the {name} include {value}; give {remedy}"));
    }
    rows
}

pub(super) fn refuse(fault: String) -> ! {
    fail(Error::new(ErrorKind::Input, format!("a network cannot be generated, as {fault}")))
}
