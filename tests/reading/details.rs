//! The detail of a death names what was at fault, and never holds a value or a password.

use crate::replay::replay;

const START: &str = "I0302 10:00:00.000000       1 server.go:150] Version: v1.34.3\n";

/// Last words and their detail. Apart from the last group, kube-apiserver 1.22 or 1.34 said these.
#[rustfmt::skip]
const DETAILS: &[(&str, &str)] = &[
    ("unknown flag: --authorisation-mode", "unknown flag --authorisation-mode"),
    ("unknown flag: --token secret", "unknown flag --token"),
    ("unknown shorthand flag: 'p' in -psecret", "unknown flag -p"),
    ("flag needs an argument: --v", "no value for --v"),
    ("flag needs an argument: 'v' in -v", "no value for -v"),
    ("bad flag syntax: ---token=secret", "malformed flag ---token"),
    (r#"invalid argument "secret" for "--secure-port" flag: parsing "secret": invalid syntax"#, "bad value for --secure-port"),
    (r#"invalid argument "a\" for \"--secret" for "-v, --v" flag: invalid syntax"#, "bad value for --v"),
    (r#""kube-apiserver" does not take any arguments, got ["open /secret: x"]"#, "an argument is not a flag"),
    ("--secure-port 99999 must be between 1 and 65535, inclusive", "bad setting --secure-port"),
    (r#"authorization-mode "secret" is not a valid mode"#, "bad setting --authorization-mode"),
    ("[runtime-config invalid key secret, --storage-backend invalid]", "bad setting --runtime-config"),
    ("service-cluster-ip-range[0] is not a valid cidr", "bad setting --service-cluster-ip-range"),
    (r#"service-account-issuer "https://u:secret@a b" contained a ':' but was not a valid URL"#, "bad setting --service-account-issuer"),
    ("unrecognized feature gate: secret", "bad setting --feature-gates"),
    ("Cipher suite secret not supported or doesn't exist", "bad setting --tls-cipher-suites"),
    (r#"format: Invalid value: "secret": Unsupported log format"#, "bad setting --logging-format"),
    ("open /pki/ca.crt: no such file or directory", "missing file /pki/ca.crt"),
    ("open ca.crt: permission denied", "no access to file ca.crt"),
    ("read /pki: is a directory", "bad file /pki"),
    (r#"loading audit policy file: failed to read file path "/a": open /a: no such file or directory"#, "missing file /a"),
    ("loading audit policy file: failed decoding: yaml: line 1: secret: from file /audit.yaml", "bad file /audit.yaml"),
    (r#"error loading CA bundle for "client-ca-bundle::/pki/ca.crt": data does not contain any certificates"#, "bad file /pki/ca.crt"),
    (r#"failed to load authentication configuration from file "/authn.yaml": yaml: secret"#, "bad file /authn.yaml"),
    ("failed to read egress selector config: yaml: line 1: secret", "bad egress selector file"),
    ("tls: private key does not match public key", "key does not match its certificate"),
    ("failed to create listener: listen tcp [::]:6443: bind: address already in use", "address [::]:6443 is in use"),
    ("failed to create listener: listen tcp 192.0.2.9:6443: bind: cannot assign requested address", "cannot listen on 192.0.2.9:6443"),
    (r#"PostStartHook "rbac/bootstrap-roles" failed: secret"#, "hook rbac/bootstrap-roles failed"),

    ("error creating storage factory: dial tcp etcd-0:2379: i/o timeout", "cannot reach etcd at etcd-0:2379"),
    ("storage backend: config (&{etcd3 [https://secret:1234@[2001:db8::1]:2379] }), err (EOF)", "cannot reach etcd at [2001:db8::1]:2379"),
    ("storage backend: config (&{etcd3 [https://secret:1234/,(x@etcd.example:2379]})", "cannot reach etcd at etcd.example:2379"),
    ("error creating storage factory: context deadline exceeded", "cannot reach etcd"),
    ("open https://u:secret@pki.example/ca.crt: no such file or directory", ""),
    ("open u.secret@pki.example: no such file or directory", ""),
    ("open secret/LS0tLS1CRUdJTg: no such file or directory", ""),
    ("open /secret+LS0tLS1CRUdJTg==: no such file or directory", ""),
    ("unknown flag: --\u{7}secret", ""),
    ("a secret went wrong", ""),
];

/// The labels of the only `last_fatal_info` series, after its reason.
#[track_caller]
fn labels(log: &str) -> String {
    let metrics = replay(log);
    assert_eq!(metrics.values("last_fatal_info"), [1.0], "{log}");
    let mut names = metrics.samples.keys();
    let series = names.find(|name| name.contains("last_fatal_info")).unwrap();
    let after_reason = series.split_once("reason=\"").unwrap().1;
    after_reason.split_once('"').unwrap().1.to_owned()
}

#[test]
fn each_kind_of_last_words_gives_its_detail_however_it_is_logged() {
    for (words, detail) in DETAILS {
        assert!(!detail.contains("secret"));
        let expected = match *detail {
            "" => "}".to_owned(),
            _ => format!(",detail=\"{detail}\"}}"),
        };
        let quoted = serde_json::to_string(words).unwrap();
        for death in [
            format!("Error: {words}"),
            format!(r#"E0302 10:00:01.000000       1 run.go:72] "command failed" err={quoted}"#),
            format!(
                r#"{{"ts":1740909601000,"caller":"cli/run.go:72","msg":"command failed","err":{quoted}}}"#
            ),
        ] {
            assert_eq!(labels(&format!("{START}{death}\n")), expected, "{death}");
        }
    }
}

#[test]
fn a_name_that_is_too_long_is_left_out() {
    let flag = "x".repeat(5000);
    assert_eq!(labels(&format!("Error: unknown flag: --{flag}\n")), "}");
}

/// Otherwise each round of a crash loop could page again.
#[test]
fn the_etcd_member_that_is_named_does_not_depend_on_the_order_of_the_dials() {
    let dial = |host| {
        format!(
            "W0302 10:00:01.000000       1 logging.go:55] [core] grpc: addrConn.createTransport failed to connect to \
             {{Addr: \"{host}:2379\", }}. Err: connection refused\n"
        )
    };
    let death = "F0302 10:00:20.000000       1 instance.go:232] Error creating leases: context deadline exceeded\n";
    for hosts in [["192.0.2.1", "192.0.2.2"], ["192.0.2.2", "192.0.2.1"]] {
        assert_eq!(
            labels(&[START, &hosts.map(dial).concat(), death].concat()),
            ",detail=\"cannot reach etcd at 192.0.2.1:2379\"}"
        );
    }
}
