//! One script file over time: loading and reloading it, and its part in a frame.

use crate::batch::{Batch, Staged};
use crate::columns::Run;
use crate::component::ScriptId;
use crate::effects::{Effect, too_many_effects, too_many_entities};
use crate::error::{ErrorKind, Fault, describe, unknown};
use crate::frame::{Frame, Turn};
use crate::lane::{Job, Lane, Mishap, Task};
use crate::literal::{Literal, Params};
use crate::others::Others;
use crate::port::Scenery;
use crate::program::Program;
use crate::random::{call_seed, script_seed};
use crate::settings::{Compiled, Outbox, Settings};
use crate::source::SourceFile;
use crate::vm::Call;
use ecs::World;
use std::collections::HashSet;
use std::mem::{discriminant, replace, take};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The entities in one call of the worker pool, whatever the number of workers.
pub const POOL_CHUNK_SIZE: usize = 2048;

/// Stands for the chunk in the seed of `frame`.
const OPENING: usize = u32::MAX as usize;

/// A version that has run, kept until its successor has.
struct Fallback {
    program: Program,
    lanes: Vec<Lane>,
    timeouts_in_a_row: u32,
}

/// The entities that give a script the same parameters.
pub(crate) struct Group {
    pub params: Arc<Params>,
    pub runs: Vec<Run>,
}

/// The run of a script that is due.
pub(crate) struct Plan {
    scenery: Arc<Scenery>,
    opening: Option<Call>,
    has_succeeded: bool,
}

pub(crate) struct Script {
    pub id: ScriptId,
    file: SourceFile,
    modules: Vec<SourceFile>,
    /// Whether the file as it is now failed to load.
    is_broken: bool,
    /// The last version that loaded, unless it gave way to the fallback.
    pub program: Option<Program>,
    lanes: Vec<Lane>,
    /// Whether an `update` of this version has succeeded.
    is_proven: bool,
    fallback: Option<Fallback>,
    /// Whether entities hold state that this version will drop once it is proven.
    has_state_to_drop: bool,
    /// Whether the fields that its entities should have may have changed.
    pub needs_rebinding: bool,
    /// This frame's entities.
    pub groups: Vec<Group>,
    /// Whether some of them have another script too.
    pub has_company: bool,
    /// Both last from `plan` to `close`.
    turn: Option<Turn>,
    plan: Option<Plan>,
    /// Whether this version has just replaced one that was due on every frame.
    was_due_last: bool,
    timeouts_in_a_row: u32,
    /// The subjects of the notices given so far, so that each is given once.
    noticed: HashSet<String>,
    /// What it has cost since the host last asked.
    pub time: Duration,
}

impl Script {
    pub fn load(id: &ScriptId, settings: &Settings, outbox: &mut Outbox) -> Self {
        let (path, lang) = id;
        let mut script = Self {
            id: id.clone(),
            file: SourceFile::open(&settings.root, path),
            modules: Vec::new(),
            is_broken: false,
            program: None,
            lanes: Vec::new(),
            is_proven: false,
            fallback: None,
            has_state_to_drop: false,
            needs_rebinding: false,
            groups: Vec::new(),
            has_company: false,
            turn: None,
            plan: None,
            was_due_last: false,
            timeouts_in_a_row: 0,
            noticed: HashSet::new(),
            time: Duration::ZERO,
        };
        if lang.is_available() {
            script.reload(settings, outbox);
        } else {
            let text = format!("its entities are left alone, since ecs-script was built without its `{lang}` feature");
            outbox.notice(path, &text);
        }
        Self { needs_rebinding: false, ..script }
    }

    /// Loads the script again if it, a module, or a declaration that it may need has changed.
    pub fn refresh(&mut self, has_new_types: bool, settings: &Settings, outbox: &mut Outbox) {
        let files = self.modules.iter_mut().chain([&mut self.file]).filter(|_| settings.hot_reload);
        let is_edited = files.fold(false, |any, file| file.poll() | any);
        let is_outdated =
            has_new_types && (self.is_broken || self.program.as_ref().is_some_and(Program::names_declared_type));
        if self.id.1.is_available() && (is_edited || is_outdated) {
            self.reload(settings, outbox);
        }
    }

