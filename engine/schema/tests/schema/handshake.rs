use worldd_schema::limits::MAX_DEPTH;
use worldd_schema::wire::put_sized;
use worldd_schema::{Audience, Authority, CommandSchema, Delivery, Field, Kind, Schema, Schemas, Sender};

use crate::arbitrary::{Dice, name};
use crate::assert_misfit;

fn arbitrary(dice: &mut Dice) -> Schemas {
    let mut schemas = Schemas::default();
    for index in 0..dice.below(4) {
        let fields = (0..dice.below(4)).map(|index| {
            Field::new(name(index), dice.kind(3))
                .rate(dice.below(256) as u8)
                .audience([Audience::Everyone, Audience::Owner][dice.below(2)])
                .delivery([Delivery::Reliable, Delivery::Newest][dice.below(2)])
                .authority([Authority::Server, Authority::Owner][dice.below(2)])
        });
        schemas.traits.push(Schema::new(name(index), fields).saved(dice.below(2) == 0));
    }
    for index in 0..dice.below(3) {
        let command = CommandSchema::new(name(index), dice.kind(3))
            .sent_by([Sender::Client, Sender::Server, Sender::Both][dice.below(3)])
            .max_bytes(dice.below(65_537) as u32)
            .rate(1 + dice.below(65_535) as u16);
        schemas.commands.push(command);
    }
    schemas
}

fn with_fields(fields: impl IntoIterator<Item = Field>) -> Schemas {
    Schemas::new(vec![Schema::new("t", fields)], Vec::new())
}

fn sized(parts: &[&[u8]]) -> Vec<u8> {
    let mut out = Vec::new();
    put_sized(&parts.concat(), &mut out);
    out
}

#[test]
fn schemas_come_back_and_damaged_ones_fail_or_hold_usable_kinds() {
    for seed in 0..2000 {
        let mut dice = Dice::new(seed);
        let schemas = arbitrary(&mut dice);
        schemas.check().unwrap();
        let mut bytes = schemas.encode();
        assert_eq!(Schemas::decode(&bytes).unwrap(), schemas, "seed {seed}");
        assert!(Schemas::decode(&bytes[..dice.below(bytes.len())]).is_err(), "seed {seed}");
        dice.damage(&mut bytes);
        for field in Schemas::decode(&bytes).into_iter().flat_map(|s| s.traits).flat_map(|t| t.fields) {
            assert!(field.kind == Kind::Opaque || field.kind.check().is_ok(), "seed {seed}");
        }
    }
}

#[test]
fn bytes_are_as_the_manual_says() {
    let schemas = Schemas::new(
        vec![Schema::new(
            "t",
            [Field::new("f", Kind::optional(Kind::U8)).rate(10).delivery(Delivery::Newest)],
        )],
        vec![CommandSchema::new("c", Kind::Bool).sent_by(Sender::Client)],
    );
    let traits = [1, 15, 1, b't', 1, 1, 10, 1, b'f', 0, 1, 0, 10, 3, 23, 1, 1];
    assert_eq!(schemas.encode(), [&traits[..], &[1, 8, 1, b'c', 0, 0x80, 8, 20, 1, 0]].concat());
}

#[test]
fn a_server_only_field_keeps_its_place_but_not_its_kind() {
    let secret = |kind| Field::new("plan", kind).audience(Audience::Server);
    let open = Field::new("size", Kind::U8);
    let bytes = with_fields([secret(Kind::Enum(vec!["ambush".into()])), open.clone()]).encode();
    assert_eq!(Schemas::decode(&bytes).unwrap(), with_fields([secret(Kind::Opaque), open]));
}

#[test]
fn a_later_version_can_add_kinds_and_settings() {
    let (unknown, more) = (sized(&[&[200, 1, 2, 3]]), [9, 9]);
    let field = |name, kind: &[u8]| sized(&[&[1, name, 0, 0, 0, 0], kind, &more]);
    let too_deep = (0..2000).fold(sized(&[&[0]]), |kind, _| sized(&[&[20, 1], &kind]));
    let fields = [
        field(b'a', &unknown),
        field(b'b', &sized(&[&[23], &unknown])),
        field(b'c', &too_deep),
        field(b'd', &sized(&[&[17, 5], &more])),
    ];
    let bytes = [&[1][..], &sized(&[&[1, b't', 0xff, 4], &fields.concat(), &more]), &[0], &more].concat();
    let kinds =
        [("a", Kind::Opaque), ("b", Kind::Opaque), ("c", Kind::Opaque), ("d", Kind::Text { max_bytes: 5 })];
    assert_eq!(
        Schemas::decode(&bytes).unwrap(),
        with_fields(kinds.map(|(name, kind)| Field::new(name, kind)))
    );
}

#[test]
fn a_bad_schema_is_refused_with_its_place() {
    let kinds = [
        (Kind::Quantized { min: 0.0, max: 1.0, bits: 0 }, "t.f: a quantized number has 1 to 32 bits"),
        (Kind::Quantized { min: 0.0, max: f64::NAN, bits: 8 }, "not a finite, rising range"),
        (Kind::Quantized { min: f64::MIN, max: f64::MAX, bits: 8 }, "not a finite, rising range"),
        (Kind::vector(5, Kind::F32), "2 to 4 numbers"),
        (Kind::vector(2, Kind::Bool), "only hold numbers"),
        (Kind::Text { max_bytes: u32::MAX }, "over the limit"),
        (Kind::list(Kind::U8, u32::MAX), "over the limit"),
        (Kind::Enum(Vec::new()), "needs a variant"),
        (Kind::record([("a", Kind::U8), ("a", Kind::U8)]), "two fields are named \"a\""),
        (Kind::record([("a b", Kind::U8)]), "\"a b\" is not a name"),
        (Kind::record([("a", Kind::optional(Kind::optional(Kind::U8)))]), "t.f.a: an optional can't"),
        ((0..MAX_DEPTH).fold(Kind::U8, |kind, _| Kind::list(kind, 1)), "nested over 32 deep"),
    ];
    for (kind, words) in kinds {
        assert_misfit(with_fields([Field::new("f", kind)]).check(), words);
    }
    let fields =
        |count, kind: Kind| with_fields((0..count).map(|index| Field::new(name(index), kind.clone())));
    fields(64, Kind::U8).check().unwrap();
    assert_misfit(fields(65, Kind::U8).check(), "65 fields");
    assert_misfit(Schemas::decode(&fields(65, Kind::U8).encode()), "65 fields");
    assert_misfit(fields(20, Kind::Enum((0..4000).map(name).collect())).check(), "bytes of schemas");

    let unseen = Field::new("f", Kind::U8).audience(Audience::Server).authority(Authority::Owner);
    assert_misfit(with_fields([unseen]).check(), "t.f: an owner can't write");
    let traits = |traits| Schemas::new(traits, Vec::new()).check();
    assert_misfit(traits(vec![Schema::new("t", []); 2]), "two traits");
    assert_misfit(traits((0..257).map(|index| Schema::new(name(index), [])).collect()), "257 traits");
    assert_misfit(CommandSchema::new("c", Kind::U8).rate(0).check(), "c: a command's rate");
    assert_misfit(CommandSchema::new("c", Kind::U8).max_bytes(1 << 20).check(), "over the limit of 65536");
}
