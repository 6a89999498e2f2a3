//! `Res`, `ResMut` and `Local`.

use super::wrapper::{acts_as_value, reads_as_value};
use crate::param::state::{Obstacle, Read, Setup, Start, State};
use crate::storage::change::Mut;
use crate::storage::resources::{News, Resource, ResourceCell, ResourceId, ResourceSeat};
use crate::world::World;
use crate::world::locals::LocalCell;
use std::sync::Arc;

pub struct ResourceState {
    seat: ResourceSeat,
    /// These two are as of the last `begin`.
    pub(super) news: News,
    pub(super) is_present: bool,
}

impl ResourceState {
    pub(super) fn new<R: Resource>(setup: &mut Setup<'_>) -> Self {
        let id = setup.world.resource_id::<R>();
        Self::of(setup, id)
    }

    fn of(setup: &mut Setup<'_>, id: ResourceId) -> Self {
        Self { seat: setup.world.follow_resource(setup.reader, id), news: News::default(), is_present: false }
    }

    #[inline(always)]
    pub(super) fn cell<'w>(&self, world: &'w World) -> &'w ResourceCell {
        world.resource_cells().cell(self.seat.id)
    }
}

impl State for ResourceState {
    #[inline]
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        self.news = start.world.give_news(self.seat);
        let cell = self.cell(start.world);
        self.is_present = cell.is_present();
        if self.is_present { Ok(()) } else { Err(Obstacle::MissingResource(cell.ty.name())) }
    }

    #[inline]
    fn catch_up(&mut self, world: &mut World, read: Read) {
        if read != Read::Messages {
            world.catch_up_resource(self.seat, read == Read::ByCondition);
        }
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
            /// unless the resource came from a save that does not know this system.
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
/// makes a loop serial. Saves and snapshots hold it, so give `T` serde's traits and `Clone`, or declare it transient.
pub struct Local<'a, T> {
    pub(super) value: &'a mut T,
}
acts_as_value!(Local);

/// The system's reader lends the cell to each run.
pub struct LocalState(pub(super) Arc<LocalCell>);

impl LocalState {
    pub(super) fn new(setup: &mut Setup<'_>, cell: LocalCell) -> Self {
        Self(Arc::clone(setup.reader.locals.push_mut(Arc::new(cell))))
    }
}

impl State for LocalState {
    const IS_INERT: bool = true;
}
