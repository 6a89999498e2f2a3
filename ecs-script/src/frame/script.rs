//! One script file over time: loading and reloading it, and its part in a frame.
//!
//! A version that has just loaded is *unproven* until its first `update` succeeds. If that fails, the version before
//! it, the *fallback*, takes over in the same frame. A frame calls `plan`, `run` and `close`, each for all scripts
//! before the next.

use super::current::Frame;
use super::globals::{GlobalsWatch, KEEPS_STATE};
use super::instance::{CallError, Instance};
use super::metrics::Counters;
use super::outbox::Outbox;
use super::pool::Pool;
use super::settings::{Compiled, Settings};
use super::staged::StoredHandle;
use super::version::{ParamSet, Planning, Version, refuse_excess};
use crate::columns::exposed::Exposed;
use crate::error::{ErrorDetail, ErrorKind};
use crate::host::effects::Effect;
use crate::load::program::Program;
use crate::source::file::SourceFile;
use crate::world::batch_script::ScriptId;
use ecs::{Entity, Scalar, World};
use std::collections::HashSet;
use std::mem::{replace, take};
use std::time::{Duration, Instant};

pub(crate) struct Script {
    pub id: ScriptId,
    file: SourceFile,
    modules: Vec<SourceFile>,
    /// Whether no version is of the file as it is now, because that failed to load or its version is outdated.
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
    pub param_sets: Vec<ParamSet>,
    /// Whether some of those entities have another script too.
    pub shares_entities: bool,
    /// The effects that it has asked for in this frame. They wait until all scripts have run.
    effects: Vec<Effect>,
    handles: Vec<StoredHandle>,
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
            param_sets: Vec::new(),
            shares_entities: false,
            effects: Vec::new(),
            handles: Vec::new(),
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
        if has_new_types {
            self.drop_outdated_versions(settings);
        }
        if self.id.1.is_available() && (is_edited || has_new_types && self.is_broken) {
            self.reload(settings, outbox);
        }
    }

    /// A version that names a replaced type would find no entity with that type, so it cannot even be a fallback.
    fn drop_outdated_versions(&mut self, settings: &Settings) {
        let is_outdated = |version: &mut Version| version.program.names_replaced_type(&settings.catalog);
        self.fallback.take_if(is_outdated);
        if self.version.take_if(is_outdated).is_some() {
            self.version = self.fallback.take();
            (self.is_broken, self.is_proven) = (true, self.version.is_some());
        }
    }

    /// Loads the file as it is now, as an unproven version.
    fn reload(&mut self, settings: &Settings, outbox: &mut Outbox) {
        let path = &self.id.0;
        let Compiled { outcome, printed, modules } = settings.compile(&self.id, &self.file);
        outbox.relay(path, printed);
        let was_broken = replace(&mut self.is_broken, outcome.is_err());
        self.modules = modules;
        let (program, instance) = match outcome {
            Ok(compiled) => compiled,
            Err(error) => return outbox.error(path, error),
        };
        let was_due_last = self.program().is_some_and(|old| old.header.tick_rate == 1);
        match self.version.replace(Version::new(program, instance, was_due_last)) {
            Some(old) if take(&mut self.is_proven) => self.fallback = Some(old),
            old if self.fallback.is_none() && (old.is_some() || was_broken) => outbox.notice(path, "reloaded"),
            _ => {}
        }
        self.needs_rebinding = true;
    }

    /// Whether entities keep a state field that the script does not declare. If not, tells the host, unless it was
    /// meant for another of their scripts.
    pub fn keeps_undeclared_state(&mut self, field: &str, is_for_another: bool, outbox: &mut Outbox) -> bool {
        self.has_state_to_drop |= !self.is_proven;
        if self.is_proven && !is_for_another && self.noticed.insert(format!("state {field}")) {
            let text = format!("the state field `{field}` is dropped, since the script does not declare it");
            outbox.notice(&self.id.0, &text);
        }
        !self.is_proven
    }

    /// The version's first `update` has succeeded.
    fn mark_proven(&mut self, outbox: &mut Outbox) {
        self.is_proven = true;
        self.needs_rebinding |= take(&mut self.has_state_to_drop);
        self.noticed.retain(|subject| !subject.starts_with("state ") && !subject.starts_with("mistake "));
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

    /// Plans its calls, before any script runs. `written` has the components that the scripts before this one write on
    /// entities that have several scripts. This script adds its own to it.
    pub fn plan(
        &mut self,
        world: &World,
        frame: &Frame,
        settings: &Settings,
        written: &mut Vec<Exposed>,
        outbox: &mut Outbox,
    ) {
        let (start, earlier) = (Instant::now(), if self.shares_entities { written.len() } else { 0 });
        self.effects.clear();
        if frame.follows_copy {
            self.globals.ask();
        }
        // The fallback may have to run in this frame, when the world is no longer as it began.
        for version in self.version.iter_mut().chain(&mut self.fallback) {
            let planning =
                Planning { world, frame, settings, param_sets: &self.param_sets, written_first: &written[..earlier] };
            version.plan(&planning, &mut |subject, text| {
                if self.noticed.insert(subject) {
                    outbox.notice(&self.id.0, &text());
                }
            });
            if self.shares_entities && version.has_plan() {
                written.extend_from_slice(version.program.writes());
            }
        }
        self.time += start.elapsed();
    }

    /// Makes the planned calls. If all succeed, writes their columns and their part of `ctx.shared`.
    pub fn run(&mut self, world: &mut World, frame: &mut Frame, settings: &Settings, pool: &Pool, outbox: &mut Outbox) {
        let Some(version) = &mut self.version else { return };
        version.show_shared(frame.shared.current());
        let Some((inputs, instances)) = version.work(world, settings) else { return };
        pool.run(&inputs, instances);
        let had_fallback = self.fallback.is_some();
        if self.report_outcome(world, frame, settings, outbox) {
            self.commit(world, frame, outbox);
        } else if had_fallback {
            self.run(world, frame, settings, pool, outbox);
        }
    }

    /// Returns whether the calls have succeeded. If not, reports the earliest that failed.
    fn report_outcome(&mut self, world: &World, frame: &Frame, settings: &Settings, outbox: &mut Outbox) -> bool {
        let path = self.id.0.clone();
        let version = self.version.as_mut().expect("it has run");
        let (is_new, runs_init) = (!self.is_proven && version.is_due(), version.runs_init());
        let (inputs, instances) = version.work(world, settings).expect("it has run");
        let mut earliest =
            |of: fn(&mut Instance) -> Option<CallError>| instances.iter_mut().filter_map(of).min_by_key(|it| it.order);
        let (failed, skipped) =
            (earliest(|instance| instance.failed.take()), earliest(|instance| instance.skipped.take()));
        let error = failed.map(|failed| failed.error).or_else(|| refuse_excess(instances, world, settings));
        if error.is_none() && is_new {
            instances[0].look_for_mistakes(&inputs);
        }
        let keeps_state = error.is_none() && !runs_init && self.globals.after_frame(&instances[0], &inputs);
        let skipped_rows: usize =
            instances.iter().flat_map(|instance| &instance.staged).map(|it| it.skipped_rows.len()).sum();
        let (mut printed, mut mistakes) = (Vec::new(), Vec::new());
        for instance in instances {
            self.time += instance.counters.all;
            outbox.totals.add(&take(&mut instance.counters));
            printed.extend(instance.link.take_printed());
            mistakes.append(&mut instance.mistakes);
        }
        let timed_out = error.as_ref().is_some_and(|error| error.kind == ErrorKind::Timeout);
        version.timeouts_in_a_row = if timed_out { version.timeouts_in_a_row + 1 } else { 0 };
        let is_suspended = version.timeouts_in_a_row >= settings.max_timeouts;

        if error.is_none() && is_new {
            self.mark_proven(outbox);
        }
        outbox.relay(&path, printed);
        for mistake in mistakes.iter().filter(|_| error.is_none()) {
            if self.noticed.insert(format!("mistake {}", mistake.subject())) {
                outbox.notice(&path, &self.program().expect("it has run").explain(mistake));
            }
        }
        if keeps_state {
            outbox.notice(&path, KEEPS_STATE);
        }

        let has_succeeded = error.is_none();
        match (error, skipped) {
            (Some(mut error), _) => {
                if let Some(fallback) = self.fallback.take() {
                    self.fall_back(fallback);
                    error.message += "; the last good version runs on";
                } else if is_suspended {
                    error.message += "; it will not run again until it is reloaded";
                }
                outbox.error(&path, error);
            }
            // The samples may be to blame.
            (None, Some(CallError { error, is_arithmetic: true, .. })) if frame.is_trial => {
                outbox.notice(&path, &format!("on sample entities: {}", error.in_script(&path)));
            }
            (None, Some(CallError { mut error, .. })) => {
                error.message += &match skipped_rows {
                    _ if frame.is_trial => String::new(),
                    0 | 1 => "; only that is skipped".to_owned(),
                    rows => format!("; {rows} rows are skipped"),
                };
                outbox.error(&path, error);
            }
            (None, None) => {}
        }
        has_succeeded
    }

    /// Writes the columns and `ctx.shared`, and keeps the other effects for `close`.
    fn commit(&mut self, world: &mut World, frame: &mut Frame, outbox: &mut Outbox) {
        let (start, mut counters, mut refusal) = (Instant::now(), Counters::default(), Ok(()));
        let version = self.version.as_mut().expect("it has run");
        if !frame.is_trial {
            version.commit(world, &mut counters, &mut self.handles);
        }
        if version.runs_init() {
            frame.progress.started.insert(self.id.0.clone());
        }
        for effect in version.take_effects() {
            match effect {
                Effect::Add(name, amount) => refusal = refusal.and(frame.shared.add(&name, amount)),
                Effect::Share(name, value) => refusal = refusal.and(frame.shared.set(name, value)),
                later => self.effects.push(later),
            }
        }
        outbox.totals.add(&counters);
        self.report(refusal, outbox);
        self.time += start.elapsed();
    }

    /// Applies the effects beyond `ctx.shared`, and moves its clock on. Effects may move rows, so this comes after
    /// every script has run.
    pub fn close(&mut self, world: &mut World, frame: &mut Frame, outbox: &mut Outbox) {
        let (start, mut refusal) = (Instant::now(), Ok(()));
        for effect in self.effects.drain(..) {
            refusal = refusal.and(effect.apply(world, &frame.view, &mut frame.outcome));
        }
        for StoredHandle { entity, field, handle } in self.handles.drain(..) {
            // A later script or an effect may have put another entity there.
            if world.get_field(entity, &field) == Some(Scalar::Entity(Entity::PLACEHOLDER)) {
                world.set_field(entity, &field, Scalar::Entity(frame.outcome.spawned.get(handle)));
            }
        }
        if let Some(version) = &mut self.version {
            version.was_due_last = false;
            if let Some(turn) = version.turn {
                let listener = Some(&version.program).filter(|_| !self.param_sets.is_empty());
                refusal = refusal.and(frame.close_turn(&self.id.0, turn, listener));
            }
        }
        self.report(refusal, outbox);
        self.time += start.elapsed();
    }

    fn report(&self, refusal: Result<(), String>, outbox: &mut Outbox) {
        if let Err(message) = refusal {
            outbox.error(&self.id.0, ErrorDetail::new(ErrorKind::Runtime, message));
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
        version.plan(
            &Planning { world, frame, settings, param_sets: &self.param_sets, written_first: &[] },
            &mut |_, _| {},
        );
        version.show_shared(frame.shared.current());
        let Some((inputs, [instance])) = version.work(world, settings) else { return false };
        instance.run(&inputs, true);
        instance.forget_reports();
        if instance.failed.take().is_some() {
            return false;
        }
        if self.globals.after_trial(nth, instance, &inputs) {
            outbox.error(&self.id.0, ErrorDetail::new(ErrorKind::Runtime, KEEPS_STATE));
        }
        !self.globals.has_found_state
    }

    /// The bytes that each of its instances holds in copies of columns.
    pub fn memory(&self) -> impl Iterator<Item = usize> {
        self.version
            .iter()
            .filter(|version| version.has_plan())
            .flat_map(|version| &version.instances)
            .map(Instance::memory)
    }
}
