//! One script file over time: loading and reloading it, and its part in a frame.

use crate::columns::Exposed;
use crate::component::ScriptId;
use crate::effects::Effect;
use crate::error::{ErrorKind, Fault};
use crate::frame::Frame;
use crate::globals::{GlobalsWatch, KEEPS_STATE};
use crate::lane::{Lane, Mishap};
use crate::metrics::Tally;
use crate::pool::Pool;
use crate::program::Program;
use crate::settings::{Compiled, Outbox, Settings};
use crate::source::SourceFile;
use crate::version::{Group, Planning, Version, refuse_excess};
use ecs::World;
use std::collections::HashSet;
use std::mem::{replace, take};
use std::time::{Duration, Instant};

pub(crate) struct Script {
    pub id: ScriptId,
    file: SourceFile,
    modules: Vec<SourceFile>,
    /// Whether the file as it is now failed to load.
    is_broken: bool,
    /// The last version that loaded, unless it gave way to the fallback.
    version: Option<Version>,
    /// Whether an `update` of this version has succeeded.
    is_proven: bool,
    /// A version that has run, kept until its successor has.
    fallback: Option<Version>,
    /// Whether entities hold state that this version will drop once it is proven.
    has_state_to_drop: bool,
    /// Whether the fields that its entities should have may have changed.
    pub needs_rebinding: bool,
    /// This frame's entities.
    pub groups: Vec<Group>,
    /// Whether some of them have another script too.
    pub has_company: bool,
    /// What it has asked for in this frame, and has to wait until all scripts have run.
    effects: Vec<Effect>,
    globals: GlobalsWatch,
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
            version: None,
            is_proven: false,
            fallback: None,
            has_state_to_drop: false,
            needs_rebinding: false,
            groups: Vec::new(),
            has_company: false,
            effects: Vec::new(),
            globals: GlobalsWatch::default(),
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

    pub fn program(&self) -> Option<&Program> {
        self.version.as_ref().map(|version| &version.program)
    }

