//! Access to the matches of a query, and the iterator over them.

use super::data::{QueryData, ReadOnlyQueryData};
use super::error::QueryError;
use super::filter::{QueryFilter, UntrackedFilter, Verdict};
use super::lookup::KnownColumns;
use super::matcher::{Found, Matcher, States};
use super::scan::{PassingWords, row_passes};
use super::table::TableRef;
use crate::rules::term::Trait;
use crate::rules::twice;
use crate::storage::change::Writers;
use crate::storage::entity::{Entity, Location};
use crate::storage::ids::ArchetypeId;
use crate::world::World;
use std::any::type_name;
use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;

/// What `single` gives.
pub(crate) type Only<D> = Result<<<D as QueryData>::ReadOnly as QueryData>::Pinned, Count>;

/// How many entities match, if not one.
#[derive(Clone, Copy)]
pub enum Count {
    None,
    Many,
}

/// A query's matches. For `'w`, nothing else writes what `D` reads, or touches what it writes, on any of them.
/// Its methods lend that on by Rust's rules.
pub(crate) struct Matches<'w, D: QueryData, F: QueryFilter> {
    /// The world that both states came from.
    world: &'w World,
    data: D::State,
    filter: F::State,
    found: Found<'w>,
    /// What `single` gives, if that was worked out before the run.
    only: Option<&'w Only<D>>,
    known: KnownColumns<'w, D::ReadOnly>,
}

impl<D: ReadOnlyQueryData, F: QueryFilter> Clone for Matches<'_, D, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: ReadOnlyQueryData, F: QueryFilter> Copy for Matches<'_, D, F> {}

impl<'w, D: QueryData, F: QueryFilter> Matches<'w, D, F> {
    /// # Safety
    /// The states, `found`, `only` and `known` are of this world as it is. `D` does not alias itself, and has the
    /// access that this type stands for.
    #[inline(always)]
    pub(crate) unsafe fn new(
        world: &'w World,
        states: &States<D, F>,
        found: Found<'w>,
        only: Option<&'w Only<D>>,
        known: KnownColumns<'w, D::ReadOnly>,
    ) -> Self {
        Self { world, data: states.data, filter: states.filter, found, only, known }
    }

    #[inline(always)]
    fn search(world: &'w World) -> Self
    where
        F: UntrackedFilter,
    {
        let (components, all) = (&world.tables().components, world.tables().ids());
        let (data, filter) = (D::state(components), F::state(components));
        let archetypes = F::candidate_archetypes(filter, components, D::candidate_archetypes(data, components, all));
        Self { world, data, filter, found: Found { archetypes, rows: &[] }, only: None, known: KnownColumns::NONE }
    }

    #[inline(always)]
    pub(super) fn reading(world: &'w World) -> Self
    where
        D: ReadOnlyQueryData,
        F: UntrackedFilter,
    {
        Self::search(world)
    }

    /// What a matcher has found. Panics if that is not of this world as it is.
    ///
    /// # Safety
    /// These states are the matcher's criteria.
    #[inline]
    pub(crate) unsafe fn found(world: &'w World, states: &States<D, F>, matcher: &'w Matcher) -> Self
    where
        D: ReadOnlyQueryData,
    {
        assert!(states.world == world.id() && matcher.is_current(world));
        Self {
            world,
            data: states.data,
            filter: states.filter,
            found: matcher.found(),
            only: None,
            known: KnownColumns::NONE,
        }
    }

    /// Panics if `D` aliases itself.
    #[inline(always)]
    #[track_caller]
    pub(super) fn writing(world: &'w mut World) -> Self
    where
        F: UntrackedFilter,
    {
        if Check::<D>::QUERY
            && let Some(component) = twice::exactly_twice(&D::TERM)
        {
            panic!("the query borrows `{}` twice, and writes it", component.short_name());
        }
        Self::search(world)
    }

    #[inline(always)]
    pub(super) fn shared(&self) -> Matches<'_, D::ReadOnly, F> {
        let Self { world, data, filter, found, only, known } = *self;
        Matches { world, data, filter, found, only, known }
    }

    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Matches<'_, D, F> {
        let Self { world, data, filter, found, only, known } = *self;
        Matches { world, data, filter, found, only, known }
    }

    #[inline(always)]
    pub(super) fn find(&self, entity: Entity) -> Result<(D::Fetch<'w>, usize), QueryError> {
        let (world, entities) = (self.world, self.world.entity_slots());
        let passes = |fetch, table, row| D::has_row(fetch, row) && row_passes::<F>(self.filter, table, row);
        // With one archetype, its columns stay in registers through a loop of lookups.
        if let &[id] = self.found.archetypes
            && let Some(fetch) = D::fetch(self.data, TableRef { world, id })
            && let Some(Location { row, .. }) = entities.locate_roughly(entity).filter(|at| at.archetype == id)
            && passes(fetch, TableRef { world, id }, row as usize)
        {
            return Ok((fetch, row as usize));
        }
        // One test then stands for that of a dead slot and that of each column's list, and moves out of a loop.
        let bound = D::id_bound(self.data, &world.tables().components, ArchetypeId::NONE.index());
        if let Some(Location { archetype: id, row }) = entities.locate_roughly(entity)
            && id.index() < bound
            && let Some(fetch) = D::fetch(self.data, TableRef { world, id })
            && passes(fetch, TableRef { world, id }, row as usize)
        {
            return Ok((fetch, row as usize));
        }
        let is_alive = self.world.contains(entity);
        Err(if is_alive { QueryError::NoMatch(entity, type_name::<(D, F)>()) } else { QueryError::Dead(entity) })
    }

    #[inline(always)]
    pub(super) fn get(self, entity: Entity) -> Result<D::Item<'w>, QueryError> {
        let (fetch, row) = self.find(entity)?;
        // Another query may have the other rows of the table.
        let writers = if F::PER_ROW || D::PICKS_ROWS { Writers::Many } else { Writers::One };
        // SAFETY: the row is that of a live match, and the item takes over the access.
        Ok(unsafe { D::item(fetch, row, writers) })
    }

