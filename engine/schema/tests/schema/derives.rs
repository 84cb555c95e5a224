use std::fmt::Debug;

use worldd_schema::*;

use crate::{assert_misfit, encoded, record};

const SLOTS: usize = 9;

#[derive(Clone, Debug, Default, PartialEq, Trait)]
struct HitPoints {
    #[worldd(rate = 10, newest, quantize(min = -1, max = 1.0, bits = 8))]
    fraction: f32,
    #[worldd(owner_writes, owner_only, max = 16)]
    r#type: String,
    #[worldd(server_only, fixed, name = "seed")]
    secret: u64,
}

#[derive(Clone, Default, Trait)]
#[worldd(name = "game:marker", unsaved)]
struct Marker;

#[derive(Clone, Debug, Default, PartialEq, Data, Trait)]
#[worldd(name = "pair")]
struct Both<T>(T, T);

#[derive(Clone, Copy, Debug, PartialEq, Data)]
enum Team {
    DarkRed,
    #[worldd(name = "azure")]
    Blue = 5,
}

#[derive(Debug, PartialEq, Data)]
struct Lean(#[worldd(quantize(min = 0.0, max = 255.0, bits = 8))] [f32; 3]);

#[derive(Debug, PartialEq, Command)]
#[worldd(from = client, max_bytes = 200, rate = 5)]
enum GiveOrder {
    Halt,
    Follow(NodeId),
    Swap(u8, Team),
    Patrol {
        #[worldd(max = SLOTS, quantize(min = -8.0, max = 8.0, bits = 12))]
        route: Option<Vec<DVec2>>,
        lean: Box<Lean>,
    },
}

#[derive(Debug, PartialEq, Command)]
#[worldd(crate = worldd_schema)]
struct Ping;

#[track_caller]
fn assert_travels<T: Data + PartialEq + Debug>(data: T) {
    let kind = T::kind();
    kind.check().unwrap();
    let value = kind.decode_all(&encoded(&kind, &data.to_value()).unwrap()).unwrap();
    assert_eq!(value, data.to_value());
    assert_eq!(T::from_value(&value), Ok(data));
}

#[test]
fn attributes_make_the_schema() {
    let fields = [
        Field::new("fraction", Kind::Quantized { min: -1.0, max: 1.0, bits: 8 })
            .rate(10)
            .delivery(Delivery::Newest),
        Field::new("type", Kind::Text { max_bytes: 16 })
            .audience(Audience::Owner)
            .authority(Authority::Owner),
        Field::new("seed", Kind::U64).audience(Audience::Server),
    ];
    assert_eq!(HitPoints::schema(), Schema::new("hit_points", fields));
    assert_eq!(Marker::schema(), Schema::new("game:marker", []).saved(false));
    let pair = [Field::new("0", Kind::Int), Field::new("1", Kind::Int)];
    assert_eq!(Both::<i32>::schema(), Schema::new("pair", pair));
    assert_eq!(Ping::schema(), CommandSchema::new("ping", Kind::Record(Vec::new())));
}

#[test]
fn enums_and_attributes_make_the_kind() {
    let team = Kind::Enum(vec!["dark_red".into(), "azure".into()]);
    let route = Kind::list(Kind::vector(2, Kind::Quantized { min: -8.0, max: 8.0, bits: 12 }), 9);
    let lean = Kind::vector(3, Kind::Quantized { min: 0.0, max: 255.0, bits: 8 });
    let kind = Kind::Union(vec![
        ("halt".into(), Kind::Record(Vec::new())),
        ("follow".into(), Kind::Node),
        ("swap".into(), Kind::record([("0", Kind::U8), ("1", team)])),
        ("patrol".into(), Kind::record([("route", Kind::optional(route)), ("lean", lean)])),
    ]);
    let schema = CommandSchema::new("give_order", kind).sent_by(Sender::Client).max_bytes(200).rate(5);
    assert_eq!(GiveOrder::schema(), schema);
}

#[test]
fn derived_and_built_in_types_travel() {
    assert_travels(Ping);
    assert_travels(GiveOrder::Halt);
    assert_travels(GiveOrder::Follow(NodeId::HIDDEN));
    assert_travels(GiveOrder::Follow(NodeId::MAX));
    assert_travels(GiveOrder::Swap(3, Team::Blue));
    let route = Some(vec![DVec2::new(-8.0, 8.0)]);
    assert_travels(GiveOrder::Patrol { route, lean: Box::new(Lean([0.0, 51.0, 255.0])) });
    assert_travels(Both(Both(Some(()), None), Both(None, None)));
    assert_travels(Both(Bytes(vec![1, 2]), Bytes::default()));
    assert_travels(Both(i8::MIN, i8::MAX));
    assert_travels([u64::MAX, 0]);
    assert_travels([i32::MIN, 0, i32::MAX]);
    assert_travels([[true; 5]; 2]);
    assert_travels(vec![String::from("Zoë")]);
    assert_travels(DVec3::new(0.1, -29_999_999.9, 1e-300));
}

#[test]
fn fields_are_read_and_set_by_index() {
    let mut health = HitPoints::default();
    health.set(0, &Value::Float(0.25)).unwrap();
    health.set(2, &Value::Int(7)).unwrap();
    assert_misfit(health.set(0, &Value::Float(f64::NAN)), "fraction: NaN");
    assert_misfit(health.set(1, &record([])), "type: expected text, found a record");
    assert_misfit(health.set(3, &Value::None), "no field 3");
    assert_eq!(health, HitPoints { fraction: 0.25, r#type: String::new(), secret: 7 });
    assert_eq!([health.get(2), health.get(3), Marker.get(0)], [Value::Uint(7), Value::None, Value::None]);
}

#[test]
fn a_type_that_contains_itself_is_refused() {
    #[derive(Command)]
    struct Tree {
        left: Option<Box<Tree>>,
        right: Vec<Tree>,
    }

    assert_misfit(Tree::schema().check(), "tree.left: the type contains itself");
}

#[test]
fn a_games_own_names_do_not_confuse_the_macros() {
    #[allow(dead_code)]
    mod game {
        struct Value;
        struct Result;
        struct Ok;
        struct Box;
        struct Name;

        #[derive(Clone, Debug, Default, PartialEq, worldd_schema::Trait, worldd_schema::Command)]
        pub struct Kind {
            pub value: u8,
            pub field: u8,
        }

        impl Drop for Kind {
            fn drop(&mut self) {}
        }
    }

    assert_travels(game::Kind { value: 1, field: 2 });
}
