//! Unchecked access to the matches of a query, and the iterator over them.

use super::data::{QueryData, Table};
use super::error::QueryError;
use super::filter::{QueryFilter, Verdict};
use super::scan::{PassingWords, row_passes};
use crate::storage::ReaderId;
use crate::storage::archetype::ArchetypeId;
use crate::storage::entity::Entity;
use crate::world::World;
use crate::world::change::Writers;
use std::any::type_name;
use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

/// A query's matches, with no claim to them. Its owner decides who may borrow what.
pub struct Matches<'w, D: QueryData, F: QueryFilter> {
    /// The world that both states came from.
    pub(crate) world: &'w World,
    pub(crate) data: D::State,
    pub(crate) filter: F::State,
    /// Holds every matching archetype, in order.
    pub(crate) candidates: &'w [ArchetypeId],
    pub(crate) reader: ReaderId,
}

impl<D: QueryData, F: QueryFilter> Clone for Matches<'_, D, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: QueryData, F: QueryFilter> Copy for Matches<'_, D, F> {}

impl<'w, D: QueryData, F: QueryFilter> Matches<'w, D, F> {
    #[inline]
    pub(super) fn new(world: &'w World) -> Self {
        let components = &world.components;
        let (data, filter) = (D::state(components), F::state(components));
        let candidates = F::candidates(filter, components, D::candidates(data, components, &world.archetype_ids));
        Self { world, data, filter, candidates, reader: ReaderId::NOBODY }
    }

    #[inline(always)]
    pub(super) fn read_only(self) -> Matches<'w, D::ReadOnly, F> {
        let Self { world, data, filter, candidates, reader } = self;
        Matches { world, data, filter, candidates, reader }
    }

    #[inline(always)]
    fn table(&self, id: ArchetypeId) -> Table<'w> {
        Table { world: self.world, archetype: &self.world.archetypes[id.index()], reader: self.reader }
    }

    #[inline(always)]
    pub(super) fn find(&self, entity: Entity) -> Result<(D::Fetch<'w>, usize), QueryError> {
        // With one archetype to expect, finding its columns need not wait for the entity's slot to
        // load, and so more cache misses overlap.
        if let &[only] = self.candidates {
            let table = self.table(only);
            if let Some(fetch) = D::fetch(self.data, table)
                && let Some(row) = self.world.entities.row_in(only, entity)
            {
                return self.if_passing(table, fetch, entity, row);
            }
            std::hint::cold_path();
            let is_alive = self.world.contains(entity);
            return Err(if is_alive { Self::no_match(entity) } else { QueryError::Dead(entity) });
        }
        let (archetype, row) = self.world.find_row(entity).ok_or(QueryError::Dead(entity))?;
        let table = Table { world: self.world, archetype, reader: self.reader };
        self.if_passing(table, D::fetch(self.data, table).ok_or(Self::no_match(entity))?, entity, row)
    }

    #[inline(always)]
    fn no_match(entity: Entity) -> QueryError {
        QueryError::NoMatch(entity, type_name::<(D, F)>())
    }

    #[inline(always)]
    fn if_passing<T>(&self, table: Table<'w>, fetch: T, entity: Entity, row: u32) -> Result<(T, usize), QueryError> {
        let passes = row_passes::<F>(self.filter, table, row as usize);
        if passes { Ok((fetch, row as usize)) } else { Err(Self::no_match(entity)) }
    }

    /// # Safety
    /// For `'w`, nothing else writes what `D` reads, or touches what it writes, on this entity.
    #[inline(always)]
    pub(super) unsafe fn get(self, entity: Entity, writers: Writers) -> Result<D::Item<'w>, QueryError> {
        let (fetch, row) = self.find(entity)?;
        // SAFETY: the row is that of a live entity of this world, and the caller vouches for the rest.
        Ok(unsafe { D::item(fetch, row, writers) })
    }

    /// # Safety
    /// For `'w`, nothing else writes what `D` reads, or touches what it writes, on any match.
    #[inline(always)]
    pub(super) unsafe fn iter(self) -> QueryIter<'w, D, F> {
        QueryIter { matches: self, fetch: None, run: 0..0, words: None, word: 0, bits: 0 }
    }
}

