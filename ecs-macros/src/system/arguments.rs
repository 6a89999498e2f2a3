//! The arguments of the three attributes.

use super::Kind;
use syn::parse::ParseStream;
use syn::{Error, Ident, Path, Result, Token, Type, parenthesized, parse_quote, token};

pub struct Arguments {
    pub ecs: Path,
    pub relation: Option<Type>,
    pub filters: Vec<Type>,
    pub target_filters: Vec<Type>,
    pub parallel: bool,
    pub serial: bool,
    pub per_chunk: bool,
    pub parents_first: bool,
}

impl Arguments {
    pub fn parse(kind: Kind, input: ParseStream) -> Result<Self> {
        let mut arguments = Self {
            ecs: parse_quote!(::ecs),
            relation: None,
            filters: Vec::new(),
            target_filters: Vec::new(),
            parallel: false,
            serial: false,
            per_chunk: false,
            parents_first: false,
        };
        while !input.is_empty() {
            arguments.parse_one(kind, input)?;
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        if kind == Kind::Pairs && arguments.relation.is_none() {
            return Err(input.error("name the relation, as in `#[for_each_pair(ChildOf)]`"));
        }
        Ok(arguments)
    }

    fn parse_one(&mut self, kind: Kind, input: ParseStream) -> Result<()> {
        if input.peek(Token![crate]) && input.peek2(Token![=]) {
            input.parse::<Token![crate]>()?;
            input.parse::<Token![=]>()?;
            self.ecs = input.parse()?;
            return Ok(());
        }
        let word = input.fork().parse::<Ident>().ok().filter(|_| !input.peek2(Token![::]));
        let flag = match (word.as_ref().map(Ident::to_string).as_deref(), kind) {
            (_, Kind::Service) => return Err(Error::new(input.span(), "`#[exclusive]` takes only `crate = path`")),
            (Some("parallel"), _) => &mut self.parallel,
            (Some("serial"), _) => &mut self.serial,
            (Some("per_chunk"), Kind::Rows) => &mut self.per_chunk,
            (Some("parents_first"), Kind::Pairs) => &mut self.parents_first,
            (Some("target"), Kind::Pairs) if input.peek2(token::Paren) => {
                input.parse::<Ident>()?;
                let filters;
                parenthesized!(filters in input);
                self.target_filters.extend(filters.parse_terminated(|input| input.parse::<Type>(), Token![,])?);
                return Ok(());
            }
            (_, Kind::Pairs) if self.relation.is_none() => return input.parse().map(|ty| self.relation = Some(ty)),
            _ => return input.parse().map(|filter| self.filters.push(filter)),
        };
        *flag = true;
        input.parse::<Ident>().map(drop)
    }
}
