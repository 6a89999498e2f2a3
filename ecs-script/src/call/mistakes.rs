//! What can go wrong in a call, as a VM reports it, and the wording that needs no header.

use crate::error::{ErrorDetail, ErrorKind};
use crate::host::effects::ID_ADVICE;
use crate::lang::Lang;
use crate::text::{clip, nearest, unknown};
use crate::value::ScriptValue;
use ecs::ShortText;

/// One element of one column, in one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    pub column: usize,
    pub row: usize,
}

/// A value that its column cannot hold.
#[derive(Clone, Debug)]
pub(crate) enum UnfitValue {
    /// A fraction, or one out of range, in an integer or a flag.
    Number(f64),
    /// An id in an `f32`.
    Id,
    /// A value of the wrong type, by its description.
    Type(String),
    /// The path of a picture that cannot be used, and why not.
    Picture(String, String),
    /// Anything else, by its description.
    Other(String),
}

/// Why a call did not finish.
#[derive(Debug)]
pub(crate) enum Failure {
    Error(ErrorDetail),
    Stored(Element, UnfitValue),
    /// The script's language cannot hold the described value exactly.
    Inexact(Element, String),
}

impl From<ErrorDetail> for Failure {
    fn from(error: ErrorDetail) -> Self {
        Self::Error(error)
    }
}

/// What a call did that has no effect, and so is likely a mistake.
pub(crate) enum SilentMistake {
    /// It stored under this key, which is no row of the column.
    Outside { column: usize, key: String },
    /// It stored into this column, which it only reads.
    ReadOnly(usize),
    /// It stored into the column of `others` that is spelled so.
    Others(String),
    /// It stored the described value, which only a typed array took for a number.
    Converted(Element, String),
    /// It asked for a key that may not exist. This is the complaint.
    Key(String),
    /// It used this property of `ctx`, which has no such thing.
    Context(String),
}

/// A name that a script looked for, and did not find.
pub(crate) struct MissingName {
    /// As in `q.write`. Empty for a global.
    pub owner: String,
    pub key: String,
    /// The names that were there, sorted.
    pub known: Vec<String>,
}

impl MissingName {
    pub fn new(key: &str, owner: String, mut known: Vec<String>) -> Self {
        known.sort();
        Self { owner, key: clip(key), known }
    }
}

/// Copies a script's text into an element of a column.
pub(crate) fn store_text(text: &str, element: &mut [u8]) -> Result<(), UnfitValue> {
    let fitted = ShortText::try_from(text).map_err(|_| match text.len() {
        ..=ShortText::CAPACITY => UnfitValue::Other("a text with a NUL character".to_owned()),
        bytes => UnfitValue::Other(format!("a text of {bytes} bytes, over the limit of {},", ShortText::CAPACITY)),
    })?;
    element.copy_from_slice(fitted.padded());
    Ok(())
}

impl UnfitValue {
    /// Words the value, and what may follow the message about it.
    pub fn describe(self) -> (String, String) {
        match self {
            Self::Number(number) if number.is_finite() && number.fract() != 0.0 => (
                ScriptValue::Number(number).to_string(),
                "; it holds only whole numbers, so round with `floor`, or make the field a float".to_owned(),
            ),
            Self::Number(number) => (ScriptValue::Number(number).to_string(), String::new()),
            Self::Id => ("an entity's id".to_owned(), format!(", which would round it; {ID_ADVICE}")),
            Self::Picture(path, problem) => (format!("{path:?}"), format!("; {problem}")),
            Self::Type(value) | Self::Other(value) => (value, String::new()),
        }
    }
}

impl SilentMistake {
    /// A version of a script gets one notice on each subject.
    pub fn subject(&self) -> &str {
        match self {
            Self::Outside { .. } => "outside",
            Self::ReadOnly(_) => "read",
            Self::Others(_) => "others",
            Self::Converted(..) => "converted",
            Self::Context(_) => "context",
            Self::Key(complaint) => complaint,
        }
    }
}

impl ErrorDetail {
    /// Whether a name that was not there could have caused it.
    pub fn may_come_from_missing_name(&self, lang: Lang) -> bool {
        let signs: &[&str] = match lang {
            Lang::Lua => &["nil", "nothing", "missing argument"],
            Lang::Js => &["undefined", "nothing", "NaN", "not a function", "not iterable"],
        };
        !matches!(self.kind, ErrorKind::Timeout | ErrorKind::Memory) && signs.iter().any(|it| self.message.contains(it))
    }
}

impl MissingName {
    /// Says why a name was not there, without the header's help.
    pub fn hint(&self) -> String {
        let Self { owner, key, known } = self;
        let header = |part: &str| format!("`{key}` is not in the header's `{part}`{}", self.suggestion());
        match owner.as_str() {
            "" if key == "require" => "`require` works only at the top level of a file".to_owned(),
            "" => format!("`{key}` is not defined{}", self.suggestion()),
            "q.state" | "ctx.params" | "ctx.events" | "ctx.others" => header(owner.rsplit('.').next().unwrap_or(owner)),
            "q.events" => format!(
                "`q.events` has only those of the header's `events` whose `target` is an \"entity\" field, and `{key}` is none{}",
                self.suggestion()
            ),
            "ctx.shared" => format!("`ctx.shared.{key}` has not been set yet{}", self.suggestion()),
            _ => format!("`{owner}`: {}", unknown("field", key, known)),
        }
    }

    pub fn suggestion(&self) -> String {
        nearest(&self.key, &self.known).map_or(String::new(), |near| format!("; did you mean `{near}`?"))
    }
}
