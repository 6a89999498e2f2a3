//! Which rows of the world match a script's query.

use super::exposed::Exposed;
use super::segment::Segment;
use ecs::{ComponentType, World};

/// The components that a query asks about.
pub(crate) struct Terms {
    pub required: Vec<Exposed>,
    pub optional: Vec<Exposed>,
    pub without: Vec<Exposed>,
}

/// What a query makes of a row.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    /// With a bit for each optional component that is absent.
    Match(u32),
    /// The required component with this index is absent.
    Lacks(usize),
    /// A component of `without` is there.
    Excluded,
}

impl Terms {
    pub fn all(&self) -> impl Iterator<Item = &Exposed> {
        self.required.iter().chain(&self.optional).chain(&self.without)
    }

    /// The verdict on rows that have the components for which `has` holds.
    fn judge(&self, has: impl Fn(ComponentType) -> bool) -> Verdict {
        let lacks = |term: &Exposed| !has(term.component);
        if !self.without.iter().all(lacks) {
            return Verdict::Excluded;
        }
        match self.required.iter().position(lacks) {
            Some(missing) => Verdict::Lacks(missing),
            None => Verdict::Match(self.optional.iter().rev().fold(0, |bits, term| bits << 1 | u32::from(lacks(term)))),
        }
    }

    /// Sorts some segments of one archetype by verdict, in the order in which the verdicts first come up. There are
    /// several only with a sparse component, which the rows of an archetype need not agree on.
    pub fn sort(&self, world: &World, segments: &[Segment]) -> Vec<(Verdict, Vec<Segment>)> {
        let archetype = segments[0].archetype_in(world);
        if !self.all().any(|term| term.component.is_sparse()) {
            return vec![(self.judge(|component| archetype.has_type(component)), segments.to_vec())];
        }
        let mut groups: Vec<(Verdict, Vec<Segment>)> = Vec::new();
        let mut add = |row: usize| {
            let verdict = self.judge(|component| world.has_type(archetype.entity(row), component));
            let group = groups.iter().position(|group| group.0 == verdict).unwrap_or_else(|| {
                groups.push((verdict, Vec::new()));
                groups.len() - 1
            });
            Segment::append(&mut groups[group].1, archetype.id(), row..row + 1);
        };
        segments.iter().for_each(|segment| segment.rows.for_each(&mut add));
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
