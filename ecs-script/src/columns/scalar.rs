//! Which values of a script fit a field of each type.

use crate::simd::with_wide_vectors;
use crate::value::ScriptValue;
use crate::value::handle::is_handle;
use crate::value::id::{LEAST_ID, entity_of};
use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use ecs::{Scalar, ScalarType, ShortText};

/// Up to here, a double holds every integer and tells it from its neighbours.
pub(crate) const MAX_SAFE_INTEGER: f64 = ((1_u64 << 53) - 1) as f64;

/// What scripts may store in each type. In a column, an entity is its id, which is a double.
pub(crate) trait ScalarRules {
    /// The least and the greatest value of a flag, or of an integer that a double always holds.
    fn limits(self) -> Option<(f64, f64)>;
    /// Copies these elements. Returns whether all are ordinary: sound, and no `f32` as large as an id.
    fn copy_and_check(self, values: &[u8], copy: &mut [u8]) -> bool;
    /// Whether a component may take all of these elements: each float is finite, and each entity is an id or a handle.
    fn are_sound(self, values: &[u8]) -> bool;
    /// One element, if it is a float.
    fn float(self, element: &[u8]) -> Option<f64>;
    /// Whether two elements have the same bits, or are both NaN.
    fn are_alike(self, a: &[u8], b: &[u8]) -> bool;
    /// Describes an element that is not sound.
    fn flaw(self, element: &[u8]) -> String;
    /// What a field of this type makes of a script's value, or else what it expects.
    fn admit(self, value: &ScriptValue) -> Result<Scalar, String>;
}

impl ScalarRules for ScalarType {
    fn limits(self) -> Option<(f64, f64)> {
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

    fn copy_and_check(self, values: &[u8], copy: &mut [u8]) -> bool {
        if self != Self::F32 {
            copy.copy_from_slice(values);
            return self.are_sound(values);
        }
        let (floats, copy): (&[u32], &mut [u32]) = (cast_slice(values), cast_slice_mut(copy));
        with_wide_vectors(
            #[inline(always)]
            || {
                let mut carries = 0;
                for (&bits, copy) in floats.iter().zip(copy) {
                    (*copy, carries) = (bits, carries | carry_unless_below(LEAST_ID, bits));
                }
                carries & SIGN == 0
            },
        )
    }

    fn are_sound(self, values: &[u8]) -> bool {
        match self {
            Self::F32 => {
                cast_slice(values).iter().fold(0, |any, &bits| any | carry_unless_below(f32::INFINITY, bits)) & SIGN
                    == 0
            }
            // Adding one to an exponent of all ones carries into the sign.
            Self::F64 => {
                let carry = |bits: &u64| (bits & f64::INFINITY.to_bits()) + f64::MIN_POSITIVE.to_bits();
                cast_slice(values).iter().fold(0, |any, bits| any | carry(bits)) >> 63 == 0
            }
            Self::Entity => cast_slice::<u8, f64>(values).iter().all(|&id| entity_of(id).is_some() || is_handle(id)),
            _ => true,
        }
    }

    fn float(self, element: &[u8]) -> Option<f64> {
        match self {
            Self::F32 => Some(pod_read_unaligned::<f32>(element).into()),
            Self::F64 | Self::Entity => Some(pod_read_unaligned(element)),
            _ => None,
        }
    }

    fn are_alike(self, a: &[u8], b: &[u8]) -> bool {
        a == b || [a, b].iter().all(|element| self.float(element).is_some_and(f64::is_nan))
    }

    fn flaw(self, element: &[u8]) -> String {
        match self.float(element) {
            Some(number) if self == Self::Entity => {
                format!("{}, which is no entity's id,", ScriptValue::Number(number))
            }
            Some(number) if number.is_nan() => "NaN (not a number)".to_owned(),
            _ => "an infinite or too large number".to_owned(),
        }
    }

    fn admit(self, value: &ScriptValue) -> Result<Scalar, String> {
        let number = match *value {
            ScriptValue::Bool(flag) if self == Self::Bool => return Ok(Scalar::Bool(flag)),
            ScriptValue::Number(number) => number,
            _ => f64::NAN,
        };
        let finite = |number: f64| Some(Scalar::Number(number)).filter(|_| number.is_finite());
        let whole = |(least, most): (f64, f64)| match number {
            _ if !(least..=most).contains(&number) => Err(format!("a number from {least} to {most}")),
            _ if number.fract() != 0.0 => Err("a whole number".to_owned()),
            _ => Ok(Scalar::Number(number + 0.0)),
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
            Self::Bool if number == 0.0 || number == 1.0 => Ok(Scalar::Bool(number == 1.0)),
            Self::Bool => Err("true or false".to_owned()),
            Self::Text => (value.as_text().ok_or("a text".to_owned()))
                .and_then(|text| {
                    text.try_into().map_err(|_| format!("a text of at most {} bytes", ShortText::CAPACITY))
                })
                .map(Scalar::Text),
            Self::Entity => entity_of(number).map(Scalar::Entity).ok_or_else(|| {
                "an entity's id, from an `entity` column or an \"entity\" field (`state` cannot hold one)".to_owned()
            }),
        }
    }
}

const SIGN: u32 = 1 << 31;

/// Has the sign bit unless the magnitude of this float is less than `bound`. That vectorises on every CPU.
#[inline(always)]
fn carry_unless_below(bound: f32, bits: u32) -> u32 {
    (bits & !SIGN) + (SIGN - bound.to_bits())
}
