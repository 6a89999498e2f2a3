//! What differs between two frames or two saves.

use crate::game::{Id, clipped};
use ecs::inspect::{Difference, Dump};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

const MOST_VALUES: usize = 200;
const MOST_FIELDS: usize = 1000;

#[derive(Deserialize, Default)]
pub struct Filter {
    /// Of a type, as a difference has it.
    name: Option<String>,
    entity: Option<Id>,
}

/// Lists the first differences that pass, and counts the values of every type.
pub fn differences([before, after]: &[Dump; 2], filter: &Filter) -> Value {
    let (mut counts, mut passed) = (BTreeMap::<String, usize>::new(), 0);
    let listed = before.compare_where(after, &mut |owner, name| {
        if filter.entity.is_some_and(|Id(entity)| owner.entity() != Some(entity)) {
            return false;
        }
        match counts.get_mut(name) {
            Some(count) => *count += 1,
            None => _ = counts.insert(name.into(), 1),
        }
        let passes = filter.name.as_deref().is_none_or(|wanted| wanted == name);
        passed += usize::from(passes);
        passes && passed <= MOST_VALUES
    });
    let is_cut = passed > MOST_VALUES || listed.len() > MOST_FIELDS;
    let row = |difference: Difference| {
        let Difference { owner, entity_name, name, path, before, after, .. } = difference;
        json!({
            "entity": owner.entity().map(|entity| super::link(entity, entity_name.map(clipped))),
            "target": owner.target().map(|target| target.to_string()),
            "name": name,
            "path": path,
            "before": before.map(clipped),
            "after": after.map(clipped),
        })
    };
    json!({ "counts": counts, "is_cut": is_cut, "rows": listed.into_iter().take(MOST_FIELDS).map(row).collect::<Value>() })
}
