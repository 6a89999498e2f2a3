//! Text that is plain data, so that a field can hold it.

use std::fmt;
use std::ops::Deref;

/// Up to 256 bytes of UTF-8, stored in place. It is what a field of the type [`Text`](crate::ScalarType::Text) holds.
///
/// ```
/// let title = ecs::ShortText::try_from("Wave 3")?;
/// assert!(title.starts_with("Wave"));
/// # Ok::<(), ecs::ShortTextError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ShortText([u8; Self::CAPACITY]);

/// A text is too long for a [`ShortText`], or has a NUL character.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ShortTextError {
    bytes: usize,
}

impl ShortText {
    /// The most bytes that it holds.
    pub const CAPACITY: usize = 256;

    /// The empty text.
    pub const EMPTY: Self = Self([0; Self::CAPACITY]);

    /// The text at the start of these bytes: up to a zero, to what is not UTF-8, or to the capacity.
    pub fn from_padded(bytes: &[u8]) -> Self {
        let (text, mut padded) = (leading_text(&bytes[..bytes.len().min(Self::CAPACITY)]), Self::EMPTY);
        padded.0[..text.len()].copy_from_slice(text.as_bytes());
        padded
    }

    /// The text, and zeros after it.
    pub fn padded(&self) -> &[u8; Self::CAPACITY] {
        &self.0
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        leading_text(&self.0)
    }
}

fn leading_text(bytes: &[u8]) -> &str {
    let end = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
    bytes[..end].utf8_chunks().next().map_or("", |chunk| chunk.valid())
}

impl TryFrom<&str> for ShortText {
    type Error = ShortTextError;

    fn try_from(text: &str) -> Result<Self, ShortTextError> {
        let fits = text.len() <= Self::CAPACITY && !text.contains('\0');
        fits.then(|| Self::from_padded(text.as_bytes())).ok_or(ShortTextError { bytes: text.len() })
    }
}

impl Default for ShortText {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl Deref for ShortText {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Debug for ShortText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Display for ShortText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl fmt::Display for ShortTextError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.bytes {
            ..=ShortText::CAPACITY => f.write_str("a field cannot hold a text with a NUL character"),
            bytes => write!(f, "a text of {bytes} bytes is over the limit of {} for a field", ShortText::CAPACITY),
        }
    }
}

impl std::error::Error for ShortTextError {}

#[cfg(feature = "serde")]
impl serde::Serialize for ShortText {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for ShortText {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::try_from(&*String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
