//! The derives. Each implements its trait even after an error, so that uses of the type add none.

use crate::errors::{Errors, nearest, one_of};
use crate::lints::allowed_in;
use crate::options::{Item, Known, Unknown, Word, items};
use crate::require::requirements;
use crate::spelling::{is_named, mentions, text};
use crate::tokens::{Extent, nested_tuple};
use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use std::sync::atomic::{AtomicU32, Ordering};
use syn::{Attribute, Data, DeriveInput, Field, Generics, Meta, Path, Variant, parse_quote};

/// One use of a derive.
pub struct Derive<'a> {
    input: &'a DeriveInput,
    pub ecs: Path,
    /// Of the impl.
    generics: Generics,
    /// The known options that were given, other than `crate`.
    options: Vec<(&'static str, Word)>,
    pub errors: Errors,
}

impl<'a> Derive<'a> {
    /// Reads `#[attribute(...)]`, whose options are `names`.
    pub fn new(input: &'a DeriveInput, attribute: &str, names: &'static [&'static str]) -> Self {
        let (ecs, generics) = (parse_quote!(::ecs), input.generics.clone());
        let mut derive = Self { input, ecs, generics, options: Vec::new(), errors: Errors::default() };
        let is_own = |attr: &&Attribute| attr.path().is_ident(attribute);
        let choices = match names {
            [_] => format!("the only option of `#[{attribute}]` is `crate = path`"),
            _ => format!("`#[{attribute}(..)]` takes {}", one_of(names)),
        };
        let mut known = Known::new(names);
        for attr in input.attrs.iter().filter(is_own) {
            let Meta::List(list) = &attr.meta else {
                derive.errors.add(attr, format!("`#[{attribute}]` takes a list of options"), &choices);
                continue;
            };
            for item in items(list.tokens.clone()) {
                let Item::Word(word) = item else {
                    derive.errors.add(&item, format!("unknown option `{}`", text(&item)), &choices);
                    continue;
                };
                match known.find(&word, &mut derive.errors) {
                    Ok(Some("crate")) => derive.ecs = word.crate_path(&mut derive.errors).unwrap_or(derive.ecs),
                    Ok(Some(name)) => derive.options.push((name, word)),
                    Ok(None) => {}
                    Err(Unknown) => derive.errors.add(&word.name, format!("unknown option `{}`", word.name), &choices),
                }
            }
        }
        let mut inner: Vec<_> = fields(input).into_iter().flat_map(|field| &field.attrs).collect();
        if let Data::Enum(data) = &input.data {
            inner.extend(data.variants.iter().flat_map(|variant| &variant.attrs));
        }
        for attr in inner.into_iter().filter(is_own) {
            let help = format!("remove it, or put it on `{}` itself", input.ident);
            derive.errors.add(attr, format!("`#[{attribute}]` has no options for a field or a variant"), help);
        }
        derive
    }

    /// The names of those of some options that were given. They take no value.
    fn flags<const N: usize>(&mut self, names: [&str; N]) -> [Option<Ident>; N] {
        names.map(|wanted| {
            let (_, word) = self.options.iter().find(|(name, _)| *name == wanted)?;
            word.refuse_value(&mut self.errors);
            Some(word.name.clone())
        })
    }

    fn is_generic(&self) -> bool {
        !self.input.generics.params.is_empty()
    }

    /// A generic type keeps the unknown key, since its instances differ.
    fn key(&self) -> TokenStream {
        // One `macro_rules!` call can define two types of one name, in two blocks, on one line.
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        if self.is_generic() {
            return TokenStream::new();
        }
        let (ecs, name, serial) = (&self.ecs, self.input.ident.to_string(), SERIAL.fetch_add(1, Ordering::Relaxed));
        quote! {
            const KEY: #ecs::__private::TypeKey = #ecs::__private::TypeKey::new(
                #name,
                ::core::concat!(::core::module_path!(), " ", #name, " ", ::core::file!(), " ", #serial),
            );
        }
    }

    /// Finds `Clone` by itself, as far as the type's own bounds show it.
    fn cloner(&self) -> TokenStream {
        let ecs = &self.ecs;
        quote! {
            const CLONE: #ecs::__private::Cloner<Self> = {
                use #ecs::__private::{self as __ecs, Fallback as _};
                if __ecs::Probe::<Self>::COPIER.is_some() { __ecs::Probe::<Self>::COPIER } else { __ecs::Probe::<Self>::CLONER }
            };
        }
    }

