//! The one path of every row that comes, moves or goes.
//!
//! | A row | Passes through |
//! |---|---|
//! | comes | [`Arrivals`] |
//! | moves | [`World::move_row`] |
//! | goes | [`World::announce_departure`], and then its archetype's `remove` or `clear` |
//!
//! A sparse component comes with `SetOf::put` or `adopt_sparse`, and goes with `take_sparse` or `drop_sparse`.
//!
//! Values that a [`Maker`] builds are written first, past the last row, where a panic can still take them back.

use super::World;
use super::bundle::{Bundle, BundleId, Check, Parts, Sink};
use super::error::DeadEntity;
use super::hooks::{Moment, Which};
use crate::storage::column::Stash;
use crate::storage::component::{Component, PlaceOf, is_sparse};
use crate::storage::dirty::Watch;
use crate::storage::entity::{Entity, Location};
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::maker::{Maker, required_by};
use crate::storage::tables::Tables;
use crate::storage::unwind::HeldPanic;
use smallvec::SmallVec;
use std::marker::PhantomData;
use std::slice;

/// Appends rows to one archetype, and tells the world of them when it is dropped, also by a panic.
pub(super) struct Arrivals<'w> {
    world: &'w mut World,
    id: ArchetypeId,
    first_row: usize,
}

impl<'w> Arrivals<'w> {
    #[inline(always)]
    fn new(world: &'w mut World, id: ArchetypeId) -> Self {
        Self { first_row: world.tables[id].len(), world, id }
    }

    #[inline(always)]
    fn announce(&mut self) {
        let archetype = &mut self.world.tables[self.id];
        archetype.mark_spawned(self.first_row..archetype.len());
        self.world.tables.settle(self.id);
    }
}

impl Drop for Arrivals<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.announce();
    }
}

/// Makes values in the reserved row past the last of an archetype, or of a set. If one panics, those before it are
/// dropped.
///
/// # Safety
/// The world is borrowed mutably, and no component comes twice.
#[inline]
unsafe fn prefill<'m>(
    tables: &Tables,
    id: ArchetypeId,
    makers: impl Iterator<Item = (ComponentId, &'m dyn Maker)> + Clone,
) {
    let (archetype, mut made, mut panic) = (&tables[id], 0, HeldPanic::default());
    panic.catch(|| {
        // With `for_each`, a chain of makers would cost a call for each.
        for (component, maker) in makers.clone() {
            // SAFETY: nothing else touches the row, as a maker reads only those in use.
            let row = unsafe {
                archetype.vacancies(component, 1).or_else(|| tables.set(component)?.rows.vacancies(component, 1))
            };
            maker.make(tables, row.expect("it is in the archetype, or sparse"));
            made += 1;
        }
    });
    if panic.is_held() {
        for (component, _) in makers.take(made) {
            let home = tables.home(id, component);
            let column = home.column(component).expect("it was made");
            // SAFETY: the row was filled, does not count, and is dropped once.
            unsafe { column.drop_rows(home.len()..home.len() + 1, &mut panic) };
        }
        panic.raise();
    }
}

/// Gives an entity sparse values, and marks them.
///
/// # Safety
/// [`prefill`] has just made one of each, and the entity has none.
#[inline]
unsafe fn adopt_sparse(tables: &mut Tables, components: &[ComponentId], slot: u32) {
    for &component in components {
        let set = tables.set_mut(component);
        // SAFETY: passed on to the caller.
        unsafe { set.rows.push(slot) };
        set.adopt_last_row();
    }
}

/// Writes a bundle into a row that is reserved and empty, of the columns that come with the values.
/// A bundle with a sparse component needs the tables, and the entity's slot.
struct EmptyRow<'a>(usize, Option<(&'a mut Tables, u32)>);

impl Sink for EmptyRow<'_> {
    #[inline(always)]
    fn take<T: Component>(&mut self, value: T, column: PlaceOf<T>) {
        if const { is_sparse::<T>() } {
            let (tables, slot) = self.1.as_mut().expect("it is spawned alone");
            return drop(tables.put(*slot, value));
        }
        // SAFETY: only `Spawner` makes this sink, for a reserved row and its bundle's own columns.
        unsafe { column.at(self.0).write(value) };
    }
}

/// Spawns bundles of one type.
pub(super) struct Spawner<'w, B> {
    arrivals: Arrivals<'w>,
    bundle: BundleId,
    of: PhantomData<fn(B)>,
}

