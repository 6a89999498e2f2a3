//! The listener and its threads, and the queue through which they reach the game.

mod http;
mod link;
mod routes;

use http::{Refusal, Response};
use link::{Job, Link, Waiting};
use routes::Routes;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Each has a thread. A browser opens six at most.
const MOST_CONNECTIONS: usize = 64;

pub struct Server {
    url: String,
    address: SocketAddr,
    routes: Arc<Routes>,
    jobs: Receiver<Waiting>,
    is_closing: Arc<AtomicBool>,
    listener: Option<JoinHandle<()>>,
}

impl Server {
    pub fn start(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            let cause = match error.kind() {
                ErrorKind::AddrInUse => "it is in use; pick another, or 0 for any free one".to_owned(),
                _ => error.to_string(),
            };
            io::Error::new(error.kind(), format!("the inspector cannot listen on port {port}: {cause}"))
        })?;
        let mut random = [0; 16];
        getrandom::fill(&mut random)
            .map_err(|it| io::Error::other(format!("the inspector got no random token: {it}")))?;
        let (address, token) = (listener.local_addr()?, format!("{:032x}", u128::from_le_bytes(random)));
        let (url, (sender, jobs)) = (format!("http://{address}/{token}/"), sync_channel(MOST_CONNECTIONS));
        let (routes, is_closing) = (Arc::new(Routes::new(address.port(), token, Link::new(sender))), Arc::default());
        let (own_routes, own_flag) = (Arc::clone(&routes), Arc::clone(&is_closing));
        let listener = named_thread().spawn(move || listen(&listener, &own_routes, &own_flag))?;
        Ok(Self { url, address, routes, jobs, is_closing, listener: Some(listener) })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn has_page(&self) -> bool {
        self.routes.link.has_page()
    }

    /// It waits for one no longer than it is told.
    pub fn next_job(&self, patience: Duration) -> Option<Job> {
        let waiting = self.jobs.try_recv().ok();
        let waiting = waiting.or_else(|| (!patience.is_zero()).then(|| self.jobs.recv_timeout(patience).ok())?)?;
        Some(waiting.claim().unwrap_or_else(|| Box::new(|_, _| {})))
    }

    pub fn forget_comparison(&self) {
        self.routes.set_comparison(None);
    }
}

fn named_thread() -> thread::Builder {
    thread::Builder::new().name("ecs-inspector".into())
}

struct Connection {
    stream: TcpStream,
    /// Its thread sets this once the request has shown the token, and the listener to close it before that.
    is_decided: AtomicBool,
}

impl Connection {
    /// Only the first caller decides whether it is served or closed.
    fn decide(&self) -> bool {
        !self.is_decided.swap(true, Relaxed)
    }

    fn serve(&self, routes: &Routes) {
        http::serve(&self.stream, |request| {
            let target = routes.admit(&request)?;
            if self.decide() { routes.respond(&target, request) } else { Err(too_many()) }
        });
    }
}

fn too_many() -> Refusal {
    Refusal(503, "there are too many connections".into())
}

/// Whether one more connection fits. If need be, the oldest that has not shown the token is closed for it, so that
/// idle ones cannot keep the page out.
fn make_room(open: &mut Vec<Weak<Connection>>) -> bool {
    open.retain(|connection| connection.strong_count() > 0);
    if open.len() < MOST_CONNECTIONS {
        return true;
    }
    let stranger = open.iter().position(|connection| connection.upgrade().is_none_or(|it| it.decide()));
    if let Some(connection) = stranger.and_then(|at| open.remove(at).upgrade()) {
        _ = connection.stream.shutdown(Shutdown::Both);
    }
    stranger.is_some()
}

fn listen(listener: &TcpListener, routes: &Arc<Routes>, is_closing: &AtomicBool) {
    // Oldest first. Each belongs to its thread.
    let mut open = Vec::new();
    for stream in listener.incoming().take_while(|_| !is_closing.load(Relaxed)) {
        match stream {
            // The process may have run out of files, which a pause can cure and a busy loop cannot.
            Err(_) => thread::sleep(Duration::from_millis(50)),
            Ok(stream) if !make_room(&mut open) => _ = http::send(&stream, &Response::from(too_many())),
            Ok(stream) => {
                let (routes, connection) =
                    (Arc::clone(routes), Arc::new(Connection { stream, is_decided: false.into() }));
                open.push(Arc::downgrade(&connection));
                // If there is no thread to be had, the connection closes.
                _ = named_thread().spawn(move || connection.serve(&routes));
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.is_closing.store(true, Relaxed);
        // Only a connection wakes the listener.
        if TcpStream::connect_timeout(&self.address, Duration::from_secs(1)).is_ok() {
            self.listener.take().map(JoinHandle::join);
        }
    }
}
