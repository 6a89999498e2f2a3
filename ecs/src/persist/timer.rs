//! How a `Timer` serializes. A scene needs to give only its duration.

use crate::timer::Timer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

const FIELDS: &[&str] = &["duration", "elapsed", "repeating", "finished", "times_finished"];

impl Serialize for Timer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Timer", FIELDS.len())?;
        fields.serialize_field("duration", &self.duration())?;
        fields.serialize_field("elapsed", &self.elapsed())?;
        fields.serialize_field("repeating", &self.is_repeating())?;
        fields.serialize_field("finished", &self.is_finished())?;
        fields.serialize_field("times_finished", &self.times_finished())?;
        fields.end()
    }
}

impl<'de> Deserialize<'de> for Timer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Timer", FIELDS, Fields)
    }
}

struct Fields;

impl<'de> Visitor<'de> for Fields {
    type Value = Timer;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a timer")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Timer, A::Error> {
        let (duration, elapsed, repeating, finished, times) =
            Deserialize::deserialize(serde::de::value::SeqAccessDeserializer::new(list))?;
        Ok(Timer::from_parts(duration, elapsed, repeating, finished, times))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Timer, A::Error> {
        let (mut duration, mut elapsed, mut repeating, mut finished, mut times) = Default::default();
        while let Some(key) = map.next_key::<String>()? {
            match &*key {
                "duration" => duration = Some(map.next_value()?),
                "elapsed" => elapsed = map.next_value()?,
                "repeating" => repeating = map.next_value()?,
                "finished" => finished = map.next_value()?,
                "times_finished" => times = map.next_value()?,
                _ => return Err(Error::unknown_field(&key, FIELDS)),
            }
        }
        Ok(Timer::from_parts(duration.ok_or(Error::missing_field("duration"))?, elapsed, repeating, finished, times))
    }
}
