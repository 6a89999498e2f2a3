//! Any serde value as a flat list of tokens. A group's token is followed by those of its members.

pub(super) mod fault;
pub(super) mod record;
pub(super) mod replay;

use crate::storage::entity::Entity;
use std::borrow::Cow;

/// How deeply groups may nest. It bounds every recursion over a value.
pub(super) const MAX_DEPTH: usize = 128;

/// The name of the newtype that an [`Entity`] serializes as, by which it is recognised.
pub(super) const ENTITY_NEWTYPE: &str = "EcsEntityBits";

/// The derived order sorts the members of hashed collections.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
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
    Text(Cow<'a, str>),
    Bytes(Box<[u8]>),
    /// With the number of tokens within it.
    Group(Group, usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    List,
    /// Keys and values by turns.
    Map,
    /// A map whose keys are field names. A variant with data has one, its own name.
    Struct,
    /// Around a value that would otherwise read as `None`. Any other `Some` is just its value.
    Some,
}

/// The tokens of exactly one value.
#[derive(Clone, Copy)]
pub(super) struct Value<'a>(pub(super) &'a [Token<'a>]);

impl<'a> Value<'a> {
    /// Stands for a value that was left out. It has no place in any file, and so never takes the blame.
    pub(super) fn absent() -> Self {
        static NULL: [Token; 1] = [Token::Null];
        Self(&NULL)
    }

    #[inline]
    pub(super) fn head(self) -> &'a Token<'a> {
        &self.0[0]
    }

    #[inline]
    pub(super) fn group(self) -> Option<Group> {
        if let Token::Group(group, _) = self.head() { Some(*group) } else { None }
    }

    #[inline]
    pub(super) fn text(self) -> Option<&'a str> {
        if let Token::Text(text) = self.head() { Some(text) } else { None }
    }

    /// None, unless it is a group.
    #[inline]
    pub(super) fn members(self) -> Members<'a> {
        Members(&self.0[1..])
    }

    /// The keys and values of a map or a struct.
    pub(super) fn entries(self) -> impl Iterator<Item = (Self, Self)> {
        let mut members = self.members();
        std::iter::from_fn(move || members.next().zip(members.next()))
    }

    /// Stands for the value in a fault, which outlives the borrow.
    #[inline]
    pub(super) fn address(self) -> usize {
        self.0.as_ptr().addr()
    }

    /// Which of the tokens is at an address.
    pub(super) fn position_of(self, address: usize) -> Option<usize> {
        Some(address.checked_sub(self.address())? / size_of::<Token>()).filter(|&position| position < self.0.len())
    }

    /// The way down to the token at an address, as in `components.path.points[2].x`.
    #[cold]
    pub(super) fn path_to(mut self, address: usize) -> String {
        let mut path = String::new();
        let holds = |(_, member): &(usize, Self)| member.position_of(address).is_some();
        while let Some((nth, member)) = self.members().enumerate().find(holds) {
            match self.group() {
                Some(Group::List) => path += &format!("[{nth}]"),
                // A complaint about a key names the key itself.
                Some(Group::Map | Group::Struct) if nth % 2 == 0 => break,
                Some(Group::Map | Group::Struct) => match self.members().nth(nth - 1).map(Self::head) {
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

/// The values that lie side by side in some tokens.
#[derive(Clone)]
pub(super) struct Members<'a>(pub(super) &'a [Token<'a>]);

impl<'a> Iterator for Members<'a> {
    type Item = Value<'a>;

    #[inline]
    fn next(&mut self) -> Option<Value<'a>> {
        let within = if let Token::Group(_, within) = self.0.first()? { *within } else { 0 };
        self.0.split_off(..within + 1).map(Value)
    }
}

/// Makes room first, so that the token is built in place. A plain `push` builds it on the stack in
/// pieces and copies it whole, which stalls the processor.
#[inline]
pub(super) fn append<'a>(tokens: &mut Vec<Token<'a>>, token: impl FnOnce() -> Token<'a>) {
    tokens.extend(std::iter::once_with(token));
}

/// Starts a group that [`close`] ends, and returns its position.
#[inline]
pub(super) fn open(tokens: &mut Vec<Token<'_>>, group: Group) -> usize {
    append(tokens, || Token::Group(group, 0));
    tokens.len() - 1
}

#[inline]
pub(super) fn close(tokens: &mut [Token<'_>], start: usize) {
    if let [Token::Group(_, within), rest @ ..] = &mut tokens[start..] {
        *within = rest.len();
    }
}
