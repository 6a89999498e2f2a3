//! What the page can ask of a session.

use super::Session;
use crate::game::{Address, Game, Id, Result, frame_of};
use crate::views::search::Search;
use crate::views::{Answer, overview, values};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    Status,
    Types,
    Archetypes,
    Resources,
    Profile,
    Systems,
    Find {
        search: String,
        offset: usize,
    },
    /// The selected entity.
    Entity,
    /// Its latest writes.
    Writes {
        search: String,
    },
    /// The systems that wrote to it.
    Writers(Ticks),
    /// Replays some of the ticks whose writes are not known.
    Trace(Ticks),
    #[serde(untagged)]
    Do(Action),
}

/// A request that has no answer.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Action {
    Pause,
    Resume,
    /// To the next recorded frame, or through a new tick.
    Step,
    Seek(u64),
    Record(bool),
    Select(Option<Id>),
    Edit {
        value: Address,
        path: String,
        text: String,
    },
    StopOnNan(bool),
    StopOnChange {
        value: Address,
        path: String,
    },
    RemoveStop(usize),
    ResetProfile,
}

/// The ticks that lead from one frame to another: by default from the first to the present one.
#[derive(Deserialize)]
pub struct Ticks {
    from: Option<u64>,
    to: Option<u64>,
}

impl Session {
    pub fn answer(&mut self, request: Request, game: &mut Game<'_>) -> Result<Answer> {
        let (now, history) = (frame_of(game.world), self.history.as_ref());
        let ticks = |Ticks { from, to }| from.map_or(0, |from| from.saturating_add(1))..=to.unwrap_or(now);
        Ok(Answer::Now(match (request, history) {
            (Request::Status, _) => self.status(game),
            (Request::Types, _) => overview::types(game.world),
            (Request::Archetypes, _) => overview::archetypes(game.world),
            (Request::Resources, _) => values::resources(game),
            (Request::Profile, _) => overview::profile(game.schedule),
            (Request::Systems, _) => overview::systems(game.schedule),
            (Request::Find { search, offset }, _) => return Ok(Search::new(game.world, &search).page(offset)),
            (Request::Entity | Request::Writes { .. } | Request::Writers(_), None) => Value::Null,
            (Request::Entity, Some(it)) => values::entity(game, it.entity, |id| it.last_write(id, now)),
            (Request::Writes { search }, Some(it)) => {
                return Ok(it.describe(0..=now, &search, self.untraced(0..=now).len()));
            }
            (Request::Writers(range), Some(it)) => {
                let (ticks, reader) = (ticks(range), game.registry.reader(game.world));
                return Ok(it.writers(ticks.clone(), &reader, self.untraced(ticks).len()));
            }
            (Request::Trace(range), _) => self.trace(game, ticks(range))?.into(),
            (Request::Do(action), _) => self.act(action, game).map(|()| Value::Null)?,
        }))
    }

    fn act(&mut self, action: Action, game: &mut Game<'_>) -> Result<()> {
        match action {
            Action::Pause => self.pause(game),
            Action::Resume => self.resume(),
            Action::Step => self.step(game)?,
            Action::Seek(frame) => self.seek(game, frame)?,
            Action::Record(is_on) => self.set_recording(game, is_on),
            Action::Select(id) => self.select(id.map(|Id(entity)| entity)),
            Action::Edit { value, path, text } => self.edit(game, value.resolve(game.world)?, &path, &text)?,
            Action::StopOnNan(is_on) => self.stops.set_nan(is_on),
            Action::StopOnChange { value, path } => self.stops.add(value.resolve(game.world)?, path)?,
            Action::RemoveStop(position) => self.stops.remove(position),
            Action::ResetProfile => game.schedule.reset_profile(),
        }
        Ok(())
    }

    fn status(&self, game: &Game<'_>) -> Value {
        json!({
            "frame": frame_of(game.world),
            "is_paused": self.is_paused,
            "entities": game.world.len(),
            "selected": self.history.as_ref().map(|history| history.entity.to_string()),
            "timeline": self.timeline.describe(),
            "stops": self.stops.describe(),
        })
    }
}
