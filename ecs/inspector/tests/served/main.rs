//! The inspector as its page meets it. Each test serves its own, on a free port of the loopback address.

mod guards;
mod rig;
mod time_travel;
mod views;
