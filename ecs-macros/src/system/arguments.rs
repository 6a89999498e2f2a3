//! The arguments of the three attributes.

use super::Kind;
use crate::errors::Errors;
use crate::options::{Item, Known, Unknown, Word, items};
use crate::spelling::{bare, inside, text};
use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::{Expr, Path, Type, parse_quote};

pub struct Arguments {
    pub ecs: Path,
    pub relation: Option<Type>,
    /// `None` stands for one that is already refused.
    pub filters: Vec<Option<Type>>,
    pub target_filters: Vec<Option<Type>>,
    pub parallel: Option<Ident>,
    pub serial: Option<Ident>,
    pub per_chunk: Option<Ident>,
    pub parents_first: Option<Ident>,
    pub scalar: Option<Ident>,
    /// The radius of a `Near`.
    pub within: Option<Expr>,
}

impl Arguments {
    pub fn parse(kind: Kind, tokens: TokenStream, errors: &mut Errors) -> Self {
        let (relation, filters, target_filters, parallel, serial, per_chunk, parents_first, scalar, within) =
            Default::default();
        let ecs = parse_quote!(::ecs);
        let mut arguments =
            Self { ecs, relation, filters, target_filters, parallel, serial, per_chunk, parents_first, scalar, within };
        let mut known = Known::new(match kind {
            Kind::Rows => &["parallel", "serial", "per_chunk", "scalar", "crate"],
            Kind::Pairs => &["parallel", "serial", "parents_first", "target", "within", "scalar", "crate"],
            Kind::Service => &["crate"],
        });
        for item in items(tokens) {
            match item {
                Item::Word(word) => match known.find(&word, errors) {
                    Ok(Some(name)) => arguments.set(name, word, errors),
                    Ok(None) => {}
                    Err(Unknown) => arguments.refuse_option(kind, &word, errors),
                },
                Item::Type(ty) if kind == Kind::Service => errors.add(
                    &ty,
                    format!("`{}` has nothing to filter: `#[exclusive]` visits no entities", text(&ty)),
                    "write `#[system(..)]` to be called for each entity, or put the filter in a `Query` parameter",
                ),
                Item::Predicate(predicate) if kind == Kind::Service => errors.add(
                    predicate,
                    "an attribute takes no predicate",
                    "put an `if` in the body, or pass a condition to `run_if`",
                ),
                Item::Type(ty) if kind == Kind::Pairs && arguments.relation.is_none() => arguments.relation = Some(*ty),
                item => arguments.filters.push(filter(item, errors)),
            }
        }
        if kind == Kind::Pairs && arguments.relation.is_none() {
            let attribute = Ident::new("for_each_pair", Span::call_site());
            errors.add(attribute, "`#[for_each_pair]` needs a relation", "name it, as in `#[for_each_pair(ChildOf)]`");
        }
        if let Some(option) = arguments.parents_first.take_if(|_| arguments.within.is_some()) {
            errors.add(option, "neighbours have no parents", "remove `parents_first`");
        }
        if let Some(parallel) = arguments.parallel.take_if(|_| arguments.serial.is_some()) {
            let what = "this loop cannot be `parallel`, because `serial` keeps it on one thread";
            errors.add(parallel, what, "remove one of the two");
        }
        arguments
    }

    fn set(&mut self, name: &str, word: Word, errors: &mut Errors) {
        let flag = match name {
            "crate" => return word.crate_path(errors).into_iter().for_each(|path| self.ecs = path),
            "target" => {
                let Some(list) = word.list() else {
                    self.target_filters.push(None);
                    return errors.add(
                        word,
                        "`target` takes a list of filters",
                        "write it as in `target(With<Player>)`",
                    );
                };
                return self.target_filters.extend(items(list).into_iter().map(|item| filter(item, errors)));
            }
            "within" => {
                let radius = word.value();
                if radius.is_none() {
                    let help =
                        "write `within = 2.5`, or `within = |tuning: &Tuning| tuning.reach` for one from a resource";
                    errors.add(word, "`within` takes a radius", help);
                }
                return self.within = Some(radius.unwrap_or_else(|| parse_quote!(0.0)));
            }
            "parallel" => &mut self.parallel,
            "serial" => &mut self.serial,
            "per_chunk" => &mut self.per_chunk,
            "scalar" => &mut self.scalar,
            _ => &mut self.parents_first,
        };
        word.refuse_value(errors);
        *flag = Some(word.name);
    }

    fn refuse_option(&mut self, kind: Kind, word: &Word, errors: &mut Errors) {
        let name = word.name.to_string();
        let (mut what, attribute) = (format!("unknown option `{name}`"), kind.attribute());
        let help = match (&*name, kind) {
            ("after" | "before" | "in_set" | "run_if" | "active_if", _) => {
                format!("say this where the system is added: `add(my_system.{name}(..))`")
            }
            ("stage" | "schedule", _) => "say this where the system is added: `add_to(Stage::Last, my_system)`".into(),
            ("parallel" | "serial" | "per_chunk" | "parents_first" | "target" | "within" | "scalar", _) => {
                what = format!("`{name}` is not an option of `#[{attribute}]`");
                match (&*name, kind) {
                    (_, Kind::Service) => "remove it: this function is called once, so there is no loop to tune",
                    ("per_chunk", _) => "remove it: pairs are visited one at a time",
                    _ => "remove it, or write `#[for_each_pair(Relation, ..)]` to visit pairs",
                }
                .into()
            }
            (_, Kind::Service) => "the only option of `#[exclusive]` is `crate = path`".into(),
            ("with" | "without" | "added" | "changed" | "not", _) => {
                format!("filters are types: write `{}{}<T>`", name[..1].to_uppercase(), &name[1..])
            }
            (_, Kind::Rows) => {
                "`#[system]` takes filter types such as `With<T>`, `parallel`, `serial`, `per_chunk`, `scalar` and `crate = path`"
                    .into()
            }
            (_, Kind::Pairs) => "after the relation come filter types such as `With<T>`, `target(filters)`, \
                                 `within = radius`, `parallel`, `serial`, `parents_first`, `scalar` and `crate = path`"
                .into(),
        };
        errors.add(&word.name, what, help);
        if kind != Kind::Service {
            // It may have been meant as a filter.
            self.filters.push(None);
        }
    }
}

fn filter(item: Item, errors: &mut Errors) -> Option<Type> {
    let Item::Type(ty) = item else {
        let help = "to skip an entity by its values, put an `if` in the body";
        let starts_as_type = item.to_token_stream().to_string().starts_with(char::is_uppercase);
        match item {
            Item::Predicate(tokens) if !starts_as_type => errors.add(tokens, "an attribute takes no predicate", help),
            item => {
                errors.add(item, "expected a filter type", "write types such as `With<T>`, with commas between them")
            }
        }
        return None;
    };
    // With a longer path it is a type of the user's.
    let is_bare = matches!(bare(&ty), Type::Path(path) if path.path.segments.len() == 1);
    if let Some(component) = inside(&ty, &["Removed", "RemovedComponents"]).filter(|_| is_bare) {
        errors.add(
            &ty,
            "there is no filter for removals: the entity may be gone, so a loop cannot visit it",
            format!("take `removed: RemovedComponents<{}>` in an `#[exclusive]` function", text(component)),
        );
        return None;
    }
    Some(*ty)
}
