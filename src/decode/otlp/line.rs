//! Decides from a record's attributes whose line it is.

use super::attributes::{Fact, Facts};
use crate::bytes::{Text, printable};
use crate::decode::component::Component;
use crate::decode::instances::LONGEST_NAME;
use crate::decode::record::audit;
use crate::input::is_hosted;
use crate::labels::label_enum;

/// A time before 2001 is no real one.
const EARLIEST_NANOS: u64 = 1_000_000_000_000_000_000;
/// Far above any real file name, severity or pid.
const LONGEST_FACT: usize = 200;
/// After escaping, which can make a text six times as long. This is twice the default limit, so a cut is still counted.
const LONGEST_TEXT: usize = 2 << 20;

label_enum! {
    /// Who runs a pushed apiserver, which decides what its user can do about a fault.
    Provider { Other = "other", Eks = "eks", Gke = "gke", Aks = "aks" }
}

/// In nanoseconds. Zero stands for none.
#[derive(Clone, Copy, Default)]
pub(super) struct Times {
    pub logged: u64,
    pub observed: u64,
}

/// What one record holds.
#[derive(Clone, Copy)]
pub(crate) enum Reading<'a> {
    Line(&'a Line<'a>),
    OtherComponent,
    NoText,
    TooLarge,
}

pub(crate) struct Line<'a> {
    /// Or GKE's cluster. Empty if the sender names none.
    pub namespace: &'a [u8],
    pub instance: &'a [u8],
    pub provider: Provider,
    /// Empty if the sender names none.
    cluster: &'a [u8],
    pub is_audit_event: bool,
    /// In nanoseconds. Without a time of its own, it has that at which it was `observed`.
    pub time: Option<u64>,
    pub observed: u64,
    pub id: Option<&'a [u8]>,
    pub text: &'a [u8],
    /// A cloud has taken its klog header apart into attributes.
    pub has_header: bool,
    /// The other keys of its entry.
    details: [(&'static str, Option<&'a [u8]>); 5],
}

/// A request's records mostly share one name, and telling its component costs more than reading a record.
#[derive(Default)]
pub(super) struct LastName(Option<(Vec<u8>, Component)>);

impl LastName {
    fn component(&mut self, name: &[u8]) -> Component {
        self.0.take_if(|(last, _)| last != name);
        self.0
            .get_or_insert_with(|| (name.to_vec(), Component::of_tag(name)))
            .1
    }
}

/// Gives `visit` what a record holds. Of the `sources`, the first that knows a fact is believed.
///
/// Many records may share a source, so only a bounded part of a fact is looked at. The `text` is the record's own.
pub(super) fn interpret(
    text: Option<&[u8]>,
    sources: &[&Facts; 3],
    times: Times,
    last_name: &mut LastName,
    visit: &mut dyn FnMut(Reading) -> bool,
) -> bool {
    let fact = |fact| sources.iter().find_map(|facts| facts.get(fact));
    let name = |of| fact(of).map(|name: &[u8]| &name[..name.len().min(LONGEST_NAME)]);
    let Some(text) = text.filter(|text| !text.trim_ascii().is_empty()) else {
        return visit(Reading::NoText);
    };
    let path = fact(Fact::Path).and_then(PodPath::parse);
    let from_path = |part: fn(PodPath) -> &[u8]| path.map(part);
    // A Collector in a pod may add that pod's name to what it takes from a cloud.
    let in_cloud = [
        (Fact::EksStream, Provider::Eks),
        (Fact::GkeLocation, Provider::Gke),
        (Fact::AksPod, Provider::Aks),
    ];
    let in_cloud = (in_cloud.into_iter()).find_map(|(of, provider)| Some((name(of)?, provider)));
    let (namespace, (instance, provider), container) = match in_cloud {
        Some(instance @ (_, Provider::Gke)) => (name(Fact::GkeCluster), instance, None),
        Some(instance) => (None, instance, None),
        None => {
            let pod = name(Fact::Pod).or(from_path(|path| path.pod));
            let namespace = name(Fact::Namespace).or(from_path(|path| path.namespace));
            let instance = pod.or(name(Fact::Host)).unwrap_or_default();
            let container = name(Fact::Container).or(from_path(|path| path.container));
            (pod.and(namespace), (instance, Provider::Other), container)
        }
    };
    let component = match (container, name(Fact::Program)) {
        (Some(container), _) => Component::of_container(container),
        (None, Some(program)) => last_name.component(program),
        // A host or a zone may have any name.
        _ if provider == Provider::Gke => Component::Apiserver,
        _ if namespace.is_none() && provider != Provider::Eks && name(Fact::Pod).is_none() => {
            Component::Apiserver
        }
        _ if provider == Provider::Aks => Component::Apiserver,
        _ if last_name.component(instance).is_neighbour() => Component::Other,
        _ => Component::Apiserver,
    };
    let is_audit_event = audit::is_event(text);
    if !(component.runs_apiserver()
        || is_audit_event && matches!(component, Component::Audit { .. }))
    {
        return visit(Reading::OtherComponent);
    }
    let renamed =
        audit::apiservers_stream(instance).filter(|_| is_audit_event && provider == Provider::Eks);
    let omits_reads = component == Component::Audit { omits_reads: true };
    // An SDK names the file of the program that called it, which need not be the apiserver's.
    let go_file = fact(Fact::GoFile).filter(|file| file.ends_with(b".go"));
    let of_header = |of| go_file.and(fact(of));
    let is_real = |time: &u64| *time >= EARLIEST_NANOS;
    let cluster = match provider {
        Provider::Eks => name(Fact::EksGroup).map(|group| {
            group
                .skip("/aws/eks/")
                .map_or(group, |rest| rest.until(b'/'))
        }),
        Provider::Aks => fact(Fact::AksResource).and_then(|id| {
            let end = &id[id.len().saturating_sub(LONGEST_NAME)..];
            end.rsplit(|&byte| byte == b'/').next()
        }),
        Provider::Gke => name(Fact::GkeCluster),
        Provider::Other => name(Fact::Cluster),
    };
    visit(Reading::Line(&Line {
        cluster: cluster.unwrap_or_default(),
        namespace: namespace.unwrap_or_default(),
        instance: renamed.as_deref().unwrap_or(instance),
        provider,
        is_audit_event,
        time: [times.logged, times.observed].into_iter().find(is_real),
        observed: times.observed,
        id: name(Fact::Id),
        text,
        has_header: go_file.is_some(),
        details: [
            ("sourceLocation.file", go_file),
            ("severity", of_header(Fact::Severity)),
            ("jsonPayload.pid", of_header(Fact::Pid)),
            ("stream", fact(Fact::Stream).filter(|it| *it == b"stdout")),
            ("category", name(Fact::Program).filter(|_| omits_reads)),
        ],
    }))
}

