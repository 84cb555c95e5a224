//! Names, roles, regions, bans and the audit log.

use serde_json::{Value, json};
use worldd_chunk_store::{Batch, Database};
use worldd_client::{CloseCode, RefusalCode};
use worldd_host::{Actor, AdminReply, AdminRequest, Change, ErrorKind, HostSettings, Role};
use worldd_voxel::{BlockPos, PlayerId};

use crate::harness::{Sim, TOKEN, area, fill, options, settings};

const CELL: BlockPos = BlockPos::new(1, 1, 1);
const OUTSIDE: BlockPos = BlockPos::new(-1, 1, 1);

impl Sim {
    fn id(&self, index: usize) -> PlayerId {
        self.players[index].session.player_id()
    }

    fn name_of(&mut self, index: usize) -> String {
        let (players, id) = (self.access(json!({"op": "players"})).unwrap(), json!(self.id(index)));
        players["players"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap()["name"]
            .as_str()
            .unwrap()
            .into()
    }

    fn give(&mut self, index: usize, role: &str) {
        self.access(json!({"op": "role", "player": self.id(index), "role": role})).unwrap();
        self.assert_converged();
    }

    fn reason(&self, index: usize) -> &str {
        self.players[index].closed.as_ref().map_or("still here", |(_, reason)| reason)
    }

    fn rejoin(&mut self, index: usize) -> &str {
        self.connect(index);
        self.run(30);
        self.reason(index)
    }

    fn bulk(&mut self, index: usize, op: Value) -> Result<u64, RefusalCode> {
        self.run(30);
        self.act(index, |it| it.bulk(json!({"ops": [op]})))
            .map(|ack| ack.changed)
            .map_err(|refusal| refusal.code)
    }
}

/// Ann and Bob, who may make bulk edits.
fn pair(change: impl FnOnce(&mut HostSettings)) -> Sim {
    let mut settings = settings();
    (settings.room.rules.bulk_edits, settings.room.rules.undo) = (true, true);
    change(&mut settings);
    let mut sim = Sim::new(0, "flat", settings);
    sim.join(options(0).name("Ann"));
    sim.join(options(1).name("Bob"));
    sim
}

#[test]
fn a_name_stays_with_its_first_key() {
    let mut sim = pair(|_| ());
    sim.crash();
    sim.disconnect(0);
    for (key, typed) in [(2, "Ann"), (3, " aNN"), (4, "\u{410}nn"), (5, "operator")] {
        let index = sim.join(options(key).name(typed));
        assert_eq!(sim.name_of(index), format!("{}#{:.6}", typed.trim(), sim.id(index).to_string()));
    }
    let back = sim.join(options(0));
    assert_eq!(sim.name_of(back), "Ann");
    sim.join(options(0).name("Anna"));
    let heir = sim.join(options(6).name("Ann"));
    assert_eq!(sim.name_of(heir), "Ann", "a player owns one name");
}

#[test]
fn a_store_with_no_roster_gives_names_to_those_who_have_built_under_them() {
    let mut sim = pair(|_| ());
    sim.edit(0, &[(CELL, "glass")]).unwrap();
    sim.database.meta().write(Batch { removals: vec![vec![5]..vec![6]], ..Batch::default() }).unwrap();
    let [ann, bob] = [(2, "Ann"), (3, "Bob")].map(|(key, name)| sim.join(options(key).name(name)));
    assert!(sim.name_of(ann).starts_with("Ann#") && sim.name_of(bob) == "Bob");
}

#[test]
fn a_rebound_player_has_their_name_and_place_and_the_old_key_nothing() {
    let mut sim = pair(|_| ());
    sim.teleport(0, [40.0, 1.0, 0.0]);
    let (ann, new) = (sim.id(0), sim.join(options(2).name("Ann")));
    sim.access(json!({"op": "rebind", "player": "ann", "key": sim.id(new)})).unwrap();
    sim.run(5);
    assert!(sim.players[0].closed.is_some() && sim.rejoin(0).contains("replaced this key"));
    assert_eq!(sim.rejoin(new), "still here");
    assert_eq!(
        (sim.id(new), sim.name_of(new), sim.players[new].session.transform().position.x),
        (ann, "Ann".into(), 40.0)
    );
}

#[test]
fn a_role_holds_at_once_and_lasts() {
    let mut sim = pair(|settings| settings.policy.guest_role = Role::Visitor);
    let code = |sim: &mut Sim| sim.edit(0, &[(CELL, "glass")]).err().map(|refusal| refusal.code);
    assert_eq!(code(&mut sim), Some(RefusalCode::Denied));
    assert_eq!(sim.say(0, "/fill ~ ~ glass"), "you may not use /fill");
    sim.give(0, "admin");
    assert!(sim.players[0].session.rules().is_operator);
    sim.give(0, "builder");
    sim.crash();
    assert_eq!((code(&mut sim), sim.players[0].session.rules().is_operator), (None, false));
    sim.access(json!({"op": "role", "player": "Ann", "role": null})).unwrap();
    sim.assert_converged();
    assert_eq!(code(&mut sim), Some(RefusalCode::Denied));
}

#[test]
fn a_role_limits_volume_and_blocks_however_they_are_placed() {
    let mut sim = pair(|settings| {
        settings.policy.builders.max_edit_volume = Some(1000);
        settings.policy.builders.denied_blocks = vec![" *LAMP".into()];
    });
    let filling =
        |max: i32, block| json!({"op": "fill", "min": [0, 5, 0], "max": [9, max, 9], "pattern": block});
    assert_eq!(sim.bulk(0, filling(14, "glass")), Ok(1000));
    assert_eq!(sim.bulk(0, filling(15, "stone")), Err(RefusalCode::TooLarge));
    assert_eq!(sim.bulk(0, filling(2000, "stone")), Err(RefusalCode::TooLarge));
    assert_eq!(sim.bulk(0, filling(14, "stone,red_lamp")), Err(RefusalCode::Denied));
    assert_eq!(sim.edit(0, &[(CELL, "lamp")]).unwrap_err().reason, "a builder may not place lamp");

    sim.ask(fill(CELL, "lamp", None)).unwrap();
    sim.act(0, |it| it.copy(CELL.into())).unwrap();
    assert_eq!(sim.bulk(0, json!({"op": "paste", "at": [3, 1, 3]})), Err(RefusalCode::Denied));
    sim.edit(0, &[(CELL, "air")]).unwrap();
    sim.act(0, |it| it.undo()).unwrap();
    sim.give(1, "moderator");
    assert_eq!((sim.block(CELL), sim.bulk(1, filling(15, "lamp"))), ("lamp".into(), Ok(1100)));
}

#[test]
fn a_region_guards_its_cells_from_every_kind_of_edit() {
    let mut sim = pair(|_| ());
    sim.edit(0, &[(CELL, "glass")]).unwrap();
    sim.access(json!({"op": "protect", "world": "main", "name": "Town", "min": [9, 9, 9], "max": [0, 0, 0]}))
        .unwrap();
    sim.crash();
    let before = sim.hash(area([-99, -99, -99], [99, 99, 99]));
    assert_eq!(
        sim.edit(0, &[(OUTSIDE, "stone"), (CELL, "air")]).unwrap_err().reason,
        "the region town is protected"
    );
    assert_eq!(sim.act(0, |it| it.undo()).unwrap_err().code, RefusalCode::Denied);
    for op in [
        json!({"op": "fill", "min": [-3, 1, 0], "max": [0, 1, 0], "pattern": "stone"}),
        json!({"op": "fill", "min": [-99, -99, -99], "max": [99, 99, 99], "pattern": "stone,dirt"}),
        json!({"op": "move", "min": [1, 1, 1], "max": [1, 1, 1], "by": [-9, 0, 0]}),
    ] {
        assert_eq!(sim.bulk(0, op), Err(RefusalCode::Denied));
    }
    assert_eq!(sim.say(0, "/fill 1,1,1 1,1,1 air"), "the region town is protected");
    let ann = Actor { id: Some(sim.id(0)), name: "Ann".into(), role: Role::Builder };
    let over_http = AdminRequest::EditAs(ann, None, Change::Ops(vec![worldd_edit::Op::set(CELL, "air")]));
    assert_eq!(sim.ask(over_http).unwrap_err().kind, ErrorKind::Forbidden);
    assert_eq!(sim.hash(area([-99, -99, -99], [99, 99, 99])), before);

    // Only the cells that change count.
    assert_eq!(
        sim.bulk(0, json!({"op": "walls", "min": [-1, 1, -1], "max": [10, 1, 10], "pattern": "stone"})),
        Ok(44)
    );
    sim.give(1, "moderator");
    assert!(sim.say(1, "/protect plot 1,1,1 2,2,2").starts_with("plot: 1,1,1 to 2,2,2"));
    assert!(sim.say(1, "/trust plot ann").ends_with("and 1 members"));
    assert!(
        sim.edit(0, &[(CELL, "air")]).is_ok() && sim.edit(0, &[(CELL.offset(2, 0, 0), "stone")]).is_err()
    );
    assert_eq!(sim.say(1, "/protect vault 5,5,5 6,6,6 admin"), "this takes an admin");
    sim.say(1, "/unprotect town");
    sim.edit(0, &[(CELL.offset(2, 0, 0), "stone")]).unwrap();
}

#[test]
fn half_a_door_neither_comes_nor_goes_in_a_region() {
    for far in [0, 4000] {
        let mut sim = pair(|_| ());
        let row = |block| json!({"op": "fill", "min": [1, 1, 1], "max": [1 + far, 1, 1], "pattern": block});
        sim.access(
            json!({"op": "protect", "world": "main", "name": "sky", "min": [0, 2, 0], "max": [9, 9, 9]}),
        )
        .unwrap();
        sim.bulk(0, row("oak_door")).unwrap();
        assert_eq!(sim.block(CELL.offset(0, 1, 0)), "air");
        sim.bulk(0, row("air")).unwrap();
        sim.ask(fill(CELL, "oak_door", None)).unwrap();
        sim.bulk(0, row("air")).unwrap();
        assert!(sim.block(CELL.offset(0, 1, 0)).starts_with("oak_door"));
    }
}

#[test]
fn only_an_admin_adds_to_the_table_of_blocks() {
    let mut sim = pair(|_| ());
    sim.give(0, "moderator");
    for far in [1, 4000] {
        let row = json!({"op": "fill", "min": [1, 1, 1], "max": [far, 1, 1], "pattern": "made:up"});
        assert_eq!(sim.bulk(0, row), Err(RefusalCode::Block));
    }
    sim.ask(fill(CELL, "made:up[facing=north]", None)).unwrap();
    sim.act(0, |it| it.copy(CELL.into())).unwrap();
    assert_eq!(sim.bulk(0, json!({"op": "paste", "at": [3, 1, 3], "rotate": 90})), Ok(1));
    assert_eq!(sim.block(BlockPos::new(3, 1, 3)), "made:up[facing=east]");
}

#[test]
fn an_edit_over_http_takes_a_place_in_the_room_and_keeps_the_rate() {
    let mut sim = pair(|settings| settings.room.rules.cells_per_second = 20);
    let ann = Actor { id: Some(sim.id(0)), name: "Ann".into(), role: Role::Builder };
    let edit =
        || AdminRequest::EditAs(ann.clone(), None, Change::Ops(vec![worldd_edit::Op::set(CELL, "glass")]));
    let refusals: Vec<_> = (0..3).map(|_| sim.ask(edit()).err().map(|error| error.message)).collect();
    assert_eq!(refusals, [None, None, Some("over 20 cells a second".into())]);
    sim.disconnect(0);
    sim.run(100);
    assert!(sim.ask(edit()).unwrap_err().message.ends_with("join it first"));
}

#[test]
fn a_token_for_a_name_does_not_go_to_a_guest_who_has_taken_it() {
    let mut sim = pair(|_| ());
    let refusal = sim.access(json!({"op": "enrol", "name": "ann", "role": "admin"})).unwrap_err();
    assert!(refusal.kind == ErrorKind::Conflict && refusal.message.ends_with(&sim.id(0).to_string()));
    for name in [sim.id(0).to_string(), "ann".into()] {
        assert_eq!(sim.access(json!({"op": "enrol", "name": name})).unwrap()["name"], "Ann");
    }
    let start = format!("{:.6}", sim.id(1).to_string());
    let refusal = sim.access(json!({"op": "role", "player": start, "role": "admin"})).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::NotFound);
}

