//! Chooses the format and the compression from a request's headers (RFC 9110, section 12.5).

use axum::http::{HeaderMap, HeaderName, header};

use super::site::Format;

/// Whether the client accepts gzip, and ranks plain text no higher.
pub(super) fn takes_gzip(headers: &HeaderMap) -> bool {
    let preferences = preferences(headers, header::ACCEPT_ENCODING);
    let quality = |names: &[&str]| {
        let named = |name: &&str| {
            preferences
                .iter()
                .find(|it| it.name.eq_ignore_ascii_case(name))
        };
        names.iter().find_map(named).map_or(0.0, |it| it.quality)
    };
    let gzip = quality(&["gzip", "x-gzip", "*"]);
    gzip > 0.0 && gzip >= quality(&["identity"])
}

/// OpenMetrics if the client names it and ranks plain text no higher; otherwise text 0.0.4,
/// which serves a scraper better than 406 Not Acceptable would.
pub(super) fn choose_format(headers: &HeaderMap) -> Format {
    let ranges = preferences(headers, header::ACCEPT);
    let quality = |media_type: &str, versions: &[&str]| {
        ranges
            .iter()
            .filter(|range| range.name.eq_ignore_ascii_case(media_type))
            .filter(|range| range.version.is_none_or(|asked| versions.contains(&asked)))
            .map(|range| range.quality)
            .reduce(f32::max)
    };
    // Older Prometheus servers ask for the draft, 0.0.1, and read 1.0.0.
    let open_metrics = quality("application/openmetrics-text", &["1.0.0", "0.0.1"]).unwrap_or(0.0);
    let text = ["text/plain", "text/*", "*/*"]
        .into_iter()
        .find_map(|media_type| quality(media_type, &["0.0.4"]))
        .unwrap_or(0.0);
    if open_metrics > 0.0 && open_metrics >= text {
        Format::OpenMetrics
    } else {
        Format::Text
    }
}

fn preferences(headers: &HeaderMap, name: HeaderName) -> Vec<Preference<'_>> {
    let values = headers.get_all(name).into_iter();
    let texts = values.filter_map(|value| value.to_str().ok());
    let elements = texts.flat_map(|text| text.split(','));
    elements.filter_map(Preference::parse).collect()
}

/// One element of an `Accept` or `Accept-Encoding` header.
struct Preference<'a> {
    name: &'a str,
    version: Option<&'a str>,
    quality: f32,
}

impl<'a> Preference<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut parts = text.split(';').map(str::trim);
        let mut preference = Self {
            name: parts.next()?,
            version: None,
            quality: 1.0,
        };
        for (name, value) in parts.filter_map(|parameter| parameter.split_once('=')) {
            if name.eq_ignore_ascii_case("q") {
                preference.quality = value.parse().ok().filter(|q| (0.0..=1.0).contains(q))?;
            } else if name.eq_ignore_ascii_case("version") {
                preference.version = Some(value.trim_matches('"'));
            }
        }
        Some(preference)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(accept: &str) -> Format {
        choose_format(&HeaderMap::from_iter([(
            header::ACCEPT,
            accept.parse().unwrap(),
        )]))
    }

    #[test]
    fn open_metrics_goes_to_clients_that_prefer_it() {
        for accept in [
            "application/openmetrics-text",
            "Application/OpenMetrics-Text; Version=\"1.0.0\", */*",
            "application/openmetrics-text; version=0.0.1,text/plain;version=0.0.4;q=0.5,*/*;q=0.1",
            "text/plain;q=0.2, application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.6",
            "application/vnd.google.protobuf, application/openmetrics-text;q=0.5",
            "text/plain;q=0.1, */*, application/openmetrics-text;q=0.5",
        ] {
            assert_eq!(choose(accept), Format::OpenMetrics, "{accept}");
        }
    }

    #[test]
    fn gzip_goes_only_to_clients_that_want_it() {
        let takes = |codings: &str| {
            let header = (header::ACCEPT_ENCODING, codings.parse().unwrap());
            takes_gzip(&HeaderMap::from_iter([header]))
        };
        for codings in ["gzip", "br, GZIP;q=0.5", "*", "identity, x-gzip"] {
            assert!(takes(codings), "{codings}");
        }
        for codings in ["", "br", "gzip;q=0", "*, gzip;q=0", "gzip;q=0.5, identity"] {
            assert!(!takes(codings), "{codings}");
        }
    }

    #[test]
    fn everyone_else_gets_text() {
        assert_eq!(choose_format(&HeaderMap::new()), Format::Text);
        for accept in [
            "",
            "*/*",
            "application/json",
            "application/openmetrics-text;q=0",
            "application/openmetrics-text;q=NaN",
            "application/openmetrics-text;q=0.5, text/plain;version=0.0.4",
            "application/openmetrics-text;q=0.5, text/*",
            "application/openmetrics-text;version=2.0.0, text/plain;q=0.1",
        ] {
            assert_eq!(choose(accept), Format::Text, "{accept}");
        }
    }
}
