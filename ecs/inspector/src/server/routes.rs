//! Who may ask, and what each path answers. Every path begins with the token.

use super::http::{Refusal, Request, Response};
use super::link::{Link, lock};
use crate::session::request;
use crate::views::Answer;
use crate::views::comparison::{Filter, differences};
use crate::views::map::{MapRequest, Sample};
use ecs::inspect::Dump;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const MOST_JSON_BYTES: usize = 64 << 10;
/// Of two saves together.
const MOST_SAVE_BYTES: usize = 256 << 20;
const MOST_IN_BATCH: usize = 16;

/// How long `alive` holds its answer. A hidden tab's timers are slowed down, but not a loop of requests.
const HEARTBEAT: Duration = Duration::from_secs(1);

const BINARY: &str = "application/octet-stream";

macro_rules! files {
    ($($media_type:literal: $($name:literal)*;)*) => {
        &[$($(($name, $media_type, include_bytes!(concat!("../../page/", $name))),)*)*]
    };
}

/// The page's files, each with its name and its media type.
const FILES: &[(&str, &str, &[u8])] = files! {
    "text/html; charset=utf-8": "index.html";
    "text/css; charset=utf-8": "style.css";
    "image/svg+xml": "icon.svg";
    "text/javascript; charset=utf-8": "main.js" "dom.js" "game.js" "transport.js" "search.js" "map.js" "values.js"
        "entity.js" "writes.js" "world.js" "profile.js" "compare.js";
};

pub struct Routes {
    port: u16,
    token: String,
    pub link: Link,
    /// The two frames or saves that were last compared.
    comparison: Mutex<Option<Arc<[Dump; 2]>>>,
    /// Its memory serves the next map, as new memory would cost the game's thread its page faults.
    spare_sample: Mutex<Sample>,
}

fn json_body<T: DeserializeOwned>(request: Request<'_>) -> Result<T, Refusal> {
    let parsed = serde_json::from_slice(&request.body(MOST_JSON_BYTES)?);
    parsed.map_err(|error| Refusal(400, format!("the request is not understood: {error}")))
}

fn json_response(value: &Value) -> Response {
    Response::ok("application/json", value.to_string().into_bytes())
}

fn failed(reason: String) -> Refusal {
    Refusal(422, reason)
}

/// It takes the same time wherever the two differ.
fn is_same_secret(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).fold(0, |all, (a, b)| std::hint::black_box(all | (a ^ b))) == 0
}

impl Routes {
    pub fn new(port: u16, token: String, link: Link) -> Self {
        Self { port, token, link, comparison: Mutex::new(None), spare_sample: Mutex::default() }
    }

    pub fn set_comparison(&self, dumps: Option<[Dump; 2]>) {
        *lock(&self.comparison) = dumps.map(Arc::new);
    }

