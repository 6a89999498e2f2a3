//! One text of a script that has loaded, with an instance for each worker.
//!
//! In a frame it first *plans*: it cuts its entities into jobs, and copies what the calls must see as the frame began.
//! The instances then make the calls, and if all succeed it commits their results.

use super::batch::Batch;
use super::current::{Frame, Turn};
use super::instance::{Instance, Job, RunInputs};
use super::metrics::Counters;
use super::settings::Settings;
use super::staged::StoredHandle;
use super::targeted::deliver;
use crate::call::signature::{Call, EntryPoint};
use crate::columns::exposed::Exposed;
use crate::columns::segment::Segment;
use crate::error::{ErrorDetail, ErrorKind};
use crate::host::effects::{Effect, too_many_effects, too_many_entities};
use crate::host::others::Others;
use crate::host::random::{call_seed, script_seed};
use crate::host::view::ScriptView;
use crate::load::program::Program;
use crate::text::{describe, unknown};
use crate::value::{Params, ScriptValue};
use crate::world::shared::SharedValues;
use ecs::World;
use std::mem::{discriminant, take};
use std::sync::Arc;

/// The entities in one call of the worker pool, whatever the number of workers.
pub const POOL_CHUNK_SIZE: usize = 2048;

/// The seed of a call depends on its job's number. `frame` and `init` are no jobs, and use these numbers.
const FRAME_CHUNK: usize = u32::MAX as usize;
const INIT_CHUNK: usize = FRAME_CHUNK - 1;

/// The entities that give a script the same parameters.
pub(crate) struct ParamSet {
    pub params: Arc<Params>,
    pub segments: Vec<Segment>,
}

/// Gives a notice, unless one with that subject has been given.
pub(crate) type Notify<'a> = &'a mut dyn FnMut(String, &dyn Fn() -> String);

/// What a version plans its frame from.
pub(crate) struct Planning<'a> {
    pub world: &'a World,
    pub frame: &'a Frame,
    pub settings: &'a Settings,
    pub param_sets: &'a [ParamSet],
    /// The components that earlier scripts may write on these entities before this one runs.
    pub written_first: &'a [Exposed],
}

pub(crate) struct Version {
    pub program: Program,
    pub instances: Vec<Instance>,
    pub timeouts_in_a_row: u32,
    /// Whether it has just replaced a version that was due on every frame.
    pub was_due_last: bool,
    /// `turn` and `plan` are those of the current frame.
    pub turn: Option<Turn>,
    plan: Option<Plan>,
}

/// The calls of a frame, beside the jobs in the instances.
struct Plan {
    view: Arc<ScriptView>,
    /// Of `init` and `frame`, in that order.
    setup_calls: Vec<Call>,
}

impl Version {
    pub fn new(program: Program, instance: Instance, was_due_last: bool) -> Self {
        Self { program, instances: vec![instance], timeouts_in_a_row: 0, was_due_last, turn: None, plan: None }
    }

    pub fn has_plan(&self) -> bool {
        self.plan.is_some()
    }

    pub fn is_due(&self) -> bool {
        self.turn.is_some_and(|turn| turn.dt.is_some())
    }

    pub fn runs_init(&self) -> bool {
        self.plan.iter().flat_map(|plan| &plan.setup_calls).any(|call| call.entry == EntryPoint::Init)
    }

