//! Serde's accessors, through which a visitor takes the parts of a list, a map or a variant, each as a [`Replay`].

use super::fault::Fault;
use super::read::Struct;
use super::replay::{Lend, Replay, Role};
use super::underlay::Inherited;
use super::{Container, Members, Token, Value};
use crate::persist::error::listed;
use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, Visitor};
use std::marker::PhantomData;

type Result<T> = std::result::Result<T, Fault>;

impl<'a, 'de> Replay<'a, 'de> {
    pub(super) fn elements(self) -> Elements<'a, 'de> {
        Elements { list: self, members: self.value.members() }
    }

    pub(super) fn entries(&self, owner: Option<Struct<'a>>) -> Entries<'_, 'a, 'de> {
        let (members, in_lists) = (self.value.members(), self.value.container() == Some(Container::List));
        let inherited = self.notes.underlay.map_or(&[][..], |underlay| underlay.inherited_by(self.value));
        let (key, value) = (Value::Absent, Value::Absent);
        Entries { map: self, members, inherited, in_lists, owner, lend_names: None, key, value }
    }

    /// The fields of a struct, if it is spelled as an object.
    pub(super) fn named_fields(&self, owner: Struct<'a>) -> Option<Entries<'_, 'a, 'de>> {
        if let Some(members) = self.value.shaped_members() {
            let lend = self.lend.filter(|_| !self.notes.alters_keys());
            let (owner, key, value) = (Some(owner), Value::Absent, Value::Absent);
            return Some(Entries {
                map: self,
                members,
                inherited: &[],
                in_lists: false,
                owner,
                lend_names: lend,
                key,
                value,
            });
        }
        // A marker that has since gained fields is null.
        matches!(self.value.head(), Token::Container(Container::Map) | Token::Null).then(|| self.entries(Some(owner)))
    }

    pub(super) fn variant(self, known: &[&str]) -> Result<Variant<'a, 'de>> {
        let mut members = self.value.members();
        match (self.value.head(), members.next(), members.next(), members.next()) {
            (Token::Text(_), ..) => Ok(Variant { name: self.value, data: self.member(Value::Absent) }),
            (Token::Container(Container::Map), Some(name), Some(data), None) => {
                Ok(Variant { name, data: self.member(data) })
            }
            _ => Err(Fault::mismatch(&format!("one of the variants {}", listed(known)), self.value)),
        }
    }
}

/// The members of a list.
pub(super) struct Elements<'a, 'de> {
    list: Replay<'a, 'de>,
    members: Members<'a>,
}

impl<'a, 'de> Elements<'a, 'de> {
    fn next(&mut self) -> Option<Replay<'a, 'de>> {
        Some(self.list.member(self.members.next()?))
    }

    fn left(&self) -> usize {
        self.list.notes.size_hint.unwrap_or_else(|| self.members.left())
    }

    /// Refuses the elements that the type has left over.
    pub(super) fn end(self) -> Result<()> {
        match self.members.count() {
            0 => Ok(()),
            left => Err(self.list.not_list_of(self.list.value.members().count() - left)),
        }
    }
}

impl<'de> de::SeqAccess<'de> for Elements<'_, 'de> {
    type Error = Fault;

    #[inline(never)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(element) = self.next() else { return Ok(None) };
        Ok(Some(element.feed(seed)?))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left())
    }
}

/// A lone value, as a list of one.
pub(super) struct OnlyField<'a, 'de>(pub(super) Option<Replay<'a, 'de>>);

impl<'de> de::SeqAccess<'de> for OnlyField<'_, 'de> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(field) = self.0.take() else { return Ok(None) };
        Ok(Some(field.feed(seed)?))
    }
}

/// The keys and values of a map or a struct.
pub(super) struct Entries<'r, 'a, 'de> {
    map: &'r Replay<'a, 'de>,
    members: Members<'a>,
    /// The entries that follow its own.
    inherited: &'a [Inherited<'a>],
    /// Whether each member is a `[key, value]`.
    in_lists: bool,
    owner: Option<Struct<'a>>,
    /// Set if the keys are those of a shape, and are given as they are.
    lend_names: Option<&'a Lend<'a, 'de>>,
    /// The last entry. With `lend_names`, `members` has its value.
    key: Value<'a>,
    value: Value<'a>,
}

