//! Which rows match a query.

use crate::columns::{Exposed, Holder, Record, Run};
use crate::declared::ScriptData;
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
    pub fn names_declared_type(&self) -> bool {
        let mut all = self.required.iter().chain(&self.optional).chain(&self.without);
        all.any(|exposed| matches!(exposed.holder, Holder::Declared(_)))
    }

    fn judge(&self, archetype: &ArchetypeRef<'_>, data: Option<&ScriptData>) -> Verdict {
        let has = |exposed: &Exposed| match &exposed.holder {
            Holder::Rust { is_in, .. } => is_in(archetype),
            Holder::Declared(_) => data.is_some_and(|data| data.has(&exposed.name)),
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
    pub fn sort(&self, world: &World, runs: &[Run]) -> Vec<(Verdict, Vec<Run>)> {
        let archetype = runs[0].archetype_in(world);
        let Some(data) = archetype.column::<ScriptData>().filter(|_| self.names_declared_type()) else {
            return vec![(self.judge(&archetype, None), runs.to_vec())];
        };
        let mut groups: Vec<(Verdict, Vec<Run>)> = Vec::new();
        // The group of each layout met.
        let mut known: Vec<(usize, usize)> = Vec::new();
        let mut add = |rows: Range<usize>| {
            let Some(first) = data[rows.clone()].first() else { return };
            let group = known.iter().find(|known| known.0 == first.layout()).map(|known| known.1);
            let group = group.unwrap_or_else(|| {
                let verdict = self.judge(&archetype, Some(first));
                let group = groups.iter().position(|group| group.0 == verdict).unwrap_or_else(|| {
                    groups.push((verdict, Vec::new()));
                    groups.len() - 1
                });
                known.push((first.layout(), group));
                group
            });
            Run::append(&mut groups[group].1, archetype.id(), rows);
        };
        let (mut alike, mut layout) = (0..0, 0);
        for run in runs {
            run.rows.for_each(|row| {
                if row != alike.end || data[row].layout() != layout {
                    add(std::mem::replace(&mut alike, row..row));
                    layout = data[row].layout();
                }
                alike.end += 1;
            });
        }
        add(alike);
        groups
    }

    /// All the world's rows that match.
    pub fn find(&self, world: &World) -> Vec<Run> {
        let mut found = Vec::new();
        for archetype in world.archetypes().filter(|archetype| !archetype.is_empty()) {
            let mut all = Vec::new();
            Run::append(&mut all, archetype.id(), 0..archetype.len());
            let matches = self.sort(world, &all).into_iter().filter(|group| matches!(group.0, Verdict::Match(_)));
            found.extend(matches.flat_map(|group| group.1));
        }
        found
    }
}
