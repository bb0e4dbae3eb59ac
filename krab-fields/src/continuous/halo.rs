//! What one rank sees of a continuous space when the world is split over ranks: its own band across
//! the last axis, and a halo with copies (ghosts) of the other ranks' agents near that band.

use std::ops::Range;

use krab_core::plugin::agents::JoinedRows;
use krab_core::plugin::ranks::{Bands, Ranks, Topic, declare_partition, fail_unsplittable};
use krab_core::plugin::space::context;
use krab_core::plugin::tasks::{CHUNK, reduce_tasks};
use krab_core::{AgentId, Builder, Carried, Kinds};

use super::bins::Bins;
use super::packed::Entry;
use super::point::Position;
use super::query::Geometry;
use super::region::Region;
use crate::base::{Float, beyond_the_halo};

/// Cuts a region along its last axis into lines, the thin slices that bands are made of.
#[derive(Clone, Copy)]
pub(super) struct Lines {
    min: f64,
    per_unit: f64,
    count: u32,
}

impl Lines {
    #[inline]
    pub(super) fn new<P: Position>(region: &Region<P>, count: u32) -> Self {
        let [min, max] =
            [region.min(), region.max()].map(|corner| corner.along(P::AXES - 1).into());
        Self { min, per_unit: f64::from(count) / (max - min), count }
    }

    /// The line of a point, or the nearest line for a point outside the region.
    #[inline]
    pub(super) fn of<P: Position>(self, point: P) -> u32 {
        (((point.along(P::AXES - 1).into() - self.min) * self.per_unit) as u32).min(self.count - 1)
    }

    /// The most lines that can lie between two points this far apart, with one to spare for
    /// rounding.
    fn lines_spanned(self, distance: f64) -> u32 {
        ((distance * self.per_unit).ceil() as u32).saturating_add(1)
    }

    /// How many lines a rank must see beyond its band.
    pub(super) fn halo<P: Position>(self, geometry: &Geometry<P>, ranks: &Ranks) -> u32 {
        self.lines_spanned(geometry.bins.padded_radius(visible_radius_of(geometry, ranks)))
    }
}

/// Says how the agents of a space are divided among ranks.
pub(super) fn declare_halo<P: Position>(builder: &mut Builder, geometry: Geometry<P>) {
    let (context, region) = (context(builder), geometry.region);
    let line = move |&point: &P, count| Lines::new(&region, count).of(point);
    let halo = move |count| Lines::new(&region, count).halo(&geometry, context.ranks());
    declare_partition(builder, line, halo);
}

/// How far agents may query: the model's halo width or the declared radius, whichever is greater,
/// rounded as a query would round it.
fn visible_radius_of<P: Position>(geometry: &Geometry<P>, ranks: &Ranks) -> f64 {
    f64::max(P::Real::from_f64(ranks.halo().unwrap_or(0.0)).into(), geometry.declared.length.into())
}

/// The lines in which this rank knows all agents: its band and its halo.
pub(super) struct HaloExtent {
    lines: Lines,
    bands: Bands,
    rank: usize,
    halo: u32,
    wraps: bool,
    /// How far an agent of the band can see.
    pub(super) radius: f64,
}

impl HaloExtent {
    /// `None` if one rank holds the whole world.
    pub(super) fn new<P: Position>(geometry: &Geometry<P>, ranks: &Ranks) -> Option<Self> {
        if !ranks.is_split() {
            return None;
        }
        let bands = ranks.bands();
        let (lines, wraps) = (
            Lines::new(&geometry.region, bands.lines()),
            geometry.region.edges().wraps(P::AXES - 1),
        );
        Some(Self {
            lines,
            bands,
            rank: ranks.rank(),
            halo: lines.halo(geometry, ranks),
            wraps,
            radius: visible_radius_of(geometry, ranks),
        })
    }

