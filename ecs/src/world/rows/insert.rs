//! More components for an entity that has a row: a bundle, or one value whose type only a descriptor names.

use super::{adopt_sparse, prefill};
use crate::storage::component::{Component, PlaceOf, is_sparse};
use crate::storage::dirty::Watch;
use crate::storage::entity::{Entity, Location};
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::tables::Tables;
use crate::storage::value_list::ValueList;
use crate::types::maker::Maker;
use crate::unwind::HeldPanic;
use crate::world::World;
use crate::world::bundle::{Bundle, BundleId, Bundles, Check, Parts, Sink};
use crate::world::error::DeadEntity;
use crate::world::hooks::{Moment, Which};
use crate::world::loaded::Loaded;
use smallvec::SmallVec;
use std::slice;

/// The sparse components that an insert makes because they are required.
type NewSparse = SmallVec<[ComponentId; 4]>;

/// Writes a bundle into the row of an entity that has just come from the archetype `before`, or has stayed in it.
struct ExistingRow<'a> {
    tables: &'a mut Tables,
    /// In a world from a save, it notes what is new since the load, for systems that have not run yet.
    loaded: Option<&'a mut Loaded>,
    entity: Entity,
    before: ArchetypeId,
    at: Location,
    /// The ids of the bundle's components that are still to come.
    ids: slice::Iter<'a, ComponentId>,
    panic: HeldPanic,
}

impl ExistingRow<'_> {
    /// Sets the row's `Added` or `Changed` bit, if any system watches that.
    #[inline(always)]
    fn mark(&self, component: ComponentId, watch: Watch) {
        if let Some(marks) = self.tables.open_marks(self.at.archetype, component, watch) {
            marks.set(self.at.row as usize);
        }
    }

    #[inline(always)]
    fn mark_added(&mut self, component: ComponentId) {
        self.mark(component, Watch::Added);
        self.note_gain(component);
    }

    #[inline(always)]
    fn note_gain(&mut self, component: ComponentId) {
        self.loaded.iter_mut().for_each(|loaded| loaded.note_gain(self.entity, component));
    }

    /// Marks the next component of the bundle, which is not sparse, and says whether the entity had it.
    #[inline(always)]
    fn mark_next(&mut self) -> bool {
        let id = *self.ids.next().expect("a bundle has an id for each value");
        let was_there = self.tables.has(self.before, id);
        self.mark(id, Watch::Changed);
        if !was_there {
            self.mark_added(id);
        }
        was_there
    }

    /// Gives the entity the sparse components that were made for it, and marks all that was required.
    ///
    /// # Safety
    /// `World::make_required` must have just made those that `sparse` lists.
    unsafe fn adopt_required(&mut self, bundles: &Bundles, bundle: BundleId, sparse: &[ComponentId]) {
        // SAFETY: the caller promises a new value of each, which the entity lacks.
        unsafe { adopt_sparse(self.tables, sparse, self.entity.index()) };
        for (id, _) in bundles.required(bundle) {
            if sparse.contains(&id) || (self.tables.has(self.at.archetype, id) && !self.tables.has(self.before, id)) {
                self.mark(id, Watch::Changed);
                self.mark_added(id);
            }
        }
    }
}

impl Sink for ExistingRow<'_> {
    #[inline(always)]
    fn take<T: Component>(&mut self, value: T, column: PlaceOf<T>) {
        if const { is_sparse::<T>() } {
            let id = *self.ids.next().expect("a bundle has an id for each value");
            return match self.tables.put(self.entity.index(), value) {
                Some(old) => self.panic.catch(|| drop(old)),
                None => self.note_gain(id),
            };
        }
        let was_there = self.mark_next();
        // SAFETY: the column is that of `T` and the row is in use. It holds a `T` if the entity had one.
        unsafe {
            let place = column.at(self.at.row as usize);
            if const { std::mem::needs_drop::<T>() } && was_there {
                let old = place.read();
                place.write(value);
                self.panic.catch(|| drop(old));
            } else {
                place.write(value);
            }
        }
    }
}

