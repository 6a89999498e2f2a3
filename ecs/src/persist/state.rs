//! How a state is named, and how it serializes. A scene needs to give only its current mode.

use super::registry::Registry;
use crate::schedule::states::{DespawnOnExit, State, StateMode};
use serde_core::de::value::SeqAccessDeserializer;
use serde_core::de::{DeserializeOwned, Error, MapAccess, SeqAccess, Visitor};
use serde_core::ser::SerializeStruct;
use serde_core::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;
use std::marker::PhantomData;

impl Registry {
    /// Names a state: the resource [`State<M>`] as `name`, and the component [`DespawnOnExit<M>`] as
    /// `name::despawn_on_exit`. A loaded world does not enter its mode again.
    ///
    /// # Panics
    /// As for [`component`](Self::component).
    #[track_caller]
    pub fn state<M: StateMode + Serialize + DeserializeOwned>(&mut self, name: &str) -> &mut Self {
        self.resource::<State<M>>(name).component::<DespawnOnExit<M>>(&format!("{name}::despawn_on_exit"))
    }
}

impl<M: Serialize> Serialize for DespawnOnExit<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, M: Deserialize<'de>> Deserialize<'de> for DespawnOnExit<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        M::deserialize(deserializer).map(Self)
    }
}

const FIELDS: &[&str] = &["current", "next", "entered"];

impl<M: Serialize> Serialize for State<M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("State", FIELDS.len())?;
        fields.serialize_field("current", &self.current)?;
        fields.serialize_field("next", &self.next)?;
        fields.serialize_field("entered", &self.entered)?;
        fields.end()
    }
}

impl<'de, M: StateMode + Deserialize<'de>> Deserialize<'de> for State<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (current, next, entered) = deserializer.deserialize_struct("State", FIELDS, Fields(PhantomData))?;
        let mut state = Self::new(current);
        (state.next, state.entered) = (next, entered);
        Ok(state)
    }
}

struct Fields<M>(PhantomData<M>);

impl<'de, M: Deserialize<'de>> Visitor<'de> for Fields<M> {
    type Value = (M, Option<M>, bool);

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a state, which is an object with its mode under \"current\"")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        Deserialize::deserialize(SeqAccessDeserializer::new(list))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut current, mut next, mut entered) = (None, None, false);
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "current" => current = Some(map.next_value()?),
                "next" => next = map.next_value()?,
                "entered" => entered = map.next_value()?,
                _ => return Err(Error::unknown_field(&key, FIELDS)),
            }
        }
        Ok((current.ok_or(Error::missing_field("current"))?, next, entered))
    }
}
