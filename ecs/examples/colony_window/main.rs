//! The colony game in a window, drawn with macroquad. You command the red army.
//!
//! `cargo run --release --example colony_window --features macroquad`
//!
//! The game advances 20 times a second, and each frame is drawn between its last two steps. The game itself is in
//! `games/colony`, and knows nothing of macroquad.

mod camera;
mod controls;
mod picture;

use camera::Camera;
use colony::Colony;
use colony::session::UNITS;
use controls::Controls;
use ecs::prelude::*;
use ecs_inspector::Inspector;
use lexopt::prelude::*;
use macroquad::prelude::{get_frame_time, next_frame};
use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
Usage: colony_window [--units N] [--save FILE] [--inspect]

  --units N    in both armies together [default: 20000]
  --save FILE  where F5 saves and F9 loads [default: colony.sav]
  --inspect    print the address of the inspector";

struct Game {
    world: World,
    schedule: Schedule,
    registry: Registry,
    units: u32,
    file: PathBuf,
    inspector: Option<Inspector>,
}

impl Game {
    fn new(units: u32, file: PathBuf, inspector: Option<Inspector>) -> Result<Self> {
        let (schedule, mut registry) = (Self::schedule(units)?, Registry::new());
        schedule.register(&mut registry);
        Ok(Self { world: World::new(), schedule, registry, units, file, inspector })
    }

    fn schedule(units: u32) -> Result<Schedule> {
        Ok(Schedule::builder().plugin(Colony(units)).build()?)
    }

    fn tick(&mut self, dt: Duration) -> Result {
        Ok(match &mut self.inspector {
            Some(inspector) => inspector.tick(&mut self.schedule, &mut self.world, &self.registry, dt),
            None => self.schedule.tick(&mut self.world, dt),
        }?)
    }

    fn save(&self) -> Result {
        Ok(self.registry.save_file(&self.world, &self.file)?)
    }

    /// If it fails, the present game goes on.
    fn load(&mut self) -> Result {
        (self.world, self.schedule) = (self.registry.load_file(&self.file)?, Self::schedule(self.units)?);
        Ok(())
    }
}

/// `None` if only help was asked for.
fn game_from_arguments() -> Result<Option<Game>> {
    let (mut units, mut file, mut arguments) = (UNITS, PathBuf::from("colony.sav"), lexopt::Parser::from_env());
    let mut inspector = None;
    while let Some(argument) = arguments.next()? {
        match argument {
            Long("units") => units = arguments.value()?.parse()?,
            Long("save") => file = arguments.value()?.into(),
            Long("inspect") => inspector = Some(Inspector::serve(0)?),
            Short('h') | Long("help") => {
                println!("{USAGE}");
                return Ok(None);
            }
            _ => return Err(format!("{}\n\n{USAGE}", argument.unexpected()).into()),
        }
    }
    inspector.iter().for_each(|inspector| println!("inspector: {}", inspector.url()));
    Game::new(units, file, inspector).map(Some)
}

async fn play(mut game: Game) -> Result {
    let (mut camera, mut controls) = (Camera::default(), Controls::default());
    loop {
        game.tick(Duration::from_secs_f32(get_frame_time()))?;
        camera.follow_input();
        controls.act(&mut game, &camera);
        picture::draw(&game.world, &camera, &controls);
        next_frame().await;
    }
}

fn report(error: Box<dyn Error>) -> ExitCode {
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

fn main() -> ExitCode {
    let game = match game_from_arguments() {
        Ok(Some(game)) => game,
        Ok(None) => return ExitCode::SUCCESS,
        Err(error) => return report(error),
    };
    if cfg!(target_os = "linux") && std::env::var_os("DISPLAY").is_none() {
        return report("there is no display for a window; the example `colony` plays without one".into());
    }
    let window = macroquad::window::Conf {
        window_title: "Colony".into(),
        window_width: 1280,
        window_height: 800,
        ..Default::default()
    };
    macroquad::Window::from_config(window, async {
        if let Err(error) = play(game).await {
            report(error);
            std::process::exit(1);
        }
    });
    ExitCode::SUCCESS
}
