//! Decides when a pod, or an instance of a shared or pushed log, is no longer expected to log. Nothing announces that.

use once_cell::sync::Lazy;
use regex::bytes::Regex;

use crate::bytes::pattern;
use crate::detect::Run;
use crate::time::{MINUTE, Micros};

/// kubelet starts a crashing container again within five minutes.
const LONGEST_BACK_OFF: Micros = 10 * MINUTE;

/// An EKS stream, or a Deployment's pod. What replaces it has another name.
fn has_generated_name(name: &[u8]) -> bool {
    static GENERATED: Lazy<Regex> = Lazy::new(|| {
        let letter = "[bcdfghjklmnpqrstvwxz2456789]";
        pattern(&format!(
            "-(?:[0-9a-f]{{32}}|{letter}{{6,10}}-{letter}{{5}})$"
        ))
    });
    GENERATED.is_match(name)
}

/// Whether another instance has taken the place of the one that had this `run`, and then `silence`.
pub(super) fn is_replaced(name: &[u8], run: &Run, silence: Micros) -> bool {
    let is_for_good = run.death().is_none() || silence >= LONGEST_BACK_OFF;
    run.is_over() && is_for_good && has_generated_name(name)
}

/// The same for a pod whose log is on this node. One that has died is down for as long as kubelet keeps its log.
pub(super) fn is_replaced_pod(name: &[u8], run: &Run) -> bool {
    run.was_stopped() && run.kill.is_none() && has_generated_name(name)
}
