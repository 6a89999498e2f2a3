//! The types that a field of a component can have, and the values that go in and out of one.

use super::entity::Entity;
use super::short_text::ShortText;
use smallvec::SmallVec;

/// The type of a [`Field`](crate::Field).
///
/// As bytes, a number is in the machine's order, a `Bool` is one byte that is 0 or 1, an `Entity` is the `u64` of
/// [`Entity::to_bits`], and a `Text` is [`ShortText::padded`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[allow(missing_docs)]
pub enum ScalarType {
    F32,
    F64,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    Bool,
    Entity,
    Text,
}

/// The value of one field.
#[derive(Clone, Copy, PartialEq, Debug)]
#[allow(clippy::large_enum_variant, reason = "it stays `Copy`, like the fields that it stands for")]
pub enum Scalar {
    /// Of any width. A 64-bit integer beyond 2⁵³ is rounded.
    Number(f64),
    /// A flag.
    Bool(bool),
    /// [`Entity::PLACEHOLDER`] stands for none.
    Entity(Entity),
    /// A text.
    Text(ShortText),
}

/// As many bytes as the scalar's type has.
pub(crate) type ScalarBytes = SmallVec<[u8; 8]>;

pub(crate) fn bytes_of<const N: usize>(bytes: [u8; N]) -> ScalarBytes {
    SmallVec::from_slice(&bytes)
}

/// Panics unless there are `N` bytes.
pub(crate) fn array<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.try_into().expect("a scalar has the bytes of its type")
}

/// The number as an integer, if it is whole and in range.
fn whole<T: TryFrom<i128>>(number: f64) -> Option<T> {
    (number.fract() == 0.0).then(|| T::try_from(number as i128).ok())?
}

impl ScalarType {
    #[cfg(feature = "serde")]
    pub(crate) const ALL: [Self; 13] = {
        use ScalarType::{Bool, F32, F64, I8, I16, I32, I64, Text, U8, U16, U32, U64};
        [F32, F64, I8, U8, I16, U16, I32, U32, I64, U64, Bool, ScalarType::Entity, Text]
    };

    /// The number of its bytes.
    pub const fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 | Self::Bool => 1,
            Self::I16 | Self::U16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F64 | Self::I64 | Self::U64 | Self::Entity => 8,
            Self::Text => ShortText::CAPACITY,
        }
    }

    /// Its name in a scene, such as `f32` or `entity`.
    pub const fn name(self) -> &'static str {
        ["f32", "f64", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "bool", "entity", "text"][self as usize]
    }

    /// 0, `false`, no entity or the empty text.
    pub const fn zero(self) -> Scalar {
        match self {
            Self::Bool => Scalar::Bool(false),
            Self::Entity => Scalar::Entity(Entity::PLACEHOLDER),
            Self::Text => Scalar::Text(ShortText::EMPTY),
            _ => Scalar::Number(0.0),
        }
    }

    /// The number of values in so many bytes. Panics if there are bytes left over.
    #[inline]
    pub(crate) fn count_in(self, bytes: usize) -> usize {
        assert!(bytes.is_multiple_of(self.size()), "{bytes} bytes are no whole number of `{}`s", self.name());
        bytes / self.size()
    }

    /// `None` if the value is of another kind, or is a number that an integer type cannot hold. An `f32` is rounded.
    pub(crate) fn encode(self, value: Scalar) -> Option<ScalarBytes> {
        Some(match (self, value) {
            (Self::F32, Scalar::Number(number)) => bytes_of((number as f32).to_ne_bytes()),
            (Self::F64, Scalar::Number(number)) => bytes_of(number.to_ne_bytes()),
            (Self::I8, Scalar::Number(number)) => bytes_of(whole::<i8>(number)?.to_ne_bytes()),
            (Self::U8, Scalar::Number(number)) => bytes_of(whole::<u8>(number)?.to_ne_bytes()),
            (Self::I16, Scalar::Number(number)) => bytes_of(whole::<i16>(number)?.to_ne_bytes()),
            (Self::U16, Scalar::Number(number)) => bytes_of(whole::<u16>(number)?.to_ne_bytes()),
            (Self::I32, Scalar::Number(number)) => bytes_of(whole::<i32>(number)?.to_ne_bytes()),
            (Self::U32, Scalar::Number(number)) => bytes_of(whole::<u32>(number)?.to_ne_bytes()),
            (Self::I64, Scalar::Number(number)) => bytes_of(whole::<i64>(number)?.to_ne_bytes()),
            (Self::U64, Scalar::Number(number)) => bytes_of(whole::<u64>(number)?.to_ne_bytes()),
            (Self::Bool, Scalar::Bool(flag)) => bytes_of([flag.into()]),
            (Self::Entity, Scalar::Entity(entity)) => bytes_of(entity.to_bits().to_ne_bytes()),
            (Self::Text, Scalar::Text(text)) => bytes_of(*text.padded()),
            _ => return None,
        })
    }

    /// A value of another type as one of this, if this can hold it. No integer loses a digit on the way.
    pub(crate) fn convert(self, from: Self, bytes: ScalarBytes) -> Option<ScalarBytes> {
        match (from, self, from.decode(&bytes)) {
            _ if from == self => Some(bytes),
            (Self::I64, Self::U64, _) | (Self::U64, Self::I64, _) => {
                (i64::from_ne_bytes(array(&bytes)) >= 0).then_some(bytes)
            }
            (_, Self::F32, Scalar::Number(number)) if number.is_finite() && (number as f32).is_infinite() => None,
            (.., value) => self.encode(value),
        }
    }

    pub(crate) fn decode(self, bytes: &[u8]) -> Scalar {
        Scalar::Number(match self {
            Self::F32 => f32::from_ne_bytes(array(bytes)).into(),
            Self::F64 => f64::from_ne_bytes(array(bytes)),
            Self::I8 => i8::from_ne_bytes(array(bytes)).into(),
            Self::U8 => bytes[0].into(),
            Self::I16 => i16::from_ne_bytes(array(bytes)).into(),
            Self::U16 => u16::from_ne_bytes(array(bytes)).into(),
            Self::I32 => i32::from_ne_bytes(array(bytes)).into(),
            Self::U32 => u32::from_ne_bytes(array(bytes)).into(),
            Self::I64 => i64::from_ne_bytes(array(bytes)) as f64,
            Self::U64 => u64::from_ne_bytes(array(bytes)) as f64,
            Self::Bool => return Scalar::Bool(bytes[0] != 0),
            Self::Entity => return Scalar::Entity(entity_of(array(bytes))),
            Self::Text => return Scalar::Text(ShortText::from_padded(bytes)),
        })
    }
}

/// Bits that no entity has stand for none.
#[inline]
pub(crate) fn entity_of(bytes: [u8; 8]) -> Entity {
    Entity::from_bits(u64::from_ne_bytes(bytes)).unwrap_or(Entity::PLACEHOLDER)
}
