//! Parses a manifest as kubelet does, into values that know their lines.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{DuplicateKeyPolicy, Error, Spanned};

/// It has no `Debug`, so that no value can be logged by mistake.
pub(super) struct Node {
    pub line: u64,
    pub value: Value,
}

#[derive(Hash)]
pub(super) enum Value {
    Null,
    Text(String),
    NumberOrBoolean(String),
    List(Vec<Node>),
    Map(BTreeMap<String, Node>),
}

/// The parsers' own errors quote the file, so they end here.
pub(super) enum NotParsed {
    Broken {
        language: &'static str,
        line: u64,
    },
    /// It is past a limit of ours, or has a feature that kubelet may well accept.
    TooComplex,
}

static NOTHING: Node = Node {
    line: 1,
    value: Value::Null,
};

pub(super) fn parse(bytes: &[u8]) -> Result<Node, NotParsed> {
    let broken = |language, line: usize| NotParsed::Broken {
        language,
        line: line.max(1) as u64,
    };
    // kubelet goes by the first character, and JSON is stricter than YAML.
    let is_json = bytes.trim_ascii_start().starts_with(b"{");
    if is_json && let Err(error) = serde_json::from_slice::<IgnoredAny>(bytes) {
        return Err(broken("JSON", error.line()));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed && !is_json {
        let before = text.split(char::REPLACEMENT_CHARACTER).next();
        return Err(broken("UTF-8", before.unwrap_or("").split('\n').count()));
    }
    first_document(&text).map_err(|error| match (&error, error.location()) {
        (Error::ExternalMessage { .. } | Error::UnknownAnchor { .. }, Some(place)) if !is_json => {
            broken("YAML", line_at_fault(&error, place.line() as usize, &text))
        }
        _ => NotParsed::TooComplex,
    })
}

/// For a tab in the indentation, the parser gives the line of the value before it.
fn line_at_fault(error: &Error, reported: usize, text: &str) -> usize {
    let has_tab = |line: &str| line.trim_start_matches(' ').starts_with('\t');
    let mut later = text.lines().zip(1..).skip(reported);
    let tab = later.find(|(line, _)| has_tab(line));
    tab.filter(|_| error.to_string().contains("plain scalar, found a tab"))
        .map_or(reported, |(_, number)| number)
}

/// kubelet reads no further, and lets the last of two equal keys win.
fn first_document(text: &str) -> Result<Node, Error> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        duplicate_keys: DuplicateKeyPolicy::PassThrough,
        budget: serde_saphyr::budget! {
            max_depth: 32,
            max_nodes: 20_000,
            max_total_scalar_bytes: 1 << 20,
            max_recorded_anchor_events: 20_000,
            max_recorded_anchor_bytes: 1 << 20,
        },
    };
    let mut bytes = text.as_bytes();
    let first = serde_saphyr::read_with_options(&mut bytes, options).next();
    first.unwrap_or(Ok(Node {
        line: 1,
        value: Value::Null,
    }))
}

impl Node {
    /// A field that is missing is null, as it is to kubelet.
    pub(super) fn get(&self, key: &str) -> &Self {
        match &self.value {
            Value::Map(fields) => fields.get(key).unwrap_or(&NOTHING),
            _ => &NOTHING,
        }
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = (&str, &Self)> {
        let fields = match &self.value {
            Value::Map(fields) => Some(fields),
            _ => None,
        };
        (fields.into_iter().flatten()).map(|(key, node)| (key.as_str(), node))
    }

    pub(super) fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub(super) fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }
}

/// A value that has only moved is the same.
impl Hash for Node {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.value.hash(hasher);
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned {
            value, referenced, ..
        } = Spanned::deserialize(deserializer)?;
        let line = referenced.line();
        Ok(Self { line, value })
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.to_owned()))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::NumberOrBoolean(value.to_string()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::NumberOrBoolean(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::NumberOrBoolean(value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(Value::NumberOrBoolean(value.to_string()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| access.next_element().transpose());
        items.collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut fields = BTreeMap::new();
        while let Some((key, value)) = access.next_entry::<Node, Value>()? {
            if let Value::Text(name) | Value::NumberOrBoolean(name) = key.value {
                let line = key.line;
                fields.insert(name, Node { line, value });
            }
        }
        Ok(Value::Map(fields))
    }
}
