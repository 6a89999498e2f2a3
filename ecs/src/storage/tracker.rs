//! Which rows of one component each reader has yet to see, at a cost that does not grow with the readers.
//!
//! Marks lie in layers, from old to new. Writers mark only the last, the open one. A reader's position is
//! the first layer that it has not seen. A layer is sealed when a reader needs a position after it, and
//! is poured into the one before when its last reader moves on. So readers that keep pace share one layer.
//!
//! A load or a restore may leave a reader with rows to see that no other has. Those lie in a layer of its own, until
//! its next run.

use super::archetype::Archetype;
use super::dirty::{DirtyRows, Marked, Watch};
use super::ids::{ArchetypeId, ComponentId};
use slab::Slab;
use std::sync::Arc;

/// Where every column keeps the open layer among its marks.
pub(crate) const OPEN: usize = 0;

#[derive(Clone, Copy, Default)]
pub(crate) struct Layer {
    /// Grows with each layer.
    number: u64,
    /// Its place among the marks of every column.
    pub(crate) place: usize,
    /// The positions and bookmarks that name it. Above 0 if it is sealed.
    waiting: usize,
}

#[derive(Default)]
struct Seat {
    /// `None` before a reader's first run, when it has seen no row at all.
    position: Option<u64>,
    /// What is marked from here on is no part of the run that has begun.
    bookmark: Option<u64>,
    /// The place of its own layer.
    own: Option<usize>,
}

/// The layers that a reader has to see.
#[derive(Clone, Copy, Default)]
pub(crate) struct UnseenLayers<'a> {
    pub(crate) sealed: &'a [Layer],
    pub(crate) open: bool,
    /// The place of its own.
    pub(crate) own: Option<usize>,
}

/// Which of a reader's unseen marks are meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Marks {
    /// Those of the run that has begun.
    ForRun,
    All,
    /// Those that will be left once the run that has begun counts as done.
    #[cfg(feature = "serde")]
    AfterRun,
    /// Those of its own layer.
    Own,
}

/// Every column of the tracked component.
pub(super) struct Columns<'a> {
    pub(super) archetypes: &'a mut [Archetype],
    pub(super) holders: &'a [ArchetypeId],
    pub(super) component: ComponentId,
    pub(super) watch: Watch,
}

#[derive(Default)]
pub(crate) struct Tracker {
    /// By place. Empty while there is no reader.
    lists: Vec<Arc<Marked>>,
    sealed: Vec<Layer>,
    open: Layer,
    vacant_places: Vec<usize>,
    seats: Slab<Seat>,
}

impl Tracker {
    #[inline(always)]
    pub(crate) fn has_readers(&self) -> bool {
        !self.lists.is_empty()
    }

    /// Whether every write since the last call has left a mark. Only the component's one index may ask.
    pub(crate) fn had_every_write(&self) -> bool {
        self.lists[OPEN].had_every_write()
    }

    /// The marks of a new column.
    pub(super) fn marks_for(&self, archetype: ArchetypeId) -> Vec<DirtyRows> {
        self.lists.iter().map(|list| DirtyRows::new(list, archetype, 0)).collect()
    }

