//! What a system remembers from one tick to the next.

use crate::param::state::Memory;
use crate::storage::cloning::Shelf;
use crate::world::World;
use crate::world::image::{Progress, Refusals};

/// All its uses are with one system.
#[derive(Default)]
pub(crate) struct Recollection {
    pub(super) is_bound: bool,
    pub(super) had_turn: bool,
    pub(super) progress: Progress,
    /// The version that it has seen of each resource.
    seen: Vec<(u64, bool)>,
    pub(crate) locals: Shelf,
}

type Memories<'a> = &'a mut dyn FnMut(&mut dyn FnMut(Memory<'_>));

impl Recollection {
    /// Makes places for the `Local`s, and notes those that have none.
    pub(super) fn prepare(&mut self, world: &World, memories: Memories<'_>, refusals: &mut Refusals) {
        let mut places = 0..;
        memories(&mut |memory| {
            if let (Memory::Local(local), Some(at)) = (memory, places.next())
                && self.locals.prepare(at, || local.new_copies(world.consents())).is_none()
                && !local.facts().is_left_out(world.consents())
            {
                refusals.not_cloneable.push(("`Local` of", local.facts().name));
            }
        });
    }

    pub(super) fn capture(&mut self, world: &World, memories: Memories<'_>) {
        let mut places = 0..;
        self.seen.clear();
        memories(&mut |memory| match (memory, places.next().and_then(|at| self.locals.get(at))) {
            (Memory::Resource(resource), _) => self.seen.push(resource.seen(world)),
            (Memory::Local(local), Some(copies)) if !local.facts().is_left_out(world.consents()) => {
                local.capture(copies)
            }
            (Memory::Local(_), _) => {}
        });
    }

    /// The old values of the `Local`s are left among the staged ones.
    pub(super) fn restore(&self, staged: &mut Shelf, world: &World, memories: Memories<'_>) {
        let (mut places, mut seen) = (0.., self.seen.iter());
        memories(&mut |memory| match (memory, places.next().and_then(|at| staged.get(at))) {
            (Memory::Resource(resource), _) => {
                resource.resume(world, *seen.next().expect("it has the same parameters"))
            }
            (Memory::Local(local), Some(copies)) if !local.facts().is_left_out(world.consents()) => local.swap(copies),
            (Memory::Local(_), _) => {}
        });
    }
}
