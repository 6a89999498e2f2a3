//! `Index` as a parameter. The index belongs to the world, and all systems share it.

use super::lend::{from_base, lend};
use crate::param::hoist::ByValue;
use crate::param::site::{Call, Site};
use crate::param::state::{Obstacle, Setup, Start, State};
use crate::param::steps::{Param, Sealed, holds_base, no_context, same_for_all_lanes};
use crate::rules::term::Term;
use crate::type_info::TypeInfo;
use crate::world::access::for_this_run;
use crate::world::index::{Index, IndexId, IndexKey};

impl State for IndexId {
    fn begin(&mut self, start: &mut Start<'_>) -> Result<(), Obstacle> {
        start.world.refresh_index(*self);
        Ok(())
    }
}

lend! {
    // SAFETY: it declares the read that `begin` makes, and a call reads only the index. That changes only in a `begin`
    // or through `&mut World`, and so during no run.
    unsafe impl [K: IndexKey] Index<'static, K> => Index<'a, K>, Term::Sampled(&Term::Read(TypeInfo::component::<K>()));
    init |setup| -> IndexId { setup.world.index_id::<K>() }
    open |id, _, world| -> ByValue<Self> { ByValue(world.refreshed_index(*id)) }
    from_base!(|ByValue(index)| index);
}
