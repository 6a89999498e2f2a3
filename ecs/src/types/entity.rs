//! The handle of an entity.

use std::fmt;
use std::num::NonZeroU32;
use std::str::FromStr;

/// A handle to an entity: 8 bytes, also inside an `Option`.
///
/// Once its entity is despawned a handle never matches a live entity again. It means nothing to
/// another world.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entity {
    index: u32,
    generation: NonZeroU32,
}

impl Entity {
    /// A handle that no world ever gives out, for a field that is filled in later.
    pub const PLACEHOLDER: Self = Self { index: u32::MAX, generation: NonZeroU32::MAX };

    #[inline(always)]
    pub(crate) const fn new(index: u32, generation: NonZeroU32) -> Self {
        Self { index, generation }
    }

    /// The slot, which no other live entity shares and a later one may reuse.
    #[inline]
    pub const fn index(self) -> u32 {
        self.index
    }

    /// Counts the uses of the slot, from 1.
    #[inline]
    pub const fn generation(self) -> u32 {
        self.generation.get()
    }

    /// The handle as a number, which [`from_bits`](Self::from_bits) turns back.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        (self.generation.get() as u64) << 32 | self.index as u64
    }

    /// The handle behind [`to_bits`](Self::to_bits), or `None` if no handle has these bits.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Self> {
        match NonZeroU32::new((bits >> 32) as u32) {
            Some(generation) => Some(Self { index: bits as u32, generation }),
            None => None,
        }
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::PLACEHOLDER {
            return f.write_str("PLACEHOLDER");
        }
        write!(f, "{}v{}", self.index, self.generation)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A text is not an [`Entity`] as that prints.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct ParseEntityError;

/// Reads what `Display` prints, as in `12v1`.
impl FromStr for Entity {
    type Err = ParseEntityError;

    fn from_str(text: &str) -> Result<Self, ParseEntityError> {
        let parse = |(index, generation): (&str, &str)| Some(Self::new(index.parse().ok()?, generation.parse().ok()?));
        let placeholder = (text == "PLACEHOLDER").then_some(Self::PLACEHOLDER);
        text.split_once('v').and_then(parse).or(placeholder).ok_or(ParseEntityError)
    }
}

impl fmt::Display for ParseEntityError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("expected an entity's slot and generation, as in 12v1")
    }
}

impl std::error::Error for ParseEntityError {}
