//! Checks the CBOR of a save as it reads it. Nothing is reserved by a count that the file gives: lists grow as their
//! items arrive, and every item takes at least a byte.

use super::cbor::{ENTITY_TAG, FIRST_SHAPE_TAG, SOME_TAG, plain_length};
use super::fault::Fault;
use super::{MAX_DEPTH, Source};
use crate::persist::error::{PersistError, corrupted};
use crate::storage::entity::Entity;
use crate::world::time::{Clock, Speed, Time};
use minicbor::data::Type;
use std::num::NonZeroU32;
use std::time::Duration;

type Result<T> = std::result::Result<T, PersistError>;

#[cold]
fn malformed(error: minicbor::decode::Error) -> PersistError {
    corrupted(&error.to_string())
}

pub(in crate::persist) struct Decoder<'a> {
    cbor: minicbor::Decoder<'a>,
    shapes: Vec<Vec<&'a str>>,
}

impl<'a> Decoder<'a> {
    /// Reads the shapes, which come first.
    pub(in crate::persist) fn new(body: &'a [u8]) -> Result<Self> {
        let mut decoder = Self { cbor: minicbor::Decoder::new(body), shapes: Vec::new() };
        decoder.shapes = decoder.list(|decoder| decoder.list(Self::text))?;
        Ok(decoder)
    }

    pub(in crate::persist) fn is_done(&self) -> bool {
        self.cbor.position() == self.cbor.input().len()
    }

    pub(in crate::persist) fn unsigned(&mut self) -> Result<u32> {
        self.cbor.u32().map_err(malformed)
    }

    pub(in crate::persist) fn generation(&mut self) -> Result<NonZeroU32> {
        NonZeroU32::new(self.unsigned()?).ok_or_else(|| corrupted("a generation is 0"))
    }

