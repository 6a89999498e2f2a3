//! Who is refused, and that no client can harm or hold up the game.

use crate::rig::{Reply, Rig};
use ecs::prelude::*;
use ecs_inspector::Inspector;
use serde_json::json;
use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::Duration;
use std::{fmt, thread};

fn edit_to_seven(rig: &Rig) -> Vec<u8> {
    json!([{ "edit": { "value": rig.value(), "path": "level", "text": "7" } }]).to_string().into_bytes()
}

#[test]
fn it_listens_on_loopback_under_a_new_token_and_a_busy_port_is_an_error() {
    let [first, second] = [Rig::new(), Rig::new()];
    let port = first.host.strip_prefix("127.0.0.1:").unwrap().parse().unwrap();
    assert!(first.token.len() == 32 && first.token != second.token);
    assert!(!format!("{:?}", first.inspector).contains(&first.token));

    let error = Inspector::serve(port).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::AddrInUse);
    assert!(error.to_string().contains(&format!("port {port}: it is in use")), "{error}");
    drop(first);
    Inspector::serve(port).unwrap();
}

#[test]
fn every_path_needs_the_token() {
    let mut rig = Rig::new().paused();
    let (host, token) = (rig.host.clone(), rig.token.clone());
    let mut get = |path: &str| rig.send(format!("GET {path} HTTP/1.1\r\nHost: {host}\r\n\r\n").as_bytes());
    for path in
        ["/", "//", "/main.js", &format!("/{}/", &token[1..]), &format!("/{}x/", &token[1..]), &format!("/{token}0/")]
    {
        let reply = get(path);
        assert!(reply.status == 403 && !reply.text().contains(&token), "{path}");
    }
    assert_eq!(get(&format!("/{token}/../Cargo.toml")).status, 404);
    let page = get(&format!("/{token}/"));
    assert!(page.status == 200 && page.text().contains("<title>Inspector"));
    for header in ["default-src 'none'", "frame-ancestors 'none'", "Resource-Policy: same-origin", "nosniff"] {
        assert!(page.head.contains(header), "{header}");
    }

    rig.token = "0".repeat(32);
    assert_eq!(rig.send(&rig.own_request("ask", &edit_to_seven(&rig))).status, 403);
    assert!(rig.level() == 0.0 && !rig.inspector.has_page());
}

#[test]
fn another_host_or_origin_is_refused_even_with_the_token() {
    let mut rig = Rig::new().paused();
    let (host, edit) = (rig.host.clone(), edit_to_seven(&rig));
    let by_name = host.replace("127.0.0.1", "localhost");
    for (headers, status) in [
        (String::new(), 403),
        (format!("Host: {}\r\n", host.replace("127.0.0.1", "other.invalid")), 403),
        (format!("Host: {}\r\n", host.replace("127.0.0.1", "localhost.invalid")), 403),
        ("Host: 127.0.0.1\r\n".into(), 403),
        (format!("Host: {host}\r\nHost: other.invalid\r\n"), 400),
        (format!("Host: {host}\r\nOrigin: http://other.invalid\r\n"), 403),
        (format!("Host: {host}\r\nOrigin: http://{host}0\r\n"), 403),
        (format!("Host: {host}\r\nOrigin: null\r\n"), 403),
        (format!("Host: {host}\r\nSec-Fetch-Site: same-site\r\n"), 403),
        (format!("Host: {host}\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Dest: document\r\n"), 403),
    ] {
        let reply = rig.send(&rig.request("ask", &headers, &edit));
        assert!(reply.status == status && !reply.head.contains("Access-Control"), "{headers}");
    }
    assert_eq!(rig.send(format!("OPTIONS /{}/ask HTTP/1.1\r\nHost: {host}\r\n\r\n", rig.token).as_bytes()).status, 405);
    assert_eq!(rig.level(), 0.0);

    let own = format!("host: {by_name}\r\norigin: http://{by_name}\r\nSec-Fetch-Site: same-origin\r\n");
    assert_eq!((rig.send(&rig.request("ask", &own, &edit)).status, rig.level()), (200, 7.0));
}

