//! Sorts the world's entities by script, every frame.
//!
//! Entities that have run before point to one of a few shared [`Binding`]s, so the scan compares
//! pointers and yields runs of rows. Any other entity is new, or its script has been reloaded: it
//! is adopted, which gives it a shared binding and the state fields that its script declares.

use crate::columns::Run;
use crate::component::Binding;
use crate::script::{Outbox, Script, Settings};
use crate::source::normalize;
use crate::{BatchScript, Lang};
use ecs::{ArchetypeId, World};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Roster {
    /// In order of first use.
    pub scripts: Vec<Script>,
    by_file: HashMap<(String, Lang), usize>,
    /// The shared binding that replaces each kind of binding seen. It keeps them all alive.
    shared: HashMap<Binding, (Arc<Binding>, usize)>,
    /// The script of each shared binding, by the binding's address.
    by_address: BTreeMap<usize, usize>,
}

impl Roster {
    /// Reloads what has changed.
    pub fn refresh(&mut self, settings: &Settings, outbox: &mut Outbox) {
        for script in self.scripts.iter_mut().filter(|_| settings.hot_reload) {
            script.refresh(settings, outbox);
        }
    }

    pub fn needs_rebinding(&self) -> bool {
        self.scripts.iter().any(|script| script.needs_rebinding)
    }

    /// Loads what is new, and gives each script its runs.
    pub fn update(&mut self, world: &mut World, settings: &Settings, outbox: &mut Outbox) {
        if self.needs_rebinding() {
            self.scripts.iter_mut().for_each(|script| script.needs_rebinding = false);
            self.shared.clear();
            self.by_address.clear();
        }
        let strangers = self.scan(world);
        if strangers.is_empty() {
            return;
        }
        for (archetype, rows) in strangers {
            let mut column = world.column_mut::<BatchScript>(archetype).expect("the scan found it");
            column.update(rows, |_, entity| self.adopt(entity, settings, outbox));
        }
        self.scan(world);
    }

    /// Returns the rows that belong to no script yet.
    fn scan(&mut self, world: &World) -> Vec<(ArchetypeId, Range<usize>)> {
        self.scripts.iter_mut().for_each(|script| script.runs.clear());
        let mut strangers: Vec<(ArchetypeId, Range<usize>)> = Vec::new();
        for archetype in world.archetypes() {
            let Some(column) = archetype.column::<BatchScript>() else { continue };
            let mut start = 0;
            while let Some(first) = column.get(start) {
                let end = start + count_bound_to(&first.binding, &column[start..]);
                match self.by_address.get(&Arc::as_ptr(&first.binding).addr()) {
                    Some(&script) => Run::append(&mut self.scripts[script].runs, archetype.id(), start..end),
                    None => match strangers.last_mut() {
                        Some((id, rows)) if *id == archetype.id() && rows.end == start => rows.end = end,
                        _ => strangers.push((archetype.id(), start..end)),
                    },
                }
                start = end;
            }
        }
        strangers
    }

    /// Returns whether the entity's state gained or lost a field.
    fn adopt(&mut self, entity: &mut BatchScript, settings: &Settings, outbox: &mut Outbox) -> bool {
        let (binding, script) = match self.shared.get(&*entity.binding) {
            Some(known) => known.clone(),
            None => self.share(&entity.binding, settings, outbox),
        };
        let declared = self.scripts[script].program.as_ref().map_or(&[][..], |program| &program.header.state);
        entity.rebind(binding, declared)
    }

    /// Finds or makes the shared binding for a kind of binding that is new.
    fn share(&mut self, own: &Binding, settings: &Settings, outbox: &mut Outbox) -> (Arc<Binding>, usize) {
        let file = self.by_file.entry((normalize(&own.path), own.lang));
        let index = *file.or_insert_with_key(|(path, lang)| {
            self.scripts.push(Script::load(path, *lang, settings, outbox));
            self.scripts.len() - 1
        });
        let script = &mut self.scripts[index];
        // Without a good version of the script, state stays as it is.
        let mut target = own.clone();
        if let Some(program) = &script.program {
            target.fields = program.header.state.iter().map(|(name, _)| name.clone()).collect();
        }
        let undeclared: Vec<_> = own.fields.iter().filter(|field| !target.fields.contains(field)).cloned().collect();
        target.fields.extend(undeclared.into_iter().filter(|field| script.keeps(field, outbox)));
        let shared = self.shared.entry(target).or_insert_with_key(|target| (Arc::new(target.clone()), index)).clone();
        self.by_address.insert(Arc::as_ptr(&shared.0).addr(), index);
        self.shared.insert(own.clone(), shared.clone());
        shared
    }
}

/// How many entities at the front of `column` point to `binding`.
fn count_bound_to(binding: &Arc<Binding>, column: &[BatchScript]) -> usize {
    const BLOCK: usize = 8;
    let is_bound = |entity: &BatchScript| Arc::ptr_eq(&entity.binding, binding);
    // One branch per block, not per entity.
    let blocks = column.as_chunks::<BLOCK>().0.iter();
    let whole =
        BLOCK * blocks.take_while(|block| block.iter().fold(true, |all, entity| all & is_bound(entity))).count();
    whole + column[whole..].iter().take_while(|entity| is_bound(entity)).count()
}
