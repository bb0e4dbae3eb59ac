//! Least-cost paths by a customisable contraction hierarchy (Dibbelt, Strasser and Wagner, 2016).
//!
//! The nodes are ranked once, so that small sets of nodes which cut the network in two rank highest. Taking the nodes away
//! from the lowest up, and joining the neighbours of each, adds shortcuts. Then every least-cost path climbs to higher
//! ranks and comes down again. The shortcuts do not depend on the costs, so a change of costs only updates their weights.
//!
//! A node's parent is its lowest higher neighbour. All its higher neighbours are its ancestors in that tree, and so are
//! known by their depth. A search therefore needs no queue, and only arrays as long as the tree is deep.

mod cut;
mod dissection;
mod metric;
mod search;
mod threads;
mod topology;

pub(crate) use self::metric::Metric;
pub(crate) use self::search::{End, Path, search};
pub(crate) use self::topology::Topology;