impl<'w, B: Bundle> Spawner<'w, B> {
    #[inline(always)]
    pub(super) fn new(world: &'w mut World) -> Self {
        let bundle = world.bundle_id::<B>();
        Self::of(world, bundle)
    }

    /// The id is that of `B`, or of `B` over a template.
    #[inline(always)]
    fn of(world: &'w mut World, bundle: BundleId) -> Self {
        let id = world.archetype_of_bundle(bundle);
        Self { arrivals: Arrivals::new(world, id), bundle, of: PhantomData }
    }

    /// Does what dropping it would, but inline, which drop glue is not.
    #[inline(always)]
    pub(super) fn finish(self) {
        std::mem::ManuallyDrop::new(self).arrivals.announce();
    }

    /// Where its rows begin.
    pub(super) fn start(&self) -> (ArchetypeId, usize) {
        (self.arrivals.id, self.arrivals.first_row)
    }

    pub(super) fn try_reserve(&mut self, additional: usize) -> bool {
        let Arrivals { ref mut world, id, .. } = self.arrivals;
        world.entities.try_reserve(additional) && world.tables.try_reserve(id, additional)
    }

    #[inline(always)]
    fn columns<P: Parts>(&self, _: impl Fn(B) -> P) -> P::Columns {
        let world = &*self.arrivals.world;
        P::columns(&world.tables, self.arrivals.id, &mut world.bundles.components(self.bundle).iter())
    }

    #[inline(always)]
    fn has_requirements<P: Parts>(_: impl Fn(B) -> P) -> bool {
        P::REQUIRES
    }

    #[inline(always)]
    fn has_sparse<P: Parts>(_: impl Fn(B) -> P) -> bool {
        P::SPARSE
    }

    #[inline(always)]
    pub(super) fn push(&mut self, bundle: B) -> Entity {
        // SAFETY: `new` laid the bundle over no template.
        unsafe { self.push_over(None, bundle) }
    }

    /// # Safety
    /// The makers are those of the template that the bundle was laid over, if any.
    #[inline(always)]
    unsafe fn push_over(&mut self, makers: Option<&[Box<dyn Maker>]>, bundle: B) -> Entity {
        // All that can panic comes before the first write.
        let (parts, id) = (bundle.into_parts(), self.arrivals.id);
        self.arrivals.world.tables.reserve_one(id);
        let makes = makers.is_some() || Self::has_requirements(B::into_parts);
        let World { tables, bundles, .. } = &mut *self.arrivals.world;
        if Self::has_sparse(B::into_parts) {
            tables.reserve_sparse(bundles.components(self.bundle));
        }
        if makes {
            tables.reserve_sparse(bundles.made_sparse(self.bundle));
            let underlay = bundles.underlay(self.bundle, makers.unwrap_or_default());
            // SAFETY: what is required is in neither the bundle nor its template.
            unsafe { prefill(tables, id, underlay.chain(bundles.required(self.bundle))) };
        }
        let (columns, world) = (self.columns(B::into_parts), &mut *self.arrivals.world);
        let archetype = &mut world.tables[id];
        let row = archetype.len();
        let entity = world.entities.allocate(Location { archetype: id, row: row as u32 });
        // SAFETY: the row is reserved, and the archetype has just the columns that were made above or that the parts
        // fill next.
        unsafe { archetype.push(entity.index()) };
        if makes {
            // SAFETY: they were made above, for this new entity.
            unsafe { adopt_sparse(&mut world.tables, world.bundles.made_sparse(self.bundle), entity.index()) };
        }
        parts.deliver(columns, &mut EmptyRow(row, Some((&mut world.tables, entity.index()))));
        entity
    }

