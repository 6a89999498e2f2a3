//! A scene that is read once and spawned many times.
//!
//! A value is kept and cloned. If its type is not known to clone, or it refers to an entity, each copy reads
//! it from the text again.

use super::expand::{Budget, Given, Layout, Origin, Pairs, Sheet, components, each_entity, read_merged};
use super::outline::{Outline, is_given};
use super::parse::Document;
use super::prefabs::Prefabs;
use crate::param::service::commands::{Commands, Spawned};
use crate::persist::entry::{ComponentCodec, Entry, StagedPayloads};
use crate::persist::error::PersistError;
use crate::persist::labels::{self, Ids, Scope};
use crate::persist::registry::Registry;
use crate::persist::upgrade::{Due, Loading};
use crate::persist::value::fault::Fault;
use crate::persist::value::{Address, Source, Value};
use crate::storage::entity::Entity;
use crate::storage::value_list::ValueList;
use crate::types::component_type::ComponentType;
use crate::types::maker::Maker;
use crate::unwind::HeldPanic;
use crate::world::World;
use crate::world::bundle::{Bundle, Check};
use crate::world::loading::CheckedPairs;
use crate::world::template::Template;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

const READS_AGAIN: &str = "a value of a prefab that was read once can be read again";

/// A scene that [`Registry::prefab`] has parsed, to be spawned many times in any world. A clone of it is cheap.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Component, Clone, serde::Serialize, serde::Deserialize)] struct Damage(u32);
/// # #[derive(Component)] struct Position(f32);
/// let mut registry = Registry::new();
/// registry.component::<Damage>("damage");
/// let bullet = registry.prefab(r#"{ "components": { "damage": 3 } }"#)?;
///
/// let mut world = World::new();
/// let shot = world.spawn_prefab(&bullet, Position(1.0));
/// assert_eq!(world.get::<Damage>(shot).unwrap().0, 3);
/// # Ok::<(), ecs::PersistError>(())
/// ```
#[derive(Clone)]
pub struct Prefab(Arc<Parsed>);

struct Parsed {
    sheet: Arc<Sheet>,
    /// There is one at least.
    entities: Vec<Template>,
    relations: Vec<Related>,
    /// The declared types among its components.
    declared: Vec<ComponentType>,
    /// Whether it is one entity that refers to none, and has no declared component.
    is_plain: bool,
}

/// The pairs of one relation. The slot of each end is its position.
struct Related {
    pairs: CheckedPairs,
    payloads: Vec<ValueInText>,
    stage: fn() -> Box<dyn StagedPayloads>,
}

/// A value in the text of a prefab.
struct ValueInText {
    sheet: Arc<Sheet>,
    /// The position of that text's first entity.
    start: usize,
    address: Option<Address>,
    due: Due,
    shorthand: Option<&'static str>,
    /// Those that it inherits fields from.
    under: Vec<ValueInText>,
}

impl ValueInText {
    fn read<T>(&self, mut read: impl FnMut(Loading<'_>) -> Result<T, Fault>) -> Result<T, Fault> {
        let (_scope, source) = (Scope::enter(&self.sheet.layout.labels, self.start), self.sheet.document.source());
        let sources = Vec::from_iter(self.under.iter().map(|under| under.sheet.document.source()));
        let under =
            self.under.iter().zip(&sources).map(|(under, source)| {
                (under.within(source), Some((Arc::clone(&under.sheet.layout.labels), under.start)))
            });
        read_merged(self.within(&source), &Vec::from_iter(under), &self.due, self.shorthand, &mut read)
    }

    fn within<'a>(&self, source: &'a Source<'_>) -> Value<'a> {
        self.address.map_or(Value::Absent, |address| source.at(address.byte()))
    }

    fn into_maker(self, entry: &Entry<ComponentCodec>) -> Result<Maker, Fault> {
        let (resolved, read, mut values) = (labels::resolved(), entry.codec.read, ValueList::new(entry.ty));
        self.read(|value| read(value, &mut values))?;
        if let Some(cloning) = entry.codec.cloning.filter(|_| labels::resolved() == resolved) {
            return Ok(cloning(&mut values));
        }
        Ok(Maker::pushing(entry.ty, move |values| {
            self.read(|value| read(value, values)).unwrap_or_else(|fault| panic!("{READS_AGAIN}: {fault}"));
        }))
    }
}

impl Prefab {
    /// The document has been checked, and `prefabs` has those that it names.
    pub(super) fn new(
        registry: &Registry,
        document: Document<'_>,
        prefabs: &Prefabs,
        budget: &mut Budget,
    ) -> Result<Self, PersistError> {
        let (layout, versions) = {
            let source = document.source();
            let outline = Outline::of_prefab(&document, &source);
            (check(&outline, prefabs, budget).map_err(|fault| outline.explain(fault))?, outline.versions(registry)?)
        };
        let sheet = Arc::new(Sheet { document: document.into_owned(), layout, versions });
        let source = sheet.document.source();
        let outline = Outline::of_prefab(&sheet.document, &source);
        parse(registry, &sheet, &outline, prefabs).map(Arc::new).map(Self).map_err(|fault| outline.explain(fault))
    }

