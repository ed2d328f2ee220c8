//! Gathers what a log shows of the year and the zone of klog's clock.
//!
//! Some lines have a full time: the etcd client's, a supervisor's, and the first of a trace. They
//! vote, so that one odd line moves nothing. Where there are none, the file's last write may tell.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

use super::calendar::{Calendar, MOST_AHEAD};
use super::zones;
use crate::bytes::Text;
use crate::decode::{Logged, Record, RecordKind};
use crate::input::LastWrite;
use crate::time::{DAY, MINUTE, Micros, QUARTER_HOUR, SECOND, WallClock};

const ENOUGH_VOTES: usize = 5;
/// Lines that are no further apart than this are taken to be of one moment.
const SLACK: Micros = MINUTE;

/// A line with a full time, and the zone in which that was written.
#[derive(Clone, Copy)]
struct Dated {
    instant: Micros,
    zone: Option<Micros>,
}

pub(super) struct Evidence {
    guess: Calendar,
    /// The first and the latest reading of klog's clock.
    readings: Option<[WallClock; 2]>,
    new_years: i16,
    /// It waits for the next reading.
    dated: Option<Dated>,
    /// The latest record quotes another server, whose text may go on in a line of its own.
    may_be_quoted: bool,
    /// Votes for the year of the first reading.
    years: Vec<i16>,
    /// Votes for the zone, in which `None` is for the guess.
    zones: Vec<Option<Micros>>,
    envelope_lead: Option<Micros>,
    /// The apiserver's records have full times of their own.
    is_needless: bool,
    last_write: Option<LastWrite>,
}

impl Evidence {
    pub(super) fn new(guess: Calendar) -> Self {
        Self {
            guess,
            readings: None,
            new_years: 0,
            dated: None,
            may_be_quoted: false,
            years: Vec::new(),
            zones: Vec::new(),
            envelope_lead: None,
            is_needless: false,
            last_write: None,
        }
    }

    pub(super) fn is_enough(&self) -> bool {
        let has_year = self.guess.first_year.is_some() || self.years.len() >= ENOUGH_VOTES;
        let has_zone = self.guess.is_zone_given || self.zones.len() >= ENOUGH_VOTES;
        self.is_needless || has_year && has_zone && self.readings.is_some()
    }

    pub(super) fn see(&mut self, record: &Record) {
        let head = &record.head;
        let (own, envelope) = (head.logged, head.captured_at_wall_clock());
        let instant = match own {
            Some(Logged::Instant(instant)) => Some(instant),
            _ => head.captured_at(),
        };
        match (head.kind, instant, own) {
            (RecordKind::Etcd, ..) => {}
            (RecordKind::Klog | RecordKind::Json, Some(_), _) => {
                self.is_needless |= self.readings.is_none()
            }
            (_, Some(instant), _) if !self.may_be_quoted => {
                let zone = head.zone.map(|minutes| Micros::from(minutes) * MINUTE);
                self.dated = Some(Dated { instant, zone });
            }
            (_, None, Some(Logged::Wall(wall))) => {
                self.read(wall);
                self.see_envelope(envelope, wall);
                self.see_trace(record.message, wall);
                self.may_be_quoted =
                    record.file == b"dispatcher.go" || record.message.has("Body: ");
            }
            (_, None, None) if self.envelope_lead.is_none_or(|lead| lead == 0) => {
                if let Some(wall) = envelope {
                    self.read(wall);
                    self.vote_for_year(wall, wall.year.and_then(|year| civil(wall, year)));
                }
            }
            _ => {}
        }
    }

    fn read(&mut self, wall: WallClock) {
        let before = self.readings.map(|[_, latest]| latest);
        let months = before.map_or(0, |before| wall.month - before.month);
        // Lines may be swapped at New Year as at any time.
        self.new_years = (self.new_years + i16::from(months < -6)
            - i16::from(months > 10 && self.new_years > 0))
        .min(100);
        self.readings.get_or_insert([wall; 2])[1] = wall;
        self.judge_dated(before, Some(wall));
    }

    fn see_envelope(&mut self, envelope: Option<WallClock>, wall: WallClock) {
        let Some(envelope) = envelope else { return };
        self.vote_for_year(wall, envelope.year.and_then(|year| civil(envelope, year)));
        if self.envelope_lead.is_none()
            && let Some((_, behind)) = civil(envelope, LEAP_YEAR).and_then(|time| near(wall, time))
        {
            let lead = (QUARTER_HOUR / 2 - behind).div_euclid(QUARTER_HOUR) * QUARTER_HOUR;
            self.envelope_lead =
                (lead.abs() <= MOST_AHEAD && (lead + behind).abs() <= SLACK).then_some(lead);
        }
    }

    /// A trace's first line ends with its start. A client can put a false one before that, but cannot hide the true one.
    fn see_trace(&mut self, message: &[u8], wall: WallClock) {
        const TOTAL: &str = ") (total time: ";
        if !message.begins("Trace") {
            return;
        }
        let Some((fields, _)) = message.cut(TOTAL).filter(|(_, rest)| !rest.has(TOTAL)) else {
            return;
        };
        let start = fields
            .rsplit(|&byte| byte == b'(')
            .next()
            .unwrap_or_default();
        if let Ok(start) = DateTime::strptime("%d-%b-%Y %H:%M:%S%.f", start) {
            self.vote_for_year(wall, as_utc(start));
        } else if let Some((_, start)) = start.cut(" ")
            && let Ok((time, _)) =
                jiff::fmt::strtime::BrokenDownTime::parse_prefix("%F %T%.f %z", start)
            && let (Ok(instant), Some(zone)) = (time.to_timestamp(), time.offset())
        {
            let zone = Micros::from(zone.seconds()) * SECOND;
            self.vote_for_year(wall, Some(instant.as_microsecond() + zone));
            self.vote_for_zone(zone, instant.as_microsecond());
        }
    }

