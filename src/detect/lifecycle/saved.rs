//! For `#[serde(with = "saved")]`: how the state holds a time or a word, and how one is made safe to use again.
//!
//! The names of the fields that derive serde's traits are those on disk, so a field that is renamed needs
//! `#[serde(rename)]`. `state/tests.rs` pins them all.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::state::check_names;
use crate::labels::LabelValue;
use crate::time::{DAY, Micros, Period};

pub(crate) trait Saved {
    type Form: Serialize + DeserializeOwned;

    fn save(&self) -> Self::Form;
    fn load(form: Self::Form) -> Self;
}

pub(crate) fn serialize<S: Serializer>(value: &impl Saved, to: S) -> Result<S::Ok, S::Error> {
    value.save().serialize(to)
}

pub(crate) fn deserialize<'a, T: Saved, D: Deserializer<'a>>(from: D) -> Result<T, D::Error> {
    Deserialize::deserialize(from).map(T::load)
}

impl Saved for Micros {
    type Form = Self;

    fn save(&self) -> Self {
        *self
    }

    /// Within a range in which no sum of a few can overflow.
    fn load(time: Self) -> Self {
        const FARTHEST: Micros = 20_000 * 365 * DAY;
        time.clamp(-FARTHEST, FARTHEST)
    }
}

impl Saved for Period {
    type Form = (Micros, Micros);

    fn save(&self) -> Self::Form {
        (self.first, self.last)
    }

    fn load(form: Self::Form) -> Self {
        let (first, last) = Saved::load(form);
        Self { first, last }
    }
}

impl<T: LabelValue> Saved for T {
    type Form = String;

    fn save(&self) -> String {
        self.as_str().to_owned()
    }

    /// A word that a later release added becomes its list's catch-all, or else its first.
    fn load(word: String) -> Self {
        (T::parse(&word).or(T::parse("other"))).unwrap_or(T::ALL[0])
    }
}

/// The names of health checks.
impl Saved for Vec<String> {
    type Form = Self;

    fn save(&self) -> Self {
        self.clone()
    }

    fn load(checks: Self) -> Self {
        check_names(checks.iter().map(String::as_bytes))
    }
}

impl<T: Saved> Saved for Option<T> {
    type Form = Option<T::Form>;

    fn save(&self) -> Self::Form {
        self.as_ref().map(T::save)
    }

    fn load(form: Self::Form) -> Self {
        form.map(T::load)
    }
}

impl<A: Saved, B: Saved> Saved for (A, B) {
    type Form = (A::Form, B::Form);

    fn save(&self) -> Self::Form {
        (self.0.save(), self.1.save())
    }

    fn load((a, b): Self::Form) -> Self {
        (A::load(a), B::load(b))
    }
}
