//! The threads that run the instances of one script side by side.

use super::instance::{Instance, RunInputs};
use rayon::ThreadPool;
use std::sync::Arc;

/// The workers beside the calling thread, if there are any.
#[derive(Clone)]
pub(crate) struct Pool(pub Option<Arc<ThreadPool>>);

impl Pool {
    /// Runs the first instance on this thread, and the others on the workers.
    pub fn run(&self, inputs: &RunInputs<'_>, instances: &mut [Instance]) {
        match (&self.0, instances) {
            (Some(threads), [first, others @ ..]) if !others.is_empty() => threads.in_place_scope(|scope| {
                others.iter_mut().for_each(|instance| scope.spawn(move |_| instance.run(inputs, false)));
                first.run(inputs, true);
            }),
            (_, instances) => {
                instances.iter_mut().enumerate().for_each(|(nth, instance)| instance.run(inputs, nth == 0))
            }
        }
    }
}
