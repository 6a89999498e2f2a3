//! Holds the loaded scripts, and sorts the world's entities among them in every frame.
//!
//! Entities that have run before point to one of a few shared [`Binding`]s, so the scan compares pointers and yields
//! whole segments of rows. Any other entity is new, or its script has been reloaded. It is *rebound*: it gets a shared
//! binding, and the state fields that its scripts declare.

use super::outbox::Outbox;
use super::script::Script;
use super::settings::Settings;
use super::version::ParamSet;
use crate::columns::segment::Segment;
use crate::load::program::Program;
use crate::value::Params;
use crate::world::batch_script::{BatchScript, Binding, Bound, ScriptId};
use ecs::World;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Roster {
    /// In order of first use.
    pub scripts: Vec<Script>,
    /// The position of each script, by path, which is the order in which they run.
    pub by_path: BTreeMap<ScriptId, usize>,
    /// For each binding that has been seen, what its entities are rebound to.
    rebindings: HashMap<Binding, Rebinding>,
    /// The shared bindings by address, each with the position in `configs` of each of its scripts.
    by_address: BTreeMap<usize, (Arc<Bound>, Vec<usize>)>,
    configs: Vec<Config>,
    config_of: HashMap<(usize, Arc<Params>), usize>,
}

/// Moves entities to a shared binding.
struct Rebinding {
    binding: Arc<Bound>,
    /// The old slot of each value, or else its default. `None` if nothing changes.
    sources: Option<Vec<Result<usize, f32>>>,
}

/// A script with one set of parameters.
struct Config {
    /// A position in [`Roster::scripts`].
    script: usize,
    params: Arc<Params>,
    /// Its position among the script's `param_sets`, once it has entities in this frame.
    param_set: Option<usize>,
}

impl Roster {
    pub fn needs_rebinding(&self) -> bool {
        self.scripts.iter().any(|script| script.needs_rebinding)
    }

    /// Loads what is new, and gives each script its entities.
    pub fn update(&mut self, world: &mut World, settings: &Settings, outbox: &mut Outbox) {
        // Parameters that keep changing would leave a binding behind each time.
        if self.needs_rebinding() || self.rebindings.len() > 4 * world.len() + 1024 {
            self.scripts.iter_mut().for_each(|script| script.needs_rebinding = false);
            *self = Self {
                scripts: std::mem::take(&mut self.scripts),
                by_path: std::mem::take(&mut self.by_path),
                ..Self::default()
            };
        }
        self.configs.iter_mut().for_each(|config| config.param_set = None);
        for script in &mut self.scripts {
            script.param_sets.clear();
            script.shares_entities = false;
        }
        let archetypes = world.archetypes().filter(|archetype| !archetype.is_empty() && archetype.has::<BatchScript>());
        for archetype in Vec::from_iter(archetypes.map(|archetype| archetype.id())) {
            let mut column = world.column_mut::<BatchScript>(archetype).expect("the archetype has it");
            let mut start = 0;
            while let Some(first) = column.get(start) {
                let rows = start..start + count_bound_to(&first.binding, &column[start..]);
                let Some((_, configs)) = self.by_address.get(&Arc::as_ptr(&first.binding).addr()) else {
                    let Rebinding { binding, sources } = self.rebinding(&first.binding, settings, outbox);
                    column.update(rows, |_, entity| entity.rebind(binding, sources.as_deref()));
                    continue;
                };
                for &config in configs {
                    let Config { script, params, param_set } = &mut self.configs[config];
                    let script = &mut self.scripts[*script];
                    let param_set = *param_set.get_or_insert_with(|| {
                        script.param_sets.push(ParamSet { params: Arc::clone(params), segments: Vec::new() });
                        script.param_sets.len() - 1
                    });
                    Segment::append(&mut script.param_sets[param_set].segments, archetype, rows.clone());
                    script.shares_entities |= configs.len() > 1;
                }
                start = rows.end;
            }
        }
    }

    fn rebinding(&mut self, own: &Binding, settings: &Settings, outbox: &mut Outbox) -> &Rebinding {
        if !self.rebindings.contains_key(own) {
            let rebinding = self.plan_rebinding(own, settings, outbox);
            self.rebindings.insert(own.clone(), rebinding);
        }
        &self.rebindings[own]
    }