    pub(in crate::persist) fn text(&mut self) -> Result<&'a str> {
        self.cbor.str().map_err(malformed)
    }

    pub(in crate::persist) fn array(&mut self) -> Result<u64> {
        self.cbor.array().map_err(malformed)?.ok_or_else(|| corrupted("an array has no length"))
    }

    pub(in crate::persist) fn array_of(&mut self, len: usize) -> Result<()> {
        if self.array()? == len as u64 { Ok(()) } else { Err(corrupted("an array has the wrong length")) }
    }

    pub(in crate::persist) fn map(&mut self) -> Result<u64> {
        self.cbor.map().map_err(malformed)?.ok_or_else(|| corrupted("a map has no length"))
    }

    pub(in crate::persist) fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for _ in 0..self.array()? {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(in crate::persist) fn slots(&mut self) -> Result<Vec<u32>> {
        let mut slot = 0;
        self.list(|decoder| {
            let next = decoder.cbor.i64().map_err(malformed)?.saturating_add(i64::from(slot));
            slot = u32::try_from(next).map_err(|_| corrupted("a slot is out of range"))?;
            Ok(slot)
        })
    }

    pub(in crate::persist) fn entity(&mut self) -> Result<Entity> {
        if self.tag()? == ENTITY_TAG { self.entity_after_tag() } else { Err(corrupted("an entity is missing")) }
    }

    fn entity_after_tag(&mut self) -> Result<Entity> {
        self.array_of(2)?;
        let (index, generation) = (self.unsigned()?, self.unsigned()?);
        Entity::from_bits(u64::from(generation) << 32 | u64::from(index)).ok_or_else(|| corrupted("a generation is 0"))
    }

    fn tag(&mut self) -> Result<u64> {
        Ok(self.cbor.tag().map_err(malformed)?.as_u64())
    }

    pub(in crate::persist) fn time(&mut self) -> Result<Option<Time>> {
        if self.cbor.datatype().map_err(malformed)? == Type::Null {
            return self.cbor.null().map(|()| None).map_err(malformed);
        }
        let has_speed = match self.array()? {
            14 => false,
            18 => true,
            _ => return Err(corrupted("its time has the wrong length")),
        };
        let (dt, stepping) = (self.cbor.f32().map_err(malformed)?, self.cbor.bool().map_err(malformed)?);
        let (tick, step) = (self.cbor.u64().map_err(malformed)?, self.cbor.u64().map_err(malformed)?);
        let mut duration = || match (self.cbor.u64().map_err(malformed)?, self.unsigned()?) {
            (seconds, nanos @ ..1_000_000_000) => Ok(Duration::new(seconds, nanos)),
            _ => Err(corrupted("a time is out of range")),
        };
        let ticks = Clock { delta: duration()?, elapsed: duration()?, frame: tick };
        let steps = Clock { delta: duration()?, elapsed: duration()?, frame: step };
        let (remainder, mut speed) = (duration()?, Speed::default());
        if has_speed {
            speed.real_delta = Some(duration()?).filter(|&real_delta| real_delta != ticks.delta);
            (speed.is_paused, speed.scale) =
                (self.cbor.bool().map_err(malformed)?, self.cbor.f32().map_err(malformed)?);
        }
        if !Speed::allows(speed.scale) {
            return Err(corrupted("the scale of its time is out of range"));
        }
        Ok(Some(Time { dt, stepping, ticks, steps, remainder, speed }))
    }

    /// A source that starts with the next value.
    #[inline]
    pub(in crate::persist) fn value(&mut self) -> Result<Source<'_>> {
        let start = self.cbor.position();
        self.pass_value(0)?;
        Ok(Source::cbor(&self.cbor.input()[start..], &self.shapes))
    }

    #[inline(always)]
    fn pass_value(&mut self, depth: usize) -> Result<()> {
        let (start, input) = (self.cbor.position(), self.cbor.input());
        match input.get(start).copied().and_then(plain_length) {
            Some(length) if start + length <= input.len() => self.cbor.set_position(start + length),
            _ => return self.pass_any_value(depth),
        }
        Ok(())
    }

    fn pass_any_value(&mut self, depth: usize) -> Result<()> {
        let cbor = &mut self.cbor;
        let passed = match cbor.datatype().map_err(malformed)? {
            Type::Null => cbor.null(),
            Type::Bool => cbor.bool().map(drop),
            Type::U8 | Type::U16 | Type::U32 | Type::U64 => cbor.u64().map(drop),
            Type::I8 | Type::I16 | Type::I32 | Type::I64 => cbor.i64().map(drop),
            Type::F32 => cbor.f32().map(drop),
            Type::F64 => cbor.f64().map(drop),
            Type::String => cbor.str().map(drop),
            Type::Bytes => cbor.bytes().map(drop),
            Type::Array => return self.array().and_then(|len| self.pass_members(len, depth)),
            Type::Map => return self.map().and_then(|len| self.pass_members(len.saturating_mul(2), depth)),
            Type::Tag => match self.tag()? {
                ENTITY_TAG => return self.entity_after_tag().map(drop),
                SOME_TAG => return self.pass_members(1, depth),
                tag => return self.pass_struct(tag, depth),
            },
            other => Err(minicbor::decode::Error::type_mismatch(other)),
        };
        passed.map_err(malformed)
    }

    fn pass_members(&mut self, members: u64, depth: usize) -> Result<()> {
        if depth >= MAX_DEPTH {
            return Err(corrupted(&Fault::too_deep().to_string()));
        }
        (0..members).try_for_each(|_| self.pass_value(depth + 1))
    }

    fn pass_struct(&mut self, tag: u64, depth: usize) -> Result<()> {
        let shape = tag.checked_sub(FIRST_SHAPE_TAG).and_then(|shape| self.shapes.get(usize::try_from(shape).ok()?));
        let fields = shape.ok_or_else(|| corrupted("a tag is unknown"))?.len();
        self.array_of(fields)?;
        self.pass_members(fields as u64, depth)
    }
}