    /// Shares the frame's calls out among the instances, and copies what they must see as the frame began.
    pub fn plan(&mut self, planning: &Planning<'_>, notify: Notify<'_>) {
        let &Planning { world, frame, settings, param_sets, .. } = planning;
        let Program { header, source, entry_points, own_seed, .. } = &self.program;
        self.plan = None;
        self.turn = frame.turn(&source.path, header.tick_rate, !param_sets.is_empty(), self.was_due_last);
        let dt = self.turn.and_then(|turn| turn.dt);
        let needs_init = entry_points.init && !frame.progress.started.contains(&source.path);
        if dt.is_none() && !needs_init || self.timeouts_in_a_row >= settings.max_timeouts || param_sets.is_empty() {
            return;
        }

        let is_pooled = settings.workers > 0 && !header.whole_batch && !frame.is_trial;
        let (instances, max_count) = if is_pooled { (settings.workers, POOL_CHUNK_SIZE) } else { (1, usize::MAX) };
        self.instances.resize_with(instances, Instance::default);
        self.instances.iter_mut().for_each(|instance| instance.jobs.clear());
        let seed = own_seed.unwrap_or_else(|| script_seed(settings.scene_seed, &source.path));
        let call = |entry, chunk, params: &Arc<ScriptValue>| Call {
            entry,
            number: frame.next_call(),
            count: 0,
            absent: 0,
            dt: dt.unwrap_or(frame.dt),
            frame: frame.number,
            seed: call_seed(seed, frame.number, chunk),
            params: Arc::clone(params),
            deliveries: Vec::new(),
        };
        let (mut setup_calls, mut chunk) = (Vec::new(), 0);
        for (nth, param_set) in param_sets.iter().enumerate() {
            let params = overlay(&header.params, &param_set.params, notify);
            if nth == 0 {
                setup_calls.extend(needs_init.then(|| call(EntryPoint::Init, INIT_CHUNK, &params)));
                setup_calls
                    .extend(dt.filter(|_| entry_points.frame).map(|_| call(EntryPoint::Frame, FRAME_CHUNK, &params)));
            }
            // The first job of each set of absent components.
            let mut firsts: Vec<(u32, usize)> = Vec::new();
            // A job always goes to the same instance, so even a script with globals repeats on as many workers.
            for batch in dt.map(|_| self.cut(planning, param_set, max_count, notify)).unwrap_or_default() {
                let first = firsts.iter().find(|first| first.0 == batch.absent).map_or(chunk, |first| first.1);
                firsts.extend((first == chunk).then_some((batch.absent, chunk)));
                let call =
                    Call { count: batch.count, absent: batch.absent, ..call(EntryPoint::Update, chunk, &params) };
                self.instances[chunk % instances].jobs.push(Job { order: (first, chunk), batch, call });
                chunk += 1;
            }
        }
        if header.whole_batch {
            self.notice_split(notify);
        }
        if chunk > 0 || !setup_calls.is_empty() {
            let events = frame.events_for(&self.program);
            let mut jobs = Vec::from_iter(self.instances.iter_mut().flat_map(|instance| &mut instance.jobs));
            deliver(world, &self.program.events, &events, &mut jobs);
            let view = ScriptView {
                frame: Arc::clone(&frame.view),
                input: frame.input_for(&source.path, world),
                shared: frame.shared.current(),
                events,
                others: self.program.others.iter().map(|query| Others::gather(world, query)).collect(),
                rows: self.instances.iter().flat_map(|instance| &instance.jobs).map(|job| job.batch.count).sum(),
                skips_bad_rows: header.skip_bad_rows || frame.is_trial,
            };
            self.plan = Some(Plan { view: Arc::new(view), setup_calls });
        }
    }

    fn cut(&self, planning: &Planning<'_>, param_set: &ParamSet, max_count: usize, notify: Notify<'_>) -> Vec<Batch> {
        let &Planning { world, written_first, .. } = planning;
        let mut batches = Batch::cut(world, &self.program, &param_set.segments, max_count, |missing, segment| {
            let entity = || describe(world, segment.archetype_in(world).entity(segment.rows.get(0)));
            let text = || format!("skips the entities that have no `{missing}`, such as {}", entity());
            notify(format!("component {missing}"), &text);
        });
        batches.iter_mut().for_each(|batch| batch.keep_reads(world, &self.program, written_first));
        batches
    }

