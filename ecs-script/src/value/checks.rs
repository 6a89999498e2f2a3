//! Takes apart what a script has given, in its header or to an effect. `place` is how the script spells the value.

use super::ScriptValue;

impl ScriptValue {
    /// Words the error for a value that is not as `expected`.
    pub(crate) fn mismatch(&self, place: &str, expected: &str) -> String {
        format!("`{place}` must be {expected}, but is {self}")
    }

    /// The fields, sorted by name, since Lua keeps no order.
    pub(crate) fn into_fields(self, place: &str) -> Result<Vec<(String, Self)>, String> {
        match self {
            Self::Map(mut fields) => {
                fields.sort_by(|a, b| a.0.cmp(&b.0));
                Ok(fields)
            }
            Self::Nil => Ok(Vec::new()),
            Self::List(items) if items.is_empty() => Ok(Vec::new()),
            other => Err(other.mismatch(place, "a set of named fields")),
        }
    }

    /// The texts of a list of names. `what` is what they name, such as "component".
    pub(crate) fn into_names(self, place: &str, what: &str) -> Result<Vec<String>, String> {
        let name = |item| match item {
            Self::Text(name) => Ok(name),
            other => Err(other.mismatch(&format!("{place}[…]"), &format!("the {what}'s name in quotes"))),
        };
        match self {
            Self::List(items) => items.into_iter().filter(|item| !matches!(item, Self::Nil)).map(name).collect(),
            Self::Nil => Ok(Vec::new()),
            other => Err(other.mismatch(place, &format!("a list of {what} names"))),
        }
    }

    /// Refuses what `params` cannot hold.
    pub(crate) fn into_param(self, place: &str) -> Result<Self, String> {
        match self {
            Self::Number(number) if !number.is_nan() => Ok(self),
            Self::Bool(_) | Self::Text(_) => Ok(self),
            other => Err(other.mismatch(place, "a number, a text, true or false")),
        }
    }
}