    /// Writes up to `count` rows in a loop that touches only the columns, and makes the entities after it.
    /// It writes none if there is no room for so many, or the bundle has requirements or a sparse component.
    #[inline(always)]
    pub(super) fn fill(&mut self, bundles: &mut impl Iterator<Item = B>, count: usize) {
        struct Written<'a, 'w>(&'a mut Arrivals<'w>, usize);
        impl Drop for Written<'_, '_> {
            #[inline(always)]
            fn drop(&mut self) {
                let Arrivals { ref mut world, id, .. } = *self.0;
                // SAFETY: the loop below has filled this many of the reserved rows.
                unsafe { world.tables[id].push_many(id, &mut world.entities, self.1) };
            }
        }
        if !self.try_reserve(count) || Self::has_requirements(B::into_parts) || Self::has_sparse(B::into_parts) {
            return;
        }
        let (columns, first_row) = (self.columns(B::into_parts), self.arrivals.world.tables[self.arrivals.id].len());
        let mut written = Written(&mut self.arrivals, 0);
        // The iterator cannot reach the world, so no column moves.
        while written.1 < count
            && let Some(bundle) = bundles.next()
        {
            bundle.into_parts().deliver(columns, &mut EmptyRow(first_row + written.1, None));
            written.1 += 1;
        }
    }
}

/// Writes a bundle into the row of an entity that has just come from the archetype `before`, or has stayed in it.
struct ExistingRow<'a> {
    tables: &'a mut Tables,
    loaded: Option<&'a mut super::Loaded>,
    entity: Entity,
    before: ArchetypeId,
    at: Location,
    /// Those of the bundle being delivered.
    ids: slice::Iter<'a, ComponentId>,
    panic: HeldPanic,
}

impl ExistingRow<'_> {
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
}

impl Sink for ExistingRow<'_> {
    #[inline(always)]
    fn take<T: Component>(&mut self, value: T, column: PlaceOf<T>) {
        let id = *self.ids.next().expect("a bundle has an id for each value");
        if const { is_sparse::<T>() } {
            return match self.tables.put(self.entity.index(), value) {
                Some(old) => self.panic.catch(|| drop(old)),
                None => self.note_gain(id),
            };
        }
        // SAFETY: the column is that of `T` and the row is in use. It holds a `T` if the entity had one.
        let old = unsafe {
            let place = column.at(self.at.row as usize);
            let old = self.tables.has(self.before, id).then(|| place.read());
            place.write(value);
            old
        };
        self.mark(id, Watch::Changed);
        match old {
            Some(old) => self.panic.catch(|| drop(old)),
            None => self.mark_added(id),
        }
    }
}

