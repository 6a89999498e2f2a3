//! Serde's side of the recorder.
//!
//! Little is inlined: a derived `Serialize` then comes to one call for each field, of a function that all fields of that
//! type share.

use super::{Form, Frame, Purpose, Recorder, Result, Started};
use crate::persist::value::cbor::{self, Encoder, SOME_TAG};
use crate::persist::value::fault::Fault;
use crate::persist::value::order::{CollectionPlace, Part};
use crate::persist::value::{Container, ENTITY_NEWTYPE, Token};
use crate::storage::entity::Entity;
use serde::ser::{self, Serialize};
use std::any::type_name;

impl Recorder {
    fn begin(&mut self, form: Form, name: &'static str, len: usize) -> Result<Open<'_>> {
        let (frame, part) = (self.open(form, len)?, self.part);
        Ok(Open { recorder: self, frame, variant: None, name, part, run: None })
    }

    /// Returns where the value within starts.
    fn begin_some(&mut self) -> Result<usize> {
        self.descend()?;
        Ok(*self.some_at.insert(self.out.end()))
    }

    /// Tags the value if it would otherwise read as `None`.
    fn end_some(&mut self, start: usize) {
        self.some_at = None;
        let reads_as_none = match cbor::token(&self.out.bytes, start) {
            Token::Null | Token::Container(Container::Some) => true,
            Token::Entity(Entity::PLACEHOLDER) => self.purpose == Purpose::Scene,
            _ => false,
        };
        if reads_as_none {
            self.out.replace(start..start, |out| out.tag(SOME_TAG));
        }
        self.depth -= 1;
    }

    /// Turns the bits of an entity, which end the output, into its tagged form.
    fn respell_entity(&mut self, start: usize) {
        if let Token::Unsigned(bits) = cbor::token(&self.out.bytes, start)
            && let Some(entity) = Entity::from_bits(bits)
        {
            self.out.bytes.truncate(start);
            self.out.entity(entity);
            if self.purpose == Purpose::Scene {
                self.traces.entities.push(entity);
            }
        }
    }

    fn begin_variant(&mut self, form: Form, variant: &'static str, len: usize) -> Result<Open<'_>> {
        let mut outer = self.open(Form::Struct, 1)?;
        self.key(&mut outer, variant);
        Ok(Open { variant: Some(outer), ..self.begin(form, variant, len)? })
    }
}

/// A container that is being recorded.
pub(in crate::persist) struct Open<'r> {
    recorder: &'r mut Recorder,
    frame: Frame,
    /// The container around it that gives the variant's name.
    variant: Option<Frame>,
    /// Of the struct, the variant, or the type that is iterated.
    name: &'static str,
    part: Part,
    run: Option<Started>,
}

impl Open<'_> {
    #[inline]
    fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.count_item();
        self.recorder.member(self.part.ty, 0, value)
    }

    #[inline]
    fn count_item(&mut self) {
        let (start, untested) = (self.recorder.out.end(), self.recorder.traces.untested);
        self.run.get_or_insert(Started { start, count: self.frame.count, untested });
        self.frame.count += 1;
    }

    #[inline(always)]
    fn end_run(&mut self) {
        if let Some(run) = self.run.take().filter(|run| self.frame.count > run.count + 1) {
            let Recorder { root, purpose, .. } = *self.recorder;
            let place = CollectionPlace { root, purpose, part: self.part, iterated: self.name };
            self.recorder.settle(&run, &place, self.frame.form == Form::Map);
        }
    }

    #[inline(never)]
    fn positional<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.frame.count += 1;
        self.recorder.member(self.part.ty, self.frame.count, value)
    }

    #[inline(never)]
    fn named<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result {
        if self.recorder.lists_fields {
            self.recorder.note_field(self.name, name);
        }
        self.recorder.key(&mut self.frame, name);
        self.recorder.member(self.part.ty, self.frame.count, value)
    }

    fn finish(mut self) -> Result {
        self.end_run();
        self.recorder.close(self.frame);
        if let Some(variant) = self.variant {
            self.recorder.close(variant);
        }
        Ok(())
    }
}

macro_rules! integers {
    ($($method:ident($Type:ty) => $write:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $Type) -> Result {
            self.note_kind(stringify!($Type));
            self.put(|out| out.$write(value.into()))
        }
    )*};
}

impl<'r> ser::Serializer for &'r mut Recorder {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Open<'r>;
    type SerializeTuple = Open<'r>;
    type SerializeTupleStruct = Open<'r>;
    type SerializeTupleVariant = Open<'r>;
    type SerializeMap = Open<'r>;
    type SerializeStruct = Open<'r>;
    type SerializeStructVariant = Open<'r>;

    // `is_human_readable` stays true for saves too: serde reads tagged and flattened data as if it
    // were, so a type with a compact form would not load from there.