#[test]
fn a_ban_and_a_mute_hold_at_once_last_and_end() {
    let mut sim = pair(|_| ());
    sim.give(1, "moderator");
    assert!(sim.say(1, "/mute ann 1h shouting").contains("is muted until"));
    sim.crash();
    for line in ["hello", "/msg bob hello"] {
        assert!(sim.say(0, line).ends_with(": shouting"));
    }
    sim.say(1, "/ban ann 2h griefing");
    assert!(sim.reason(0).starts_with("you are banned until 2027") && sim.reason(0).ends_with("griefing"));
    sim.crash();
    assert!(sim.rejoin(0).contains("banned"));
    sim.millis_skipped += 2 * 3_600_000;
    assert_eq!(sim.rejoin(0), "still here");
    assert_eq!((sim.say(0, "hello"), sim.say(1, "/bans")), ("hello".into(), "nobody is banned".into()));
}

#[test]
fn a_ban_that_meets_a_login_keeps_it_out() {
    for (seed, head_start) in (0..40).zip((0..20).cycle()) {
        let mut sim = Sim::new(seed, "void", settings());
        sim.weather.max_delay_ticks = 3;
        sim.next_address = "2001:db8::7".parse().unwrap();
        sim.add_player(options(0));
        sim.run(head_start);
        sim.access(json!({"op": "ban", "target": "2001:DB8:1:2::/32"})).unwrap();
        sim.run(60);
        assert_eq!(sim.reason(0), "you are banned");
    }
}

