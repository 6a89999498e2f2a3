//! Stable names for types, and what the formats need to do with each type.

use super::codec::{BySaving, Registered, copy};
use super::error::{PersistError, PersistErrorKind, quoted, unknown};
use super::fingerprint::{HashColumns, hash_columns};
use super::scene::prefab::Spot;
use super::scene::prefabs::{PREFABS_RESOURCE, Prefabs};
use super::value::Value;
use super::value::fault::Fault;
use super::value::order::Verdicts;
use super::value::read::{Notes, read, read_with};
use super::value::record::{Mark, Recordable, Recorder};
use crate::param::service::random::Seed;
use crate::schedule::modes::{Follower, ModeChange};
use crate::schedule::states::{DespawnOnExit, State, StateMode};
use crate::storage::cloning::{Cloner, Clones, ErasedClones, Facts};
use crate::storage::codec::Codec;
use crate::storage::component::Component;
use crate::storage::entity::{Entity, Location};
use crate::storage::ids::{ArchetypeId, ComponentId, LogId};
use crate::storage::maker::{Maker, NewColumn};
use crate::storage::pairs::{Relation, Removal};
use crate::storage::resources::{Resource, ResourceId};
use crate::storage::sparse::SparseSet;
use crate::type_info::{ShortName, TypeKey};
use crate::world::World;
use crate::world::loading::{BadSlot, CheckedPairs, NewRows, PairEnds, PairRules, Unfinished};
use crate::world::name::Name;
use crate::world::relations::ChildOf;
use crate::world::time::Time;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::{TypeId, type_name};
use std::fmt;
use std::sync::Arc;

/// Names that start so are kept for this crate's own types.
const RESERVED: &str = "ecs::";
pub(super) const NAME_COMPONENT: &str = "ecs::Name";

/// Gives components, resources and relations the names that files know them by, and reads and
/// writes those files: JSON scenes for people, and binary saves that resume a run exactly.
///
/// ```
/// use ecs::prelude::*;
/// use serde::{Deserialize, Serialize};
///
/// #[derive(Component, Serialize, Deserialize)]
/// struct Velocity { x: f32, y: f32 }
///
/// let mut registry = Registry::new();
/// registry.component::<Velocity>("velocity");
///
/// let mut world = World::new();
/// let scene = r#"{ "name": "Enemy", "components": { "velocity": { "x": 3, "y": 0 } } }"#;
/// let enemy = registry.load_scene(&mut world, scene)?[0];
///
/// let resumed = registry.load(&registry.save(&world)?)?;
/// assert_eq!(resumed.get::<Velocity>(enemy).unwrap().x, 3.0);
/// # Ok::<(), ecs::PersistError>(())
/// ```
///
/// [`Name`], [`ChildOf`] (as `child_of`), [`Seed`] (as `ecs::Seed`), [`Prefabs`] and [`Time`] are built in. A
/// registry can itself be a resource, for systems that save, and is then transient.
#[derive(Clone)]
pub struct Registry {
    pub(super) components: Entries<ComponentCodec>,
    pub(super) resources: Entries<ResourceCodec>,
    pub(super) relations: Entries<RelationCodec>,
    pub(super) transient: Vec<TypeId>,
    /// For the values of `Local`s and the `Vec`s of logs, beyond what the macros find.
    pub(super) codecs: Vec<(TypeId, Codec)>,
    pub(super) max_scene_bytes: u64,
    pub(super) verdicts: Verdicts,
}

impl Resource for Registry {
    const KEY: TypeKey = TypeKey::new("Registry", "ecs::Registry");
    const TRANSIENT: bool = true;
}

impl Registry {
    /// A registry of the built-in types.
    pub fn new() -> Self {
        let mut registry = Self {
            components: Entries::new("component"),
            resources: Entries::new("resource"),
            relations: Entries::new("relation"),
            transient: Vec::new(),
            codecs: Vec::new(),
            max_scene_bytes: super::scene::MAX_BYTES,
            verdicts: Verdicts::default(),
        };
        registry.components.sorted.push(Entry::component::<Name>(NAME_COMPONENT));
        registry.resources.sorted.push(Entry::resource::<Prefabs>(PREFABS_RESOURCE));
        registry.resources.sorted.push(Entry::resource::<Seed>("ecs::Seed"));
        registry.add_codec::<Vec<Entity>>().relation::<ChildOf>("child_of");
        registry
    }

    /// Names a component. Giving it the same name again does nothing.
    ///
    /// # Panics
    /// If the type has another name or is transient, another component has the name, or the name
    /// starts with `ecs::`.
    #[track_caller]
    pub fn component<T: Component + Serialize + DeserializeOwned>(&mut self, name: &str) -> &mut Self {
        refuse_transient(Facts::of::<T>(T::TRANSIENT));
        self.components.add(Entry::component::<T>(name), &self.transient);
        self
    }

