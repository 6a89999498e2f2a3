//! Hashes a value of a fixed shape as it serializes, which for plain data comes to a few multiplications.
//!
//! It gives up on a sequence or a map, whose order may be an accident. The recorder knows what to do with those.
//! It also gives up on a NaN, which lets a search for those pass over all other values at this speed.

use serde::ser::{self, Impossible, Serialize, Serializer};
use std::fmt;
use xxhash_rust::xxh64::xxh64;

/// The options and variants that one value may have. A chain of boxes has one for each link.
const MAX_CHOICES: u32 = 256;
/// It is odd, so no two words have the same product.
const MULTIPLIER: u64 = 0xd6e8_feb8_6659_fd93;

/// A hash of a sequence of words. Changing any one of them changes it.
#[derive(Clone, Copy, Default)]
pub(in crate::persist) struct Digest {
    pub(in crate::persist) hash: u64,
    choices: u32,
    has_nan: bool,
}

impl Digest {
    /// `None` if it gives up, or the value fails to serialize.
    #[inline(always)]
    pub(in crate::persist) fn of<T: Serialize + ?Sized>(value: &T) -> Option<u64> {
        let mut digest = Self::default();
        value.serialize(&mut digest).ok().filter(|()| !digest.has_nan).map(|()| digest.hash)
    }

    /// Ties the hash of a component to the slot of its entity.
    #[inline]
    pub(in crate::persist) fn of_value_in(slot: u32, hash: u64) -> u64 {
        // The value's hash is well mixed already, so spreading the slot over the word is enough.
        let mut digest = Self { hash: u64::from(slot).wrapping_mul(MULTIPLIER), ..Self::default() };
        digest.add(hash);
        digest.hash
    }

    #[inline(always)]
    pub(in crate::persist) fn add(&mut self, word: u64) {
        let mixed = (self.hash ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15).wrapping_mul(MULTIPLIER);
        self.hash = mixed ^ mixed >> 32;
    }

    #[inline(always)]
    fn word(&mut self, word: u64) -> Result {
        self.add(word);
        Ok(())
    }

    #[inline(always)]
    fn float(&mut self, is_nan: bool, bits: u64) -> Result {
        // Giving up at once would take a branch for each float.
        self.has_nan |= is_nan;
        self.word(bits)
    }

    #[inline(always)]
    fn choose(&mut self, choice: u32) -> Result<&mut Self> {
        self.add(choice.into());
        self.choices += 1;
        if self.choices <= MAX_CHOICES { Ok(self) } else { Err(GivenUp) }
    }
}

#[derive(Debug)]
pub(in crate::persist) struct GivenUp;

type Result<T = ()> = std::result::Result<T, GivenUp>;

impl fmt::Display for GivenUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the value has no fixed shape")
    }
}

impl std::error::Error for GivenUp {}

impl ser::Error for GivenUp {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

macro_rules! methods {
    ($($method:ident $(<$T:ident>)? ($digest:ident $(, $argument:tt: $Argument:ty)*) $(-> $Output:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        fn $method $(<$T: Serialize + ?Sized>)? (self $(, $argument: $Argument)*) -> Result$(<$Output>)? {
            let $digest = self;
            $body
        }
    )*};
}

type Name = &'static str;

impl Serializer for &mut Digest {
    type Ok = ();
    type Error = GivenUp;
    type SerializeSeq = Impossible<(), GivenUp>;
    type SerializeMap = Impossible<(), GivenUp>;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn is_human_readable(&self) -> bool {
        false
    }

    methods! {
        serialize_bool(it, value: bool) = it.word(value.into());
        serialize_char(it, value: char) = it.word(value.into());
        serialize_u8(it, value: u8) = it.word(value.into());
        serialize_u16(it, value: u16) = it.word(value.into());
        serialize_u32(it, value: u32) = it.word(value.into());
        serialize_u64(it, value: u64) = it.word(value);
        serialize_u128(it, value: u128) = it.word((value >> 64) as u64).and(it.word(value as u64));
        serialize_i8(it, value: i8) = it.word(value as u64);
        serialize_i16(it, value: i16) = it.word(value as u64);
        serialize_i32(it, value: i32) = it.word(value as u64);
        serialize_i64(it, value: i64) = it.word(value as u64);
        serialize_i128(it, value: i128) = it.serialize_u128(value as u128);
        // Adding 0.0 makes the two zeros alike.
        serialize_f32(it, value: f32) = it.float(value.is_nan(), (value + 0.0).to_bits().into());
        serialize_f64(it, value: f64) = it.float(value.is_nan(), (value + 0.0).to_bits());
        serialize_str(it, value: &str) = it.serialize_bytes(value.as_bytes());
        serialize_bytes(it, value: &[u8]) = it.word(xxh64(value, 0));
        serialize_none(it) = it.word(0);
        serialize_some<T>(it, value: &T) = value.serialize(it.choose(1)?);
        serialize_unit(it) = it.word(0);
        serialize_unit_struct(it, _: Name) = it.word(0);
        serialize_unit_variant(it, _: Name, index: u32, _: Name) = it.word(index.into());
        serialize_newtype_struct<T>(it, _: Name, value: &T) = value.serialize(it);
        serialize_newtype_variant<T>(it, _: Name, index: u32, _: Name, value: &T) = value.serialize(it.choose(index)?);
        serialize_seq(_it, _: Option<usize>) -> Self::SerializeSeq = Err(GivenUp);
        serialize_map(_it, _: Option<usize>) -> Self::SerializeMap = Err(GivenUp);
        serialize_tuple(it, _: usize) -> Self = Ok(it);
        serialize_tuple_struct(it, _: Name, _: usize) -> Self = Ok(it);
        serialize_tuple_variant(it, _: Name, index: u32, _: Name, _: usize) -> Self = it.choose(index);
        serialize_struct(it, _: Name, _: usize) -> Self = Ok(it);
        serialize_struct_variant(it, _: Name, index: u32, _: Name, _: usize) -> Self = it.choose(index);
    }
}

macro_rules! groups {
    ($($Trait:ident $method:ident $($Key:ident)?;)*) => {$(
        impl ser::$Trait for &mut Digest {
            type Ok = ();
            type Error = GivenUp;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $Key,)? value: &T) -> Result {
                value.serialize(&mut **self)
            }

            $(fn skip_field(&mut self, name: $Key) -> Result {
                self.word(!xxh64(name.as_bytes(), 0))
            })?

            #[inline(always)]
            fn end(self) -> Result {
                Ok(())
            }
        }
    )*};
}
groups! {
    SerializeTuple serialize_element;
    SerializeTupleStruct serialize_field;
    SerializeTupleVariant serialize_field;
    SerializeStruct serialize_field Name;
    SerializeStructVariant serialize_field Name;
}
