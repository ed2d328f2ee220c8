//! The names of months, which `journalctl` writes in its user's language.

use crate::bytes::Text;

/// How each month's names begin, English first. Where Croatian has Polish or Czech names for other months, it loses.
#[rustfmt::skip]
const BEGINNINGS: [&[&str]; 12] = [
    &["jan", "jän", "ene", "gen", "ian", "sty", "led", "tammi", "oca", "янв", "січ", "ιαν"],
    &["feb", "fév", "fev", "lut", "úno", "helmi", "şub", "фев", "лют", "φεβ"],
    &["mar", "mär", "már", "mrt", "mrz", "maa", "bře", "мар", "бер", "μαρ", "μάρ"],
    &["apr", "ápr", "avr", "abr", "kwi", "dub", "huhti", "nis", "апр", "кві", "απρ"],
    &["may", "mai", "maj", "máj", "mag", "mei", "kvě", "touko", "мая", "май", "тра", "μαΐ", "μαϊ", "μάι"],
    &["jun", "jún", "juin", "giu", "iun", "cze", "čen", "kesä", "haz", "июн", "чер", "ιουν", "ιούν"],
    &["jul", "júl", "juil", "lug", "iul", "lip", "čec", "heinä", "tem", "июл", "лип", "ιουλ", "ιούλ"],
    &["aug", "aoû", "ago", "agu", "sie", "srp", "elo", "ağu", "авг", "сер", "αυγ", "αύγ"],
    &["sep", "set", "sze", "wrz", "zář", "syys", "eyl", "сен", "вер", "σεπ"],
    &["oct", "okt", "ott", "out", "paź", "říj", "loka", "eki", "окт", "жов", "οκτ"],
    &["nov", "noi", "lis", "marras", "kas", "ноя", "лис", "νοε", "νοέ"],
    &["dec", "dez", "déc", "dic", "des", "gru", "pro", "joulu", "ara", "дек", "гру", "δεκ"],
];

/// `word` may have a syslog priority or a file's name stuck to its front.
pub(in crate::decode) fn month_named(word: &[u8]) -> Option<i8> {
    let month = |at: usize| at as i8 + 1;
    let english = |names: &&[&str]| {
        (word.last_chunk::<3>()).is_some_and(|end| {
            end[0].is_ascii_uppercase() && end.eq_ignore_ascii_case(names[0].as_bytes())
        })
    };
    if let Some(at) = BEGINNINGS.iter().position(english) {
        return Some(month(at));
    }
    // Chinese, Japanese and Korean number them.
    if let (number, sign) = word.digits()
        && sign.begins_any(&["月", "월"])
    {
        return number.number()?.try_into().ok();
    }
    let word = word.lossy().to_lowercase();
    let names = (BEGINNINGS.iter().enumerate())
        .flat_map(|(at, names)| names.iter().map(move |name| (name, month(at))));
    let fitting = names.filter(|(name, _)| word.starts_with(**name));
    Some(fitting.max_by_key(|(name, _)| name.len())?.1)
}