    /// The same, and quicker in a system.
    #[inline(always)]
    pub(super) fn read(self, entity: Entity) -> Result<D::Item<'w>, QueryError>
    where
        D: ReadOnlyQueryData,
    {
        match self.known.find(self.world, entity) {
            // SAFETY: the row is that of a live match, and `D` only reads.
            Some((fetch, row)) => Ok(unsafe { D::item(fetch, row, Writers::Many) }),
            None => self.get(entity),
        }
    }

    /// An entity may come twice only if `D` writes nothing, and not `once_each`.
    pub(super) fn get_many<const N: usize>(
        self,
        entities: [Entity; N],
        once_each: bool,
    ) -> Result<[D::Item<'w>; N], QueryError> {
        for (at, &entity) in entities.iter().enumerate() {
            self.find(entity)?;
            if (once_each || const { D::TERM.has(Trait::Write) }) && entities[..at].contains(&entity) {
                return Err(QueryError::Repeated(entity));
            }
        }
        Ok(entities.map(|entity| {
            let (fetch, row) = self.find(entity).expect("it was just found");
            // SAFETY: the rows are those of live matches, and differ if they are written.
            unsafe { D::item(fetch, row, Writers::Many) }
        }))
    }

    #[inline(always)]
    pub(crate) fn iter(self) -> QueryIter<'w, D, F> {
        QueryIter { matches: self, fetch: None, table: ArchetypeId::NONE, run: 0..0, words: None, word: 0, bits: 0 }
    }

    #[inline(always)]
    pub(super) fn single(self) -> Result<D::Item<'w>, QueryError>
    where
        D: ReadOnlyQueryData,
    {
        match self.only {
            // SAFETY: `D` only reads.
            Some(Ok(pinned)) => Ok(unsafe { D::pinned(pinned) }),
            Some(&Err(count)) => Err(count.error::<D, F>()),
            None => self.iter().single(),
        }
    }
}

impl Count {
    #[inline(always)]
    fn error<D, F>(self) -> QueryError {
        match self {
            Self::None => QueryError::NoEntity(type_name::<(D, F)>()),
            Self::Many => QueryError::ManyEntities(type_name::<(D, F)>()),
        }
    }
}

/// A function that names the constant is checked for each query that it is built with.
pub(super) struct Check<D>(D);

impl<D: QueryData> Check<D> {
    pub(super) const QUERY: bool = twice::query(&D::TERM);
    pub(super) const NO_SYSTEM: () = twice::outside_systems(&D::TERM);
}

