//! The names and ids by which the scene that is being loaded refers to its entities.
//!
//! They are kept per thread and not in the deserializer, because serde puts one of its own in between
//! for tagged enums and flattened structs.

use super::error::{nearest, quoted};
use crate::storage::entity::Entity;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use xxhash_rust::xxh64::xxh64;

/// An untagged enum may fail to resolve a label for every entity, so a suggestion must stay cheap.
const MAX_SUGGESTED_FROM: usize = 2000;

/// Kept flat, since a scene may be little else. They take under 4 GiB.
#[derive(Default)]
pub(super) struct Labels {
    texts: String,
    labels: Vec<Label>,
    /// The hash and the number of each label, sorted.
    index: Vec<(u32, u32)>,
}

struct Label {
    /// In `texts`.
    end: u32,
    is_id: bool,
    /// Among the scene's entities, once `count` and `prefab` are written out.
    position: u32,
}

impl Labels {
    pub(super) fn add(&mut self, text: &str, is_id: bool, position: usize) {
        self.texts.push_str(text);
        self.labels.push(Label { end: self.texts.len() as u32, is_id, position: position as u32 });
    }

    /// Makes the labels ready to look up.
    pub(super) fn sorted(mut self) -> Self {
        self.texts.shrink_to_fit();
        self.labels.shrink_to_fit();
        let mut index: Vec<_> = (0..self.labels.len() as u32).map(|nth| (hash(self.text(nth)), nth)).collect();
        index.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| (self.text(a.1), a.1).cmp(&(self.text(b.1), b.1))));
        Self { index, ..self }
    }

    /// The first entity whose id an earlier one has, by its number among the ids.
    pub(super) fn repeated_id(&self) -> Option<usize> {
        let is_id = |entry: &&(u32, u32)| self.labels[entry.1 as usize].is_id;
        let alike = self.index.chunk_by(|a, b| a.0 == b.0 && self.text(a.1) == self.text(b.1));
        let nth = alike.filter_map(|alike| alike.iter().filter(is_id).nth(1)).map(|entry| entry.1).min()?;
        Some(self.labels[..nth as usize].iter().filter(|label| label.is_id).count())
    }

    fn text(&self, nth: u32) -> &str {
        let start = nth.checked_sub(1).map_or(0, |before| self.labels[before as usize].end);
        &self.texts[start as usize..self.labels[nth as usize].end as usize]
    }

    fn holders(&self, text: &str) -> impl Iterator<Item = u32> {
        let hash = hash(text);
        let is_before = |entry: &(u32, u32)| entry.0 < hash || entry.0 == hash && self.text(entry.1) < text;
        let from = self.index[self.index.partition_point(is_before)..].iter();
        from.take_while(move |entry| self.text(entry.1) == text).map(|entry| self.labels[entry.1 as usize].position)
    }
}

fn hash(text: &str) -> u32 {
    xxh64(text.as_bytes(), 0) as u32
}

/// Labels, with the position at which their scene or prefab begins.
pub(super) type InUse = Option<(Arc<Labels>, usize)>;

thread_local! {
    static IN_USE: RefCell<InUse> = const { RefCell::new(None) };
    static IDS: RefCell<Option<Rc<Vec<Entity>>>> = const { RefCell::new(None) };
    static RESOLVED: Cell<u64> = const { Cell::new(0) };
}

/// Says which entity each position will be, until it is dropped.
pub(super) struct Ids(Option<Rc<Vec<Entity>>>);

impl Ids {
    pub(super) fn enter(ids: &Rc<Vec<Entity>>) -> Self {
        Self(IDS.replace(Some(Rc::clone(ids))))
    }
}

impl Drop for Ids {
    fn drop(&mut self) {
        IDS.set(self.0.take());
    }
}

/// Grows whenever a label is resolved.
pub(super) fn resolved() -> u64 {
    RESOLVED.get()
}

/// Holds the labels that were in use before, and puts them back when it is dropped.
pub(super) struct Scope(InUse);

impl Scope {
    pub(super) fn enter(labels: &Arc<Labels>, start: usize) -> Self {
        Self(IN_USE.replace(Some((Arc::clone(labels), start))))
    }

    /// Takes other labels into use, for as long as the innermost scope lasts.
    pub(super) fn switch_to(labels: &InUse) {
        IN_USE.set(labels.clone());
    }

    /// The labels that are in use.
    pub(super) fn current() -> InUse {
        IN_USE.with_borrow(Clone::clone)
    }

    /// For reading what has entities as their bits.
    pub(super) fn suspend() -> Self {
        Self(IN_USE.take())
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        IN_USE.set(self.0.take());
    }
}

pub(super) fn are_in_use() -> bool {
    IN_USE.try_with(|labels| labels.borrow().is_some()).unwrap_or(false)
}

pub(super) fn resolve(label: &str) -> Result<Entity, String> {
    IN_USE.with_borrow(|labels| {
        let (labels, start) = labels.as_ref().ok_or("no scene is being loaded")?;
        let mut holders = labels.holders(label);
        match holders.next() {
            Some(position) if holders.all(|other| other == position) => {
                RESOLVED.set(RESOLVED.get() + 1);
                let id = IDS.with_borrow(|ids| ids.as_ref()?.get(start + position as usize).copied());
                Ok(id.ok_or("no scene is being loaded")?)
            }
            Some(_) => Err(format!(
                "several entities are called {}; give the one you mean an \"id\", and refer to that",
                quoted(label)
            )),
            None => {
                let suggested = if labels.index.len() <= MAX_SUGGESTED_FROM { &labels.index[..] } else { &[] };
                let known: Vec<&str> = suggested.iter().map(|entry| labels.text(entry.1)).collect();
                let advice =
                    nearest(label, &known).map_or(String::new(), |near| format!("; did you mean {}?", quoted(near)));
                Err(format!("no entity in this scene is called {}{advice}", quoted(label)))
            }
        }
    })
}
