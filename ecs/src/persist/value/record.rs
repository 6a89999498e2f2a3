//! The serializer: from any value to tokens.

use super::fault::Fault;
use super::{ENTITY_NEWTYPE, Group, MAX_DEPTH, Members, Token, Value, append, close, open};
use crate::storage::entity::Entity;
use serde_core::ser::{self, Serialize};
use std::any::type_name;
use std::borrow::Cow;

type Result<T = ()> = std::result::Result<T, Fault>;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::persist) enum Purpose {
    Scene,
    Save,
    Checksum,
}

pub(in crate::persist) struct Recorder<'a> {
    pub(in crate::persist) tokens: Vec<Token<'a>>,
    purpose: Purpose,
    depth: usize,
}

impl<'a> Recorder<'a> {
    pub(in crate::persist) fn new(purpose: Purpose) -> Self {
        Self { tokens: Vec::new(), purpose, depth: 0 }
    }

    /// The one value that has been recorded since the tokens were cleared.
    #[inline]
    pub(in crate::persist) fn value(&self) -> Value<'_> {
        Value(&self.tokens)
    }

    #[inline]
    pub(in crate::persist) fn word(&mut self, word: &'a str) {
        append(&mut self.tokens, || Token::Text(Cow::Borrowed(word)));
    }

    #[inline]
    fn push(&mut self, token: impl FnOnce() -> Token<'a>) -> Result {
        append(&mut self.tokens, token);
        Ok(())
    }

    #[inline]
    fn descend(&mut self) -> Result {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Fault::too_deep()) } else { Ok(()) }
    }

    #[inline]
    fn begin(&mut self, group: Group) -> Result<Open<'_, 'a>> {
        self.descend()?;
        Ok(Open { start: open(&mut self.tokens, group), recorder: self, in_variant: false, sorted: false })
    }

    fn begin_variant(&mut self, variant: &'static str, group: Group) -> Result<Open<'_, 'a>> {
        self.begin(Group::Struct)?.recorder.word(variant);
        Ok(Open { in_variant: true, ..self.begin(group)? })
    }

    #[inline]
    fn end(&mut self, start: usize) {
        close(&mut self.tokens, start);
        self.depth -= 1;
    }

    /// Sorts the members of the last group; a map's by key.
    fn sort(&mut self, start: usize) {
        let is_map = matches!(self.tokens[start], Token::Group(Group::Map, _));
        let unsorted = self.tokens.split_off(start + 1);
        let (mut members, mut items, mut end) = (Members(&unsorted), Vec::new(), 0);
        while members.nth(usize::from(is_map)).is_some() {
            let start = std::mem::replace(&mut end, unsorted.len() - members.0.len());
            items.push(&unsorted[start..end]);
        }
        items.sort_unstable();
        items.into_iter().for_each(|item| self.tokens.extend_from_slice(item));
    }
}

/// Whether a collection, given by its type's name, has another order in every run. Serde's data
/// model does not tell a `HashSet` from a `Vec`, nor a `HashMap` from a map whose order matters.
fn is_hashed(collection: &str) -> bool {
    let outermost = collection.split_once('<').map_or(collection, |(outermost, _)| outermost);
    outermost.ends_with("HashSet") || outermost.ends_with("HashMap")
}

/// A group that is being recorded.
pub(in crate::persist) struct Open<'r, 'a> {
    recorder: &'r mut Recorder<'a>,
    start: usize,
    /// Whether a variant's group and name come just before, and end with it.
    in_variant: bool,
    sorted: bool,
}

impl Open<'_, '_> {
    #[inline]
    fn finish(self) -> Result {
        if self.sorted {
            self.recorder.sort(self.start);
        }
        self.recorder.end(self.start);
        if self.in_variant {
            self.recorder.end(self.start - 2);
        }
        Ok(())
    }
}

macro_rules! widen {
    ($($method:ident($Type:ty) => $wider:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $Type) -> Result {
            self.$wider(value.into())
        }
    )*};
}

