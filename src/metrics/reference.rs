//! Generates the tables of `docs/metrics.md`, and checks that the page has them.

use std::fmt::Write;

use super::catalog::Catalog;
use super::declaration::{Declaration, Label, Scope, Values};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/metrics.md");
const MARKER: &str = "<!-- Generated from src/metrics/built_in.rs and src/detect/signals/mod.rs by `UPDATE_GOLDEN=1 cargo test`. -->\n";

fn describe(label: &Label) -> String {
    match label.values {
        Values::Listed(values) => format!("`{}`: {}", label.name, values.join(", ")),
        _ => format!("`{}`", label.name),
    }
}

fn row(metric: &Declaration) -> String {
    let labels: Vec<_> = metric.labels.iter().map(describe).collect();
    let help = metric.help.replace("__overflow__", "`__overflow__`");
    format!(
        "| `{}` | {} | {} | {help} |",
        metric.name,
        metric.kind.as_str(),
        labels.join("; ")
    )
}

#[test]
fn the_reference_page_lists_every_metric() {
    let catalog = Catalog::new(&[], &[], Vec::new());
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
            "\n## {title}\n\n| Metric | Type | Labels | Meaning |\n|---|---|---|---|"
        )
        .unwrap();
        for metric in catalog
            .declarations()
            .iter()
            .filter(|metric| scopes.contains(&metric.scope))
        {
            writeln!(tables, "{}", row(metric)).unwrap();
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