    /// Names a resource.
    ///
    /// # Panics
    /// As for [`component`](Self::component).
    #[track_caller]
    pub fn resource<R: Resource + Serialize + DeserializeOwned>(&mut self, name: &str) -> &mut Self {
        refuse_transient(Facts::of::<R>(R::TRANSIENT));
        self.resources.add(Entry::resource::<R>(name), &self.transient);
        self
    }

    /// Names a relation.
    ///
    /// # Panics
    /// As for [`component`](Self::component).
    #[track_caller]
    pub fn relation<R: Relation + Serialize + DeserializeOwned>(&mut self, name: &str) -> &mut Self {
        let codec = RelationCodec {
            log_removals: |world| world.pair_removals::<R>(copy),
            rules: PairRules::of::<R>(),
            list: World::list_pairs::<R>,
            get: |world, pair| world.pairs::<R>().get(pair.source, pair.target).expect("the pair was listed"),
            stage: || Box::new(Vec::<R>::new()),
        };
        self.relations.add(Entry::of::<R>(name, codec, const { copies_by_saving(R::CLONE) }), &self.transient);
        self.add_codec::<Vec<Removal<R>>>()
    }

    /// Names a state: the resource [`State<M>`] as `name`, and the component [`DespawnOnExit<M>`] as
    /// `name::despawn_on_exit`.
    ///
    /// # Panics
    /// As for [`component`](Self::component).
    #[track_caller]
    pub fn state<M: StateMode + Serialize + DeserializeOwned>(&mut self, name: &str) -> &mut Self {
        self.resource::<State<M>>(name).component::<DespawnOnExit<M>>(&format!("{name}::despawn_on_exit"));
        self.add_codec::<Follower<M>>().add_codec::<Vec<ModeChange<M>>>()
    }

    /// Lets saves hold an event or the state of a `Local` in which no macro could find serde's traits, as that of a
    /// generic system.
    pub fn saveable<T: Serialize + DeserializeOwned + Send + 'static>(&mut self) -> &mut Self {
        self.add_codec::<T>().add_codec::<Vec<T>>()
    }

    fn add_codec<T: Registered>(&mut self) -> &mut Self {
        self.codecs.push((TypeId::of::<T>(), Codec::of_registered::<T>()));
        self
    }

    /// Declares that scenes and saves leave out a component, resource, relation, event or `Local`, such as a cache
    /// or a window. To write a world that holds a type which is neither named nor transient is an error.
    ///
    /// # Panics
    /// If the type has a name.
    #[track_caller]
    pub fn transient<T: 'static>(&mut self) -> &mut Self {
        let id = TypeId::of::<T>();
        assert!(!self.is_saved(id), "`{}` is saved, so it cannot be transient", ShortName(type_name::<T>()));
        self.transient.push(id);
        self
    }

    fn is_saved(&self, id: TypeId) -> bool {
        self.components.has(id) || self.resources.has(id) || self.relations.has(id) || id == TypeId::of::<Time>()
    }

    /// The registered components of an archetype, by name.
    pub(super) fn columns_of(&self, world: &World, id: ArchetypeId) -> Vec<&Entry<ComponentCodec>> {
        let tables = world.tables();
        self.components.sorted.iter().filter(|entry| tables.has(id, tables.components.id_of(entry.type_id))).collect()
    }

    /// The registered sparse components that any entity has, by name.
    pub(super) fn sets_of<'a>(
        &'a self,
        world: &'a World,
    ) -> impl Iterator<Item = (&'a Entry<ComponentCodec>, &'a SparseSet)> {
        let set = |entry: &Entry<_>| world.tables().set(world.tables().components.id_of(entry.type_id));
        self.components
            .sorted
            .iter()
            .filter_map(move |entry| Some((entry, set(entry).filter(|set| set.rows.len() > 0)?)))
    }

    /// The registered resources that a world has, by name.
    pub(super) fn resources_of(&self, world: &World) -> impl Iterator<Item = &Entry<ResourceCodec>> {
        self.resources.sorted.iter().filter(|entry| (entry.codec.is_present)(world))
    }

    /// Refuses a world that would lose data in a file.
    pub(super) fn check_covers(&self, world: &World) -> Result<(), PersistError> {
        let mut missing = Vec::new();
        let mut check = |what: &str, is_named: bool, facts: Facts| {
            if !is_named && !self.transient.contains(&facts.id) && !facts.is_left_out(world.consents()) {
                missing.push(format!("the {what} `{}`", ShortName(facts.name)));
            }
        };
        let tables = world.tables();
        for facts in tables.components.ids().filter(|&id| tables.is_held(id)).map(|id| tables.components[id].facts()) {
            check("component", self.components.has(facts.id), facts);
        }
        for facts in world.resource_cells().cells.iter().filter(|cell| cell.is_present()).map(|cell| cell.facts) {
            check("resource", self.resources.has(facts.id) || facts.id == TypeId::of::<Time>(), facts);
        }
        for facts in world.relations().stores.iter().filter(|pairs| !pairs.is_empty()).map(|pairs| pairs.facts()) {
            check("relation", self.relations.has(facts.id), facts);
        }
        if missing.is_empty() {
            return Ok(());
        }
        let message = format!(
            "the registry does not know {}; name each with `component`, `resource` or `relation`, or leave it out \
             with `transient`",
            missing.join(", ")
        );
        Err(PersistError::new(PersistErrorKind::Unwritable, message))
    }
}