/// The values of one column, outside the tables.
pub(super) struct Detached {
    component: ComponentId,
    /// The owner of each.
    entities: Vec<Entity>,
    values: Stash,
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
        if self.is_unheard() {
            Parts::put_alone(&mut self.tables, std::iter::from_fn(|| Some((entity.index(), parts.take()?))));
        }
        if let Some(parts) = parts {
            let id = self.bundle_id::<B>();
            self.insert_parts(entity, from, id, parts);
        }
        Ok(())
    }

    /// Whether a component may come without a word to hooks, or to the readers of a loaded world.
    #[inline(always)]
    pub(super) fn is_unheard(&self) -> bool {
        !self.has_hooks() && self.loaded.is_none()
    }

    #[inline(always)]
    pub(super) fn insert_parts<P: Parts>(&mut self, entity: Entity, from: Location, bundle: BundleId, parts: P) {
        let may_move = P::IN_TABLE || P::REQUIRES;
        let to = if may_move { self.archetype_after_insert(from.archetype, bundle) } else { from.archetype };
        if to != from.archetype {
            self.tables.reserve_one(to);
        }
        let mut new_sparse = SmallVec::<[ComponentId; 4]>::new();
        // A sparse value makes its own room, which may fail only while no row is half filled.
        if P::SPARSE && may_move {
            self.tables.reserve_sparse(self.bundles.components(bundle));
        }
        if P::REQUIRES {
            let lacks = |tables: &Tables, id: ComponentId| !tables.holds(from.archetype, entity.index(), id);
            new_sparse.extend(self.bundles.made_sparse(bundle).iter().copied().filter(|&id| lacks(&self.tables, id)));
            self.tables.reserve_sparse(&new_sparse);
            let missing = self.bundles.required(bundle).filter(|(id, _)| lacks(&self.tables, *id));
            // SAFETY: each is required once.
            unsafe { prefill(&self.tables, to, missing) };
        }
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
        if P::REQUIRES {
            // SAFETY: they were made above, for lack of them.
            unsafe { adopt_sparse(sink.tables, &new_sparse, entity.index()) };
            for (id, _) in self.bundles.required(bundle) {
                if new_sparse.contains(&id) || (sink.tables.has(to, id) && !sink.tables.has(from.archetype, id)) {
                    sink.mark(id, Watch::Changed);
                    sink.mark_added(id);
                }
            }
        }
        let panic = sink.panic;
        self.call_hooks(Moment::Insert, entity, Which::GivenOrNew(bundle, from.archetype, &new_sparse));
        self.end_operation();
        panic.resume();
    }

    /// Takes the entity's `T`, if it is alive and has one.
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let from = self.entities.locate(entity)?;
        if const { is_sparse::<T>() } {
            return if self.has_hooks() { self.take_with_hooks(entity) } else { self.take_sparse(entity) };
        }
        let id = self.tables.components.id::<T>();
        let column = self.tables.column::<T>(from.archetype, id)?;
        let to = self.archetype_after_remove(from.archetype, id);
        self.tables.reserve_one(to);
        self.call_hooks(Moment::Discard, entity, Which::One(id));
        self.announce_loss(id, entity);
        // SAFETY: the row holds a `T`, in a buffer that has not grown since, as `to` is another
        // archetype. That one has reserved a row and has every other column, so the move forgets
        // just this value.
        let value = unsafe {
            let value = column.at(from.row as usize).read();
            self.move_row(entity, from, to);
            value
        };
        Some(if self.has_hooks() { self.end_removal(value) } else { value })
    }

    #[inline(always)]
    fn take_sparse<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let mut set = self.tables.set_of::<T>()?;
        let value = set.take(entity.index())?;
        self.logs.wanted(set.removals).into_iter().for_each(|log| log.push(entity));
        Some(value)
    }

    #[cold]
    fn take_with_hooks<T: Component>(&mut self, entity: Entity) -> Option<T> {
        self.call_hooks(Moment::Discard, entity, Which::One(self.tables.components.id::<T>()));
        self.take_sparse(entity).map(|value| self.end_removal(value))
    }

    /// A new entity with copies of some components of a row, and with the transient ones that those require. They can
    /// all be cloned. No hook has heard of it.
    pub(super) fn copy_row(&mut self, original: Location, components: Vec<ComponentId>) -> Entity {
        let infos = &self.tables.components;
        let copier = |id: ComponentId| (id, infos[id].copier.expect("it can be cloned")(original));
        let required = required_by(components.iter().map(|&id| infos[id].requirer()).collect());
        let required = required.into_iter().map(|maker| (infos.id_of(maker.kind().id), maker));
        let transient = required.filter(|&(id, _)| infos[id].facts().is_left_out(&self.consents));
        let makers: Vec<_> = components.into_iter().map(copier).chain(transient).collect();
        let ids = makers.iter().map(|(component, _)| *component);
        let sparse: Vec<_> = ids.clone().filter(|&component| self.tables.set(component).is_some()).collect();
        let id = self.archetype_for(ids.collect());
        self.tables.reserve_one(id);
        self.tables.reserve_sparse(&sparse);
        let arrivals = Arrivals::new(self, id);
        let World { tables, entities, .. } = &mut *arrivals.world;
        // SAFETY: the row is reserved, and each column is filled once, by a maker of its type.
        unsafe {
            prefill(tables, id, makers.iter().map(|(component, maker)| (*component, &**maker)));
            let copy = entities.allocate(Location { archetype: id, row: arrivals.first_row as u32 });
            tables[id].push(copy.index());
            adopt_sparse(tables, &sparse, copy.index());
            copy
        }
    }

    /// Gives a live entity a component that it lacks. No hook hears of it.
    pub(super) fn insert_made(&mut self, entity: Entity, component: ComponentId, maker: &dyn Maker) {
        // SAFETY: the world is borrowed mutably, and `prefill` either fills the row or panics.
        unsafe {
            self.add_component(entity, component, |tables, to| prefill(tables, to, [(component, maker)].into_iter()))
        };
    }

    /// # Safety
    /// Unless it panics, `fill` writes a value past the last row of the component's set, or of its column in the
    /// archetype that it is given.
    unsafe fn add_component(
        &mut self,
        entity: Entity,
        component: ComponentId,
        fill: impl FnOnce(&Tables, ArchetypeId),
    ) {
        let from = self.entities.locate(entity).expect("the entity is alive");
        assert!(!self.tables.holds(from.archetype, entity.index(), component));
        let present = self.tables[from.archetype].columns.iter().map(|column| column.component);
        let to = self.archetype_for(present.chain([component]).collect());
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

    /// Takes the transient components that are not sparse out of the tables, of which a copy cannot leave out a column.
    /// Nobody hears of it.
    pub(super) fn detach_transients(&mut self) -> Vec<Detached> {
        let mut all = Vec::new();
        for component in self.tables.components.ids() {
            let is_transient = self.tables.components[component].facts().is_left_out(&self.consents);
            for id in self.tables.components.archetypes(component).to_vec().into_iter().filter(|_| is_transient) {
                let (table, mut entities) = (&self.tables[id], self.entities_of(&[id]));
                let mut values = Stash::with_room(table.column(component).expect("it has it"), table.len());
                let to = self.archetype_after_remove(id, component);
                assert!(self.tables.try_reserve(to, entities.len()), "out of memory for the rows of a table");
                entities.reverse();
                for &entity in &entities {
                    let from = self.entities.locate(entity).expect("it has a row");
                    // SAFETY: `to` has room and every other column, so the move forgets just the value that was taken.
                    unsafe {
                        values.push_from(self.tables[id].column(component).expect("it has it"), from.row as usize);
                        self.move_row(entity, from, to);
                    }
                }
                all.push(Detached { component, entities, values });
            }
        }
        all
    }

    /// Gives those back to their entities, as far as they are alive.
    pub(super) fn reattach(&mut self, all: Vec<Detached>, panic: &mut HeldPanic) {
        for Detached { component, entities, mut values } in all.into_iter().rev() {
            for entity in entities.into_iter().rev() {
                if !self.contains(entity) {
                    values.pop_into(None, panic);
                    continue;
                }
                // SAFETY: the world is borrowed mutably, and the value is moved to the reserved row.
                unsafe {
                    self.add_component(entity, component, |tables, to| {
                        values.pop_into(Some(tables[to].vacancies(component, 1).expect("it is in tables")), panic);
                    });
                }
            }
        }
    }

    /// A new entity with a bundle and the rest of a template, of which no hook has heard.
    #[cfg(feature = "serde")]
    #[inline]
    pub(crate) fn spawn_over<B: Bundle>(&mut self, template: &super::template::Template, bundle: B) -> Entity {
        let id = self.bundle_id::<B>();
        let id = self.bundle_over(template, id);
        let mut spawner = Spawner::of(self, id);
        // SAFETY: the id is of a template of this shape, which has the same types in the same order.
        let entity = unsafe { spawner.push_over(Some(template.makers()), bundle) };
        spawner.finish();
        entity
    }

    /// # Safety
    /// As for [`Archetype::move_row`](crate::storage::archetype::Archetype::move_row).
    #[inline]
    unsafe fn move_row(&mut self, entity: Entity, from: Location, to: ArchetypeId) -> Location {
        let [source, destination] = self.tables.two_mut(from.archetype, to);
        let at = Location { archetype: to, row: destination.len() as u32 };
        // SAFETY: passed on to the caller.
        if let Some(moved) = unsafe { source.move_row(from.row as usize, destination) } {
            self.entities.relocate(moved, from);
        }
        self.entities.relocate(entity.index(), at);
        self.tables.settle(from.archetype);
        self.tables.settle(to);
        at
    }

    /// Tells whoever listens that an entity is about to lose a component.
    #[inline(always)]
    fn announce_loss(&mut self, component: ComponentId, entity: Entity) {
        if let Some(log) = self.logs.wanted(self.tables.components[component].removals) {
            log.push(entity);
        }
    }

    /// Drops the sparse components of an entity, or those of them that `only` accepts.
    #[inline(never)]
    pub(super) fn drop_sparse(
        &mut self,
        entity: Entity,
        only: impl Fn(&Self, ComponentId) -> bool,
        panic: &mut HeldPanic,
    ) {
        for at in 0..self.tables.components.sparse().len() {
            let component = self.tables.components.sparse()[at];
            if self.tables.holds(ArchetypeId::NONE, entity.index(), component) && only(self, component) {
                self.announce_loss(component, entity);
                self.tables.drop_sparse(component, entity.index(), panic);
            }
        }
    }

    /// Tells whoever listens that some rows of an archetype are about to go.
    #[inline(always)]
    fn announce_departure(&mut self, id: ArchetypeId, rows: std::ops::Range<usize>) {
        if self.tables[id].is_observed() {
            std::hint::cold_path();
            self.log_departure(id, rows);
        }
    }

    #[inline(never)]
    fn log_departure(&mut self, id: ArchetypeId, rows: std::ops::Range<usize>) {
        let archetype = &self.tables[id];
        for column in &archetype.columns {
            if let Some(log) = self.logs.wanted(column.removals) {
                log.extend(archetype.indices()[rows.clone()].iter().map(|&index| self.entities.at(index)));
            }
        }
    }

    /// Ends a live entity that has no pairs.
    #[inline(always)]
    pub(super) fn remove_row(&mut self, entity: Entity, at: Location, panic: &mut HeldPanic) {
        let row = at.row as usize;
        self.announce_departure(at.archetype, row..row + 1);
        if !self.tables.components.sparse().is_empty() {
            std::hint::cold_path();
            self.drop_sparse(entity, |_, _| true, panic);
        }
        if let Some(moved) = self.tables[at.archetype].remove(row, panic) {
            self.entities.relocate(moved, at);
        }
        self.tables.settle(at.archetype);
        self.entities.release(entity.index());
    }

    /// Ends the entities of an archetype, which have no pairs.
    pub(super) fn remove_all_rows(&mut self, id: ArchetypeId, panic: &mut HeldPanic) {
        self.announce_departure(id, 0..self.tables[id].len());
        if !self.tables.components.sparse().is_empty() {
            for row in 0..self.tables[id].len() {
                self.drop_sparse(self.entities.at(self.tables[id].indices()[row]), |_, _| true, panic);
            }
        }
        // Backwards, so that the next spawns take the slots in their old order.
        self.tables[id].indices().iter().rev().for_each(|&index| self.entities.release(index));
        self.tables[id].clear(panic);
        self.tables.settle(id);
    }
}