    integers! {
        serialize_i8(i8) => signed,
        serialize_i16(i16) => signed,
        serialize_i32(i32) => signed,
        serialize_i64(i64) => signed,
        serialize_u8(u8) => unsigned,
        serialize_u16(u16) => unsigned,
        serialize_u32(u32) => unsigned,
        serialize_u64(u64) => unsigned,
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result {
        self.put(|out| out.bool(value))
    }

    fn serialize_i128(self, value: i128) -> Result {
        self.note_kind("i128");
        match (i64::try_from(value), u64::try_from(value)) {
            (Ok(value), _) => self.serialize_i64(value),
            (_, Ok(value)) => self.serialize_u64(value),
            _ => self.collect_str(&value),
        }
    }

    fn serialize_u128(self, value: u128) -> Result {
        self.note_kind("u128");
        match u64::try_from(value) {
            Ok(value) => self.serialize_u64(value),
            Err(_) => self.collect_str(&value),
        }
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result {
        let bits = self.float_bits.of_f32(value);
        self.put(|out| out.f32(bits))
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result {
        let bits = self.float_bits.of_f64(value);
        self.put(|out| out.f64(bits))
    }

    fn serialize_char(self, value: char) -> Result {
        self.note_kind("char");
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, value: &str) -> Result {
        self.put(|out| out.text(value))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result {
        self.put(|out| out.byte_string(value))
    }

    #[inline]
    fn serialize_none(self) -> Result {
        self.put(Encoder::null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        let start = self.begin_some()?;
        self.member(self.part.owner, self.part.field, value)?;
        self.end_some(start);
        Ok(())
    }

    #[inline]
    fn serialize_unit(self) -> Result {
        self.put(Encoder::null)
    }

    fn serialize_unit_struct(self, name: &'static str) -> Result {
        self.note_kind(name);
        let is_in_option = self.purpose == Purpose::Scene && self.some_at == Some(self.out.end());
        if self.braces_markers || is_in_option { self.put(|out| out.map(0)) } else { self.put(Encoder::null) }
    }

    fn serialize_unit_variant(self, name: &'static str, _: u32, variant: &'static str) -> Result {
        self.note_kind(name);
        self.serialize_str(variant)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result {
        let start = self.out.end();
        self.note_kind(name);
        self.member(self.part.ty, 1, value)?;
        if name == ENTITY_NEWTYPE {
            self.respell_entity(start);
        }
        Ok(())
    }

    fn serialize_newtype_variant<T>(self, name: &'static str, _: u32, variant: &'static str, value: &T) -> Result
    where
        T: Serialize + ?Sized,
    {
        let mut container = self.begin(Form::Struct, name, 1)?;
        container.named(variant, value)?;
        container.finish()
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<Open<'r>> {
        self.begin(Form::List, "", len.unwrap_or(0))
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<Open<'r>> {
        self.begin(Form::Tuple, "", len)
    }

    #[inline]
    fn serialize_tuple_struct(self, name: &'static str, len: usize) -> Result<Open<'r>> {
        self.note_kind(name);
        self.begin(Form::Tuple, name, len)
    }

    fn serialize_tuple_variant(self, _: &'static str, _: u32, variant: &'static str, len: usize) -> Result<Open<'r>> {
        self.begin_variant(Form::Tuple, variant, len)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Open<'r>> {
        self.begin(Form::Map, "", len.unwrap_or(0))
    }

    #[inline(always)]
    fn serialize_struct(self, name: &'static str, len: usize) -> Result<Open<'r>> {
        self.note_kind(name);
        self.begin(Form::Struct, name, len)
    }

    fn serialize_struct_variant(self, _: &'static str, _: u32, variant: &'static str, len: usize) -> Result<Open<'r>> {
        self.begin_variant(Form::Struct, variant, len)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result {
        let items = items.into_iter();
        let mut list = self.begin(Form::List, type_name::<I>(), items.size_hint().0)?;
        for item in items {
            list.item(&item)?;
        }
        list.finish()
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(self, entries: I) -> Result {
        let entries = entries.into_iter();
        let mut map = self.begin(Form::Map, type_name::<I>(), entries.size_hint().0)?;
        for (key, value) in entries {
            ser::SerializeMap::serialize_entry(&mut map, &key, &value)?;
        }
        map.finish()
    }
}

impl ser::SerializeMap for Open<'_> {
    type Ok = ();
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result {
        // So serde gives a tag, and the fields beside a flattened map. They keep their places.
        if type_name::<T>() == "str" && self.recorder.purpose != Purpose::Checksum {
            self.end_run();
            return self.positional(key);
        }
        self.item(key)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result {
        self.recorder.member(self.part.ty, if self.run.is_some() { 0 } else { self.frame.count }, value)
    }

    fn end(self) -> Result {
        self.finish()
    }
}

macro_rules! impl_group {
    ($($Trait:ident::$method:ident($($key:ident)?) => $add:ident,)*) => {$(
        impl ser::$Trait for Open<'_> {
            type Ok = ();
            type Error = Fault;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? value: &T) -> Result {
                self.$add($($key,)? value)
            }

            $(fn skip_field(&mut self, $key: &'static str) -> Result {
                self.recorder.note_field(self.name, $key);
                Ok(())
            })?

            #[inline(always)]
            fn end(self) -> Result {
                self.finish()
            }
        }
    )*};
}

impl_group! {
    SerializeSeq::serialize_element() => item,
    SerializeTuple::serialize_element() => positional,
    SerializeTupleStruct::serialize_field() => positional,
    SerializeTupleVariant::serialize_field() => positional,
    SerializeStruct::serialize_field(key) => named,
    SerializeStructVariant::serialize_field(key) => named,
}