#[track_caller]
fn refuse_transient(facts: Facts) {
    assert!(!facts.is_transient, "`{}` is transient, so it cannot have a name", ShortName(facts.name));
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("components", &self.components.names())
            .field("resources", &self.resources.names())
            .field("relations", &self.relations.names())
            .finish_non_exhaustive()
    }
}

/// An entity of a world, for a message.
#[cold]
pub(super) fn describe(world: &World, entity: Entity) -> String {
    match world.get::<Name>(entity) {
        Some(name) => format!("entity {entity} ({})", quoted(name)),
        None => format!("entity {entity}"),
    }
}

/// Reads a value as a registered type, and gives the result if the notes say that the type has guessed.
pub(super) type Echo = fn(Value<'_>, &Notes) -> Result<Option<Box<dyn Recordable>>, Fault>;

#[derive(Clone)]
pub(super) struct Entry<C> {
    pub(super) name: String,
    pub(super) type_id: TypeId,
    type_name: &'static str,
    pub(super) echo: Echo,
    /// `None` if the type is known to clone.
    pub(super) copies: Option<Arc<ErasedClones>>,
    pub(super) codec: C,
}

pub(super) fn echo<T: Registered>(value: Value<'_>, notes: &Notes) -> Result<Option<Box<dyn Recordable>>, Fault> {
    read_with::<T>(value, notes).map(|back| echoed(back, notes))
}

pub(super) fn echoed<T: Serialize + 'static>(back: T, notes: &Notes) -> Option<Box<dyn Recordable>> {
    notes.has_guessed.get().then(|| Box::new(back) as _)
}

type NewClones = Option<fn() -> ErasedClones>;

const fn copies_by_saving<T: Registered>(declared: Cloner<T>) -> NewClones {
    if declared.is_some() { None } else { Some(|| ErasedClones::new(Clones::<T>::by::<BySaving>())) }
}

impl<C> Entry<C> {
    fn of<T: Registered>(name: &str, codec: C, copies: NewClones) -> Self {
        let (type_id, type_name, copies) = (TypeId::of::<T>(), type_name::<T>(), copies.map(|new| Arc::new(new())));
        Self { name: name.to_owned(), type_id, type_name, echo: echo::<T>, copies, codec }
    }
}

impl Entry<ComponentCodec> {
    fn component<T: Component + Registered>(name: &str) -> Self {
        Self::of::<T>(name, ComponentCodec::of::<T>(), const { copies_by_saving(T::CLONE) })
    }
}

impl Entry<ResourceCodec> {
    fn resource<R: Resource + Registered>(name: &str) -> Self {
        Self::of::<R>(name, ResourceCodec::of::<R>(), const { copies_by_saving(R::CLONE) })
    }
}

#[derive(Clone)]
pub(super) struct Entries<C> {
    what: &'static str,
    /// By name, so that no file depends on the order of registration.
    pub(super) sorted: Vec<Entry<C>>,
}

impl<C> Entries<C> {
    fn new(what: &'static str) -> Self {
        Self { what, sorted: Vec::new() }
    }

    #[track_caller]
    fn add(&mut self, entry: Entry<C>, transient: &[TypeId]) {
        let (what, name, rust) = (self.what, &entry.name, ShortName(entry.type_name));
        if let Some(old) = self.sorted.iter().find(|old| old.type_id == entry.type_id) {
            assert!(old.name == *name, "the {what} `{rust}` already has the name {:?}", old.name);
            return;
        }
        refuse_transient(Facts {
            id: entry.type_id,
            name: entry.type_name,
            is_transient: transient.contains(&entry.type_id),
        });
        assert!(!name.starts_with(RESERVED), "the name {name:?} starts with {RESERVED:?}, which is reserved");
        match self.search(name) {
            Ok(at) => panic!("the name {name:?} belongs to the {what} `{}`", ShortName(self.sorted[at].type_name)),
            Err(at) => self.sorted.insert(at, entry),
        }
    }

    fn has(&self, id: TypeId) -> bool {
        self.name_of(id).is_some()
    }

