//! The names and ids by which the scene that is being loaded refers to its entities.
//!
//! They are kept per thread and not in the deserializer, because serde puts one of its own in between
//! for tagged enums and flattened structs.

use crate::persist::error::{nearest, quoted};
use crate::storage::entity::Entity;
use std::cell::RefCell;
use std::collections::HashMap;

/// Each label's entity, or `None` if several have it.
pub(super) type Labels = HashMap<String, Option<Entity>>;

/// An untagged enum may fail to resolve a label for every entity, so a suggestion must stay cheap.
const MAX_SUGGESTED_FROM: usize = 2000;

thread_local! {
    static IN_USE: RefCell<Option<Labels>> = const { RefCell::new(None) };
}

/// Holds the labels that were in use before, and puts them back when it is dropped.
pub(super) struct Scope(Option<Labels>);

impl Scope {
    pub(super) fn enter(labels: Labels) -> Self {
        Self(IN_USE.replace(Some(labels)))
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        IN_USE.set(self.0.take());
    }
}

pub(in crate::persist) fn are_in_use() -> bool {
    IN_USE.try_with(|labels| labels.borrow().is_some()).unwrap_or(false)
}

pub(in crate::persist) fn resolve(label: &str) -> Result<Entity, String> {
    IN_USE.with_borrow(|labels| match labels.as_ref().and_then(|labels| labels.get(label)) {
        Some(Some(entity)) => Ok(*entity),
        Some(None) => Err(format!(
            "several entities are called {}; give the one you mean an \"id\", and refer to that",
            quoted(label)
        )),
        None => {
            let known: Vec<&str> = labels
                .iter()
                .filter(|labels| labels.len() <= MAX_SUGGESTED_FROM)
                .flat_map(Labels::keys)
                .map(String::as_str)
                .collect();
            let advice =
                nearest(label, &known).map_or(String::new(), |near| format!("; did you mean {}?", quoted(near)));
            Err(format!("no entity in this scene is called {}{advice}", quoted(label)))
        }
    })
}
