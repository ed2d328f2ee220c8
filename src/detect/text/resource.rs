//! One name for a resource, however the log refers to it: the lowercase plural without a group.

use crate::bytes::Text;

/// Reads `leases`, `leases.coordination.k8s.io` or `*coordination.Lease`.
#[inline]
pub(in crate::detect) fn normalize<'a>(name: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
    if name.iter().all(u8::is_ascii_lowercase) {
        return name;
    }
    if name.begins("*") {
        return of_go_type(name, buffer);
    }
    let length = name.iter().take_while(|&&byte| byte != b'.').count();
    // Markdown takes a Go type's star for emphasis.
    if name.get(length + 1).is_some_and(u8::is_ascii_uppercase) {
        return of_go_type(name, buffer);
    }
    if !name[..length].iter().any(u8::is_ascii_uppercase) {
        return &name[..length];
    }
    buffer.clear();
    buffer.extend(name[..length].iter().map(u8::to_ascii_lowercase));
    buffer
}

fn of_go_type<'a>(name: &[u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
    buffer.clear();
    let kind = name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    if kind == b"Unstructured" {
        return buffer;
    }
    buffer.extend(kind.iter().map(u8::to_ascii_lowercase));
    match buffer.as_slice() {
        [] | [.., b't', b's'] => {}
        [.., b's' | b'x'] | [.., b'c' | b's', b'h'] => buffer.extend_from_slice(b"es"),
        [.., before, b'y'] if !b"aeiou".contains(before) => {
            buffer.pop();
            buffer.extend_from_slice(b"ies");
        }
        _ => buffer.push(b's'),
    }
    buffer
}

/// The resource of an etcd key such as `/pods/default/web`.
pub(in crate::detect) fn of_key(key: &[u8]) -> &[u8] {
    let key = key.skip("/registry").unwrap_or(key);
    let mut segments = key
        .split(|&byte| byte == b'/')
        .filter(|segment| !segment.is_empty());
    match (segments.next().unwrap_or_default(), segments.next()) {
        (b"minions", _) => b"nodes",
        (b"controllers", _) => b"replicationcontrollers",
        (b"ingress", _) => b"ingresses",
        (b"services", Some(b"endpoints")) => b"endpoints",
        (group, Some(resource)) if group.contains(&b'.') => resource,
        (resource, _) => resource,
    }
}

/// Whether a request for this subresource lasts as long as its client likes.
pub(in crate::detect) fn is_stream(subresource: &[u8]) -> bool {
    matches!(
        subresource,
        b"log" | b"exec" | b"attach" | b"portforward" | b"proxy"
    )
}

/// The resource and subresource of a request's path.
pub(in crate::detect) fn of_url(url: &[u8]) -> (&[u8], &[u8]) {
    let mut segments = url.until(b'?').split(|&byte| byte == b'/').skip(1);
    let version_segments = match segments.next() {
        Some(b"api") => 1,
        Some(b"apis") => 2,
        _ => return (b"", b""),
    };
    let mut segments = segments
        .skip(version_segments)
        .skip_while(|segment| *segment == b"watch");
    match std::array::from_fn(|_| segments.next().unwrap_or_default()) {
        [b"namespaces", _, resource, _, subresource]
            if !matches!(resource, b"" | b"status" | b"finalize") =>
        {
            (resource, subresource)
        }
        [resource, _, subresource, _, _] => (resource, subresource),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_plural() {
        for (name, plural) in [
            ("leases.coordination.k8s.io", "leases"),
            ("*coordination.Lease", "leases"),
            ("*core.Endpoints", "endpoints"),
            ("core.Pod", "pods"),
            ("*networking.Ingress", "ingresses"),
            ("*networking.NetworkPolicy", "networkpolicies"),
            ("*v1.Gateway", "gateways"),
            ("*unstructured.Unstructured", ""),
            ("apiServerIPInfo", "apiserveripinfo"),
        ] {
            assert_eq!(
                normalize(name.as_bytes(), &mut Vec::new()),
                plural.as_bytes()
            );
        }
    }

    #[test]
    fn keys_and_paths_name_their_resource() {
        assert_eq!(of_key(b"/registry/minions/a"), b"nodes");
        assert_eq!(of_key(b"/cilium.io/ciliumnodes/a"), b"ciliumnodes");
        assert_eq!(
            of_url(b"/api/v1/namespaces/a/pods/log"),
            (&b"pods"[..], &b""[..])
        );
        assert_eq!(
            of_url(b"/api/v1/namespaces/a/pods/b/log"),
            (&b"pods"[..], &b"log"[..])
        );
        assert_eq!(of_url(b"/api/v1/namespaces/a/finalize").0, b"namespaces");
        assert_eq!(of_url(b"/apis/apps/v1/deployments").0, b"deployments");
        assert_eq!(of_url(b"/healthz").0, b"");
    }
}
