//! A value that lies over others, as a scene's component lies over its prefab's, and inherits the entries that it lacks.
//!
//! Objects merge key by key, at any depth. Only a type that reads an object as fields or as a map sees the inherited
//! entries, so one variant of an enum still replaces another.

use super::{Container, Value};
use std::collections::BTreeMap;

/// A key and its value.
pub(in crate::persist) type Inherited<'a> = (Value<'a>, Value<'a>);

pub(in crate::persist) struct Underlay<'a> {
    /// From the top down. Each is in a source of its own.
    tiers: &'a [Value<'a>],
    /// Prepares for reading from the tier at a position.
    enter: &'a dyn Fn(usize),
    /// By the tier of an object, and its start there.
    inherited: BTreeMap<(usize, usize), Vec<Inherited<'a>>>,
}

impl<'a> Underlay<'a> {
    /// A whole value that is a bare text stands for an object with just the field `shorthand`, if the type has that.
    pub(in crate::persist) fn new(
        tiers: &'a [Value<'a>],
        shorthand: Option<&'a &'a str>,
        enter: &'a dyn Fn(usize),
    ) -> Self {
        let mut underlay = Self { tiers, enter, inherited: BTreeMap::new() };
        underlay.merge(tiers.to_vec(), shorthand);
        underlay
    }

    /// `values` are those under one key, from the top down. What is not an object hides all below it.
    fn merge(&mut self, mut values: Vec<Value<'a>>, shorthand: Option<&'a &'a str>) {
        let objects = values.iter().take_while(|value| value.container() == Some(Container::Map)).count();
        let bare_text = shorthand.zip(values.get(objects).copied().filter(|value| value.text().is_some()));
        values.truncate(objects);
        let Some(&top) = values.first().filter(|_| objects > 1 || bare_text.is_some()) else { return };
        let (mut by_key, mut inherited) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (depth, object) in values.iter().enumerate() {
            for (key, value) in object.entries() {
                let alike = by_key.entry(key.text()).or_default();
                inherited.extend((depth > 0 && alike.is_empty()).then_some((key, value)));
                alike.push(value);
            }
        }
        let bare_text = bare_text.filter(|&(field, _)| !by_key.contains_key(&Some(*field)));
        inherited.extend(bare_text.map(|(field, text)| (Value::Name(field, 0), text)));
        self.inherited.extend(self.place_of(top).map(|place| (place, inherited)));
        by_key.into_values().for_each(|values| self.merge(values, None));
    }

    fn place_of(&self, value: Value<'_>) -> Option<(usize, usize)> {
        let Value::At(source, start) = value else { return None };
        let is_in = |tier: &Value<'_>| matches!(tier, Value::At(other, _) if std::ptr::addr_eq(*other, source));
        Some((self.tiers.iter().position(is_in)?, start))
    }

    /// The entries that follow an object's own.
    #[cold]
    pub(in crate::persist) fn inherited_by(&self, object: Value<'_>) -> &[Inherited<'a>] {
        self.place_of(object).and_then(|place| self.inherited.get(&place)).map_or(&[], Vec::as_slice)
    }

    /// Comes before the reading of a value, whose text has names of its own for entities.
    #[cold]
    pub(in crate::persist) fn enter_tier_of(&self, value: Value<'_>) {
        self.place_of(value).into_iter().for_each(|(tier, _)| (self.enter)(tier));
    }
}
