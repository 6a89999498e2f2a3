//! Orders the sources of a pair loop so that each follows its targets.
//!
//! The sources are taken in their usual order, and
//! one whose targets are still waiting lets them go first.

use super::plan::{Plan, Selection};
use crate::storage::entity::Location;
use crate::storage::pair_lists::Lists;
use crate::world::World;
use crate::world::readers::Reader;

#[derive(Default)]
pub(super) struct ParentsFirst {
    /// By entity slot. All false between runs.
    waiting: Vec<bool>,
    sources: Vec<u32>,
    /// Each source on the way up, with the number of its links already looked at.
    path: Vec<(u32, usize)>,
    order: Vec<Location>,
    /// The sources in their usual order.
    unsorted: Plan,
}

impl ParentsFirst {
    pub(super) fn new() -> Self {
        Self::default()
    }

    /// Writes to `sorted` the sources that the selection finds. `targets` has a list for each source.
    pub(super) fn plan(
        &mut self,
        world: &World,
        reader: &Reader,
        selection: &mut Selection,
        targets: &Lists,
        sorted: &mut Plan,
    ) {
        let Self { waiting, sources, path, order, unsorted } = self;
        selection.plan(world, reader, Some(targets), unsorted);
        waiting.resize(targets.list_of().len(), false);
        sources.clear();
        order.clear();
        unsorted.for_each_row(|location| {
            let index = world.tables()[location.archetype].indices()[location.row as usize];
            if targets.has_list(index) {
                waiting[index as usize] = true;
                sources.push(index);
            }
        });
        for &source in sources.iter() {
            if !std::mem::take(&mut waiting[source as usize]) {
                continue;
            }
            let mut current = Some((source, 0));
            while let Some((index, seen)) = current {
                let links = targets.of_slot(index).map_or(&[][..], |list| &list.links()[seen..]);
                let parent = links.iter().zip(seen + 1..).find_map(|(link, seen)| {
                    let target = link.as_ref()?.other;
                    (*waiting.get(target.index() as usize)? && world.contains(target)).then_some((target.index(), seen))
                });
                current = if let Some((parent, seen)) = parent {
                    waiting[parent as usize] = false;
                    path.push((index, seen));
                    Some((parent, 0))
                } else {
                    order.push(world.entity_slots().slots[index as usize].location);
                    path.pop()
                };
            }
        }
        sorted.clear();
        sorted.push_rows(order);
    }
}
