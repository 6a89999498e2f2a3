//! What the page can ask of a session.

use super::Session;
use crate::game::{Address, Game, Id, Result, frame_of};
use crate::views::search::Search;
use crate::views::{overview, values};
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
    Pause,
    Resume,
    /// To the next recorded frame, or through a new tick.
    Step,
    Seek(u64),
    Select(Option<Id>),
    /// Replays some of the ticks whose writes are not known.
    Trace(Ticks),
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
    pub fn answer(&mut self, request: Request, game: &mut Game<'_>) -> Result<Value> {
        let now = frame_of(game.world);
        let ticks = |Ticks { from, to }| from.map_or(0, |from| from.saturating_add(1))..=to.unwrap_or(now);
        match request {
            Request::Status => return Ok(self.status(game)),
            Request::Types => return Ok(overview::types(game.world)),
            Request::Archetypes => return Ok(overview::archetypes(game.world)),
            Request::Resources => return Ok(values::resources(game)),
            Request::Profile => return Ok(overview::profile(game.schedule)),
            Request::Systems => return Ok(overview::systems(game.schedule)),
            Request::Find { search, offset } => return Ok(Search::new(game.world, &search).page(offset)),
            Request::Entity => {
                let history = self.history.as_ref();
                return Ok(json!(history.map(|it| values::entity(game, it.entity, |id| it.last_write(id, now)))));
            }
            Request::Writes { search } => {
                let Some(history) = &self.history else { return Ok(Value::Null) };
                let mut writes = history.describe(0..=now, &search);
                writes["untraced"] = json!(self.untraced(0..=now).len());
                return Ok(writes);
            }
            Request::Writers(range) => {
                let (Some(history), ticks) = (&self.history, ticks(range)) else { return Ok(Value::Null) };
                let by_name = history.writers(ticks.clone(), &game.registry.reader(game.world));
                return Ok(json!({ "by_name": by_name, "untraced": self.untraced(ticks).len() }));
            }
            Request::Trace(range) => return self.trace(game, ticks(range)).map(Value::from),
            Request::Pause => self.pause(game),
            Request::Resume => self.resume(),
            Request::Step => self.step(game)?,
            Request::Seek(frame) => self.seek(game, frame)?,
            Request::Select(id) => self.select(id.map(|Id(entity)| entity)),
            Request::Edit { value, path, text } => self.edit(game, value.resolve(game.world)?, &path, &text)?,
            Request::StopOnNan(is_on) => self.stops.set_nan(is_on),
            Request::StopOnChange { value, path } => self.stops.add(value.resolve(game.world)?, path)?,
            Request::RemoveStop(position) => self.stops.remove(position),
            Request::ResetProfile => game.schedule.reset_profile(),
        }
        Ok(Value::Null)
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
