//! Finds the values that hold a NaN.

use super::ValueReader;
use crate::persist::value::{Token, Value};
use crate::persist::walk::Item;
use crate::world::inspect::{Owner, ValueId};
use std::fmt;

fn holds_nan(value: Value<'_>) -> bool {
    match value.head() {
        Token::F32(bits) => f32::from_bits(bits).is_nan(),
        Token::F64(bits) => f64::from_bits(bits).is_nan(),
        _ => value.members().any(holds_nan),
    }
}

/// Reads what a `Debug` writes. A float writes `NaN` as a piece of its own, and a text would follow a quote.
#[derive(Default)]
struct NanFinder {
    follows_quote: bool,
    has_found: bool,
}

impl fmt::Write for NanFinder {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.has_found |= piece == "NaN" && !self.follows_quote;
        self.follows_quote = piece.ends_with('"') || (piece.is_empty() && self.follows_quote);
        Ok(())
    }
}

impl ValueReader<'_> {
    /// Every value that holds a NaN, of the types that are registered or have `Debug`. `is_wanted` is asked about one
    /// value of each type, and can rule that type out.
    pub fn nans(&mut self, is_wanted: &dyn Fn(ValueId) -> bool) -> Vec<ValueId> {
        let (world, mut found) = (self.world, Vec::new());
        for (held_as, ty) in world.all_held_types().filter(|(_, ty)| ty.layout().size() > 0) {
            let mut values = world.values_of_type(held_as, ty).peekable();
            let Some(&first) = values.peek().filter(|&&first| is_wanted(first)) else { continue };
            let name = self.registry.name_of_value(first);
            if let (Owner::Entity(_), Some(entry)) = (first.owner, name.and_then(|it| self.registry.components.get(it)))
            {
                // The quick hash gives up on a NaN, so only few values have to be recorded.
                for column in world.views(ty) {
                    (entry.codec.hash)(column, &mut |row| {
                        self.walk.recorder.out.bytes.clear();
                        let checkpoint = self.walk.record(Item::Component(entry, column, row));
                        if checkpoint
                            .is_ok_and(|checkpoint| holds_nan(self.walk.recorder.source().at(checkpoint.start)))
                        {
                            found.push(ValueId { ty, owner: Owner::Entity(world.entity_in(column.slots()[row])) });
                        }
                        0
                    });
                }
            } else if name.is_some() {
                found.extend(values.filter(|&id| self.read(id, |value| Some(holds_nan(value))) == Some(true)));
            } else if ty.has_debug() {
                found.extend(values.filter(|&id| {
                    let mut finder = NanFinder::default();
                    world.write_debug(id, &mut finder) && finder.has_found
                }));
            }
        }
        found
    }
}
