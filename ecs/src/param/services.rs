//! The world's own views as parameters: `Query`, `PairReader`, `&World` and `&mut World`.

use super::hoist::ByValue;
use super::site::{SharedWorld, Site};
use super::{MissingResource, Param, Sealed, base_is_slot, no_context};
use crate::access::Term;
use crate::pool::Pool;
use crate::query::Query;
use crate::query::data::{QueryData, Table};
use crate::query::filter::{QueryFilter, Verdict};
use crate::query::iter::Matches;
use crate::storage::ReaderId;
use crate::storage::archetype::ArchetypeId;
use crate::storage::pairs::Relation;
use crate::storage::watcher::Watcher;
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::readers::Reader;
use crate::world::relations::PairReader;

/// The archetypes that match a query, kept up to date as new ones appear.
pub struct QueryState<D: QueryData, F: QueryFilter> {
    pub(crate) data: D::State,
    pub(crate) filter: F::State,
    pub(crate) matched: Vec<ArchetypeId>,
    examined: usize,
    /// For a filter that needs a mark: those of `matched` that have one in this run.
    marked: Option<(Watcher, Vec<ArchetypeId>)>,
}

impl<D: QueryData, F: QueryFilter> QueryState<D, F> {
    pub(crate) fn new(world: &mut World, reader: &mut Reader) -> Self {
        D::register(&mut world.components);
        F::register(world, reader);
        Self {
            data: D::state(&world.components),
            filter: F::state(&world.components),
            matched: Vec::new(),
            examined: 0,
            marked: F::TERM.needs_mark().then(|| (reader.watcher.clone(), Vec::new())),
        }
    }

    #[inline]
    pub(crate) fn update(&mut self, world: &World) {
        for &id in &world.archetype_ids[self.examined..] {
            let table = Table { world, archetype: &world.archetypes[id.index()], reader: ReaderId::NOBODY };
            if D::fetch(self.data, table).is_some() && F::verdict(self.filter, table.archetype) != Verdict::None {
                self.matched.push(id);
            }
        }
        self.examined = world.archetypes.len();
    }
}

impl<D: QueryData + 'static, F: QueryFilter> Sealed for Query<'static, D, F> {}
impl<D: QueryData + 'static, F: QueryFilter> Param for Query<'static, D, F> {
    const TERM: Term = Term::Query { data: &D::TERM, filter: &F::TERM };
    type State = QueryState<D, F>;
    type Base = ByValue<Matches<'static, D, F>>;
    type Item<'a> = Query<'a, D, F>;
    no_context!();
    base_is_slot!();

    fn init(world: &mut World, reader: &mut Reader) -> Self::State {
        QueryState::new(world, reader)
    }

    #[inline]
    fn begin(state: &mut Self::State, world: &mut World, _: &Pool) -> Result<(), MissingResource> {
        state.update(world);
        if let Some((watcher, marked)) = &mut state.marked {
            watcher.narrow(&state.matched, marked);
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn open(state: &'static Self::State, site: &Site) -> Self::Base {
        let QueryState { data, filter, ref matched, ref marked, .. } = *state;
        let candidates = marked.as_ref().map_or(matched, |(_, marked)| marked);
        ByValue(Matches { world: site.world(), data, filter, candidates, reader: site.reader })
    }

    #[inline(always)]
    unsafe fn item(matches: &mut Self::Slot) -> Self::Item<'_> {
        // SAFETY: the access check found no alias within the system and keeps conflicting systems
        // away, and a loop whose query writes is serial.
        unsafe { Query::new(matches.0) }
    }
}

impl<R: Relation> Sealed for PairReader<'static, R> {}
impl<R: Relation> Param for PairReader<'static, R> {
    const TERM: Term = Term::ReadPairs(TypeInfo::relation::<R>());
    type State = ();
    type Base = ByValue<Self>;
    type Item<'a> = PairReader<'a, R>;
    no_context!();
    base_is_slot!();

    fn init(_: &mut World, _: &mut Reader) {}

    #[inline(always)]
    unsafe fn open((): &(), site: &Site) -> Self::Base {
        ByValue(site.world().pairs())
    }

    #[inline(always)]
    unsafe fn item(pairs: &mut Self::Slot) -> Self::Item<'_> {
        pairs.0
    }
}

macro_rules! impl_world {
    ($term:ident, $borrow:ident $(, $mutable:tt)?) => {
        impl Sealed for &'static $($mutable)? World {}
        impl Param for &'static $($mutable)? World {
            const TERM: Term = Term::$term;
            type State = ();
            type Base = ByValue<SharedWorld>;
            type Item<'a> = &'a $($mutable)? World;
            no_context!();
            base_is_slot!();

            fn init(_: &mut World, _: &mut Reader) {}

            #[inline(always)]
            unsafe fn open((): &(), site: &Site) -> Self::Base {
                ByValue(site.world)
            }

            #[inline(always)]
            unsafe fn item(world: &mut Self::Slot) -> Self::Item<'_> {
                // SAFETY: the access check allows no writer in or beside a system with `&World`, and
                // nothing but `Local`s in or beside one with `&mut World`.
                unsafe { world.0.$borrow() }
            }
        }
    };
}
impl_world!(ReadWorld, get);
impl_world!(WriteWorld, get_mut, mut);
