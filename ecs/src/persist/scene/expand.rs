//! Writes out `count` and `prefab`, for a scene and for a prefab alike.
//!
//! Each copy takes as many positions as its prefab has entities, with the first entity first. That one is made
//! of tiers: what the scene says of it, over what the prefab says, over what that one's prefab says.

use super::outline::{ENTITY_KEYS, Outline, fields, get, is_given, list, text};
use super::parse::Document;
use super::prefabs::Prefabs;
use crate::persist::entry::StagedPayloads;
use crate::persist::error::quoted;
use crate::persist::labels::{self, InUse, Labels, Scope};
use crate::persist::registry::{NAME_COMPONENT, Registry};
use crate::persist::upgrade::{Due, Loading, Versions};
use crate::persist::value::fault::Fault;
use crate::persist::value::keyed::{Keyed, entries};
use crate::persist::value::read::read;
use crate::persist::value::underlay::Underlay;
use crate::persist::value::{Address, Value};
use crate::storage::entity::Entity;
use crate::world::loading::{CheckedPairs, PairEnds};
use smallvec::SmallVec;
use std::sync::Arc;

const PAIR_KEYS: [&str; 3] = ["target", "value", "order"];

/// The text of a prefab.
pub(super) struct Sheet {
    pub(super) document: Document<'static>,
    pub(super) layout: Layout,
    pub(super) versions: Versions,
}

/// What a text comes to once it is written out.
pub(super) struct Layout {
    pub(super) labels: Arc<Labels>,
    /// Those that are alive. The dead have the positions after them.
    pub(super) entities: usize,
    bytes: u64,
    /// Of prefabs within prefabs.
    pub(super) depth: usize,
}

/// How much `count` and `prefab` may add.
pub(super) struct Budget {
    max_entities: u64,
    max_bytes: u64,
    entities: u64,
    bytes: u64,
}

impl Budget {
    pub(super) fn new(registry: &Registry, max_entities: u64) -> Self {
        Self { max_entities, max_bytes: registry.max_scene_bytes, entities: 0, bytes: 0 }
    }

    fn spend(&mut self, entities: u64, bytes: u64) -> Result<(), Fault> {
        (self.entities, self.bytes) = (self.entities.saturating_add(entities), self.bytes.saturating_add(bytes));
        if self.entities > self.max_entities {
            Err(Fault::new(format!("the copies are over the limit of {} entities", self.max_entities)))
        } else if self.bytes > self.max_bytes {
            Err(Fault::new(format!("written out, the copies are over the limit of {} bytes", self.max_bytes)))
        } else {
            Ok(())
        }
    }
}

/// The prefab and the number of copies that an entity asks for.
fn copies<'p>(
    prefabs: &'p Prefabs,
    prefab: Value<'_>,
    count: Value<'_>,
) -> Result<(Option<&'p Arc<Sheet>>, u64), Fault> {
    let sheet = is_given(prefab).then(|| prefabs.sheet(text(prefab)?).map_err(|fault| fault.at(prefab))).transpose()?;
    Ok((sheet, if is_given(count) { read(count)? } else { 1 }))
}

impl Layout {
    pub(super) fn of(outline: &Outline<'_>, prefabs: &Prefabs, budget: &mut Budget) -> Result<Self, Fault> {
        let (mut labels, mut entities, mut depth, bytes_before) = (Labels::default(), 0, 0, budget.bytes);
        for object in outline.entities() {
            let [name, id, _, _, prefab, count] = fields(object, "an entity, which is an object", ENTITY_KEYS)?;
            if is_given(id) && is_given(count) {
                return Err(Fault::new("an \"id\" is of one entity, so it cannot go with a \"count\"").at(id));
            }
            let (sheet, copies) = copies(prefabs, prefab, count)?;
            let (each, bytes) = sheet.map_or((1, 0), |sheet| (sheet.layout.entities, sheet.layout.bytes));
            if sheet.is_some() || copies > 1 {
                let bytes = bytes + outline.text_of(object).len() as u64;
                let spent = budget.spend(copies.saturating_mul(each as u64), copies.saturating_mul(bytes));
                spent.map_err(|fault| fault.at(if is_given(count) { count } else { prefab }))?;
            }
            depth = depth.max(sheet.map_or(0, |sheet| sheet.layout.depth + 1));
            for (label, is_id) in [(name, false), (id, true)].into_iter().filter(|(label, _)| is_given(*label)) {
                // Two holders are enough to make a name ambiguous.
                let label = text(label)?;
                (0..copies.min(2) as usize).for_each(|copy| labels.add(label, is_id, entities + copy * each));
            }
            entities += copies as usize * each;
        }
        for (id, position) in outline.dead.members().zip(entities..) {
            labels.add(text(id)?, true, position);
        }
        let labels = labels.sorted();
        let ids = outline.entities().filter_map(|object| get(object, "id").filter(|&id| is_given(id)));
        if let Some(id) = labels.repeated_id().and_then(|nth| ids.chain(outline.dead.members()).nth(nth)) {
            return Err(Fault::new(format!("another entity has the id {}", quoted(text(id)?))).at(id));
        }
        Ok(Self { labels: Arc::new(labels), entities, bytes: budget.bytes - bytes_before + outline.len(), depth })
    }
}

