//! The element types of columns.

use crate::value::ScriptValue;
use crate::value::id::{LEAST_ID, entity_of, id_of};
use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use ecs::Entity;

/// A field type that makes one column.
pub(crate) trait Scalar: Copy + Send + Sync + 'static {
    /// How a column stores it. Any bit pattern is valid, since scripts write raw memory.
    type Stored: Pod;
    const TYPE: ScalarType;

    fn store(self) -> Self::Stored;
    fn restore(stored: Self::Stored) -> Self;
    /// Compares bits, except that NaNs are all alike: a VM need not keep their payload.
    fn differs(self, other: Self) -> bool;
    fn into_value(self) -> ScriptValue;
    fn from_value(value: ScriptValue) -> Self;
}

macro_rules! floats {
    ($($float:ty => $variant:ident),*) => {$(
        impl Scalar for $float {
            type Stored = Self;
            const TYPE: ScalarType = ScalarType::$variant;

            #[inline]
            fn store(self) -> Self {
                self
            }
            #[inline]
            fn restore(stored: Self) -> Self {
                stored
            }
            #[inline]
            fn differs(self, other: Self) -> bool {
                (self.to_bits() != other.to_bits()) & !(self.is_nan() & other.is_nan())
            }
            #[inline]
            fn into_value(self) -> ScriptValue {
                self.into()
            }
            #[inline]
            fn from_value(value: ScriptValue) -> Self {
                value.to_f64() as Self
            }
        }
    )*};
}

macro_rules! exact {
    ($field:ty as $stored:ty => $variant:ident, $store:expr, $restore:expr, $into_value:expr, $from_value:expr) => {
        impl Scalar for $field {
            type Stored = $stored;
            const TYPE: ScalarType = ScalarType::$variant;

            #[inline]
            fn store(self) -> $stored {
                $store(self)
            }
            #[inline]
            fn restore(stored: $stored) -> Self {
                $restore(stored)
            }
            #[inline]
            fn differs(self, other: Self) -> bool {
                self != other
            }
            #[inline]
            fn into_value(self) -> ScriptValue {
                $into_value(self)
            }
            #[inline]
            fn from_value(value: ScriptValue) -> Self {
                $from_value(value)
            }
        }
    };
    ($($field:ty as $stored:ty => $variant:ident),*) => {$(
        exact!(
            $field as $stored => $variant,
            |field| field as $stored,
            |stored| stored as $field,
            |field| ScriptValue::Number(field as f64),
            |value: ScriptValue| value.to_f64() as $field
        );
    )*};
}

floats!(f32 => F32, f64 => F64);
exact!(i8 as i8 => I8, i16 as i16 => I16, i32 as i32 => I32, i64 as i64 => I64, isize as i64 => I64);
exact!(u8 as u8 => U8, u16 as u16 => U16, u32 as u32 => U32, u64 as u64 => U64, usize as u64 => U64);
exact!(bool as u8 => Bool, u8::from, |stored| stored != 0, ScriptValue::Bool, |value: ScriptValue| value.to_f64() != 0.0);
exact!(
    Entity as f64 => Entity,
    id_of,
    |id| entity_of(id).unwrap_or(Entity::PLACEHOLDER),
    ScriptValue::Entity,
    |value: ScriptValue| value.as_entity().unwrap_or(Entity::PLACEHOLDER)
);

/// Up to here, a double holds every integer and tells it from its neighbours.
pub(crate) const MAX_SAFE_INTEGER: f64 = ((1_u64 << 53) - 1) as f64;

/// The element type of a column, as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalarType {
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
    /// An id, which is a double.
    Entity,
}