/// The items of a query, by archetype and then by row.
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct QueryIter<'w, D: QueryData, F: QueryFilter> {
    /// Its candidates are those not yet begun.
    matches: Matches<'w, D, F>,
    fetch: Option<D::Fetch<'w>>,
    /// Matching rows that lie side by side. Empty unless `fetch` is set.
    run: Range<usize>,
    /// For a filter that works per row: the rest of the archetype, and of the current word.
    words: Option<PassingWords<'w, F>>,
    word: usize,
    bits: u64,
}

// SAFETY: the pointers in `fetch` stand for references to components, which are `Send` and `Sync`.
unsafe impl<D: QueryData, F: QueryFilter> Send for QueryIter<'_, D, F> {}
// SAFETY: a shared iterator gives access to nothing.
unsafe impl<D: QueryData, F: QueryFilter> Sync for QueryIter<'_, D, F> {}

impl<'w, D: QueryData, F: QueryFilter> QueryIter<'w, D, F> {
    /// Moves on to the next run, which may be empty, or returns `None` at the end.
    #[inline(always)]
    fn advance(&mut self) -> Option<()> {
        if F::PER_ROW {
            if self.bits == 0 {
                (self.word, self.bits) = self.words.as_mut().and_then(Iterator::next).unwrap_or_default();
            }
            if self.bits != 0 {
                let skip = self.bits.trailing_zeros();
                let start = self.word * 64 + skip as usize;
                self.run = start..start + (self.bits >> skip).trailing_ones() as usize;
                // The carry clears the lowest run of ones.
                self.bits &= self.bits.wrapping_add(1 << skip);
                return Some(());
            }
            self.words = None;
        }
        let id = *self.matches.candidates.split_off_first()?;
        let table = self.matches.table(id);
        self.fetch = D::fetch(self.matches.data, table);
        match F::verdict(self.matches.filter, table.archetype) {
            Verdict::All if self.fetch.is_some() => self.run = 0..table.archetype.len(),
            Verdict::PerRow if self.fetch.is_some() => self.words = Some(PassingWords::new(self.matches.filter, table)),
            _ => {}
        }
        Some(())
    }

    /// # Safety
    /// The row was just taken from `run`.
    #[inline(always)]
    unsafe fn item(&self, row: usize) -> D::Item<'w> {
        // SAFETY: a run holds rows in use of the fetched archetype, and no row is in two runs.
        // Whoever made the iterator vouched for access to every match.
        unsafe { D::item(self.fetch.unwrap_unchecked(), row, Writers::Many) }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Iterator for QueryIter<'w, D, F> {
    type Item = D::Item<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(row) = self.run.next() {
                // SAFETY: the row comes from `run`.
                return Some(unsafe { self.item(row) });
            }
            self.advance()?;
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.run.len(), Some(self.matches.world.len()))
    }

    #[inline]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(mut self, mut total: B, mut step: G) -> B {
        loop {
            for row in std::mem::take(&mut self.run) {
                // SAFETY: the row comes from `run`.
                total = step(total, unsafe { self.item(row) });
            }
            if self.advance().is_none() {
                return total;
            }
        }
    }
}

impl<D: QueryData, F: QueryFilter> FusedIterator for QueryIter<'_, D, F> {}

impl<D: QueryData, F: QueryFilter> fmt::Debug for QueryIter<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryIter").finish_non_exhaustive()
    }
}

impl<'w, D: QueryData, F: QueryFilter> QueryIter<'w, D, F> {
    pub(super) fn single(mut self) -> Result<D::Item<'w>, QueryError> {
        match (self.next(), self.next()) {
            (Some(item), None) => Ok(item),
            (None, _) => Err(QueryError::NoEntity(type_name::<(D, F)>())),
            _ => Err(QueryError::ManyEntities(type_name::<(D, F)>())),
        }
    }
}