impl<'r, 'a> ser::Serializer for &'r mut Recorder<'a> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Open<'r, 'a>;
    type SerializeTuple = Open<'r, 'a>;
    type SerializeTupleStruct = Open<'r, 'a>;
    type SerializeTupleVariant = Open<'r, 'a>;
    type SerializeMap = Open<'r, 'a>;
    type SerializeStruct = Open<'r, 'a>;
    type SerializeStructVariant = Open<'r, 'a>;

    // `is_human_readable` stays true for saves too: serde reads tagged and flattened data as if it
    // were, so a type with a compact form would not load from there.

    widen! {
        serialize_i8(i8) => serialize_i64,
        serialize_i16(i16) => serialize_i64,
        serialize_i32(i32) => serialize_i64,
        serialize_u8(u8) => serialize_u64,
        serialize_u16(u16) => serialize_u64,
        serialize_u32(u32) => serialize_u64,
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result {
        self.push(|| Token::Bool(value))
    }

    #[inline]
    fn serialize_i64(self, value: i64) -> Result {
        self.push(|| u64::try_from(value).map_or(Token::Negative(value), Token::Unsigned))
    }

    #[inline]
    fn serialize_u64(self, value: u64) -> Result {
        self.push(|| Token::Unsigned(value))
    }

    fn serialize_i128(self, value: i128) -> Result {
        match (i64::try_from(value), u64::try_from(value)) {
            (Ok(value), _) => self.serialize_i64(value),
            (_, Ok(value)) => self.serialize_u64(value),
            _ => self.collect_str(&value),
        }
    }

    fn serialize_u128(self, value: u128) -> Result {
        match u64::try_from(value) {
            Ok(value) => self.serialize_u64(value),
            Err(_) => self.collect_str(&value),
        }
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result {
        let bits = if value.is_nan() && self.purpose == Purpose::Checksum { !0 } else { value.to_bits() };
        self.push(|| Token::F32(bits))
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result {
        let bits = if value.is_nan() && self.purpose == Purpose::Checksum { !0 } else { value.to_bits() };
        self.push(|| Token::F64(bits))
    }

    fn serialize_char(self, value: char) -> Result {
        self.collect_str(&value)
    }

    fn serialize_str(self, value: &str) -> Result {
        self.push(|| Token::Text(Cow::Owned(value.to_owned())))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result {
        self.push(|| Token::Bytes(value.into()))
    }

    #[inline]
    fn serialize_none(self) -> Result {
        self.push(|| Token::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        let start = self.tokens.len();
        self.descend()?;
        value.serialize(&mut *self)?;
        let reads_as_none = match self.tokens[start] {
            Token::Null | Token::Group(Group::Some, _) => true,
            Token::Entity(Entity::PLACEHOLDER) => self.purpose == Purpose::Scene,
            _ => false,
        };
        if reads_as_none {
            self.tokens.insert(start, Token::Group(Group::Some, self.tokens.len() - start));
        }
        self.depth -= 1;
        Ok(())
    }

    #[inline]
    fn serialize_unit(self) -> Result {
        self.push(|| Token::Null)
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Result {
        let in_scene = self.purpose == Purpose::Scene;
        self.push(|| if in_scene { Token::Group(Group::Struct, 0) } else { Token::Null })
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result {
        self.push(|| Token::Text(Cow::Borrowed(variant)))
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result {
        value.serialize(&mut *self)?;
        if name == ENTITY_NEWTYPE
            && let Some(token) = self.tokens.last_mut()
            && let Token::Unsigned(bits) = *token
            && let Some(entity) = Entity::from_bits(bits)
        {
            *token = Token::Entity(entity);
        }
        Ok(())
    }

    fn serialize_newtype_variant<T>(self, _: &'static str, _: u32, variant: &'static str, value: &T) -> Result
    where
        T: Serialize + ?Sized,
    {
        let mut group = self.begin(Group::Struct)?;
        ser::SerializeStruct::serialize_field(&mut group, variant, value)?;
        group.finish()
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Open<'r, 'a>> {
        self.begin(Group::List)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Open<'r, 'a>> {
        self.begin(Group::List)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Open<'r, 'a>> {
        self.begin(Group::List)
    }

    fn serialize_tuple_variant(self, _: &'static str, _: u32, variant: &'static str, _: usize) -> Result<Open<'r, 'a>> {
        self.begin_variant(variant, Group::List)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Open<'r, 'a>> {
        let sorted = match self.purpose {
            // `#[serde(flatten)]` gives no length, and may hide a `HashMap`.
            Purpose::Scene => len.is_none(),
            Purpose::Save => false,
            Purpose::Checksum => true,
        };
        Ok(Open { sorted, ..self.begin(Group::Map)? })
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Open<'r, 'a>> {
        self.begin(Group::Struct)
    }

    fn serialize_struct_variant(self, _: &'static str, _: u32, name: &'static str, _: usize) -> Result<Open<'r, 'a>> {
        self.begin_variant(name, Group::Struct)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result {
        let list = Open { sorted: is_hashed(type_name::<I>()), ..self.begin(Group::List)? };
        items.into_iter().try_for_each(|item| item.serialize(&mut *list.recorder))?;
        list.finish()
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(self, entries: I) -> Result {
        let sorted = self.purpose == Purpose::Checksum || is_hashed(type_name::<I>());
        let mut map = Open { sorted, ..self.begin(Group::Map)? };
        entries.into_iter().try_for_each(|(key, value)| ser::SerializeMap::serialize_entry(&mut map, &key, &value))?;
        map.finish()
    }
}

macro_rules! impl_group {
    ($($Trait:ident { $($method:ident($($key:ident)?)),* })*) => {$(
        impl ser::$Trait for Open<'_, '_> {
            type Ok = ();
            type Error = Fault;

            $(
                #[inline]
                fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result {
                    $(self.recorder.word($key);)?
                    value.serialize(&mut *self.recorder)
                }
            )*

            #[inline]
            fn end(self) -> Result {
                self.finish()
            }
        }
    )*};
}

impl_group! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(key) }
    SerializeStructVariant { serialize_field(key) }
}
