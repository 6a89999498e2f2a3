//! What a frame starts from, and what it leaves in the world for the next: clocks, and events and presses on
//! their way.
//!
//! None of that is kept in [`Scripts`](crate::Scripts), so that it is saved and rolls back with the world.

use super::outbox::Outbox;
use super::settings::Settings;
use crate::host::effects::Outcome;
use crate::host::view::FrameView;
use crate::load::program::Program;
use crate::value::ScriptValue;
use crate::value::id::likely_slots;
use crate::world::event::ScriptEvent;
use crate::world::input::{KeyChanges, ScriptInput};
use crate::world::progress::{KeptProgress, ScriptProgress, Wait};
use crate::world::shared::{Shared, relink};
use crate::world::undelivered::Undelivered;
use ecs::{Prefabs, Time, World};
use std::cell::Cell;
use std::mem::take;
use std::sync::Arc;

/// The length of a trial frame.
const TRIAL_DT: f64 = 1.0 / 60.0;

/// One script's clock in one frame.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    /// If the script is due, the time since it last was.
    pub dt: Option<f64>,
    /// Its wait as of the frame's end, unless the script is due on every frame.
    wait: Option<Wait>,
}

/// The frame that is being run.
pub(crate) struct Frame {
    pub number: u64,
    pub dt: f64,
    /// Every script is due, gets one of each event, and skips bad rows. Nothing reaches the world.
    pub is_trial: bool,
    /// Whether the world was saved, snapshotted or restored since the last frame.
    pub follows_copy: bool,
    pub view: Arc<FrameView>,
    pub shared: Shared,
    pub progress: ScriptProgress,
    pub outcome: Outcome,
    /// How many calls have been planned.
    calls: Cell<u32>,
    /// Whether some script has had a [`Turn`].
    has_turns: bool,
    /// The events and the key changes that have come since the last frame.
    events: Vec<ScriptEvent>,
    strokes: KeyChanges,
    /// What earlier frames have kept for single scripts.
    waiting: Undelivered,
    /// What this frame leaves for later ones.
    undelivered: Undelivered,
}

impl Frame {
    /// `sent` has the events that systems have sent since the last frame.
    pub fn begin(world: &mut World, settings: &Settings, sent: Vec<ScriptEvent>) -> Self {
        relink(world);
        let has_undelivered = world.get_resource::<Undelivered>().is_some_and(|undelivered| !undelivered.is_empty());
        let mut waiting: Undelivered =
            if has_undelivered { take(&mut *world.resource_mut()) } else { Undelivered::default() };
        let has_strokes = world.get_resource::<ScriptInput>().is_some_and(|input| !input.strokes.is_empty());
        let strokes =
            if has_strokes { take(&mut world.resource_mut::<ScriptInput>().strokes) } else { KeyChanges::default() };
        let time = world.resource::<Time>();
        let frame = Self::new(world, settings, time.frame(), time.dt().into(), time.elapsed().as_secs_f64());
        let mut events = take(&mut waiting.emitted);
        events.extend(sent);
        let follows_copy = world.get_resource().is_some_and(KeptProgress::take_was_copied);
        Self { follows_copy, events, strokes, waiting, ..frame }
    }

    /// A frame for checks, `ahead` frames after the world's last. It is never ended, and so leaves the world alone.
    pub fn trial(world: &World, settings: &Settings, ahead: u32) -> Self {
        let (last, elapsed) = world.get_resource::<Time>().map(|it| (it.frame(), it.elapsed())).unwrap_or_default();
        let time = elapsed.as_secs_f64() + f64::from(ahead) * TRIAL_DT;
        let events = settings.catalog.declared().map(|declared| ScriptEvent::new(declared.name())).collect();
        Self { is_trial: true, events, ..Self::new(world, settings, last + u64::from(ahead), TRIAL_DT, time) }
    }

    fn new(world: &World, settings: &Settings, number: u64, dt: f64, time: f64) -> Self {
        let view = FrameView {
            number,
            time,
            pictures: Arc::clone(&settings.pictures),
            catalog: Arc::clone(&settings.catalog),
            prefabs: world.get_resource::<Prefabs>().cloned(),
            keys: settings.keys.clone(),
            likely_slots: likely_slots(world),
            max_effects: settings.max_effects,
            max_entities: settings.max_entities,
        };
        Self {
            number,
            dt,
            is_trial: false,
            follows_copy: false,
            view: Arc::new(view),
            shared: Shared::of(world),
            progress: world.get_resource::<KeptProgress>().map(|kept| kept.progress.clone()).unwrap_or_default(),
            outcome: Outcome::default(),
            calls: Cell::new(0),
            has_turns: false,
            events: Vec::new(),
            strokes: KeyChanges::default(),
            waiting: Undelivered::default(),
            undelivered: Undelivered::default(),
        }
    }

