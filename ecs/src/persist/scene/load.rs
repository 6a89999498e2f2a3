//! From a scene to a world. All of it is read and checked before the world is touched.

use super::expand::{Budget, Given, Layout, Pairs, Tier, components, each_entity, read_merged};
use super::outline::Outline;
use super::parse::Document;
use super::prefabs::{PREFABS_RESOURCE, Prefabs};
use crate::persist::entry::{StagedPayloads, StagedResource};
use crate::persist::error::{PersistError, PersistErrorKind};
use crate::persist::labels::{Ids, Scope};
use crate::persist::registry::Registry;
use crate::persist::upgrade::Versions;
use crate::persist::value::fault::Fault;
use crate::persist::value::keyed::{Keyed, entries};
use crate::storage::Map;
use crate::storage::entity::Entity;
use crate::storage::value_list::ValueList;
use crate::unwind::HeldPanic;
use crate::world::World;
use crate::world::declared::DeclaredTypes;
use crate::world::loading::{CheckedPairs, NewRows};
use std::rc::Rc;

/// How many entities `count` and `prefab` may make in a scene.
const MAX_COPIES: u64 = 10_000_000;

pub(super) fn load(registry: &Registry, world: &mut World, text: &str) -> Result<Vec<Entity>, PersistError> {
    let document = Document::parse(text)?;
    let source = document.source();
    let outline = Outline::checked(&document, &source)?;
    let versions = outline.versions(registry)?;
    let (declared, known) = (outline.declared(registry)?, world.get_resource().cloned().unwrap_or_default());
    let types = DeclaredTypes::clone(&known).with(&declared);
    let registry = registry.with_declared(Some(&types));
    let registry = &*registry.map_err(|message| PersistError::new(PersistErrorKind::Invalid, message))?;
    let (old, none) = (world.get_resource::<Prefabs>(), Prefabs::default());
    let new = old.unwrap_or(&none).with_those_of(&outline, registry, types != known)?;
    let staged = stage(registry, world, &outline, &versions, new.as_ref().or(old).unwrap_or(&none));
    let mut staged = staged.map_err(|fault| outline.explain(fault))?;
    staged.resources.extend(new.map(|prefabs| Box::new(prefabs) as _));
    declared.into_iter().for_each(|ty| world.declare(ty));
    Ok(staged.add_to(world))
}

/// A scene that is ready to be added, which cannot fail.
struct Staged {
    alive: usize,
    dead: usize,
    /// The positions of the entities that only a prefab names, ascending.
    inner: Vec<usize>,
    tables: Vec<NewRows>,
    pairs: Vec<(usize, CheckedPairs, Box<dyn StagedPayloads>)>,
    resources: Vec<Box<dyn StagedResource>>,
}

fn stage(
    registry: &Registry,
    world: &World,
    outline: &Outline<'_>,
    versions: &Versions,
    prefabs: &Prefabs,
) -> Result<Staged, Fault> {
    let Layout { labels, entities: alive, .. } = Layout::of(outline, prefabs, &mut Budget::new(registry, MAX_COPIES))?;
    let total = alive + outline.dead.members().count();
    let ids: Rc<Vec<Entity>> = Rc::new(world.upcoming_entities().take(total).collect());
    if ids.len() < total {
        return Err(Fault::new("the world has too few entity ids left"));
    }
    let _scope = (Ids::enter(&ids), Scope::enter(&labels, 0));

    let mut resources = Vec::new();
    for Keyed { name, key, value } in entries(outline.resources, "an object of resources by name")? {
        if name != PREFABS_RESOURCE && !registry.ignores(name) {
            let position = registry.resources.position(name).map_err(|fault| fault.at(key))?;
            let entry = &registry.resources.sorted[position];
            let resource = versions.due(entry).apply(value).and_then(entry.codec.read_in_scene);
            resources.push(resource.map_err(|fault| fault.at(value))?);
        }
    }

    let mut tables = Tables { registry, tables: Vec::new(), by_components: Map::default(), row: Vec::new() };
    let (mut pairs, mut inner) = (Pairs::new(registry), Vec::new());
    each_entity(outline, versions, prefabs, &mut |position, tiers| {
        inner.extend(tiers[0].origin.sheet.map(|_| position));
        tables.add(ids[position], tiers)?;
        pairs.add(ids[position], tiers, |_, _, _| {})
    })?;
    let dead: Map<Entity, ()> = ids[alive..].iter().map(|&entity| (entity, ())).collect();
    let pairs = pairs.check(&|entity| dead.contains_key(&entity))?;
    Ok(Staged { alive, dead: dead.len(), inner, tables: tables.tables, pairs, resources })
}

struct Tables<'a> {
    registry: &'a Registry,
    tables: Vec<NewRows>,
    by_components: Map<Vec<usize>, usize>,
    /// Scratch space.
    row: Vec<usize>,
}

impl Tables<'_> {
    fn add(&mut self, entity: Entity, tiers: &[Tier<'_>]) -> Result<(), Fault> {
        let (known, values) = (&self.registry.components, components(self.registry, tiers)?);
        self.row.clear();
        self.row.extend(values.iter().map(|given| given.component));
        let table = self.by_components.get(&self.row).copied().unwrap_or_else(|| {
            let columns = self.row.iter().map(|&component| ValueList::new(known.sorted[component].ty)).collect();
            self.tables.push(NewRows { slots: Vec::new(), columns });
            self.by_components.insert(self.row.clone(), self.tables.len() - 1);
            self.tables.len() - 1
        });
        let NewRows { slots, columns } = &mut self.tables[table];
        slots.push(entity.index());
        columns.iter_mut().zip(&values).try_for_each(|(column, &Given { component, value, origin, ref under })| {
            let entry = &known.sorted[component];
            let under = Vec::from_iter(under.iter().map(|&(value, origin)| (value, origin.labels())));
            let due = origin.versions.due(entry);
            origin.read(|| {
                read_merged(value, &under, &due, entry.shorthand, &mut |value| (entry.codec.read)(value, column))
            })
        })
    }
}

impl Staged {
    fn add_to(self, world: &mut World) -> Vec<Entity> {
        let tables = self.tables.into_iter().map(NewRows::with_required).collect();
        let mut entities = world.spawn_upcoming(self.alive + self.dead, tables);
        for (_, pairs, payloads) in self.pairs {
            payloads.add_to(world, &pairs);
        }
        let mut panic = HeldPanic::default();
        self.resources.into_iter().for_each(|resource| panic.catch(|| resource.insert(world)));
        entities.truncate(self.alive);
        world.end_arrival(&entities);
        panic.resume();
        let (mut inner, mut positions) = (self.inner.into_iter().peekable(), 0..);
        entities.retain(|_| positions.next().and_then(|position| inner.next_if_eq(&position)).is_none());
        entities
    }
}
