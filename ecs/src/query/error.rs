//! Why a query has no item to give.

use crate::storage::entity::Entity;
use crate::type_info::ShortName;
use std::fmt;

/// Why a query has no item to give. The text in a variant names the query's data and filter.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum QueryError {
    /// The entity is not alive.
    Dead(Entity),
    /// The entity lacks a component, or does not pass the filter.
    NoMatch(Entity, &'static str),
    /// `get_many_mut` was given this entity twice.
    Repeated(Entity),
    /// `single` found no entity.
    NoEntity(&'static str),
    /// `single` found more than one entity.
    ManyEntities(&'static str),
}

impl fmt::Display for QueryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Dead(entity) => write!(f, "entity {entity} is not alive"),
            Self::NoMatch(entity, query) => write!(f, "entity {entity} does not match {}", Spelled(query)),
            Self::Repeated(entity) => write!(f, "entity {entity} cannot be borrowed mutably twice"),
            Self::NoEntity(query) => write!(f, "expected one entity, but none matches {}", Spelled(query)),
            Self::ManyEntities(query) => write!(f, "expected one entity, but several match {}", Spelled(query)),
        }
    }
}

impl std::error::Error for QueryError {}

/// Shows the name of a tuple `(D, F)` as the query that the user wrote.
struct Spelled(&'static str);

impl fmt::Display for Spelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let inner = self.0.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or(self.0);
        write!(f, "`Query<{}>`", ShortName(inner.strip_suffix(", ()").unwrap_or(inner)))
    }
}
