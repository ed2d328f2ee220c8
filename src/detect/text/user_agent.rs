//! One name for a client's program, whatever its version.

use crate::bytes::first_of;

/// `kubelet` of `kubelet/v1.34.3 (linux/amd64)`.
#[inline]
pub(in crate::detect) fn product(user_agent: &[u8]) -> &[u8] {
    let name = &user_agent[..first_of(user_agent, *b"/(;\n").unwrap_or(user_agent.len())];
    let version = name
        .windows(2)
        .position(|pair| pair[0] == b' ' && pair[1].is_ascii_digit());
    name[..version.unwrap_or(name.len())].trim_ascii_end()
}
