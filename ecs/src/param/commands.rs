//! `Commands`: changes to the world that wait until no loop is running.

use super::command_queue::{Applying, CommandError, CommandQueue};
use super::hoist::WriteOne;
use super::lanes::Lanes;
use super::site::Site;
use super::{Param, Sealed, base_is_slot, no_context};
use crate::access::Term;
use crate::check::standalone::Check;
use crate::storage::component::Component;
use crate::storage::entity::Entity;
use crate::storage::pairs::{OnTargetDespawn, Relation};
use crate::storage::resources::Resource;
use crate::storage::unwind::HeldPanic;
use crate::world::World;
use crate::world::bundle::Bundle;
use crate::world::error::RelateErrorKind;
use crate::world::readers::Reader;
use sealed::{Pending, Resolve};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Queues changes to the world.
///
/// They are applied in order at the end of the stage, after each fixed step, and before a system
/// that takes `&mut World`. A command on a dead entity is skipped.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Gun { loaded: bool }
/// # #[derive(Component)] struct Bullet;
/// #[system]
/// fn fire(shooter: Entity, gun: &Gun, mut commands: Commands) {
///     if gun.loaded {
///         let bullet = commands.spawn(Bullet);
///         commands.relate(bullet, shooter, ChildOf);
///     }
/// }
/// ```
pub struct Commands<'a> {
    queue: &'a mut CommandQueue,
    /// Earlier spawns in the queue belong to other calls. Whether those share this queue depends on
    /// the threads, so their handles are refused.
    first_spawn: u32,
}

/// An entity that [`Commands::spawn`] will create.
///
/// It has no id yet, since ids from a shared counter would depend on thread timing. Other commands
/// of the same call accept it as an entity, and [`Commands::with_id`] gives the id. Using it in a
/// later call fails the tick.
#[derive(Clone, Copy)]
pub struct Spawned {
    stamp: u64,
    nth: u32,
}

/// What a command accepts as an entity: an [`Entity`] or a [`Spawned`].
pub trait CommandTarget: CommandTargets<Ids = Entity> {}

impl CommandTarget for Entity {}
impl CommandTarget for Spawned {}

/// What [`Commands::with_id`] accepts: a [`CommandTarget`], or an array of them.
pub trait CommandTargets: Resolve {}

impl<T: Resolve> CommandTargets for T {}

mod sealed {
    use super::Commands;
    use crate::storage::entity::Entity;

    pub trait Resolve: Copy + Send + 'static {
        type Ids;
        fn is_valid(self, commands: &Commands<'_>) -> bool;
        fn resolve(self, spawned: Pending<'_>) -> Self::Ids;

        /// Whether these commands create it.
        fn is_new(self) -> bool {
            false
        }
    }

    #[derive(Clone, Copy)]
    pub struct Pending<'a>(pub(super) &'a [Entity]);
}

impl Resolve for Entity {
    type Ids = Self;

    #[inline]
    fn is_valid(self, _: &Commands<'_>) -> bool {
        true
    }

    #[inline]
    fn resolve(self, _: Pending<'_>) -> Self {
        self
    }
}

impl Resolve for Spawned {
    type Ids = Entity;

    #[inline]
    fn is_valid(self, commands: &Commands<'_>) -> bool {
        self.stamp == commands.queue.stamp && (commands.first_spawn..commands.queue.spawns).contains(&self.nth)
    }

    #[inline]
    fn resolve(self, spawned: Pending<'_>) -> Entity {
        spawned.0[self.nth as usize]
    }

    fn is_new(self) -> bool {
        true
    }
}

impl<T: CommandTarget, const N: usize> Resolve for [T; N] {
    type Ids = [Entity; N];

    fn is_valid(self, commands: &Commands<'_>) -> bool {
        self.iter().all(|target| target.is_valid(commands))
    }

    fn resolve(self, spawned: Pending<'_>) -> [Entity; N] {
        self.map(|target| target.resolve(spawned))
    }
}

