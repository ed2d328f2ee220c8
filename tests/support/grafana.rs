//! How Grafana reads a dashboard, and what it does to a query before it sends it.

use serde_json::Value;

use super::items;

/// Every panel, including those in collapsed rows.
pub fn panels(dashboard: &Value) -> Vec<&Value> {
    let each = items(&dashboard["panels"]).iter();
    each.flat_map(|panel| match panel["type"] == "row" {
        true => panels(panel),
        false => vec![panel],
    })
    .collect()
}

/// Fills in the variables, with "All" selected. Both times are in seconds.
pub fn substitute(expr: &str, step: i64, range: i64) -> String {
    // A name comes before any name that is its prefix.
    let expr = expr
        .replace("${__interval_ms}", "$__interval_ms")
        .replace("${__range_s}", "$__range_s")
        .replace("$__interval_ms", &(step * 1000).to_string())
        .replace("$__interval", &format!("{step}s"))
        .replace("$__range_s", &range.to_string())
        .replace("$__range", &format!("{range}s"))
        .replace("$cluster", ".*")
        .replace("$instance", ".*")
        .replace("$apiserver", ".*");
    assert!(!expr.contains('$'), "unknown variable in {expr}");
    expr
}