    fn plan_rebinding(&mut self, own: &Binding, settings: &Settings, outbox: &mut Outbox) -> Rebinding {
        let scripts = Vec::from_iter(own.iter().map(|part| self.script(&part.id, settings, outbox)));
        let programs = Vec::from_iter(scripts.iter().filter_map(|&script| self.scripts[script].program()));
        let states = programs.iter().flat_map(|program| &program.header.state);
        let declared = Vec::from_iter(states.map(|(name, _)| name.clone()));
        let native_motion = has_native_motion(&programs, own);

        let (mut target, mut sources, mut start) = (own.clone(), Vec::new(), 0);
        for ((part, old), &script) in target.iter_mut().zip(own).zip(&scripts) {
            let script = &mut self.scripts[script];
            let slot = |field: &String| old.fields.iter().position(|name| name == field).map(|at| start + at);
            part.native_motion = native_motion;
            // Without a good version of the script, state stays as it is.
            if let Some(header) = script.program().map(|program| &program.header) {
                part.fields = header.state.iter().map(|(name, _)| name.clone()).collect();
                sources.extend(header.state.iter().map(|(name, default)| slot(name).ok_or(*default)));
                let undeclared = Vec::from_iter(old.fields.iter().filter(|field| !part.fields.contains(field)));
                for field in
                    undeclared.into_iter().filter(|it| script.keeps_undeclared_state(it, declared.contains(it), outbox))
                {
                    part.fields.push(field.clone());
                    sources.extend(slot(field).map(Ok));
                }
            } else {
                sources.extend((start..start + old.fields.len()).map(Ok));
            }
            start += old.fields.len();
        }

        let sources = Some(sources).filter(|_| target != *own);
        let binding = match self.rebindings.get(&target) {
            Some(known) => Arc::clone(&known.binding),
            None => {
                let configs =
                    target.iter().zip(scripts).map(|(part, script)| self.config(script, &part.params)).collect();
                let binding = Arc::new(Bound::new(target.clone()));
                self.by_address.insert(Arc::as_ptr(&binding).addr(), (Arc::clone(&binding), configs));
                self.rebindings.insert(target, Rebinding { binding: Arc::clone(&binding), sources: None });
                binding
            }
        };
        Rebinding { binding, sources }
    }

    fn script(&mut self, id: &ScriptId, settings: &Settings, outbox: &mut Outbox) -> usize {
        *self.by_path.entry(id.clone()).or_insert_with(|| {
            self.scripts.push(Script::load(id, settings, outbox));
            self.scripts.len() - 1
        })
    }

    fn config(&mut self, script: usize, params: &Params) -> usize {
        *self.config_of.entry((script, Arc::new(params.clone()))).or_insert_with_key(|(_, params)| {
            self.configs.push(Config { script, params: Arc::clone(params), param_set: None });
            self.configs.len() - 1
        })
    }
}

/// Whether native motion moves the entities of `binding`, of whose scripts these have loaded.
fn has_native_motion(programs: &[&Program], binding: &Binding) -> bool {
    let is_demanded = programs.iter().any(|program| program.header.native_motion == Some(true));
    // A script that has not loaded may be the one that moves them, so they go on as they did.
    let is_allowed_by_others = programs.len() == binding.len() || binding.iter().any(|part| part.native_motion);
    is_demanded || is_allowed_by_others && programs.iter().all(|program| program.allows_native_motion())
}

/// How many entities at the front of `column` point to `binding`.
fn count_bound_to(binding: &Arc<Bound>, column: &[BatchScript]) -> usize {
    const BLOCK: usize = 8;
    let is_bound = |entity: &BatchScript| Arc::ptr_eq(&entity.binding, binding);
    // One branch per block, not per entity.
    let blocks = column.as_chunks::<BLOCK>().0.iter();
    let whole =
        BLOCK * blocks.take_while(|block| block.iter().fold(true, |all, entity| all & is_bound(entity))).count();
    whole + column[whole..].iter().take_while(|entity| is_bound(entity)).count()
}
