use super::outline::Outline;
use super::{faults, tree};

const KUBEADM: &str = include_str!("../../../tests/manifests/kubeadm-1.34.yaml");
const RKE2: &str = include_str!("../../../tests/manifests/rke2.yaml");
const OPENSHIFT: &str = include_str!("../../../tests/manifests/openshift.json");

/// The lines of kubeadm's manifest at which these lists begin.
const FLAGS: usize = 15;
const MOUNTS: usize = 86;
const VOLUMES: usize = 107;

fn with(line: usize, text: &str) -> String {
    let mut lines = Vec::from_iter(KUBEADM.lines());
    lines.insert(line - 1, text);
    lines.join("\n")
}

fn found(manifest: impl AsRef<[u8]>) -> String {
    match tree::parse(manifest.as_ref()) {
        Ok(pod) => Vec::from_iter(faults::all_in(&pod).into_iter().map(|it| it.1)).join("; "),
        Err(tree::NotParsed::Broken { language, line }) => format!("{language} {line}"),
        Err(tree::NotParsed::TooComplex) => "too complex".to_owned(),
    }
}

fn changes(before: &str, after: &str) -> String {
    let outline = |text: &str| Outline::of(&tree::parse(text.as_bytes()).ok().unwrap()).unwrap();
    outline(after).changes_since(&outline(before)).join(", ")
}

#[test]
fn what_kubelet_accepts_has_no_fault() {
    let json: serde_json::Value = serde_json::from_str(OPENSHIFT).unwrap();
    let utf16 = format!("\u{feff}{KUBEADM}");
    let utf16 = Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(found(utf16), "");
    for manifest in [
        KUBEADM.to_owned(),
        RKE2.to_owned(),
        OPENSHIFT.to_owned(),
        format!("\u{feff}{OPENSHIFT}"),
        format!("{json:#}").replace("  ", "\t"),
        format!("\u{feff}{}", KUBEADM.replace('\n', "\r\n")),
        format!("# a comment\n---\n{KUBEADM}---\nkind: [another document\n"),
        format!("kind: Overridden\n{KUBEADM}"),
        with(
            MOUNTS,
            "    - &a {name: ca-certs, mountPath: /a}\n    - {<<: *a, mountPath: /b}",
        ),
        with(FLAGS, "    - --client-ca-file=/overridden/below"),
        with(
            FLAGS,
            "    - --log-file=/out\n    - --debug-socket-path=/run/s",
        ),
        with(
            FLAGS,
            "    - --oidc-ca-file=/etc/pki/tls/certs/ca-bundle.crt",
        ),
        with(
            FLAGS,
            "    - --oidc-ca-file=/$(DIR)/ca\n    - --token-auth-file=",
        ),
        with(
            FLAGS,
            "    - --oidc-ca-file=ca.crt\n    - --token-auth-file=/dev/null",
        ),
    ] {
        assert_eq!(found(&manifest), "", "{manifest}");
    }
}

#[test]
fn each_fault_is_named_with_its_line() {
    let unmounted = "the file of --oidc-ca-file on line 15 lies under no mount";
    let secret = "refers to a Secret, which a static pod cannot use";
    #[rustfmt::skip]
    let cases = [
        (with(FLAGS, "   - --indented-too-little"), "YAML 15"),
        (format!("\u{feff}{}", with(FLAGS, "   - --a").replace('\n', "\r\n")), "YAML 15"),
        (with(FLAGS, "\t- --tab"), "YAML 15"),
        (with(FLAGS, "    - *"), "YAML 15"),
        (with(FLAGS, "    - *unknown"), "YAML 15"),
        ("{\n\"kind\": \"Pod\",\n}".to_owned(), "JSON 3"),
        ("# nothing\n".to_owned(), "it is empty"),
        ("words".to_owned(), "it has no apiVersion; it has no kind; it has no list spec.containers"),
        (KUBEADM.replace("apiVersion: v1", "apiVersion: apps/v1"), "apiVersion on line 1 is not v1"),
        (KUBEADM.replace("kind: Pod", "kind: pod"), "kind on line 2 is not Pod"),
        (with(FLAGS, "    - --v: 2"), "the argument on line 15 is not a string"),
        (with(FLAGS, "    - --v\n    - 2"), "the argument on line 16 is not a string"),
        (with(MOUNTS, "    - {name: a, mountPath: /a}"), "mount a on line 86 has no volume"),
        (with(MOUNTS, "    - {name: /a, mountPath: /a}"), "mount with no valid name on line 86 has no volume"),
        (with(MOUNTS, "    - {name: ca-certs, mountpath: /a}"), "mount ca-certs on line 86 has no mountPath"),
        (with(MOUNTS, "    - {name: ca-certs, mountPath: /etc/ssl/certs}"), "mount ca-certs on line 92 repeats a mountPath"),
        (with(VOLUMES, "  - {name: audit-log}"), "volume audit-log on line 108 is defined twice"),
        (with(VOLUMES, "  - name: a\n    secret:\n      secretName: b"), &format!("line 108 {secret}")),
        (with(47, "    env: [{name: A, valueFrom: {secretKeyRef: {name: b}}}]"), &format!("line 47 {secret}")),
        (with(47, "    envFrom: [{configMapRef: {name: b}}]"), "line 47 refers to a ConfigMap, which a static pod cannot use"),
        (with(FLAGS, "    - --oidc-ca-file=/etc/kubernetes/pki-old/ca.crt"), unmounted),
        (with(FLAGS, "    - --oidc-ca-file\n    - /etc/kubernetes/ca.crt"), unmounted),
    ];
    for (manifest, expected) in cases {
        assert_eq!(found(&manifest), expected, "{manifest}");
    }
    assert_eq!(found(b"a: b\n# \xe9\n"), "UTF-8 2");
}

