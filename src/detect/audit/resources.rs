//! Tells a real resource from a word that a client has put in a URL.
//!
//! The apiserver audits whatever the URL names, before it knows whether there is such a resource.

use std::collections::BTreeSet;

/// Beyond these, a resource is named only by the requests that show it to exist.
const MOST_LEARNT: usize = 500;
const LONGEST_NAME: usize = 63;

/// Sorted.
#[rustfmt::skip]
const BUILT_IN: &[&str] = &[
    "apiservices", "bindings", "certificatesigningrequests", "clusterrolebindings", "clusterroles",
    "clustertrustbundles", "componentstatuses", "configmaps", "controllerrevisions", "cronjobs",
    "csidrivers", "csinodes", "csistoragecapacities", "customresourcedefinitions", "daemonsets",
    "deployments", "deviceclasses", "endpoints", "endpointslices", "events", "flowschemas",
    "horizontalpodautoscalers", "ingressclasses", "ingresses", "ipaddresses", "jobs",
    "leasecandidates", "leases", "limitranges", "localsubjectaccessreviews",
    "mutatingadmissionpolicies", "mutatingadmissionpolicybindings", "mutatingwebhookconfigurations",
    "namespaces", "networkpolicies", "nodes", "persistentvolumeclaims", "persistentvolumes",
    "poddisruptionbudgets", "pods", "podsecuritypolicies", "podtemplates", "priorityclasses",
    "prioritylevelconfigurations", "replicasets", "replicationcontrollers", "resourceclaims",
    "resourceclaimtemplates", "resourcequotas", "resourceslices", "rolebindings", "roles",
    "runtimeclasses", "secrets", "selfsubjectaccessreviews", "selfsubjectreviews",
    "selfsubjectrulesreviews", "serviceaccounts", "servicecidrs", "services", "statefulsets",
    "storageclasses", "subjectaccessreviews", "tokenreviews", "validatingadmissionpolicies",
    "validatingadmissionpolicybindings", "validatingwebhookconfigurations", "volumeattachments",
    "volumeattributesclasses",
];

/// The resources beyond Kubernetes's own that the log has shown to exist.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Resources(pub BTreeSet<String>);

impl Resources {
    pub(crate) fn limit_to(&mut self, most: usize) {
        while self.0.len() > most {
            self.0.pop_last();
        }
    }

    /// The label for `resource`. If the request `has_reached` it, later ones that are refused keep its name too.
    pub(super) fn name<'a>(&mut self, resource: &'a [u8], has_reached: bool) -> &'a [u8] {
        const OTHER: &[u8] = b"other";
        let Ok(name) = str::from_utf8(resource) else {
            return OTHER;
        };
        if name.is_empty() || BUILT_IN.binary_search(&name).is_ok() || self.0.contains(name) {
            return resource;
        }
        if has_reached && self.0.len() < MOST_LEARNT && name.len() <= LONGEST_NAME {
            self.0.insert(name.to_owned());
        }
        if has_reached { resource } else { OTHER }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_built_in_resources_can_be_searched() {
        assert!(super::BUILT_IN.is_sorted());
    }
}
