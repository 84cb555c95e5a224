//! Bounds on the figures of a report, which decide whether a run passes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::report::Report;

/// The longer come first, since the shorter are their beginnings.
const SIGNS: [(&str, Test); 6] =
    [("<=", f64::le), (">=", f64::ge), ("==", f64::eq), ("<", f64::lt), (">", f64::gt), ("=", f64::eq)];

type Test = fn(&f64, &f64) -> bool;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Requirement {
    field: String,
    sign: (&'static str, Test),
    bound: f64,
}

#[derive(Clone, Serialize)]
pub struct Verdict {
    pub require: String,
    /// `None` if the run did not measure it.
    pub value: Option<f64>,
    pub met: bool,
}

impl Requirement {
    /// A figure that was not measured meets no bound.
    pub fn judge(&self, report: &Value) -> Verdict {
        let value = figure(report, &self.field);
        Verdict {
            require: self.to_string(),
            value,
            met: value.is_some_and(|value| self.sign.1(&value, &self.bound)),
        }
    }
}

/// A number of a report, such as `server.tick_ms.p99`. A time without samples is none, and a truth is 0 or 1.
pub fn figure(report: &Value, field: &str) -> Option<f64> {
    let (parent, name) = field.rsplit_once('.').unwrap_or(("", field));
    let parent = parent.split_terminator('.').try_fold(report, |value, name| value.get(name))?;
    let (value, has_samples) = (parent.get(name)?, name == "count" || parent["count"] != 0);
    value.as_f64().or(value.as_bool().map(f64::from)).filter(|_| has_samples)
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = SIGNS.iter().find_map(|sign| Some((text.split_once(sign.0)?, *sign)));
        let parts =
            parts.and_then(|((field, bound), sign)| Some((field, sign, bound.trim().parse::<f64>().ok()?)));
        let Some((field, sign, bound)) = parts.filter(|(.., bound)| bound.is_finite()) else {
            return Err(format!(
                "'{text}' is not a field, a sign and a plain number, as 'edit_ack_ms.p99 <= 100' is"
            ));
        };
        let (field, mut fields) = (field.trim().to_lowercase(), Vec::new());
        collect_fields(&Report::blank().json(), "", &mut fields);
        if fields.contains(&field) {
            return Ok(Self { field, sign, bound });
        }
        let likeness = |known: &String| strsim::jaro_winkler(known, &field);
        let nearest =
            fields.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).expect("a report has figures");
        Err(format!("a report has no figure {field}; the nearest is {nearest}"))
    }
}

impl TryFrom<String> for Requirement {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Requirement> for String {
    fn from(requirement: Requirement) -> Self {
        requirement.to_string()
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.field, self.sign.0, self.bound)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (require, met) = (&self.require, if self.met { "met" } else { "not met" });
        match self.value {
            Some(value) => write!(f, "{require} is {met}, with {}", (value * 1e3).round() / 1e3),
            None => write!(f, "{require} is {met}, since the run did not measure it"),
        }
    }
}

fn collect_fields(value: &Value, path: &str, fields: &mut Vec<String>) {
    match value {
        Value::Object(map) => {
            map.iter().for_each(|(key, value)| collect_fields(value, &format!("{path}.{key}"), fields))
        }
        Value::Number(_) | Value::Bool(_) => fields.push(path[1..].into()),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn bounds_hold_or_not_and_what_was_not_measured_never_passes() {
        let report = json!({
            "disconnects": 0, "server": null, "tester": {"was_limit": true},
            "join_ms": {"p99": 80.0, "count": 5}, "chat_ms": {"p99": 0.0, "count": 0},
        });
        for (text, met) in [
            ("join_ms.p99<=80", true),
            (" JOIN_MS.p99 < 80 ", false),
            ("join_ms.p99 > 7.9e1", true),
            ("disconnects = 0", true),
            ("tester.was_limit == 0", false),
            ("chat_ms.p99 < 80", false),
            ("chat_ms.count >= 0", true),
            ("server.cpu_cores < 1", false),
        ] {
            assert_eq!(text.parse::<Requirement>().unwrap().judge(&report).met, met, "{text}");
        }
        for text in
            ["", "join_ms.p99", "join_ms.p99 < 80ms", "join_ms.p99 < nan", "join_ms < 1", "scenario = 1"]
        {
            assert!(text.parse::<Requirement>().is_err(), "{text}");
        }
    }
}
