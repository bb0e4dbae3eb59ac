//! How an agent in a pass asks for changes to networks and groups.

use std::marker::PhantomData;

use krab_core::plugin::space::{Seal, request};
use krab_core::{Data, Lookup, Me};

use super::groups::{GroupId, MembershipRequest};
use super::network::EdgeRequest;

/// Ties are an agent's edges in networks and its memberships of groups. This trait gives [`Me`] the
/// methods to change them.
///
/// Each change is made when the phase ends, in the order (pass, id, call).
#[doc(alias = "links")]
pub trait Ties {
    #[doc(hidden)]
    const SEAL: Seal;

    /// Adds an edge to `other` in the [`Network<E>`](crate::Network), or replaces its data.
    #[doc(alias("create-link-with", "create-link-to", "add_edge", "addEdge"))]
    fn link<E: Data + Clone>(&mut self, other: impl Lookup, data: E);

    /// Removes the edge to `other` in the [`Network<E>`](crate::Network), if there is one.
    #[doc(alias("remove_edge", "removeEdge"))]
    fn unlink<E: Data + Clone>(&mut self, other: impl Lookup);

    /// Joins a group of the [`Groups<G>`](crate::Groups).
    fn join<G: Data>(&mut self, group: GroupId);

    /// Leaves a group of the [`Groups<G>`](crate::Groups), if the agent is a member.
    fn leave<G: Data>(&mut self, group: GroupId);
}

impl Ties for Me<'_> {
    const SEAL: Seal = Seal;

    fn link<E: Data + Clone>(&mut self, other: impl Lookup, data: E) {
        request(self, EdgeRequest(other.agent_id(), Some(data)));
    }

    fn unlink<E: Data + Clone>(&mut self, other: impl Lookup) {
        request(self, EdgeRequest::<E>(other.agent_id(), None));
    }

    fn join<G: Data>(&mut self, group: GroupId) {
        request(self, MembershipRequest::<G> { group, joins: true, marker: PhantomData });
    }

    fn leave<G: Data>(&mut self, group: GroupId) {
        request(self, MembershipRequest::<G> { group, joins: false, marker: PhantomData });
    }
}
