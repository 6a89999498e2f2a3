//! Prints the fingerprint of two worlds, for the scripts in `.ci` to compare between platforms.

mod mobile;

use sheep::{Game, heading};

/// Plays ten seconds, and takes back a detour in each.
fn herd_sheep() -> u64 {
    let mut game = Game::new();
    for frame in 0..600 {
        if frame % 60 == 0 {
            let snapshot = game.schedule.snapshot(&mut game.world).expect("every type clones");
            game.advance([0, 0]).expect("no system fails");
            game.schedule.restore(&mut game.world, &snapshot).expect("the snapshot is this game's");
        }
        game.advance([heading(0, frame), heading(1, frame)]).expect("no system fails");
    }
    game.registry.fingerprint(&game.world).expect("every type is named")
}

/// WebAssembly has nowhere to print, so its host calls this.
#[unsafe(no_mangle)]
extern "C" fn fingerprint() -> u64 {
    herd_sheep() ^ mobile::fingerprint()
}

fn main() {
    println!("{}", fingerprint());
}
