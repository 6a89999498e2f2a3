//! What a frame starts from, and what it leaves in the world for the next: clocks, and events on their way.
//!
//! None of that is kept in [`Scripts`](crate::Scripts), so that it rolls back with the world. A resource
//! appears only once there is something to keep in it.

use crate::component::ScriptId;
use crate::declared::{Mail, Mark};
use crate::literal::Literal;
use crate::port::Surroundings;
use crate::program::Program;
use crate::settings::Settings;
use crate::{ScriptEvent, ScriptInput, ScriptShared};
use ecs::{Prefabs, Resource, Time, World};
use std::collections::BTreeMap;
use std::mem::take;
use std::sync::Arc;

/// Like a system's `Local`s, these roll back but are not saved.
#[derive(Resource, Clone, Default, PartialEq)]
pub(crate) struct Clocks {
    /// Of the scripts with a `tick_rate`.
    waits: BTreeMap<ScriptId, Wait>,
    mark: Mark,
}

/// The frames and the seconds since a script was last due.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Wait {
    frames: u32,
    seconds: f64,
}

/// What a frame means to one script.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    /// The time since it was last due, if it is now.
    pub dt: Option<f64>,
    /// As of the frame's end, unless the script is due on every frame.
    wait: Option<Wait>,
}

/// The frame that is being run.
pub(crate) struct Frame {
    pub number: u64,
    dt: f64,
    /// Every script is due, gets one of each event, and skips bad rows.
    pub is_trial: bool,
    pub surroundings: Arc<Surroundings>,
    clocks: Clocks,
    /// Those that have come since the last frame.
    events: Vec<ScriptEvent>,
    held: BTreeMap<String, Vec<ScriptEvent>>,
    /// What the next frame will have of these two.
    pub mail: Mail,
}

impl Frame {
    pub fn begin(world: &mut World, settings: &Settings) -> Self {
        let has_mail = world.get_resource::<Mail>().is_some_and(|mail| !mail.is_empty());
        let Mail { emitted: mut events, held } =
            if has_mail { take(&mut *world.resource_mut()) } else { Mail::default() };
        let clocks: Clocks = world.get_resource().cloned().unwrap_or_default();
        events.extend_from_slice(clocks.mark.unread(world));
        let time = world.resource::<Time>();
        let surroundings = surroundings(world, settings, time.elapsed().as_secs_f64());
        let (number, dt) = (time.frame(), time.dt().into());
        Self { number, dt, is_trial: false, surroundings, clocks, events, held, mail: Mail::default() }
    }

    /// A first frame that is never ended.
    pub fn trial(world: &World, settings: &Settings) -> Self {
        let dt = 1.0 / 60.0;
        Self {
            number: 1,
            dt,
            is_trial: true,
            surroundings: surroundings(world, settings, dt),
            clocks: Clocks::default(),
            events: settings.catalog.types.iter().map(|declaration| ScriptEvent::new(&declaration.name)).collect(),
            held: BTreeMap::new(),
            mail: Mail::default(),
        }
    }

    /// Counts the frame for a script. Its clock starts with its first entity.
    pub fn turn(&self, script: &ScriptId, tick_rate: u32, has_entities: bool, was_due_last: bool) -> Option<Turn> {
        let tick_rate = if self.is_trial { 1 } else { tick_rate };
        let mut wait = match self.clocks.waits.get(script) {
            Some(&wait) => wait,
            None if !has_entities => return None,
            None if was_due_last => Wait::default(),
            // Starting as if the script had been there all along keeps its rhythm across a save.
            None => {
                let frames = (self.number.saturating_sub(1) % u64::from(tick_rate)) as u32;
                Wait { frames, seconds: f64::from(frames) * self.dt }
            }
        };
        wait.frames += 1;
        wait.seconds += self.dt;
        let dt = (wait.frames >= tick_rate).then(|| take(&mut wait).seconds);
        Some(Turn { dt, wait: Some(wait).filter(|_| tick_rate > 1) })
    }

    /// A script's `ctx.events`.
    pub fn events_for(&self, program: &Program) -> Literal {
        let events = self.held.get(&program.source.path).into_iter().flatten().chain(&self.events);
        Literal::map(program.events.iter().map(|declaration| {
            let events = events.clone().filter(|event| event.name() == declaration.name);
            (&*declaration.name, Literal::List(events.map(|event| event.literal(declaration)).collect()))
        }))
    }

    /// Moves a script's clock on, and keeps the events of one that has entities but was not due.
    pub fn close_turn(&mut self, script: &ScriptId, turn: Turn, listener: Option<&Program>) -> Result<(), String> {
        match (turn.wait, self.clocks.waits.get_mut(script)) {
            (Some(wait), Some(slot)) => *slot = wait,
            (Some(wait), None) => _ = self.clocks.waits.insert(script.clone(), wait),
            (None, _) => _ = self.clocks.waits.remove(script),
        }
        let Some(program) = listener.filter(|_| turn.dt.is_none()) else { return Ok(()) };
        let mut held = self.held.remove(&script.0).unwrap_or_default();
        held.extend(
            self.events.iter().filter(|event| program.header.events.iter().any(|it| it == event.name())).cloned(),
        );
        let limit = self.surroundings.max_effects.saturating_mul(10);
        if held.len() > limit {
            return Err(format!(
                "over {limit} events have come since its last run, and are dropped; lower `tick_rate`"
            ));
        }
        if !held.is_empty() {
            self.mail.held.insert(script.0.clone(), held);
        }
        Ok(())
    }

    pub fn end(mut self, world: &mut World) {
        // Scripts find these in the mail, which unlike the world's events is saved.
        self.mail.emitted.iter().for_each(|event| world.send_event(event.clone()));
        self.clocks.mark.catch_up(world);
        if !self.mail.is_empty() {
            world.insert_resource(self.mail);
        }
        if *world.get_resource().unwrap_or(&Clocks::default()) != self.clocks {
            world.insert_resource(self.clocks);
        }
    }
}

fn surroundings(world: &World, settings: &Settings, time: f64) -> Arc<Surroundings> {
    let shared = world.get_resource::<ScriptShared>().into_iter().flat_map(|shared| &shared.0);
    Arc::new(Surroundings {
        time,
        input: world.get_resource().unwrap_or(&ScriptInput::default()).literal(),
        shared: Literal::map(shared.map(|(name, &number)| (&**name, Literal::Number(number)))),
        catalog: Arc::clone(&settings.catalog),
        prefabs: world.get_resource::<Prefabs>().cloned(),
        max_effects: settings.max_effects,
        max_entities: settings.max_entities,
    })
}
