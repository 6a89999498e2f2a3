//! A bad network between two peers of one process.

use ggrs::{Message, NonBlockingSocket};
use std::sync::mpsc::{Receiver, Sender, channel};

const LOSS: f32 = 0.1;
/// In calls of `receive_all_messages`. As it varies, packets also overtake each other.
const DELAY: std::ops::Range<u32> = 2..7;

/// One end. An address is a player's number.
pub struct Socket {
    player: usize,
    outgoing: Sender<(u32, Message)>,
    incoming: Receiver<(u32, Message)>,
    in_flight: Vec<(u32, Message)>,
    rng: fastrand::Rng,
}

pub fn sockets() -> [Socket; 2] {
    let ((to_first, at_first), (to_second, at_second)) = (channel(), channel());
    [(0, to_second, at_first), (1, to_first, at_second)].map(|(player, outgoing, incoming)| Socket {
        player,
        outgoing,
        incoming,
        in_flight: Vec::new(),
        rng: fastrand::Rng::with_seed(player as u64),
    })
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, _: &usize) {
        if self.rng.f32() >= LOSS {
            // A packet for a peer that has left is lost too.
            _ = self.outgoing.send((self.rng.u32(DELAY), message.clone()));
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        self.in_flight.extend(self.incoming.try_iter());
        self.in_flight.iter_mut().for_each(|(wait, _)| *wait -= 1);
        self.in_flight.extract_if(.., |(wait, _)| *wait == 0).map(|(_, message)| (1 - self.player, message)).collect()
    }
}
