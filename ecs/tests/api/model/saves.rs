//! Saving the world of a trial, and carrying on in the loaded one.

use super::Trial;
use super::hooks::{self, Mirror, Needy};
use super::kinds::{Link, Plain, Sparse};
use super::systems::{self, Orders};
use crate::tokens::{Aligned, AlignedEmpty, Counted, Empty, Large, Token};
use ecs::Registry;
use ecs::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! save_as_value {
    ($($T:ty),*) => {$(
        impl Serialize for $T {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.read().serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $T {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                u8::deserialize(deserializer).map(Self::make)
            }
        }
    )*};
}
save_as_value!(Plain, Token, Aligned, Large, Empty, AlignedEmpty, Needy, Sparse<0>, Sparse<1>);

fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.component::<Plain>("plain").component::<Token>("token").component::<Aligned>("aligned");
    registry.component::<Large>("large").component::<Empty>("empty").component::<AlignedEmpty>("aligned_empty");
    registry.relation::<Link<0>>("0").relation::<Link<1>>("1").relation::<Link<2>>("2");
    registry.relation::<Link<3>>("3").relation::<Link<4>>("4").relation::<Link<5>>("5").transient::<Orders>();
    registry.component::<Needy>("needy").component::<Sparse<0>>("sparse").component::<Sparse<1>>("required");
    registry.transient::<Mirror>();
    registry
}

impl Trial {
    pub(super) fn save_and_load(&mut self) {
        self.doing = "saving and loading".into();
        let registry = registry();
        let loaded = registry.load(&registry.save(&self.world).unwrap()).unwrap();
        let mut original = std::mem::replace(&mut self.world, loaded);
        assert_eq!(registry.checksum(&self.world).unwrap(), registry.checksum(&original).unwrap());

        if original.contains_resource::<Mirror>() {
            hooks::install(&mut self.world);
        }
        // The new schedule has the news that the old one had yet to read.
        self.schedule = systems::schedule(self.threads);
        self.naive.check(&self.world);

        // Both worlds go on to give the same ids, and to visit them in the same order.
        for _ in 0..20 {
            let edit = self.edit();
            let reply = edit.make(&mut self.world);
            assert_eq!(reply, edit.make(&mut original), "{edit:?}");
            self.follow(edit, Some(reply));
        }
        assert!(self.world.query::<Entity>().iter().eq(original.query::<Entity>()));
    }
}
