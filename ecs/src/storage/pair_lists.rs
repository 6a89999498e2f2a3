//! One direction of a relation: for each entity, its links in order of insertion.
//!
//! Every pair is a link in its source's list and a twin in its target's, and each knows the other's
//! position. Removing one leaves a gap, so that the order holds; a list closes its gaps once they
//! outnumber its links, which keeps removal at amortised constant time.

use super::Map;
use super::entity::Entity;
use smallvec::SmallVec;

pub(crate) const NO_LIST: u32 = u32::MAX;

/// Longer lists are searched through a map.
const SCAN_LIMIT: usize = 16;

#[derive(Clone)]
pub(crate) struct Link {
    pub(crate) other: Entity,
    /// The position of this pair in the list of `other`.
    pub(crate) twin: u32,
}

#[derive(Default)]
pub(crate) struct List {
    links: SmallVec<[Option<Link>; 1]>,
    /// Only gaps lie before this position.
    first: u32,
    live: u32,
    /// The number of the last cycle search that came by.
    pub(crate) visited: u64,
    positions: Option<Box<Map<Entity, u32>>>,
}

impl List {
    #[inline]
    pub(crate) fn links(&self) -> &[Option<Link>] {
        // With no way to panic, a caller that only counts the links does not pay for this.
        self.links.get(self.first as usize..).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn first_position(&self) -> u32 {
        self.first
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.live as usize
    }

    #[inline]
    pub(crate) fn next_position(&self) -> u32 {
        u32::try_from(self.links.len()).expect("an entity has fewer than 2^31 pairs")
    }

    #[inline]
    pub(crate) fn at(&self, position: u32) -> &Link {
        self.links[position as usize].as_ref().expect("a twin points at a link")
    }

    #[inline]
    pub(crate) fn at_mut(&mut self, position: u32) -> &mut Link {
        self.links[position as usize].as_mut().expect("a twin points at a link")
    }

    /// Constant time if [`index_if_long`](Self::index_if_long) follows every push.
    #[inline]
    pub(crate) fn find(&self, other: Entity) -> Option<u32> {
        match &self.positions {
            Some(positions) => positions.get(&other).copied(),
            None => {
                let is_match = |link: &Option<Link>| link.as_ref().is_some_and(|link| link.other == other);
                self.links.iter().position(is_match).map(|position| position as u32)
            }
        }
    }

    #[inline]
    pub(crate) fn push(&mut self, link: Link) {
        if let Some(positions) = &mut self.positions {
            positions.insert(link.other, self.links.len() as u32);
        }
        self.links.push(Some(link));
        self.live += 1;
    }

    #[inline]
    pub(crate) fn index_if_long(&mut self) {
        if self.links.len() > SCAN_LIMIT && self.positions.is_none() {
            let links = self.links.iter().zip(0..);
            let positions = links.filter_map(|(link, position)| Some((link.as_ref()?.other, position)));
            self.positions = Some(Box::new(positions.collect()));
        }
    }

    #[inline]
    pub(crate) fn take(&mut self, position: u32) -> Link {
        let link = self.links[position as usize].take().expect("a twin points at a link");
        if let Some(positions) = &mut self.positions {
            positions.remove(&link.other);
        }
        self.live -= 1;
        link
    }

    fn close_gaps(&mut self, twins: &mut Lists) {
        self.links.retain(|link| link.is_some());
        self.first = 0;
        for (link, position) in self.links.iter().flatten().zip(0..) {
            twins.get_mut(link.other).expect("a link has a twin").at_mut(link.twin).twin = position;
            if let Some(positions) = &mut self.positions {
                positions.insert(link.other, position);
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Lists {
    /// By entity slot: the list of the live entity there.
    list_of: Vec<u32>,
    /// The entity of each list in use. None of those lists is empty.
    owners: Vec<Entity>,
    /// Those past `owners` are spare, and keep their memory for the next owner.
    lists: Vec<List>,
    /// The lists of dead targets whose pairs were kept.
    of_dead: Map<Entity, u32>,
}

impl Lists {
    /// Reuses the memory.
    pub(crate) fn copy_from(&mut self, other: &Self) {
        let (len, empty) = (self.owners.len().max(other.owners.len()), List::default());
        self.lists.resize_with(self.lists.len().max(len), List::default);
        for (at, list) in self.lists[..len].iter_mut().enumerate() {
            let List { links, first, live, positions, .. } = other.lists.get(at).unwrap_or(&empty);
            list.links.clone_from(links);
            list.positions.clone_from(positions);
            (list.first, list.live) = (*first, *live);
        }
        self.list_of.clone_from(&other.list_of);
        self.owners.clone_from(&other.owners);
        self.of_dead.clone_from(&other.of_dead);
    }

    #[inline]
    pub(crate) fn list_of(&self) -> &[u32] {
        &self.list_of
    }

    /// In no defined order.
    #[inline]
    pub(crate) fn owners(&self) -> &[Entity] {
        &self.owners
    }

    /// The list of the live entity in a slot.
    #[inline(always)]
    pub(crate) fn of_slot(&self, index: u32) -> Option<&List> {
        self.lists.get(*self.list_of.get(index as usize)? as usize)
    }

    #[inline]
    fn number(&self, entity: Entity) -> Option<usize> {
        match self.list_of.get(entity.index() as usize) {
            Some(&number) if self.owners.get(number as usize) == Some(&entity) => Some(number as usize),
            _ if self.of_dead.is_empty() => None,
            _ => self.of_dead.get(&entity).map(|&number| number as usize),
        }
    }

    #[inline]
    pub(crate) fn get(&self, entity: Entity) -> Option<&List> {
        self.number(entity).map(|number| &self.lists[number])
    }

    #[inline]
    pub(crate) fn get_mut(&mut self, entity: Entity) -> Option<&mut List> {
        self.number(entity).map(|number| &mut self.lists[number])
    }

    /// The list of a live entity. The caller pushes to it.
    #[inline]
    pub(crate) fn get_or_add(&mut self, entity: Entity) -> &mut List {
        let number = self.number(entity).unwrap_or_else(|| {
            let (index, number) = (entity.index() as usize, self.owners.len());
            if index >= self.list_of.len() {
                self.list_of.resize(index + 1, NO_LIST);
            }
            if number == self.lists.len() {
                self.lists.push(List::default());
            }
            self.list_of[index] = number as u32;
            self.owners.push(entity);
            number
        });
        &mut self.lists[number]
    }

    /// Keeps the list of an entity that has died, and frees its slot for the next one.
    pub(crate) fn bury(&mut self, entity: Entity) {
        if let Some(number) = self.number(entity) {
            self.list_of[entity.index() as usize] = NO_LIST;
            self.of_dead.insert(entity, number as u32);
        }
    }

    /// Follows a `take` from the entity's list, once the twin is gone too. Says whether the list
    /// has closed its gaps or is gone.
    #[inline]
    pub(crate) fn tidy(&mut self, entity: Entity, twins: &mut Self) -> bool {
        let number = self.number(entity).expect("a link was just taken from this list");
        let list = &mut self.lists[number];
        let too_sparse = list.links.len() > 2 * list.len();
        if list.live == 0 {
            self.release(number);
        } else if too_sparse {
            list.close_gaps(twins);
        } else {
            while list.links[list.first as usize].is_none() {
                list.first += 1;
            }
        }
        too_sparse
    }

    fn release(&mut self, number: usize) {
        let list = &mut self.lists[number];
        if list.links.capacity() > SCAN_LIMIT {
            *list = List::default();
        } else {
            list.links.clear();
            list.first = 0;
        }
        let last = self.owners.len() - 1;
        self.renumber(number, NO_LIST);
        if number != last {
            self.renumber(last, number as u32);
            self.lists.swap(number, last);
        }
        self.owners.swap_remove(number);
    }

    fn renumber(&mut self, from: usize, to: u32) {
        let owner = self.owners[from];
        match self.list_of.get_mut(owner.index() as usize) {
            Some(number) if *number as usize == from => *number = to,
            _ if to == NO_LIST => drop(self.of_dead.remove(&owner)),
            _ => drop(self.of_dead.insert(owner, to)),
        }
    }
}
