//! Any serde value, read in place from CBOR or JSON that is known to be well formed.

mod access;
pub(super) mod cbor;
pub(super) mod decode;
pub(super) mod digest;
pub(super) mod fault;
pub(super) mod json;
pub(super) mod keyed;
pub(super) mod number;
pub(super) mod order;
pub(super) mod read;
pub(super) mod record;
pub(super) mod replay;
pub(super) mod shapes;
pub(super) mod underlay;

use crate::storage::entity::Entity;
use json::Escapes;
use std::cell::Cell;

/// How deeply containers may nest. It bounds every recursion over a value.
pub(super) const MAX_DEPTH: usize = 128;

/// The name of the newtype that an [`Entity`] serializes as, by which it is recognised.
pub(super) const ENTITY_NEWTYPE: &str = "EcsEntityBits";

/// What a value is recorded for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Purpose {
    Scene,
    /// Structs refer to shapes. For the others a struct is a map that spells out its field names.
    Save,
    Checksum,
}

/// A whole value, or the start of a container. The derived order sorts the members of hashed
/// collections, so checksums depend on it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Token<'a> {
    Null,
    Bool(bool),
    Negative(i64),
    Unsigned(u64),
    /// Its bits.
    F32(u32),
    /// Its bits.
    F64(u64),
    /// As JSON spells it, since only the type that reads it knows how to round it.
    Number(&'a str),
    Entity(Entity),
    Text(&'a str),
    Bytes(&'a [u8]),
    Container(Container),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Container {
    List,
    /// Keys and values by turns: a map, a struct, or a variant's name and its data.
    Map,
    /// Around a value that would otherwise read as `None`. Any other `Some` is just its value.
    Some,
}

/// The bytes that values lie in.
pub(super) struct Source<'a> {
    syntax: Syntax<'a>,
    /// The start and the end of the last container that was passed, so that none is read and then skipped too.
    passed: Cell<(usize, usize)>,
}

#[derive(Clone, Copy)]
enum Syntax<'a> {
    /// With the field names of each shape.
    Cbor(&'a [u8], &'a [Vec<&'a str>]),
    Json(&'a str, &'a Escapes),
}

const NOWHERE: usize = usize::MAX;

impl<'a> Source<'a> {
    #[inline]
    pub(super) fn cbor(bytes: &'a [u8], shapes: &'a [Vec<&'a str>]) -> Self {
        Self { syntax: Syntax::Cbor(bytes, shapes), passed: Cell::new((NOWHERE, 0)) }
    }

    pub(super) fn json(text: &'a str, escapes: &'a Escapes) -> Self {
        Self { syntax: Syntax::Json(text, escapes), passed: Cell::new((NOWHERE, 0)) }
    }

    /// The value that starts at a byte.
    #[inline]
    pub(super) fn at(&self, start: usize) -> Value<'_> {
        Value::At(self, start)
    }

    /// Where the value that starts at a byte ends.
    #[inline(always)]
    pub(super) fn end_of(&self, start: usize) -> usize {
        match (self.passed.get(), self.syntax) {
            ((container, end), _) if container == start => end,
            (_, Syntax::Cbor(bytes, _)) => cbor::end_of(bytes, start),
            (_, Syntax::Json(text, _)) => json::end_of(text.as_bytes(), start),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    At(&'a Source<'a>, usize),
    /// A key that is spelled elsewhere, and the start of its value.
    Name(&'a &'a str, usize),
    /// A value that was left out. It reads as null, and never takes the blame.
    Absent,
}

/// A value's place in its source, for what outlives the borrow. Later values have greater ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) struct Address(usize);

impl Address {
    pub(super) fn byte(self) -> usize {
        self.0 / 2
    }
}

impl<'a> Value<'a> {
    #[inline(always)]
    pub(super) fn head(self) -> Token<'a> {
        match self {
            Self::At(source, start) => match source.syntax {
                Syntax::Cbor(bytes, _) => cbor::token(bytes, start),
                Syntax::Json(text, escapes) => json::token(text, escapes, start),
            },
            Self::Name(name, _) => Token::Text(name),
            Self::Absent => Token::Null,
        }
    }

    /// Its bits, if it is an `f32` in CBOR.
    #[inline(always)]
    pub(super) fn as_f32(self) -> Option<u32> {
        let Self::At(Source { syntax: Syntax::Cbor(bytes, _), .. }, start) = self else { return None };
        cbor::as_f32(bytes, start)
    }

    #[inline(always)]
    pub(super) fn container(self) -> Option<Container> {
        if let Token::Container(container) = self.head() { Some(container) } else { None }
    }

    #[inline(always)]
    pub(super) fn text(self) -> Option<&'a str> {
        if let Token::Text(text) = self.head() { Some(text) } else { None }
    }

    /// Null, or a container without members.
    #[inline]
    pub(super) fn is_empty(self) -> bool {
        matches!(self.head(), Token::Null | Token::Container(_)) && self.members().next().is_none()
    }

    /// None, unless it is a container.
    #[inline(always)]
    pub(super) fn members(self) -> Members<'a> {
        let Self::At(source, container) = self else { return Members::NONE };
        let inside = match source.syntax {
            Syntax::Cbor(bytes, shapes) => cbor::inside(bytes, shapes, container),
            Syntax::Json(text, _) => {
                matches!(text.as_bytes()[container], b'[' | b'{').then_some((container + 1, usize::MAX, &[][..]))
            }
        };
        inside.map_or(Members::NONE, |(at, left, names)| Members {
            source: Some(source),
            container,
            at,
            left,
            names,
            is_given: false,
        })
    }

    /// Its members, if it is a struct that has a shape.
    #[inline(always)]
    pub(super) fn shaped_members(self) -> Option<Members<'a>> {
        let Self::At(source @ Source { syntax: Syntax::Cbor(bytes, shapes), .. }, container) = self else {
            return None;
        };
        let (at, names) = cbor::inside_shaped(bytes, shapes, container)?;
        Some(Members { source: Some(source), container, at, left: names.len() * 2, names, is_given: false })
    }

    /// The value as the only member of a list.
    pub(super) fn alone(self) -> Members<'a> {
        let Self::At(source, at) = self else { return Members::NONE };
        Members { source: Some(source), at, left: 1, ..Members::NONE }
    }

    /// The keys and values of a map.
    pub(super) fn entries(self) -> impl Iterator<Item = (Self, Self)> {
        let mut members = self.members();
        std::iter::from_fn(move || members.next().zip(members.next()))
    }

    #[inline]
    pub(super) fn address(self) -> Option<Address> {
        match self {
            Self::At(_, start) => Some(Address(start * 2 + 1)),
            Self::Name(_, start) => Some(Address(start * 2)),
            Self::Absent => None,
        }
    }

    /// Whether an address is of this value or of one within it.
    pub(super) fn holds(self, address: Address) -> bool {
        self.address() == Some(address)
            || matches!(self, Self::At(source, start) if (start + 1..source.end_of(start)).contains(&address.byte()))
    }

    /// The way down to an address, as in `components.path.points[2].x`.
    #[cold]
    pub(super) fn path_to(mut self, address: Address) -> String {
        let mut path = String::new();
        while let Some((nth, member)) = self.members().enumerate().find(|(_, member)| member.holds(address)) {
            match self.container() {
                Some(Container::List) => path += &format!("[{nth}]"),
                // A complaint about a key names the key itself.
                Some(Container::Map) if nth % 2 == 0 => break,
                Some(Container::Map) => match self.members().nth(nth - 1).map(Self::head) {
                    Some(Token::Text(key)) => path += &format!(".{}", super::error::quoted(key).trim_matches('"')),
                    Some(Token::Unsigned(key)) => path += &format!(".{key}"),
                    Some(Token::Negative(key)) => path += &format!(".{key}"),
                    _ => path += &format!("[{}]", nth / 2),
                },
                _ => {}
            }
            self = member;
        }
        path.strip_prefix('.').unwrap_or(&path).to_owned()
    }
}

