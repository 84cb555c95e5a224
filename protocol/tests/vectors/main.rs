//! Makes the files in `protocol/vectors`, whose formats `docs/conformance.md` specifies.

mod builder;
mod dense;
mod json;
mod messages;
mod sessions;
mod specification;
mod values;

use std::collections::BTreeSet;

use serde_json::Value as Json;

#[test]
fn the_vectors_are_up_to_date() {
    let files = [("messages", messages::file()), ("values", values::file()), ("sessions", sessions::file())];
    for (name, lists) in files {
        let (path, text) = (format!("{}/vectors/{name}.json", env!("CARGO_MANIFEST_DIR")), layout(&lists, 0));
        if std::env::var_os("WORLDD_BLESS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        let is_fresh = std::fs::read_to_string(&path).is_ok_and(|stored| stored == text);
        assert!(is_fresh, "{path} is stale: run this test with WORLDD_BLESS=1");
    }
}

/// JSON with a line for each case, or for each of its steps, so that a diff shows which has changed.
fn layout(json: &Json, depth: usize) -> String {
    let lines = |items: Vec<String>| {
        let indent = "  ".repeat(depth);
        format!("\n{indent}  {}\n{indent}", items.join(&format!(",\n{indent}  ")))
    };
    match json {
        Json::Array(cases) => {
            let mut names = BTreeSet::new();
            for name in cases.iter().filter_map(|case| case["name"].as_str()) {
                assert!(names.insert(name), "two cases are named {name:?}");
            }
            format!("[{}]", lines(cases.iter().map(|case| line(case, depth + 1)).collect()))
        }
        Json::Object(lists) => {
            let lists = lists.iter().map(|(key, list)| format!("{key:?}: {}", layout(list, depth + 1)));
            format!("{{{}}}{}", lines(lists.collect()), if depth == 0 { "\n" } else { "" })
        }
        other => other.to_string(),
    }
}

fn line(case: &Json, depth: usize) -> String {
    let mut parts = Vec::from_iter(case.as_object().expect("a case or a step is an object"));
    parts.sort_by_key(|(key, _)| (*key != "name", ["frame", "steps"].contains(&key.as_str())));
    let part = |(key, value): (&String, &Json)| match key.as_str() {
        "steps" => format!("{key:?}: {}", layout(value, depth)),
        _ => format!("{key:?}: {value}"),
    };
    format!("{{{}}}", Vec::from_iter(parts.into_iter().map(part)).join(", "))
}
