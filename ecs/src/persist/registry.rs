//! Stable names for types, and what the formats need to do with each type.

use super::entry::{ComponentCodec, Entries, Entry, Named, NamedColumn, RESERVED, RelationCodec, ResourceCodec};
use super::error::{PersistError, PersistErrorKind, quoted};
use super::upgrade::Upgrade;
use super::value::order::Verdicts;
use super::value::read::Registered;
use crate::storage::component::Component;
use crate::storage::pairs::{Relation, Removal};
use crate::storage::resources::Resource;
use crate::type_info::{ShortName, TypeKey};
use crate::types::codec::Codec;
use crate::world::World;
use crate::world::columns::ArchetypeRef;
use crate::world::contents::HeldAs;
use crate::world::declared::DeclaredTypes;
use crate::world::time::Time;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::{TypeId, type_name};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub(super) const NAME_COMPONENT: &str = "ecs::Name";

/// A step that ends every load. Its error is a message for the user.
type AfterLoad = fn(&mut World) -> Result<(), String>;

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
/// [`Name`](crate::Name), [`ChildOf`](crate::ChildOf) (as `child_of`), [`Seed`](crate::Seed) (as `ecs::Seed`),
/// [`Prefabs`](crate::Prefabs) and [`Time`] are built in, and so are a world's [`DeclaredTypes`]. A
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
    /// Names that no declared type may have, beside those of components.
    reserved: Vec<String>,
    after_load: Vec<AfterLoad>,
    /// By name, oldest first.
    pub(super) upgrades: BTreeMap<String, Arc<[Upgrade]>>,
    /// The names whose values a load leaves out.
    pub(super) ignored: Vec<String>,
}

impl Resource for Registry {
    const KEY: TypeKey = TypeKey::new("Registry", "ecs::Registry");
    const TRANSIENT: bool = true;
}

impl Registry {
    /// A registry that lacks even the built-in types.
    pub(super) fn bare(max_scene_bytes: u64) -> Self {
        let (components, resources, relations) =
            (Entries::new("component"), Entries::new("resource"), Entries::new("relation"));
        let (transient, codecs, verdicts, reserved, after_load, upgrades, ignored) = Default::default();
        Self {
            components,
            resources,
            relations,
            transient,
            codecs,
            max_scene_bytes,
            verdicts,
            reserved,
            after_load,
            upgrades,
            ignored,
        }
    }

    /// Names a component. Giving it the same name again does nothing.
    ///
    /// # Panics
    /// If the type has another name or is transient, another component has the name, or the name
    /// starts with `ecs::`.
    #[track_caller]
    pub fn component<T: Component + Serialize + DeserializeOwned>(&mut self, name: &str) -> &mut Self {
        self.add_component(name, const { &Entry::component::<T>() })
    }

    /// For a named component whose `Deserialize` takes a bare text for an object with just this field. A copy that gives
    /// other fields then inherits this one from a prefab's text.
    ///
    /// # Panics
    /// If no component has the name.
    #[track_caller]
    pub fn shorthand(&mut self, name: &str, field: &'static str) -> &mut Self {
        match self.components.position(name) {
            Ok(at) => self.components.sorted[at].shorthand = Some(field),
            Err(fault) => panic!("cannot give a shorthand to the {fault}"),
        }
        self
    }

    /// Names a resource.
    ///
    /// # Panics
    /// As for [`component`](Self::component).
    #[track_caller]
    pub fn resource<R: Resource + Serialize + DeserializeOwned>(&mut self, name: &str) -> &mut Self {
        self.add_resource(name, const { &Entry::resource::<R>() })
    }

    /// Names a resource for which scenes may say more than it holds. A scene's value is loaded as the resource `InScene`,
    /// which an [`after_load`](Self::after_load) step must then take apart. It must also read what an `R` writes.
    ///
    /// # Panics
    /// As for [`component`](Self::component).
    #[track_caller]
    pub fn resource_with_scene_form<R, InScene>(&mut self, name: &str) -> &mut Self
    where
        R: Resource + Serialize + DeserializeOwned,
        InScene: Resource + Serialize + DeserializeOwned,
    {
        self.add_resource(name, const { &Entry::resource_read_as::<R, InScene>() })
    }

    /// Names a relation.
    ///
    /// # Panics
    /// As for [`component`](Self::component).
    #[track_caller]
    pub fn relation<R: Relation + Serialize + DeserializeOwned>(&mut self, name: &str) -> &mut Self {
        self.add_relation(name, const { &Entry::relation::<R>() }).add_codec::<Vec<Removal<R>>>()
    }

