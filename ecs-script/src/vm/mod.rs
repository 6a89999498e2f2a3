//! Starts a [`Vm`](crate::call::Vm) in a script's language. Each language has a folder.

#[cfg(feature = "js")]
mod js;
#[cfg(feature = "lua")]
mod lua;

use crate::call::budget::Budget;
use crate::call::{Loaded, Mode};
use crate::error::{ErrorDetail, ErrorKind};
use crate::host::link::HostLink;
use crate::lang::Lang;
use crate::source::Source;
use std::sync::Arc;

/// Starts VMs that all have one budget.
#[derive(Clone)]
pub(crate) struct VmFactory {
    budget: Budget,
    #[cfg(feature = "lua")]
    watchdog: Arc<lua::Watchdog>,
}

impl VmFactory {
    pub fn new(budget: Budget) -> Self {
        Self {
            budget,
            #[cfg(feature = "lua")]
            watchdog: Arc::default(),
        }
    }

    /// Starts a VM and runs the script's top level in it.
    pub fn load(&self, source: &Source, link: &Arc<HostLink>, mode: Mode) -> Result<Loaded, ErrorDetail> {
        let loaded = match source.lang {
            #[cfg(feature = "js")]
            Lang::Js => js::load(source, self.budget, link, mode),
            #[cfg(feature = "lua")]
            Lang::Lua => lua::load(source, self.budget, &self.watchdog, link, mode),
            #[cfg(not(all(feature = "js", feature = "lua")))]
            lang => Err(ErrorDetail::load(format!("ecs-script was built without its `{lang}` feature"))),
        };
        loaded.map_err(|error| ErrorDetail { kind: ErrorKind::Load, ..error })
    }
}