/// Where some values come from.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    /// `None` for the text that is being read, whose labels are in use.
    pub(super) sheet: Option<&'a Arc<Sheet>>,
    /// The position of that text's first entity.
    pub(super) start: usize,
    /// Those of that text.
    pub(super) versions: &'a Versions,
}

impl Origin<'_> {
    /// Those of a prefab's text.
    pub(super) fn labels(self) -> InUse {
        self.sheet.map(|sheet| (Arc::clone(&sheet.layout.labels), self.start))
    }

    /// Reads with its labels. The place of a fault in another text would mean nothing in this one.
    #[inline]
    pub(super) fn read<T>(self, read: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
        let Some(sheet) = self.sheet else { return read() };
        let _scope = Scope::enter(&sheet.layout.labels, self.start);
        read().map_err(|fault| Fault::new(format!("a prefab does not fit the registered types: {fault}")))
    }
}

/// What one text says of an entity.
#[derive(Clone, Copy)]
pub(super) struct Tier<'a> {
    pub(super) origin: Origin<'a>,
    name: Value<'a>,
    components: Value<'a>,
    pairs: Value<'a>,
}

/// Gets a position, and the tiers of its entity from the top down.
type Visit<'v> = &'v mut dyn FnMut(usize, &[Tier<'_>]) -> Result<(), Fault>;

pub(super) fn each_entity(
    outline: &Outline<'_>,
    versions: &Versions,
    prefabs: &Prefabs,
    visit: Visit<'_>,
) -> Result<(), Fault> {
    expand(outline, prefabs, Origin { sheet: None, start: 0, versions }, &[], visit)
}

fn expand(
    outline: &Outline<'_>,
    prefabs: &Prefabs,
    origin: Origin<'_>,
    over: &[Tier<'_>],
    visit: Visit<'_>,
) -> Result<(), Fault> {
    let mut position = origin.start;
    for object in outline.entities() {
        let [name, _, components, pairs, prefab, count] = fields(object, "an entity", ENTITY_KEYS)?;
        let (sheet, copies) = copies(prefabs, prefab, count)?;
        let source = sheet.map(|sheet| sheet.document.source());
        let inner =
            sheet.zip(source.as_ref()).map(|(sheet, source)| (sheet, Outline::of_prefab(&sheet.document, source)));
        for _ in 0..copies {
            let mut tiers = SmallVec::<[Tier<'_>; 2]>::from_slice(if position == origin.start { over } else { &[] });
            tiers.push(Tier { origin, name, components, pairs });
            match &inner {
                None => visit(position, &tiers)?,
                Some((sheet, inner)) => {
                    let origin = Origin { sheet: Some(sheet), start: position, versions: &sheet.versions };
                    expand(inner, prefabs, origin, &tiers, visit)?
                }
            }
            position += sheet.map_or(1, |sheet| sheet.layout.entities);
        }
    }
    Ok(())
}

/// What the tiers say of one component of an entity.
pub(super) struct Given<'a> {
    /// Its position in the registry.
    pub(super) component: usize,
    pub(super) value: Value<'a>,
    pub(super) origin: Origin<'a>,
    /// The values of the lower tiers, from the top down.
    pub(super) under: Vec<(Value<'a>, Origin<'a>)>,
}

/// Reads a value, whose labels are in use, with the fields that it inherits from those `under` it.
#[inline]
pub(super) fn read_merged<T>(
    value: Value<'_>,
    under: &[(Value<'_>, InUse)],
    due: &Due,
    shorthand: Option<&str>,
    read: &mut dyn FnMut(Loading<'_>) -> Result<T, Fault>,
) -> Result<T, Fault> {
    if !under.is_empty() {
        let (values, labels): (Vec<_>, Vec<_>) = [(value, Scope::current())].iter().chain(under).cloned().unzip();
        let enter = |tier: usize| Scope::switch_to(&labels[tier]);
        let underlay = Underlay::new(&values, shorthand.as_ref(), &enter);
        let merged = due.upgrade(Loading::Stored(value, Some(&underlay))).and_then(&mut *read);
        enter(0);
        // The lower values have been read before. So either this one is at fault, which a reading of it alone places in
        // the right text, or it replaces them, as a variant with another tag does.
        if merged.is_ok() {
            return merged;
        }
    }
    read(due.apply(value)?)
}

/// An entity's components, in the order of the registry.
pub(super) fn components<'a>(registry: &Registry, tiers: &[Tier<'a>]) -> Result<SmallVec<[Given<'a>; 8]>, Fault> {
    let mut all = SmallVec::<[Given<'a>; 8]>::new();
    for &Tier { origin, name, components, .. } in tiers {
        let mut add = |component, value| match all.binary_search_by_key(&component, |known| known.component) {
            Err(at) => all.insert(at, Given { component, value, origin, under: Vec::new() }),
            // The fields of two versions of a type do not mix.
            Ok(at) => {
                let due = |origin: Origin<'_>| origin.versions.due(&registry.components.sorted[component]);
                let is_alike = due(origin).is_like(&due(all[at].origin));
                all[at].under.extend(is_alike.then_some((value, origin)));
            }
        };
        origin.read(|| {
            for Keyed { name, key, value } in entries(components, "an object of components by name")? {
                if name == NAME_COMPONENT {
                    return Err(Fault::new("an entity's name goes under its own key, \"name\"").at(key));
                }
                if !registry.ignores(name) {
                    add(registry.components.position(name).map_err(|fault| fault.at(key))?, value);
                }
            }
            if is_given(name) {
                add(registry.components.position(NAME_COMPONENT)?, name);
            }
            Ok(())
        })?;
    }
    Ok(all)
}

/// The pairs so far, by their relation's position in the registry.
pub(super) struct Pairs<'r>(&'r Registry, Vec<Unchecked>);

/// The pairs of one relation, with the place of each in the text.
struct Unchecked {
    ends: Vec<PairEnds>,
    places: Vec<Option<Address>>,
    payloads: Box<dyn StagedPayloads>,
}

/// A relation's position in the registry, its pairs, and their payloads.
type Checked = (usize, CheckedPairs, Box<dyn StagedPayloads>);

impl<'r> Pairs<'r> {
    pub(super) fn new(registry: &'r Registry) -> Self {
        let stages = registry.relations.sorted.iter().map(|entry| (entry.codec.stage)());
        Self(registry, stages.map(|payloads| Unchecked { ends: Vec::new(), places: Vec::new(), payloads }).collect())
    }

    /// Adds an entity's pairs, each relation's from the top tier that has it, and shows `payload` each of those.
    pub(super) fn add(
        &mut self,
        source: Entity,
        tiers: &[Tier<'_>],
        mut payload: impl FnMut(usize, Value<'_>, Origin<'_>),
    ) -> Result<(), Fault> {
        for (depth, &Tier { origin, pairs, .. }) in tiers.iter().enumerate() {
            origin.read(|| {
                for Keyed { name, key, value } in entries(pairs, "an object of targets by relation")? {
                    if self.0.ignores(name) {
                        continue;
                    }
                    let relation = self.0.relations.position(name).map_err(|fault| fault.at(key))?;
                    let due = origin.versions.due(&self.0.relations.sorted[relation]);
                    if tiers[..depth].iter().all(|above| get(above.pairs, name).is_none()) {
                        for pair in list(value, "").unwrap_or(value.alone()) {
                            payload(relation, self.1[relation].add(source, pair, origin, &due)?, origin);
                        }
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Leaves out the relations that have none.
    pub(super) fn check(self, is_dead: &dyn Fn(Entity) -> bool) -> Result<Vec<Checked>, Fault> {
        let used = self.1.into_iter().enumerate().filter(|(_, pairs)| !pairs.ends.is_empty());
        used.map(|(relation, Unchecked { ends, places, payloads })| {
            let checked = self.0.relations.sorted[relation].codec.rules.check(ends, is_dead);
            Ok((relation, checked.map_err(|broken| Fault::new(broken.rule).at_address(places[broken.nth]))?, payloads))
        })
        .collect()
    }
}

impl Unchecked {
    /// Gives the payload.
    fn add<'v>(&mut self, source: Entity, pair: Value<'v>, origin: Origin<'_>, due: &Due) -> Result<Value<'v>, Fault> {
        let [target, payload, order] = match pair.text() {
            Some(_) => [pair, Value::Absent, Value::Absent],
            None => fields(pair, "the name of the target, or an object with \"target\" and \"value\"", PAIR_KEYS)?,
        };
        let label = target.text().ok_or_else(|| Fault::mismatch("a name as the \"target\"", target).at(pair))?;
        let target = labels::resolve(label).map_err(|message| Fault::new(message).at(target))?;
        let staged = due.apply(payload).and_then(|payload| self.payloads.read(payload));
        staged.map_err(|fault| match fault.address() {
            Some(_) => fault,
            None => {
                Fault::new(format!("the pair needs data: {{\"target\": {}, \"value\": …}}", quoted(label))).at(pair)
            }
        })?;
        self.ends.push(PairEnds { source, target, rank: if is_given(order) { read(order)? } else { 0 } });
        self.places.push(pair.address().filter(|_| origin.sheet.is_none()));
        Ok(payload)
    }
}
