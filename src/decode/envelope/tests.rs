use super::{Context, Found, Layer, TABLE};
use crate::bytes::Text;

const RECORD: &str = "I0102 15:04:05.000000       1 a.go:1] text";

/// The instance that the outermost envelope of `line` names.
fn instance(line: &str) -> Option<String> {
    let layer = Layer {
        text: line.as_bytes(),
        untrimmed: line.as_bytes(),
        origin: Default::default(),
    };
    let mut context = Context {
        format: &mut Default::default(),
        timestamps: &mut Default::default(),
        open_depth: None,
        is_known_message: |_| false,
    };
    for recognise in TABLE {
        if let Some(Found::Envelope(wrapped)) = recognise(&layer, &mut context, &mut Vec::new()) {
            assert_eq!(wrapped.text, RECORD.as_bytes());
            return wrapped.instance.map(|name| name.lossy().into_owned());
        }
    }
    panic!("no envelope in {line}");
}

#[test]
fn an_envelope_names_the_instance_if_it_knows_it() {
    for line in [
        "[pod/cp1/kube-apiserver] RECORD",
        "Jan  2 15:04:05 cp1 kube-apiserver[7]: RECORD",
        "2026-01-02T15:04:05+0000 cp1 kube-apiserver[7]: RECORD",
        r#"{"_HOSTNAME":"cp1","MESSAGE":"RECORD"}"#,
        r#"{"logStreamName":"cp1","message":"RECORD"}"#,
        r#"{"properties":{"log":"RECORD","pod":"cp1"}}"#,
        r#"{"textPayload":"RECORD","resource":{"labels":{"component_location":"cp1"}}}"#,
    ] {
        let line = line.replace("RECORD", RECORD);
        assert_eq!(instance(&line).as_deref(), Some("cp1"), "{line}");
    }
    for line in [
        "2026-01-02T15:04:05Z stderr F RECORD",
        "Jan  2 15:04:05 kube-apiserver[7]: RECORD",
    ] {
        assert_eq!(instance(&line.replace("RECORD", RECORD)), None, "{line}");
    }
}
