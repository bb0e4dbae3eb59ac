//! To and from petgraph, for its algorithms.

use krab_core::plugin::memory::FixedMap;
use krab_core::{AgentId, Data};
use petgraph::graph::NodeIndex;
use petgraph::visit::{EdgeRef, GraphProp, IntoEdgeReferences};
use petgraph::{EdgeType, Graph};

use super::Network;

impl<E: Data + Clone> Network<E> {
    /// A copy as a graph, with the feature `petgraph`. Its nodes are `agents`, in the order given,
    /// and its edges are the edges between these agents. An undirected edge leads both ways in a
    /// directed graph.
    ///
    /// ```
    /// # use krab::prelude::*;
    /// use krab::petgraph::{algo::connected_components, graph::UnGraph};
    /// # #[derive(Kind)] struct Person;
    /// # #[derive(Data, Clone)] struct Friendship;
    ///
    /// fn circles(people: Agents<Person>, friends: Res<Network<Friendship>>) -> usize {
    ///     let graph: UnGraph<AgentId, Friendship> = friends.to_petgraph(&people.ids());
    ///     connected_components(&graph)
    /// }
    /// # let mut sim = Model::new("circles", |sim, _: &NoParams| {
    /// #     sim.agents::<Person>("people").network::<Friendship>("friends", Direction::Undirected);
    /// #     sim.setup("populate", |mut s: Spawner| s.spawn_n(5, |_| Person));
    /// #     sim.setup("meet", |mut net: ResMut<Network<Friendship>>| _ = net.link(AgentId::new(0), AgentId::new(3), Friendship));
    /// # }).build()?;
    /// # assert_eq!(sim.inspect(circles)?, 4);
    /// # Ok::<(), krab::Error>(())
    /// ```
    pub fn to_petgraph<D: EdgeType>(&self, agents: &[AgentId]) -> Graph<AgentId, E, D> {
        let mut graph = Graph::with_capacity(agents.len(), self.edge_count);
        let nodes: FixedMap<_, NodeIndex> =
            agents.iter().map(|&id| (id, graph.add_node(id))).collect();
        let is_two_way = D::is_directed() && !self.is_directed();
        for (from, to, data) in self.edges() {
            if let Some((&from, &to)) = nodes.get(&from).zip(nodes.get(&to)) {
                graph.add_edge(from, to, data.clone());
                if is_two_way && from != to {
                    graph.add_edge(to, from, data.clone());
                }
            }
        }
        graph
    }

    /// Adds the edges of any of petgraph's graphs, with the feature `petgraph`. `agent` gives the
    /// agent for each node. An undirected edge leads both ways in a directed network, and of
    /// parallel edges the last counts.
    pub fn link_petgraph<G: IntoEdgeReferences<EdgeWeight = E> + GraphProp>(
        &mut self,
        graph: G,
        agent: impl Fn(G::NodeId) -> AgentId,
    ) {
        let directions = if self.is_directed() && !graph.is_directed() { 2 } else { 1 };
        self.link_all(graph.edge_references().flat_map(|edge| {
            let (from, to) = (agent(edge.source()), agent(edge.target()));
            let both = [(from, to), (to, from)].into_iter().take(directions);
            both.map(move |(from, to)| (from, to, edge.weight().clone()))
        }));
    }
}