    pub(super) fn sheet(&self) -> &Arc<Sheet> {
        &self.0.sheet
    }
}

fn check(outline: &Outline<'_>, prefabs: &Prefabs, budget: &mut Budget) -> Result<Layout, Fault> {
    if let Some(part) = [outline.resources, outline.dead].into_iter().find(|&part| is_given(part) && !part.is_empty()) {
        return Err(Fault::new("a prefab has only living entities; this belongs in a scene").at(part));
    }
    let layout = Layout::of(outline, prefabs, budget)?;
    if layout.entities == 0 { Err(Fault::new("a prefab needs one entity at least")) } else { Ok(layout) }
}

fn parse(registry: &Registry, sheet: &Arc<Sheet>, outline: &Outline<'_>, prefabs: &Prefabs) -> Result<Parsed, Fault> {
    let ids = (0..sheet.layout.entities as u64).filter_map(|position| Entity::from_bits(1 << 32 | position));
    let (ids, resolved) = (Rc::new(ids.collect()), labels::resolved());
    let _scope = (Ids::enter(&ids), Scope::enter(&sheet.layout.labels, 0));
    let in_text = |value: Value<'_>, origin: Origin<'_>, due: Due| ValueInText {
        sheet: Arc::clone(origin.sheet.unwrap_or(sheet)),
        start: origin.start,
        address: value.address(),
        due,
        shorthand: None,
        under: Vec::new(),
    };
    let (mut entities, mut pairs) = (Vec::new(), Pairs::new(registry));
    let mut payloads: Vec<Vec<ValueInText>> = registry.relations.sorted.iter().map(|_| Vec::new()).collect();
    each_entity(outline, &sheet.versions, prefabs, &mut |position, tiers| {
        let makers = components(registry, tiers)?.into_iter().map(|Given { component, value, origin, under }| {
            let entry = &registry.components.sorted[component];
            let under = under.into_iter().map(|(value, origin)| in_text(value, origin, Due::default())).collect();
            let own = in_text(value, origin, origin.versions.due(entry));
            origin.read(|| ValueInText { under, shorthand: entry.shorthand, ..own }.into_maker(entry))
        });
        entities.push(Template::new(makers.collect::<Result<_, _>>()?));
        pairs.add(ids[position], tiers, |relation, value, origin| {
            payloads[relation].push(in_text(value, origin, origin.versions.due(&registry.relations.sorted[relation])));
        })
    })?;
    let relations = pairs.check(&|_| false)?.into_iter().map(|(relation, pairs, _)| Related {
        pairs,
        payloads: std::mem::take(&mut payloads[relation]),
        stage: registry.relations.sorted[relation].codec.stage,
    });
    let mut declared = Vec::new();
    for ty in entities.iter().flat_map(Template::makers).map(|maker| ComponentType::new(maker.ty())) {
        declared.extend(Some(ty).filter(|ty| ty.is_declared() && !declared.contains(ty)));
    }
    let is_plain = entities.len() == 1 && labels::resolved() == resolved && declared.is_empty();
    Ok(Parsed { sheet: Arc::clone(sheet), entities, relations: relations.collect(), declared, is_plain })
}

impl fmt::Debug for Prefab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prefab").field("entities", &self.0.entities.len()).finish_non_exhaustive()
    }
}

impl World {
    /// Creates the entities of a prefab, with their pairs and references made anew, and gives the first. That
    /// one gets the bundle's components, in place of any of the same types.
    ///
    /// # Panics
    /// If the bundle holds a generic component twice. If a `Clone` or a requirement panics, the entities so far stay.
    #[inline]
    pub fn spawn_prefab<B: Bundle>(&mut self, prefab: &Prefab, bundle: B) -> Entity {
        let () = Check::<B>::BUNDLE;
        let Parsed { entities, is_plain, .. } = &*prefab.0;
        if !is_plain {
            let mut bundle = Some(bundle);
            return self.spawn_linked(&prefab.0, &mut |world| {
                world.spawn_over(&entities[0], bundle.take().expect("there is one first entity"))
            });
        }
        let entity = self.spawn_over(&entities[0], bundle);
        self.end_spawn(entity)
    }

    fn spawn_linked(&mut self, prefab: &Parsed, spawn_first: &mut dyn FnMut(&mut Self) -> Entity) -> Entity {
        // Nothing else can spawn until the hooks are called, so the ids are known ahead.
        let ids: Rc<Vec<Entity>> = Rc::new(self.upcoming_entities().take(prefab.entities.len()).collect());
        let mut panic = HeldPanic::default();
        panic.catch(|| {
            let _ids = Ids::enter(&ids);
            spawn_first(self);
            prefab.entities[1..].iter().for_each(|template| _ = self.spawn_over(template, ()));
            for Related { pairs, payloads, stage } in &prefab.relations {
                let mut staged = stage();
                let read = payloads.iter().try_for_each(|in_text| in_text.read(|value| staged.read(value)));
                read.unwrap_or_else(|fault| panic!("{READS_AGAIN}: {fault}"));
                staged.add_to(self, &pairs.among(&ids));
            }
        });
        prefab.declared.iter().for_each(|&ty| _ = self.settle_declaration(ty));
        self.end_arrival(&ids);
        panic.raise();
        ids[0]
    }
}

impl Commands<'_> {
    /// Creates the entities of a prefab, as [`World::spawn_prefab`] does, and gives the first.
    #[inline(always)]
    pub fn spawn_prefab<B: Bundle>(&mut self, prefab: &Prefab, bundle: B) -> Spawned {
        let () = Check::<B>::BUNDLE;
        let prefab = prefab.clone();
        self.spawn_with(move |world| world.spawn_prefab(&prefab, bundle))
    }
}
