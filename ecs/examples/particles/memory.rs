//! Refuses a count that cannot fit, before the system has to end the process for it.

use super::Result;
use super::options::Options;
use super::report::grouped;
use super::simulation::Particle;
use particles::colour_view::Light;
use particles::density_view::Count;
use sysinfo::{ProcessesToUpdate, System};

/// The components, and what the world keeps for any entity.
const BYTES_PER_PARTICLE: u64 = size_of::<Particle>() as u64 + 16;
/// The simulation's, the one on its way to the window, and the window's two.
const FRAMES: usize = 4;

pub fn check(options: &Options) -> Result<()> {
    let per_pixel = options.threads * (size_of::<Light>() + size_of::<Count>()) + FRAMES * size_of::<u32>();
    let needed = options.count as u64 * BYTES_PER_PARTICLE + options.size.pixels() as u64 * per_pixel as u64;
    let shortfall = match available() {
        Some(available) if available < needed => format!("only {} is available", in_units(available)),
        _ if !can_reserve(needed) => "the system refuses that much".to_owned(),
        _ => return Ok(()),
    };
    let (count, needed) = (grouped(options.count), in_units(needed));
    Err(format!("{count} particles and their pixels need {needed} of memory, but {shortfall}; lower --count").into())
}

fn available() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let in_container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(system.available_memory().min(in_container))
}

/// Finds a limit on the address space. The pages are never touched.
fn can_reserve(bytes: u64) -> bool {
    let mut probe = Vec::<u8>::new();
    let reserved = usize::try_from(bytes).is_ok_and(|bytes| probe.try_reserve_exact(bytes).is_ok());
    std::hint::black_box(&probe);
    reserved
}

/// The bytes of this process that are in memory now.
pub fn resident() -> Option<u64> {
    let (mut system, process) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
    system.refresh_processes(ProcessesToUpdate::Some(&[process]), false);
    Some(system.process(process)?.memory())
}

pub fn in_units(bytes: u64) -> String {
    match bytes as f64 / 1e6 {
        megabytes @ ..1000.0 => format!("{megabytes:.0} MB"),
        megabytes => format!("{:.2} GB", megabytes / 1e3),
    }
}
