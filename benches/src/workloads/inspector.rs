//! A tick of `survivors` through the inspector: with no page, with one that records and draws the map, and with one that
//! also traces the hero.

use super::survivors::{ENEMIES, OPENING, digest};
use crate::support::{builder, new_world, ticking};
use bench_kit::jobs::DT;
use bench_kit::{Baseline, Contestant, Role, Setup, Target, Workload, contestant};
use ecs::prelude::*;
use ecs_inspector::Inspector;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;
use survivors::game::{Hero, Position, Survivors};

/// The page asks ten times a second, and the game has sixty ticks in one.
const TICKS_PER_REFRESH: u64 = 6;
/// By then the timeline is full, and reuses its memory.
const FILLED: u64 = OPENING + 400;

#[derive(Clone, Copy, PartialEq)]
enum Page {
    Closed,
    Open,
    WithSelection,
}

pub(super) fn workloads() -> Vec<Workload> {
    let row = |name, page| {
        Workload::new(name, ENEMIES)
            .ours(move |setup| inspected(setup, page))
            .with(Role::Reference, "plain tick", |setup| ticking(new_world(setup), game(setup), digest))
            .warm_up(if page == Page::Closed { OPENING } else { FILLED })
            // The best sample counts, so each must be too long to dodge the page's requests.
            .sample_steps(5 * TICKS_PER_REFRESH)
            .lifespan(1500)
    };
    let within = |most| Target::Within(most, Baseline::Contestant("plain tick"));
    vec![
        row("inspector/closed", Page::Closed).target(within(1.02)),
        row("inspector/open", Page::Open).target(within(1.25)),
        row("inspector/selected", Page::WithSelection),
    ]
}

fn game(setup: Setup) -> ScheduleBuilder {
    builder(setup).plugin(Survivors(setup.entities as u32))
}

fn inspected(setup: Setup, page: Page) -> Box<dyn Contestant> {
    let has_page = page != Page::Closed;
    let (mut schedule, mut registry) = (game(setup).build().unwrap(), Registry::new());
    schedule.register(&mut registry);
    let (mut inspector, (refreshes, wanted)) = (Inspector::serve(0).unwrap(), sync_channel(1));
    if has_page {
        let url = inspector.url().to_owned();
        std::thread::spawn(move || act_as_page(&url, &wanted));
        while !inspector.has_page() {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    let step = move |world: &mut World| {
        inspector.tick(&mut schedule, world, &registry, Duration::from_secs_f32(DT)).unwrap();
        if has_page && world.resource::<Time>().frame().is_multiple_of(TICKS_PER_REFRESH) {
            assert!(inspector.has_page());
            // Like the page, it has one refresh under way at a time.
            let hero = world.query_filtered::<Entity, With<Hero>>().single().ok();
            _ = refreshes.try_send(hero.filter(|_| page == Page::WithSelection));
        }
    };
    contestant(new_world(setup), step, |world| digest(world))
}

/// Sends what the page's first view sends, until the game is dropped.
fn act_as_page(url: &str, wanted: &Receiver<Option<Entity>>) -> std::io::Result<()> {
    let (host, token) = url.trim_start_matches("http://").split_once('/').expect("the address has a path");
    let post = |path: &str, body: String| {
        let (mut stream, mut response, length) = (TcpStream::connect(host)?, Vec::new(), body.len());
        let request = format!("POST /{token}{path} HTTP/1.1\r\nHost: {host}\r\nContent-Length: {length}\r\n\r\n{body}");
        stream.write_all(request.as_bytes())?;
        stream.read_to_end(&mut response)?;
        // 503 comes while another contestant has the turn, and this game stands still.
        assert!(matches!(response.get(9..12), Some(b"200" | b"503") | None), "{}", String::from_utf8_lossy(&response));
        std::io::Result::Ok(())
    };
    let (mut hero, point) = (None, std::any::type_name::<Position>());
    loop {
        let selected = hero.map_or("null".into(), |hero| format!("\"{hero}\""));
        let views = r#""status", "types", {"find": {"search": "", "offset": 0}}, "archetypes", "entity", "profile""#;
        post("ask", format!(r#"[{{"select": {selected}}}, {views}, {{"writes": {{"search": ""}}}}]"#))?;
        post("map", format!(r#"{{"type": "{point}", "search": "", "uses_z": false, "selected": {selected}}}"#))?;
        match wanted.recv_timeout(Duration::from_secs(1)) {
            Ok(present) => hero = present,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}
