//! Sets of components that are spawned or inserted together, and where they lead.

use super::World;
#[cfg(feature = "serde")]
use super::template::Template;
use crate::rules::term::Term;
use crate::storage::Map;
use crate::storage::column::Column;
use crate::storage::component::{Component, PlaceOf, is_sparse};
use crate::storage::entity::Entity;
use crate::storage::ids::{ArchetypeId, ComponentId};
use crate::storage::tables::Tables;
use crate::storage::type_map::TypeMap;
use crate::type_info::{ShortName, TypeInfo};
use crate::types::descriptor::Descriptor;
use crate::types::maker::{Maker, required_by};
use std::any::{TypeId, type_name};
use std::ptr::NonNull;
use std::slice;

/// A component, a tuple of bundles, or a struct that derives `Bundle`.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Health(i32);
/// # #[derive(Component)] struct Mana(i32);
/// # #[derive(Component)] struct Player;
/// #[derive(Bundle)]
/// struct Wizard { health: Health, mana: Mana }
///
/// let mut world = World::new();
/// let hero = world.spawn((Player, Wizard { health: Health(8), mana: Mana(30) }));
/// assert!(world.get::<Mana>(hero).is_some());
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a bundle",
    label = "cannot be put on an entity",
    note = "add `#[derive(Component)]` to the type, or `#[derive(Bundle)]` if its fields are components",
    note = "a relation, such as `ChildOf`, is no part of a bundle: call `spawn_child(parent, bundle)`, `relate` or `unrelate`"
)]
pub trait Bundle: Send + Sync + Sized + 'static {
    /// Its components, for the check at compile time.
    #[doc(hidden)]
    const TERM: Term = Term::NOTHING;

    #[doc(hidden)]
    fn into_parts(self) -> impl Parts;

    /// Removes its components if all are there.
    #[doc(hidden)]
    #[inline]
    fn take_from(world: &mut World, entity: Entity) -> Option<Self> {
        world.remove_whole(entity)
    }

    /// Removes each of its components, and returns them if all were there.
    #[doc(hidden)]
    fn remove_from(_: &mut World, _: Entity) -> Option<Self> {
        panic!("`{}` cannot be removed, since it does not derive `Bundle`", ShortName(type_name::<Self>()))
    }
}

/// Nested tuples of components. Only this crate implements it, so a hand-written [`Bundle`] cannot
/// declare one set of types and deliver another.
pub trait Parts: sealed::Sealed + Sized {
    /// Whether any of them requires others.
    #[doc(hidden)]
    const ANY_REQUIRES: bool;

