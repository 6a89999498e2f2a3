//! Scripts, through the public API and the command. Most tests run once for each language.

#[cfg(all(feature = "lua", feature = "js"))]
mod advice;
#[cfg(all(feature = "lua", feature = "js"))]
mod calls;
#[cfg(all(feature = "lua", feature = "js", feature = "cli"))]
mod command;
#[cfg(all(feature = "lua", feature = "js", feature = "glam"))]
mod custom_columns;
mod declared;
#[cfg(feature = "draw")]
mod drawing;
#[cfg(all(feature = "lua", feature = "js"))]
mod effects;
#[cfg(all(feature = "lua", feature = "js"))]
mod events;
#[cfg(all(feature = "lua", feature = "js"))]
mod failures;
#[cfg(all(feature = "lua", feature = "js"))]
mod globals;
#[cfg(all(feature = "lua", feature = "js"))]
mod input;
#[cfg(all(feature = "lua", feature = "js"))]
mod loading;
#[cfg(all(feature = "lua", feature = "js"))]
mod math;
#[cfg(all(feature = "lua", feature = "js"))]
mod modules;
mod motion;
#[cfg(all(feature = "lua", feature = "js"))]
mod order;
#[cfg(all(feature = "lua", feature = "js"))]
mod others;
#[cfg(all(feature = "lua", feature = "js"))]
mod pool;
#[cfg(all(feature = "lua", feature = "js"))]
mod reload;
#[cfg_attr(not(all(feature = "lua", feature = "js", feature = "glam")), allow(dead_code))]
mod rig;
#[cfg(all(feature = "lua", feature = "js"))]
mod rollback;
#[cfg(all(feature = "lua", feature = "js"))]
mod sandbox;
mod scenes;
#[cfg(all(feature = "lua", feature = "js"))]
mod several;
#[cfg(all(feature = "lua", feature = "js"))]
mod shared;
#[cfg(all(feature = "lua", feature = "js"))]
mod slips;
#[cfg(all(feature = "lua", feature = "js"))]
mod spawns;
#[cfg(all(feature = "lua", feature = "js"))]
mod stored;
#[cfg(all(feature = "lua", feature = "js"))]
mod stores;
#[cfg(all(feature = "lua", feature = "js"))]
mod texts;
mod traits;
