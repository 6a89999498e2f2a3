//! The threads that run the lanes of one script side by side.

use crate::lane::{Lane, Task};
use rayon::ThreadPool;

/// The workers beside the calling thread, if there are any.
pub(crate) struct Pool(pub Option<ThreadPool>);

impl Pool {
    /// Runs the first lane on this thread, and the others on the workers.
    pub fn run(&self, task: &Task<'_>, lanes: &mut [Lane]) {
        match (&self.0, lanes) {
            (Some(threads), [first, others @ ..]) if !others.is_empty() => threads.in_place_scope(|scope| {
                others.iter_mut().for_each(|lane| scope.spawn(move |_| lane.run(task, false)));
                first.run(task, true);
            }),
            (_, lanes) => lanes.iter_mut().enumerate().for_each(|(nth, lane)| lane.run(task, nth == 0)),
        }
    }
}
