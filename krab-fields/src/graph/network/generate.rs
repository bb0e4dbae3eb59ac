//! Random networks. The generators are written here, not taken from a dependency, because users'
//! results depend on their details.

use krab_core::plugin::errors::fail;
use krab_core::plugin::memory::grown_to;
use krab_core::plugin::random::{below, stream};
use krab_core::plugin::tasks::{CHUNK, each_task};
use krab_core::{AgentId, Data, Error, ErrorKind};
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::Network;
use super::blocks::refuse;
use super::erdos_renyi::ErdosRenyi;

/// A way to link many agents. See [`Network::generate`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Topology {
    /// Every agent is linked to every other.
    Complete,
    /// Each pair is linked independently. The time taken grows with the edges made, not with the
    /// pairs.
    #[doc(alias("nw:generate-random", "erdos_renyi_graph"))]
    ErdosRenyi {
        /// The chance of each edge.
        chance: f64,
    },
    /// A small world: a ring of the agents in the order given, with some edges rewired at random.
    #[doc(alias("nw:generate-watts-strogatz", "watts_strogatz_graph"))]
    WattsStrogatz {
        /// How many neighbours each agent has on the ring: an even number, below the number of
        /// agents.
        degree: usize,
        /// The chance that an edge's far end moves to a random agent.
        rewire: f64,
    },
    /// Preferential attachment: each agent in turn links to agents that have edges, with a chance
    /// in proportion to their degree. It extends the existing network, or starts from a star of the
    /// first agents if there are no edges.
    #[doc(alias("nw:generate-preferential-attachment", "barabasi_albert_graph"))]
    BarabasiAlbert {
        /// How many edges each added agent makes: at least 1, and in a new network below the number
        /// of agents.
        edges: usize,
    },
}

impl<E: Data + Clone + Default> Network<E> {
    /// Adds edges among `agents`, which must all be different. Each edge has the default `E`, and
    /// [`par_each`](Self::par_each) can then set the data.
    ///
    /// In a directed network, `Complete` and `ErdosRenyi` draw each direction independently, the
    /// ring of `WattsStrogatz` leads forward, and in `BarabasiAlbert` edges lead from the added
    /// agent.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// # #[derive(Kind)] struct Ant;
    /// #[derive(Data, Clone, Default)]
    /// struct Trail;
    ///
    /// fn connect(ants: Agents<Ant>, mut trails: ResMut<Network<Trail>>, mut rng: ModelRng) {
    ///     trails.generate(&ants.ids(), Topology::WattsStrogatz { degree: 4, rewire: 0.1 }, &mut rng);
    /// }
    /// # let mut sim = Model::new("colony", |sim, _: &NoParams| {
    /// #     sim.agents::<Ant>("ants").setup("hatch", |mut s: Spawner| s.spawn_n(100, |_| Ant));
    /// #     sim.network::<Trail>("trails", Direction::Undirected).setup("connect", connect);
    /// # }).build()?;
    /// assert_eq!(sim.inspect(|trails: Res<Network<Trail>>| trails.edge_count())?, 200);
    /// # Ok::<(), krab::Error>(())
    /// ```
    pub fn generate(&mut self, agents: &[AgentId], topology: Topology, rng: &mut impl Rng) {
        if self.is_from_file() {
            return;
        }
        let edge = |(from, to): (usize, usize)| (agents[from], agents[to], E::default());
        let (count, is_directed) = (agents.len(), self.is_directed());
        match topology {
            Topology::Complete => self.generate(agents, Topology::ErdosRenyi { chance: 1.0 }, rng),
            Topology::ErdosRenyi { chance } => {
                require_chance(chance, topology);
                let pairs = count as f64 * count as f64 / if is_directed { 1.0 } else { 2.0 };
                self.reserve((pairs * chance) as usize);
                let (mut made, few) = (0, self.outgoing.slot_count() / 8);
                let batches = ErdosRenyi::new(agents, chance, is_directed, rng)
                    .inspect(|batch| made += batch.len());
                self.link_all(batches.flatten().map(|(from, to)| (from, to, E::default())));
                // This draw serves nothing, but the model's later draws depend on it, and a seed keeps its meaning.
                if made < few {
                    rng.random::<f64>();
                }
            }
            Topology::WattsStrogatz { degree, rewire } => {
                require_chance(rewire, topology);
                let fits = degree.is_multiple_of(2) && degree < count.max(1);
                require(fits, topology, &format!("give an even degree below the {count} agents"));
                self.reserve(count.saturating_mul(degree / 2));
                require(u32::try_from(count).is_ok(), topology, "give at most four billion agents");
                let targets = watts_strogatz(count, degree / 2, rewire, rng);
                let (mut from, mut left) = (0, degree / 2);
                self.link_all(targets.into_iter().map(|to| {
                    (from, left) =
                        if left == 0 { (from + 1, degree / 2 - 1) } else { (from, left - 1) };
                    edge((from, to as usize))
                }));
            }
            Topology::BarabasiAlbert { edges } => {
                let fits = edges > 0 && (self.edge_count > 0 || edges < count || count == 0);
                require(
                    fits,
                    topology,
                    &format!("give 1 or more edges, and fewer than the {count} agents"),
                );
                self.reserve(count.saturating_mul(edges));
                self.attach_preferentially(agents, edges, rng);
            }
        }
    }