    /// The new version is on trial until its first `update`.
    fn reload(&mut self, settings: &Settings, outbox: &mut Outbox) {
        let path = &self.id.0;
        let Compiled { outcome, printed, modules } = settings.compile(&self.id, &self.file);
        outbox.relay(path, printed);
        let was_broken = replace(&mut self.is_broken, outcome.is_err());
        self.modules = modules;
        let (program, lane) = match outcome {
            Ok(compiled) => compiled,
            Err(fault) => return outbox.error(path, fault),
        };
        self.was_due_last = self.program.as_ref().is_some_and(|old| old.header.tick_rate == 1);
        let (lanes, timeouts_in_a_row) = (replace(&mut self.lanes, vec![lane]), take(&mut self.timeouts_in_a_row));
        match self.program.replace(program) {
            Some(program) if take(&mut self.is_proven) => {
                self.fallback = Some(Fallback { program, lanes, timeouts_in_a_row });
            }
            old if self.fallback.is_none() && (old.is_some() || was_broken) => outbox.notice(path, "reloaded"),
            _ => {}
        }
        self.needs_rebinding = true;
    }

    /// Whether entities keep a state field that the script does not declare. If not, tells the host, unless it was
    /// meant for another of their scripts.
    pub fn keeps(&mut self, field: &str, is_for_another: bool, outbox: &mut Outbox) -> bool {
        self.has_state_to_drop |= !self.is_proven;
        if self.is_proven && !is_for_another && self.noticed.insert(format!("state {field}")) {
            let text = format!("the state field `{field}` is dropped, since the script does not declare it");
            outbox.notice(&self.id.0, &text);
        }
        !self.is_proven
    }

    /// The version's first `update` has succeeded.
    fn adopt(&mut self, outbox: &mut Outbox) {
        self.is_proven = true;
        self.needs_rebinding |= take(&mut self.has_state_to_drop);
        self.noticed.retain(|subject| !subject.starts_with("state ") && subject != "slip");
        if self.fallback.take().is_some() {
            outbox.notice(&self.id.0, "reloaded");
        }
    }

    /// The version's first `update` has failed, so the one before it takes over again, from this frame on.
    fn fall_back(&mut self, Fallback { program, lanes, timeouts_in_a_row }: Fallback) {
        // The fields that only the failed version declared go without a notice.
        let fields = self.program.replace(program).into_iter().flat_map(|failed| failed.header.state);
        self.noticed.extend(fields.map(|(field, _)| format!("state {field}")));
        (self.lanes, self.timeouts_in_a_row, self.turn) = (lanes, timeouts_in_a_row, None);
        (self.is_proven, self.has_state_to_drop, self.needs_rebinding) = (true, false, true);
    }

