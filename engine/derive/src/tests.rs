use super::*;

#[track_caller]
fn assert_error(place: Place, source: &str, words: &str) {
    let message = expand(&syn::parse_str(source).unwrap(), place).unwrap_err().to_string();
    assert!(message.contains(words), "{source}: {message:?} lacks {words:?}");
}

#[test]
fn a_misused_field_attribute_is_explained() {
    for (attribute, words) in [
        ("newset", "has no attribute `newset`; it takes name, fixed"),
        ("newest, newest", "given twice"),
        ("newest = true", "takes no value"),
        ("rate = 256", "`rate` is from 0 to 255"),
        ("server_only, owner_writes", "can't go together"),
        ("fixed, quantize(min = 0, max = 1, bits = 8)", "can't go together"),
        ("quantize", "write `quantize(min"),
        ("quantize(min = 0, max = 1)", "write `quantize(min"),
        ("quantize(min = 0, max = 1, bits = 33)", "`bits` is from 1 to 32"),
        ("quantize(min = 1.0, max = -1.0, bits = 8)", "`min` must be below `max`"),
        ("name = \"two words\"", "a name is 1 to 64"),
        ("name = \"a\"", "\"a\" is used twice"),
    ] {
        assert_error(Place::Trait, &format!("struct T {{ a: u8, #[worldd({attribute})] b: f32 }}"), words);
    }
}

#[test]
fn a_misused_type_is_explained() {
    for (place, source, words) in [
        (Place::Trait, "enum T { A }", "must be a struct"),
        (Place::Trait, &*format!("struct T({});", "u8,".repeat(65)), "at most 64 fields"),
        (Place::Trait, "#[worldd(rate = 5)] struct T;", "a trait has no attribute `rate`"),
        (Place::Trait, "struct Zoë;", "ASCII"),
        (Place::Data, "struct D { #[worldd(server_only)] a: u8 }", "not directly in a trait"),
        (Place::Data, "enum D {}", "needs a variant"),
        (Place::Data, "enum D { Ab, #[worldd(name = \"ab\")] B }", "used twice"),
        (Place::Data, "union D { a: u8 }", "use an enum"),
        (Place::Command, "#[worldd(from = \"client\")] struct C;", "without quotes"),
        (Place::Command, "#[worldd(rate = 0)] struct C;", "from 1 to 65535"),
        (Place::Command, "#[worldd(max_bytes = 100_000)] struct C;", "from 0 to 65536"),
        (Place::Command, "struct C;", "depend on `worldd` or `worldd-client`"),
    ] {
        assert_error(place, source, words);
    }
}
