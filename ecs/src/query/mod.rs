//! Queries: borrowing components of many entities, inside a system or outside.

pub(crate) mod data;
pub(crate) mod error;
pub(crate) mod filter;
pub(crate) mod iter;
pub(crate) mod scan;

use crate::access::query_alias;
use crate::check::standalone::Check;
use crate::storage::entity::Entity;
use crate::world::World;
use crate::world::change::Writers;
use data::{QueryData, ReadOnlyQueryData};
use error::QueryError;
use filter::{QueryFilter, UntrackedFilter};
use iter::{Matches, QueryIter};
use std::any::type_name;
use std::borrow::Borrow;
use std::fmt;

type ReadItem<'w, D> = <<D as QueryData>::ReadOnly as QueryData>::Item<'w>;

/// The entities that have the data `D` and pass the filter `F`: a system parameter, and the result
/// of [`World::query_mut`].
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component)] struct Position(f32);
/// # #[derive(Component)] struct Follows(Entity);
/// # #[derive(Component)] struct Leader;
/// #[system(Without<Leader>)]
/// fn follow(pos: &mut Position, follows: &Follows, leaders: Query<&Position, With<Leader>>) {
///     if let Ok(leader) = leaders.get(follows.0) {
///         pos.0 += (leader.0 - pos.0) * 0.1;
///     }
/// }
/// ```
pub struct Query<'w, D: QueryData, F: QueryFilter = ()> {
    /// For `'w` this query has the access that `D` asks for to every match. Its methods lend that on
    /// by Rust's rules: reads under `&self`, and writes under `&mut self`.
    matches: Matches<'w, D, F>,
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    /// # Safety
    /// `D` does not alias itself, and for `'w` nothing else writes what it reads, or touches what it
    /// writes, on any match.
    #[inline(always)]
    pub(crate) unsafe fn new(matches: Matches<'w, D, F>) -> Self {
        Self { matches }
    }

    #[inline(always)]
    fn shared(&self) -> QueryRef<'_, D::ReadOnly, F> {
        QueryRef { matches: self.matches.read_only() }
    }

    /// Every match, read-only.
    #[inline]
    pub fn iter(&self) -> QueryIter<'_, D::ReadOnly, F> {
        self.shared().iter()
    }

    /// Every match.
    #[inline]
    pub fn iter_mut(&mut self) -> QueryIter<'_, D, F> {
        // SAFETY: the items borrow the query mutably.
        unsafe { self.matches.iter() }
    }

    /// One entity's item, read-only.
    ///
    /// # Errors
    /// If the entity is dead or does not match.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<ReadItem<'_, D>, QueryError> {
        self.shared().get(entity)
    }

    /// One entity's item.
    ///
    /// # Errors
    /// If the entity is dead or does not match.
    #[inline]
    pub fn get_mut(&mut self, entity: Entity) -> Result<D::Item<'_>, QueryError> {
        // SAFETY: the item borrows the query mutably.
        unsafe { self.matches.get(entity, Writers::One) }
    }

    /// The items of several entities, read-only.
    ///
    /// # Errors
    /// If one of them is dead or does not match.
    pub fn get_many<const N: usize>(&self, entities: [Entity; N]) -> Result<[ReadItem<'_, D>; N], QueryError> {
        self.shared().get_many(entities)
    }

    /// The items of those of `entities` that match, read-only and in the order given.
    pub fn iter_many(
        &self,
        entities: impl IntoIterator<Item: Borrow<Entity>>,
    ) -> impl Iterator<Item = ReadItem<'_, D>> {
        self.shared().iter_many(entities)
    }

    /// The items of several entities at once.
    ///
    /// # Errors
    /// If one of them is dead, does not match, or is given twice.
    pub fn get_many_mut<const N: usize>(&mut self, entities: [Entity; N]) -> Result<[D::Item<'_>; N], QueryError> {
        for (at, &entity) in entities.iter().enumerate() {
            self.matches.find(entity)?;
            if entities[..at].contains(&entity) {
                return Err(QueryError::Repeated(entity));
            }
        }
        // SAFETY: the entities differ, and the items borrow the query mutably.
        Ok(entities.map(|entity| unsafe { self.matches.get(entity, Writers::Many) }.expect("it was just found")))
    }

    /// The only match, read-only.
    ///
    /// # Errors
    /// If there is none, or more than one.
    pub fn single(&self) -> Result<ReadItem<'_, D>, QueryError> {
        self.iter().single()
    }

    /// The only match.
    ///
    /// # Errors
    /// If there is none, or more than one.
    pub fn single_mut(&mut self) -> Result<D::Item<'_>, QueryError> {
        self.iter_mut().single()
    }

    /// Whether the entity is alive and matches.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.shared().contains(entity)
    }

    /// Counts the matches.
    pub fn count(&self) -> usize {
        self.shared().count()
    }

    /// Whether nothing matches.
    pub fn is_empty(&self) -> bool {
        self.shared().is_empty()
    }
}

