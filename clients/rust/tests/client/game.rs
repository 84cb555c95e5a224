//! Commands and writes.

use worldd_client::*;
use worldd_protocol::records::NodeRecord;
use worldd_protocol::{Channel, ClientMessage, Refused, ServerMessage};

use crate::stage::*;

fn with_lamp() -> Stage {
    let mut stage = Stage::new();
    stage.give(OWN, &Lamp::default());
    stage.record(NodeRecord::Owned { handle: handle(OWN), owned: true });
    stage.events();
    stage
}

fn write(stage: &mut Stage, label: &str) -> Result<(), Error> {
    stage.session.write(OWN, "lamp", "label", Value::Text(label.into()))
}

fn label(stage: &Stage) -> String {
    stage.node(OWN).get::<Lamp>().unwrap().label
}

fn echo(stage: &mut Stage, label: u8, count: u64) {
    let field = NodeRecord::Field { handle: handle(OWN), trait_index: 2, field: 0, value: &[1, label] };
    stage.tell(Channel::Updates, stage.nodes(&[field, NodeRecord::Written { count }]));
}

#[test]
fn a_command_goes_with_the_shown_tick_and_comes_back_typed() {
    let (mut stage, cheer) = (Stage::new(), Cheer { words: "hooray".into() });
    stage.session.send(&cheer).unwrap();
    let [ClientMessage::Command { index, data, seen_tick }] = &stage.sent()[..] else { panic!() };
    assert!((seen_tick - 94.0).abs() < 1e-3, "{seen_tick}");
    stage.tell(Channel::Updates, ServerMessage::Command { index: *index, data: data.clone().into() });
    let [Event::Command(command)] = &stage.events()[..] else { panic!() };
    assert_eq!((command.name(), command.read()), ("cheer", Some(cheer)));
    assert!(command.read::<Score>().is_none());

    let refusal = Refusal::new(RefusalCode::Rate, "");
    stage.tell(
        Channel::Control,
        ServerMessage::Refused { what: Refused::Command(0), refusal: refusal.clone() },
    );
    assert_eq!(stage.events(), [Event::Refused(Box::new(Attempt::Command("cheer".into())), refusal)]);
}

#[test]
fn what_the_server_would_refuse_is_not_sent() {
    let mut stage = with_lamp();
    stage.enter(NodeId(2), at([0.0; 3]));
    stage.give(NodeId(2), &Lamp::default());
    let (session, text) = (&mut stage.session, || Value::Text("a".into()));
    for (outcome, words) in [
        (session.send(&Score(1)), "only by the server"),
        (session.send(&Cheer { words: "a".repeat(16) }), "limit of 16"),
        (session.send_value("cheer", &Value::Bool(true)), "does not fit"),
        (session.send_value("jeer", &text()), "not one of"),
        (session.write(NodeId(2), "lamp", "label", text()), "does not own"),
        (session.write(NodeId(3), "lamp", "label", text()), "not in view"),
        (session.write(OWN, "body", "shape", text()), "no such trait"),
        (session.write(OWN, "lamp", "wick", text()), "no such field"),
        (session.write(OWN, "lamp", "fuel", Value::Uint(1)), "only the server"),
        (session.write(OWN, "lamp", "label", Value::Text("a".repeat(9))), "lamp.label"),
    ] {
        assert!(matches!(&outcome, Err(Error::Invalid(why)) if why.contains(words)), "{outcome:?}");
    }
    assert_eq!(stage.sent(), []);
}

#[test]
fn writes_show_at_once_keep_to_their_rate_and_outlast_old_echoes() {
    let mut stage = with_lamp();
    let sent = |label| [ClientMessage::Write { node: OWN, trait_index: 2, field: 0, value: vec![1, label] }];
    ["a", "b", "c"].into_iter().for_each(|label| write(&mut stage, label).unwrap());
    stage.pass(11);
    assert_eq!(stage.sent(), sent(b'a'));
    echo(&mut stage, b'a', 1);
    assert_eq!((label(&stage), stage.events()), ("c".into(), vec![]));
    stage.pass(2);
    assert_eq!(stage.sent(), sent(b'c'));
    // The game has made something else of it.
    echo(&mut stage, b'C', 2);
    assert_eq!((label(&stage), stage.events()), ("C".into(), vec![Event::NodeChanged(OWN)]));
    assert_eq!(stage.session.next_due(), None);
}

#[test]
fn a_refused_write_is_undone() {
    let mut stage = with_lamp();
    write(&mut stage, "a").unwrap();
    let what = Refused::Write { node: OWN, trait_index: 2, field: 0 };
    stage.tell(
        Channel::Control,
        ServerMessage::Refused { what, refusal: Refusal::new(RefusalCode::Vetoed, "") },
    );
    assert_eq!(label(&stage), "");
    let [Event::NodeChanged(OWN), Event::Refused(attempt, _)] = &stage.events()[..] else { panic!() };
    assert!(matches!(&**attempt, Attempt::Write { node: OWN, field, .. } if field == "label"));
}
