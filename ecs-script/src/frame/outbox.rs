//! The errors, notices, requests and counters that wait for the game to take them.

use super::metrics::Totals;
use crate::error::{ErrorDetail, ScriptError};
use crate::world::request::ScriptRequest;

/// Its lists are bounded, in case the game never takes from them.
#[derive(Default)]
pub(crate) struct Outbox {
    pub errors: Vec<ScriptError>,
    pub notices: Vec<String>,
    pub requests: Vec<ScriptRequest>,
    pub totals: Totals,
}

impl Outbox {
    const CAPACITY: usize = 4096;

    pub fn error(&mut self, path: &str, error: ErrorDetail) {
        if self.errors.len() < Self::CAPACITY {
            self.errors.push(error.in_script(path));
        }
    }

    pub fn notice(&mut self, path: &str, text: &str) {
        if self.notices.len() < Self::CAPACITY {
            self.notices.push(format!("{path}: {text}"));
        }
    }

    /// One that repeats the last would change nothing.
    pub fn request(&mut self, request: ScriptRequest) {
        if self.requests.len() < Self::CAPACITY && self.requests.last() != Some(&request) {
            self.requests.push(request);
        }
    }

    pub fn relay(&mut self, path: &str, printed: Vec<String>) {
        printed.iter().for_each(|line| self.notice(path, line));
    }
}
