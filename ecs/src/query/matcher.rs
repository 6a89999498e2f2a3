//! Keeps track of what a system matches: for its loop, its queries and the targets of its pairs.
//!
//! Loops and queries make references to what a [`Matcher`] finds without another look. So it must find only rows that
//! are in use and match, and none twice.

use super::data::QueryData;
use super::filter::{QueryFilter, Verdict};
use super::iter::Count;
use super::scan::{PassingWords, row_passes};
use super::table::{CandidateEntities, TableRef};
use crate::rules::term::{Term, Trait};
use crate::storage::dirty::set_bits;
use crate::storage::entity::Location;
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::tables::Tables;
use crate::world::World;
use crate::world::readers::Reader;

/// With fewer candidate entities than one in this many rows, it is cheaper to sort them than to scan the rows.
const FEW: usize = 16;

/// What to match, whatever its types.
///
/// # Safety
/// It admits only the archetypes and rows that have its data and may pass its filter, in the world that it names.
pub(crate) unsafe trait Criteria: Send + Sync {
    /// The id of the world whose components it knows.
    fn world(&self) -> u64;
    fn admits(&self, table: TableRef<'_>) -> bool;
    /// The table is one that it admits.
    fn admits_row(&self, table: TableRef<'_>, row: usize) -> bool;
    /// A list that holds every match, and is no longer than `so_far`.
    fn candidate_entities<'w>(
        &self,
        world: &'w World,
        so_far: Option<CandidateEntities<'w>>,
    ) -> Option<CandidateEntities<'w>>;
}

/// Query data and a filter, as one world knows them.
pub struct States<D: QueryData, F: QueryFilter> {
    pub(crate) data: D::State,
    pub(crate) filter: F::State,
    /// The world's id.
    pub(crate) world: u64,
}

impl<D: QueryData, F: QueryFilter> States<D, F> {
    pub(crate) fn new(world: &mut World, reader: &mut Reader) -> Self {
        Self { data: D::register(world, reader), filter: F::register(world, reader), world: world.id() }
    }

    #[inline]
    fn has_row(&self, table: TableRef<'_>, row: usize) -> bool {
        (const { !D::PICKS_ROWS }) || D::fetch(self.data, table).is_some_and(|fetch| D::has_row(fetch, row))
    }

    /// The one row that passes.
    pub(crate) fn only(&self, world: &World, found: Found<'_>) -> Result<Location, Count> {
        if const { !(D::PICKS_ROWS || F::PER_ROW) } {
            return found.only_row(world);
        }
        let mut only = Err(Count::None);
        let mut note = |at: Location| std::mem::replace(&mut only, Ok(at)).is_err().then_some(()).ok_or(Count::Many);
        found.rows.iter().try_for_each(|&at| note(at))?;
        for &archetype in found.archetypes {
            let table = TableRef { world, id: archetype };
            for (word, bits) in PassingWords::<F>::new(self.filter, table) {
                let mut rows = set_bits(bits).map(|at| word * 64 + at).filter(|&row| self.has_row(table, row));
                rows.try_for_each(|row| note(Location { archetype, row: row as u32 }))?;
            }
        }
        only
    }
}

// SAFETY: it asks `D` and `F`, whose own duties cover this, with states that `new` got from one world.
unsafe impl<D: QueryData, F: QueryFilter> Criteria for States<D, F> {
    fn world(&self) -> u64 {
        self.world
    }

    fn admits(&self, table: TableRef<'_>) -> bool {
        D::fetch(self.data, table).is_some() && F::verdict(self.filter, table) != Verdict::None
    }

    fn admits_row(&self, table: TableRef<'_>, row: usize) -> bool {
        self.has_row(table, row) && (const { !F::PER_ROW } || row_passes::<F>(self.filter, table, row))
    }

    fn candidate_entities<'w>(
        &self,
        world: &'w World,
        so_far: Option<CandidateEntities<'w>>,
    ) -> Option<CandidateEntities<'w>> {
        let so_far = if const { D::PICKS_ROWS } { D::candidate_entities(self.data, world, so_far) } else { so_far };
        if const { F::PER_ROW } { F::candidate_entities(self.filter, world, so_far) } else { so_far }
    }
}

/// Where the matches are. One of the lists is empty. Both rise, so no row is reached twice, which the
/// soundness of `iter_mut` and of every loop rests on.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    /// They may hold rows that do not pass.
    pub(crate) archetypes: &'a [ArchetypeId],
    /// These all pass.
    pub(crate) rows: &'a [Location],
}

impl Found<'_> {
    /// The one match, if every row of the archetypes passes.
    fn only_row(self, world: &World) -> Result<Location, Count> {
        match (self.archetypes, self.rows) {
            ([], []) => Err(Count::None),
            ([], &[at]) => Ok(at),
            (&[archetype], []) if world.tables()[archetype].len() == 1 => Ok(Location { archetype, row: 0 }),
            _ => Err(Count::Many),
        }
    }
}

