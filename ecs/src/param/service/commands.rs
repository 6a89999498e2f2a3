//! `Commands`: changes to the world that wait until no loop is running.

use super::buffers::Buffers;
use super::lend::lend;
use super::outlet::{Drain, Outlet, Sink, Slots, WorkerSlots};
use crate::param::hoist::Unique;
use crate::param::site::{Call, Loop, Site};
use crate::param::state::{Chore, Setup, State};
use crate::param::steps::{Param, Sealed, same_for_all_lanes, stores_back};
use crate::rules::term::Term;
use crate::storage::entity::Entity;
use crate::storage::pairs::{OnTargetDespawn, Relation};
use crate::storage::queue::{Queue, Subject};
use crate::storage::resources::Resource;
use crate::storage::trim::Peak;
use crate::unwind::HeldPanic;
use crate::world::World;
use crate::world::bundle::{Bundle, Check};
use crate::world::error::{CommandError, CommandFailure, RelateErrorKind};
use crate::world::events::Event;
use crate::world::hooks::Deferred;
use crate::world::relations::ChildOf;
use sealed::{Pending, Resolve};
use std::fmt;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Queues changes to the world.
///
/// They are applied in order at the end of the stage, after each fixed step, and before a system
/// that takes `&World` or `&mut World`. A command on a dead entity is skipped.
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
    outlet: &'a mut Outlet<CommandBuffer>,
    spawns: &'a mut Spawns,
}

/// The spawns of one call. Whether other calls share its buffer depends on the threads, so their handles are refused.
pub struct Spawns {
    /// A number that no other row of any run has.
    stamp: u64,
    /// The earlier ones belong to other pairs of the same source.
    own: Range<u32>,
}

/// An entity that [`Commands::spawn`] will create.
///
/// It has no id yet, since ids from a shared counter would depend on thread timing. Other commands
/// of the same call accept it as an entity, and [`Commands::with_id`] gives the id. Using it in a
/// later call fails the tick.
pub type Spawned = sealed::Spawned<sealed::UseCommandsWithId>;

// The bound never holds, so this only words the error, and hides no `id` of the user's own trait.
impl<Advice> sealed::Spawned<Advice>
where
    Self: sealed::HasId,
{
    #[doc(hidden)]
    pub fn id(self) -> Entity {
        unreachable!()
    }
}

/// What a command accepts as an entity: an [`Entity`] or a [`Spawned`].
pub trait CommandTarget: CommandTargets<Ids = Entity> {}

impl CommandTarget for Entity {}
impl CommandTarget for Spawned {}

/// What [`Commands::with_id`] accepts: a [`CommandTarget`], or an array of them.
pub trait CommandTargets: Resolve {}

impl<T: Resolve> CommandTargets for T {}

mod sealed {
    use super::Spawns;
    use crate::storage::entity::Entity;

    /// A type mismatch shows nothing but the type's name, so the advice is part of that.
    #[derive(Clone, Copy)]
    pub struct Spawned<Advice> {
        pub(super) stamp: u64,
        pub(super) nth: u32,
        pub(super) _advice: Advice,
    }

    #[derive(Clone, Copy)]
    pub struct UseCommandsWithId;

    #[diagnostic::on_unimplemented(
        message = "an entity has no id until its `spawn` command is applied",
        label = "no id yet",
        note = "remove `.id()`: `insert`, `relate` and the other commands accept what `spawn` returns",
        note = "to store the `Entity`, call `commands.with_id(spawned, |world, entity| ..)`"
    )]
    pub trait HasId {}

    pub trait Resolve: Copy + Send + 'static {
        type Ids;
        /// What a command that is queued now has to keep, or `None` if it is stale.
        fn pin(self, spawns: &Spawns) -> Option<Self>;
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

    #[inline(always)]
    fn pin(self, _: &Spawns) -> Option<Self> {
        Some(self)
    }

    #[inline]
    fn resolve(self, _: Pending<'_>) -> Self {
        self
    }
}

impl Resolve for Spawned {
    type Ids = Entity;

    /// From here on, `nth` counts back from the latest spawn.
    #[inline(always)]
    fn pin(self, spawns: &Spawns) -> Option<Self> {
        (self.stamp == spawns.stamp && spawns.own.contains(&self.nth)).then(|| Self {
            stamp: 0,
            nth: spawns.own.end - self.nth,
            ..self
        })
    }

