//! Messages, slash commands and the environment.

use worldd_client::{BlockPos, ChatKind, Client, CloseCode, DVec3};

use super::{ask, ending, join, next_line};
use crate::support::{Folder, block_on};

const SCRIPT: &str = r#"
game.on("join", function(player) player:set_team(if player:name() == "cy" then 2 else 1) end)
game.on("allow_chat", function(_, text) return text ~= "rude" and string.gsub(text, "darn", "****") end)
local give = { help = "Gives.", args = {
    { name = "who", type = "player" }, { name = "what", choices = { "gold", "gems" } }, { name = "count", type = "int", optional = true },
} }
chat.command("give", give, function(player, args)
    chat.tell(player, "<red>{}</red> gets {} {}", args.who:name(), args.count or 1, args.what)
end)
chat.command("secret", { permission = "operator" }, function(player) chat.tell(player, "yes") end)
"#;

#[test]
fn messages_reach_the_room_the_team_or_one_player_and_stay_text() {
    let folder = Folder::with_game("[rooms.side]\ngenerator = 'void'", SCRIPT);
    let daemon = folder.serve("--game game");
    block_on(async {
        let (mut ann, mut bo) = (join(daemon.named("ann")).await, join(daemon.named("bo")).await);
        let (mut cy, mut far) =
            (join(daemon.named("cy")).await, join(daemon.named("Far Away").world("side")).await);
        for text in ["rude", "/team psst", "/msg \"far away\" over there", "<red>darn</red>\u{1b}"] {
            ann.say(text).unwrap();
        }
        let line = next_line(&mut bo).await;
        assert_eq!((line.kind, line.text(), &*line.name), (ChatKind::Team, "psst".into(), "ann"));
        let line = next_line(&mut cy).await;
        assert_eq!(
            (line.kind, line.text(), line.spans[0].color),
            (ChatKind::Room, "<red>****</red>".into(), None)
        );
        let line = next_line(&mut far).await;
        assert_eq!(
            (line.kind, line.text(), line.player),
            (ChatKind::Private, "over there".into(), Some(ann.player_id()))
        );

        (0..200).for_each(|count| far.say(&format!("{count}")).unwrap());
        let mut passed = 0;
        while next_line(&mut far).await.kind != ChatKind::Error {
            passed += 1;
        }
        assert!((10..100).contains(&passed), "{passed}");
    });
}

#[test]
fn commands_have_types_rights_help_and_completion() {
    let folder = Folder::with_game("", SCRIPT);
    let daemon = folder.serve("--game game");
    block_on(async {
        let (mut ann, mut op) = (join(daemon.named("<b>ann")).await, join(daemon.operator("op")).await);
        ann.say("/GIVE <B>ann Gems 3").unwrap();
        let line = next_line(&mut ann).await;
        assert_eq!(
            (line.text(), line.spans[0].color.is_some(), line.spans[0].bold),
            ("<b>ann gets 3 gems".into(), true, false)
        );
        for (typed, part) in [
            (
                "/give op gold 1.5",
                "count must be a whole number, not \"1.5\"; use /give <who> <gold|gems> [count]",
            ),
            ("/give nobody gold", "there is no player \"nobody\""),
            ("/give op", "what is missing"),
            ("/giev", "did you mean /give?"),
            ("/help give", "Gives."),
            ("/secret", "you may not use /secret"),
            ("/kick op", "you may not use /kick"),
            ("/fill ~ ~ stone", "you may not use /fill"),
            ("/time night", "only an operator"),
        ] {
            let answer = ask(&mut ann, typed).await;
            assert!(answer.contains(part), "{typed}: {answer}");
        }
        assert!(
            !ask(&mut ann, "/help").await.contains("/secret")
                && ask(&mut op, "/help").await.contains("/secret")
        );
        for (typed, options) in
            [("/gi", &["/give"][..]), ("/give o", &["op"]), ("/give op g", &["gems", "gold"]), ("/se", &[])]
        {
            assert_eq!(ann.complete(typed).await.unwrap().options, options, "{typed}");
        }

        assert_eq!(ask(&mut op, "/fill 1,70,1 2 71 2 stone").await, "8 blocks");
        assert_eq!(ask(&mut op, "/stack 1,70,1 2,71,2 up 1").await, "8 blocks");
        assert_eq!(ask(&mut op, "/undo").await, "8 blocks");
        let block = |y| daemon.api.get(&format!("blocks/{}", BlockPos::new(1, y, 1)))["block"].clone();
        assert_eq!([block(71), block(72)], ["stone", "air"]);
        op.say("/tp 1,72,1").unwrap();
        op.run_until(|op| op.position().distance(DVec3::new(1.5, 72.0, 1.5)) < 0.1).await.unwrap();
        op.say("/kick <b>ann be nice").unwrap();
        assert_eq!(ending(&mut ann).await, (CloseCode::Kicked, "be nice".into()));
    });
}

#[test]
fn a_kick_arrives_with_its_reason_while_chunks_are_still_streaming() {
    let folder = Folder::new();
    let daemon = folder.serve("");
    block_on(async {
        for _ in 0..30 {
            let mut ann = Client::connect(daemon.named("ann").view_radius(8)).await.unwrap();
            ann.run_until(|ann| ann.stats().chunks_received > 0).await.unwrap();
            daemon.api.ok("POST", "players/ann/kick", r#"{"reason": "out"}"#);
            assert_eq!(ending(&mut ann).await, (CloseCode::Kicked, "out".into()));
        }
    });
}

#[test]
fn the_time_of_day_is_everyones_and_is_saved() {
    let folder = Folder::new();
    let daemon = folder.serve("--generator flat");
    block_on(async {
        let (mut ann, mut op) = (join(daemon.named("ann")).await, join(daemon.operator("op")).await);
        assert_eq!(ask(&mut op, "/time 18:30").await, "it is 18:30");
        ask(&mut op, "/time 6 60").await;
        ann.run_until(|ann| (6.01..7.0).contains(&ann.environment().time)).await.unwrap();
        ask(&mut op, "/time 18.5 0").await;
        ann.run_until(|ann| ann.environment().time == 18.5).await.unwrap();
    });
    daemon.signal(rustix::process::Signal::TERM);
    assert_eq!(daemon.exit_status(), Some(0));
    let daemon = folder.serve("");
    assert_eq!(block_on(join(daemon.named("ann"))).environment().time, 18.5);
}
