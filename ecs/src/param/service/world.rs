//! The parameters that only borrow the world: `PairReader`, `&World` and `&mut World`.

use super::lend::{from_base, lend};
use crate::param::hoist::ByValue;
use crate::param::site::{Call, Site};
use crate::param::state::Setup;
use crate::param::steps::{Param, Sealed, holds_base, no_context, same_for_all_lanes};
use crate::rules::term::Term;
use crate::storage::pairs::Relation;
use crate::type_info::TypeInfo;
use crate::world::World;
use crate::world::access::{WorldCell, for_this_run};
use crate::world::relations::PairReader;
use std::ptr::NonNull;

lend! {
    // SAFETY: it declares a read of the pairs, and only reads them.
    unsafe impl [R: Relation] PairReader<'static, R> => PairReader<'a, R>, Term::ReadPairs(TypeInfo::relation::<R>());
    init |_| -> () {}
    open |_, _, world| -> ByValue<Self> { ByValue(world.pairs()) }
    from_base!(|ByValue(pairs)| pairs);
}

lend! {
    // SAFETY: it declares a read of the whole world, so that its system runs alone.
    unsafe impl [] &'static World => &'a World, Term::ReadWorld;
    init |_| -> () {}
    open |_, _, world| -> ByValue<Self> { ByValue(world) }
    from_base!(|ByValue(world)| world);
}

lend! {
    // SAFETY: it declares a write of the whole world, so that its system is one call and runs alone.
    unsafe impl [] &'static mut World => &'a mut World, Term::WriteWorld;
    init |_| -> () {}
    open |_, site| -> ByValue<NonNull<World>> {
        // SAFETY: the access rules allow nothing but `Local`s in or beside a system with `&mut World`.
        ByValue(NonNull::from(unsafe { WorldCell::get_mut(site.thread.world) }))
    }
    from_base!(|ByValue(mut world)| {
        // SAFETY: there is one call, which ends with the site.
        unsafe { world.as_mut() }
    });
}
