//! Keeps the lines of several apiservers in one log apart.
//!
//! A decoder reads the first instance that shows a record. It sets the lines of the others aside as
//! they stood in the log, so that each can be given to a decoder of its own.

use indexmap::IndexMap;

/// The longest namespace and pod that Kubernetes allows, with a slash between.
pub(super) const LONGEST_NAME: usize = 63 + 1 + 253;

/// Whole lines, by the instance that wrote them.
pub(crate) type SetAside = IndexMap<Vec<u8>, Vec<u8>>;

/// What is known of whose the line in hand is.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Owner {
    /// No envelope of it may name one, because it comes from one container's own log.
    #[default]
    Own,
    /// No envelope has named one so far.
    Unnamed,
    /// Its record would make the named instance ours.
    Candidate,
    Another,
}

#[derive(Default)]
pub(super) struct Instances {
    /// False for a log that is known to be one apiserver's, whatever its envelopes say.
    pub may_be_several: bool,
    pub own: Option<Vec<u8>>,
    /// How many lines have named it.
    pub own_lines: u64,
    pub owner: Owner,
    /// The name that the line in hand gives.
    named: Vec<u8>,
    pub set_aside: SetAside,
}

impl Instances {
    pub(super) fn begin_line(&mut self) {
        if self.may_be_several {
            self.owner = Owner::Unnamed;
        }
    }

    /// An envelope says that `name` wrote the line. The outermost one that does so decides.
    pub(super) fn hear(&mut self, name: &[u8]) {
        let name = &name[..name.len().min(LONGEST_NAME)];
        if self.owner != Owner::Unnamed || name.is_empty() {
            return;
        }
        self.owner = match &self.own {
            Some(own) if own == name => {
                self.own_lines += 1;
                Owner::Own
            }
            Some(_) => Owner::Another,
            None => Owner::Candidate,
        };
        name.clone_into(&mut self.named);
    }

    #[inline(always)]
    pub(super) fn saw_record(&mut self) {
        if self.owner == Owner::Candidate {
            (self.own, self.owner) = (Some(self.named.clone()), Owner::Own);
        }
    }

    pub(super) fn end_line(&mut self, line: &[u8]) {
        if std::mem::take(&mut self.owner) == Owner::Another {
            let known = self.set_aside.get_index_of(&self.named);
            let at = known
                .unwrap_or_else(|| (self.set_aside.insert_full(self.named.clone(), Vec::new())).0);
            self.set_aside[at].extend_from_slice(line);
            self.set_aside[at].push(b'\n');
        }
    }
}
