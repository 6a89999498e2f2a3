//! One script file over time: loading and reloading it, when it is due, and how its frame ends.

use crate::Lang;
use crate::batch::Batch;
use crate::columns::{Exposed, Run};
use crate::error::{ErrorKind, Fault, ScriptError};
use crate::header::Header;
use crate::lane::{Job, Lane};
use crate::metrics::Totals;
use crate::program::Program;
use crate::random::{call_seed, script_seed};
use crate::source::SourceFile;
use crate::vm::{self, Budget, Call, Printed, Source};
use ecs::World;
use std::collections::HashSet;
use std::mem::{replace, take};
use std::path::PathBuf;
use std::sync::Arc;

/// The entities in one call of the worker pool, whatever the number of workers.
pub const POOL_CHUNK_SIZE: usize = 2048;

/// What the host has set.
pub(crate) struct Settings {
    pub root: PathBuf,
    pub catalog: Vec<Exposed>,
    pub budget: Arc<Budget>,
    /// 0 in direct mode.
    pub workers: usize,
    pub hot_reload: bool,
    pub max_timeouts: u32,
    pub scene_seed: u64,
}

impl Settings {
    /// Compiles a script and runs its top level. Returns the lane that holds its first VM.
    pub fn compile(&self, path: &str, lang: Lang, text: String, printed: Printed) -> Result<(Program, Lane), Fault> {
        let source = Source { path: path.to_owned(), lang, text, seed: script_seed(self.scene_seed, path) };
        let (vm, system) = vm::load(&source, &self.budget, &printed, None)?;
        let program = Program::new(source, Header::parse(system, lang)?, &self.catalog)?;
        Ok((program, Lane::new(vm, printed)))
    }
}

/// What waits for the host to take it. It is bounded, in case the host never does.
#[derive(Default)]
pub(crate) struct Outbox {
    pub errors: Vec<ScriptError>,
    pub notices: Vec<String>,
    pub totals: Totals,
}

impl Outbox {
    const CAPACITY: usize = 4096;

    fn error(&mut self, path: &str, fault: Fault) {
        if self.errors.len() < Self::CAPACITY {
            self.errors.push(fault.in_file(path));
        }
    }

    fn notice(&mut self, path: &str, text: &str) {
        if self.notices.len() < Self::CAPACITY {
            self.notices.push(format!("{path}: {text}"));
        }
    }

    fn relay(&mut self, path: &str, printed: &Printed) {
        printed.take().iter().for_each(|line| self.notice(path, line));
    }
}

/// The frame that is being run.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    pub number: u64,
    /// How many frames came before it.
    pub earlier: u64,
    pub dt: f64,
}

/// The frames and the seconds since a script was last due.
#[derive(Clone, Copy)]
struct Wait {
    frames: u32,
    seconds: f64,
}

/// A version that has run, kept until its successor has.
struct Fallback {
    program: Program,
    lanes: Vec<Lane>,
    timeouts_in_a_row: u32,
}

pub(crate) struct Script {
    path: String,
    lang: Lang,
    file: SourceFile,
    /// The last version that loaded, unless it gave way to the fallback.
    pub program: Option<Program>,
    pub lanes: Vec<Lane>,
    /// Whether an `update` of this version has succeeded.
    is_proven: bool,
    fallback: Option<Fallback>,
    /// Whether entities hold state that this version will drop once it is proven.
    has_state_to_drop: bool,
    /// Whether the fields that its entities should have may have changed.
    pub needs_rebinding: bool,
    pub has_had_frame: bool,
    /// This frame's entities.
    pub runs: Vec<Run>,
    wait: Option<Wait>,
    /// As it was when the frame began.
    earlier_wait: Option<Wait>,
    timeouts_in_a_row: u32,
    /// The subjects of the notices given so far, so that each is given once.
    noticed: HashSet<String>,
}

impl Script {
    pub fn load(path: &str, lang: Lang, settings: &Settings, outbox: &mut Outbox) -> Self {
        let mut script = Self {
            path: path.to_owned(),
            lang,
            file: SourceFile::new(&settings.root, path),
            program: None,
            lanes: Vec::new(),
            is_proven: false,
            fallback: None,
            has_state_to_drop: false,
            needs_rebinding: false,
            has_had_frame: false,
            runs: Vec::new(),
            wait: None,
            earlier_wait: None,
            timeouts_in_a_row: 0,
            noticed: HashSet::new(),
        };
        if !lang.is_available() {
            outbox.notice(
                path,
                &format!("its entities are left alone, since ecs-script was built without its `{lang}` feature"),
            );
        }
        script.refresh(settings, outbox);
        Self { needs_rebinding: false, ..script }
    }

    /// Loads the file if it has changed. The new version is on trial until its first `update`.
    pub fn refresh(&mut self, settings: &Settings, outbox: &mut Outbox) {
        let Some(text) = self.lang.is_available().then(|| self.file.poll()).flatten() else { return };
        let printed = Printed::default();
        let compiled = text.and_then(|text| settings.compile(&self.path, self.lang, text, printed.clone()));
        outbox.relay(&self.path, &printed);
        let (program, lane) = match compiled {
            Ok(compiled) => compiled,
            Err(fault) => return outbox.error(&self.path, fault),
        };
        let (lanes, timeouts_in_a_row) = (replace(&mut self.lanes, vec![lane]), take(&mut self.timeouts_in_a_row));
        match self.program.replace(program) {
            Some(program) if take(&mut self.is_proven) => {
                self.fallback = Some(Fallback { program, lanes, timeouts_in_a_row });
            }
            Some(_) if self.fallback.is_none() => outbox.notice(&self.path, "reloaded"),
            _ => {}
        }
        self.needs_rebinding = true;
    }

