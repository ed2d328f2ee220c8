//! The edits of the static pod's manifest, and what was found wrong with it.

use crate::bytes::printable;
use crate::labels::LabelValue;
use crate::state::scalars::{Time, word};
use crate::state::schema;
use crate::witness::{Edit, Finding, ManifestFault, ManifestHistory, Outline};

impl From<ManifestHistory> for schema::Manifest {
    fn from(history: ManifestHistory) -> Self {
        let edits = history.edits.into_iter().map(|edit| schema::ManifestEdit {
            at: Time(edit.at),
            words: edit.words,
            is_suspect: edit.is_suspect,
        });
        let findings = (history.findings.into_iter()).map(|finding| schema::ManifestFinding {
            at: Time(finding.at),
            ended: finding.ended.map(Time),
            reason: finding.reason.as_str().to_owned(),
            words: finding.words,
        });
        Self {
            path: history.path,
            has_existed: history.has_existed,
            outline: (history.outline)
                .map(|(it, written)| (it.names().cloned().collect(), written)),
            edits: edits.collect(),
            findings: findings.collect(),
        }
    }
}

impl From<schema::Manifest> for ManifestHistory {
    fn from(saved: schema::Manifest) -> Self {
        let edits = saved.edits.into_iter().map(|edit| Edit {
            at: edit.at.get(),
            words: printable(&edit.words),
            is_suspect: edit.is_suspect,
        });
        let findings = saved.findings.into_iter().map(|finding| Finding {
            at: finding.at.get(),
            ended: finding.ended.map(Time::get),
            reason: word(&finding.reason).unwrap_or(ManifestFault::Other),
            words: printable(&finding.words),
        });
        let outline =
            |names: Vec<String>| Outline::from_names(names.iter().map(|it| printable(it)));
        Self {
            path: printable(&saved.path),
            has_existed: saved.has_existed,
            outline: (saved.outline).map(|(names, written)| (outline(names), written)),
            edits: edits.collect(),
            findings: findings.collect(),
            obstacle: None,
        }
    }
}
