//! What a catalog entry holds, and the code that follows from the entries.

use std::net::IpAddr;

use super::claim::Name;
use crate::labels::LabelValue;

pub(crate) struct Entry {
    /// Without `apiserver_log_`.
    pub metric: &'static str,
    pub measure: Measure,
    pub help: &'static str,
    /// The name and the help of a gauge with the time of the latest event.
    pub last_event: Option<(&'static str, &'static str)>,
    /// Its key among the findings of `report --format json`.
    pub report_key: &'static str,
    pub report_title: &'static str,
    pub report_rows: Rows,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Measure {
    Count,
    /// A histogram with the configuration's `buckets.trace`.
    Duration,
}

/// How the text of `report` shows a signal. A label called `reason` or `cause` is counted within a
/// row, and the other labels tell rows apart.
#[derive(Clone, Copy)]
pub(crate) enum Rows {
    /// One line, whatever the labels, with a sample of each cause beneath it.
    Brief,
    /// A table of the worst rows.
    Table,
    /// A table whose rows begin with this label.
    TableLedBy(&'static str),
    /// A table in which the last label stands after the reasons, in brackets and behind this word.
    TableWithAside(&'static str),
    /// A table of the rows whose first label passes this test.
    TableOfOnly(fn(&[u8]) -> bool),
    /// The log's own words for each shape of message, at the end of the report. The title is a singular noun.
    Messages,
}

pub(crate) struct Label {
    pub name: &'static str,
    pub values: Values,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Values {
    Open,
    Listed(&'static [&'static str]),
    /// An address, which is shown as two labels, `subnet` and `network`.
    Peers,
}

#[derive(Clone, Copy, Hash)]
pub(crate) enum Value<'a> {
    Name(&'a [u8]),
    /// With its place in its list.
    Listed(&'static str, usize),
    Peer(Option<IpAddr>),
}

/// A type that a label of a catalog entry can have.
pub(super) trait LabelType {
    const VALUES: Values;

    fn value(&self) -> Value<'_>;
}

impl LabelType for Name<'_> {
    const VALUES: Values = Values::Open;

    fn value(&self) -> Value<'_> {
        Value::Name(self)
    }
}

impl<T: LabelValue> LabelType for T {
    const VALUES: Values = Values::Listed(T::TEXTS);

    fn value(&self) -> Value<'_> {
        Value::Listed(self.as_str(), self.place())
    }
}

impl LabelType for Option<IpAddr> {
    const VALUES: Values = Values::Peers;

    fn value(&self) -> Value<'_> {
        Value::Peer(*self)
    }
}

/// Takes `Id { label: Type, .. } in module => Entry { .. };` for each signal. The module has `detect`,
/// which returns those labels as a tuple, and `needs_no_header`. A signal without one is found by
/// other code, which makes the `Finding` itself.
macro_rules! catalog {
    ($($id:ident { $($label:ident: $type:ty),* } $(in $module:ident)? => $entry:expr;)+) => {
        /// A kind of thing that is counted.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Signal {
            $($id),+
        }

        /// One occurrence of a signal, with its labels.
        pub(crate) enum Finding<'a> {
            $($id { $($label: $type),* }),+
        }

        impl<'a> Signal {
            pub(crate) const ALL: &'static [Self] = &[$(Self::$id),+];

            pub(crate) fn entry(self) -> &'static Entry {
                const ENTRIES: &[Entry] = &[$($entry),+];
                &ENTRIES[self as usize]
            }

            pub(crate) fn labels(self) -> Vec<Label> {
                match self {$(
                    Self::$id => vec![$(Label {
                        name: stringify!($label),
                        values: <$type as LabelType>::VALUES,
                    }),*],
                )+}
            }
        }

        impl<'a> Finding<'a> {
            /// Gives `take` the claim of the first signal that makes one. Compiled in once for each, it knows which.
            #[inline(always)]
            pub(super) fn detect<R>(message: &Message<'a>, take: impl FnOnce(Claim<Self>) -> R) -> Option<R> {
                $(
                    let claim: Option<Claim<($($type,)*)>> = claim_of!(message $(, $module)?);
                    if let Some(claim) = claim {
                        return Some(take(claim.map(|($($label,)*)| Self::$id { $($label),* })));
                    }
                )+
                None
            }

            /// Calls `take` with the signal and its label values.
            #[inline(always)]
            pub(crate) fn with_labels<R>(&self, take: impl FnOnce(Signal, &[Value]) -> R) -> R {
                match self {
                    $(Self::$id { $($label),* } => take(Signal::$id, &[$($label.value()),*]),)+
                }
            }
        }

        /// Whether some signal knows `message` so surely that it counts in a paste without headers.
        pub(super) fn needs_no_header(message: &[u8]) -> bool {
            false $($(|| $module::needs_no_header(message))?)+
        }
    };
}
macro_rules! claim_of {
    ($message:ident) => {
        None
    };
    ($message:ident, $module:ident) => {
        $module::detect($message)
    };
}

pub(super) use {catalog, claim_of};
