//! Finds entities by the words of the search box.
//!
//! Most words are settled for a whole archetype at once. Only names, ids and sparse components need a look at its rows.

use super::{Answer, link, name_of};
use ecs::{ArchetypeRef, ComponentType, Entity, Name, World};
use serde_json::{Value, json};

const PAGE: usize = 100;
/// A search that has to look at rows stops counting so many matches past its page.
const COUNTED_AHEAD: usize = 10_000;
const MOST_WORDS: usize = 16;

enum Word {
    /// `#3`
    Archetype(usize),
    /// `12v1`
    Entity(Entity),
    /// `12`, which a name may also contain.
    Slot(u32, String),
    /// `+Health` or `-Health`: the types of just that name, and whether the entity must have one.
    Component(Vec<ComponentType>, bool),
    /// Any other word, in lower case, with the types whose names contain it. An entity's name may contain it instead.
    Text(String, Vec<ComponentType>),
}

pub struct Search<'w> {
    world: &'w World,
    text: &'w str,
    words: Vec<Word>,
}

/// What is left to check for each row of an archetype.
pub struct RowTest<'a> {
    world: &'a World,
    words: Vec<&'a Word>,
}

impl<'w> Search<'w> {
    pub fn new(world: &'w World, text: &'w str) -> Self {
        let named = |(ty, _): (ComponentType, usize)| (ty, ty.short_name().replace(' ', "").to_lowercase());
        let all: Vec<_> = world.component_types().map(named).collect();
        let types = |is_it: &dyn Fn(&str) -> bool| all.iter().filter(|(_, name)| is_it(name)).map(|it| it.0).collect();
        let word = |word: &str| {
            if let Ok(entity) = word.parse() {
                Word::Entity(entity)
            } else if let Some(name) = word.strip_prefix(['+', '-']).filter(|name| !name.is_empty()) {
                Word::Component(types(&|it| it == name), word.starts_with('+'))
            } else if let Ok(slot) = word.parse() {
                Word::Slot(slot, word.into())
            } else if let Some(Ok(position)) = word.strip_prefix('#').map(str::parse) {
                Word::Archetype(position)
            } else {
                Word::Text(word.into(), types(&|it| it.contains(word)))
            }
        };
        Self { world, text, words: text.to_lowercase().split_whitespace().take(MOST_WORDS).map(word).collect() }
    }

    /// Each archetype that may hold a match, with its position.
    pub fn archetypes(&self) -> impl Iterator<Item = (usize, ArchetypeRef<'w>, RowTest<'_>)> {
        let filled = self.world.archetypes().enumerate().filter(|(_, archetype)| !archetype.is_empty());
        filled.filter_map(|(position, archetype)| {
            let mut test = RowTest { world: self.world, words: Vec::new() };
            for word in &self.words {
                match word.settle(position, archetype) {
                    Some(true) => {}
                    Some(false) => return None,
                    None => test.words.push(word),
                }
            }
            Some((position, archetype, test))
        })
    }

    /// One page of the matches, in the order of visits.
    pub fn page(&self, offset: usize) -> Answer {
        let (mut rows, mut total, mut is_exact) = (Vec::new(), 0, true);
        let (wanted, enough) = (offset..offset.saturating_add(PAGE), offset.saturating_add(PAGE + COUNTED_AHEAD));
        for (position, archetype, test) in self.archetypes() {
            if test.words.is_empty() {
                let shown = wanted.start.saturating_sub(total)..wanted.end.saturating_sub(total).min(archetype.len());
                rows.extend(shown.map(|row| (archetype.entity(row), position)));
                total += archetype.len();
                continue;
            }
            for entity in archetype.entities().filter(|&entity| test.accepts(entity)) {
                if total >= enough {
                    is_exact = false;
                    break;
                }
                rows.extend(wanted.contains(&total).then_some((entity, position)));
                total += 1;
            }
        }
        let types = |position| {
            let archetype = self.world.archetypes().nth(position).expect("the position was just seen");
            (position.to_string(), json!(super::overview::type_names(archetype)))
        };
        let mut positions: Vec<_> = rows.iter().map(|&(_, position)| position).collect();
        positions.dedup();
        let (archetypes, search) = (positions.into_iter().map(types).collect::<Value>(), self.text.to_owned());
        let names: Vec<_> = rows.iter().map(|&(entity, _)| name_of(self.world, entity)).collect();
        Answer::later(move || {
            let rows =
                rows.into_iter().zip(names).map(|((entity, position), name)| json!([link(entity, name), position]));
            json!({
                "rows": rows.collect::<Value>(),
                "archetypes": archetypes,
                "total": total,
                "is_exact": is_exact,
                "page": PAGE,
                "search": search,
            })
        })
    }
}

impl Word {
    /// Whether all entities of an archetype match, or `None` if they may differ.
    fn settle(&self, position: usize, archetype: ArchetypeRef<'_>) -> Option<bool> {
        let has_any = |types: &[ComponentType]| match types.iter().any(|&ty| archetype.has_type(ty)) {
            false if types.iter().any(|ty| ty.is_sparse()) => None,
            has => Some(has),
        };
        match self {
            Self::Archetype(wanted) => Some(*wanted == position),
            Self::Entity(_) | Self::Slot(..) => None,
            Self::Component(types, is_wanted) => has_any(types).map(|has| has == *is_wanted),
            Self::Text(_, types) => has_any(types).filter(|&has| has || !archetype.has::<Name>()),
        }
    }
}

impl RowTest<'_> {
    #[inline]
    pub fn accepts(&self, entity: Entity) -> bool {
        self.words.is_empty() || self.check(entity)
    }

    fn check(&self, entity: Entity) -> bool {
        let has_any = |types: &[ComponentType]| types.iter().any(|&ty| self.world.has_type(entity, ty));
        let is_called = |text: &str| self.world.get::<Name>(entity).is_some_and(|name| contains(name, text));
        self.words.iter().all(|word| match word {
            Word::Archetype(_) => true,
            Word::Entity(wanted) => entity == *wanted,
            Word::Slot(slot, text) => entity.index() == *slot || is_called(text),
            Word::Component(types, is_wanted) => has_any(types) == *is_wanted,
            Word::Text(text, types) => is_called(text) || has_any(types),
        })
    }
}

/// In any case. The word is in lower case, and is not empty.
pub fn contains(name: &str, word: &str) -> bool {
    let word_bytes = word.as_bytes();
    let is_it = |part: &[u8]| part[0].to_ascii_lowercase() == word_bytes[0] && part.eq_ignore_ascii_case(word_bytes);
    if word.is_ascii() { name.as_bytes().windows(word.len()).any(is_it) } else { name.to_lowercase().contains(word) }
}