    /// The number of a call that is being planned.
    pub fn next_call(&self) -> u32 {
        self.calls.replace(self.calls.get().wrapping_add(1))
    }

    /// Counts the frame for a script. Its clock starts with its first entity.
    pub fn turn(&self, path: &str, tick_rate: u32, has_entities: bool, was_due_last: bool) -> Option<Turn> {
        let tick_rate = if self.is_trial { 1 } else { tick_rate };
        let mut wait = match self.progress.waits.get(path) {
            Some(&wait) => wait,
            None if !has_entities => return None,
            None if was_due_last => Wait::default(),
            // Starting as if the script had been there all along keeps it on frames N, 2N and so on.
            None => {
                let frames = (self.number.saturating_sub(1) % u64::from(tick_rate)) as u32;
                Wait { frames, seconds: f64::from(frames) * self.dt }
            }
        };
        wait.frames = wait.frames.saturating_add(1);
        wait.seconds += self.dt;
        let dt = (wait.frames >= tick_rate).then(|| take(&mut wait).seconds);
        Some(Turn { dt, wait: Some(wait).filter(|_| tick_rate > 1) })
    }

    /// A script's `ctx.events`.
    pub fn events_for(&self, program: &Program) -> ScriptValue {
        let events = self.waiting.held.get(&program.source.path).into_iter().flatten().chain(&self.events);
        ScriptValue::map(program.events.iter().map(|&declared| {
            let events = events.clone().filter(|event| event.name() == declared.name());
            (declared.name(), ScriptValue::List(events.map(|event| event.to_script(declared)).collect()))
        }))
    }

    /// A script's `ctx.input`.
    pub fn input_for(&self, path: &str, world: &World) -> ScriptValue {
        world.get_resource().unwrap_or(&ScriptInput::default()).to_script(&self.unseen_strokes(path).take_visible())
    }

    fn unseen_strokes(&self, path: &str) -> KeyChanges {
        let mut strokes = self.waiting.strokes.get(path).cloned().unwrap_or_default();
        strokes.append(&self.strokes);
        strokes
    }

    /// Moves a script's clock on. If it has entities, it is a `listener`, and what it has not seen is kept for it.
    pub fn close_turn(&mut self, path: &str, turn: Turn, listener: Option<&Program>) -> Result<(), String> {
        self.has_turns = true;
        match (turn.wait, self.progress.waits.get_mut(path)) {
            (Some(wait), Some(slot)) => *slot = wait,
            (Some(wait), None) => _ = self.progress.waits.insert(path.to_owned(), wait),
            (None, _) => _ = self.progress.waits.remove(path),
        }
        let Some(program) = listener else { return Ok(()) };
        let mut strokes = self.unseen_strokes(path);
        if turn.dt.is_some() {
            strokes.take_visible();
        }
        if !strokes.is_empty() {
            self.undelivered.strokes.insert(path.to_owned(), strokes);
        }
        if turn.dt.is_some() { Ok(()) } else { self.hold_events(program) }
    }

    fn hold_events(&mut self, program: &Program) -> Result<(), String> {
        let path = &program.source.path;
        let mut held = self.waiting.held.remove(path).unwrap_or_default();
        held.extend(
            self.events.iter().filter(|event| program.header.events.iter().any(|it| it == event.name())).cloned(),
        );
        let limit = self.view.max_effects.saturating_mul(10);
        if held.len() > limit {
            return Err(format!(
                "over {limit} events have come since its last run, and are dropped; lower `tick_rate`"
            ));
        }
        if !held.is_empty() {
            self.undelivered.held.insert(path.clone(), held);
        }
        Ok(())
    }

    /// Sends what scripts have emitted, and stores in the world what later frames need.
    pub fn end(mut self, world: &mut World, outbox: &mut Outbox) {
        self.shared.settle_handles(world, &self.outcome.spawned);
        self.outcome.requests.into_iter().for_each(|request| outbox.request(request));
        self.undelivered.emitted = self.outcome.emitted;
        self.undelivered.emitted.iter().for_each(|event| world.send_event(event.copy_for_systems()));
        if !self.undelivered.is_empty() {
            world.insert_resource(self.undelivered);
        }
        let is_outdated = match world.get_resource::<KeptProgress>() {
            Some(kept) => kept.progress != self.progress,
            None => self.has_turns || self.progress != ScriptProgress::default(),
        };
        if is_outdated {
            world.get_resource_or_insert_with(KeptProgress::default).progress = self.progress;
        }
    }
}