#[cfg(feature = "serde")]
pub(crate) mod from_files {
    use super::{ArchetypeId, Arrivals, Location, World};
    use crate::storage::maker::{NewColumn, required_by};

    /// Rows for one archetype: the slot of each, and a value for each in every column.
    pub(crate) struct NewRows {
        pub(crate) slots: Vec<u32>,
        pub(crate) columns: Vec<Box<dyn NewColumn>>,
    }

    impl NewRows {
        /// Adds the columns that these require.
        pub(crate) fn with_required(mut self, world: &World) -> Self {
            for maker in required_by(self.columns.iter().map(|column| column.kind()).collect()) {
                self.columns.push(maker.make_many(&world.tables, self.slots.len()));
            }
            self
        }
    }

    /// A slot that does not exist, has two uses, or has none.
    pub(crate) struct BadSlot(pub(crate) u32);

    impl World {
        /// Gives rows to slots that have none and are not in the free list. After an error the world is
        /// fit only to be dropped.
        pub(in crate::world) fn place(&mut self, NewRows { slots, mut columns }: NewRows) -> Result<(), BadSlot> {
            let components: Vec<_> =
                columns.iter().map(|values| values.register(&mut self.tables.components)).collect();
            let in_table = components.iter().filter(|&&component| self.tables.set(component).is_none()).count();
            let id = self.archetype_for(components.clone());
            assert!(self.tables[id].columns.len() == in_table);
            assert!(columns.iter().all(|values| values.count() == slots.len()));
            assert!(self.tables.try_reserve(id, slots.len()), "out of memory for {} more entities", slots.len());

            let arrivals = Arrivals::new(self, id);
            let (world, first_row) = (&mut *arrivals.world, arrivals.first_row);
            for (&index, row) in slots.iter().zip(first_row..) {
                let slot = world.entities.slots.get_mut(index as usize);
                let slot = slot.filter(|slot| slot.location.archetype == ArchetypeId::NONE).ok_or(BadSlot(index))?;
                slot.location = Location { archetype: id, row: row as u32 };
            }
            for (values, component) in columns.iter_mut().zip(components) {
                // SAFETY: the world is borrowed mutably.
                match unsafe { world.tables[id].vacancies(component, slots.len()) } {
                    Some(rows) => _ = values.move_to(rows),
                    None => values.put_all(&mut world.tables, &slots),
                }
            }
            // SAFETY: the archetype was made for these types, and has as many columns, each with a value for each slot.
            slots.iter().for_each(|&index| unsafe { world.tables[id].push(index) });
            Ok(())
        }
    }
}
