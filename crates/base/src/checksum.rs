//! The checksum of a JSON object: FNV-1a of its compact text with sorted keys.
//!
//! It covers the content only, so a tool may indent a file or reorder its keys. No tree of values
//! is built, since that can take seventy times the size of the text.

use super::digest::Digest;
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::Serialize;
use std::collections::BTreeMap;
use std::fmt;

/// The key under which a document stores its checksum, which is itself left out of it.
const KEY: &str = "checksum";
/// None of riffle's documents comes near this, and keys must be held to be sorted.
const MOST_KEYS: usize = 10_000;

/// The checksum that `document` should carry.
pub fn checksum(document: &impl Serialize) -> String {
    let text = serde_json::to_string(document).expect("our documents have only text keys");
    serde_json::from_str::<Fields>(&text).expect("our documents are objects").checksum()
}

/// A JSON object, with each value as its compact text.
pub struct Fields(BTreeMap<String, Vec<u8>>);

impl Fields {
    /// The value of `key`, if it is a `T`.
    pub fn get<'a, T: Deserialize<'a>>(&'a self, key: &str) -> Option<T> {
        serde_json::from_slice(self.0.get(key)?).ok()
    }

    /// Whether the object carries a checksum, and that is the right one.
    pub fn is_intact(&self) -> bool {
        self.get(KEY) == Some(self.checksum())
    }

    fn checksum(&self) -> String {
        let mut digest = Digest::new();
        let content = self.0.iter().filter(|(key, _)| *key != KEY);
        write_object(content, |bytes| bytes.iter().for_each(|&byte| digest.add(byte.into())));
        format!("{:016x}", digest.finish())
    }
}

fn write_object<'a>(
    fields: impl Iterator<Item = (&'a String, &'a Vec<u8>)>,
    mut write: impl FnMut(&[u8]),
) {
    write(b"{");
    for (index, (key, value)) in fields.enumerate() {
        if index > 0 {
            write(b",");
        }
        write(&serde_json::to_vec(key).expect("a string is JSON"));
        write(b":");
        write(value);
    }
    write(b"}");
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FieldsVisitor)
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Fields, A::Error> {
        let mut fields = BTreeMap::new();
        while let Some(key) = object.next_key()? {
            if fields.len() == MOST_KEYS {
                return Err(de::Error::custom(format!("an object has over {MOST_KEYS} keys")));
            }
            let mut value = Vec::new();
            object.next_value_seed(Compact(&mut value))?;
            fields.insert(key, value);
        }
        Ok(Fields(fields))
    }
}

/// Appends the compact text of one value.
struct Compact<'a>(&'a mut Vec<u8>);

impl Compact<'_> {
    fn scalar<E: de::Error>(self, value: impl Serialize) -> Result<(), E> {
        serde_json::to_writer(self.0, &value).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for Compact<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Compact<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.scalar(())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.scalar(value)
    }

    /// The last digit depends on `serde_json`'s features, so no checksum of ours covers a float.
    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.push(b'[');
        while items.next_element_seed(Compact(self.0))?.is_some() {
            self.0.push(b',');
        }
        self.0.pop_if(|last| *last == b',');
        self.0.push(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<(), A::Error> {
        let Fields(fields) = FieldsVisitor.visit_map(object)?;
        write_object(fields.iter(), |bytes| self.0.extend_from_slice(bytes));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_is_that_of_the_sorted_compact_text() {
        let spaced = r#"{ "b": [ {"z": null, "y": [ ]}, -1, "\u00e9," ], "checksum": "x",
                          "a": {"checksum": true} }"#;
        let mut digest = Digest::new();
        digest.add_text(r#"{"a":{"checksum":true},"b":[{"y":[],"z":null},-1,"é,"]}"#);
        let fields: Fields = serde_json::from_str(spaced).unwrap();
        assert_eq!(fields.checksum(), format!("{:016x}", digest.finish()));
    }
}
