//! Bounds how much of a script's value a VM copies to the host, which also cuts cycles.

use super::ScriptValue;

/// The levels of nesting and the entries that may still be copied.
pub(crate) struct CopyLimit {
    depth: usize,
    values: usize,
}

impl CopyLimit {
    /// How many entries of one container a VM copies. No valid one has so many.
    pub const ENTRIES: usize = 257;

    pub fn new() -> Self {
        Self { depth: 6, values: 8192 }
    }

    /// Copies a container with `copy`, unless it lies too deep or too much came before it.
    pub fn enter<E>(&mut self, copy: impl FnOnce(&mut Self) -> Result<ScriptValue, E>) -> Result<ScriptValue, E> {
        if self.depth == 0 || self.values == 0 {
            return Ok(ScriptValue::Other("too large, or nested too deeply"));
        }
        self.depth -= 1;
        let copied = copy(self)?;
        self.depth += 1;
        let entries = match &copied {
            ScriptValue::List(items) => items.len(),
            ScriptValue::Map(fields) => fields.len(),
            _ => Self::ENTRIES - 1,
        };
        self.values = self.values.saturating_sub(entries);
        Ok(if entries < Self::ENTRIES { copied } else { ScriptValue::Other("longer than 256 entries") })
    }
}