    /// Lets saves hold an event or the state of a `Local` in which no macro could find serde's traits, as that of a
    /// generic system.
    pub fn saveable<T: Serialize + DeserializeOwned + Send + 'static>(&mut self) -> &mut Self {
        self.add_codec::<T>().add_codec::<Vec<T>>()
    }

    #[track_caller]
    fn add_component(&mut self, name: &str, entry: &Entry<ComponentCodec>) -> &mut Self {
        self.components.add(name, *entry, &self.transient);
        self.hand_out_upgrades(name)
    }

    #[track_caller]
    fn add_resource(&mut self, name: &str, entry: &Entry<ResourceCodec>) -> &mut Self {
        self.resources.add(name, *entry, &self.transient);
        self.hand_out_upgrades(name)
    }

    #[track_caller]
    fn add_relation(&mut self, name: &str, entry: &Entry<RelationCodec>) -> &mut Self {
        self.relations.add(name, *entry, &self.transient);
        self.hand_out_upgrades(name)
    }

    pub(super) fn add_codec<T: Registered>(&mut self) -> &mut Self {
        self.push_codec(TypeId::of::<T>(), const { Codec::of_registered::<T>() })
    }

    fn push_codec(&mut self, id: TypeId, codec: Codec) -> &mut Self {
        self.codecs.push((id, codec));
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

    /// Keeps scenes from declaring a type of this name, which means something else to the program.
    pub fn reserve_name(&mut self, name: &str) -> &mut Self {
        self.reserved.push(name.to_owned());
        self
    }

    /// Adds a step that runs at the end of every load of a save or a scene, to bring derived data up to date.
    ///
    /// If a step fails, so does the load, with the step's message. A scene's entities are then in the world already.
    pub fn after_load(&mut self, step: fn(&mut World) -> Result<(), String>) -> &mut Self {
        self.after_load.push(step);
        self
    }

    pub(super) fn end_load(&self, world: &mut World) -> Result<(), PersistError> {
        let result = self.after_load.iter().try_for_each(|step| step(world));
        result.map_err(|message| PersistError::new(PersistErrorKind::Invalid, message))
    }

    fn is_saved(&self, id: TypeId) -> bool {
        self.components.has(id) || self.resources.has(id) || self.relations.has(id) || id == TypeId::of::<Time>()
    }

    /// Refuses a name for a declared type that a file could not tell from something else.
    pub(super) fn check_declared_name(&self, name: &str) -> Result<(), String> {
        let owner = self.components.search(name).ok().map(|at| self.components.sorted[at].ty);
        let problem = match owner.filter(|ty| ty.declaration().is_none()) {
            _ if name.starts_with(RESERVED) || self.reserved.iter().any(|it| it == name) => "is built in".to_owned(),
            Some(ty) => format!("belongs to the component `{}`", ty.short_name()),
            None => return Ok(()),
        };
        Err(format!("the name {} {problem}; give the declared type another", quoted(name)))
    }

    /// This registry, with an entry for each of some declared types.
    pub(super) fn with_declared(&self, types: Option<&DeclaredTypes>) -> Result<Cow<'_, Self>, String> {
        let mut registry = Cow::Borrowed(self);
        for ty in types.into_iter().flat_map(DeclaredTypes::iter) {
            self.check_declared_name(ty.name())?;
            registry.to_mut().components.insert(ty.name(), Entry::declared(ty));
        }
        Ok(registry)
    }

    /// This registry, with the types that a world has declared.
    pub(super) fn for_world(&self, world: &World) -> Result<Cow<'_, Self>, PersistError> {
        let registry = self.with_declared(world.get_resource());
        registry.map_err(|message| PersistError::new(PersistErrorKind::Unwritable, message))
    }

    /// The same, unless the world would lose data in a file.
    pub(super) fn covering(&self, world: &World) -> Result<Cow<'_, Self>, PersistError> {
        self.check_upgrades(PersistErrorKind::Unwritable)?;
        let registry = self.for_world(world)?;
        registry.check_covers(world).map(|()| registry)
    }

    /// The registered components of an archetype, by name.
    pub(super) fn columns_of<'a>(&'a self, archetype: ArchetypeRef<'a>) -> Vec<NamedColumn<'a>> {
        self.components.sorted.iter().filter_map(|entry| Some((entry, archetype.view(entry.ty)?))).collect()
    }

    /// The registered sparse components that any entity has, by name.
    pub(super) fn sets_of<'a>(&'a self, world: &'a World) -> Vec<NamedColumn<'a>> {
        self.components.sorted.iter().filter_map(|entry| Some((entry, world.sparse_view(entry.ty)?))).collect()
    }

    /// The registered resources that a world has, by name.
    pub(super) fn resources_of(&self, world: &World) -> impl Iterator<Item = &Named<ResourceCodec>> {
        self.resources.sorted.iter().filter(|entry| world.holds_resource(entry.ty))
    }

    fn check_covers(&self, world: &World) -> Result<(), PersistError> {
        let mut missing = Vec::new();
        for (held_as, ty) in world.held_types().filter(|(_, ty)| !self.transient.contains(&ty.id())) {
            let (what, is_named) = match held_as {
                HeldAs::Component => ("component", self.components.name_of_type(ty).is_some()),
                HeldAs::Resource => ("resource", self.resources.has(ty.id()) || ty.id() == TypeId::of::<Time>()),
                HeldAs::Relation => ("relation", self.relations.has(ty.id())),
            };
            missing.extend((!is_named).then(|| format!("the {what} `{}`", ty.short_name())));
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

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry")
            .field("components", &self.components.names())
            .field("resources", &self.resources.names())
            .field("relations", &self.relations.names())
            .finish_non_exhaustive()
    }
}
