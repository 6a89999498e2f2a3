//! `Res`, `ResMut` and `Local`.

use super::lanes::Lanes;
use super::wrapper::{acts_as_value, reads_as_value};
use crate::param::state::{LocalValue, Memory, Obstacle, Read, SeenVersion, Start, State};
use crate::storage::change::Mut;
use crate::storage::cloning::{Consents, Copies, Facts};
use crate::storage::resources::{Resource, ResourceCell, ResourceId};
use crate::world::World;

/// What happened to a resource since a system last ran.
#[derive(Clone, Copy, Default)]
pub struct News {
    added: bool,
    changed: bool,
}

pub struct ResourceState {
    id: ResourceId,
    seen_version: u64,
    /// That of the resources, when it saw that version.
    epoch: u64,
    /// These three are as of the last `begin`.
    version: u64,
    pub(super) news: News,
    pub(super) is_present: bool,
}

impl ResourceState {
    pub(super) fn new<R: Resource>(world: &mut World) -> Self {
        Self {
            id: world.resource_id::<R>(),
            seen_version: 0,
            epoch: world.resource_cells().epoch,
            version: 0,
            news: News::default(),
            is_present: false,
        }
    }

    #[inline(always)]
    pub(super) fn cell<'w>(&self, world: &'w World) -> &'w ResourceCell {
        world.resource_cells().cell(self.id)
    }
}

impl SeenVersion for ResourceState {
    fn seen(&self, world: &World) -> (u64, bool) {
        let is_restarted = self.epoch != world.resource_cells().epoch;
        (self.seen_version, is_restarted)
    }

    fn resume(&mut self, world: &World, (version, is_restarted): (u64, bool)) {
        if !self.cell(world).facts.is_left_out(world.consents()) {
            self.seen_version = version;
        }
        self.epoch = world.resource_cells().epoch - u64::from(is_restarted);
    }
}

impl State for ResourceState {
    #[inline]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        self.version = start.world.resource_version(self.id);
        let cell = self.cell(start.world);
        // After another schedule's restore it stands as after a load.
        let is_restarted = self.epoch != start.world.resource_cells().epoch;
        let seen = if is_restarted { cell.restored_at } else { self.seen_version };
        self.news = News { changed: is_restarted || self.version > seen, added: cell.added_at > seen };
        self.is_present = cell.is_present();
        if self.is_present { Ok(()) } else { Err(Obstacle::MissingResource(cell.facts.name)) }
    }

    #[inline]
    fn catch_up(&mut self, world: &mut World, read: Read) {
        match read {
            Read::ByRun | Read::Everything => self.seen_version = world.resource_version(self.id),
            Read::ByCondition => self.seen_version = self.version,
            Read::Messages => return,
        }
        self.epoch = world.resource_cells().epoch;
    }

    fn memories(&mut self, visit: &mut dyn FnMut(Memory<'_>)) {
        visit(Memory::Resource(self));
    }
}

macro_rules! resource_wrapper {
    ($Wrapper:ident) => {
        impl<R> $Wrapper<'_, R> {
            /// Whether anything but this system inserted or wrote the resource since this system
            /// last ran. On a first run it is true.
            #[inline(always)]
            pub fn is_changed(&self) -> bool {
                self.news.changed
            }

            /// Whether the resource appeared since this system last ran. On a first run it is true,
            /// unless the resource came from a save.
            #[inline(always)]
            pub fn is_added(&self) -> bool {
                self.news.added
            }
        }
    };
}
resource_wrapper!(Res);
resource_wrapper!(ResMut);

/// Reads a resource. If the world lacks it the tick fails, unless this is in an `Option`.
pub struct Res<'a, R> {
    pub(super) value: &'a R,
    pub(super) news: News,
}

impl<'a, R> Res<'a, R> {
    /// The plain reference.
    #[inline(always)]
    pub fn into_inner(self) -> &'a R {
        self.value
    }
}

reads_as_value!(Res);

/// Writes a resource, which counts as changed once it is written. It makes a loop serial; to sum
/// over threads, use [`Reduce`](crate::Reduce).
pub struct ResMut<'a, R> {
    pub(super) value: Mut<'a, R>,
    pub(super) news: News,
}

impl<'a, R> ResMut<'a, R> {
    /// Writes `value` only if it differs from the present one, and says whether it did.
    #[inline(always)]
    pub fn set_if_neq(&mut self, value: R) -> bool
    where
        R: PartialEq,
    {
        self.value.set_if_neq(value)
    }

    /// Counts the resource as changed without writing it.
    #[inline(always)]
    pub fn set_changed(&mut self) {
        self.value.set_changed();
    }

    /// A reference whose writes do not count as changes.
    #[inline(always)]
    pub fn bypass_change_detection(&mut self) -> &mut R {
        self.value.bypass_change_detection()
    }

    /// The plain reference. The resource counts as changed.
    #[inline(always)]
    pub fn into_inner(self) -> &'a mut R {
        self.value.into_inner()
    }
}

acts_as_value!(ResMut);

/// State that is private to one system and lasts from run to run. It starts as `T::default()`, and
/// makes a loop serial.
pub struct Local<'a, T> {
    pub(super) value: &'a mut T,
}
acts_as_value!(Local);

/// The loop is serial, so there is one lane.
pub struct LocalState<T>(pub(super) Lanes<T>);

impl<T: Send + 'static> State for LocalState<T> {
    fn memories(&mut self, visit: &mut dyn FnMut(Memory<'_>)) {
        visit(Memory::Local(self));
    }
}

impl<T: Send + 'static> LocalValue for LocalState<T> {
    fn facts(&self) -> Facts {
        Facts::of::<T>(false)
    }

    fn new_copies(&self, consents: &Consents) -> Option<Copies> {
        consents.clone_of::<T>(None).map(Copies::new)
    }

    fn capture(&mut self, into: &mut Copies) {
        into.extend(self.0.iter_mut().map(|value| &*value));
    }

    fn swap(&mut self, copies: &mut Copies) {
        self.0.iter_mut().zip(copies.values::<T>()).for_each(|(value, copy)| std::mem::swap(value, copy));
    }
}
