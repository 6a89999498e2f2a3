//! A small game, and a client that makes it tick while a request is under way.

use ecs::prelude::*;
use ecs_inspector::Inspector;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Tank {
    pub level: f32,
    pub leak: f32,
}

impl Point for Tank {
    type Coords = [f32; 2];
    fn coords(&self) -> [f32; 2] {
        [self.level, self.leak]
    }
}

#[system]
fn fill(tank: &mut Tank) {
    tank.level += 3.0;
}

#[system]
fn drain(tank: &mut Tank) {
    tank.level -= tank.leak;
}

pub fn new_schedule() -> Schedule {
    Schedule::builder().add((fill, drain)).build().unwrap()
}

pub struct Rig {
    pub inspector: Inspector,
    pub world: World,
    pub schedule: Schedule,
    pub registry: Registry,
    pub tank: Entity,
    pub host: String,
    pub token: String,
}

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let end = bytes.windows(4).position(|it| it == b"\r\n\r\n").expect("a response has a head");
        let head = String::from_utf8(bytes[..end].into()).unwrap();
        Self { status: head[9..12].parse().unwrap(), head, body: bytes[end + 4..].into() }
    }

    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.body).unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text());
        serde_json::from_slice(&self.body).unwrap()
    }
}

impl Rig {
    pub fn new() -> Self {
        Self::with(Inspector::serve(0).unwrap())
    }

    pub fn with(inspector: Inspector) -> Self {
        let (mut world, mut registry) = (World::new(), Registry::new());
        registry.component::<Tank>("tank");
        let tank = world.spawn(Tank { level: 0.0, leak: 1.0 });
        let (host, token) = inspector.url().strip_prefix("http://").unwrap().split_once('/').unwrap();
        let (host, token) = (host.to_owned(), token.trim_end_matches('/').to_owned());
        Self { inspector, world, schedule: new_schedule(), registry, tank, host, token }
    }

    /// A game that is paused before its first tick, so that a test decides how many it has.
    pub fn paused(mut self) -> Self {
        self.inspector.set_paused(true);
        self
    }

    pub fn tick(&mut self) {
        self.inspector.tick(&mut self.schedule, &mut self.world, &self.registry, Duration::from_millis(10)).unwrap();
    }

    /// Runs at most so many ticks with a page open, and pauses.
    pub fn run(&mut self, ticks: usize) {
        self.ask(json!("status"));
        self.inspector.set_paused(false);
        (0..ticks).for_each(|_| self.tick());
        self.inspector.set_paused(true);
    }

    pub fn level(&self) -> f32 {
        self.world.get::<Tank>(self.tank).unwrap().level
    }

    /// The tank's value, as a request names it.
    pub fn value(&self) -> Value {
        json!({ "entity": self.tank.to_string(), "type": std::any::type_name::<Tank>() })
    }

    pub fn open(&self, request: &[u8]) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.write_all(request).unwrap();
        stream
    }

    pub fn send(&mut self, request: &[u8]) -> Reply {
        let stream = self.open(request);
        let reply = thread::spawn(|| Reply::read(stream));
        while !reply.is_finished() {
            self.tick();
        }
        reply.join().unwrap()
    }

    /// `headers` has whole lines, and must give the host.
    pub fn request(&self, path: &str, headers: &str, body: &[u8]) -> Vec<u8> {
        let head = format!("POST /{}/{path} HTTP/1.1\r\n{headers}Content-Length: {}\r\n\r\n", self.token, body.len());
        [head.as_bytes(), body].concat()
    }

    pub fn own_request(&self, path: &str, body: &[u8]) -> Vec<u8> {
        self.request(path, &format!("Host: {}\r\n", self.host), body)
    }

    pub fn post(&mut self, path: &str, body: Value) -> Reply {
        self.send(&self.own_request(path, body.to_string().as_bytes()))
    }

    #[track_caller]
    pub fn ask(&mut self, request: Value) -> Value {
        self.post("ask", json!([request])).json()["answers"][0].take()
    }
}