impl<'a, 'de> Entries<'_, 'a, 'de> {
    pub(super) fn give<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        match visitor.visit_map(&mut *self) {
            Ok(value) => {
                self.end()?;
                Ok(value)
            }
            Err(fault) => Err(self.map.notes.explain(fault, self.map.value)),
        }
    }

    /// The next field of a struct that has a shape, which needs no search and no check.
    fn next_name(&mut self) -> Option<&'de str> {
        let lend = self.lend_names?;
        let (name, start) = self.members.next_named()?;
        self.key = Value::Name(name, start);
        Some((lend.text)(name))
    }

    #[inline(always)]
    fn pending_value(&self) -> Replay<'a, 'de> {
        // Copying a whole value that has just been stored word by word would stall.
        if self.lend_names.is_some() {
            return self.map.member(self.members.named_value()).in_role(Role::Field);
        }
        self.map.member(self.value).in_role(if self.owner.is_some() { Role::Field } else { Role::Plain })
    }

    #[cold]
    fn blame_value(&self, fault: Fault) -> Fault {
        fault.at(self.pending_value().value)
    }

    /// Notes the field that was just given, if the type has passed over it.
    #[inline]
    fn end_value(&self) -> Result<()> {
        if self.map.notes.was_ignored.get() { self.note_ignored() } else { Ok(()) }
    }

    #[cold]
    fn note_ignored(&self) -> Result<()> {
        self.map.notes.was_ignored.set(false);
        self.owner.map_or(Ok(()), |owner| self.map.notes.add_unread(owner, self.map.value, self.key))
    }

    /// Refuses the entries that the type has left over.
    fn end(&mut self) -> Result<()> {
        if self.members.is_counted_out() {
            self.members.close();
            return Ok(());
        }
        self.members.next().map_or(Ok(()), |key| Err(Fault::mismatch("no more keys", key)))
    }

    fn advance(&mut self) -> Option<Replay<'a, 'de>> {
        loop {
            let members = if self.in_lists { &mut self.members.next()?.members() } else { &mut self.members };
            let own = members.next().and_then(|key| Some((key, members.next()?)));
            (self.key, self.value) = own.or_else(|| self.inherited.split_off_first().copied())?;
            self.map.notes.underlay.inspect(|underlay| underlay.enter_tier_of(self.value));
            if let Some(key) = self.map.notes.key_to_give(self.owner, self.key) {
                self.key = key;
                return Some(self.map.member(key).in_role(Role::Key));
            }
        }
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, '_, 'de> {
    type Error = Fault;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.members.is_counted_out() && self.inherited.is_empty() {
            return Ok(None);
        }
        if let Some(name) = self.next_name() {
            return match seed.deserialize(BorrowedStrDeserializer::<Fault>::new(name)) {
                Ok(field) => Ok(Some(field)),
                Err(fault) => Err(fault.at(self.key)),
            };
        }
        let Some(key) = self.advance() else { return Ok(None) };
        Ok(Some(key.feed(seed)?))
    }

    #[inline(never)]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        match seed.deserialize(self.pending_value()) {
            Ok(value) => self.end_value().map(|()| value),
            Err(fault) => Err(self.blame_value(fault)),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        self.map.notes.size_hint
    }
}

/// The name and the data of an enum's variant.
pub(super) struct Variant<'a, 'de> {
    name: Value<'a>,
    data: Replay<'a, 'de>,
}

impl<'de> de::EnumAccess<'de> for Variant<'_, 'de> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        Ok((self.data.member(self.name).feed(seed)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, 'de> {
    type Error = Fault;

    fn unit_variant(self) -> Result<()> {
        self.data.feed(PhantomData)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.data.feed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value> {
        self.data.deserialize_tuple_struct("", len, visitor).map_err(|fault| fault.at(self.data.value))
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Result<V::Value> {
        let owner = Struct { name: self.data.member(self.name).name().unwrap_or_default(), fields };
        self.data.fields(owner, visitor).map_err(|fault| fault.at(self.data.value))
    }
}
