//! All that joins a game to ggrs: its three requests.

use super::Result;
use ecs::Snapshot;
use ggrs::{Frame, GgrsRequest};
use sheep::Game;
use std::collections::BTreeMap;

pub struct Config;

impl ggrs::Config for Config {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Snapshot;
    type Address = usize;
}

pub struct Peer {
    pub game: Game,
    pub rollbacks: u32,
    /// Each frame's fingerprint and snapshot, to explain a desync. A long game would keep the last few seconds.
    pub history: BTreeMap<Frame, (u64, Snapshot)>,
}

impl Peer {
    pub fn new() -> Self {
        Self { game: Game::new(), rollbacks: 0, history: BTreeMap::new() }
    }

    /// Goes back to a frame and saves it. The game is over by then.
    pub fn save_of(&mut self, frame: Frame) -> Result<Vec<u8>> {
        let Game { world, schedule, registry } = &mut self.game;
        schedule.restore(world, &self.history[&frame].1)?;
        Ok(registry.save(world)?)
    }

    pub fn fulfil(&mut self, request: GgrsRequest<Config>) -> Result {
        let Game { world, schedule, registry } = &mut self.game;
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let (snapshot, fingerprint) = (schedule.snapshot(world)?, registry.fingerprint(world)?);
                cell.save(frame, Some(snapshot.clone()), Some(fingerprint.into()));
                self.history.insert(frame, (fingerprint, snapshot));
            }
            GgrsRequest::LoadGameState { cell, .. } => {
                schedule.restore(world, &*cell.data().ok_or("the frame was not saved")?)?;
                self.rollbacks += 1;
            }
            GgrsRequest::AdvanceFrame { inputs } => self.game.advance([inputs[0].0, inputs[1].0])?,
        }
        Ok(())
    }
}
