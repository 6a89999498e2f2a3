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
    /// Each frame's fingerprint by name, to explain a desync. A long game would keep the last few seconds.
    pub fingerprints: BTreeMap<Frame, BTreeMap<String, u64>>,
}

impl Peer {
    pub fn new() -> Self {
        Self { game: Game::new(), rollbacks: 0, fingerprints: BTreeMap::new() }
    }

    pub fn fulfil(&mut self, request: GgrsRequest<Config>) -> Result {
        let Game { world, schedule, registry } = &mut self.game;
        match request {
            GgrsRequest::SaveGameState { cell, frame } => {
                let snapshot = schedule.snapshot(world)?;
                cell.save(frame, Some(snapshot), Some(registry.fingerprint(world)?.into()));
                self.fingerprints.insert(frame, registry.fingerprints(world)?);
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