#[test]
fn what_would_take_much_memory_or_stack_is_not_checked() {
    let long = format!("a: &a {}\nb: [{}]", "x".repeat(200_000), "*a,".repeat(90));
    let level = |n: usize| format!("a{}: &a{0} [{}]\n", n + 1, format!("*a{n},").repeat(9));
    let nested = format!("a0: &a0 x\n{}", String::from_iter((0..9).map(level)));
    for manifest in [long, nested, "- ".repeat(100_000)] {
        assert_eq!(found(manifest), "too complex");
    }
    assert_ne!(found("[".repeat(100_000)), "");
}

#[test]
fn an_edit_is_told_by_the_names_of_what_it_changed() {
    #[rustfmt::skip]
    let cases = [
        (with(FLAGS, "    # a comment").replace('\n', "\r\n"), ""),
        (with(FLAGS, "    - --secure-port=6443").replace("\n    - --secure-port=6443\n    - --service", "\n    - --service"), ""),
        (with(FLAGS, "    - --v=2"), "added flag --v on line 15"),
        (with(FLAGS, "    - -v\n    - '2'"), "added flag -v on line 15"),
        (with(FLAGS, "    - --password hunter2"), "added flag --password on line 15"),
        (with(FLAGS, "    - --password\n    - -hunter2"), "added flag --password on line 15"),
        (with(FLAGS, "    - hunter2"), "changed field command on line 15"),
        (KUBEADM.replace("port=6443", "port=443"), "changed flag --secure-port on line 39"),
        (KUBEADM.replace("    - --allow-privileged=true\n", "").replace("v1.34.3", "v2"), "removed flag --allow-privileged, changed field image on line 45"),
        (with(73, "      limits: {memory: 64Mi}"), "changed field resources on line 72"),
        (KUBEADM.replace("type: File", "type: Socket"), "changed volume audit-policy on line 111"),
        (with(MOUNTS, "    - {name: ca-certs, mountPath: /a}"), "changed mount ca-certs on line 92"),
        (KUBEADM.replace("  hostNetwork: true\n", ""), "removed field spec.hostNetwork"),
    ];
    for (manifest, expected) in cases {
        assert_eq!(changes(KUBEADM, &manifest), expected, "{manifest}");
    }
    let script = OPENSHIFT.replace("-v=2", "--password='a --hunter2'");
    assert_eq!(
        changes(OPENSHIFT, &script),
        "changed field command on line 1"
    );
}

#[test]
fn no_damage_causes_a_panic() {
    let mut rng = fastrand::Rng::with_seed(0);
    for round in 0..600 {
        let mut bytes = [KUBEADM, RKE2, OPENSHIFT][round % 3].as_bytes().to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..bytes.len());
            bytes[at] = *rng.choice(b" \t\r\n\0-:#&*!|>'\"[]{}?%\xc3").unwrap();
        }
        if let Ok(pod) = tree::parse(&bytes) {
            _ = (faults::all_in(&pod), Outline::of(&pod));
        }
    }
}
