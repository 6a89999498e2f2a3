//! One version of a script with its VMs: plans its calls for a frame, and makes them.

use crate::batch::Batch;
use crate::columns::{Exposed, Run};
use crate::effects::{Effect, too_many_effects, too_many_entities};
use crate::error::{ErrorKind, Fault, describe, unknown};
use crate::frame::{Frame, Turn};
use crate::lane::{Job, Lane, Task};
use crate::literal::{Literal, Params};
use crate::metrics::Tally;
use crate::others::Others;
use crate::port::Scenery;
use crate::program::Program;
use crate::random::{call_seed, script_seed};
use crate::settings::Settings;
use crate::vm::{Call, Entry};
use ecs::World;
use std::mem::{discriminant, take};
use std::sync::Arc;

/// The entities in one call of the worker pool, whatever the number of workers.
pub const POOL_CHUNK_SIZE: usize = 2048;

/// These stand for the chunk in the seeds of `frame` and `init`.
const FRAME_CHUNK: usize = u32::MAX as usize;
const INIT_CHUNK: usize = FRAME_CHUNK - 1;

/// The entities that give a script the same parameters.
pub(crate) struct Group {
    pub params: Arc<Params>,
    pub runs: Vec<Run>,
}

/// Gives a notice, unless one with that subject has been given.
pub(crate) type Notify<'a> = &'a mut dyn FnMut(String, &dyn Fn() -> String);

/// What a version plans its frame from.
pub(crate) struct Planning<'a> {
    pub world: &'a World,
    pub frame: &'a Frame,
    pub settings: &'a Settings,
    pub groups: &'a [Group],
    /// The components that earlier scripts may write on these entities before this one runs.
    pub written_first: &'a [Exposed],
}

pub(crate) struct Version {
    pub program: Program,
    pub lanes: Vec<Lane>,
    pub timeouts_in_a_row: u32,
    /// Whether it has just replaced one that was due on every frame.
    pub was_due_last: bool,
    /// Both last from `plan` to the end of the frame.
    pub turn: Option<Turn>,
    plan: Option<Plan>,
}

/// The calls of a frame, beside the jobs in the lanes.
struct Plan {
    scenery: Arc<Scenery>,
    /// Of `init` and `frame`, in that order.
    openings: Vec<Call>,
}

impl Version {
    pub fn new(program: Program, lane: Lane, was_due_last: bool) -> Self {
        Self { program, lanes: vec![lane], timeouts_in_a_row: 0, was_due_last, turn: None, plan: None }
    }

    pub fn has_plan(&self) -> bool {
        self.plan.is_some()
    }

    pub fn is_due(&self) -> bool {
        self.turn.is_some_and(|turn| turn.dt.is_some())
    }

    pub fn runs_init(&self) -> bool {
        self.plan.iter().flat_map(|plan| &plan.openings).any(|call| call.entry == Entry::Init)
    }

    /// Deals the frame's calls to the lanes, and copies what they must see as the frame began.
    pub fn plan(&mut self, planning: &Planning<'_>, notify: Notify<'_>) {
        let &Planning { world, frame, settings, groups, .. } = planning;
        let Program { header, source, entry_points, own_seed, .. } = &self.program;
        self.plan = None;
        self.turn = frame.turn(&source.path, header.tick_rate, !groups.is_empty(), self.was_due_last);
        let dt = self.turn.and_then(|turn| turn.dt);
        let needs_init = entry_points.init && !frame.progress.started.contains(&source.path);
        if dt.is_none() && !needs_init || self.timeouts_in_a_row >= settings.max_timeouts || groups.is_empty() {
            return;
        }

        let is_pooled = settings.workers > 0 && !header.whole_batch && !frame.is_trial;
        let (lanes, max_count) = if is_pooled { (settings.workers, POOL_CHUNK_SIZE) } else { (1, usize::MAX) };
        self.lanes.resize_with(lanes, Lane::default);
        self.lanes.iter_mut().for_each(|lane| lane.jobs.clear());
        let seed = own_seed.unwrap_or_else(|| script_seed(settings.scene_seed, &source.path));
        let call = |entry, chunk, params: &Arc<Literal>| Call {
            entry,
            count: 0,
            absent: 0,
            dt: dt.unwrap_or(frame.dt),
            frame: frame.number,
            seed: call_seed(seed, frame.number, chunk),
            params: Arc::clone(params),
        };
        let (mut openings, mut chunk) = (Vec::new(), 0);
        for (nth, group) in groups.iter().enumerate() {
            let params = overlay(&header.params, &group.params, notify);
            if nth == 0 {
                openings.extend(needs_init.then(|| call(Entry::Init, INIT_CHUNK, &params)));
                openings.extend(dt.filter(|_| entry_points.frame).map(|_| call(Entry::Frame, FRAME_CHUNK, &params)));
            }
            let mut firsts: Vec<(u32, usize)> = Vec::new();
            // A fixed deal makes even a script with globals repeat on the same number of workers.
            for batch in dt.map(|_| self.cut(planning, group, max_count, notify)).unwrap_or_default() {
                let first = firsts.iter().find(|first| first.0 == batch.absent).map_or(chunk, |first| first.1);
                firsts.extend((first == chunk).then_some((batch.absent, chunk)));
                let call = Call { count: batch.count, absent: batch.absent, ..call(Entry::Update, chunk, &params) };
                self.lanes[chunk % lanes].jobs.push(Job { place: (first, chunk), batch, call });
                chunk += 1;
            }
        }
        if header.whole_batch {
            self.notice_split(notify);
        }
        if chunk > 0 || !openings.is_empty() {
            let scenery = Scenery {
                all: Arc::clone(&frame.surroundings),
                input: frame.input_for(&source.path, world),
                shared: Arc::new(Literal::Nil),
                events: frame.events_for(&self.program),
                others: self.program.others.iter().map(|query| Others::gather(world, query)).collect(),
                rows: self.lanes.iter().flat_map(|lane| &lane.jobs).map(|job| job.batch.count).sum(),
                skips_bad_rows: header.skip_bad_rows || frame.is_trial,
            };
            self.plan = Some(Plan { scenery: Arc::new(scenery), openings });
        }
    }