#[test]
fn a_request_that_is_too_large_or_malformed_gets_its_reason() {
    let mut rig = Rig::new().paused();
    let start = |path: &str| format!("POST /{}/{path} HTTP/1.1\r\nHost: {}\r\n", rig.token, rig.host);
    let cases = [
        (format!("{}Cookie: {}\r\n\r\n", start("ask"), "x".repeat(40_000)).into_bytes(), 431),
        (format!("{}{}\r\n", start("ask"), "A: b\r\n".repeat(100)).into_bytes(), 431),
        (format!("{}Content-Length: 65537\r\n\r\n", start("ask")).into_bytes(), 413),
        (format!("{}Content-Length: {}\r\n\r\n", start("compare-saves?0"), u64::MAX).into_bytes(), 413),
        (format!("{}Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n", start("ask")).into_bytes(), 411),
        (b"\x16\x03\x01 not HTTP\r\n\r\n".to_vec(), 400),
        (rig.own_request("ask", b"[\"status\""), 400),
        (rig.own_request("ask", br#"[{"select": "nobody"}]"#), 400),
        (rig.own_request("ask", json!(vec!["status"; 17]).to_string().as_bytes()), 413),
        (rig.own_request("compare-saves?9", b"short"), 400),
        (rig.own_request("compare-saves?2", b"[][]"), 422),
    ];
    for (request, status) in cases {
        let reply = rig.send(&request);
        assert!(reply.status == status && !reply.body.is_empty(), "{status}: {}", reply.text());
    }
    assert_eq!(rig.ask(json!({ "find": { "search": "", "offset": u64::MAX } }))["total"], 1);
}

#[test]
fn an_edit_that_does_not_fit_is_refused_and_keeps_the_later_frames() {
    let mut rig = Rig::new().paused();
    rig.run(4);
    rig.ask(json!({ "seek": 2 }));
    let reply = rig.post("ask", json!([{ "edit": { "value": rig.value(), "path": "level", "text": "full" } }]));
    assert_eq!((reply.status, reply.text()), (422, "tank.level: expected a number, found the text \"full\""));
    assert_eq!((rig.level(), rig.ask(json!("status"))["timeline"]["last"].as_u64()), (4.0, Some(4)));
}

#[test]
fn slow_clients_hold_up_no_tick_and_are_cut_off() {
    let mut rig = Rig::new();
    let request = rig.own_request("ask", b"[\"status\"]");
    let stuck = [rig.open(b""), rig.open(&request[..request.len() - 3]), rig.open(b"GET /")];
    let mut dripping = stuck[2].try_clone().unwrap();
    let drip = thread::spawn(move || {
        while dripping.write_all(b"a").is_ok() {
            thread::sleep(Duration::from_millis(100));
        }
    });
    // Their time is not up, since this request is answered before they are.
    assert!(rig.ask(json!("status"))["frame"].is_u64());
    (0..100).for_each(|_| rig.tick());
    stuck[0].set_nonblocking(true).unwrap();
    assert_eq!(stuck[0].peek(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
    stuck[0].set_nonblocking(false).unwrap();
    let [silent, unfinished, _] = stuck;
    assert_eq!([silent, unfinished].map(|stream| Reply::read(stream).status), [408; 2]);
    drip.join().unwrap();
}

#[test]
fn the_oldest_idle_connection_gives_way_to_the_page() {
    let mut rig = Rig::new().paused();
    let mut idle: Vec<_> = (0..64).map(|_| rig.open(b"")).collect();
    assert_eq!(rig.ask(json!("status"))["entities"], 1);
    assert_eq!(idle.remove(0).read(&mut [0]).unwrap(), 0);
    for stream in idle {
        stream.shutdown(Shutdown::Write).unwrap();
        assert_eq!(Reply::read(stream).status, 400);
    }
}

#[test]
fn connections_with_the_token_are_bounded_and_their_places_come_back() {
    let mut rig = Rig::new().paused();
    let (request, mut waiting) = (rig.own_request("ask", b"[\"status\"]"), Vec::new());
    let is_refused = |mut stream: &TcpStream| {
        let mut start = [0; 12];
        stream.set_read_timeout(Some(Duration::from_millis(5))).unwrap();
        stream.read_exact(&mut start).is_ok() && start.ends_with(b"503")
    };
    // Each lacks the end of its body. One whose head has not been read yet may give way, so it can take a few more.
    while !is_refused(waiting.push_mut(rig.open(&request[..request.len() - 3]))) {
        assert!(waiting.len() < 400);
    }
    assert!(waiting.len() > 64);
    for mut stream in waiting {
        _ = stream.shutdown(Shutdown::Write);
        stream.set_read_timeout(None).unwrap();
        _ = stream.read_to_end(&mut Vec::new());
    }
    assert_eq!(rig.ask(json!("status"))["entities"], 1);
}

#[test]
fn an_edit_that_the_game_was_too_late_for_never_happens() {
    let mut rig = Rig::new().paused();
    let reply = Reply::read(rig.open(&rig.own_request("ask", &edit_to_seven(&rig))));
    assert!(reply.status == 503 && reply.text().contains("Inspector::tick"));
    rig.ask(json!("status"));
    assert_eq!(rig.level(), 0.0);
}

#[test]
fn a_page_that_falls_silent_in_the_past_lets_the_game_go_on_from_its_newest_frame() {
    let mut rig = Rig::new().paused();
    rig.run(10);
    rig.ask(json!({ "seek": 3 }));
    assert_eq!(rig.level(), 6.0);
    while rig.inspector.is_paused() {
        rig.tick();
    }
    assert_eq!((rig.level(), rig.inspector.has_page()), (22.0, false));
}

#[test]
fn a_panic_in_a_debug_is_an_error_on_the_page() {
    #[derive(Resource, Clone)]
    struct Shy;
    impl fmt::Debug for Shy {
        fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
            panic!("not now")
        }
    }
    let mut rig = Rig::new().paused();
    rig.world.insert_resource(Shy);
    rig.run(3);
    assert_eq!(rig.post("ask", json!(["resources"])).status, 500);
    assert_eq!((rig.post("compare-frames", json!([1, 2])).status, rig.level()), (500, 6.0));
}