    /// Fails unless this rank knows all agents within `radius` of `point`, which is in the region.
    #[inline(never)]
    pub(super) fn require<P: Position>(&self, point: P, radius: P::Real, bins: &Bins<P>) {
        let outside = self.bands.distance(self.rank, self.lines.of(point), self.wraps);
        if outside.saturating_add(self.lines.lines_spanned(bins.padded_radius(radius.into())))
            > self.halo
        {
            beyond_the_halo("a space");
        }
    }

    /// Sends the agents near the band's borders to the ranks on either side, and gives the ghosts
    /// received.
    pub(super) fn ghosts<Ks: Kinds, C: Carried, P: Position>(
        &self,
        ranks: &Ranks,
        region: &Region<P>,
        agents: &JoinedRows<'_, Ks, (&P, C::Source)>,
    ) -> Vec<(AgentId, Entry<C, P>)> {
        let own = self.bands.of(self.rank);
        let interior = own.start.saturating_add(self.halo)..own.end.saturating_sub(self.halo);
        let near_a_border = |_, chunk: usize| {
            let (mut near, (rows, chunk)) = (Vec::new(), agents.locate_chunk(chunk));
            rows.each_in_chunk(chunk, |_, id, (&point, carried)| {
                let line = self.lines.of(point);
                if !interior.contains(&line) && region.contains(point) {
                    if !own.contains(&line) {
                        fail_unsplittable(
                            "some of its agents have a position only now and then",
                            "put it in their kind",
                        );
                    }
                    near.push((id, point, C::copy_from(carried)));
                }
            });
            near
        };
        let chunks = 0..agents.row_count().div_ceil(CHUNK);
        let near = reduce_tasks("halo", chunks, near_a_border, |a, b| [a, b].concat());
        let mut outgoing = vec![Vec::new(); ranks.count()];
        for rank in self.bands.neighbours(self.rank) {
            let is_seen =
                |point: P| self.bands.distance(rank, self.lines.of(point), self.wraps) <= self.halo;
            outgoing[rank] = near.iter().filter(|one| is_seen(one.1)).collect();
        }
        let incoming: Vec<Vec<(AgentId, P, C)>> = ranks.all_to_all(Topic::Halo, outgoing);
        incoming
            .into_iter()
            .flatten()
            .map(|(id, point, carried)| (id, Entry { point, carried }))
            .collect()
    }

    /// The bins that the rank's own agents and its ghosts can be in.
    pub(super) fn bins_in_use<P: Position>(&self, bins: &Bins<P>) -> BinsInUse {
        let (own, count) = (self.bands.of(self.rank), i64::from(self.lines.count));
        // One more line on each side, for rounding.
        let (start, end) = (
            i64::from(own.start) - i64::from(self.halo) - 1,
            i64::from(own.end) + i64::from(self.halo) + 1,
        );
        let slab = |line: i64| bins.slab_at(self.lines.min + line as f64 / self.lines.per_unit);
        if !self.wraps || (start >= 0 && end <= count) {
            return BinsInUse { gap: 0..slab(start).start, end: slab(end).end };
        }
        let (from, to) = (slab(end.rem_euclid(count)).end, slab(start.rem_euclid(count)).start);
        BinsInUse {
            gap: if end - start < count && from < to { from..to } else { 0..0 },
            end: bins.count(),
        }
    }
}

/// The bins below `end`, except for a `gap`. Numbering only these keeps the index as small as the
/// band.
#[derive(Clone)]
pub(super) struct BinsInUse {
    gap: Range<u32>,
    end: u32,
}

impl BinsInUse {
    pub(super) fn all(count: u32) -> Self {
        Self { gap: 0..0, end: count }
    }

    pub(super) fn count(&self) -> u32 {
        self.before(self.end)
    }

    /// How many bins in use come before `bin`.
    #[inline(always)]
    pub(super) fn before(&self, bin: u32) -> u32 {
        bin.min(self.gap.start) + bin.min(self.end).saturating_sub(self.gap.end)
    }

    /// The inverse of [`before`](Self::before).
    #[inline(always)]
    pub(super) fn nth(&self, nth: u32) -> u32 {
        nth + if nth < self.gap.start { 0 } else { self.gap.end - self.gap.start }
    }
}
