//! The `key:value,key:value` fields of a trace or a span.
//!
//! Values are not escaped and clients choose some, so a client can mislabel its own request.

use crate::bytes::{Text, each_field};
use crate::detect::text::{resource, user_agent};

#[derive(Default)]
pub(super) struct Fields<'a> {
    resource: &'a [u8],
    url: &'a [u8],
    go_type: &'a [u8],
    key: &'a [u8],
    pub user_agent: &'a [u8],
    pub verb: &'a [u8],
    /// Whether a read allowed a cached answer.
    pub has_resource_version: bool,
}

impl<'a> Fields<'a> {
    /// Until 1.16 a trace's `name` holds its path, type or key.
    #[inline]
    pub(super) fn parse(name: &'a [u8], text: &'a [u8]) -> Self {
        let mut fields = Self::default();
        each_field(text, b',', |field| fields.take(field));
        if text.is_empty() {
            for word in name.split(|&byte| byte == b' ') {
                match word {
                    [b'/', ..] => fields.url = word,
                    [b'*', ..] => fields.go_type = word.until(b':'),
                    _ => fields.key = word.skip("key=").map_or(fields.key, |key| key.until(b',')),
                }
            }
        }
        fields
    }

    #[inline(always)]
    fn take(&mut self, field: &'a [u8]) {
        let first = |slot: &mut &'a [u8], key: &str| {
            if slot.is_empty()
                && let Some(value) = field.skip(key)
            {
                *slot = value;
            }
        };
        match field.first() {
            // A webhook's span has `resource:apps/v1, Resource=deployments`.
            Some(b' ') if self.url.is_empty() => {
                self.resource = field.skip(" Resource=").unwrap_or(self.resource)
            }
            Some(b'r') if self.url.is_empty() => {
                first(&mut self.resource, "resource:");
                self.has_resource_version |= field
                    .skip("resource-version:")
                    .is_some_and(|v| !v.is_empty());
            }
            Some(b'u') => {
                first(&mut self.url, "url:");
                first(&mut self.user_agent, "user-agent:");
            }
            Some(b't') => first(&mut self.go_type, "type:"),
            Some(b'k') => first(&mut self.key, "key:"),
            Some(b'v') => self.verb = field.skip("verb:").unwrap_or(self.verb),
            _ => {}
        }
    }

    #[inline]
    pub(super) fn resource<'b>(&self, buffer: &'b mut Vec<u8>) -> &'b [u8]
    where
        'a: 'b,
    {
        let name = if !self.resource.is_empty() {
            self.resource
        } else if !self.url.is_empty() {
            resource::of_url(self.url).0
        } else if !self.go_type.is_empty() && !self.go_type.ends_with(b".Unstructured") {
            self.go_type
        } else {
            resource::of_key(self.key)
        };
        resource::normalize(name, buffer)
    }

    /// Whether the request lasts as long as its client likes, as `kubectl logs -f` does.
    pub(super) fn is_stream(&self) -> bool {
        resource::is_stream(resource::of_url(self.url).1)
    }

    pub(super) fn product(&self) -> &'a [u8] {
        user_agent::product(self.user_agent)
    }
}