#[test]
fn an_address_is_held_to_its_players_its_new_names_and_its_bans() {
    let mut sim = Sim::new(0, "void", HostSettings { max_players: 3, ..settings() });
    sim.access(json!({"op": "ban", "target": "192.0.2.0/24"})).unwrap();
    sim.next_address = "::ffff:192.0.2.9".parse().unwrap();
    let [guest, operator] = [options(0), options(1).admin_token(TOKEN)].map(|it| sim.join(it));
    assert_eq!([sim.reason(guest), sim.reason(operator)], ["you are banned", "still here"]);

    let mut settings = settings();
    settings.policy.per_address = Some(2);
    let mut sim = Sim::new(0, "void", settings);
    for (key, address) in (0..).zip(["2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8:0:1::1"]) {
        sim.next_address = address.parse().unwrap();
        sim.join(options(key).name(format!("player {key}")));
    }
    let closed: Vec<_> = sim.players.iter().map(|it| it.closed.as_ref().map(|(code, _)| *code)).collect();
    assert_eq!(closed, [None, None, Some(CloseCode::Full), None]);
    sim.disconnect(0);
    sim.next_address = "2001:db8::4".parse().unwrap();
    let nameless = sim.join(options(4));
    sim.disconnect(nameless);
    assert!(sim.rejoin(2) == "still here" && sim.name_of(2).starts_with("player 2#"));
    sim.disconnect(2);
    assert!(sim.rejoin(0) == "still here" && sim.name_of(0) == "player 0");
}

