//! The entities of an `others` query as the frame began, and the searches among them.

use crate::columns::aligned::AlignedBytes;
use crate::columns::copy::Column;
use crate::columns::scalar::ScalarRules;
use crate::columns::segment::entities_of;
use crate::columns::shape::Shape;
use crate::columns::terms::Terms;
use crate::value::ScriptValue;
use crate::value::handle::is_handle;
use crate::value::id::entity_of;
use ecs::{Entity, NearIndex, ScalarType, World};
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

/// One of a header's `others`.
pub(crate) struct OthersQuery {
    pub name: String,
    pub terms: Terms,
    /// Its `read` and its `entity`.
    pub shape: Shape,
    pub columns: Vec<Arc<dyn Column>>,
}

/// What a script sees of one such query in one frame.
pub(crate) struct Others {
    pub query: Arc<OthersQuery>,
    pub entities: Vec<Entity>,
    /// One for each column of the query.
    pub values: Vec<AlignedBytes>,
    /// These two are made when a script first needs them. The index is `None` if the query reads no positions.
    index: OnceLock<Option<NearIndex<[f32; 2]>>>,
    rows: OnceLock<HashMap<Entity, usize>>,
}

/// A question to an `others` query. Entities are given by their ids, where 0 is none.
#[derive(Clone, Copy)]
pub(crate) enum Search {
    Row(f64),
    Nearest(Circle),
    Within(Circle),
}

#[derive(Clone, Copy)]
pub(crate) struct Circle {
    pub centre: [f32; 2],
    pub radius: f32,
    pub except: f64,
}

/// The kinds of search, as a VM names them.
pub(crate) const ROW: u32 = 0;
pub(crate) const NEAREST: u32 = 1;
#[cfg(feature = "lua")]
pub(crate) const WITHIN: u32 = 2;

impl Search {
    /// From the arguments of a call in a VM. `kind` is one of the constants above.
    #[inline]
    pub fn new(kind: u32, x: f64, y: f64, radius: f64, entity: f64) -> Self {
        let circle = Circle { centre: [x as f32, y as f32], radius: radius as f32, except: entity };
        match kind {
            ROW => Self::Row(entity),
            NEAREST => Self::Nearest(circle),
            _ => Self::Within(circle),
        }
    }
}

impl Others {
    pub fn gather(world: &World, query: &Arc<OthersQuery>) -> Self {
        let segments = query.terms.find(world);
        let mut entities = Vec::with_capacity(segments.iter().map(|segment| segment.rows.len()).sum());
        entities_of(world, &segments, |entity| entities.push(entity));
        let mut values = Vec::from_iter(query.columns.iter().map(|_| AlignedBytes::default()));
        for (column, values) in query.columns.iter().zip(&mut values) {
            column.gather(world, &segments, values.resize(entities.len() * column.scalar().size()));
        }
        let (index, rows) = Default::default();
        Self { query: Arc::clone(query), entities, values, index, rows }
    }

    pub fn bytes(&self) -> usize {
        self.values.iter().map(|values| values.bytes().len()).sum()
    }

    /// Lists each row that answers, at most once. The list must be empty.
    #[inline(always)]
    pub fn search(&self, search: Search, found: &mut Vec<u32>) -> Result<(), String> {
        match search {
            Search::Row(id) => {
                let rows = self.rows.get_or_init(|| self.entities.iter().copied().zip(0..).collect());
                found.extend(rows.get(&entity(id)?).map(|&row| row as u32));
            }
            Search::Nearest(Circle { centre, radius, except }) => {
                let except = entity(except)?;
                let is_wanted = |row: usize| self.entities[row] != except;
                found.extend(self.index()?.nearest_where(centre, radius, is_wanted).map(|row| row as u32));
            }
            Search::Within(Circle { centre, radius, except }) => {
                let except = entity(except)?;
                self.index()?.list_within(centre, radius, found);
                if except != Entity::PLACEHOLDER {
                    found.retain(|&row| self.entities[row as usize] != except);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn index(&self) -> Result<&NearIndex<[f32; 2]>, String> {
        let index = self.index.get_or_init(|| {
            let (places, mut index) = (self.axis("x")?.zip(self.axis("y")?).map(Into::into), NearIndex::new());
            index.rebuild_ranked(places.zip(self.entities.iter().map(|entity| entity.index())));
            Some(index)
        });
        let name = &self.query.name;
        index.as_ref().ok_or_else(|| format!("a search by distance needs \"Position2D\" in `others.{name}.read`"))
    }

    fn axis(&self, name: &str) -> Option<impl Iterator<Item = f32>> {
        let read = self.query.shape.field("read")?;
        let &Shape::Column(column) = read.field("WorldPosition2D").or(read.field("Position2D"))?.field(name)? else {
            return None;
        };
        let scalar = self.query.columns[column].scalar();
        let elements = self.values[column].bytes().chunks_exact(scalar.size());
        matches!(scalar, ScalarType::F32 | ScalarType::F64)
            .then(|| elements.map(move |element| scalar.float(element).unwrap_or(f64::NAN) as f32))
    }
}

/// What has yet to be spawned is none of the others.
#[inline]
fn entity(id: f64) -> Result<Entity, String> {
    entity_of(id)
        .or_else(|| is_handle(id).then_some(Entity::PLACEHOLDER))
        .ok_or_else(|| format!("{} is no entity's id; those are in the `entity` columns", ScriptValue::Number(id)))
}
