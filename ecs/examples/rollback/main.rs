//! Rollback netcode with ggrs: a sync test, two peers on a bad network, and a desync that is traced to its cause.
//!
//! `cargo run --release --example rollback`
//!
//! The game itself is in `games/sheep`.

mod link;
mod peer;

use ecs::inspect::Difference;
use ggrs::{DesyncDetection, Frame, GgrsEvent, P2PSession, PlayerType, SessionBuilder, SessionState};
use peer::{Config, Peer};
use sheep::{PLAYERS, Position, Score, heading};
use std::time::Duration;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Goes back and plays the last frames again, in every frame. It fails if a fingerprint comes out differently.
fn sync_test(frames: Frame) -> Result<Peer> {
    let builder = SessionBuilder::<Config>::new().with_num_players(PLAYERS)?.with_check_distance(4);
    let (mut session, mut peer) = (builder.start_synctest_session()?, Peer::new());
    for frame in 0..frames as u32 {
        (0..PLAYERS).try_for_each(|player| session.add_local_input(player, heading(player, frame)))?;
        session.advance_frame()?.into_iter().try_for_each(|request| peer.fulfil(request))?;
    }
    Ok(peer)
}

fn connect() -> Result<[P2PSession<Config>; PLAYERS]> {
    let start = |player: usize, socket: link::Socket| {
        SessionBuilder::new()
            .with_num_players(PLAYERS)?
            .with_desync_detection_mode(DesyncDetection::On { interval: 1 })
            .add_player(PlayerType::Local, player)?
            .add_player(PlayerType::Remote(1 - player), 1 - player)?
            .start_p2p_session(socket)
    };
    let [first, second] = link::sockets();
    let mut sessions = [start(0, first)?, start(1, second)?];
    while sessions.iter().any(|session| session.current_state() != SessionState::Running) {
        sessions.iter_mut().for_each(P2PSession::poll_remote_clients);
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(sessions)
}

/// The first frame in which two peers differ, and what differs in it.
#[derive(Debug, PartialEq)]
struct Desync {
    frame: Frame,
    differences: Vec<Difference>,
}

/// Peers on two machines would send each other their fingerprints, and then their saves of that one frame.
fn trace([ours, theirs]: &mut [Peer; PLAYERS], reported: Frame) -> Result<Desync> {
    let differs = |frame: &Frame| ours.history[frame].0 != theirs.history[frame].0;
    let frame = (0..=reported).find(differs).ok_or("ggrs reports a desync, but the fingerprints agree")?;
    let [our_save, their_save] = [ours.save_of(frame)?, theirs.save_of(frame)?];
    Ok(Desync { frame, differences: ours.game.registry.compare(&our_save, &their_save)? })
}

/// Plays until the frames are over or ggrs reports a desync. The second peer may nudge an entity in one frame.
fn play(frames: Frame, cheat_at: Option<u64>) -> Result<([Peer; PLAYERS], Option<Desync>)> {
    let (mut sessions, mut peers) = (connect()?, [Peer::new(), Peer::new()]);
    while sessions.iter().any(|session| session.current_frame() < frames) {
        for (player, session) in sessions.iter_mut().enumerate() {
            session.add_local_input(player, heading(player, session.current_frame() as u32))?;
            for request in session.advance_frame()? {
                let has_advanced = matches!(request, ggrs::GgrsRequest::AdvanceFrame { .. });
                peers[player].fulfil(request)?;
                let world = &mut peers[player].game.world;
                if player == 1 && has_advanced && Some(world.resource::<ecs::Time>().frame()) == cheat_at {
                    world.query_mut::<&mut Position>().iter_mut().take(1).for_each(|mut at| at.0.x += 0.5);
                }
            }
            for event in session.events() {
                match event {
                    GgrsEvent::DesyncDetected { frame, .. } => {
                        let desync = trace(&mut peers, frame)?;
                        return Ok((peers, Some(desync)));
                    }
                    GgrsEvent::Disconnected { .. } => return Err("the peers lost each other".into()),
                    _ => {}
                }
            }
        }
    }
    Ok((peers, None))
}

fn main() -> Result {
    let alone = sync_test(600)?;
    println!("sync test: {} rollbacks, {} sheep penned", alone.rollbacks, alone.game.world.resource::<Score>().0);
    for (title, cheat_at) in [("two peers", None), ("one cheats in frame 250", Some(250))] {
        let ([first, second], desync) = play(600, cheat_at)?;
        let verdict = match desync {
            Some(Desync { frame, differences }) => {
                differences.iter().fold(format!("desync in frame {frame}:"), |text, it| format!("{text}\n  {it}"))
            }
            None => "no desync".to_owned(),
        };
        println!("{title}: {} and {} rollbacks, {verdict}", first.rollbacks, second.rollbacks);
    }
    Ok(())
}

#[test]
fn replayed_frames_come_out_the_same() -> Result {
    let peer = sync_test(60)?;
    assert!(peer.rollbacks > 50 && peer.game.world.resource::<Score>().0 > 0);
    Ok(())
}

#[test]
fn peers_on_a_bad_network_agree_with_a_game_that_never_went_back() -> Result {
    let (peers, desync) = play(80, None)?;
    let mut straight = sheep::Game::new();
    (0..60).try_for_each(|frame| straight.advance([heading(0, frame), heading(1, frame)]))?;
    let expected = straight.registry.fingerprint(&straight.world)?;
    assert_eq!(desync, None);
    assert!(peers.iter().all(|peer| peer.rollbacks > 0 && peer.history[&60].0 == expected));
    Ok(())
}

#[test]
fn a_desync_is_traced_to_its_frame_entity_and_field() -> Result {
    let Desync { frame, differences } = play(80, Some(25))?.1.ok_or("no desync was found")?;
    let [Difference { owner, name, path, .. }] = &differences[..] else { panic!("{differences:?}") };
    assert!(frame == 25 && owner.entity().is_some());
    assert_eq!((&**name, &**path), ("position", "[0]"));
    Ok(())
}