/// The start of `text` that has at most [`LONGEST_TEXT`] bytes in a JSON string.
fn within_limit(text: &[u8]) -> &[u8] {
    const LONGEST_ESCAPE: usize = r"\u0001".len();
    if text.len() <= LONGEST_TEXT / LONGEST_ESCAPE {
        return text;
    }
    let mut escaped = 0;
    let first_past_limit = text.iter().position(|byte| {
        escaped += match byte {
            b'"' | b'\\' | b'\n' | b'\t' => 2,
            ..b' ' => LONGEST_ESCAPE,
            _ => 1,
        };
        escaped > LONGEST_TEXT
    });
    &text[..first_past_limit.unwrap_or(text.len())]
}

/// `/var/log/pods/NAMESPACE_POD_UID/CONTAINER/0.log`.
#[derive(Clone, Copy)]
struct PodPath<'a> {
    namespace: &'a [u8],
    pod: &'a [u8],
    container: &'a [u8],
}

impl<'a> PodPath<'a> {
    fn parse(path: &'a [u8]) -> Option<Self> {
        let end = &path[path.len().saturating_sub(2 * LONGEST_NAME)..];
        let mut steps = end.rsplit(|&byte| byte == b'/').skip(1);
        let (container, pod) = (steps.next()?, steps.next()?);
        let (namespace, rest) = pod.cut("_")?;
        let (pod, _uid) = rest.cut("_")?;
        Some(Self {
            namespace,
            pod,
            container,
        })
    }
}

impl Line<'_> {
    /// One that has only a time, for a text that says the rest.
    pub(crate) fn at(time: Option<u64>) -> Self {
        Self {
            namespace: b"",
            instance: b"",
            provider: Provider::Other,
            cluster: b"",
            is_audit_event: false,
            time,
            observed: 0,
            id: None,
            text: b"",
            has_header: false,
            details: [("", None); 5],
        }
    }

    /// Its cluster, and the namespace of a hosted apiserver. Empty if the sender names neither.
    pub(crate) fn control_plane(&self) -> String {
        let (cluster, namespace) = (self.cluster.lossy(), self.namespace.lossy());
        let is_hosted = self.provider == Provider::Other && is_hosted(&namespace);
        let names = [&*cluster, if is_hosted { &namespace } else { "" }];
        printable(&Vec::from_iter(names.into_iter().filter(|name| !name.is_empty())).join("/"))
    }

    /// `NAMESPACE/POD` or `CLUSTER/LOCATION` where the sender gives both, else the instance's name.
    pub(crate) fn write_name(&self, out: &mut Vec<u8>) {
        if !self.namespace.is_empty() {
            out.extend_from_slice(self.namespace);
            out.push(b'/');
        }
        out.extend_from_slice(self.instance);
    }

    /// Appends it as one line with this `text`, in the form of a cloud's export.
    pub(crate) fn write_entry(&self, text: &[u8], names_instance: bool, out: &mut Vec<u8>) {
        let quote = |text: &[u8], out: &mut Vec<u8>| {
            _ = serde_json::to_writer(out, &encoding_rs::UTF_8.decode_without_bom_handling(text).0)
        };
        let add = |key: &str, text: &[u8], out: &mut Vec<u8>| {
            out.extend([",\"", key, "\":"].iter().flat_map(|part| part.bytes()));
            quote(text, out);
        };
        out.extend_from_slice(b"{\"otlp.body\":");
        quote(within_limit(text), out);
        if let Some(nanos) = self.time {
            out.extend_from_slice(b",\"time\":");
            out.extend_from_slice((nanos / 1000).to_string().as_bytes());
        }
        for (key, text) in self.details {
            if let Some(text) = text {
                add(key, &text[..text.len().min(LONGEST_FACT)], out);
            }
        }
        if names_instance {
            let mut name = Vec::new();
            self.write_name(&mut name);
            add("otlp.instance", &name, out);
        }
        out.extend_from_slice(b"}\n");
    }
}