    /// If the script has yet to have this frame, and is due, deals its calls to its lanes.
    pub fn plan(&mut self, world: &World, frame: &Frame, settings: &Settings, outbox: &mut Outbox) {
        let (None, Some(program)) = (self.turn, &self.program) else { return };
        let (header, path, start) = (&program.header, &self.id.0, Instant::now());
        self.turn = frame.turn(&self.id, header.tick_rate, !self.groups.is_empty(), self.was_due_last);
        let Some(dt) = self.turn.and_then(|turn| turn.dt) else { return };
        if self.timeouts_in_a_row >= settings.max_timeouts || self.groups.is_empty() {
            return;
        }

        let (lanes, max_count) = match settings.workers {
            workers if workers > 0 && !header.whole_batch && !frame.is_trial => (workers, POOL_CHUNK_SIZE),
            _ => (1, usize::MAX),
        };
        self.lanes.resize_with(lanes, Lane::default);
        self.lanes.iter_mut().for_each(|lane| lane.jobs.clear());
        let mut notice = |subject: String, text: &dyn Fn() -> String| {
            if self.noticed.insert(subject) {
                outbox.notice(path, &text());
            }
        };
        let seed = script_seed(settings.scene_seed, path);
        let call = |count, absent, chunk, params: &Arc<Literal>| {
            let seed = call_seed(seed, frame.number, chunk);
            Call { count, absent, dt, frame: frame.number, seed, params: Arc::clone(params) }
        };
        let (mut opening, mut chunk) = (None, 0);
        for group in &self.groups {
            let params = overlay(&header.params, &group.params, |name, text| notice(format!("param {name}"), text));
            opening = opening.or_else(|| header.frame.then(|| call(0, 0, OPENING, &params)));
            let batches = Batch::cut(world, program, &group.runs, max_count, |missing, run| {
                let entity = || describe(world, run.archetype_in(world).entity(run.rows.get(0)));
                let text = || format!("skips the entities that have no `{missing}`, such as {}", entity());
                notice(format!("component {missing}"), &text);
            });
            let mut firsts: Vec<(u32, usize)> = Vec::new();
            // A fixed deal makes even a script with globals repeat on the same number of workers.
            for batch in batches {
                let first = firsts.iter().find(|first| first.0 == batch.absent).map_or(chunk, |first| first.1);
                firsts.extend((first == chunk).then_some((batch.absent, chunk)));
                let call = call(batch.count, batch.absent, chunk, &params);
                self.lanes[chunk % lanes].jobs.push(Job { place: (first, chunk), batch, call });
                chunk += 1;
            }
        }
        if chunk > 0 || opening.is_some() {
            let scenery = Arc::new(Scenery {
                all: Arc::clone(&frame.surroundings),
                events: frame.events_for(program),
                others: program.others.iter().map(|query| Others::gather(world, query)).collect(),
                skips_bad_rows: header.skip_bad_rows || frame.is_trial,
            });
            self.plan = Some(Plan { scenery, opening, has_succeeded: false });
        }
        self.time += start.elapsed();
    }