    /// Gives the path after the token, unless the request is of a stranger or of another site's page.
    pub fn admit(&self, request: &Request<'_>) -> Result<String, Refusal> {
        let refuse = |reason: &str| Err(Refusal(403, reason.into()));
        // Another site can point its own name at this address, and would then count as the same origin.
        let is_own = |host: &&str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()
        };
        let Some(host) = request.header("Host")?.filter(is_own) else {
            return refuse("the inspector answers only to 127.0.0.1 and localhost, with its own port");
        };
        let is_other_origin =
            request.header("Origin")?.is_some_and(|origin| origin.strip_prefix("http://") != Some(host));
        // A link on another site may lead here, since that site cannot read the page or act through it.
        let is_visit = request.method == "GET" && request.header("Sec-Fetch-Dest")? == Some("document");
        let is_other_site =
            request.header("Sec-Fetch-Site")?.is_some_and(|site| !matches!(site, "same-origin" | "none"));
        if is_other_origin || (is_other_site && !is_visit) {
            return refuse("the inspector answers only to its own page");
        }
        match request.target.strip_prefix('/').and_then(|rest| rest.split_once('/')) {
            Some((token, path)) if is_same_secret(token, &self.token) => Ok(path.into()),
            _ => refuse("open the whole address that the game printed, with its last slash; each start has a new one"),
        }
    }

    /// `target` is what [`admit`](Self::admit) has given.
    pub fn respond(&self, target: &str, request: Request<'_>) -> Result<Response, Refusal> {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let missing = || Refusal(404, "there is no such path".into());
        match (request.method.as_str(), path) {
            ("GET", _) => {
                let wanted = if path.is_empty() { "index.html" } else { path };
                let &(_, media_type, bytes) = FILES.iter().find(|(name, ..)| *name == wanted).ok_or_else(missing)?;
                Ok(Response::ok(media_type, bytes))
            }
            ("POST", "alive") => {
                self.link.note_page();
                std::thread::sleep(HEARTBEAT);
                Ok(json_response(&Value::Null))
            }
            ("POST", "ask") => self.answer_batch(json_body(request)?),
            ("POST", "map") => {
                let request: MapRequest = json_body(request)?;
                let spare = std::mem::take(&mut *lock(&self.spare_sample));
                let sample = self.link.ask(move |_, game| spare.refilled(game.world, &request))?;
                let bytes = sample.to_bytes();
                *lock(&self.spare_sample) = sample;
                Ok(Response::ok(BINARY, bytes))
            }
            ("POST", "save") => {
                let save =
                    self.link.ask(|_, game| game.registry.save(game.world).map_err(|error| error.to_string()))?;
                Ok(Response::ok(BINARY, save.map_err(failed)?))
            }
            ("POST", "compare-frames") => {
                let frames = json_body(request)?;
                self.set_comparison(None);
                self.set_comparison(Some(
                    self.link.ask(move |it, game| it.dump_frames(game, frames))?.map_err(failed)?,
                ));
                Ok(json_response(&Value::Null))
            }
            ("POST", "compare-saves") => self.compare_saves(query, &request.body(MOST_SAVE_BYTES)?),
            ("POST", "differences") => {
                let (filter, dumps): (Filter, _) = (json_body(request)?, lock(&self.comparison).clone());
                Ok(json_response(&differences(&*dumps.ok_or_else(|| failed("compare them again".into()))?, &filter)))
            }
            ("POST", _) => Err(missing()),
            _ => Err(Refusal(405, "only GET and POST are allowed".into())),
        }
    }

    /// All see one moment of the game. The first that fails ends the batch.
    fn answer_batch(&self, requests: Vec<request::Request>) -> Result<Response, Refusal> {
        if requests.len() > MOST_IN_BATCH {
            return Err(Refusal(413, format!("a batch has at most {MOST_IN_BATCH} requests")));
        }
        let (answers, took) = self.link.ask(move |session, game| {
            let start = Instant::now();
            (requests.into_iter().map(|it| session.answer(it, game)).collect::<Result<Vec<_>, _>>(), start.elapsed())
        })?;
        let mut reply = json!({ "millis": took.as_secs_f64() * 1e3 });
        reply["answers"] = answers.map_err(failed)?.into_iter().map(Answer::finish).collect();
        Ok(json_response(&reply))
    }

    /// The body is one save after the other, and the query gives the length of the first.
    fn compare_saves(&self, query: &str, body: &[u8]) -> Result<Response, Refusal> {
        let saves = query.parse().ok().and_then(|length| body.split_at_checked(length));
        let (first, second) =
            saves.ok_or_else(|| Refusal(400, "the query must be the length of the first save".into()))?;
        let registry = self.link.ask(|_, game| game.registry.clone())?;
        let dump = |which: &str, save| registry.dump_save(save).map_err(|it| failed(format!("the {which} file: {it}")));
        self.set_comparison(Some([dump("first", first)?, dump("second", second)?]));
        Ok(json_response(&Value::Null))
    }
}
