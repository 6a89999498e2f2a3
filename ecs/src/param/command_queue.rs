//! Deferred changes, packed into one reusable buffer.
//!
//! Each command is a header followed by a closure, both unaligned, so that a steady tick allocates
//! nothing and any alignment fits.

use crate::storage::entity::Entity;
use crate::storage::unwind::HeldPanic;
use crate::world::World;
use crate::world::error::RelateError;
use std::fmt;
use std::mem::MaybeUninit;

/// Why a command was refused. It changed nothing, and the commands after it were applied.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum CommandError {
    /// The relation forbids the pair.
    Relate(RelateError),
    /// A [`Spawned`](crate::Spawned) was used outside the call that made it.
    StaleHandle,
}

impl fmt::Display for CommandError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Relate(error) => error.fmt(f),
            Self::StaleHandle => f.write_str(
                "a `Spawned` handle was used outside the call that made it; keep the real id from `with_id` instead",
            ),
        }
    }
}

impl std::error::Error for CommandError {}

/// What a command works on.
pub struct Applying<'a> {
    pub(super) world: &'a mut World,
    /// The entities of this queue's spawns so far.
    pub(super) spawned: &'a mut Vec<Entity>,
    refused: &'a mut Option<CommandError>,
}

impl Applying<'_> {
    pub(super) fn refuse(&mut self, error: CommandError) {
        self.refused.get_or_insert(error);
    }
}

#[derive(Clone, Copy)]
struct Header {
    /// Takes the closure out of the buffer, and calls it or drops it.
    consume: unsafe fn(*const u8, Option<&mut Applying<'_>>),
    size: usize,
}

/// The closures in it are `Send`, and are reached only through `&mut self`.
#[derive(Default)]
pub struct CommandQueue {
    bytes: Vec<MaybeUninit<u8>>,
    /// The commands before this offset are consumed.
    cursor: usize,
    /// The number of spawns queued, and a stamp that no other filling of any queue shares.
    pub(super) spawns: u32,
    pub(super) stamp: u64,
    spawned: Vec<Entity>,
}

impl CommandQueue {
    #[inline]
    pub(super) fn push<F: FnOnce(&mut Applying<'_>) + Send + 'static>(&mut self, command: F) {
        /// # Safety
        /// `place` holds an `F` that nobody reads again.
        unsafe fn consume<F: FnOnce(&mut Applying<'_>)>(place: *const u8, applying: Option<&mut Applying<'_>>) {
            // SAFETY: passed on to the caller.
            let command = unsafe { place.cast::<F>().read_unaligned() };
            if let Some(applying) = applying {
                command(applying);
            }
        }

        let (start, size) = (self.bytes.len(), size_of::<F>());
        self.bytes.reserve(size_of::<Header>() + size);
        // SAFETY: both writes go to the bytes just reserved, and need no alignment.
        unsafe {
            let header = self.bytes.as_mut_ptr().add(start).cast::<Header>();
            header.write_unaligned(Header { consume: consume::<F>, size });
            header.add(1).cast::<F>().write_unaligned(command);
            self.bytes.set_len(start + size_of::<Header>() + size);
        }
    }

    /// The cursor moves first, so that a command that panics is not met again.
    ///
    /// # Safety
    /// The cursor is before the end.
    #[inline]
    unsafe fn consume_next(&mut self, target: Option<(&mut World, &mut Option<CommandError>)>) {
        let rest = self.bytes[self.cursor..].as_ptr().cast::<Header>();
        let mut applying = target.map(|(world, refused)| Applying { world, spawned: &mut self.spawned, refused });
        // SAFETY: a cursor before the end is at a header, which `push` followed with the closure that
        // its `consume` was made for.
        unsafe {
            let header = rest.read_unaligned();
            self.cursor += size_of::<Header>() + header.size;
            (header.consume)(rest.add(1).cast(), applying.as_mut());
        }
    }

    #[inline]
    pub(super) fn apply(&mut self, world: &mut World, refused: &mut Option<CommandError>) {
        while self.cursor < self.bytes.len() {
            // SAFETY: the loop has just checked the cursor.
            unsafe { self.consume_next(Some((world, refused))) };
        }
        self.reset();
    }

    /// Drops the commands that were not applied.
    pub(super) fn clear(&mut self, panic: &mut HeldPanic) {
        while self.cursor < self.bytes.len() {
            // SAFETY: the loop has just checked the cursor.
            panic.catch(|| unsafe { self.consume_next(None) });
        }
        self.reset();
    }

    #[inline]
    fn reset(&mut self) {
        self.bytes.clear();
        self.spawned.clear();
        (self.cursor, self.spawns) = (0, 0);
    }
}

impl Drop for CommandQueue {
    fn drop(&mut self) {
        let mut panic = HeldPanic::default();
        self.clear(&mut panic);
        panic.resume();
    }
}
