//! One parameter, and what its text alone shows to be wrong.

use super::Kind;
use super::lifetimes::Lifetimes;
use crate::errors::{Errors, nearest};
use crate::spelling::{bare, borrow_lifetime, mentions, text};
use crate::tokens::Extent;
use quote::quote;
use syn::{Attribute, FnArg, Meta, Pat, PatType, Path, Receiver, ReceiverKind, Type, parse_quote};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Plain,
    Receiver,
    Target,
    /// The target of a `Near`.
    Neighbour,
    Payload,
    /// It has an error already, so no check looks at it.
    Refused,
}

pub struct Parameter {
    /// For messages.
    pub name: String,
    pub role: Role,
    /// `None` if the type cannot be written in a closure.
    pub ty: Option<Type>,
    pub extent: Extent,
}

impl Parameter {
    /// Takes `#[target]` and `#[pair]` off the input.
    pub fn parse(input: &mut FnArg, kind: Kind, ecs: &Path, lifetimes: &Lifetimes, errors: &mut Errors) -> Self {
        match input {
            FnArg::Typed(typed) => Self::typed(typed, kind, lifetimes, errors),
            FnArg::Receiver(receiver) => Self::receiver(receiver, ecs, errors),
        }
    }

    /// Follows `parse` in a loop over `Near`.
    pub fn of_neighbours(&mut self, input: &FnArg, errors: &mut Errors) {
        self.role = match self.role {
            Role::Target => Role::Neighbour,
            Role::Payload => {
                let what = format!("`{}` is marked `#[pair]`, but neighbours have no payload", self.name);
                errors.add(
                    input,
                    what,
                    "remove it; for the distance, take the place of the source and of the `#[target]`",
                );
                Role::Refused
            }
            role => role,
        };
    }

    fn typed(input: &mut PatType, kind: Kind, lifetimes: &Lifetimes, errors: &mut Errors) -> Self {
        let PatType { attrs, pat, ty, .. } = input;
        let name = match &**pat {
            Pat::Ident(pat) => pat.ident.to_string(),
            _ => text(ty),
        };
        let (mut role, extent) = (take_role(attrs, &name, kind, errors), Extent::of(&quote!(#pat #ty)));
        if mentions(ty, &|word| word == "impl") {
            errors.add(
                &ty,
                format!("`{name}` has an `impl Trait` type, but nothing is passed to a system to infer it from"),
                "declare a type parameter, as in `fn cull<T: Component>(item: &T)`, and add the system as `cull::<Enemy>`",
            );
            return Self { name, role: Role::Refused, ty: None, extent };
        }
        let ty = match borrow_lifetime(ty).filter(|lifetime| lifetime.ident == "static") {
            Some(lifetime) => {
                let what = format!("`{name}` is borrowed for one call, so it cannot be `'static`");
                errors.add(lifetime, what, "remove `'static`; to keep something, copy the value, or keep its `Entity`");
                role = Role::Refused;
                (**ty).clone()
            }
            None => lifetimes.erase_in_type(ty),
        };
        Self { name, role, ty: Some(ty), extent }
    }

    fn receiver(input: &mut Receiver, ecs: &Path, errors: &mut Errors) -> Self {
        for marker in input.attrs.extract_if(.., |attr| marker(attr).is_some()) {
            errors.add(marker, "`self` is a resource, not a part of a pair", "take `this: &Self` in its place");
        }
        let borrow = match &input.kind {
            ReceiverKind::Reference(_, lifetime, mutable) => Some((lifetime, mutable)),
            ReceiverKind::Typed(_, ty) => match bare(ty) {
                Type::Reference(reference) => Some((&reference.lifetime, &reference.mutability)),
                _ => None,
            },
            _ => None,
        };
        let ty = match borrow.filter(|(lifetime, _)| lifetime.as_ref().is_none_or(|name| name.ident != "static")) {
            Some((_, None)) => Some(parse_quote!(#ecs::Res<'_, Self>)),
            Some((_, Some(_))) => Some(parse_quote!(#ecs::ResMut<'_, Self>)),
            None => {
                let help = "take `&self` or `&mut self`";
                errors.add(&input, "`self` is a resource, which a system borrows for one call", help);
                None
            }
        };
        let role = if ty.is_some() { Role::Receiver } else { Role::Refused };
        Self { name: "self".into(), role, ty, extent: Extent::of(&Receiver { attrs: Vec::new(), ..input.clone() }) }
    }
}

/// The marker that an attribute is, or is meant to be.
fn marker(attr: &Attribute) -> Option<&'static str> {
    nearest(&attr.path().get_ident()?.to_string(), &["target", "pair", "source"])
}

fn take_role(attrs: &mut Vec<Attribute>, name: &str, kind: Kind, errors: &mut Errors) -> Role {
    let mut role = Role::Plain;
    for (nth, attr) in attrs.extract_if(.., |attr| marker(attr).is_some()).enumerate() {
        let (written, meant) = (text(attr.path()), marker(&attr).unwrap_or_default());
        let (what, help) = if kind != Kind::Pairs {
            (
                format!("`{name}` is marked `#[{written}]`, but `#[{}]` visits no pairs", kind.attribute()),
                "write `#[for_each_pair(Relation)]` on the function, or remove the mark".to_owned(),
            )
        } else if meant == "source" {
            (format!("there is no `#[{written}]`"), "remove it: an unmarked parameter is of the source".into())
        } else if nth > 0 {
            (
                format!("`{name}` is marked twice"),
                "keep `#[target]` for a component of the target, or `#[pair]` for the payload".into(),
            )
        } else if written != meant || !matches!(attr.meta, Meta::Path(_)) {
            (format!("unknown mark `#[{}]`", text(&attr.meta)), format!("did you mean `#[{meant}]`?"))
        } else {
            role = if meant == "target" { Role::Target } else { Role::Payload };
            continue;
        };
        errors.add(attr, what, help);
        role = Role::Refused;
    }
    role
}
