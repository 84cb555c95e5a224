//! How the vectors spell things in JSON. The Rust client's tests use this too.

use serde_json::{Value as Json, json};
use worldd_schema::{Transform, Value};

pub fn whole(number: impl Into<i128>) -> Json {
    let number = number.into();
    if number.abs() < 1 << 53 { json!(number as i64) } else { json!(number.to_string()) }
}

/// Nine decimals are within the tolerance, and the same with any library's sine.
pub fn reals(numbers: &[f64]) -> Json {
    numbers.iter().map(|number| format!("{number:.9}").parse::<f64>().unwrap() + 0.0).collect()
}

pub fn transform(it: Transform) -> Json {
    let (position, rotation) = (reals(&it.position.to_array()), reals(&it.rotation.to_array()));
    json!({"position": position, "rotation": rotation, "pitch": reals(&[it.pitch])[0]})
}

pub fn value(it: &Value) -> Json {
    match it {
        Value::Bool(truth) => json!(truth),
        Value::Int(number) => whole(*number),
        Value::Uint(number) => whole(*number),
        Value::Float(number) => reals(&[*number])[0].take(),
        Value::Vector(numbers) => reals(numbers),
        Value::Quaternion(rotation) => reals(&rotation.to_array()),
        Value::Text(text) => json!(text),
        Value::Bytes(bytes) => json!(hex::encode(bytes)),
        Value::Enum(name) => json!(name),
        Value::Node(id) => whole(id.0),
        Value::List(items) => items.iter().map(value).collect(),
        Value::Record(fields) => {
            fields.iter().map(|(name, field)| (name.to_string(), value(field))).collect()
        }
        Value::Union(name, content) => json!({"variant": name, "value": value(content)}),
        Value::None => Json::Null,
        other => panic!("the vectors have no spelling for {other:?}"),
    }
}

/// What stands for the numbers of a chunk's cells.
pub fn summary(cell: impl Fn(usize) -> u32) -> Json {
    let digest = (0..4096).fold(0, |digest, index| (digest * 31 + u64::from(cell(index))) % 1_000_000_007);
    json!([cell(0), cell(1), cell(16), cell(256), cell(4095), digest])
}

pub fn is_same(a: &Json, b: &Json) -> bool {
    match (a, b) {
        (Json::Number(a), Json::Number(b)) => (a.as_f64().unwrap() - b.as_f64().unwrap()).abs() <= 1e-6,
        (Json::Array(a), Json::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Json::Object(a), Json::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_same(a, b))
        }
        _ => a == b,
    }
}
