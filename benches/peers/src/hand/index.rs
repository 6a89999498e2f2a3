use bench_kit::jobs::index;
use bench_kit::{Contestant, Setup, contestant};
use foldhash::fast::FixedState;
use smallvec::SmallVec;
use std::collections::HashMap;

/// Whoever changes a key also updates the map, which has a quick hasher and keeps a few entities inline, in no order.
pub(crate) fn hash_map(setup: Setup) -> Box<dyn Contestant> {
    let count = setup.entities;
    let mut keys: Vec<u32> = (0..count).map(|at| index::first_key(at, count)).collect();
    let mut map = HashMap::<u32, SmallVec<[u32; 4]>, FixedState>::default();
    keys.iter().zip(0..).for_each(|(&key, entity)| map.entry(key).or_default().push(entity));
    let step = move |(steps, sum): &mut (u64, u64)| {
        for (entity, key) in index::changes(*steps, count) {
            let old = std::mem::replace(&mut keys[entity], key);
            let holders = map.get_mut(&old).expect("every key is in the map");
            holders.retain(|holder| *holder != entity as u32);
            if holders.is_empty() {
                map.remove(&old);
            }
            map.entry(key).or_default().push(entity as u32);
        }
        let found = index::lookups(*steps, count).filter_map(|key| map.get(&key)).flatten();
        *sum += found.map(|&entity| u64::from(entity)).sum::<u64>();
        *steps += 1;
    };
    contestant((0, 0), step, |(_, sum)| *sum)
}
