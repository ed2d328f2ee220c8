//! Finds the audit log that belongs to an apiserver's own log. Nothing in either says so, but their paths may.

use std::path::Path;

/// What is known of a log when it has been read.
pub(in crate::commands) struct Whereabouts<'a> {
    /// The `apiserver` label.
    pub label: &'a str,
    /// One of its files.
    pub path: &'a Path,
}

/// For each of the `apiservers`, the place of its audit log: the closest, if that has no other as close.
pub(in crate::commands) fn pair(
    apiservers: &[Whereabouts],
    audit_logs: &[Whereabouts],
) -> Vec<Option<usize>> {
    let of = |(at, apiserver): (usize, &Whereabouts)| {
        let log = closest(audit_logs, |log| closeness(apiserver, log))?;
        let its_closest = closest(apiservers, |other| closeness(other, &audit_logs[log]));
        (its_closest == Some(at)).then_some(log)
    };
    apiservers.iter().enumerate().map(of).collect()
}

fn closest<T: Ord>(logs: &[Whereabouts], closeness: impl Fn(&Whereabouts) -> T) -> Option<usize> {
    let best = logs.iter().map(&closeness).max()?;
    let mut places = (0..logs.len()).filter(|&at| closeness(&logs[at]) == best);
    places.next().filter(|_| places.next().is_none())
}

/// How long a name their labels share, and then how many directories.
fn closeness(apiserver: &Whereabouts, audit_log: &Whereabouts) -> (usize, usize) {
    let (own, others) = (name(apiserver.label), name(audit_log.label));
    let shared_name = if own == others { own.len() } else { 0 };
    let steps = apiserver.path.iter().zip(audit_log.path);
    (shared_name, steps.take_while(|(a, b)| a == b).count())
}

/// The words that tell one node's file or pod from another's, such as `m0` in `m0-audit.log` and in
/// `kube-system/kube-apiserver-m0`.
fn name(label: &str) -> Vec<&str> {
    let last_step = label.rsplit('/').next().unwrap_or(label);
    let is_telling = |word: &&str| !["kube", "apiserver", "audit", "log", "json"].contains(word);
    last_step
        .split(['-', '_', '.'])
        .filter(is_telling)
        .collect()
}
