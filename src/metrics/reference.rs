//! Generates the tables of `docs/metrics.md`, and checks that the page has them.

use std::fmt::Write;

use super::catalog::Catalog;
use super::declaration::{Declaration, Kind, Label, PREFIX, Scope, Values};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/metrics.md");
const MARKER: &str = "<!-- Generated from src/metrics/built_in.rs and src/detect/signals/mod.rs by `UPDATE_GOLDEN=1 cargo test`. -->\n";

/// A list of more than two values is given once, with the first of `all` that has it.
fn describe(label: &Label, metric: &Declaration, all: &[Declaration]) -> String {
    let Values::Listed(values) = label.values else {
        return format!("`{}`", label.name);
    };
    let first = all.iter().find(|each| each.labels.contains(label)).unwrap();
    if first.name == metric.name || values.len() <= 2 {
        format!("`{}`: {}", label.name, values.join(", "))
    } else {
        format!("`{}`: see `{}`", label.name, &first.name[PREFIX.len()..])
    }
}

fn row(metric: &Declaration, all: &[Declaration]) -> String {
    let kind = metric.kind.as_str();
    // The page tells counters from gauges by their names.
    assert_eq!(
        metric.name.ends_with("_total"),
        kind == "counter",
        "{}",
        metric.name
    );
    let mark = match metric.kind {
        Kind::Histogram => " (histogram)",
        _ => "",
    };
    let labels = metric.labels.iter();
    let labels: Vec<_> = labels.map(|label| describe(label, metric, all)).collect();
    let help = metric.help.replace("__overflow__", "`__overflow__`");
    format!(
        "| `{}`{mark} | {} | {help} |",
        metric.name,
        labels.join("; ")
    )
}

#[test]
fn the_reference_page_lists_every_metric() {
    let catalog = Catalog::new(&[], &[], Vec::new());
    let all = catalog.declarations();
    let mut tables = String::new();
    for (title, scopes) in [
        ("What is wrong", Scope::Problems..=Scope::Problems),
        ("How the apiserver stands now", Scope::State..=Scope::State),
        ("What the apiserver logged", Scope::Log..=Scope::Log),
        ("What its etcd member logged", Scope::Etcd..=Scope::Etcd),
        ("What its audit log has", Scope::Audit..=Scope::Audit),
        ("What the limits have cut", Scope::Limits..=Scope::Limits),
        (
            "The exporter's health, for each apiserver",
            Scope::Reader..=Scope::Reader,
        ),
        ("The exporter as a whole", Scope::Exporter..=Scope::Exporter),
    ] {
        writeln!(
            tables,
            "\n## {title}\n\n| Metric | Labels | Meaning |\n|---|---|---|"
        )
        .unwrap();
        for metric in all.iter().filter(|metric| scopes.contains(&metric.scope)) {
            writeln!(tables, "{}", row(metric, all)).unwrap();
        }
    }
    let page = std::fs::read_to_string(PAGE).unwrap();
    let (prose, found) = page.split_once(MARKER).expect("the page has its marker");
    if std::env::var_os("UPDATE_GOLDEN").is_some() {
        std::fs::write(PAGE, format!("{prose}{MARKER}{tables}")).unwrap();
    } else {
        assert_eq!(found, tables, "run UPDATE_GOLDEN=1 cargo test");
    }
}