    /// What has been planned and not yet run, and the lanes to run it.
    pub fn work<'a>(&'a mut self, world: &'a World, settings: &'a Settings) -> Option<(Task<'a>, &'a mut [Lane])> {
        let Plan { scenery, opening, .. } = self.plan.as_ref().filter(|plan| !plan.has_succeeded)?;
        let task = Task {
            world,
            program: self.program.as_ref()?,
            budget: &settings.budget,
            scenery,
            opening: opening.as_ref(),
        };
        // `frame` runs also in a VM that has no entities, so that all keep the same globals.
        let busy = self.lanes.iter().take_while(|lane| opening.is_some() || !lane.jobs.is_empty()).count();
        Some((task, &mut self.lanes[..busy]))
    }

    /// Decides whether what the calls staged is to be written and, if any failed, reports the earliest.
    pub fn judge(&mut self, world: &World, frame: &Frame, settings: &Settings, outbox: &mut Outbox) {
        let (path, is_new, mut time) = (self.id.0.clone(), !self.is_proven, Duration::ZERO);
        let Some((task, lanes)) = self.work(world, settings) else { return };
        let mut earliest =
            |of: fn(&mut Lane) -> Option<Mishap>| lanes.iter_mut().filter_map(of).min_by_key(|it| it.place);
        let (failed, skipped) = (earliest(|lane| lane.failed.take()), earliest(|lane| lane.skipped.take()));
        let fault = failed.map(|failed| failed.fault).or_else(|| refuse_excess(lanes, world, settings));
        if fault.is_none() && is_new {
            lanes[0].rehearse(&task);
        }
        let skipped_rows: usize = lanes.iter().flat_map(|lane| &lane.staged).map(|it| it.skipped_rows.len()).sum();
        let mut printed = Vec::new();
        for lane in lanes {
            time += lane.tally.all;
            outbox.totals.add(&take(&mut lane.tally));
            printed.extend(lane.port.take_printed());
        }
        self.time += time;
        if fault.is_none() && is_new {
            self.adopt(outbox);
        }
        outbox.relay(&path, printed);
        if let Some((slip, program)) = self.lanes.iter().find_map(|lane| lane.slip.as_ref()).zip(self.program.as_ref())
            && self.is_proven
            && self.noticed.insert("slip".to_owned())
        {
            outbox.notice(&path, &program.explain(slip));
        }

        let timed_out = fault.as_ref().is_some_and(|fault| fault.kind == ErrorKind::Timeout);
        self.timeouts_in_a_row = if timed_out { self.timeouts_in_a_row + 1 } else { 0 };
        self.plan = self.plan.take().filter(|_| fault.is_none()).map(|plan| Plan { has_succeeded: true, ..plan });
        match (fault, skipped) {
            (Some(mut fault), _) => {
                if let Some(fallback) = self.fallback.take() {
                    self.fall_back(fallback);
                    fault.message += "; the last good version runs on";
                } else if self.timeouts_in_a_row >= settings.max_timeouts {
                    fault.message += "; it will not run again until it is reloaded";
                }
                outbox.error(&path, fault);
            }
            // The samples may be to blame.
            (None, Some(Mishap { fault, is_arithmetic: true, .. })) if frame.is_trial => {
                outbox.notice(&path, &format!("on sample entities: {}", fault.in_script(&path)));
            }
            (None, Some(Mishap { mut fault, .. })) => {
                fault.message += &match skipped_rows {
                    _ if frame.is_trial => String::new(),
                    0 | 1 => "; only that is skipped".to_owned(),
                    rows => format!("; {rows} rows are skipped"),
                };
                outbox.error(&path, fault);
            }
            (None, None) => {}
        }
    }

    /// Visits each call that has succeeded.
    fn each_call(&mut self, mut visit: impl FnMut(&Program, &Batch, &mut Staged)) {
        let (Some(program), Some(_), start) = (&self.program, &self.plan, Instant::now()) else { return };
        for lane in &mut self.lanes {
            lane.jobs.iter().zip(&mut lane.staged).for_each(|(job, staged)| visit(program, &job.batch, staged));
        }
        self.time += start.elapsed();
    }

    /// Comes before any script's [`write`](Self::write).
    pub fn prepare_to_write(&mut self, world: &World) {
        if self.has_company {
            self.each_call(|program, batch, staged| staged.note_old_values(world, program, batch));
        }
    }

    pub fn write(&mut self, world: &mut World, outbox: &mut Outbox) {
        let mut tally = Default::default();
        self.each_call(|program, batch, staged| staged.commit(world, program, batch, &mut tally));
        outbox.totals.add(&tally);
    }

    /// Applies its effects, which may move rows, and so comes after every script's [`write`](Self::write).
    pub fn close(&mut self, world: &mut World, frame: &mut Frame, outbox: &mut Outbox) {
        let (start, mut refusal) = (Instant::now(), Ok(()));
        if self.plan.is_some() {
            let mut made = vec![(None, take(&mut self.lanes[0].opened.effects))];
            for lane in &mut self.lanes {
                let calls = lane.jobs.iter().zip(&mut lane.staged);
                made.extend(calls.map(|(job, staged)| (Some(job.place), take(&mut staged.made.effects))));
            }
            made.sort_by_key(|(place, _)| *place);
            for effect in made.into_iter().flat_map(|(_, effects)| effects) {
                refusal = refusal.and(effect.apply(world, &frame.surroundings, &mut frame.mail.emitted));
            }
        }
        if let Some(turn) = self.turn {
            let listener = self.program.as_ref().filter(|_| !self.groups.is_empty());
            refusal = refusal.and(frame.close_turn(&self.id, turn, listener));
        }
        if let Err(message) = refusal {
            outbox.error(&self.id.0, Fault::new(ErrorKind::Runtime, message));
        }
        self.was_due_last = false;
        self.time += start.elapsed();
    }

    /// Forgets the last frame, however that ended.
    pub fn reset(&mut self) {
        (self.turn, self.plan) = (None, None);
    }
}

/// Each lane has held its own calls to the limit of effects. This holds them to it together.
fn refuse_excess(lanes: &[Lane], world: &World, settings: &Settings) -> Option<Fault> {
    let made = lanes.iter().flat_map(|lane| lane.staged.iter().map(|staged| &staged.made).chain([&lane.opened]));
    let effects = made.flat_map(|made| &made.effects);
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

/// `ctx.params`. `ignored` hears of each of an entity's own that the header has no place for.
fn overlay(header: &Params, own: &Params, mut ignored: impl FnMut(&str, &dyn Fn() -> String)) -> Arc<Literal> {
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