    /// Adds the edges of a configuration model: each of `agents` gets as many edge ends as its entry in `degrees` says, and the
    /// ends are paired at random. In a directed network, each gets that many outgoing ends and as many incoming ones.
    ///
    /// Loops, repeated edges and an odd last end are left out, so a few agents get a lower degree. The rest is as in
    /// [`generate`](Self::generate).
    #[doc(alias = "configuration_model")]
    pub fn generate_with_degrees(
        &mut self,
        agents: &[AgentId],
        degrees: &[usize],
        rng: &mut impl Rng,
    ) {
        if agents.len() != degrees.len() {
            refuse(format!(
                "{} agents have {} degrees; give one for each",
                agents.len(),
                degrees.len()
            ));
        }
        if self.is_from_file() {
            return;
        }
        let (count, is_directed) =
            (degrees.iter().fold(0, |sum, &degree| degree.saturating_add(sum)), self.is_directed());
        self.reserve(if is_directed { count } else { count / 2 });
        let in_order = || {
            agents
                .iter()
                .zip(degrees)
                .flat_map(|(&agent, &degree)| std::iter::repeat_n(agent, degree))
        };
        let (mut ends, mut rng) = (Vec::with_capacity(count), stream(rng.next_u64(), "degrees", 0));
        ends.extend(in_order());
        (1..count).rev().for_each(|last| ends.swap(last, below(&mut rng, last + 1)));
        let edge = |(from, to)| (from != to).then(|| (from, to, E::default()));
        if is_directed {
            self.link_all(in_order().zip(ends).filter_map(edge));
        } else {
            let mut ends = ends.into_iter();
            self.link_all(
                std::iter::from_fn(move || ends.next().zip(ends.next())).filter_map(edge),
            );
        }
    }

    /// Whether the edges were loaded from a file, and the set-up must not add to them.
    pub(super) fn is_from_file(&self) -> bool {
        self.is_loaded && self.context.step() == 0
    }

    fn attach_preferentially(&mut self, agents: &[AgentId], edges: usize, rng: &mut impl Rng) {
        // An agent is in here once for each of its edges.
        let mut ends: Vec<_> = self.edges().flat_map(|(from, to, _)| [from, to]).collect();
        let (known, mut rest) = (ends.len(), agents);
        if let Some((star, others)) = agents.split_at_checked(edges + 1).filter(|_| known == 0) {
            ends.extend(star[1..].iter().flat_map(|&leaf| [leaf, star[0]]));
            rest = others;
        }
        let mut targets = ends.clone();
        targets.sort_unstable();
        targets.dedup();
        for (linked, &agent) in (targets.len()..)
            .zip(rest.iter().filter(|&&agent| self.degree(agent) + self.incoming(agent).len() == 0))
        {
            targets.clear();
            while targets.len() < edges.min(linked) {
                let target = ends[below(rng, ends.len())];
                if let Err(place) = targets.binary_search(&target) {
                    targets.insert(place, target);
                }
            }
            ends.extend(targets.iter().flat_map(|&target| [agent, target]));
        }
        let mut ends = ends.into_iter().skip(known);
        self.link_all(std::iter::from_fn(move || Some((ends.next()?, ends.next()?, E::default()))));
    }
}

/// The far ends of the `forward` edges of each agent in turn.
fn watts_strogatz(count: usize, forward: usize, rewire: f64, rng: &mut impl Rng) -> Vec<u32> {
    let (mut targets, mut degrees) = (Vec::new(), Vec::new());
    let rings = grown_to(&mut targets, count * forward).par_chunks_mut(CHUNK * forward.max(1));
    each_task("link", rings, |task, targets| {
        for (from, targets) in (task * CHUNK..).zip(targets.chunks_mut(forward)) {
            let ahead = (from + 1..count).chain(0..);
            targets.iter_mut().zip(ahead).for_each(|(target, to)| *target = to as u32);
        }
    });
    grown_to(&mut degrees, count).fill(2 * forward as u32);
    // Each draw depends on the edges that earlier draws have moved, so this cannot be divided among threads.
    for step in 0..forward {
        for from in 0..count {
            if rng.random::<f64>() < rewire && (degrees[from] as usize) < count - 1 {
                let has_edge =
                    |a: usize, b: usize| targets[a * forward..][..forward].contains(&(b as u32));
                let is_new = |&to: &usize| to != from && !has_edge(from, to) && !has_edge(to, from);
                let to = std::iter::repeat_with(|| below(rng, count))
                    .find(is_new)
                    .expect("it is endless");
                degrees
                    [std::mem::replace(&mut targets[from * forward + step], to as u32) as usize] -=
                    1;
                degrees[to] += 1;
            }
        }
    }
    targets
}

fn require_chance(chance: f64, topology: Topology) {
    require((0.0..=1.0).contains(&chance), topology, "give a chance from 0 to 1");
}

fn require(holds: bool, topology: Topology, remedy: &str) {
    if !holds {
        fail(Error::new(ErrorKind::Input, format!("a network cannot be {topology:?}; {remedy}")));
    }
}
