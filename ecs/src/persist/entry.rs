//! A registry's entry for one type: its descriptor, and the few functions that need serde's traits.
//!
//! These functions are all that is compiled for each of the user's types. The formats themselves are not generic.

use super::copy::{BySaving, copy_by_saving};
use super::declared;
use super::error::unknown;
use super::upgrade::{Loading, Upgrade};
use super::value::digest::Digest;
use super::value::fault::Fault;
use super::value::read::{ReadBack, Registered, read_back};
use super::value::record::{Checkpoint, Recordable, Recorder};
use crate::storage::component::Component;
use crate::storage::entity::Entity;
use crate::storage::ids::LogId;
use crate::storage::pairs::{Relation, Removal};
use crate::storage::resources::{Resource, ResourceId};
use crate::storage::value_list::ValueList;
use crate::storage::view::ColumnView;
use crate::types::clones::{Cloner, ErasedClones};
use crate::types::component_type::ComponentType;
use crate::types::descriptor::Descriptor;
use crate::types::maker::Maker;
use crate::world::World;
use crate::world::loading::{CheckedPairs, PairEnds, PairRules};
use std::any::{Any, TypeId};
use std::sync::Arc;

/// Names that start so are kept for this crate's own types.
pub(super) const RESERVED: &str = "ecs::";

/// One type, with the functions `C` for its kind.
#[derive(Clone, Copy)]
pub(super) struct Entry<C> {
    pub(super) ty: &'static Descriptor,
    /// Checks that a value which is being written would load again.
    pub(super) read_back: ReadBack,
    /// `None` if the type is known to clone.
    pub(super) clone_by_saving: Option<ErasedClones>,
    pub(super) codec: C,
}

/// An entry under the name that files know it by.
#[derive(Clone)]
pub(super) struct Named<C> {
    pub(super) name: Arc<str>,
    /// Oldest first, if it has any.
    pub(super) upgrades: Option<Arc<[Upgrade]>>,
    /// The field that a bare text stands for, if scenes may spell a value so.
    pub(super) shorthand: Option<&'static str>,
    entry: Entry<C>,
}

/// A registered component, and some of its values.
pub(super) type NamedColumn<'a> = (&'a Named<ComponentCodec>, ColumnView<'a>);

impl<C> std::ops::Deref for Named<C> {
    type Target = Entry<C>;

    #[inline]
    fn deref(&self) -> &Entry<C> {
        &self.entry
    }
}

impl<C> Entry<C> {
    const fn of<T: Registered>(ty: &'static Descriptor, cloner: Cloner<T>, codec: C) -> Self {
        let clone_by_saving = if cloner.is_some() { None } else { Some(ErasedClones::by::<T, BySaving>()) };
        Self { ty, read_back: read_back::<T>, clone_by_saving, codec }
    }
}

/// Hashes the value in a row the slow way, by its CBOR. One with a list or a map needs that, as its order may be chance.
pub(super) type HashRecorded<'a> = &'a mut dyn FnMut(usize) -> u64;

