//! OTLP log requests, as JSON and as protobuf. The benchmark uses it too.

use serde_json::{Value, json};

/// An `AnyValue`.
pub fn any(value: &Value) -> Value {
    match value {
        Value::Object(_) => json!({"kvlistValue": {"values": pairs(value)}}),
        Value::Array(items) => {
            json!({"arrayValue": {"values": Vec::from_iter(items.iter().map(any))}})
        }
        Value::Number(number) => json!({"intValue": number.to_string()}),
        _ => json!({"stringValue": value}),
    }
}

/// The `KeyValue`s of a plain object.
pub fn pairs(object: &Value) -> Value {
    let pair = |(key, value)| json!({"key": key, "value": any(value)});
    object.as_object().unwrap().iter().map(pair).collect()
}

/// A record with a time in microseconds, and a plain body and attributes.
pub fn record(micros: i64, body: impl Into<Value>, attributes: Value) -> Value {
    json!({
        "timeUnixNano": (micros * 1000).to_string(),
        "body": any(&body.into()),
        "attributes": pairs(&attributes),
    })
}

/// A request with the records of each resource, which is given by its plain attributes.
pub fn request(resources: impl IntoIterator<Item = (Value, Vec<Value>)>) -> Value {
    let logs = |(resource, records): (Value, Vec<Value>)| json!({"resource": {"attributes": pairs(&resource)}, "scopeLogs": [{"logRecords": records}]});
    json!({"resourceLogs": Vec::from_iter(resources.into_iter().map(logs))})
}

/// The resource of the apiserver's container in a pod.
pub fn pod(name: &str) -> Value {
    json!({"k8s.namespace.name": "kube-system", "k8s.pod.name": name, "k8s.container.name": "kube-apiserver"})
}

/// The resource of an EKS instance's stream, as the Collector gives it for a subscription.
pub fn subscribed_stream(name: &str) -> Value {
    json!({"aws.log.stream.names": name})
}

pub fn protobuf(request: &Value) -> Vec<u8> {
    message(request, "")
}

fn message(object: &Value, parent: &str) -> Vec<u8> {
    let mut out = Vec::new();
    for (key, value) in object.as_object().unwrap() {
        let number: u64 = match key.as_str() {
            "attributes" if parent == "logRecords" => 6,
            "resourceLogs" | "resource" | "attributes" | "timeUnixNano" => 1,
            "key" | "stringValue" | "values" => 1,
            "scopeLogs" | "logRecords" | "value" => 2,
            "severityText" | "intValue" => 3,
            "body" | "arrayValue" => 5,
            "kvlistValue" => 6,
            "observedTimeUnixNano" => 11,
            _ => panic!("no number for {key}"),
        };
        for item in value
            .as_array()
            .map_or(std::slice::from_ref(value), |items| items)
        {
            let integer = || item.as_str().unwrap().parse::<u64>().unwrap();
            let (wire_type, content) = match item {
                _ if key.ends_with("UnixNano") => (1, integer().to_le_bytes().to_vec()),
                _ if key == "intValue" => (0, varint(integer())),
                Value::String(text) => (2, with_length(text.as_bytes())),
                _ => (2, with_length(&message(item, key))),
            };
            out.extend(varint(number << 3 | wire_type));
            out.extend(content);
        }
    }
    out
}

pub fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&varint(bytes.len() as u64), bytes].concat()
}

fn varint(number: u64) -> Vec<u8> {
    match number {
        ..0x80 => vec![number as u8],
        _ => [vec![number as u8 | 0x80], varint(number >> 7)].concat(),
    }
}