#[derive(Default)]
pub struct Matcher {
    /// Beyond what the criteria ask for.
    required: Vec<ComponentId>,
    watches: bool,
    needs_mark: bool,
    picks_rows: bool,
    /// The archetypes that are admitted, among the first `examined` of the world.
    admitted: Vec<ArchetypeId>,
    examined: usize,
    epoch: u64,
    /// Those of them that have rows, as of an occupancy version.
    occupied: Vec<ArchetypeId>,
    occupied_at: u64,
    /// If `is_narrowed`, these two are what was found.
    marked: Vec<ArchetypeId>,
    rows: Vec<Location>,
    is_narrowed: bool,
    /// The versions of the world's layout and pairs at the last search.
    searched_at: Option<(u64, u64)>,
}

impl Matcher {
    /// `picks_rows` is for rows that depend on pairs or sparse components, whatever the filter.
    pub(crate) fn new(required: Vec<ComponentId>, filter: &Term, picks_rows: bool) -> Self {
        let (watches, picks_rows) = (filter.has(Trait::ChangeFilter), picks_rows || filter.has(Trait::PerRowFilter));
        Self { required, watches, needs_mark: filter.needs_mark(), picks_rows, ..Self::default() }
    }

    /// Forgets the archetypes that it knows, if a restore has taken any away.
    #[inline]
    fn check_epoch(&mut self, tables: &Tables) {
        if std::mem::replace(&mut self.epoch, tables.epoch()) != tables.epoch() {
            self.admitted.clear();
            self.examined = 0;
        }
    }

    /// Whether the last search may be out of date.
    #[inline]
    pub(crate) fn is_stale(&self, world: &World) -> bool {
        self.watches || !self.is_current(world)
    }

    /// Whether the rows are where the last search found them.
    #[inline]
    pub(crate) fn is_current(&self, world: &World) -> bool {
        self.searched_at == Some(self.stamp(world))
    }

    #[inline]
    fn stamp(&self, world: &World) -> (u64, u64) {
        (world.tables().layout_version(), if self.picks_rows { world.members_version() } else { 0 })
    }

    /// The admitted archetypes that have rows.
    ///
    /// # Safety
    /// A matcher is given the same criteria each time, since it remembers what they have admitted.
    pub(crate) unsafe fn occupied(&mut self, world: &World, criteria: &dyn Criteria) -> &[ArchetypeId] {
        assert!(criteria.world() == world.id(), "a system matches only in its own world");
        let tables = world.tables();
        if self.occupied_at != tables.occupancy_version() {
            self.check_epoch(tables);
            let admits = |&&id: &&ArchetypeId| {
                self.required.iter().all(|&component| tables.has(id, component))
                    && criteria.admits(TableRef { world, id })
            };
            self.admitted.extend(tables.ids()[self.examined..].iter().filter(admits));
            (self.examined, self.occupied_at) = (tables.ids().len(), tables.occupancy_version());
            let mut rest = &self.admitted[..];
            self.occupied.clear();
            self.occupied.extend(std::iter::from_fn(|| tables.take_occupied(&mut rest)));
        }
        debug_assert!(self.occupied.is_sorted_by(|a, b| a < b));
        &self.occupied
    }

    /// Whether a row matches the filter that [`new`](Self::new) was given. It follows [`occupied`](Self::occupied).
    #[inline]
    pub(crate) fn admits(&self, world: &World, criteria: &dyn Criteria, at: Location) -> bool {
        self.occupied.binary_search(&at.archetype).is_ok()
            && (!self.picks_rows || criteria.admits_row(TableRef { world, id: at.archetype }, at.row as usize))
    }

    /// Brings [`found`](Self::found) up to date. Only entities among `candidates`, if given, are of interest.
    ///
    /// # Safety
    /// A matcher is given the same criteria each time, since it remembers what they have admitted.
    pub(crate) unsafe fn search(
        &mut self,
        world: &World,
        reader: &Reader,
        criteria: &dyn Criteria,
        candidates: Option<CandidateEntities<'_>>,
    ) {
        // SAFETY: the caller gives the same criteria as before.
        unsafe { self.occupied(world, criteria) };
        (self.searched_at, self.is_narrowed) = (Some(self.stamp(world)), false);
        self.marked.clear();
        self.rows.clear();
        let occupied = &self.occupied[..];
        // Looking at a few is quicker than taking the locks.
        if self.needs_mark && occupied.len() > 2 {
            self.is_narrowed = world.list_marked(reader, &mut self.marked);
            self.marked.retain(|id| occupied.binary_search(id).is_ok());
            self.marked.sort_unstable();
            self.marked.dedup();
        }
        if self.picks_rows
            && let Some(candidates) = criteria.candidate_entities(world, candidates)
            && let mut lens = self.found().archetypes.iter().map(|&id| world.tables()[id].len())
            && lens.try_fold(candidates.len() * FEW + FEW - 1, usize::checked_sub).is_none()
        {
            candidates.for_each(world, |at| {
                if self.admits(world, criteria, at) {
                    self.rows.push(at);
                }
            });
            self.rows.sort_unstable();
            debug_assert!(self.rows.is_sorted_by(|a, b| a < b), "the world lists no entity twice");
            self.marked.clear();
            self.is_narrowed = true;
        }
    }

    #[inline(always)]
    pub(crate) fn found(&self) -> Found<'_> {
        Found { archetypes: if self.is_narrowed { &self.marked } else { &self.occupied }, rows: &self.rows }
    }
}