#[test]
fn the_allow_list_sends_away_all_others_but_the_staff() {
    let mut sim = pair(|_| ());
    let carl = sim.join(options(2).name("Carl"));
    sim.give(1, "moderator");
    sim.say(1, "/allow ann");
    assert_eq!(sim.say(1, "/allowlist on"), "this takes an admin");
    sim.access(json!({"op": "enforce_list", "enforced": true})).unwrap();
    sim.run(10);
    assert!(sim.reason(carl).ends_with(&format!("allow list. Your id is {}", sim.id(carl))));
    assert_eq!([sim.reason(0), sim.reason(1)], ["still here"; 2]);
    sim.say(1, "/disallow ann");
    sim.run(10);
    assert!(sim.reason(0).contains("allow list"));
}

#[test]
fn nobody_acts_on_their_own_rank_or_above_and_the_log_has_every_act() {
    let mut sim = pair(|_| ());
    let carl = sim.join(options(2).name("Carl").admin_token(TOKEN));
    assert_eq!(sim.say(0, "/kick bob"), "you may not use /kick");
    sim.give(0, "moderator");
    sim.give(1, "moderator");
    sim.disconnect(1);
    for line in ["/ban bob", "/kick carl", "/role ann admin", "/role bob visitor"] {
        assert_eq!(sim.say(0, line), "this takes an admin", "{line}");
    }
    sim.say(0, "/announce <red>Lunch");
    assert!(sim.heard(carl).contains(&"<red>Lunch".into()));
    sim.say(carl, "/time noon");
    sim.run(10);
    sim.crash();
    let log = sim.access(json!({"op": "audit", "limit": 100})).unwrap();
    let acts = log["entries"].as_array().unwrap().iter();
    let acts: Vec<_> =
        acts.map(|it| format!("{} {}", it["actor"].as_str().unwrap(), it["act"].as_str().unwrap())).collect();
    assert_eq!(acts[..2], ["Carl /time noon", "Ann announce text=\"<red>Lunch\""]);
    assert_eq!((acts.len(), &log["entries"][2]["outcome"]), (8, &json!("refused: this takes an admin")));
}