/// The items of a query, by archetype and then by row.
#[must_use = "iterators are lazy and do nothing unless consumed"]
pub struct QueryIter<'w, D: QueryData, F: QueryFilter> {
    /// Its lists hold only the archetypes and rows that the iterator has not yet begun.
    matches: Matches<'w, D, F>,
    fetch: Option<D::Fetch<'w>>,
    table: ArchetypeId,
    /// Matching rows that lie side by side. Empty unless `fetch` is set.
    run: Range<usize>,
    /// For a filter that works per row: the rest of the archetype, and of the current word.
    words: Option<PassingWords<'w, F>>,
    word: usize,
    bits: u64,
}

impl<'w, D: QueryData, F: QueryFilter> QueryIter<'w, D, F> {
    /// Moves on to the next run, which may be empty, or returns `None` at the end.
    #[inline(always)]
    fn advance(&mut self) -> Option<()> {
        if const { F::PER_ROW } {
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
        if const { F::PER_ROW || D::PICKS_ROWS }
            && let Some(at) = self.matches.found.rows.split_off_first()
        {
            self.fetch = Some(D::fetch(self.matches.data, TableRef { world: self.matches.world, id: at.archetype })?);
            (self.table, self.run) = (at.archetype, at.row as usize..at.row as usize + 1);
            return Some(());
        }
        let id = self.matches.world.tables().take_occupied(&mut self.matches.found.archetypes)?;
        let table = TableRef { world: self.matches.world, id };
        (self.table, self.fetch) = (id, D::fetch(self.matches.data, table));
        match F::verdict(self.matches.filter, table) {
            Verdict::All if self.fetch.is_some() => self.run = 0..table.slots().len(),
            Verdict::PerRow if const { F::PER_ROW } && self.fetch.is_some() => {
                self.words = Some(PassingWords::new(self.matches.filter, table))
            }
            _ => {}
        }
        Some(())
    }

    #[inline(always)]
    fn has_row(&self, row: usize) -> bool {
        (const { !D::PICKS_ROWS }) || self.fetch.is_some_and(|fetch| D::has_row(fetch, row))
    }

    /// # Safety
    /// The row was just taken from `run`, and has the data.
    #[inline(always)]
    unsafe fn item(&self, row: usize) -> D::Item<'w> {
        // SAFETY: a run holds rows in use of the fetched archetype, and no row is in two runs.
        // The iterator has taken over the access to every match.
        unsafe { D::item(self.fetch.unwrap_unchecked(), row, Writers::Many) }
    }
}

impl<'w, D: QueryData, F: QueryFilter> Iterator for QueryIter<'w, D, F> {
    type Item = D::Item<'w>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.run.next() {
                // SAFETY: the row comes from `run`, and has the data.
                Some(row) if self.has_row(row) => return Some(unsafe { self.item(row) }),
                Some(_) => {}
                None => self.advance()?,
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (if D::PICKS_ROWS { 0 } else { self.run.len() }, Some(self.matches.world.len()))
    }

    #[inline]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(mut self, mut total: B, mut step: G) -> B {
        loop {
            for row in std::mem::take(&mut self.run) {
                if self.has_row(row) {
                    // SAFETY: the row comes from `run`, and has the data.
                    total = step(total, unsafe { self.item(row) });
                }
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
    #[inline]
    pub(super) fn single(mut self) -> Result<D::Item<'w>, QueryError> {
        match (self.next(), self.next()) {
            (Some(item), None) => Ok(item),
            (None, _) => Err(Count::None.error::<D, F>()),
            _ => Err(Count::Many.error::<D, F>()),
        }
    }
}

impl<D: QueryData, F: QueryFilter> QueryIter<'_, D, F> {
    /// Tells where the matches lie, in their order, by stretches of rows.
    #[inline]
    pub(crate) fn list_rows(mut self, mut visit: impl FnMut(ArchetypeId, Range<usize>)) {
        while self.advance().is_some() {
            let run = std::mem::take(&mut self.run);
            if const { D::PICKS_ROWS } {
                run.filter(|&row| self.has_row(row)).for_each(|row| visit(self.table, row..row + 1));
            } else {
                visit(self.table, run);
            }
        }
    }
}
