//! Queries: borrowing components of many entities, inside a system or outside.

#[allow(unsafe_code)]
pub(crate) mod data;
#[forbid(unsafe_code)]
pub(crate) mod error;
#[allow(unsafe_code)]
pub(crate) mod filter;
#[allow(unsafe_code)]
pub(crate) mod iter;
#[allow(unsafe_code)]
pub(crate) mod lookup;
#[allow(unsafe_code)]
pub(crate) mod matcher;
#[forbid(unsafe_code)]
pub(crate) mod scan;
#[forbid(unsafe_code)]
pub(crate) mod table;
#[allow(unsafe_code)]
pub(crate) mod watched;

use crate::storage::entity::Entity;
use crate::world::World;
use data::{QueryData, ReadOnlyQueryData};
use error::QueryError;
use filter::{QueryFilter, UntrackedFilter};
use iter::{Check, Matches, QueryIter};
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
    matches: Matches<'w, D, F>,
}

impl<'w, D: QueryData, F: QueryFilter> Query<'w, D, F> {
    #[inline(always)]
    pub(crate) fn new(matches: Matches<'w, D, F>) -> Self {
        Self { matches }
    }

    #[inline(always)]
    fn shared(&self) -> QueryRef<'_, D::ReadOnly, F> {
        QueryRef { matches: self.matches.shared() }
    }

    /// Every match, read-only.
    #[inline]
    pub fn iter(&self) -> QueryIter<'_, D::ReadOnly, F> {
        self.shared().iter()
    }

    /// Every match.
    #[inline]
    pub fn iter_mut(&mut self) -> QueryIter<'_, D, F> {
        self.matches.reborrow().iter()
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
        self.matches.reborrow().get(entity)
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

    /// The items of those of `entities` that match, in the order given. An entity may come twice, so they are lent one at
    /// a time.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Component)] struct Health(i32);
    /// # #[derive(Resource)] struct Victims(Vec<Entity>);
    /// #[exclusive]
    /// fn hurt(victims: Res<Victims>, mut healths: Query<&mut Health>) {
    ///     healths.iter_many_mut(&victims.0).for_each(|mut health| health.0 -= 1);
    /// }
    /// ```
    pub fn iter_many_mut<I>(&mut self, entities: I) -> QueryManyMut<'_, D, F, I::IntoIter>
    where
        I: IntoIterator<Item: Borrow<Entity>>,
    {
        QueryManyMut { query: Query::new(self.matches.reborrow()), entities: entities.into_iter() }
    }

    /// The items of several entities at once.
    ///
    /// # Errors
    /// If one of them is dead, does not match, or is given twice.
    pub fn get_many_mut<const N: usize>(&mut self, entities: [Entity; N]) -> Result<[D::Item<'_>; N], QueryError> {
        self.matches.reborrow().get_many(entities, true)
    }

    /// The only match, read-only. In a loop, a query that only reads finds it once per run.
    ///
    /// # Errors
    /// If there is none, or more than one.
    #[inline(always)]
    pub fn single(&self) -> Result<ReadItem<'_, D>, QueryError> {
        self.matches.shared().single()
    }

    /// The only match.
    ///
    /// # Errors
    /// If there is none, or more than one.
    #[inline]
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

/// What [`Query::iter_many_mut`] gives. It is no `Iterator`, since each item must be dropped before the next.
#[must_use = "call `for_each` or `fetch_next` on it"]
pub struct QueryManyMut<'w, D: QueryData, F: QueryFilter, I> {
    query: Query<'w, D, F>,
    entities: I,
}

impl<D: QueryData, F: QueryFilter, I: Iterator<Item: Borrow<Entity>>> QueryManyMut<'_, D, F, I> {
    /// The next item, for a `while let`.
    #[inline]
    pub fn fetch_next(&mut self) -> Option<D::Item<'_>> {
        let entity = self.entities.find(|entity| self.query.contains(*entity.borrow()))?;
        self.query.get_mut(*entity.borrow()).ok()
    }

    /// Calls `visit` with each item.
    #[inline]
    pub fn for_each(mut self, mut visit: impl FnMut(D::Item<'_>)) {
        self.entities.for_each(|entity| self.query.get_mut(*entity.borrow()).into_iter().for_each(&mut visit));
    }
}

impl<D: QueryData, F: QueryFilter, I> fmt::Debug for QueryManyMut<'_, D, F, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryManyMut").finish_non_exhaustive()
    }
}

/// A read-only query from [`World::query`]. Its items borrow the world, and so may outlive it.
pub struct QueryRef<'w, D: ReadOnlyQueryData, F: QueryFilter = ()> {
    matches: Matches<'w, D, F>,
}

impl<'w, D: ReadOnlyQueryData, F: QueryFilter> QueryRef<'w, D, F> {
    /// Every match.
    #[inline]
    pub fn iter(&self) -> QueryIter<'w, D, F> {
        self.matches.iter()
    }

    /// One entity's item.
    ///
    /// # Errors
    /// If the entity is dead or does not match.
    #[inline]
    pub fn get(&self, entity: Entity) -> Result<D::Item<'w>, QueryError> {
        self.matches.read(entity)
    }

    /// The items of several entities.
    ///
    /// # Errors
    /// If one of them is dead or does not match.
    pub fn get_many<const N: usize>(&self, entities: [Entity; N]) -> Result<[D::Item<'w>; N], QueryError> {
        self.matches.get_many(entities, false)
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
        self.matches.single()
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
        let () = Check::<D>::NO_SYSTEM;
        self.query_filtered()
    }

    /// Reads `D` from the entities that have it and pass `F`.
    #[inline]
    pub fn query_filtered<D: ReadOnlyQueryData, F: UntrackedFilter>(&self) -> QueryRef<'_, D, F> {
        let () = Check::<D>::NO_SYSTEM;
        QueryRef { matches: Matches::reading(self) }
    }

    /// Reads and writes `D` on the entities that have it.
    ///
    /// # Panics
    /// If `D` writes a generic component and borrows it again. For any other, that does not compile.
    #[inline]
    #[track_caller]
    pub fn query_mut<D: QueryData>(&mut self) -> Query<'_, D> {
        let _ = Check::<D>::QUERY;
        let () = Check::<D>::NO_SYSTEM;
        self.query_filtered_mut()
    }

    /// Reads and writes `D` on the entities that have it and pass `F`.
    ///
    /// # Panics
    /// If `D` writes a generic component and borrows it again. For any other, that does not compile.
    #[inline]
    #[track_caller]
    pub fn query_filtered_mut<D: QueryData, F: UntrackedFilter>(&mut self) -> Query<'_, D, F> {
        let _ = Check::<D>::QUERY;
        let () = Check::<D>::NO_SYSTEM;
        Query::new(Matches::writing(self))
    }
}

impl<'w, D: QueryData, F: QueryFilter> IntoIterator for Query<'w, D, F> {
    type Item = D::Item<'w>;
    type IntoIter = QueryIter<'w, D, F>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.matches.iter()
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
