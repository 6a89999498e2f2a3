//! Removes a function's named lifetimes. Each stands for one call, which a closure cannot name.

use proc_macro2::{Group, Ident, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Expr, GenericParam, Generics, Item, Label, Lifetime, Type, TypeParamBound, WherePredicate};

pub struct Lifetimes(Vec<Ident>);

impl Lifetimes {
    /// Takes them out of the generics, with the bounds that name them.
    pub fn take(generics: &mut Generics) -> Self {
        let names = Self(generics.lifetimes().map(|param| param.lifetime.ident.clone()).collect());
        retain(&mut generics.params, |param| !matches!(param, GenericParam::Lifetime(_)));
        let is_kept =
            |bound: &TypeParamBound| !matches!(bound, TypeParamBound::Lifetime(lifetime) if names.has(lifetime));
        generics.type_params_mut().for_each(|param| retain(&mut param.bounds, is_kept));
        if let Some(clause) = &mut generics.where_clause {
            retain(
                &mut clause.predicates,
                |predicate| !matches!(predicate, WherePredicate::Lifetime(predicate) if names.has(&predicate.lifetime)),
            );
            for predicate in &mut clause.predicates {
                if let WherePredicate::Type(predicate) = predicate {
                    retain(&mut predicate.bounds, is_kept);
                }
            }
        }
        names
    }

    fn has(&self, lifetime: &Lifetime) -> bool {
        self.0.contains(&lifetime.ident)
    }

    pub fn erase_in_type(&self, ty: &Type) -> Type {
        let mut ty = ty.clone();
        Eraser(self).visit_type_mut(&mut ty);
        ty
    }

    pub fn erase_in_body(&self, body: &Group) -> Group {
        let parsed = (!self.0.is_empty()).then(|| syn::parse2::<Block>(body.to_token_stream()));
        let Some(Ok(mut block)) = parsed else { return body.clone() };
        Eraser(self).visit_block_mut(&mut block);
        match block.into_token_stream().into_iter().next() {
            Some(TokenTree::Group(erased)) => erased,
            _ => body.clone(),
        }
    }
}

fn retain<T, P: Default>(list: &mut Punctuated<T, P>, is_kept: impl Fn(&T) -> bool) {
    if !list.iter().all(&is_kept) {
        *list = std::mem::take(list).into_iter().filter(is_kept).collect();
    }
}

struct Eraser<'a>(&'a Lifetimes);

impl VisitMut for Eraser<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if self.0.has(lifetime) {
            lifetime.ident = Ident::new("_", lifetime.ident.span());
        }
    }

    // A nested item has lifetimes of its own, and a label only looks like one.
    fn visit_item_mut(&mut self, _: &mut Item) {}

    fn visit_label_mut(&mut self, _: &mut Label) {}

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::Break(exit) => exit.expr.iter_mut().for_each(|value| self.visit_expr_mut(value)),
            Expr::Continue(_) => {}
            expr => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
