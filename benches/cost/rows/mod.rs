//! The measurements, each with its target.

mod audit;
mod etcd;
mod files;
mod following;
mod limits;
mod post_mortem;
mod pushed;
mod scale;
mod throughput;

use crate::error::Result;
use crate::table::Row;
use crate::workspace::Workspace;

type Measure = fn(&Workspace) -> Result<Vec<Row>>;

/// By the name that selects them.
pub const ALL: [(&str, Measure); 20] = [
    ("replay", throughput::replay),
    ("catch-up", throughput::catch_up),
    ("recorded", throughput::recorded),
    ("json", throughput::json),
    ("rules", throughput::rules),
    ("follow", following::steady),
    ("idle", following::idle),
    ("probe", following::probed),
    ("etcd", etcd::storm),
    ("latency", following::latency),
    ("pushed", pushed::steady),
    ("audit", audit::replay),
    ("audit-follow", audit::steady),
    ("tenfold", scale::tenfold),
    ("report", post_mortem::tenfold),
    ("apiservers", scale::many_apiservers),
    ("busy", scale::many_busy_logs),
    ("files", files::tenfold),
    ("limits", limits::floods),
    ("subnets", scale::many_subnets),
];
