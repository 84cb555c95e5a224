//! Tests of the codecs and the derives, through the public API.

mod arbitrary;
mod codec;
mod derives;
mod handshake;
mod stored;
mod transform;

use std::fmt::Debug;

use worldd_schema::{Kind, Misfit, Value};

fn encoded(kind: &Kind, value: &Value) -> Result<Vec<u8>, Misfit> {
    let mut bytes = Vec::new();
    kind.encode(value, &mut bytes).map(|()| bytes)
}

fn record<const N: usize>(fields: [(&'static str, Value); N]) -> Value {
    Value::Record(fields.map(|(name, value)| (name.into(), value)).into())
}

#[track_caller]
fn assert_misfit<T: Debug>(result: Result<T, Misfit>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
