//! The bounds of histograms, as the YAML file gives them.

use serde::Deserialize;

const MOST_BUCKETS: usize = 100;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Buckets {
    pub trace: Bounds,
    pub time_to_ready: Bounds,
}

impl Default for Buckets {
    fn default() -> Self {
        Self {
            trace: Bounds(vec![
                0.25, 0.5, 0.75, 1.0, 2.0, 3.0, 5.0, 10.0, 15.0, 30.0, 60.0,
            ]),
            time_to_ready: Bounds(vec![
                2.0, 3.0, 5.0, 7.5, 10.0, 15.0, 20.0, 30.0, 60.0, 120.0, 300.0,
            ]),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Vec<f64>")]
pub(super) struct Bounds(pub Vec<f64>);

impl TryFrom<Vec<f64>> for Bounds {
    type Error = String;

    fn try_from(bounds: Vec<f64>) -> Result<Self, String> {
        if !(1..=MOST_BUCKETS).contains(&bounds.len()) {
            Err(format!("give between 1 and {MOST_BUCKETS} buckets"))
        } else if !bounds.iter().all(|bound| (0.0..1e100).contains(bound))
            || !bounds.is_sorted_by(|a, b| a < b)
        {
            Err("buckets must be finite, not negative, and rising".to_owned())
        } else {
            Ok(Self(bounds))
        }
    }
}