impl Commands<'_> {
    #[inline]
    fn push_if(&mut self, valid: bool, command: impl FnOnce(&mut Applying<'_>) + Send + 'static) {
        if valid {
            self.queue.push(command);
        } else {
            self.queue.push(|applying| applying.refuse(CommandError::StaleHandle));
        }
    }

    /// Creates an entity.
    #[inline]
    #[doc(alias = "spawn_empty")]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Spawned {
        static NEXT_STAMP: AtomicU64 = AtomicU64::new(1);
        let () = Check::<B>::BUNDLE;
        let nth = self.queue.spawns;
        if nth == 0 {
            self.queue.stamp = NEXT_STAMP.fetch_add(1, Relaxed);
        }
        self.queue.spawns = nth.checked_add(1).expect("more spawns than a world has ids");
        self.queue.push(|applying| applying.spawned.push(applying.world.spawn(bundle)));
        Spawned { stamp: self.queue.stamp, nth }
    }

    /// Creates an entity for each bundle. The iterator runs when the command is applied.
    pub fn spawn_batch<I: IntoIterator<Item: Bundle> + Send + 'static>(&mut self, bundles: I) {
        let () = Check::<I::Item>::BUNDLE;
        self.queue(|world| _ = world.spawn_batch(bundles));
    }

    /// Destroys an entity.
    #[inline]
    pub fn despawn(&mut self, entity: impl CommandTarget) {
        self.with_id(entity, |world, entity| _ = world.despawn(entity));
    }

    /// Gives an entity components, or overwrites them.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, entity: impl CommandTarget, bundle: B) {
        let () = Check::<B>::BUNDLE;
        self.with_id(entity, |world, entity| _ = world.insert(entity, bundle));
    }

    /// Takes a component from an entity, if it has one.
    #[inline]
    pub fn remove<T: Component>(&mut self, entity: impl CommandTarget) {
        self.with_id(entity, |world, entity| drop(world.remove::<T>(entity)));
    }

    /// Pairs two entities. If the relation forbids the pair, the tick finishes and returns the error.
    ///
    /// If the target is dead by then and the relation cascades, a source that this call spawned dies too.
    #[inline]
    pub fn relate<R: Relation>(&mut self, source: impl CommandTarget, target: impl CommandTarget, payload: R) {
        self.push_if(source.is_valid(self) && target.is_valid(self), move |applying| {
            let spawned = Pending(applying.spawned);
            let Err(error) = applying.world.relate(source.resolve(spawned), target.resolve(spawned), payload) else {
                return;
            };
            match error.kind {
                RelateErrorKind::DeadTarget if source.is_new() && R::ON_TARGET_DESPAWN == OnTargetDespawn::Cascade => {
                    _ = applying.world.despawn(error.source);
                }
                RelateErrorKind::DeadSource | RelateErrorKind::DeadTarget => {}
                _ => applying.refuse(CommandError::Relate(error)),
            }
        });
    }

    /// Removes a pair, if it exists.
    #[inline]
    pub fn unrelate<R: Relation>(&mut self, source: impl CommandTarget, target: impl CommandTarget) {
        self.push_if(source.is_valid(self) && target.is_valid(self), move |applying| {
            let spawned = Pending(applying.spawned);
            applying.world.unrelate::<R>(source.resolve(spawned), target.resolve(spawned));
        });
    }

    /// Stores a resource.
    pub fn insert_resource<R: Resource>(&mut self, resource: R) {
        self.queue(|world| world.insert_resource(resource));
    }

    /// Stores `R::default()`, unless the world has an `R` by then.
    pub fn init_resource<R: Resource + Default>(&mut self) {
        self.queue(World::init_resource::<R>);
    }

    /// Drops a resource.
    pub fn remove_resource<R: Resource>(&mut self) {
        self.queue(|world| drop(world.remove_resource::<R>()));
    }

    /// Runs any code on the world, in its turn among the commands.
    #[inline]
    pub fn queue(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.queue.push(|applying| command(applying.world));
    }

    /// Runs code with the real id of a [`Spawned`], or the ids of an array of them.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// #[derive(Resource)]
    /// struct Player(Entity);
    ///
    /// #[exclusive]
    /// fn setup(mut commands: Commands) {
    ///     let player = commands.spawn(());
    ///     commands.with_id(player, |world, id| world.insert_resource(Player(id)));
    /// }
    /// ```
    #[inline]
    pub fn with_id<T: CommandTargets>(
        &mut self,
        targets: T,
        command: impl FnOnce(&mut World, T::Ids) + Send + 'static,
    ) {
        self.push_if(targets.is_valid(self), move |applying| {
            command(applying.world, targets.resolve(Pending(applying.spawned)));
        });
    }

    /// A shorter-lived `Commands` for the same queue, to pass to a function.
    #[inline]
    pub fn reborrow(&mut self) -> Commands<'_> {
        Commands { queue: self.queue, first_spawn: self.first_spawn }
    }
}

impl fmt::Debug for Commands<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").finish_non_exhaustive()
    }
}

impl fmt::Debug for Spawned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spawned").finish_non_exhaustive()
    }
}

impl Sealed for Commands<'static> {}
impl Param for Commands<'static> {
    const TERM: Term = Term::Commands;
    type State = Lanes<CommandQueue>;
    type Base = WriteOne<CommandQueue>;
    type Item<'a> = Commands<'a>;
    no_context!();
    base_is_slot!();

    fn init(_: &mut World, _: &mut Reader) -> Self::State {
        Lanes::one()
    }

    fn widen(queues: &mut Self::State, lanes: usize) {
        queues.widen(lanes);
    }

    fn apply(queues: &mut Self::State, world: &mut World, refused: &mut Option<CommandError>) {
        queues.iter_mut().for_each(|queue| queue.apply(world, refused));
    }

    fn abort(queues: &mut Self::State) {
        let mut ignored = HeldPanic::default();
        queues.iter_mut().for_each(|queue| queue.clear(&mut ignored));
    }

    #[inline(always)]
    unsafe fn open(queues: &Self::State, site: &Site) -> Self::Base {
        WriteOne(queues.pointer(site.lane))
    }

    #[inline(always)]
    unsafe fn item(queue: &mut Self::Slot) -> Commands<'_> {
        // SAFETY: no other thread has this lane.
        let queue = unsafe { queue.0.as_mut() };
        Commands { first_spawn: queue.spawns, queue }
    }
}