#[derive(Clone, Copy)]
pub(super) struct ComponentCodec {
    /// Appends the CBOR of the value in a row to the recorder's output, and gives the place where it starts.
    pub(super) record: fn(ColumnView<'_>, usize, &mut Recorder) -> Result<Checkpoint, Fault>,
    /// The sum of one hash for each value of a column, which covers the value and its entity's index.
    pub(super) hash: fn(ColumnView<'_>, HashRecorded<'_>) -> u64,
    /// Adds a value to a list of its type.
    pub(super) read: fn(Loading<'_>, &mut ValueList) -> Result<(), Fault>,
    /// Gives a maker of clones of the first value in a list. `None` if the type is not known to clone.
    pub(super) cloning: Option<fn(&mut ValueList) -> Maker>,
}

/// A sum, so that the values' hashes need not wait for each other.
fn hash_column<T: Component + Registered>(column: ColumnView<'_>, recorded: HashRecorded<'_>) -> u64 {
    let (mut sum, mut row) = (0_u64, 0);
    for value in column.values::<T>() {
        let hash = if let Some(hash) = Digest::of(&*value) { hash } else { recorded(row) };
        (sum, row) = (sum.wrapping_add(Digest::of_value_in(column.slots()[row], hash)), row + 1);
    }
    sum
}

impl Entry<ComponentCodec> {
    pub(super) const fn component<T: Component + Registered>() -> Self {
        let codec = ComponentCodec {
            record: |column, row, recorder| recorder.record(&*column.get::<T>(row)),
            hash: hash_column::<T>,
            cloning: if T::CLONE.is_some() { Some(Maker::cloning::<T>) } else { None },
            read: |value, values| {
                values.push(value.into_type::<T>()?);
                Ok(())
            },
        };
        Self::of::<T>(Descriptor::component::<T>(), T::CLONE, codec)
    }

    pub(super) fn declared(ty: ComponentType) -> Self {
        let codec = ComponentCodec {
            record: declared::record,
            hash: declared::hash_column,
            read: |value, values| match value {
                Loading::Stored(value, underlay) => declared::read_value(value, underlay, values),
                Loading::Upgraded(_) => unreachable!("only a Rust type has upgrades"),
            },
            cloning: Some(Maker::copying_declared),
        };
        // Fields are plain numbers, flags and ids, so there is nothing to check by reading one back.
        Self { ty: ty.descriptor(), read_back: |_, _| Ok(None), clone_by_saving: None, codec }
    }
}

#[derive(Clone, Copy)]
pub(super) struct ResourceCodec {
    pub(super) register: fn(&mut World) -> ResourceId,
    /// Panics if the world lacks the resource.
    pub(super) get: fn(&World) -> &dyn Recordable,
    pub(super) read: ReadResource,
    /// The same, unless scenes have a form of their own for it.
    pub(super) read_in_scene: ReadResource,
}

type ReadResource = fn(Loading<'_>) -> Result<Box<dyn StagedResource>, Fault>;

fn read_resource<R: Resource + Registered>(value: Loading<'_>) -> Result<Box<dyn StagedResource>, Fault> {
    Ok(Box::new(value.into_type::<R>()?))
}

impl Entry<ResourceCodec> {
    pub(super) const fn resource<R: Resource + Registered>() -> Self {
        Self::resource_read_as::<R, R>()
    }

    pub(super) const fn resource_read_as<R: Resource + Registered, InScene: Resource + Registered>() -> Self {
        let codec = ResourceCodec {
            register: World::resource_id::<R>,
            get: |world| world.resource::<R>(),
            read: read_resource::<R>,
            read_in_scene: read_resource::<InScene>,
        };
        Self::of::<R>(Descriptor::resource::<R>(), R::CLONE, codec)
    }
}

/// A resource that has been read, and waits outside the world until all is known to be well.
pub(super) trait StagedResource {
    /// Stores it as `insert_resource` does, which lets some types merge with the value that they replace.
    fn insert(self: Box<Self>, world: &mut World);
    /// Stores it exactly as it was saved.
    fn restore(self: Box<Self>, world: &mut World);
}

impl<R: Resource> StagedResource for R {
    fn insert(self: Box<Self>, world: &mut World) {
        world.insert_resource(*self);
    }

    fn restore(self: Box<Self>, world: &mut World) {
        world.restore_resource(*self);
    }
}

#[derive(Clone, Copy)]
pub(super) struct RelationCodec {
    /// Keeps a loaded world's removed pairs for the readers of its first tick.
    pub(super) log_removals: fn(&mut World) -> LogId,
    pub(super) rules: PairRules,
    pub(super) list: fn(&World) -> Vec<PairEnds>,
    pub(super) get: fn(&World, PairEnds) -> &dyn Recordable,
    pub(super) stage: fn() -> Box<dyn StagedPayloads>,
}

impl Entry<RelationCodec> {
    pub(super) const fn relation<R: Relation + Registered>() -> Self {
        let codec = RelationCodec {
            log_removals: |world| world.pair_removals::<R>(copy_by_saving),
            rules: PairRules::of::<R>(),
            list: World::list_pairs::<R>,
            get: |world, pair| world.pairs::<R>().get(pair.source, pair.target).expect("the pair was listed"),
            stage: || Box::new(Vec::<R>::new()),
        };
        Self::of::<R>(Descriptor::relation::<R>(), R::CLONE, codec)
    }
}

/// The payloads of one relation that have been read, and wait outside the world until all is known to be well.
pub(super) trait StagedPayloads {
    fn read(&mut self, value: Loading<'_>) -> Result<(), Fault>;
    fn add_to(self: Box<Self>, world: &mut World, pairs: &CheckedPairs);
    /// The `Vec` of a log of removals, with one of them for each source and target.
    fn into_removals(self: Box<Self>, ends: &[[Entity; 2]]) -> Box<dyn Any>;
    /// Gives the last of them to a pair that exists.
    fn replace(&mut self, world: &mut World, source: Entity, target: Entity);
}

impl<R: Relation + Registered> StagedPayloads for Vec<R> {
    fn read(&mut self, value: Loading<'_>) -> Result<(), Fault> {
        self.push(value.into_type()?);
        Ok(())
    }

    fn add_to(self: Box<Self>, world: &mut World, pairs: &CheckedPairs) {
        world.add_pairs(pairs, *self);
    }

    fn into_removals(self: Box<Self>, ends: &[[Entity; 2]]) -> Box<dyn Any> {
        let mut removals = Vec::<Removal<R>>::new();
        for (payload, &[source, target]) in self.into_iter().zip(ends) {
            removals.push((source, target, payload));
        }
        Box::new(removals)
    }

    fn replace(&mut self, world: &mut World, source: Entity, target: Entity) {
        if let (Some(old), Some(new)) = (world.pair_mut(source, target), self.last_mut()) {
            std::mem::swap(old, new);
        }
    }
}

/// The entries of one kind.
#[derive(Clone)]
pub(super) struct Entries<C> {
    what: &'static str,
    /// By name, so that no file depends on the order of registration.
    pub(super) sorted: Vec<Named<C>>,
}

impl<C> Entries<C> {
    pub(super) fn new(what: &'static str) -> Self {
        Self { what, sorted: Vec::new() }
    }

    /// Adds a type of the user's.
    #[track_caller]
    pub(super) fn add(&mut self, name: &str, entry: Entry<C>, transient: &[TypeId]) {
        let (what, ty, rust) = (self.what, entry.ty, entry.ty.short_name());
        if let Some(old) = self.name_of_type(ty) {
            assert!(old == name, "the {what} `{rust}` already has the name {old:?}");
            return;
        }
        assert!(!ty.is_transient() && !transient.contains(&ty.id()), "`{rust}` is transient, so it cannot have a name");
        assert!(!name.starts_with(RESERVED), "the name {name:?} starts with {RESERVED:?}, which is reserved");
        if let Ok(at) = self.search(name) {
            panic!("the name {name:?} belongs to the {what} `{}`", self.sorted[at].ty.short_name());
        }
        self.insert(name, entry);
    }

    /// Adds an entry with no check, in place of any of that name.
    pub(super) fn insert(&mut self, name: &str, entry: Entry<C>) {
        let named = Named { name: name.into(), upgrades: None, shorthand: None, entry };
        match self.search(name) {
            Ok(at) => self.sorted[at] = named,
            Err(at) => self.sorted.insert(at, named),
        }
    }

    pub(super) fn has(&self, id: TypeId) -> bool {
        self.name_of(id).is_some()
    }

    /// The name in files of a Rust type. Declared components share a `TypeId`, so they need `name_of_type`.
    pub(super) fn name_of(&self, id: TypeId) -> Option<&str> {
        self.sorted.iter().find(|entry| entry.ty.id() == id).map(|entry| &*entry.name)
    }

    pub(super) fn name_of_type(&self, ty: &Descriptor) -> Option<&str> {
        self.sorted.iter().find(|entry| entry.ty.is(ty)).map(|entry| &*entry.name)
    }

    pub(super) fn get(&self, name: &str) -> Option<&Named<C>> {
        self.search(name).ok().map(|at| &self.sorted[at])
    }

    pub(super) fn search(&self, name: &str) -> Result<usize, usize> {
        self.sorted.binary_search_by(|entry| (*entry.name).cmp(name))
    }

    /// The position of the entry that a file names.
    pub(super) fn position(&self, name: &str) -> Result<usize, Fault> {
        self.search(name).map_err(|_| Fault::new(unknown(self.what, name, &self.names())))
    }

    /// The names that the user has given.
    pub(super) fn names(&self) -> Vec<&str> {
        self.sorted.iter().map(|entry| &*entry.name).filter(|name| !name.starts_with(RESERVED)).collect()
    }
}
