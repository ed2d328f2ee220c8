//! Gives each record its times. Nothing here reads a clock: the present is always an argument.

mod calendar;
mod dating;
mod event_time;
mod evidence;
mod steady;
mod survey;
mod window;
mod zones;

pub(crate) use calendar::Calendar;
pub(crate) use event_time::{ClockState, LogClock, Times};
pub(crate) use steady::SteadyClock;
pub(crate) use survey::Survey;
pub(crate) use window::{Recent, Window};