/// The values in a container. It passes each only when the next is asked for, by when its end may be known.
#[derive(Clone)]
pub(super) struct Members<'a> {
    source: Option<&'a Source<'a>>,
    container: usize,
    at: usize,
    /// JSON ends at its bracket instead.
    left: usize,
    /// The keys to come, of a struct that has a shape.
    names: &'a [&'a str],
    /// Whether the value at `at` has been given out.
    is_given: bool,
}

impl<'a> Members<'a> {
    pub(super) const NONE: Self =
        Self { source: None, container: NOWHERE, at: 0, left: 0, names: &[], is_given: false };

    /// The name of the next field of a struct that has a shape, and where its value starts, sooner than `next` gives them.
    #[inline(always)]
    pub(super) fn next_named(&mut self) -> Option<(&'a &'a str, usize)> {
        let (source, name) = (self.source?, self.names.split_off_first()?);
        if std::mem::replace(&mut self.is_given, true) {
            self.at = source.end_of(self.at);
        }
        self.left -= 2;
        Some((name, self.at))
    }

    /// The value of that field.
    #[inline(always)]
    pub(super) fn named_value(&self) -> Value<'a> {
        self.source.map_or(Value::Absent, |source| Value::At(source, self.at))
    }

    /// Whether all members have been given out, as far as that is known without a look at the source.
    #[inline(always)]
    pub(super) fn is_counted_out(&self) -> bool {
        self.left == 0
    }

    /// Notes where the container ends, as `next` would, once it is counted out.
    #[inline(always)]
    pub(super) fn close(&mut self) {
        if let Some(source) = self.source {
            source.passed.set((self.container, if self.is_given { source.end_of(self.at) } else { self.at }));
        }
    }

    /// Just the next few.
    pub(super) fn first(self, count: usize) -> Self {
        Self { container: NOWHERE, left: count, ..self }
    }

    /// How many are left, which CBOR tells without a pass over them.
    #[inline]
    pub(super) fn left(&self) -> usize {
        match self.source {
            Some(Source { syntax: Syntax::Json(..), .. }) => self.clone().count(),
            _ => self.left,
        }
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        let source = self.source?;
        if std::mem::take(&mut self.is_given) {
            self.at = source.end_of(self.at);
        }
        if let (Syntax::Json(text, _), 1..) = (source.syntax, self.left) {
            match json::next_member(text.as_bytes(), self.at) {
                Ok(start) => self.at = start,
                Err(end) => (self.at, self.left) = (end, 0),
            }
        }
        if self.left == 0 {
            source.passed.set((self.container, self.at));
            return None;
        }
        self.left -= 1;
        if self.left % 2 == 1
            && let Some(name) = self.names.split_off_first()
        {
            return Some(Value::Name(name, self.at));
        }
        self.is_given = true;
        Some(Value::At(source, self.at))
    }
}