/// A read-only query from [`World::query`]. Its items borrow the world, and so may outlive it.
pub struct QueryRef<'w, D: ReadOnlyQueryData, F: QueryFilter = ()> {
    /// For `'w` nothing writes what `D` reads on any match.
    matches: Matches<'w, D, F>,
}

impl<'w, D: ReadOnlyQueryData, F: QueryFilter> QueryRef<'w, D, F> {
    /// Every match.
    #[inline]
    pub fn iter(&self) -> QueryIter<'w, D, F> {
        // SAFETY: `D` only reads, and nothing writes for `'w`.
        unsafe { self.matches.iter() }
    }

    /// One entity's item.
    ///
    /// # Errors
    /// If the entity is dead or does not match.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<D::Item<'w>, QueryError> {
        // SAFETY: `D` only reads, and nothing writes for `'w`.
        unsafe { self.matches.get(entity, Writers::One) }
    }

    /// The items of several entities.
    ///
    /// # Errors
    /// If one of them is dead or does not match.
    pub fn get_many<const N: usize>(&self, entities: [Entity; N]) -> Result<[D::Item<'w>; N], QueryError> {
        entities.iter().try_for_each(|&entity| self.matches.find(entity).map(drop))?;
        Ok(entities.map(|entity| self.get(entity).expect("it was just found")))
    }

    /// The items of those of `entities` that match, in the order given.
    pub fn iter_many<I>(&self, entities: I) -> impl Iterator<Item = D::Item<'w>> + use<'w, D, F, I>
    where
        I: IntoIterator<Item: Borrow<Entity>>,
    {
        let query = *self;
        entities.into_iter().filter_map(move |entity| query.get(*entity.borrow()).ok())
    }

    /// The only match.
    ///
    /// # Errors
    /// If there is none, or more than one.
    pub fn single(&self) -> Result<D::Item<'w>, QueryError> {
        self.iter().single()
    }

    /// Whether the entity is alive and matches.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.matches.find(entity).is_ok()
    }

    /// Counts the matches.
    pub fn count(&self) -> usize {
        self.iter().count()
    }

    /// Whether nothing matches.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }
}

impl World {
    /// Reads `D` from the entities that have it.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// let mut world = World::new();
    /// world.spawn_batch([Health(1), Health(2)]);
    /// assert_eq!(world.query::<&Health>().iter().map(|health| health.0).sum::<i32>(), 3);
    /// ```
    #[inline]
    pub fn query<D: ReadOnlyQueryData>(&self) -> QueryRef<'_, D> {
        self.query_filtered()
    }

    /// Reads `D` from the entities that have it and pass `F`.
    #[inline]
    pub fn query_filtered<D: ReadOnlyQueryData, F: UntrackedFilter>(&self) -> QueryRef<'_, D, F> {
        QueryRef { matches: Matches::new(self) }
    }

    /// Reads and writes `D` on the entities that have it.
    ///
    /// # Panics
    /// If `D` writes a generic component and borrows it again. For any other, that does not compile.
    #[inline]
    #[track_caller]
    pub fn query_mut<D: QueryData>(&mut self) -> Query<'_, D> {
        let () = Check::<D>::QUERY;
        self.query_filtered_mut()
    }

    /// Reads and writes `D` on the entities that have it and pass `F`.
    ///
    /// # Panics
    /// If `D` writes a generic component and borrows it again. For any other, that does not compile.
    #[inline]
    #[track_caller]
    pub fn query_filtered_mut<D: QueryData, F: UntrackedFilter>(&mut self) -> Query<'_, D, F> {
        let () = Check::<D>::QUERY;
        if let Some(component) = query_alias(&D::TERM) {
            panic!("the query borrows `{}` twice, and writes it", component.short_name());
        }
        // SAFETY: `D` does not alias itself, and the query borrows the world mutably.
        unsafe { Query::new(Matches::new(self)) }
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        // SAFETY: the query hands all its access to the iterator.
        unsafe { self.matches.iter() }
    }
}

impl<'q, D: QueryData, F: QueryFilter> IntoIterator for &'q Query<'_, D, F> {
    type Item = ReadItem<'q, D>;
    type IntoIter = QueryIter<'q, D::ReadOnly, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'q, D: QueryData, F: QueryFilter> IntoIterator for &'q mut Query<'_, D, F> {
    type Item = D::Item<'q>;
    type IntoIter = QueryIter<'q, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<'w, D: ReadOnlyQueryData, F: QueryFilter> IntoIterator for QueryRef<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'w, D: ReadOnlyQueryData, F: QueryFilter> IntoIterator for &QueryRef<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<D: ReadOnlyQueryData, F: QueryFilter> Clone for QueryRef<'_, D, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: ReadOnlyQueryData, F: QueryFilter> Copy for QueryRef<'_, D, F> {}

impl<D: QueryData, F: QueryFilter> fmt::Debug for Query<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(type_name::<Self>())
    }
}

impl<D: ReadOnlyQueryData, F: QueryFilter> fmt::Debug for QueryRef<'_, D, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(type_name::<Self>())
    }
}
