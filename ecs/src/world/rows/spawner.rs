//! New rows for bundles, whose types are known: the path of `spawn` and `spawn_batch`.

use super::{Arrivals, adopt_sparse, prefill};
use crate::storage::component::{Component, PlaceOf, is_sparse};
use crate::storage::entity::{Entity, Location};
use crate::storage::ids::ArchetypeId;
use crate::storage::tables::Tables;
use crate::types::maker::Maker;
use crate::world::World;
use crate::world::bundle::{Bundle, BundleId, Parts, Sink};
use std::marker::PhantomData;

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

/// Makes the values that come with a bundle, past the last row: those of its template, and those that are required.
///
/// # Safety
/// The row must be reserved, and the makers must be those of the template that the bundle was laid over, if any.
#[inline]
unsafe fn make_extras(world: &mut World, id: ArchetypeId, bundle: BundleId, template: &[Maker]) {
    let World { tables, bundles, .. } = world;
    tables.reserve_sparse(bundles.made_sparse(bundle));
    // SAFETY: the world is borrowed mutably, the bundle has the id of each maker's type, and what is required is in
    // neither the bundle nor its template.
    unsafe { prefill(tables, id, bundles.underlay(bundle, template).chain(bundles.required(bundle))) };
}

/// Spawns bundles of one type.
pub(in crate::world) struct Spawner<'w, B> {
    arrivals: Arrivals<'w>,
    bundle: BundleId,
    of: PhantomData<fn(B)>,
}

impl<'w, B: Bundle> Spawner<'w, B> {
    #[inline(always)]
    pub(in crate::world) fn new(world: &'w mut World) -> Self {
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
    pub(in crate::world) fn finish(self) {
        std::mem::ManuallyDrop::new(self).arrivals.announce();
    }

    /// Where its rows begin.
    pub(in crate::world) fn start(&self) -> (ArchetypeId, usize) {
        (self.arrivals.id, self.arrivals.first_row)
    }

    pub(in crate::world) fn try_reserve(&mut self, additional: usize) -> bool {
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
        P::ANY_REQUIRES
    }

    #[inline(always)]
    fn has_sparse<P: Parts>(_: impl Fn(B) -> P) -> bool {
        P::ANY_SPARSE
    }

    #[inline(always)]
    pub(in crate::world) fn push(&mut self, bundle: B) -> Entity {
        // SAFETY: `new` laid the bundle over no template.
        unsafe { self.push_over(None, bundle) }
    }

    /// # Safety
    /// The makers are those of the template that the bundle was laid over, if any.
    #[inline(always)]
    unsafe fn push_over(&mut self, makers: Option<&[Maker]>, bundle: B) -> Entity {
        // All that can panic comes before the first write.
        let (parts, id) = (bundle.into_parts(), self.arrivals.id);
        self.arrivals.world.tables.reserve_one(id);
        let makes = makers.is_some() || Self::has_requirements(B::into_parts);
        let World { tables, bundles, .. } = &mut *self.arrivals.world;
        if Self::has_sparse(B::into_parts) {
            tables.reserve_sparse(bundles.components(self.bundle));
        }
        if makes {
            // SAFETY: the caller promises the template's makers.
            unsafe { make_extras(self.arrivals.world, id, self.bundle, makers.unwrap_or_default()) };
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
    pub(in crate::world) fn fill(&mut self, bundles: &mut impl Iterator<Item = B>, count: usize) {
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

impl World {
    /// A new entity with a bundle and the rest of a template, of which no hook has heard.
    #[cfg(feature = "serde")]
    #[inline]
    pub(crate) fn spawn_over<B: Bundle>(&mut self, template: &crate::world::template::Template, bundle: B) -> Entity {
        let id = self.bundle_id::<B>();
        let id = self.bundle_over(template, id);
        let mut spawner = Spawner::of(self, id);
        // SAFETY: the id is of a template of this shape, which has the same types in the same order.
        let entity = unsafe { spawner.push_over(Some(template.makers()), bundle) };
        spawner.finish();
        entity
    }
}