    fn cut(&self, planning: &Planning<'_>, group: &Group, max_count: usize, notify: Notify<'_>) -> Vec<Batch> {
        let &Planning { world, written_first, .. } = planning;
        let mut batches = Batch::cut(world, &self.program, &group.runs, max_count, |missing, run| {
            let entity = || describe(world, run.archetype_in(world).entity(run.rows.get(0)));
            let text = || format!("skips the entities that have no `{missing}`, such as {}", entity());
            notify(format!("component {missing}"), &text);
        });
        batches.iter_mut().for_each(|batch| batch.keep_reads(world, &self.program, written_first));
        batches
    }

    /// A script that asks for a whole batch compares its entities, and would miss those of its other calls.
    fn notice_split(&self, notify: Notify<'_>) {
        let jobs = &self.lanes[0].jobs;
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
    pub fn show_shared(&mut self, shared: Arc<Literal>) {
        if let Some(plan) = &mut self.plan {
            Arc::get_mut(&mut plan.scenery).expect("lanes hold it only while they run").shared = shared;
        }
    }

    /// What has been planned, and the lanes to run it, which are at least one.
    pub fn work<'a>(&'a mut self, world: &'a World, settings: &'a Settings) -> Option<(Task<'a>, &'a mut [Lane])> {
        let Plan { scenery, openings } = self.plan.as_ref()?;
        let task = Task { world, program: &self.program, budget: &settings.budget, scenery, openings };
        // `frame` runs also in a VM that has no entities, so that all keep the same globals.
        let busy = self.lanes.iter().take_while(|lane| !openings.is_empty() || !lane.jobs.is_empty()).count();
        Some((task, &mut self.lanes[..busy]))
    }

    /// Writes what the calls have staged to the world.
    pub fn commit(&mut self, world: &mut World, tally: &mut Tally) {
        for lane in &mut self.lanes {
            for (job, staged) in lane.jobs.iter().zip(&lane.staged) {
                staged.commit(world, &self.program, &job.batch, tally);
            }
        }
    }

    /// The effects of the calls, in the order in which direct mode would have made them.
    pub fn take_effects(&mut self) -> impl Iterator<Item = Effect> + use<> {
        let mut made = vec![(None, take(&mut self.lanes[0].opened))];
        for lane in &mut self.lanes {
            let calls = lane.jobs.iter().zip(&mut lane.staged);
            made.extend(calls.map(|(job, staged)| (Some(job.place), take(&mut staged.made.effects))));
        }
        made.sort_by_key(|(place, _)| *place);
        made.into_iter().flat_map(|(_, effects)| effects)
    }
}

/// Each lane has held its own calls to the limit of effects. This holds them to it together.
pub(crate) fn refuse_excess(lanes: &[Lane], world: &World, settings: &Settings) -> Option<Fault> {
    let effects = lanes.iter().flat_map(Lane::effects);
    let spawns = effects.clone().filter(|effect| matches!(effect, Effect::Spawn { .. })).count();
    let message = if effects.count() > settings.max_effects {
        too_many_effects(settings.max_effects)
    } else if spawns > 0 && world.len() + spawns > settings.max_entities {
        too_many_entities(settings.max_entities)
    } else {
        return None;
    };
    Some(Fault::new(ErrorKind::Runtime, message))
}

/// `ctx.params`, with a notice of each of an entity's own that the header has no place for.
fn overlay(header: &Params, own: &Params, notify: Notify<'_>) -> Arc<Literal> {
    let mut ignored = |name: &str, text: &dyn Fn() -> String| notify(format!("param {name}"), text);
    for name in own.keys().filter(|name| !header.contains_key(*name)) {
        ignored(name, &|| format!("an entity sets the {}", unknown("parameter", name, &Vec::from_iter(header.keys()))));
    }
    Arc::new(Literal::map(header.iter().map(|(name, default)| match own.get(name) {
        Some(value) if discriminant(value) == discriminant(default) => (&**name, value.literal()),
        Some(value) => {
            let (value, default) = (value.literal(), default.literal());
            ignored(name, &|| {
                format!("an entity sets `{name}` to {value}, which is ignored: it must be like {default}")
            });
            (&**name, default)
        }
        None => (&**name, default.literal()),
    })))
}
