//! Scenario files, with a game of their own.

use std::path::Path;

use crate::harness::{Run, run, tester, write};

const GAME: &str = r#"
format = 1
name = "Test"

[world]
generator = "flat"

[rooms.arena]
generator = "flat"
players = 2

[commands.wave]
from = "client"
fields.times = "u8"
fields.at = "node"
fields.words = { type = "list", of = "text", max = 4 }
"#;

/// It answers each wave that has the right values with a line of chat.
const SCRIPT: &str = r#"
game.command("wave", function(player, wave)
	if wave.times == 3 and wave.at == player and wave.words[2] == "b" then
		chat.tell(player, "waved")
	end
end)
"#;

fn play(folder: &Path, behaviours: &str) -> Run {
    write(folder, "game/game.toml", GAME);
    write(folder, "game/scripts/main.luau", SCRIPT);
    // As Windows would save it.
    let text = format!("\u{feff}game = 'game'\nplayers = 4\nseconds = 3\nview_radius = 2\n{behaviours}");
    run(tester("--verify 2 --json --scenario").arg(write(folder, "load.toml", &text.replace('\n', "\r\n"))))
}

#[test]
fn a_games_commands_reach_its_script_with_their_values() {
    let run = play(
        tempfile::tempdir().unwrap().path(),
        "[behaviours.waver]\nedits_per_second = 1\n\
         commands = [{ name = 'wave', every_seconds = 1, fields = { times = 3, at = 'self', words = ['a', 'b'] } }]",
    );
    run.assert_passed();
    assert_eq!(run.number("commands_refused"), 0.0);
    assert!(run.number("commands_sent") >= 4.0);
    assert_eq!(run.number("chat_received"), run.number("commands_sent"));
}

#[test]
fn a_command_that_the_game_would_not_take_is_refused_before_the_run() {
    for (command, words) in [
        ("name = 'bow'", "no command bow that players may send; it has wave"),
        ("name = 'wave', fields = { at = 'self', time = 1 }", "no field time"),
        ("name = 'wave', fields = { at = 'self', times = 300 }", "the command wave does not fit"),
        ("name = 'wave', fields = { at = 'nobody' }", "the field at: no node nobody is in sight"),
    ] {
        let behaviours = format!("[behaviours.a]\ncommands = [{{ every_seconds = 1, {command} }}]");
        play(tempfile::tempdir().unwrap().path(), &behaviours).assert_says(2, words);
    }
}

#[test]
fn chat_is_timed_until_it_comes_back_and_refusals_are_quoted() {
    let run = play(
        tempfile::tempdir().unwrap().path(),
        "arrivals_per_second = 20\n\
         [behaviours.talker]\nweight = 3\nwalk = 'stand'\nchat = { every_seconds = 1, lines = ['hello'] }\n\
         [behaviours.lost]\nedits_per_second = 1\nchat = { every_seconds = 1, lines = ['/nonsense'] }",
    );
    run.assert_passed();
    run.assert_says(0, "Refused chat lines and slash commands");
    run.assert_positive(&["chat_ms.count", "chat_refused"]);
    assert_eq!(run.number("chat_ms.count") + run.number("chat_refused"), run.number("chat_sent"));
    assert_eq!(run.number("chat_received"), 4.0 * run.number("chat_ms.count"));
}

#[test]
fn matched_players_visit_rooms_and_come_back_to_be_checked() {
    let run = play(
        tempfile::tempdir().unwrap().path(),
        "[behaviours.player]\nedits_per_second = 5\nmatch = { say = '/join arena', every_seconds = 2, stay_seconds = 0.5 }",
    );
    run.assert_passed();
    assert!(run.number("match_ms.count") >= 4.0);
    assert_eq!([run.number("chat_refused"), run.number("verified_chunks")], [0.0, 2.0 * 81.0 + 2.0 * 19.0]);
}

#[test]
fn a_mistake_is_shown_with_its_file_and_line() {
    let run = play(tempfile::tempdir().unwrap().path(), "[behaviours.a]\nedits_per_second = 50");
    for words in ["load.toml", "line 6", "50 is not from 0 to 20"] {
        run.assert_says(2, words);
    }
}