    /// Loads the script again if it, a module, or a declaration that it may need has changed.
    pub fn refresh(&mut self, has_new_types: bool, settings: &Settings, outbox: &mut Outbox) {
        let files = self.modules.iter_mut().chain([&mut self.file]).filter(|_| settings.hot_reload);
        let is_edited = files.fold(false, |any, file| file.poll() | any);
        let is_outdated = has_new_types && (self.is_broken || self.program().is_some_and(Program::names_declared_type));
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
        let was_due_last = self.program().is_some_and(|old| old.header.tick_rate == 1);
        match self.version.replace(Version::new(program, lane, was_due_last)) {
            Some(old) if take(&mut self.is_proven) => self.fallback = Some(old),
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
        self.noticed.retain(|subject| !subject.starts_with("state ") && !subject.starts_with("slip "));
        if self.fallback.take().is_some() {
            self.globals = GlobalsWatch::default();
            outbox.notice(&self.id.0, "reloaded");
        }
    }

    /// The version's first `update` has failed, so the one before it takes over again, from this frame on.
    fn fall_back(&mut self, fallback: Version) {
        // The fields that only the failed version declared go without a notice.
        let fields = self.version.replace(fallback).into_iter().flat_map(|failed| failed.program.header.state);
        self.noticed.extend(fields.map(|(field, _)| format!("state {field}")));
        (self.is_proven, self.has_state_to_drop, self.needs_rebinding) = (true, false, true);
    }

    /// Comes before any script runs. `written` has the components that the scripts before this one write on
    /// entities with company, and gains its own.
    pub fn plan(
        &mut self,
        world: &World,
        frame: &Frame,
        settings: &Settings,
        written: &mut Vec<Exposed>,
        outbox: &mut Outbox,
    ) {
        let (start, earlier) = (Instant::now(), if self.has_company { written.len() } else { 0 });
        self.effects.clear();
        if frame.follows_copy {
            self.globals.ask();
        }
        // The fallback may have to run in this frame, when the world is no longer as it began.
        for version in self.version.iter_mut().chain(&mut self.fallback) {
            let planning =
                Planning { world, frame, settings, groups: &self.groups, written_first: &written[..earlier] };
            version.plan(&planning, &mut |subject, text| {
                if self.noticed.insert(subject) {
                    outbox.notice(&self.id.0, &text());
                }
            });
            if self.has_company && version.has_plan() {
                written.extend_from_slice(version.program.writes());
            }
        }
        self.time += start.elapsed();
    }

    /// Makes the planned calls. If all succeed, writes their columns and their part of `ctx.shared`.
    pub fn run(&mut self, world: &mut World, frame: &mut Frame, settings: &Settings, pool: &Pool, outbox: &mut Outbox) {
        let Some(version) = &mut self.version else { return };
        version.show_shared(frame.shared.literal());
        let Some((task, lanes)) = version.work(world, settings) else { return };
        pool.run(&task, lanes);
        let had_fallback = self.fallback.is_some();
        if self.judge(world, frame, settings, outbox) {
            self.commit(world, frame, outbox);
        } else if had_fallback {
            self.run(world, frame, settings, pool, outbox);
        }
    }

    /// Returns whether the calls have succeeded. If not, reports the earliest that failed.
    fn judge(&mut self, world: &World, frame: &Frame, settings: &Settings, outbox: &mut Outbox) -> bool {
        let path = self.id.0.clone();
        let version = self.version.as_mut().expect("it has run");
        let (is_new, runs_init) = (!self.is_proven && version.is_due(), version.runs_init());
        let (task, lanes) = version.work(world, settings).expect("it has run");
        let mut earliest =
            |of: fn(&mut Lane) -> Option<Mishap>| lanes.iter_mut().filter_map(of).min_by_key(|it| it.place);
        let (failed, skipped) = (earliest(|lane| lane.failed.take()), earliest(|lane| lane.skipped.take()));
        let fault = failed.map(|failed| failed.fault).or_else(|| refuse_excess(lanes, world, settings));
        if fault.is_none() && is_new {
            lanes[0].rehearse(&task);
        }
        let keeps_state = fault.is_none() && !runs_init && self.globals.after_frame(&lanes[0], &task);
        let skipped_rows: usize = lanes.iter().flat_map(|lane| &lane.staged).map(|it| it.skipped_rows.len()).sum();
        let (mut printed, mut slips) = (Vec::new(), Vec::new());
        for lane in lanes {
            self.time += lane.tally.all;
            outbox.totals.add(&take(&mut lane.tally));
            printed.extend(lane.port.take_printed());
            slips.append(&mut lane.slips);
        }
        let timed_out = fault.as_ref().is_some_and(|fault| fault.kind == ErrorKind::Timeout);
        version.timeouts_in_a_row = if timed_out { version.timeouts_in_a_row + 1 } else { 0 };
        let is_suspended = version.timeouts_in_a_row >= settings.max_timeouts;

        if fault.is_none() && is_new {
            self.adopt(outbox);
        }
        outbox.relay(&path, printed);
        for slip in slips.iter().filter(|_| fault.is_none()) {
            if self.noticed.insert(format!("slip {}", slip.subject())) {
                outbox.notice(&path, &self.program().expect("it has run").explain(slip));
            }
        }
        if keeps_state {
            outbox.notice(&path, KEEPS_STATE);
        }

        let has_succeeded = fault.is_none();
        match (fault, skipped) {
            (Some(mut fault), _) => {
                if let Some(fallback) = self.fallback.take() {
                    self.fall_back(fallback);
                    fault.message += "; the last good version runs on";
                } else if is_suspended {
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
        has_succeeded
    }

    fn commit(&mut self, world: &mut World, frame: &mut Frame, outbox: &mut Outbox) {
        let (start, mut tally, mut refusal) = (Instant::now(), Tally::default(), Ok(()));
        let version = self.version.as_mut().expect("it has run");
        if !frame.is_trial {
            version.commit(world, &mut tally);
        }
        if version.runs_init() {
            frame.progress.started.insert(self.id.0.clone());
        }
        for effect in version.take_effects() {
            match effect {
                Effect::Add(name, amount) => refusal = refusal.and(frame.shared.update(name, |old| old + amount)),
                Effect::Share(name, number) => refusal = refusal.and(frame.shared.update(name, |_| number)),
                later => self.effects.push(later),
            }
        }
        outbox.totals.add(&tally);
        self.report(refusal, outbox);
        self.time += start.elapsed();
    }

    /// Applies its other effects, which may move rows, and so comes after every script has run.
    pub fn close(&mut self, world: &mut World, frame: &mut Frame, outbox: &mut Outbox) {
        let (start, mut refusal) = (Instant::now(), Ok(()));
        for effect in self.effects.drain(..) {
            refusal = refusal.and(effect.apply(world, &frame.surroundings, &mut frame.mail.emitted));
        }
        if let Some(version) = &mut self.version {
            version.was_due_last = false;
            if let Some(turn) = version.turn {
                let listener = Some(&version.program).filter(|_| !self.groups.is_empty());
                refusal = refusal.and(frame.close_turn(&self.id.0, turn, listener));
            }
        }
        self.report(refusal, outbox);
        self.time += start.elapsed();
    }

    fn report(&self, refusal: Result<(), String>, outbox: &mut Outbox) {
        if let Err(message) = refusal {
            outbox.error(&self.id.0, Fault::new(ErrorKind::Runtime, message));
        }
    }

    /// Runs the `nth` of a series of trial frames, of which only state in its globals is reported. Returns
    /// whether the series should go on.
    pub fn try_globals(
        &mut self,
        nth: u32,
        world: &World,
        frame: &mut Frame,
        settings: &Settings,
        outbox: &mut Outbox,
    ) -> bool {
        let Some(version) = self.version.as_mut().filter(|_| self.is_proven) else { return false };
        frame.progress.started.insert(self.id.0.clone());
        version.plan(&Planning { world, frame, settings, groups: &self.groups, written_first: &[] }, &mut |_, _| {});
        version.show_shared(frame.shared.literal());
        let Some((task, [lane])) = version.work(world, settings) else { return false };
        lane.run(&task, true);
        lane.forget_reports();
        if lane.failed.take().is_some() {
            return false;
        }
        if self.globals.after_trial(nth, lane, &task) {
            outbox.error(&self.id.0, Fault::new(ErrorKind::Runtime, KEEPS_STATE));
        }
        !self.globals.has_found_state
    }

    /// The bytes that each of its lanes holds in copies of columns.
    pub fn memory(&self) -> impl Iterator<Item = usize> {
        self.version.iter().filter(|version| version.has_plan()).flat_map(|version| &version.lanes).map(Lane::memory)
    }
}