    pub(super) fn name_of(&self, id: TypeId) -> Option<&str> {
        self.sorted.iter().find(|entry| entry.type_id == id).map(|entry| &*entry.name)
    }

    pub(super) fn get(&self, name: &str) -> Option<&C> {
        self.search(name).ok().map(|at| &self.sorted[at].codec)
    }

    pub(super) fn search(&self, name: &str) -> Result<usize, usize> {
        self.sorted.binary_search_by(|entry| entry.name.as_str().cmp(name))
    }

    /// The position of the entry that a file names.
    pub(super) fn position(&self, name: &str) -> Result<usize, Fault> {
        self.search(name).map_err(|_| Fault::new(unknown(self.what, name, &self.names())))
    }

    fn names(&self) -> Vec<&str> {
        self.sorted.iter().map(|entry| entry.name.as_str()).filter(|name| !name.starts_with(RESERVED)).collect()
    }
}

#[derive(Clone)]
pub(super) struct ComponentCodec {
    pub(super) register: fn(&mut World) -> ComponentId,
    /// The row has the component.
    pub(super) record: fn(&World, Location, &mut Recorder) -> Result<Mark, Fault>,
    pub(super) hash: HashColumns,
    pub(super) stage: fn() -> Box<dyn StagedColumn>,
    pub(super) maker: fn(Spot) -> Result<Box<dyn Maker>, Fault>,
}

impl ComponentCodec {
    fn of<T: Component + Serialize + DeserializeOwned>() -> Self {
        Self {
            register: World::register::<T>,
            record: |world, at, recorder| recorder.record(&*world.tables().read::<T>(at).expect("the row has it")),
            hash: hash_columns::<T>,
            stage: || Box::new(Vec::<T>::new()),
            maker: Spot::into_maker::<T>,
        }
    }
}

#[derive(Clone)]
pub(super) struct ResourceCodec {
    pub(super) register: fn(&mut World) -> ResourceId,
    pub(super) is_present: fn(&World) -> bool,
    /// The world has the resource.
    pub(super) get: fn(&World) -> &dyn Recordable,
    pub(super) read: fn(Value<'_>) -> Result<Box<dyn StagedResource>, Fault>,
}

impl ResourceCodec {
    fn of<R: Resource + Serialize + DeserializeOwned>() -> Self {
        Self {
            register: World::resource_id::<R>,
            is_present: World::contains_resource::<R>,
            get: |world| world.resource::<R>(),
            read: |value| Ok(Box::new(read::<R>(value)?)),
        }
    }
}

#[derive(Clone)]
pub(super) struct RelationCodec {
    /// Keeps a loaded world's removed pairs for the readers of its first tick.
    pub(super) log_removals: fn(&mut World) -> LogId,
    pub(super) rules: PairRules,
    pub(super) list: fn(&World) -> Vec<PairEnds>,
    pub(super) get: fn(&World, PairEnds) -> &dyn Recordable,
    pub(super) stage: fn() -> Box<dyn StagedPayloads>,
}

/// Values of one type that have been read, and wait outside the world until all is known to be well.
pub(super) trait Staged {
    fn read(&mut self, value: Value<'_>) -> Result<(), Fault>;
}

impl<T: Serialize + DeserializeOwned + 'static> Staged for Vec<T> {
    fn read(&mut self, value: Value<'_>) -> Result<(), Fault> {
        read(value).map(|value| self.push(value))
    }
}

pub(super) trait StagedColumn: Staged + NewColumn {
    fn add_to(self: Box<Self>, world: &mut Unfinished, slots: &[u32]) -> Result<(), BadSlot>;
}

impl<T: Component + Serialize + DeserializeOwned> StagedColumn for Vec<T> {
    fn add_to(self: Box<Self>, world: &mut Unfinished, slots: &[u32]) -> Result<(), BadSlot> {
        world.add_values(slots, *self)
    }
}

/// The staged rows of one archetype.
pub(super) struct Table {
    pub(super) slots: Vec<u32>,
    pub(super) columns: Vec<Box<dyn StagedColumn>>,
}

impl Table {
    pub(super) fn into_rows(self) -> NewRows {
        NewRows { slots: self.slots, columns: self.columns.into_iter().map(|column| column as _).collect() }
    }
}

pub(super) trait StagedPayloads: Staged {
    fn add_to(self: Box<Self>, world: &mut World, pairs: &CheckedPairs);
}

impl<R: Relation + Serialize + DeserializeOwned> StagedPayloads for Vec<R> {
    fn add_to(self: Box<Self>, world: &mut World, pairs: &CheckedPairs) {
        world.add_pairs(pairs, *self);
    }
}

pub(super) trait StagedResource {
    fn insert(self: Box<Self>, world: &mut World);
    /// Stores it as it was saved.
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