    /// Finds `Clone`, and in the same way `Debug` and `Point`, by which a value is shown.
    fn cloner_and_looks(&self) -> TokenStream {
        let (ecs, cloner) = (&self.ecs, self.cloner());
        quote! {
            #cloner
            const LOOKS: #ecs::__private::Looks<Self> = {
                use #ecs::__private::{self as __ecs, Fallback as _};
                __ecs::Looks(__ecs::Probe::<Self>::DEBUG, __ecs::Probe::<Self>::COORDS)
            };
        }
    }

    /// `shared` is whether the trait needs `Send` and `Sync`.
    fn implement(&mut self, name: TokenStream, shared: bool, members: TokenStream) -> TokenStream {
        let (ecs, ident, mut generics) = (&self.ecs, &self.input.ident, self.generics.clone());
        if self.is_generic() {
            let threads = shared.then(|| quote!(+ ::core::marker::Send + ::core::marker::Sync));
            generics.make_where_clause().predicates.push(parse_quote!(Self: 'static #threads));
        }
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let (errors, allowed) = (std::mem::take(&mut self.errors).into_tokens(), allowed_in(self.input));
        quote! {
            #errors
            #allowed
            #[automatically_derived]
            impl #parameters #ecs::#name for #ident #arguments #bounds { #members }
        }
    }
}

fn fields(input: &DeriveInput) -> Vec<&Field> {
    match &input.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(data) => data.fields.named.iter().collect(),
    }
}

pub fn component(input: &DeriveInput) -> TokenStream {
    let mut derive = Derive::new(input, "component", &["split", "sparse", "transient", "relative", "crate"]);
    let [split, sparse, transient, relative] = derive.flags(["split", "sparse", "transient", "relative"]);
    let relative = relative.map(|_| quote! { const RELATIVE: ::core::primitive::bool = true; });
    match (&split, sparse.as_ref().or(transient.as_ref())) {
        (Some(split), None) => return split_component(derive, split, relative),
        (Some(split), Some(other)) => {
            let what = format!("a component cannot be both `split` and `{other}`, which keeps it outside the tables");
            derive.errors.add(split, what, "remove one of the two");
        }
        (None, _) => {}
    }
    let (is_sparse, is_transient) = (sparse.is_some() || transient.is_some(), transient.is_some());
    let requires = requirements(input, &derive.ecs, &mut derive.errors);
    let (ecs, key, cloner) = (&derive.ecs, derive.key(), derive.cloner_and_looks());
    let types = fields(input).into_iter().map(|field| &field.ty);
    let members = quote! {
        type Storage = #ecs::Whole;
        #key
        #requires
        #cloner
        #relative
        const SPARSE: ::core::primitive::bool = #is_sparse;
        const TRANSIENT: ::core::primitive::bool = #is_transient;
        const PLAIN: #ecs::__private::Plain<Self> = {
            use #ecs::__private::{self as __ecs, No as _};
            let __ecs_fields_are_copy = __ecs::Probe::<Self>::IS_COPY || (true #(&& __ecs::Probe::<#types>::IS_COPY)*);
            unsafe { __ecs::Plain::new(__ecs_fields_are_copy) }
        };
    };
    derive.implement(quote!(Component), true, members)
}

