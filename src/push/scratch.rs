//! Room for what is made of one body, which serves the next body too.

/// An allocator maps so much afresh. So it takes memory only as it is filled, is never copied to grow, and
/// goes back to the system whichever thread had it.
const CAPACITY: usize = 32 << 20;
/// Pages that are kept need not be faulted in again, which is a tenth of a request's cost.
const MOST_KEPT: usize = 2 << 20;

#[derive(Default)]
pub(crate) struct Scratch(Vec<u8>);

impl Scratch {
    /// Lends `work` an empty buffer.
    pub(crate) fn lend<T>(&mut self, work: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        self.0.clear();
        self.0.reserve_exact(CAPACITY);
        let outcome = work(&mut self.0);
        if self.0.len() > MOST_KEPT {
            self.0 = Vec::new();
        }
        outcome
    }
}
