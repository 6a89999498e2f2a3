//! Plain data, which is what `ctx.shared` holds: its size, and the checks while a VM copies it out of a script.

use super::ScriptValue;
use super::id::entity_in_slots;

/// What all of `ctx.shared` may take, by [`ScriptValue::plain_size`].
pub(crate) const MAX_SHARED_BYTES: usize = 4 << 20;
const VALUE_BYTES: usize = 16;
const MAX_DEPTH: usize = 32;

pub(crate) fn too_large(name: &str) -> String {
    format!(
        "`{name}` is too large: all shared data may take {} MiB, at {VALUE_BYTES} bytes for each value, and the bytes of \
         its texts and keys",
        MAX_SHARED_BYTES >> 20
    )
}

impl ScriptValue {
    /// What it counts for in `ctx.shared`.
    pub(crate) fn plain_size(&self) -> usize {
        let key_size = |key: &Self| key.as_text().map_or(0, str::len);
        VALUE_BYTES
            + match self {
                Self::Text(text) => text.len(),
                Self::List(items) => items.iter().map(Self::plain_size).sum(),
                Self::Map(fields) => fields.iter().map(|(name, value)| name.len() + value.plain_size()).sum(),
                Self::Table(entries) => entries.iter().map(|(key, value)| key_size(key) + value.plain_size()).sum(),
                _ => 0,
            }
    }

    /// Visits the numbers and the entities in it, keys included.
    pub(crate) fn for_each_leaf(&mut self, visit: &mut impl FnMut(&mut Self)) {
        match self {
            Self::List(items) => items.iter_mut().for_each(|item| item.for_each_leaf(visit)),
            Self::Map(fields) => fields.iter_mut().for_each(|(_, value)| value.for_each_leaf(visit)),
            Self::Table(entries) => {
                entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(|it| it.for_each_leaf(visit));
            }
            leaf => visit(leaf),
        }
    }

    /// The simplest form that holds these entries: a `Map` if all keys are texts.
    pub(crate) fn from_entries(entries: Vec<(Self, Self)>) -> Self {
        if entries.iter().any(|(key, _)| key.as_text().is_none()) {
            return Self::Table(entries);
        }
        let named = |(key, value)| if let Self::Text(name) = key { Some((name, value)) } else { None };
        Self::Map(entries.into_iter().filter_map(named).collect())
    }
}

/// Why a value is no plain data.
pub(crate) enum Flaw {
    TooLarge,
    /// The way to the flaw from the inside out, and what is wrong there.
    At(Vec<String>, String),
}

impl Flaw {
    /// `what` describes a value that the host cannot keep.
    pub fn unfit(what: &str) -> Self {
        Self::At(Vec::new(), format!("must be a number, a flag, a text, an id or a table of those, but is {what}"))
    }

    /// The same, seen from the table that holds the value under `key`.
    pub fn under(mut self, key: &ScriptValue) -> Self {
        if let Self::At(path, _) = &mut self {
            path.push(key.as_text().map_or_else(|| format!("[{key}]"), |name| format!(".{name}")));
        }
        self
    }

    pub fn message(self, name: &str) -> String {
        match self {
            Self::TooLarge => too_large(name),
            Self::At(path, problem) => {
                format!(
                    "`{}` {problem}",
                    crate::text::clip(&path.iter().rev().fold(name.to_owned(), |way, it| way + it))
                )
            }
        }
    }
}

/// The state of one copy. It ends as soon as the value proves too large, so its time is bounded too.
pub(crate) struct PlainCopy {
    room: usize,
    /// What identifies each table that is being copied, the outermost first.
    open: Vec<usize>,
    likely_slots: usize,
}

impl PlainCopy {
    pub fn new(likely_slots: usize) -> Self {
        Self { room: MAX_SHARED_BYTES, open: Vec::new(), likely_slots }
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Flaw> {
        self.room = self.room.checked_sub(bytes).ok_or(Flaw::TooLarge)?;
        Ok(())
    }

    /// Counts one value, which is no key.
    pub fn count(&mut self) -> Result<(), Flaw> {
        self.spend(VALUE_BYTES)
    }

    /// An id in a table becomes its entity, so that a written scene keeps it right. The caller judges a lone number.
    pub fn number(&self, number: f64) -> Result<ScriptValue, Flaw> {
        match number {
            _ if self.open.is_empty() => Ok(ScriptValue::Number(number)),
            _ if !number.is_finite() => {
                Err(Flaw::At(Vec::new(), format!("must be a finite number, but is {}", ScriptValue::Number(number))))
            }
            _ => Ok(entity_in_slots(number, self.likely_slots).map_or(ScriptValue::Number(number), Into::into)),
        }
    }

    pub fn text(&mut self, text: &str) -> Result<ScriptValue, Flaw> {
        self.spend(text.len()).map(|()| text.into())
    }

    /// Copies a table with `copy`, unless it is within itself or lies too deep.
    pub fn table(
        &mut self,
        identity: usize,
        copy: impl FnOnce(&mut Self) -> Result<ScriptValue, Flaw>,
    ) -> Result<ScriptValue, Flaw> {
        if self.open.contains(&identity) {
            let problem = "is a table that holds itself; shared data cannot be cyclic, so keep a key or an id there";
            return Err(Flaw::At(Vec::new(), problem.to_owned()));
        }
        if self.open.len() == MAX_DEPTH {
            return Err(Flaw::At(Vec::new(), format!("is nested more than {MAX_DEPTH} tables deep")));
        }
        self.open.push(identity);
        let copied = copy(self)?;
        self.open.pop();
        Ok(copied)
    }
}
