//! Times as a scene writes them, such as `4m30s` and `5m..25m every 30s`.

/// Since Prometheus's first scrape, or a duration.
pub(super) type Seconds = i64;

/// How far the clock moves at a time, which is also how often the probe asks.
pub(super) const STEP: Seconds = 5;

pub(super) fn parse(text: &str) -> Seconds {
    let part = |part: &str| {
        let (number, unit) = part.split_at_checked(part.len() - 1)?;
        let (_, length) = [("d", 86_400), ("h", 3600), ("m", 60), ("s", 1)]
            .into_iter()
            .find(|(name, _)| *name == unit)?;
        Some(number.parse::<Seconds>().ok()? * length)
    };
    let parts = text.trim_start_matches('-');
    let sum: Option<Seconds> = parts.split_inclusive(char::is_alphabetic).map(part).sum();
    let sum = sum.filter(|sum| sum % STEP == 0 && !parts.is_empty());
    let sum = sum.unwrap_or_else(|| panic!("{text:?} is no time in whole steps of {STEP} s"));
    if text.starts_with('-') { -sum } else { sum }
}

/// A range includes both ends. Without `every`, it has one time a minute.
pub(super) fn parse_list(text: &str) -> Vec<Seconds> {
    let (list, every) = text.split_once(" every ").unwrap_or((text, "1m"));
    let range = |item: &str| {
        let (first, last) = item.split_once("..").unwrap_or((item, item));
        assert!(parse(first) <= parse(last), "{item} is empty");
        (parse(first)..=parse(last)).step_by(parse(every).try_into().unwrap())
    };
    list.split(", ").flat_map(range).collect()
}

pub(super) fn show(time: Seconds) -> String {
    match (time / 60, time % 60) {
        (minutes, 0) => format!("{minutes}m"),
        (minutes, seconds) => format!("{minutes}m{seconds}s"),
    }
}

/// Times that are `interval` apart make a range.
pub(super) fn show_list(times: &[Seconds], interval: Seconds) -> String {
    let runs = times.chunk_by(|earlier, later| later - earlier == interval);
    let ranges = runs.map(|run| match run {
        [first, .., last] => format!("{}..{}", show(*first), show(*last)),
        _ => show(run[0]),
    });
    Vec::from_iter(ranges).join(", ")
}

#[test]
fn a_list_is_shown_as_it_is_written() {
    let times = parse_list("0m..1m, 4m30s every 30s");
    assert_eq!(times, [0, 30, 60, 270]);
    assert_eq!(show_list(&times, 30), "0m..1m, 4m30s");
    assert_eq!(parse("-1h5s"), -3605);
}
