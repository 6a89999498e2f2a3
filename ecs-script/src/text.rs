//! Helpers for messages: names that may be misspelt, and text that comes from a script.

use ecs::{Entity, Name, World};

/// The one of `known` that `name` may be a misspelling of.
pub(crate) fn nearest<'a>(name: &str, known: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let likeness = |other: &str| strsim::jaro(&name.to_lowercase(), &other.to_lowercase());
    let nearest = known.iter().map(AsRef::as_ref).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    nearest.filter(|nearest| likeness(nearest) > 0.75)
}

/// Words the complaint about a name that is not among `known`, with the nearest one if any is near.
pub(crate) fn unknown(what: &str, name: &str, known: &[impl AsRef<str>]) -> String {
    match nearest(name, known) {
        Some(nearest) => format!("unknown {what} `{name}`; did you mean `{nearest}`?"),
        None if known.is_empty() => format!("unknown {what} `{name}`; there are none"),
        None => {
            let known: Vec<&str> = known.iter().map(AsRef::as_ref).collect();
            format!("unknown {what} `{name}`; expected one of: {}", known.join(", "))
        }
    }
}

/// An entity as a designer knows it: by its name, if it has one.
pub(crate) fn describe(world: &World, entity: Entity) -> String {
    world.get::<Name>(entity).map_or_else(|| entity.to_string(), |name| format!("{:?}", name.as_str()))
}

/// Shortens text from a script, so that it cannot fill the host's memory.
pub(crate) fn clip(text: &str) -> String {
    match text.char_indices().nth(1000) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The number at the start of `text`, and what follows it.
pub(crate) fn split_line_number(text: &str) -> Option<(u32, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}
