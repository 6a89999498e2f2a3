//! Reads an object whose keys are names, such as a scene's components or a declared type's fields.

use super::fault::Fault;
use super::{Container, Token, Value};

/// The entries of an object, with each key's text. Null counts as an object with none.
pub(in crate::persist) fn entries<'a>(
    object: Value<'a>,
    what: &str,
) -> Result<impl Iterator<Item = Keyed<'a>> + use<'a>, Fault> {
    match object.head() {
        Token::Container(Container::Map) | Token::Null => {
            Ok(object.entries().map(|(key, value)| Keyed { name: key.text().unwrap_or_default(), key, value }))
        }
        _ => Err(Fault::mismatch(what, object)),
    }
}

pub(in crate::persist) struct Keyed<'a> {
    pub(in crate::persist) name: &'a str,
    pub(in crate::persist) key: Value<'a>,
    pub(in crate::persist) value: Value<'a>,
}
