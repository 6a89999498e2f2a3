//! What is wrong with one value, before it is known where in a file or a world that is.

use super::{Address, Container, MAX_DEPTH, Token, Value};
use crate::persist::error::{PersistError, PersistErrorKind, quoted, unknown};
use serde::de::{self, Expected, Unexpected};
use serde::ser;
use std::fmt::{self, Display};

#[derive(Debug)]
pub(in crate::persist) struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    message: String,
    address: Option<Address>,
    is_missing_field: bool,
}

impl Fault {
    #[cold]
    pub(in crate::persist) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), address: None, is_missing_field: false }))
    }

    pub(in crate::persist) fn too_deep() -> Self {
        Self::new(format!("values nest more than {MAX_DEPTH} levels deep"))
    }

    #[cold]
    pub(in crate::persist) fn mismatch(expected: &str, found: Value<'_>) -> Self {
        let description = match found.head() {
            Token::Null if found.address().is_none() => "nothing".to_owned(),
            Token::Null => "null".to_owned(),
            Token::Bool(value) => value.to_string(),
            Token::Negative(value) => value.to_string(),
            Token::Unsigned(value) => value.to_string(),
            Token::F32(bits) => format!("{:?}", f32::from_bits(bits)),
            Token::F64(bits) => format!("{:?}", f64::from_bits(bits)),
            Token::Number(text) => quoted(text).replace('"', ""),
            Token::Entity(_) => "an entity".to_owned(),
            Token::Text(text) => format!("the text {}", quoted(text)),
            Token::Bytes(_) => "bytes".to_owned(),
            Token::Container(Container::List) => format!("a list of {}", found.members().count()),
            Token::Container(Container::Map) => "an object".to_owned(),
            Token::Container(Container::Some) => "an option".to_owned(),
        };
        Self::new(format!("expected {expected}, found {description}")).at(found)
    }

    /// Blames a value, unless one within it has the blame already.
    #[cold]
    pub(in crate::persist) fn at(self, value: Value<'_>) -> Self {
        self.at_address(value.address())
    }

    /// [`at`](Self::at), in place.
    #[cold]
    pub(super) fn blame(&mut self, value: Value<'_>) {
        self.0.address = self.0.address.or(value.address());
    }

    pub(in crate::persist) fn at_address(mut self, address: Option<Address>) -> Self {
        self.0.address = self.0.address.or(address);
        self
    }

    /// The address of the value to blame.
    pub(in crate::persist) fn address(&self) -> Option<Address> {
        self.0.address
    }

    /// Whether the struct that is being read lacks a field.
    pub(super) fn is_missing_field(&self) -> bool {
        self.0.is_missing_field && self.0.address.is_none()
    }

    /// Puts words before the message.
    #[cold]
    pub(in crate::persist) fn after(mut self, words: &str) -> Self {
        self.0.message.insert_str(0, words);
        self
    }

    /// The error, which names `owner` and the way from its value `root` to the fault.
    #[cold]
    pub(in crate::persist) fn within(self, kind: PersistErrorKind, owner: &str, root: Value<'_>) -> PersistError {
        let path = self.address().map_or(String::new(), |address| root.path_to(address));
        let place = [owner, &path].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ");
        PersistError::new(kind, if place.is_empty() { self.0.message } else { format!("{place}: {self}") })
    }

    /// The same where `place` ends in the path of `root`, which the way to the fault continues.
    #[cold]
    pub(in crate::persist) fn under(self, kind: PersistErrorKind, place: &str, root: Value<'_>) -> PersistError {
        let path = self.address().map_or(String::new(), |address| root.path_to(address));
        let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
        self.within(kind, &format!("{place}{dot}{path}"), Value::Absent)
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Fault {}

impl ser::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }
}

/// Rewords serde's complaints for someone who sees the file and not the Rust types.
impl de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }

    #[cold]
    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Bool(value) => value.to_string(),
            Unexpected::Unsigned(value) => value.to_string(),
            Unexpected::Signed(value) => value.to_string(),
            Unexpected::Float(value) => format!("{value:?}"),
            Unexpected::Str(text) => format!("the text {}", quoted(text)),
            Unexpected::Unit => "null".to_owned(),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "an object".to_owned(),
            other => other.to_string(),
        };
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "f32" | "f64" => "a number",
            "a boolean" => "true or false",
            "a string" => "text in quotes",
            "a sequence" => "a list",
            "a map" => "an object",
            "u8" | "u16" | "u32" | "u64" | "u128" | "usize" | "i8" | "i16" | "i32" | "i64" | "i128" | "isize" => {
                &format!("a whole number that fits `{expected}`")
            }
            other => other,
        };
        Self::new(format!("expected {expected}, found {found}"))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::invalid_type(found, expected)
    }

    fn invalid_length(found: usize, expected: &dyn Expected) -> Self {
        Self::new(format!("expected {expected}, found a list of {found}"))
    }

    fn unknown_variant(variant: &str, known: &'static [&'static str]) -> Self {
        Self::new(unknown("variant", variant, known))
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self::new(unknown("field", field, known))
    }

    fn missing_field(field: &'static str) -> Self {
        let mut fault = Self::new(format!("the field {} is missing", quoted(field)));
        fault.0.is_missing_field = true;
        fault
    }

    fn duplicate_field(field: &'static str) -> Self {
        Self::new(format!("the field {} is given twice", quoted(field)))
    }
}