impl World {
    /// Gives the entity the bundle's components. One that it already has is overwritten, and counts
    /// as changed but not as added.
    ///
    /// # Errors
    /// If the entity is not alive.
    ///
    /// # Panics
    /// If the bundle holds a generic component twice. For any other, that does not compile.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: Entity, bundle: B) -> Result<(), DeadEntity> {
        let () = Check::<B>::BUNDLE;
        let from = self.entities.locate(entity).ok_or(DeadEntity { entity })?;
        let mut parts = Some(bundle.into_parts());
        // The short way for a lone sparse component, which moves no row. For any other bundle it pulls no item,
        // and so leaves `parts` full. A sparse set marks its own new and overwritten values.
        if self.has_no_observers() {
            Parts::put_alone(&mut self.tables, std::iter::from_fn(|| Some((entity.index(), parts.take()?))));
        }
        if let Some(parts) = parts {
            let id = self.bundle_id::<B>();
            self.insert_parts(entity, from, id, parts);
        }
        Ok(())
    }

    /// Whether nothing has to hear of a new component: the world has no hook, and was not loaded from a save.
    #[inline(always)]
    pub(in crate::world) fn has_no_observers(&self) -> bool {
        !self.has_hooks() && self.loaded.is_none()
    }

    #[inline(always)]
    fn insert_parts<P: Parts>(&mut self, entity: Entity, from: Location, bundle: BundleId, parts: P) {
        let may_move = P::ANY_IN_TABLE || P::ANY_REQUIRES;
        let to = if may_move { self.archetype_after_insert(from.archetype, bundle) } else { from.archetype };
        if to != from.archetype {
            self.tables.reserve_one(to);
        }
        let mut new_sparse = NewSparse::new();
        // Room for sparse values is made now, so that no allocation can panic while a row is half written.
        if P::ANY_SPARSE && may_move {
            self.tables.reserve_sparse(self.bundles.components(bundle));
        }
        if P::ANY_REQUIRES {
            self.make_required(entity, [from.archetype, to], bundle, &mut new_sparse);
        }
        // For the values that are about to be overwritten.
        self.call_hooks(Moment::Discard, entity, Which::Given(bundle));
        let at = if to == from.archetype {
            from
        } else {
            // SAFETY: the row is reserved, and a hook moves nothing. No column is lost, and the bundle fills
            // the new ones that were not made above, without unwinding.
            unsafe { self.move_row(entity, from, to) }
        };
        let (tables, ids, panic) = (&mut self.tables, self.bundles.components(bundle).iter(), HeldPanic::default());
        let columns = P::columns(tables, to, &mut ids.clone());
        let mut sink =
            ExistingRow { tables, loaded: self.loaded.as_mut(), entity, before: from.archetype, at, ids, panic };
        parts.deliver(columns, &mut sink);
        if P::ANY_REQUIRES {
            // SAFETY: `new_sparse` lists the values that `make_required` has just built, which the entity lacks.
            unsafe { sink.adopt_required(&self.bundles, bundle, &new_sparse) };
        }
        let panic = sink.panic;
        self.call_hooks(Moment::Insert, entity, Which::GivenOrNew(bundle, from.archetype, &new_sparse));
        // This applies the commands that the hooks have queued.
        self.end_operation();
        panic.resume();
    }

    /// Makes what a bundle requires and an entity lacks, past the last row of the archetype that it is to move to.
    fn make_required(
        &mut self,
        entity: Entity,
        [from, to]: [ArchetypeId; 2],
        bundle: BundleId,
        sparse: &mut NewSparse,
    ) {
        let lacks = |tables: &Tables, id: ComponentId| !tables.holds(from, entity.index(), id);
        sparse.extend(self.bundles.made_sparse(bundle).iter().copied().filter(|&id| lacks(&self.tables, id)));
        self.tables.reserve_sparse(sparse);
        let missing = self.bundles.required(bundle).filter(|(id, _)| lacks(&self.tables, *id));
        // SAFETY: the world is borrowed mutably, and a bundle lists each requirement once, with its id.
        unsafe { prefill(&self.tables, to, missing) };
    }

    /// Gives a live entity a component that it lacks. No hook hears of it.
    pub(in crate::world) fn insert_from_maker(&mut self, entity: Entity, component: ComponentId, maker: &Maker) {
        assert!(self.tables.components[component].ty.is(maker.ty()));
        // SAFETY: the world is borrowed mutably, the maker is of that type, and `prefill` either fills the row or panics.
        unsafe {
            self.add_component(entity, component, &mut |tables, to| {
                prefill(tables, to, [(component, maker)].into_iter())
            })
        };
    }

    /// Gives a live entity the first value of a list, as a component that it lacks. No hook hears of it.
    pub(in crate::world) fn insert_from_list(
        &mut self,
        entity: Entity,
        component: ComponentId,
        values: &mut ValueList,
    ) {
        // SAFETY: the world is borrowed mutably, and `pop_into` either fills the row or panics.
        unsafe {
            self.add_component(entity, component, &mut |tables, to| {
                values.pop_into(tables.home(to, component).vacancies(component, 1).expect("it has the column"));
            });
        }
    }

    /// # Safety
    /// Unless it panics, `fill` must write a value past the last row of the component's set, or of its column in the
    /// archetype that it is given.
    unsafe fn add_component(
        &mut self,
        entity: Entity,
        component: ComponentId,
        fill: &mut dyn FnMut(&Tables, ArchetypeId),
    ) {
        let from = self.entities.locate(entity).expect("the entity is alive");
        assert!(!self.tables.holds(from.archetype, entity.index(), component));
        let to = self.archetype_after_add(from.archetype, component);
        if to == from.archetype {
            self.tables.reserve_sparse(&[component]);
            fill(&self.tables, to);
            // SAFETY: the value was just made, and the entity has none.
            return unsafe { adopt_sparse(&mut self.tables, &[component], entity.index()) };
        }
        self.tables.reserve_one(to);
        fill(&self.tables, to);
        // SAFETY: the row is reserved, and its one new column has been filled.
        let at = unsafe { self.move_row(entity, from, to) };
        for watch in [Watch::Added, Watch::Changed] {
            self.tables.open_marks(to, component, watch).inspect(|marks| marks.set(at.row as usize));
        }
    }
}
