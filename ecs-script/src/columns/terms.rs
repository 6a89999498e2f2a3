//! Which rows match a query.

use super::exposed::{Exposed, Holder};
use super::record::Record;
use super::segment::Segment;
use crate::declared::data::ScriptData;
use ecs::{ArchetypeRef, World};
use std::ops::Range;

/// The components that a query asks about.
pub(crate) struct Terms {
    pub required: Vec<Exposed>,
    pub optional: Vec<Exposed>,
    pub without: Vec<Exposed>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    /// With a bit for each optional component that is absent.
    Match(u32),
    /// The required component with this index is absent.
    Lacks(usize),
    Excluded,
}

impl Terms {
    fn any(&self, is_it: impl Fn(&Holder) -> bool) -> bool {
        self.required.iter().chain(&self.optional).chain(&self.without).any(|exposed| is_it(&exposed.holder))
    }

    pub fn names_declared_type(&self) -> bool {
        self.any(|holder| matches!(holder, Holder::Declared(_)))
    }

    fn judge(&self, world: &World, archetype: &ArchetypeRef<'_>, row: usize) -> Verdict {
        let has = |exposed: &Exposed| match &exposed.holder {
            Holder::Rust { is_sparse: true, is_on, .. } => is_on(world, archetype.entity(row)),
            Holder::Rust { is_in, .. } => is_in(archetype),
            Holder::Declared(_) => archetype.column::<ScriptData>().is_some_and(|data| data[row].has(&exposed.name)),
        };
        if self.without.iter().any(has) {
            return Verdict::Excluded;
        }
        match self.required.iter().position(|exposed| !has(exposed)) {
            Some(missing) => Verdict::Lacks(missing),
            None => Verdict::Match(self.optional.iter().rev().fold(0, |bits, term| bits << 1 | u32::from(!has(term)))),
        }
    }

    /// Sorts some runs of one archetype by verdict, in the order in which the verdicts first come up.
    pub fn sort(&self, world: &World, segments: &[Segment]) -> Vec<(Verdict, Vec<Segment>)> {
        let archetype = segments[0].archetype_in(world);
        let data = archetype.column::<ScriptData>().filter(|_| self.names_declared_type());
        let is_sparse = self.any(|holder| matches!(holder, Holder::Rust { is_sparse: true, .. }));
        if data.is_none() && !is_sparse {
            return vec![(self.judge(world, &archetype, 0), segments.to_vec())];
        }
        // Rows of one kind have one verdict. With a sparse component each row is asked by itself.
        let kind_of = |row: usize| data.filter(|_| !is_sparse).map(|data| data[row].layout());
        let mut groups: Vec<(Verdict, Vec<Segment>)> = Vec::new();
        let mut known: Vec<(usize, usize)> = Vec::new();
        let mut add = |rows: Range<usize>, kind: Option<usize>| {
            let group = known.iter().find(|known| Some(known.0) == kind).map(|known| known.1);
            let group = group.unwrap_or_else(|| {
                let verdict = self.judge(world, &archetype, rows.start);
                let group = groups.iter().position(|group| group.0 == verdict).unwrap_or_else(|| {
                    groups.push((verdict, Vec::new()));
                    groups.len() - 1
                });
                known.extend(kind.map(|kind| (kind, group)));
                group
            });
            Segment::append(&mut groups[group].1, archetype.id(), rows);
        };
        let first = segments[0].rows.get(0);
        let (mut alike, mut kind) = (first..first, kind_of(first));
        for segment in segments {
            segment.rows.for_each(|row| {
                if !alike.is_empty() && (row != alike.end || kind.is_none() || kind_of(row) != kind) {
                    add(std::mem::replace(&mut alike, row..row), std::mem::replace(&mut kind, kind_of(row)));
                }
                alike.end += 1;
            });
        }
        add(alike, kind);
        groups
    }

    /// All the world's rows that match.
    pub fn find(&self, world: &World) -> Vec<Segment> {
        let mut found = Vec::new();
        for archetype in world.archetypes().filter(|archetype| !archetype.is_empty()) {
            let mut all = Vec::new();
            Segment::append(&mut all, archetype.id(), 0..archetype.len());
            let matches = self.sort(world, &all).into_iter().filter(|group| matches!(group.0, Verdict::Match(_)));
            found.extend(matches.flat_map(|group| group.1));
        }
        found
    }
}