fn split_component(mut derive: Derive<'_>, option: &Ident, relative: Option<TokenStream>) -> TokenStream {
    let (ecs, name, key) = (derive.ecs.clone(), &derive.input.ident, derive.key());
    let requires = requirements(derive.input, &ecs, &mut derive.errors);
    let cloner = derive.cloner_and_looks();
    if derive.is_generic() {
        derive.generics.make_where_clause().predicates.push(parse_quote!(Self: ::core::marker::Copy));
        return derive.implement(
            quote!(Component),
            true,
            quote!(type Storage = #ecs::__private::Split; #requires #cloner #relative),
        );
    }
    // A type that is not `Copy` stays whole, so that the check's error is its only one.
    let is_copy = quote!({ use #ecs::__private::No as _; #ecs::__private::Probe::<#name>::IS_COPY });
    let (allowed, text) = (allowed_in(derive.input), name.to_string());
    let check = Extent::of(option).call(quote!(__ecs::split), quote!(#text, #is_copy));
    let storage = quote!(<#ecs::__private::SplitIf<#is_copy> as #ecs::__private::Choice>::Storage);
    let implementation =
        derive.implement(quote!(Component), true, quote!(type Storage = #storage; #key #requires #cloner #relative));
    quote!(#implementation #allowed const _: () = { use #ecs::__private as __ecs; #check };)
}

pub fn resource(input: &DeriveInput) -> TokenStream {
    let mut derive = Derive::new(input, "resource", &["transient", "crate"]);
    let [is_transient] = derive.flags(["transient"]).map(|flag| flag.is_some());
    let (key, cloner) = (derive.key(), derive.cloner_and_looks());
    derive.implement(
        quote!(Resource),
        true,
        quote!(#key #cloner const TRANSIENT: ::core::primitive::bool = #is_transient;),
    )
}

pub fn event(input: &DeriveInput) -> TokenStream {
    let mut derive = Derive::new(input, "event", &["crate"]);
    let (key, cloner, target) = (derive.key(), derive.cloner(), target(input, &mut derive.errors));
    let ecs = derive.ecs.clone();
    let codec = quote! {
        const CODEC: ::core::option::Option<#ecs::__private::Codec> = {
            use #ecs::__private::{self as __ecs, No as _};
            __ecs::Probe::<Self>::EVENT_CODEC
        };
    };
    let event = derive.implement(quote!(Event), true, quote!(#key #cloner #codec));
    let targeted =
        target.map(|it| derive.implement(quote!(Targeted), true, quote!(fn target(&self) -> #ecs::Entity { #it })));
    quote!(#event #targeted)
}

/// The value of the field that is marked `#[target]`, if any is. An enum has one in each variant.
fn target(input: &DeriveInput, errors: &mut Errors) -> Option<TokenStream> {
    let mark = |attrs: &[Attribute]| attrs.iter().find(|attr| attr.path().is_ident("target")).cloned();
    if let Some(attr) = mark(&input.attrs) {
        errors.add(attr, "`#[target]` marks a field", "put it on the `Entity` that the event is aimed at");
    }
    fields(input).into_iter().find_map(|field| mark(&field.attrs))?;
    let variants = match &input.data {
        Data::Struct(data) => vec![(quote!(Self), &input.ident, &data.fields)],
        Data::Enum(data) => {
            data.variants.iter().map(|Variant { ident, fields, .. }| (quote!(Self::#ident), ident, fields)).collect()
        }
        Data::Union(_) => return None,
    };
    let arms = variants.into_iter().map(|(path, name, fields)| {
        let mut marked =
            fields.members().zip(fields).filter_map(|(member, field)| Some((member, &field.ty, mark(&field.attrs)?)));
        let Some((member, ty, _)) = marked.next() else {
            errors.add(
                name,
                format!("`{name}` has no target, but another variant has"),
                "put `#[target]` on an `Entity` field of each",
            );
            return quote!(#path { .. } => ::core::unreachable!());
        };
        if let Some((_, _, again)) = marked.next() {
            errors.add(again, format!("`{name}` has two targets"), "keep one, and send a second event for the other");
        }
        let value = quote_spanned!(Extent::of(ty).located()=> *target);
        let binding = quote_spanned!(Extent::of(ty).located()=> target);
        quote!(#path { #member: #binding, .. } => #value)
    });
    Some(quote!(match self { #(#arms,)* }))
}

pub fn relation(input: &DeriveInput) -> TokenStream {
    const OPTIONS: &[&str] = &["exclusive", "one_to_one", "acyclic", "reflexive", "on_target_despawn", "crate"];
    let mut derive = Derive::new(input, "relation", OPTIONS);
    let (key, cloner) = (derive.key(), derive.cloner_and_looks());
    let Derive { ecs, options, errors, .. } = &mut derive;
    let option = |wanted: &str| options.iter().find(|(name, _)| *name == wanted).map(|(_, word)| word);
    let flags = ["exclusive", "one_to_one", "acyclic", "reflexive"].map(option);
    flags.iter().flatten().for_each(|flag| flag.refuse_value(errors));
    if let [_, _, Some(_), Some(reflexive)] = flags {
        let what = "a relation cannot be both `acyclic` and `reflexive`: a self-pair is a cycle";
        errors.add(reflexive, what, "remove one of the two");
    }
    let [exclusive, one_to_one, acyclic, reflexive] = flags.map(|flag| flag.is_some());
    let exclusive = exclusive || one_to_one;
    let policy = option("on_target_despawn").map_or_else(|| quote!(Release), |word| policy(word, errors));
    let members = quote! {
        const EXCLUSIVE: ::core::primitive::bool = #exclusive;
        const ONE_TO_ONE: ::core::primitive::bool = #one_to_one;
        const ACYCLIC: ::core::primitive::bool = #acyclic;
        const REFLEXIVE: ::core::primitive::bool = #reflexive;
        const ON_TARGET_DESPAWN: #ecs::OnTargetDespawn = #ecs::OnTargetDespawn::#policy;
        #key
        #cloner
    };
    derive.implement(quote!(Relation), true, members)
}

fn policy(word: &Word, errors: &mut Errors) -> TokenStream {
    const POLICIES: &[&str] = &["release", "cascade", "keep"];
    match word.value::<Ident>() {
        Some(value) if value == "release" => {}
        Some(value) if value == "cascade" => return quote!(Cascade),
        Some(value) if value == "keep" => return quote!(Keep),
        Some(value) => {
            let help = match nearest(&value.to_string(), POLICIES) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("write {}", one_of(POLICIES)),
            };
            errors.add(&value, format!("unknown policy `{value}`"), help);
        }
        None => {
            let what = format!("`on_target_despawn` takes {}, without quotes", one_of(POLICIES));
            errors.add(word, what, "write it as in `on_target_despawn = cascade`");
        }
    }
    quote!(Release)
}

pub fn bundle(input: &DeriveInput) -> TokenStream {
    let mut derive = Derive::new(input, "bundle", &["crate"]);
    let (ecs, name) = (derive.ecs.clone(), &input.ident);
    let parts: Vec<_> = match &input.data {
        Data::Struct(data) => data.fields.members().zip(&data.fields).collect(),
        _ => {
            let help = "make it a struct of components, or put `#[derive(Component)]` on it to store it whole";
            derive.errors.add(
                name,
                format!("`{name}` cannot be a bundle: its components must always be the same"),
                help,
            );
            Vec::new()
        }
    };
    let imports = quote!(use #ecs::__private::{self as __ecs, Fallback as _};);
    let terms = parts.iter().map(|(_, Field { ty, .. })| quote!(__ecs::Probe::<#ty>::BUNDLE_TERM));
    let values = parts.iter().map(|(member, Field { ty, .. })| quote!(__ecs::Probe::<#ty>::parts(self.#member)));
    let bounds = parts.iter().map(|(_, Field { ty, .. })| quote!(__ecs::BOUNDS.bundle::<#ty>();));
    let values = (!parts.is_empty()).then(|| nested_tuple(&values.collect::<Vec<_>>()));
    let taken =
        parts.iter().map(|(_, Field { ty, .. })| quote!(__ecs::Probe::<#ty>::remove_from(__ecs_world, __ecs_entity)));
    let places = parts.iter().enumerate().map(|(at, (member, _))| (member, syn::Index::from(at)));
    let fields = places.map(|(member, at)| quote!(#member: __ecs_taken.#at?));
    let remove_from = matches!(input.data, Data::Struct(_)).then(|| {
        quote! {
            #[inline]
            fn remove_from(__ecs_world: &mut #ecs::World, __ecs_entity: #ecs::Entity) -> ::core::option::Option<Self> {
                #imports
                let __ecs_taken = (#(#taken,)*);
                ::core::option::Option::Some(Self { #(#fields),* })
            }
        }
    });
    // `Same` keeps clippy from finding the bound repeated, if the user wrote it too.
    let is_parameter = |word: &Ident| input.generics.type_params().any(|param| param.ident == *word);
    for (_, Field { ty, .. }) in parts.iter().filter(|(_, field)| mentions(&field.ty, &is_parameter)) {
        derive.generics.make_where_clause().predicates.push(parse_quote!(#ecs::__private::Same<#ty>: #ecs::Bundle));
    }
    let members = quote! {
        const TERM: #ecs::__private::Term = { #imports __ecs::Term::All(&[#(#terms),*]) };

        #[inline(always)]
        fn into_parts(self) -> impl #ecs::__private::Parts {
            #imports
            #(#bounds)*
            #values
        }

        #remove_from
    };
    // A generic bundle is checked where it is spawned.
    let check = (!derive.is_generic()).then(|| {
        let call = Extent::of(name).call(quote!(__ecs::bundle), quote!(&<#name as #ecs::Bundle>::TERM));
        let allowed = allowed_in(input);
        quote!(#allowed const _: () = { use #ecs::__private as __ecs; #call };)
    });
    let implementation = derive.implement(quote!(Bundle), true, members);
    quote!(#implementation #check)
}

pub fn system_set(input: &DeriveInput) -> TokenStream {
    let mut derive = Derive::new(input, "system_set", &["crate"]);
    // `PhantomData` lets a set be generic, and holds nothing.
    if let Some(field) = fields(input).into_iter().find(|field| !is_named(&field.ty, &["PhantomData"])) {
        let what = format!("`{}` cannot be a system set: a set is only a name, and holds no data", input.ident);
        derive.errors.add(&field.ty, what, "make it a unit struct, or an enum without fields");
    }
    let variant = match &input.data {
        Data::Enum(data) => {
            let (names, numbers) = (data.variants.iter().map(|variant| &variant.ident), 0_usize..);
            let arms = names.zip(numbers).map(|(name, number)| quote!(Self::#name { .. } => #number));
            quote!(match *self { #(#arms,)* })
        }
        Data::Struct(_) | Data::Union(_) => quote!(0),
    };
    derive.implement(quote!(SystemSet), false, quote!(fn variant(&self) -> ::core::primitive::usize { #variant }))
}