    /// Lists the type of each.
    #[doc(hidden)]
    fn list(types: &mut Vec<&'static Descriptor>);

    /// Whether any is sparse, and whether any is not.
    #[doc(hidden)]
    const ANY_SPARSE: bool;
    #[doc(hidden)]
    const ANY_IN_TABLE: bool;

    /// The first row of each component's column. A sparse one has none.
    #[doc(hidden)]
    type Columns: Copy;
    /// Takes its own ids, in the order of `list`, from the front.
    #[doc(hidden)]
    fn columns(tables: &Tables, id: ArchetypeId, ids: &mut slice::Iter<'_, ComponentId>) -> Self::Columns;
    /// Hands over each component with its column, in the order of `list`, and runs no user code.
    #[doc(hidden)]
    fn deliver(self, columns: Self::Columns, sink: &mut impl Sink);

    /// Inserts each, if they are lone sparse components that have nothing to set up. Otherwise it takes none.
    #[doc(hidden)]
    #[inline(always)]
    fn put_alone(_: &mut Tables, _by_slot: impl Iterator<Item = (u32, Self)>) {}
}

mod sealed {
    pub trait Sealed {}
}

pub trait Sink {
    fn take<T: Component>(&mut self, value: T, column: PlaceOf<T>);
}

#[inline]
fn next_column<'a>(tables: &'a Tables, id: ArchetypeId, ids: &mut slice::Iter<'_, ComponentId>) -> &'a Column {
    ids.next().and_then(|&component| tables[id].column(component)).expect("the archetype has the bundle's columns")
}

struct One<T>(T);

impl<T> sealed::Sealed for One<T> {}

impl<T: Component> Parts for One<T> {
    const ANY_REQUIRES: bool = T::REQUIRES.is_some();

    fn list(types: &mut Vec<&'static Descriptor>) {
        types.push(Descriptor::component::<T>());
    }

    const ANY_SPARSE: bool = is_sparse::<T>();
    const ANY_IN_TABLE: bool = !is_sparse::<T>();
    type Columns = PlaceOf<T>;

    #[inline(always)]
    fn columns(tables: &Tables, id: ArchetypeId, ids: &mut slice::Iter<'_, ComponentId>) -> PlaceOf<T> {
        if const { is_sparse::<T>() } {
            ids.next();
            return PlaceOf::<T>::new(NonNull::dangling(), 0);
        }
        next_column(tables, id, ids).first_row()
    }

    #[inline(always)]
    fn deliver(self, column: PlaceOf<T>, sink: &mut impl Sink) {
        sink.take(self.0, column);
    }

    #[inline(always)]
    fn put_alone(tables: &mut Tables, by_slot: impl Iterator<Item = (u32, Self)>) {
        if const { Self::ANY_SPARSE && !Self::ANY_REQUIRES }
            && let Some(mut set) = tables.set_of::<T>().filter(|set| set.was_used())
        {
            by_slot.for_each(|(slot, Self(value))| drop(set.put(slot, value)));
        }
    }
}

#[diagnostic::do_not_recommend]
impl<T: Component> Bundle for T {
    const TERM: Term = Term::Write(TypeInfo::component::<T>());

    #[inline(always)]
    fn into_parts(self) -> impl Parts {
        One(self)
    }

    #[inline(always)]
    fn take_from(world: &mut World, entity: Entity) -> Option<Self> {
        world.remove_one(entity)
    }

    #[inline(always)]
    fn remove_from(world: &mut World, entity: Entity) -> Option<Self> {
        world.remove_one(entity)
    }
}

macro_rules! impl_bundle {
    ($($B:ident $at:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($B: Bundle),*> Bundle for ($($B,)*) {
            const TERM: Term = Term::All(&[$($B::TERM),*]);

            #[inline(always)]
            fn into_parts(self) -> impl Parts {
                ($(self.$at.into_parts(),)*)
            }

            fn remove_from(world: &mut World, entity: Entity) -> Option<Self> {
                let taken = ($($B::remove_from(world, entity),)*);
                Some(($(taken.$at?,)*))
            }
        }

        impl<$($B),*> sealed::Sealed for ($($B,)*) {}

        impl<$($B: Parts),*> Parts for ($($B,)*) {
            const ANY_REQUIRES: bool = false $(|| $B::ANY_REQUIRES)*;

            fn list(types: &mut Vec<&'static Descriptor>) {
                $($B::list(types);)*
            }

            const ANY_SPARSE: bool = false $(|| $B::ANY_SPARSE)*;
            const ANY_IN_TABLE: bool = false $(|| $B::ANY_IN_TABLE)*;
            type Columns = ($($B::Columns,)*);

            #[inline(always)]
            fn columns(tables: &Tables, id: ArchetypeId, ids: &mut slice::Iter<'_, ComponentId>) -> Self::Columns {
                ($($B::columns(tables, id, ids),)*)
            }

            #[inline(always)]
            fn deliver(self, columns: Self::Columns, sink: &mut impl Sink) {
                $(self.$at.deliver(columns.$at, sink);)*
            }
        }
    };
}
for_each_tuple!(impl_bundle);

/// A function that names the constant is checked for each bundle that it is built with.
pub(crate) struct Check<B>(B);

impl<B: Bundle> Check<B> {
    pub(crate) const BUNDLE: () = crate::rules::twice::bundle(&B::TERM);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct BundleId(u32);

struct BundleInfo {
    /// In the order of delivery, with none twice.
    components: Box<[ComponentId]>,
    /// The archetype of just these, or `NONE` until an entity needs it.
    archetype: ArchetypeId,
}

/// What comes with a bundle. Every spawn reads a `BundleInfo`, which so stays small.
#[derive(Default)]
struct Extras {
    /// The id of each maker's type, if the bundle is laid over a template; `NONE` where the bundle wins.
    template: Box<[ComponentId]>,
    /// What all those require and lack.
    required: Box<[(ComponentId, Maker)]>,
    /// The sparse ones among those two.
    made_sparse: Box<[ComponentId]>,
}

/// The archetype to which a change leads from another.
type Moves<C> = Memo<(ArchetypeId, C), ArchetypeId>;

/// A map that answers a repeated question without hashing.
struct Memo<K, V> {
    all: Map<K, V>,
    /// Entities tend to change alike, one after another.
    last: Option<(K, V)>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self { all: Map::default(), last: None }
    }
}

impl<K: Copy + Eq + std::hash::Hash, V: Copy> Memo<K, V> {
    #[inline(always)]
    fn get(&mut self, key: K) -> Option<V> {
        match self.last {
            Some((last, value)) if last == key => Some(value),
            _ => self.all.get(&key).copied().inspect(|&value| self.last = Some((key, value))),
        }
    }
}

impl<C> Moves<C> {
    fn forget_archetypes(&mut self, kept: usize) {
        self.last = None;
        self.all.retain(|(from, _), to| from.index().max(to.index()) < kept);
    }
}

#[derive(Default)]
pub(super) struct Bundles {
    ids: TypeMap,
    infos: Vec<BundleInfo>,
    /// Of each of those.
    extras: Vec<Extras>,
    #[cfg(feature = "serde")]
    over_shape: Memo<(u32, BundleId), BundleId>,
    after_insert: Moves<BundleId>,
    after_add: Moves<ComponentId>,
    after_remove: Moves<ComponentId>,
}

impl Bundles {
    fn push(&mut self, components: Box<[ComponentId]>, extras: Extras) -> BundleId {
        self.infos.push(BundleInfo { components, archetype: ArchetypeId::NONE });
        self.extras.push(extras);
        BundleId(self.infos.len() as u32 - 1)
    }

    /// Forgets where bundles lead, from or to any but the first archetypes.
    pub(super) fn forget_archetypes(&mut self, kept: usize) {
        self.infos
            .iter_mut()
            .filter(|info| info.archetype.index() >= kept)
            .for_each(|info| info.archetype = ArchetypeId::NONE);
        self.after_insert.forget_archetypes(kept);
        self.after_add.forget_archetypes(kept);
        self.after_remove.forget_archetypes(kept);
    }

    #[inline]
    pub(super) fn made_sparse(&self, id: BundleId) -> &[ComponentId] {
        &self.extras[id.0 as usize].made_sparse
    }

    #[inline]
    pub(super) fn components(&self, id: BundleId) -> &[ComponentId] {
        &self.infos[id.0 as usize].components
    }

    #[inline]
    pub(super) fn required(&self, id: BundleId) -> impl Iterator<Item = (ComponentId, &Maker)> + Clone {
        self.extras[id.0 as usize].required.iter().map(|(component, maker)| (*component, maker))
    }

    /// The makers that count, of the template that the bundle was laid over.
    #[inline]
    pub(super) fn underlay<'a>(
        &'a self,
        id: BundleId,
        makers: &'a [Maker],
    ) -> impl Iterator<Item = (ComponentId, &'a Maker)> + Clone {
        let all = self.extras[id.0 as usize].template.iter().zip(makers);
        all.filter(|(component, _)| **component != ComponentId::NONE).map(|(component, maker)| (*component, maker))
    }
}

type ListTypes = fn(&mut Vec<&'static Descriptor>);

impl World {
    /// Panics if the bundle holds a type twice.
    #[inline]
    pub(super) fn bundle_id<B: Bundle>(&mut self) -> BundleId {
        fn list_of<B, P: Parts>(_: fn(B) -> P) -> ListTypes {
            P::list
        }
        match self.bundles.ids.get(TypeId::of::<B>()) {
            Some(id) => BundleId(id),
            None => self.add_bundle(TypeId::of::<B>(), type_name::<B>(), list_of(B::into_parts)),
        }
    }

    #[cold]
    fn add_bundle(&mut self, type_id: TypeId, name: &str, list: ListTypes) -> BundleId {
        let mut types = Vec::new();
        list(&mut types);
        let ids: Vec<_> = types.iter().map(|ty| self.tables.components.register(ty)).collect();
        if let Some(at) = (0..ids.len()).find(|&at| ids[..at].contains(&ids[at])) {
            let component = types[at].short_name();
            panic!("the bundle `{}` holds `{component}` twice; an entity has one of each type", ShortName(name));
        }
        let id = self.add_info(ids.into(), &[]);
        if self.logs.keeps_removals {
            self.tables.components.sparse().to_vec().into_iter().for_each(|sparse| _ = self.component_removals(sparse));
        }
        BundleId(self.bundles.ids.insert(type_id, id.0))
    }

    #[cold]
    fn add_info(&mut self, components: Box<[ComponentId]>, template: &[Maker]) -> BundleId {
        let known = &mut self.tables.components;
        let template = template.iter().map(|maker| known.register(maker.ty()));
        let template: Box<[_]> =
            template.map(|id| if components.contains(&id) { ComponentId::NONE } else { id }).collect();
        let given = components.iter().chain(&template).filter_map(|&id| known.get(id));
        let required = required_by(given.map(|info| info.ty).collect());
        let required: Box<[_]> = required.into_iter().map(|maker| (known.register(maker.ty()), maker)).collect();
        let made = template.iter().chain(required.iter().map(|(component, _)| component));
        let made_sparse = made.copied().filter(|&component| self.tables.set(component).is_some()).collect();
        self.bundles.push(components, Extras { template, required, made_sparse })
    }

    /// The id of a bundle together with the rest of any template of this one's shape.
    #[cfg(feature = "serde")]
    #[inline]
    pub(super) fn bundle_over(&mut self, template: &Template, bundle: BundleId) -> BundleId {
        self.bundles.over_shape.get((template.shape(), bundle)).unwrap_or_else(|| {
            let id = self.add_info(self.bundles.components(bundle).into(), template.makers());
            self.bundles.over_shape.all.insert((template.shape(), bundle), id);
            id
        })
    }

    #[inline]
    pub(super) fn archetype_of_bundle(&mut self, bundle: BundleId) -> ArchetypeId {
        let at = bundle.0 as usize;
        if self.bundles.infos[at].archetype == ArchetypeId::NONE {
            self.bundles.infos[at].archetype = self.add_insert_edge(ArchetypeId::EMPTY, bundle);
        }
        self.bundles.infos[at].archetype
    }

    #[inline]
    pub(super) fn archetype_after_insert(&mut self, from: ArchetypeId, bundle: BundleId) -> ArchetypeId {
        match self.bundles.after_insert.get((from, bundle)) {
            Some(to) => to,
            None => self.add_insert_edge(from, bundle),
        }
    }

    /// With one more component, and nothing that this requires.
    pub(super) fn archetype_after_add(&mut self, from: ArchetypeId, component: ComponentId) -> ArchetypeId {
        self.bundles.after_add.get((from, component)).unwrap_or_else(|| {
            let present = self.tables[from].columns.iter().map(|column| column.component);
            let to = self.archetype_for(present.chain([component]).collect());
            self.bundles.after_add.all.insert((from, component), to);
            to
        })
    }

    #[inline]
    pub(super) fn archetype_after_remove(&mut self, from: ArchetypeId, component: ComponentId) -> ArchetypeId {
        match self.bundles.after_remove.get((from, component)) {
            Some(to) => to,
            None => self.add_remove_edge(from, component),
        }
    }

    #[cold]
    fn add_insert_edge(&mut self, from: ArchetypeId, bundle: BundleId) -> ArchetypeId {
        let present = self.tables[from].columns.iter().map(|column| column.component);
        let (components, Extras { template, required, .. }) =
            (self.bundles.components(bundle), &self.bundles.extras[bundle.0 as usize]);
        let added = components.iter().chain(template).chain(required.iter().map(|(component, _)| component));
        let to = self.archetype_for(present.chain(added.copied().filter(|&id| id != ComponentId::NONE)).collect());
        self.bundles.after_insert.all.insert((from, bundle), to);
        to
    }

    #[cold]
    fn add_remove_edge(&mut self, from: ArchetypeId, component: ComponentId) -> ArchetypeId {
        let present = self.tables[from].columns.iter().map(|column| column.component);
        let to = self.archetype_for(present.filter(|&id| id != component).collect());
        self.bundles.after_remove.all.insert((from, component), to);
        to
    }
}
