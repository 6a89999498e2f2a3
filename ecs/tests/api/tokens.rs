//! Values that account for their drops, and components of awkward layouts made of them.
//!
//! The ledger belongs to the test's thread, so tokens are made and dropped only there.

use ecs::prelude::*;
use std::cell::RefCell;
use std::collections::BTreeSet;

#[derive(Default)]
struct Ledger {
    issued: u64,
    live: BTreeSet<u64>,
    /// Values without a size have no serial number, and are only counted.
    live_without_size: usize,
    dropped_twice: usize,
    /// How many more drops go quietly, and how many of those after them panic.
    quiet_drops: usize,
    panicking_drops: usize,
}

thread_local! {
    static LEDGER: RefCell<Ledger> = RefCell::default();
}

pub const DROP_PANIC: &str = "a destructor panicked";

/// The number of tokens that have not been dropped. Fails if any was dropped twice.
#[track_caller]
pub fn live() -> usize {
    let (twice, live) =
        LEDGER.with_borrow(|ledger| (ledger.dropped_twice, ledger.live.len() + ledger.live_without_size));
    assert_eq!(twice, 0, "values were dropped twice");
    live
}

/// After `quiet` more drops, the next `panicking` panic.
pub fn arm(quiet: usize, panicking: usize) {
    LEDGER.with_borrow_mut(|ledger| (ledger.quiet_drops, ledger.panicking_drops) = (quiet, panicking));
}

fn record_drop(was_live: impl FnOnce(&mut Ledger) -> bool) {
    let panics = LEDGER.with_borrow_mut(|ledger| {
        ledger.dropped_twice += usize::from(!was_live(ledger));
        let panics = ledger.quiet_drops == 0 && ledger.panicking_drops > 0;
        ledger.quiet_drops = ledger.quiet_drops.saturating_sub(1);
        ledger.panicking_drops -= usize::from(panics);
        panics
    });
    if panics {
        // Unlike `panic!`, this prints nothing.
        std::panic::resume_unwind(Box::new(DROP_PANIC));
    }
}

/// Nine bytes with no alignment.
#[derive(Component, Resource, Event, Relation, Debug)]
pub struct Token {
    serial: [u8; 8],
    pub value: u8,
}

impl Token {
    pub fn new(value: u8) -> Self {
        LEDGER.with_borrow_mut(|ledger| {
            ledger.issued += 1;
            ledger.live.insert(ledger.issued);
            Self { serial: ledger.issued.to_le_bytes(), value }
        })
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        Self::new(self.read())
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        record_drop(|ledger| ledger.live.remove(&u64::from_le_bytes(self.serial)));
    }
}

/// A type that holds one token.
pub trait Counted: Component<Storage = ecs::Whole> {
    fn make(value: u8) -> Self;
    /// The value that it was made with, or 0 if it has no size. Fails if it is misplaced or dropped.
    fn read(&self) -> u8;
}

impl Counted for Token {
    fn make(value: u8) -> Self {
        Self::new(value)
    }

    fn read(&self) -> u8 {
        let is_live = LEDGER.with_borrow(|ledger| ledger.live.contains(&u64::from_le_bytes(self.serial)));
        assert!(is_live, "a value was read after its drop");
        self.value
    }
}

#[track_caller]
pub fn assert_aligned<T>(value: &T) {
    // The optimiser would otherwise take the alignment of a reference for granted.
    assert!(std::hint::black_box(std::ptr::from_ref(value)).is_aligned());
}

#[derive(Component, Event, Relation)]
#[repr(align(128))]
pub struct Aligned(Token);

impl Counted for Aligned {
    fn make(value: u8) -> Self {
        Self(Token::new(value))
    }

    fn read(&self) -> u8 {
        assert_aligned(self);
        self.0.read()
    }
}

/// Too large to be copied into a loop, and partly on the heap.
#[derive(Component, Event, Relation)]
pub struct Large {
    token: Token,
    inline: [u8; 201],
    boxed: Box<u8>,
}

impl Counted for Large {
    fn make(value: u8) -> Self {
        Self { token: Token::new(value), inline: [value; 201], boxed: Box::new(value) }
    }

    fn read(&self) -> u8 {
        assert!(self.inline == [self.token.value; 201] && *self.boxed == self.token.value);
        self.token.read()
    }
}

#[derive(Component, Event, Relation)]
pub struct Empty(());

impl Counted for Empty {
    fn make(_: u8) -> Self {
        LEDGER.with_borrow_mut(|ledger| ledger.live_without_size += 1);
        Self(())
    }

    fn read(&self) -> u8 {
        0
    }
}

impl Drop for Empty {
    fn drop(&mut self) {
        record_drop(|ledger| {
            let was_live = ledger.live_without_size > 0;
            ledger.live_without_size -= usize::from(was_live);
            was_live
        });
    }
}

#[derive(Component, Event, Relation)]
#[repr(align(128))]
pub struct AlignedEmpty(Empty);

impl Counted for AlignedEmpty {
    fn make(value: u8) -> Self {
        Self(Empty::make(value))
    }

    fn read(&self) -> u8 {
        assert_aligned(self);
        self.0.read()
    }
}
