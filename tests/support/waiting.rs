//! Waits for a condition, so that no test depends on how fast the machine is.

use std::fmt::Debug;
use std::time::{Duration, Instant};

/// Long enough for a loaded machine. A test that passes never waits it out.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);

/// Tries until `attempt` succeeds, and fails with its last complaint if it never does.
#[track_caller]
pub fn eventually<T>(attempt: impl FnMut() -> Result<T, String>) -> T {
    // A panic in a closure would name this line, and not the test's.
    match poll(Duration::from_millis(20), attempt) {
        Ok(value) => value,
        Err(complaint) => panic!("{complaint}"),
    }
}

/// As [`eventually`], with longer pauses, for an attempt that runs a program or asks a real server.
#[track_caller]
pub fn wait_for<T>(what: &str, attempt: impl FnMut() -> Result<T, String>) -> T {
    match poll(Duration::from_millis(200), attempt) {
        Ok(value) => value,
        Err(complaint) => panic!("gave up waiting for {what}: {complaint}"),
    }
}

/// The first success, or the last complaint once patience has run out.
pub fn poll<T>(
    pause: Duration,
    mut attempt: impl FnMut() -> Result<T, String>,
) -> Result<T, String> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Err(_) if Instant::now() <= deadline => std::thread::sleep(pause),
            outcome => return outcome,
        }
    }
}

/// `assert_eq!` in the form that [`eventually`] and [`wait_for`] take.
pub fn same<T: PartialEq + Debug>(found: T, expected: T) -> Result<(), String> {
    if found == expected {
        return Ok(());
    }
    Err(format!("found {found:#?}, expected {expected:#?}"))
}
