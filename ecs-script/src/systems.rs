//! The two systems behind `run_scripts`. The one that runs scripts takes the whole world, and so can have no
//! `EventReader`: the other reads their events for it.

use crate::error::SetupError;
use crate::scripts::Scripts;
use crate::world::event::ScriptEvent;
use crate::world::undelivered::Undelivered;
use ecs::prelude::*;

/// Runs every script that is due, over the entities whose [`BatchScript`](crate::BatchScript) names it. Add it to a
/// schedule, and order it, like any system.
///
/// A script's error goes to [`Scripts::take_errors`] and does not fail the tick. The tick fails only if the world
/// has no [`Scripts`] or no `Time`.
#[derive(SystemSet, Clone, Copy, Debug)]
#[allow(non_camel_case_types)]
pub struct run_scripts;

impl IntoSystems<run_scripts> for run_scripts {
    fn into_systems(self) -> Systems {
        (read_script_events, run_script_frame).chain().in_set(self)
    }
}

#[exclusive]
fn read_script_events(
    events: EventReader<ScriptEvent>,
    undelivered: Option<Res<Undelivered>>,
    scripts: Option<ResMut<Scripts>>,
    mut has_read: Local<bool>,
) {
    let Some(mut scripts) = scripts else { return };
    // The first copies are of what the last frame emitted, and any further one is a clone that a system has sent again.
    // A new reader also meets the copies of earlier frames.
    let emitted = undelivered.map_or(0, |undelivered| undelivered.emitted.len());
    let mut copies = if std::mem::replace(&mut *has_read, true) { 0..emitted } else { 0..usize::MAX };
    let sent = events.read().filter(|event| !(event.is_copy_for_systems && copies.next().is_some()));
    scripts.inbox.extend(sent.cloned());
}

#[exclusive]
fn run_script_frame(world: &mut World) -> Result<(), SetupError> {
    let missing = |resource: &str| SetupError(format!("`run_scripts` needs the resource `{resource}` in the world"));
    world.get_resource::<Time>().ok_or_else(|| missing("Time"))?;
    world.get_resource::<Scripts>().ok_or_else(|| missing("Scripts"))?;
    world.resource_scope::<Scripts, _>(|world, scripts| scripts.run_frame(world));
    Ok(())
}