impl ScalarType {
    /// Bytes per element.
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 | Self::Bool => 1,
            Self::I16 | Self::U16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F64 | Self::I64 | Self::U64 | Self::Entity => 8,
        }
    }

    /// The name in Rust, which the VMs' own halves of the host use too.
    pub fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::I8 => "i8",
            Self::U8 => "u8",
            Self::I16 => "i16",
            Self::U16 => "u16",
            Self::I32 => "i32",
            Self::U32 => "u32",
            Self::I64 => "i64",
            Self::U64 => "u64",
            Self::Bool => "bool",
            Self::Entity => "entity",
        }
    }

    /// The least and the greatest value of a flag, or of an integer that a double always holds.
    pub fn limits(self) -> Option<(f64, f64)> {
        Some(match self {
            Self::I8 => (i8::MIN.into(), i8::MAX.into()),
            Self::U8 => (0.0, u8::MAX.into()),
            Self::I16 => (i16::MIN.into(), i16::MAX.into()),
            Self::U16 => (0.0, u16::MAX.into()),
            Self::I32 => (i32::MIN.into(), i32::MAX.into()),
            Self::U32 => (0.0, u32::MAX.into()),
            Self::Bool => (0.0, 1.0),
            _ => return None,
        })
    }

    /// Whether all of these elements are sound, and none is an `f32` as large as an id.
    pub fn are_ordinary(self, values: &[u8]) -> bool {
        if self == Self::F32 { are_below(LEAST_ID, cast_slice(values)) } else { self.are_sound(values) }
    }

    /// Whether a component may take all of these elements.
    pub fn are_sound(self, values: &[u8]) -> bool {
        match self {
            Self::F32 => are_below(f32::INFINITY, cast_slice(values)),
            // Adding one to an exponent of all ones carries into the sign.
            Self::F64 => {
                let carry = |bits: &u64| (bits & f64::INFINITY.to_bits()) + f64::MIN_POSITIVE.to_bits();
                cast_slice(values).iter().fold(0, |any, bits| any | carry(bits)) >> 63 == 0
            }
            Self::Entity => cast_slice::<u8, f64>(values).iter().all(|&id| entity_of(id).is_some()),
            _ => true,
        }
    }

    /// One element, if it is a float.
    pub fn float(self, element: &[u8]) -> Option<f64> {
        match self {
            Self::F32 => Some(pod_read_unaligned::<f32>(element).into()),
            Self::F64 | Self::Entity => Some(pod_read_unaligned(element)),
            _ => None,
        }
    }

    /// Compares two elements as [`Scalar::differs`] does.
    pub fn are_alike(self, a: &[u8], b: &[u8]) -> bool {
        a == b || [a, b].iter().all(|element| self.float(element).is_some_and(f64::is_nan))
    }

    /// Describes an element that is not sound.
    pub fn flaw(self, element: &[u8]) -> String {
        match self.float(element) {
            Some(number) if self == Self::Entity => {
                format!("{}, which is no entity's id,", ScriptValue::Number(number))
            }
            Some(number) if number.is_nan() => "NaN (not a number)".to_owned(),
            _ => "an infinite or too large number".to_owned(),
        }
    }

    /// What a field of this type makes of a script's value, or else what it expects.
    pub fn admit(self, value: &ScriptValue) -> Result<ScriptValue, String> {
        let number = match *value {
            ScriptValue::Bool(flag) if self == Self::Bool => return Ok(flag.into()),
            ScriptValue::Number(number) => number,
            _ => f64::NAN,
        };
        let finite = |number: f64| Some(number.into()).filter(|_| number.is_finite());
        let whole = |(least, most): (f64, f64)| match number {
            _ if !(least..=most).contains(&number) => Err(format!("a number from {least} to {most}")),
            _ if number.fract() != 0.0 => Err("a whole number".to_owned()),
            _ => Ok(ScriptValue::Number(number + 0.0)),
        };
        match self {
            Self::F32 => finite((number as f32).into()).ok_or_else(|| "a number that fits an f32".to_owned()),
            Self::F64 => finite(number).ok_or_else(|| "a finite number".to_owned()),
            Self::I8 | Self::U8 | Self::I16 | Self::U16 | Self::I32 | Self::U32 => {
                whole(self.limits().expect("a double holds these"))
            }
            Self::I64 => whole((-MAX_SAFE_INTEGER, MAX_SAFE_INTEGER)),
            Self::U64 => whole((0.0, MAX_SAFE_INTEGER)),
            // A column of flags holds numbers in JavaScript.
            Self::Bool if number == 0.0 || number == 1.0 => Ok((number == 1.0).into()),
            Self::Bool => Err("true or false".to_owned()),
            Self::Entity => entity_of(number).map(Into::into).ok_or_else(|| {
                "an entity's id, from an `entity` column or an \"entity\" field (`state` cannot hold one)".to_owned()
            }),
        }
    }
}

/// Whether the magnitude of each of these floats is less than `bound`. Any other carries into the sign, which
/// vectorises on every CPU.
fn are_below(bound: f32, floats: &[u32]) -> bool {
    const SIGN: u32 = 1 << 31;
    floats.iter().fold(0, |any, bits| any | ((bits & !SIGN) + (SIGN - bound.to_bits()))) & SIGN == 0
}

/// Reusable bytes that are aligned for every element type.
#[derive(Default)]
pub(crate) struct AlignedBytes {
    words: Vec<u64>,
    len: usize,
}

impl AlignedBytes {
    /// Sets the length and lends the bytes, which hold leftovers.
    pub fn resize(&mut self, len: usize) -> &mut [u8] {
        if len > size_of_val(&self.words[..]) {
            self.words.resize(len.div_ceil(size_of::<u64>()), 0);
        }
        self.len = len;
        &mut bytemuck::cast_slice_mut(&mut self.words)[..len]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.resize(self.len)
    }

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }
}