    /// The dated line was logged between these readings, which bounds how far they can be ahead of UTC.
    fn judge_dated(&mut self, before: Option<WallClock>, after: Option<WallClock>) {
        let Some(Dated { instant, zone }) = self.dated.take() else {
            return;
        };
        if let Some(latest) = after.or(before) {
            self.vote_for_year(latest, Some(instant));
        }
        let [least, most] = [before, after].map(|wall| Some(near(wall?, instant)?.1));
        let is_possible = |zone: &Micros| {
            least.is_none_or(|least| least - SLACK <= *zone)
                && most.is_none_or(|most| *zone <= most + SLACK)
        };
        let is_close = |zone: &Micros| {
            [least, most]
                .iter()
                .flatten()
                .any(|it| (it - zone).abs() <= SLACK)
        };
        let guess = Some(self.guess.offset_at(instant)).filter(is_close);
        let mut candidates = (guess.into_iter().chain(zone)).chain(zones::all().filter(is_close));
        if let Some(zone) = candidates.find(is_possible) {
            self.vote_for_zone(zone, instant);
        }
    }

    /// The `latest` reading was made at about that time.
    fn vote_for_year(&mut self, latest: WallClock, time: Option<Micros>) {
        if let Some((year, _)) = time.and_then(|time| near(latest, time))
            && self.years.len() < ENOUGH_VOTES
        {
            self.years.push(year - self.new_years);
        }
    }

    fn vote_for_zone(&mut self, zone: Micros, instant: Micros) {
        if self.zones.len() < ENOUGH_VOTES {
            let is_guess = zone == self.guess.offset_at(instant);
            self.zones.push((!is_guess).then_some(zone));
        }
    }

    /// All of the log has been seen.
    pub(super) fn end(&mut self, last_write: Option<LastWrite>) {
        self.last_write = last_write;
    }

    pub(super) fn conclude(mut self, now: Micros) -> Calendar {
        let Some([first, last]) = self.readings else {
            return self.guess;
        };
        self.judge_dated(Some(last), None);
        // A file's time that is far from its last line's may be that of a copy, or of an archive that has none.
        let at_last_write =
            (self.last_write).and_then(|write| Some((write, near(last, write.at)?)));
        let at_last_write =
            at_last_write.filter(|(_, (_, ahead))| (-7 * DAY..MOST_AHEAD).contains(ahead));
        let lead = self.envelope_lead.unwrap_or(0);
        let zone = majority(&self.zones).unwrap_or_else(|| {
            let by_file =
                at_last_write.and_then(|(write, (_, ahead))| self.zone_by_file(write, ahead));
            // journalctl and dashboards write the reader's clock.
            let here = near(last, now).map(|(_, ahead)| self.guess.offset_at(now + ahead));
            by_file.or((lead != 0 && here == Some(lead)).then_some(0))
        });
        let stated_year = majority(&self.years);
        let year_by_file = at_last_write.map(|(_, (year, _))| year - self.new_years);
        let mut calendar = self.guess;
        calendar.envelope_lead = lead;
        if let Some(zone) = zone {
            calendar.learn_zone(zone);
        }
        if let Some(year) = stated_year.or(year_by_file) {
            calendar.learn_year(first, year, stated_year.is_some(), now);
        }
        calendar
    }

    /// When the file was last written, its last line's clock was `ahead` of UTC. `None` leaves the guess.
    fn zone_by_file(&self, write: LastWrite, ahead: Micros) -> Option<Micros> {
        let [first, last] = self.readings.filter(|_| write.may_show_zone)?;
        let (_, before_last) = near(first, civil(last, LEAP_YEAR)?)?;
        let is_copy = write.is_hasty() && -before_last > write.life.unwrap_or(0) + SLACK / 2;
        let guess = self.guess.offset_at(write.at);
        let is_guess_impossible = ahead > guess + SLACK;
        let zone = match zones::fitting(ahead)? {
            (zone, true) if is_guess_impossible || !is_copy => zone,
            _ if !is_guess_impossible => guess,
            _ if ahead <= 0 => 0,
            // Its age is unknown, and it must not look fresh.
            _ if is_copy => zones::EASTERNMOST,
            (zone, _) => zone,
        };
        (zone != guess).then_some(zone)
    }
}

/// Has every day that a reading can name.
const LEAP_YEAR: i16 = 2000;

fn majority<T: Copy + PartialEq>(votes: &[T]) -> Option<T> {
    let count = |vote: &&T| votes.iter().filter(|other| other == vote).count();
    votes.iter().rev().max_by_key(count).copied()
}

fn as_utc(time: DateTime) -> Option<Micros> {
    Some(Offset::UTC.to_timestamp(time).ok()?.as_microsecond())
}

/// The reading as if it were UTC's.
fn civil(wall: WallClock, year: i16) -> Option<Micros> {
    Some(as_utc(Date::new(year, wall.month, wall.day).ok()?.into())? + wall.since_midnight)
}

/// The year in which a reading is nearest to `time`, and how far it is then ahead of that.
fn near(wall: WallClock, time: Micros) -> Option<(i16, Micros)> {
    let year = Offset::UTC
        .to_datetime(Timestamp::from_microsecond(time).ok()?)
        .year();
    let years = (year - 1..=year + 1).filter_map(|year| Some((year, civil(wall, year)? - time)));
    years.min_by_key(|(_, ahead)| ahead.abs())
}
