//! Notices that a file has begun or ceased to hang, and says so.

use std::collections::BTreeSet;
use std::time::Duration;

use tokio::time::sleep;

use super::watch::{FileKind, HANGS_AFTER, hung, is_any_under_way};

const INTERVAL: Duration = Duration::from_secs(1);

/// `None` for a log, which its apiserver reports by its path.
fn name(kind: FileKind) -> Option<&'static str> {
    Some(match kind {
        FileKind::Log => return None,
        FileKind::Config => "--config.file",
        FileKind::WebConfig => "--web.config.file or a file that it names",
        FileKind::ProbeToken => "--probe.token-file",
        FileKind::ProbeCa => "--probe.ca-file",
        FileKind::Manifest => "--node.manifest or a file beside it",
        FileKind::Spool => "the spool of pushed lines in --state.dir",
        FileKind::State => "the state in --state.dir",
    })
}

pub(crate) fn complaint(kind: FileKind) -> Option<String> {
    name(kind).map(|name| format!("{name} hangs; check its disk or its mount"))
}

/// Never returns.
pub(crate) async fn log_changes() {
    let mut before = BTreeSet::new();
    loop {
        let now = hung();
        for complaint in now.difference(&before).copied().filter_map(complaint) {
            tracing::warn!("{complaint}");
        }
        for name in before.difference(&now).copied().filter_map(name) {
            tracing::info!("{name} answers again");
        }
        // A call that has yet to begin cannot hang any sooner, and each wake-up costs an idle exporter.
        let is_calm = now.is_empty() && !is_any_under_way();
        before = now;
        sleep(if is_calm { HANGS_AFTER } else { INTERVAL }).await;
    }
}

pub(crate) async fn until_any() {
    while hung().is_empty() {
        sleep(INTERVAL / 10).await;
    }
}