    #[inline]
    fn resolve(self, spawned: Pending<'_>) -> Entity {
        spawned.0[spawned.0.len() - self.nth as usize]
    }

    fn is_new(self) -> bool {
        true
    }
}

impl<T: CommandTarget, const N: usize> Resolve for [T; N] {
    type Ids = [Entity; N];

    #[inline]
    fn pin(mut self, spawns: &Spawns) -> Option<Self> {
        self.iter_mut().try_for_each(|target| target.pin(spawns).map(|pinned| *target = pinned))?;
        Some(self)
    }

    fn resolve(self, spawned: Pending<'_>) -> [Entity; N] {
        self.map(|target| target.resolve(spawned))
    }
}

impl Commands<'_> {
    #[inline(always)]
    fn push(&mut self, command: impl FnOnce(&mut Applying<'_>) + Send + 'static) {
        self.outlet.send_closure(
            #[inline(always)]
            |buffer| buffer.queue.push(command),
        );
    }

    /// Queues a command with what it keeps of its entities, unless one of them is stale.
    #[inline(always)]
    fn push_for<T: Send + 'static>(
        &mut self,
        pinned: Option<T>,
        command: impl FnOnce(&mut Applying<'_>, T) + Send + 'static,
    ) {
        match pinned {
            Some(pinned) => self.push(|applying| command(applying, pinned)),
            None => self.push(refuse_stale_handle),
        }
    }

    /// Creates an entity.
    #[inline(always)]
    #[doc(alias = "spawn_empty")]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Spawned {
        let () = Check::<B>::BUNDLE;
        self.spawn_with(|world| world.spawn(bundle))
    }

    #[inline(always)]
    pub(crate) fn spawn_with(&mut self, spawn: impl FnOnce(&mut World) -> Entity + Send + 'static) -> Spawned {
        let nth = self.spawns.own.end;
        self.spawns.own.end = nth.checked_add(1).expect("more spawns than a world has ids");
        self.push(|applying| applying.spawned.push(spawn(applying.world)));
        Spawned { stamp: self.spawns.stamp, nth, _advice: sealed::UseCommandsWithId }
    }

    /// Creates a child of `parent`. If that is dead by then, the child dies too.
    #[inline(always)]
    #[doc(alias = "with_child", alias = "with_children")]
    pub fn spawn_child<B: Bundle>(&mut self, parent: impl CommandTarget, bundle: B) -> Spawned {
        let child = self.spawn(bundle);
        self.relate(child, parent, ChildOf);
        child
    }

    /// Creates an entity for each bundle. The iterator runs when the command is applied.
    pub fn spawn_batch<I: IntoIterator<Item: Bundle> + Send + 'static>(&mut self, bundles: I) {
        let () = Check::<I::Item>::BUNDLE;
        self.queue(|world| _ = world.spawn_batch(bundles));
    }

    /// Destroys an entity.
    #[inline(always)]
    pub fn despawn(&mut self, entity: impl CommandTarget) {
        self.with_id(entity, |world, entity| _ = world.despawn(entity));
    }

    /// Gives an entity components, or overwrites them.
    #[inline(always)]
    pub fn insert<B: Bundle>(&mut self, entity: impl CommandTarget, bundle: B) {
        let () = Check::<B>::BUNDLE;
        self.with_id(entity, |world, entity| _ = world.insert(entity, bundle));
    }

    /// Takes a component from an entity, or each of a bundle, as far as it has them.
    #[inline(always)]
    pub fn remove<B: Bundle>(&mut self, entity: impl CommandTarget) {
        self.with_id(entity, |world, entity| world.remove_each::<B>(entity));
    }

    /// Pairs two entities. If the relation forbids the pair, the tick finishes and returns the error.
    /// A claim on a `one_to_one` target that another has made first is skipped.
    ///
    /// If the target is dead by then and the relation cascades, a source that this call spawned dies too.
    #[inline(always)]
    pub fn relate<R: Relation>(&mut self, source: impl CommandTarget, target: impl CommandTarget, payload: R) {
        self.push_for(source.pin(self.spawns).zip(target.pin(self.spawns)), move |applying, (source, target)| {
            let spawned = Pending(applying.spawned);
            let Err(error) = applying.world.relate(source.resolve(spawned), target.resolve(spawned), payload) else {
                return;
            };
            match error.kind {
                RelateErrorKind::DeadTarget if source.is_new() && R::ON_TARGET_DESPAWN == OnTargetDespawn::Cascade => {
                    _ = applying.world.despawn(error.source);
                }
                RelateErrorKind::DeadSource | RelateErrorKind::DeadTarget | RelateErrorKind::TargetTaken => {}
                _ => applying.refuse(CommandError::Relate(error)),
            }
        });
    }

    /// Removes a pair, if it exists.
    #[inline(always)]
    pub fn unrelate<R: Relation>(&mut self, source: impl CommandTarget, target: impl CommandTarget) {
        self.push_for(source.pin(self.spawns).zip(target.pin(self.spawns)), move |applying, (source, target)| {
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

    /// Sends an event when the commands are applied. An [`EventWriter`](crate::EventWriter) sends it sooner.
    #[inline(always)]
    pub fn send_event<E: Event>(&mut self, event: E) {
        self.queue(|world| world.send_event(event));
    }

    /// Runs any code on the world, in its turn among the commands.
    #[inline(always)]
    pub fn queue(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.push(|applying| command(applying.world));
    }

    /// The same for code whose error fails the tick.
    pub(crate) fn queue_fallible(
        &mut self,
        command: impl FnOnce(&mut World) -> Result<(), CommandFailure> + Send + 'static,
    ) {
        self.push(|applying| {
            if let Err(failure) = command(applying.world) {
                applying.refused.get_or_insert(failure);
            }
        });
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
    #[inline(always)]
    pub fn with_id<T: CommandTargets>(
        &mut self,
        targets: T,
        command: impl FnOnce(&mut World, T::Ids) + Send + 'static,
    ) {
        self.push_for(targets.pin(self.spawns), move |applying, targets| {
            command(applying.world, targets.resolve(Pending(applying.spawned)));
        });
    }

    /// A shorter-lived `Commands` for the same call, to pass to a function.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Commands<'_> {
        Commands { outlet: self.outlet, spawns: self.spawns }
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

/// What a command works on.
pub struct Applying<'a> {
    world: &'a mut World,
    /// The entities of this buffer's spawns so far.
    spawned: &'a mut Vec<Entity>,
    refused: &'a mut Option<CommandFailure>,
}

impl Applying<'_> {
    fn refuse(&mut self, error: CommandError) {
        self.refused.get_or_insert(CommandFailure::Refused(error));
    }
}

/// A closure in its place would be compiled again for each command that may be refused.
fn refuse_stale_handle(applying: &mut Applying<'_>) {
    applying.refuse(CommandError::StaleHandle);
}

#[derive(Default)]
pub struct CommandBuffer {
    queue: Queue<Self>,
    /// Taken from the process's counter, and not yet given to a row.
    stamps: Range<u64>,
    /// Keeps the world from being saved, from the end of the run until the last command is applied.
    waiting: Option<Arc<()>>,
}

impl Subject for CommandBuffer {
    type Of<'a> = Applying<'a>;
}

impl Sink for CommandBuffer {
    const TAKES_CLOSURES: bool = true;
    type Item = std::convert::Infallible;

    fn accept(&mut self, item: Self::Item) {
        match item {}
    }
}

impl CommandBuffer {
    /// The first of a stamp for each row of a span.
    #[inline]
    pub(super) fn take_stamps(&mut self, rows: usize) -> u64 {
        const BATCH: u64 = 1 << 20;
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let count = rows.max(1) as u64;
        if self.stamps.end - self.stamps.start < count {
            let first = NEXT.fetch_add(BATCH, Relaxed);
            self.stamps = first..first + BATCH;
        }
        self.stamps.start += count;
        self.stamps.start - count
    }
}

impl Deferred for CommandBuffer {
    fn size(&self) -> usize {
        self.queue.size()
    }

    fn apply(&mut self, world: &mut World) {
        let (mut refused, waiting) = (None, world.note_waiting_commands());
        self.queue.apply(&mut Applying { world, spawned: &mut Vec::new(), refused: &mut refused }, || drop(waiting));
        if let Some(error) = refused {
            panic!("a command of a hook was refused: {error}");
        }
    }
}

pub struct CommandState {
    buffers: Buffers<CommandBuffer>,
    slots: WorkerSlots,
    /// Scratch space.
    spawned: Vec<Entity>,
    peak: Peak,
}

impl CommandState {
    fn new(has_vector_loop: bool) -> Self {
        Self {
            buffers: Buffers::one(),
            slots: WorkerSlots::new(has_vector_loop),
            spawned: Vec::new(),
            peak: Peak::default(),
        }
    }
}

impl State for CommandState {
    const HAS_CHORES: bool = true;

    fn publish(&mut self, world: &mut World) {
        let filled = self.buffers.in_use().filter(|buffer| buffer.queue.size() > 0);
        filled.last().into_iter().for_each(|buffer| buffer.waiting = Some(world.note_waiting_commands()));
    }

    #[inline]
    fn attend(&mut self, chore: &mut Chore<'_>) {
        match chore {
            Chore::Apply { world, refused } => self.apply(world, refused),
            _ => self.tend_buffers(chore),
        }
    }
}

impl CommandState {
    fn apply(&mut self, world: &mut World, refused: &mut Option<CommandFailure>) {
        self.buffers.hand_over(|buffer| {
            buffer.queue.apply(&mut Applying { world, spawned: &mut self.spawned, refused }, || buffer.waiting = None);
            self.peak.note(self.spawned.len());
            self.spawned.clear();
        });
    }

    fn tend_buffers(&mut self, chore: &Chore<'_>) {
        match *chore {
            Chore::Widen { segments, workers } => {
                self.buffers.widen(segments);
                self.slots.widen(workers);
            }
            Chore::Abort => {
                let mut ignored = HeldPanic::default();
                self.buffers.hand_over(|buffer| {
                    buffer.waiting = None;
                    buffer.queue.clear(&mut ignored);
                });
            }
            Chore::Trim => {
                self.buffers.iter_mut().for_each(|buffer| buffer.queue.trim());
                self.peak.trim(&mut self.spawned);
            }
            _ => {}
        }
    }
}

lend! {
    // SAFETY: a call writes only its segment's buffer and its worker's slots.
    unsafe impl [] Commands<'static> => Commands<'a>, Term::Commands;
    init |setup| -> CommandState { CommandState::new(setup.has_vector_loop) }
    open |state, site| -> (Unique<CommandBuffer>, Option<Unique<Slots>>) {
        (Unique(state.buffers.pointer(site.thread.segment)), state.slots.pointer(site.thread.worker, site.within).map(Unique))
    }
    /// The drain, and the stamp of the span's first row.
    type Context = (Drain<CommandBuffer>, u64);
    type Held = (Outlet<CommandBuffer>, Spawns);
    stores_back!(0);

    #[inline(always)]
    unsafe fn context(state: &CommandState, site: &Site<'_>) -> Self::Context {
        // SAFETY: no other thread has this segment or this worker, and no call has begun.
        unsafe {
            let (Unique(mut buffer), slots) = Self::open(state, site);
            (Drain::new(buffer, slots.map(|slots| slots.0), site.rows.count), buffer.as_mut().take_stamps(site.rows.count))
        }
    }

    #[inline(always)]
    unsafe fn hold((buffer, slots): Self::Base, (drain, stamp): &mut Self::Context, call: Call) -> Self::Held {
        // SAFETY: no other thread has this segment or this worker, and the context drains them.
        (unsafe { Outlet::new(buffer.0, slots.map(|slots| slots.0), drain, call) }, Spawns { stamp: *stamp + call.nth as u64, own: 0..0 })
    }

    #[inline(always)]
    unsafe fn item((outlet, spawns): &mut Self::Held, _: Call) -> Commands<'_> {
        spawns.own.start = spawns.own.end;
        Commands { outlet, spawns }
    }
}

/// Lends a buffer to one call outside any system.
pub(super) fn with_commands(buffer: &mut CommandBuffer, call: impl FnOnce(Commands<'_>)) {
    let mut spawns = Spawns { stamp: buffer.take_stamps(1), own: 0..0 };
    let buffer = NonNull::from(buffer);
    // SAFETY: the buffer is borrowed mutably until both have dropped, and a plain loop needs no slots.
    let mut drain = unsafe { Drain::new(buffer, None, 1) };
    // SAFETY: the buffer is borrowed mutably until both have dropped, and the drain outlives the outlet.
    let mut outlet =
        unsafe { Outlet::new(buffer, None, &mut drain, Call { within: Loop::Plain, offset: 0, nth: 0, ends: None }) };
    call(Commands { outlet: &mut outlet, spawns: &mut spawns });
}
