//! What the status page and `report --format html` share: one document, with no script and nothing to fetch.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::screen::Tone;

const STYLE: &str = include_str!("page.css");
/// A saved page has no headers to say so.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn document(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { (body) }
        }
    };
    page.into_string()
}

pub(super) fn badge(tone: Tone, text: &str) -> Markup {
    let class = match tone {
        Tone::Good => "good",
        Tone::Warning => "warning",
        Tone::Bad => "bad",
        _ => "neutral",
    };
    html! { span class={ "badge " (class) } { (text) } }
}
