//! The lines with which a watch cache or an informer says that it cannot list its objects.

use crate::bytes::Text;

/// One failed list is logged as an error, and through 1.32 as a warning before that.
pub(in crate::detect) struct FailedList<'a> {
    /// A watch cache lists from etcd, and an informer from the apiserver.
    pub is_cache: bool,
    is_warning: bool,
    /// A Go type such as `*core.Secret`, or a custom resource's `example.com/v1, Kind=Widget`.
    listed: &'a [u8],
    /// The cause, and whatever the line has after it.
    pub error: &'a [u8],
}

impl<'a> FailedList<'a> {
    #[inline(never)]
    pub(super) fn parse(text: &'a [u8], lister: Lister) -> Option<Self> {
        let is_cachers = lister == Lister::Cacher;
        let (before, rest) = text.cut("ailed to list ")?;
        let (listed, error) = rest.cut(": ")?;
        Some(Self {
            is_cache: is_cachers || before.has(CACHE),
            is_warning: !is_cachers && before.ends_with(b"f") && !before.has("Failed to watch"),
            listed,
            error,
        })
    }

    /// Tells the two lines of one failed list apart.
    pub(in crate::detect) fn wording(&self) -> &'static str {
        match self.is_warning {
            true => "reflector",
            false => "cacher",
        }
    }

    /// Whether the objects are of a kind that Kubernetes itself defines.
    pub(in crate::detect) fn is_built_in(&self) -> bool {
        self.listed.begins("*") && !self.listed.has_any(&["Unstructured", "PartialObject"])
    }
}

/// The part of the apiserver that lists and watches, and logs when it cannot.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lister {
    Cacher,
    Reflector,
}

impl Lister {
    #[inline(always)]
    pub(super) fn of(file: &[u8], text: &[u8]) -> Option<Self> {
        if text.begins_any(&["cacher (", "unexpected ListAndWatch error"]) {
            return Some(Self::Cacher);
        }
        (file.is_any(&["reflector.go"]) || text.begins(CACHE)).then_some(Self::Reflector)
    }
}

/// How a watch cache names its reflector.
const CACHE: &str = "storage/cacher.go:";
