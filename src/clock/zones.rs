//! The offsets from UTC that some place has.

use crate::time::{HOUR, MINUTE, Micros, SECOND};

/// How long after its header's time a line may reach its file. klog flushes every five seconds.
const LATEST_WRITE: Micros = 10 * SECOND;
/// How long before it, by a file system's coarse clock.
const EARLIEST_WRITE: Micros = 2 * SECOND;
pub(super) const EASTERNMOST: Micros = 14 * HOUR;

pub(super) fn all() -> impl Iterator<Item = Micros> {
    const UNEVEN: [Micros; 13] = [
        -570, -210, -150, 210, 270, 330, 345, 390, 525, 570, 630, 765, 825,
    ];
    let even = (-11..=14).map(|hours| hours * HOUR);
    even.chain(UNEVEN.map(|minutes| minutes * MINUTE))
}

/// The westernmost zone in which a line was not logged after it was written, if its clock was `ahead` of UTC then.
/// Also whether it was logged at that very moment.
pub(super) fn fitting(ahead: Micros) -> Option<(Micros, bool)> {
    let zone = all().filter(|zone| zone + EARLIEST_WRITE >= ahead).min()?;
    Some((zone, zone - ahead <= LATEST_WRITE))
}
