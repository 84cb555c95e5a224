//! A server's figures, from Prometheus text.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::api::Api;

pub(crate) const CPU_SECONDS: &str = "process_cpu_seconds_total";
pub(crate) const RESIDENT_BYTES: &str = "process_resident_memory_bytes";

/// One reading of `/metrics`. Rates and quantiles come from the difference between two.
#[derive(Clone, Debug)]
pub struct Metrics {
    taken: Instant,
    samples: Vec<Sample>,
}

#[derive(Clone, Debug)]
struct Sample {
    name: String,
    labels: String,
    /// The upper bound, if this is a histogram's bucket.
    bound: Option<f64>,
    value: f64,
}

impl Metrics {
    /// Reads `/metrics` from a daemon's HTTP API, such as `http://127.0.0.1:5566`.
    pub fn read(url: &str) -> Result<Self> {
        Api::new(url, None).metrics()
    }

    pub(crate) fn parse(text: &str) -> Self {
        Self { taken: Instant::now(), samples: text.lines().filter_map(Sample::parse).collect() }
    }

    /// A counter or a gauge, summed over its labels, if the server has it.
    pub fn value(&self, name: &str) -> Option<f64> {
        self.named(name).map(|sample| sample.value).reduce(|sum, value| sum + value)
    }

    /// The requests of a cluster's host so far, of a kind such as `etcd`.
    pub fn cluster_requests(&self, kind: &str) -> f64 {
        let of_kind =
            self.named("worldd_cluster_requests_total").filter(|sample| sample.labels.contains(kind));
        of_kind.map(|sample| sample.value).sum()
    }

    /// The CPU time that the server has used.
    pub fn cpu_seconds(&self) -> f64 {
        self.value(CPU_SECONDS).unwrap_or(0.0)
    }

    /// The server's resident memory.
    pub fn rss_bytes(&self) -> u64 {
        self.value(RESIDENT_BYTES).unwrap_or(0.0) as u64
    }

    /// The time between the two readings.
    pub fn elapsed_since(&self, earlier: &Self) -> Duration {
        self.taken.duration_since(earlier.taken)
    }

    /// The mean number of cores that the server kept busy between the two readings.
    pub fn cpu_cores_since(&self, earlier: &Self) -> f64 {
        (self.cpu_seconds() - earlier.cpu_seconds()) / self.elapsed_since(earlier).as_secs_f64().max(1e-9)
    }

    /// The ticks between the two readings that took longer than their period.
    pub fn tick_overruns_since(&self, earlier: &Self) -> u64 {
        let overruns = |metrics: &Self| metrics.value("worldd_tick_overruns_total").unwrap_or(0.0);
        (overruns(self) - overruns(earlier)) as u64
    }

    /// The number of ticks between the two readings.
    pub fn ticks_since(&self, earlier: &Self) -> u64 {
        self.tick_buckets_since(earlier).last().map_or(0, |&(_, count)| count as u64)
    }

    /// A quantile, from 0 to 1, of the ticks between the two readings: the upper bound of its bucket, or 0 if there
    /// were none. For ticks beyond every bucket it is the highest bound.
    pub fn tick_ms_since(&self, earlier: &Self, quantile: f64) -> f64 {
        let mut buckets = self.tick_buckets_since(earlier);
        let Some(&(_, ticks)) = buckets.last().filter(|(_, ticks)| *ticks > 0.0) else { return 0.0 };
        buckets.retain(|(bound, _)| bound.is_finite());
        let rank = (quantile * ticks).ceil().max(1.0);
        let bucket = buckets.iter().find(|(_, count)| *count >= rank).or(buckets.last());
        bucket.map_or(0.0, |(seconds, _)| (seconds * 1e6).round() / 1e3)
    }

    /// Each bound, lowest first, with the ticks that took no longer.
    fn tick_buckets_since(&self, earlier: &Self) -> Vec<(f64, f64)> {
        let mut terms = Vec::new();
        for (metrics, sign) in [(self, 1.0), (earlier, -1.0)] {
            let buckets = metrics.named("worldd_tick_seconds_bucket");
            terms.extend(buckets.filter_map(|sample| Some((sample.bound?, sign * sample.value))));
        }
        terms.sort_by(|a, b| a.0.total_cmp(&b.0));
        let sum = |terms: &[(f64, f64)]| (terms[0].0, terms.iter().map(|(_, count)| count).sum());
        terms.chunk_by(|a, b| a.0 == b.0).map(sum).collect()
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Sample> {
        self.samples.iter().filter(move |sample| sample.name == name)
    }
}

impl Sample {
    fn parse(line: &str) -> Option<Self> {
        if line.starts_with('#') {
            return None;
        }
        let (series, value) = line.trim_end().rsplit_once(' ')?;
        let (name, labels) = series.split_once('{').unwrap_or((series, ""));
        let bound = labels.split(',').find_map(|label| label.strip_prefix("le=\"")?.split('"').next());
        Some(Self {
            name: name.into(),
            labels: labels.into(),
            bound: bound.and_then(|bound| bound.parse().ok()),
            value: value.parse().ok()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(counts: [u32; 4]) -> Metrics {
        let bucket =
            |(bound, count)| format!("worldd_tick_seconds_bucket{{a=\"b c\",le=\"{bound}\"}} {count}\n");
        Metrics::parse(
            &["0.001", "0.002", "0.01", "+Inf"].into_iter().zip(counts).map(bucket).collect::<String>(),
        )
    }

    #[test]
    fn quantiles_count_only_the_ticks_between_two_readings() {
        let (before, after) = (ticks([0, 0, 900, 900]), ticks([50, 98, 999, 1000]));
        assert_eq!(after.ticks_since(&before), 100);
        assert_eq!([0.5, 0.51, 0.99, 1.0].map(|q| after.tick_ms_since(&before, q)), [1.0, 2.0, 10.0, 10.0]);
        assert_eq!(after.tick_ms_since(&after, 0.5), 0.0);
    }

    #[test]
    fn values_are_summed_over_labels() {
        let metrics = Metrics::parse("# TYPE a 7\na{world=\"x\"} 1.5\na{world=\"y\"} 2\nab 9\nnonsense\n");
        assert_eq!((metrics.value("a"), metrics.value("b")), (Some(3.5), None));
    }
}