#[test]
fn an_erased_player_leaves_only_their_builds() {
    let mut sim = pair(|_| ());
    sim.edit(0, &[(CELL, "glass")]).unwrap();
    sim.act(0, |it| it.copy(CELL.into())).unwrap();
    sim.teleport(0, [40.0, 1.0, 0.0]);
    let ann = sim.id(0);
    sim.access(json!({"op": "erase", "player": "Ann"})).unwrap();
    let Ok(AdminReply::History(changes)) = sim.ask(AdminRequest::History(CELL, 1)) else { panic!() };
    assert!(!format!("{changes:?}").contains("Ann") && sim.block(CELL) == "glass", "{changes:?}");
    assert_eq!(sim.ask(AdminRequest::Clipboard(Some(ann))).unwrap_err().kind, ErrorKind::NotFound);
    let other = sim.join(options(2).name("Ann"));
    assert_eq!(sim.name_of(other), "Ann");
    assert_eq!(sim.rejoin(0), "still here");
    assert_eq!(sim.players[0].session.transform().position.x, 0.5);
}

#[test]
fn a_player_makes_the_server_load_only_so_many_chunks() {
    let mut settings = settings();
    settings.room.views_per_minute = 1;
    let mut sim = Sim::new(0, "void", settings);
    sim.join(options(0).view_radius(8));
    let view = sim.players[0].session.stats().chunks_received;
    // Going back and forth costs as much as going on.
    for x in [900.0, 0.0, 900.0, 0.0] {
        sim.players[0].session.request_teleport(worldd_client::Transform::at([x, 1.0, 0.0]));
        sim.run(60);
    }
    let views = sim.players[0].session.stats().chunks_received as f64 / view as f64;
    assert!((3.0..3.3).contains(&views), "{views}");
    sim.run_until(|sim| sim.players[0].session.stats().chunks_received > view * 3 + 100);
}