    /// `None` if the reader has seen no row.
    #[inline]
    pub(crate) fn unseen(&self, seat: usize, which: Marks) -> Option<UnseenLayers<'_>> {
        let Seat { position, bookmark, own } = self.seats[seat];
        let index = |number: u64| self.sealed.partition_point(|layer| layer.number < number);
        let end = bookmark.map_or(self.sealed.len(), index);
        Some(match which {
            Marks::ForRun => {
                UnseenLayers { sealed: &self.sealed[index(position?)..end], open: bookmark.is_none(), own }
            }
            Marks::All => UnseenLayers { sealed: &self.sealed[index(position?)..], open: true, own },
            #[cfg(feature = "serde")]
            Marks::AfterRun => UnseenLayers { sealed: &self.sealed[end..], open: bookmark.is_some(), own: None },
            Marks::Own => UnseenLayers { own, ..UnseenLayers::default() },
        })
    }

    /// Appends the archetypes in which a reader may have a row to see. False if that can be any.
    pub(crate) fn list_marked(&self, seat: usize, into: &mut Vec<ArchetypeId>) -> bool {
        let Some(UnseenLayers { sealed, open, own }) = self.unseen(seat, Marks::ForRun) else { return false };
        let places = sealed.iter().map(|layer| layer.place).chain(open.then_some(OPEN)).chain(own);
        let lists = places.map(|place| &self.lists[place]);
        lists.filter(|list| !list.is_empty()).for_each(|list| into.extend(&*list.archetypes()));
        true
    }

    /// The place of a reader's own layer, which it gets if it has none.
    pub(super) fn own_place(&mut self, seat: usize, columns: &mut Columns<'_>) -> usize {
        self.seats[seat].own.unwrap_or_else(|| {
            let place = self.vacant_place(columns);
            *self.seats[seat].own.insert(place)
        })
    }

    /// How many layers lie before the first that a reader has not seen. `None` if it has seen no row.
    pub(super) fn layer_of(&self, seat: usize) -> Option<usize> {
        self.seats[seat].position.map(|number| self.sealed.partition_point(|layer| layer.number < number))
    }

    /// Visits each archetype that a layer has marks in, from the oldest on, with the layer's count and its place.
    pub(super) fn for_each_layer(&self, mut visit: impl FnMut(usize, usize, ArchetypeId)) {
        let places = self.sealed.iter().map(|layer| layer.place).chain(self.has_readers().then_some(OPEN));
        for (nth, place) in places.enumerate() {
            self.lists[place].archetypes().iter().for_each(|&archetype| visit(nth, place, archetype));
        }
    }

    /// Drops every mark, and leaves every reader as before its first run.
    pub(super) fn restart(&mut self, columns: &mut Columns<'_>) {
        self.vacant_places.extend(self.seats.iter_mut().filter_map(|(_, seat)| std::mem::take(seat).own));
        self.vacant_places.extend(self.sealed.drain(..).map(|layer| layer.place));
        self.open.waiting = 0;
        (0..self.lists.len()).for_each(|place| self.pour(place, None, columns));
    }

    pub(super) fn add_reader(&mut self, columns: &mut Columns<'_>) -> usize {
        if !self.has_readers() {
            self.add_place(columns);
        }
        self.seats.insert(Seat::default())
    }

    pub(super) fn remove_reader(&mut self, seat: usize, columns: &mut Columns<'_>) {
        let Seat { position, bookmark, own } = self.seats.remove(seat);
        own.into_iter().for_each(|place| self.vacate(place, None, columns));
        [position, bookmark].into_iter().flatten().for_each(|number| self.leave(number, columns));
        if self.seats.is_empty() {
            *self = Self::default();
            for id in columns.holders {
                columns.archetypes[id.index()]
                    .observe(columns.component, |column, _| column.marks[columns.watch as usize] = Vec::new());
            }
        }
    }

    /// Keeps what is marked from now on out of the reader's sight, until it catches up.
    pub(super) fn set_bookmark(&mut self, seat: usize, columns: &mut Columns<'_>) {
        let now = self.join_now(columns);
        if let Some(old) = self.seats[seat].bookmark.replace(now) {
            self.leave(old, columns);
        }
    }

    /// Counts the marks as seen: up to the bookmark, or else all of them.
    pub(super) fn catch_up(&mut self, seat: usize, to_bookmark: bool, columns: &mut Columns<'_>) {
        let Seat { position, mut bookmark, own } = std::mem::take(&mut self.seats[seat]);
        own.into_iter().for_each(|place| self.vacate(place, None, columns));
        let kept = bookmark.take_if(|_| to_bookmark);
        [position, bookmark].into_iter().flatten().for_each(|number| self.leave(number, columns));
        self.seats[seat].position = Some(kept.unwrap_or_else(|| self.join_now(columns)));
    }

    /// A position after every mark so far.
    fn join_now(&mut self, columns: &mut Columns<'_>) -> u64 {
        if !self.lists[OPEN].is_empty() {
            if self.open.waiting > 0 {
                let place = self.vacant_place(columns);
                self.sealed.push(Layer { place, ..self.open });
                self.open = Layer { number: self.open.number + 1, place: OPEN, waiting: 0 };
            }
            self.pour(OPEN, self.sealed.last(), columns);
        }
        self.open.waiting += 1;
        self.open.number
    }

    fn leave(&mut self, number: u64, columns: &mut Columns<'_>) {
        let Ok(at) = self.sealed.binary_search_by_key(&number, |layer| layer.number) else {
            self.open.waiting -= 1;
            return;
        };
        self.sealed[at].waiting -= 1;
        if self.sealed[at].waiting == 0 {
            let place = self.sealed.remove(at).place;
            self.vacate(place, self.sealed[..at].last().copied(), columns);
        }
    }

    fn vacate(&mut self, place: usize, into: Option<Layer>, columns: &mut Columns<'_>) {
        self.pour(place, into.as_ref(), columns);
        self.vacant_places.push(place);
    }

    fn vacant_place(&mut self, columns: &mut Columns<'_>) -> usize {
        self.vacant_places.pop().unwrap_or_else(|| self.add_place(columns))
    }

    /// With no layer to go into, nobody waits for the marks.
    fn pour(&self, from: usize, into: Option<&Layer>, columns: &mut Columns<'_>) {
        self.lists[from].drain(|id| {
            let column = columns.archetypes[id.index()].column_mut(columns.component).expect("it was marked");
            let marks = &mut column.marks[columns.watch as usize];
            match into {
                None => marks[from].pour(None),
                Some(layer) => {
                    let [from, into] = marks.get_disjoint_mut([from, layer.place]).expect("they are two layers");
                    from.pour(Some(into));
                }
            }
        });
    }

    #[cold]
    fn add_place(&mut self, columns: &mut Columns<'_>) -> usize {
        let list = self.lists.push_mut(Arc::default());
        for &id in columns.holders {
            columns.archetypes[id.index()].observe(columns.component, |column, capacity| {
                let marks = &mut column.marks[columns.watch as usize];
                marks.reserve_exact(1);
                marks.push(DirtyRows::new(list, id, capacity));
            });
        }
        self.lists.len() - 1
    }
}
