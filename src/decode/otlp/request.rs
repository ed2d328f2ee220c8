//! Walks a request from its resources to their records.

use super::attributes::{Fact, Facts, Place};
use super::line::{LastName, Reading, Times, interpret};
use super::wire::{Fault, Field, Message};
use crate::bytes::Text;
use crate::decode::syntax::json;
use crate::decode::syntax::stamp::any_instant;

const RESOURCE_LOGS: Field = (1, "resourceLogs");
const RESOURCE: Field = (1, "resource");
const RESOURCE_ATTRIBUTES: Field = (1, "attributes");
const SCOPE_LOGS: Field = (2, "scopeLogs");
const RECORDS: Field = (2, "logRecords");
const TIME: Field = (1, "timeUnixNano");
const SEVERITY: Field = (3, "severityText");
const BODY: Field = (5, "body");
const ATTRIBUTES: Field = (6, "attributes");
const OBSERVED_TIME: Field = (11, "observedTimeUnixNano");

/// It returns false to stop the walk.
type Visit<'v> = dyn FnMut(Reading) -> bool + 'v;

/// Gives `visit` what each record of an `ExportLogsServiceRequest` holds.
pub(crate) fn read(request: Message, visit: &mut Visit) -> Result<(), Fault> {
    let last_name = &mut LastName::default();
    request.each(&[RESOURCE_LOGS], |logs| {
        let (logs, mut resource) = (logs.message()?, Facts::default());
        // The resource may come after its records.
        logs.each(&[RESOURCE], |part| {
            part.message()?.each(&[RESOURCE_ATTRIBUTES], |pair| {
                resource.learn_pair(pair.message()?, Place::default())
            })
        })?;
        logs.each(&[SCOPE_LOGS], |scope| {
            scope.message()?.each(&[RECORDS], |record| {
                read_record(record.message()?, &resource, last_name, visit)
            })
        })
    })
}

fn read_record(
    record: Message,
    resource: &Facts,
    last_name: &mut LastName,
    visit: &mut Visit,
) -> Result<(), Fault> {
    let (mut body, mut attributes) = (Facts::default(), Facts::default());
    let mut times = Times::default();
    record.each(&[TIME, SEVERITY, BODY, ATTRIBUTES, OBSERVED_TIME], |part| {
        match part.field {
            TIME => times.logged = part.number()?,
            OBSERVED_TIME => times.observed = part.number()?,
            SEVERITY => attributes.set(Fact::Severity, part.text()?, Place::default()),
            BODY => body.learn(Fact::Text, part.message()?, Place::default())?,
            _ => attributes.learn_pair(part.message()?, Place::default())?,
        }
        Ok(())
    })?;
    let mut give = |own: &Facts, times| {
        let wants_more = interpret(&[own, &attributes, resource], times, last_name, visit);
        wants_more.then_some(()).ok_or(Fault::Stopped)
    };
    // With the format `raw`, the Event Hubs receiver hands on Azure's whole payload.
    let text = body.get(Fact::Text).filter(|text| text.begins("{"));
    match text.and_then(|text| json::field(text, "records")) {
        None => give(&body, times),
        Some(records) => json::items(records.raw).try_for_each(|record| {
            let mut facts = Facts::default();
            facts.learn_json(record.raw, Place::default());
            let micros = facts.get(Fact::Time).and_then(any_instant);
            let logged = micros.and_then(|micros| u64::try_from(micros).ok()?.checked_mul(1000));
            let logged = logged.unwrap_or(times.logged);
            give(&facts, Times { logged, ..times })
        }),
    }
}