    /// A script that asks for a whole batch compares its entities, and would miss those of its other calls.
    fn notice_split(&self, notify: Notify<'_>) {
        let jobs = &self.instances[0].jobs;
        let [first, _, ..] = &jobs[..] else { return };
        notify("split".to_owned(), &|| {
            let differing = jobs.iter().fold(0, |bits, job| bits | job.call.absent ^ first.call.absent);
            let cause = match self.program.header.query.read_optional.get(differing.trailing_zeros() as usize) {
                Some(optional) => format!("only some have the optional `{optional}`"),
                None => "they differ in `params`".to_owned(),
            };
            format!(
                "has `whole_batch`, but its entities are split into {} calls, since {cause}; to see them all, use \
                 `others`",
                jobs.len()
            )
        });
    }

    /// Sets `ctx.shared`, which unlike the rest of the plan depends on the scripts before this one.
    pub fn show_shared(&mut self, shared: Arc<SharedValues>) {
        if let Some(plan) = &mut self.plan {
            Arc::get_mut(&mut plan.view).expect("instances hold it only while they run").shared = shared;
        }
    }

    /// What has been planned, and the instances to run it, which are at least one.
    pub fn work<'a>(
        &'a mut self,
        world: &'a World,
        settings: &'a Settings,
    ) -> Option<(RunInputs<'a>, &'a mut [Instance])> {
        let Plan { view, setup_calls } = self.plan.as_ref()?;
        let inputs = RunInputs { world, program: &self.program, vms: &settings.vms, view, setup_calls };
        // `frame` runs also in a VM that has no entities, so that all keep the same globals.
        let busy =
            self.instances.iter().take_while(|instance| !setup_calls.is_empty() || !instance.jobs.is_empty()).count();
        Some((inputs, &mut self.instances[..busy]))
    }

    /// Writes what the calls have staged to the world.
    pub fn commit(&mut self, world: &mut World, counters: &mut Counters, handles: &mut Vec<StoredHandle>) {
        for instance in &mut self.instances {
            for (job, staged) in instance.jobs.iter().zip(&instance.staged) {
                staged.commit(world, &self.program, &job.batch, counters, handles);
            }
        }
    }

    /// The effects of the calls, in the order in which direct mode would have made them.
    pub fn take_effects(&mut self) -> impl Iterator<Item = Effect> + use<> {
        let mut made = vec![(None, take(&mut self.instances[0].setup_effects))];
        for instance in &mut self.instances {
            let calls = instance.jobs.iter().zip(&mut instance.staged);
            made.extend(calls.map(|(job, staged)| (Some(job.order), take(&mut staged.requested.effects))));
        }
        made.sort_by_key(|(order, _)| *order);
        made.into_iter().flat_map(|(_, effects)| effects)
    }
}

/// The error for a script whose instances together ask for too many effects or entities. Each has counted only its own.
pub(crate) fn refuse_excess(instances: &[Instance], world: &World, settings: &Settings) -> Option<ErrorDetail> {
    let effects = instances.iter().flat_map(Instance::effects);
    let spawns = effects.clone().filter(|effect| matches!(effect, Effect::Spawn { .. })).count();
    let message = if effects.count() > settings.max_effects {
        too_many_effects(settings.max_effects)
    } else if spawns > 0 && world.len() + spawns > settings.max_entities {
        too_many_entities(settings.max_entities)
    } else {
        return None;
    };
    Some(ErrorDetail::new(ErrorKind::Runtime, message))
}

/// `ctx.params`, with a notice of each of an entity's own that the header has no place for.
fn overlay(header: &Params, own: &Params, notify: Notify<'_>) -> Arc<ScriptValue> {
    let mut ignored = |name: &str, text: &dyn Fn() -> String| notify(format!("param {name}"), text);
    for name in own.keys().filter(|name| !header.contains_key(*name)) {
        ignored(name, &|| format!("an entity sets the {}", unknown("parameter", name, &Vec::from_iter(header.keys()))));
    }
    Arc::new(ScriptValue::map(header.iter().map(|(name, default)| match own.get(name) {
        Some(value) if discriminant(value) == discriminant(default) => (&**name, value.clone()),
        Some(value) => {
            ignored(name, &|| {
                format!("an entity sets `{name}` to {value}, which is ignored: it must be like {default}")
            });
            (&**name, default.clone())
        }
        None => (&**name, default.clone()),
    })))
}
