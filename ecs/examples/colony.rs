//! A whole game: two armies of 10,000 fight, while workers carry ore to smelters.
//!
//! `cargo run --release --example colony`
//!
//! This plays it by a script, and prints how long a tick takes. The game itself is in `games/colony`.

use colony::session::{STEPS, Session, UNITS};
use colony::{Colony, STEP};
use ecs::prelude::*;
use ecs_inspector::Inspector;
use lexopt::prelude::*;
use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
Usage: colony [--units N] [--steps N] [--threads N] [--explain] [--inspect]

  --units N    in both armies together [default: 20000]
  --steps N    stop after so many [default: 300]
  --threads N  use at most so many [default: all]
  --explain    print how each system ran
  --inspect    print the address of the inspector, and play in real time, by default until stopped";

struct Options {
    units: u32,
    steps: Option<u64>,
    threads: Option<usize>,
    explains: bool,
    is_inspected: bool,
}

/// `None` if only help was asked for.
fn options() -> Result<Option<Options>> {
    let mut options = Options { units: UNITS, steps: None, threads: None, explains: false, is_inspected: false };
    let mut arguments = lexopt::Parser::from_env();
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("units") => options.units = arguments.value()?.parse()?,
            Long("steps") => options.steps = Some(arguments.value()?.parse()?),
            Long("threads") => options.threads = Some(arguments.value()?.parse()?),
            Long("explain") => options.explains = true,
            Long("inspect") => options.is_inspected = true,
            Short('h') | Long("help") => {
                println!("{USAGE}");
                return Ok(None);
            }
            _ => return Err(format!("{}\n\n{USAGE}", argument.unexpected()).into()),
        }
    }
    Ok(Some(options))
}

fn play_inspected(session: &mut Session, steps: u64) -> Result {
    let (mut inspector, mut registry) = (Inspector::serve(0)?, Registry::new());
    session.schedule.register(&mut registry);
    println!("inspector: {}", inspector.url());
    while session.stats().steps < steps {
        let start = Instant::now();
        if !inspector.is_paused() {
            session.give_order();
        }
        inspector.tick(&mut session.schedule, &mut session.world, &registry, STEP)?;
        if !inspector.is_paused() {
            std::thread::sleep(STEP.saturating_sub(start.elapsed()));
        }
    }
    Ok(())
}

fn play(options: &Options) -> Result {
    let mut builder = Schedule::builder().plugin(Colony(options.units));
    if let Some(threads) = options.threads {
        builder = builder.threads(threads);
    }
    let (mut session, mut times) = (Session::start(builder.build()?)?, Vec::new());
    if options.is_inspected {
        play_inspected(&mut session, options.steps.unwrap_or(u64::MAX))?;
    }
    while session.stats().steps < options.steps.unwrap_or(STEPS) {
        let start = Instant::now();
        session.step()?;
        times.push(start.elapsed());
    }
    if options.explains {
        println!("{}", session.schedule.explain());
    }
    let stats = session.stats();
    println!(
        "{} steps, {} kills, {} ore delivered, {} ingots",
        stats.steps, stats.kills, stats.delivered, stats.ingots
    );
    times.sort();
    if let Some(median) = times.get(times.len() / 2) {
        println!("the median tick took {median:.2?}");
    }
    Ok(())
}

fn main() -> ExitCode {
    let result = options().and_then(|options| options.as_ref().map_or(Ok(()), play));
    result.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