    /// Whether entities keep a state field that the script does not declare. Tells the host if not.
    pub fn keeps(&mut self, field: &str, outbox: &mut Outbox) -> bool {
        self.has_state_to_drop |= !self.is_proven;
        if self.is_proven && self.noticed.insert(format!("state {field}")) {
            outbox.notice(
                &self.path,
                &format!("the state field `{field}` is dropped, since the script does not declare it"),
            );
        }
        !self.is_proven
    }

    /// The version's first `update` has succeeded.
    fn adopt(&mut self, outbox: &mut Outbox) {
        self.is_proven = true;
        self.needs_rebinding |= take(&mut self.has_state_to_drop);
        self.noticed.retain(|subject| !subject.starts_with("state ") && subject != "slip");
        if self.fallback.take().is_some() {
            outbox.notice(&self.path, "reloaded");
        }
    }

    /// The version's first `update` has failed, so the one before it takes over again, from this frame on.
    fn fall_back(&mut self, Fallback { program, lanes, timeouts_in_a_row }: Fallback) {
        // The fields that only the failed version declared go without a notice.
        let fields = self.program.replace(program).into_iter().flat_map(|failed| failed.header.state);
        self.noticed.extend(fields.map(|(field, _)| format!("state {field}")));
        (self.lanes, self.timeouts_in_a_row, self.wait) = (lanes, timeouts_in_a_row, self.earlier_wait);
        (self.is_proven, self.has_state_to_drop) = (true, false);
        (self.needs_rebinding, self.has_had_frame) = (true, false);
    }

    /// Advances the script's clock and, if it is due, deals this frame's calls to its lanes.
    pub fn plan(&mut self, world: &World, frame: Frame, settings: &Settings, outbox: &mut Outbox) {
        self.lanes.iter_mut().for_each(|lane| lane.jobs.clear());
        let (false, Some(program)) = (replace(&mut self.has_had_frame, true), &self.program) else { return };
        self.earlier_wait = self.wait;
        let Some(dt) = advance(&mut self.wait, frame, program.header.tick_rate) else { return };
        if self.timeouts_in_a_row >= settings.max_timeouts {
            return;
        }

        let (lanes, max_count) = match settings.workers {
            workers if workers > 0 && !program.header.whole_batch => (workers, POOL_CHUNK_SIZE),
            _ => (1, usize::MAX),
        };
        let batches = Batch::cut(world, program, &self.runs, max_count, |missing, run| {
            if self.noticed.insert(format!("component {missing}")) {
                let entity = run.archetype_in(world).entity(run.rows.get(0));
                outbox.notice(&self.path, &format!("skips the entities that have no `{missing}`, such as {entity:?}"));
            }
        });
        let seed = script_seed(settings.scene_seed, &self.path);
        self.lanes.resize_with(lanes, Lane::default);
        // A fixed deal makes even a script with globals repeat on the same number of workers.
        for (chunk, batch) in batches.into_iter().enumerate() {
            let seed = call_seed(seed, frame.number, chunk);
            let call = Call { count: batch.count, absent: batch.absent, dt, frame: frame.number, seed };
            self.lanes[chunk % lanes].jobs.push(Job { chunk, batch, call });
        }
    }

    /// Writes what the calls staged or, if any failed, reports the earliest and writes nothing.
    pub fn finish(&mut self, world: &mut World, settings: &Settings, outbox: &mut Outbox) {
        if self.lanes.first().is_none_or(|lane| lane.jobs.is_empty()) {
            return;
        }
        let failures = self.lanes.iter_mut().filter_map(|lane| lane.failed.take());
        let fault = failures.min_by_key(|(chunk, _)| *chunk).map(|(_, fault)| fault);
        let is_first_success = fault.is_none() && !self.is_proven;
        if is_first_success {
            self.adopt(outbox);
        }
        let Some(program) = &self.program else { return };
        if is_first_success {
            self.lanes[0].rehearse(world, program, &settings.budget);
        }
        for lane in &mut self.lanes {
            if fault.is_none() {
                lane.commit(world, program);
            }
            outbox.totals.add(&take(&mut lane.tally));
            outbox.relay(&self.path, &lane.printed);
            if let Some(slip) = lane.slip.as_ref().filter(|_| self.is_proven && !self.noticed.contains("slip")) {
                self.noticed.insert("slip".to_owned());
                outbox.notice(&self.path, &program.explain(slip));
            }
        }

        let timed_out = fault.as_ref().is_some_and(|fault| fault.kind == ErrorKind::Timeout);
        self.timeouts_in_a_row = if timed_out { self.timeouts_in_a_row + 1 } else { 0 };
        if let Some(mut fault) = fault {
            if let Some(fallback) = self.fallback.take() {
                self.fall_back(fallback);
                fault.message += "; the last good version runs on";
            } else if self.timeouts_in_a_row >= settings.max_timeouts {
                fault.message += "; it will not run again until it is reloaded";
            }
            outbox.error(&self.path, fault);
        }
    }
}

/// Counts a frame. If a script is due, returns the time since it last was.
fn advance(wait: &mut Option<Wait>, frame: Frame, tick_rate: u32) -> Option<f64> {
    // Starting as if the script had been there all along keeps its rhythm across a save.
    let wait = wait.get_or_insert_with(|| {
        let frames = (frame.earlier % u64::from(tick_rate)) as u32;
        Wait { frames, seconds: f64::from(frames) * frame.dt }
    });
    wait.frames += 1;
    wait.seconds += frame.dt;
    (wait.frames >= tick_rate).then(|| replace(wait, Wait { frames: 0, seconds: 0.0 }).seconds)
}
