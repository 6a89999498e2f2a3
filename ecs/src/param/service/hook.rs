//! `Hook`: what a function gets that hears of a component's coming or going.

use super::commands::{CommandBuffer, Commands, with_commands};
use crate::storage::change::{Mark, Mut};
use crate::storage::component::{Component, ReadGuard};
use crate::storage::entity::Entity;
use crate::storage::resources::Resource;
use crate::world::World;
use crate::world::events::{Event, send};
use crate::world::hooks::{Call, Moment, Reach};
use crate::world::resources::missing;
use std::any::{Any, type_name};
use std::fmt;

impl World {
    /// Calls `hook` for each `T` that an entity gets, once the whole bundle is in, and now for those that are
    /// there. An overwrite by `insert` counts, and a write in place does not.
    ///
    /// It is also called for the values that a load brings or a restore revives, in the order of ids. Then it changes
    /// only what is transient, since the rest already has its effects.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Mass(u32);
    /// # #[derive(Resource)] struct Load(u32);
    /// let mut world = World::new();
    /// world.insert_resource(Load(0));
    /// world.on_insert::<Mass>(|hook, _, mass| hook.resource_mut::<Load>().0 += mass.0);
    /// world.on_discard::<Mass>(|hook, _, mass| hook.resource_mut::<Load>().0 -= mass.0);
    /// let cargo = world.spawn(Mass(3));
    /// world.insert(cargo, Mass(5))?;
    /// assert_eq!(world.resource::<Load>().0, 5);
    /// # Ok::<(), ecs::DeadEntity>(())
    /// ```
    ///
    /// # Panics
    /// An operation panics once it has ended if one of its hooks did, if a command of theirs is refused, or if
    /// they trigger each other without end.
    #[doc(alias = "on_add", alias = "observe")]
    pub fn on_insert<T: Component>(&mut self, hook: impl Fn(&mut Hook<'_>, Entity, &T) + Send + Sync + 'static) {
        self.hook(Moment::Insert, hook);
    }

    /// Calls `hook` for each `T` that is overwritten, removed or despawned, before anything leaves. Dropping the
    /// world does not call it. See [`on_insert`](Self::on_insert).
    #[doc(alias = "on_remove", alias = "on_replace", alias = "on_despawn")]
    pub fn on_discard<T: Component>(&mut self, hook: impl Fn(&mut Hook<'_>, Entity, &T) + Send + Sync + 'static) {
        self.hook(Moment::Discard, hook);
    }

    fn hook<T: Component>(&mut self, moment: Moment, hook: impl Fn(&mut Hook<'_>, Entity, &T) + Send + Sync + 'static) {
        let call: Call = Box::new(move |Reach { entities, tables, resources, logs }, queue, entity| {
            let buffer = (queue as &mut dyn Any).downcast_mut().expect("the queue is the one made below");
            with_commands(buffer, |commands| {
                let mut context = Hook { world: Reach { entities, tables, resources, logs }, commands };
                let value = context.get::<T>(entity).expect("the entity has the component");
                hook(&mut context, entity, &value);
            });
        });
        let component = self.register::<T>();
        self.add_hook(moment, component, call, || Box::new(CommandBuffer::default()));
    }
}

/// The world, as [`on_insert`](World::on_insert) and [`on_discard`](World::on_discard) show it.
pub struct Hook<'w> {
    world: Reach<'w>,
    commands: Commands<'w>,
}

impl<'w> Hook<'w> {
    /// An entity's `T`, if it is alive and has one.
    pub fn get<T: Component>(&self, entity: Entity) -> Option<ReadGuard<'w, T>> {
        let Reach { tables, entities, .. } = self.world;
        let (column, row) = tables.value(entities.locate(entity)?, tables.components.id::<T>())?;
        Some(column.get::<T>(row))
    }

    /// The resource, if the world has it.
    pub fn get_resource<R: Resource>(&self) -> Option<&R> {
        self.world.resources.get()
    }

    /// The resource, if the world has it. It counts as changed once it is written.
    pub fn get_resource_mut<R: Resource>(&mut self) -> Option<Mut<'_, R>> {
        self.world.resources.get_mut().map(|(value, touched)| Mut::new(value, Mark::Resource(touched)))
    }

    /// The resource.
    ///
    /// # Panics
    /// If the world lacks it.
    #[track_caller]
    pub fn resource<R: Resource>(&self) -> &R {
        let Some(resource) = self.get_resource() else { missing(type_name::<R>()) };
        resource
    }

    /// The resource. It counts as changed once it is written.
    ///
    /// # Panics
    /// If the world lacks it.
    #[track_caller]
    pub fn resource_mut<R: Resource>(&mut self) -> Mut<'_, R> {
        let Some(resource) = self.get_resource_mut() else { missing(type_name::<R>()) };
        resource
    }

    /// Sends an event.
    pub fn send_event<E: Event>(&mut self, event: E) {
        send(self.world.logs, event);
    }

    /// Queues changes, which are applied when the operation has ended. If that is itself a hook's command, they
    /// follow the other commands that wait.
    pub fn commands(&mut self) -> Commands<'_> {
        self.commands.reborrow()
    }
}

impl fmt::Debug for Hook<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hook").finish_non_exhaustive()
    }
}
