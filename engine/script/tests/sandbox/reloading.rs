//! New code takes over a room that is running.

use worldd_scene::NodeData;
use worldd_schema::{NodeId, Value};
use worldd_script::ScriptLimits;

use crate::harness::{Harness, TRAITS, package};

const COUNTER: &str = "local state = game.state('s', { ticks = 0 })
    local loud = game.watch({ tags = { 'loud' } }, { enter = function() print('entered') end })
    game.on('start', function()
        state.node, state.at = nodes.spawn({ tags = { 'loud' }, traits = { health = {} } }), vec3(3, 4, 0)
        timers.every(1 / 60, 'bell')
    end)
    game.on('reload', function() print('reload', state.ticks, state.at:length(), state.node == loud:nodes()[1]) end)
    game.on('tick', function() state.ticks += 1 print('tick') end)
    game.trait('health', { start = function() print('start') end, tick = function() print('node') end })
    game.timer('bell', function() print('bell') end)
    chat.command('hello', {}, print)";

#[test]
fn a_reload_keeps_declared_state_and_doubles_no_handler() {
    let mut harness = Harness::new(COUNTER);
    harness.run(2);
    assert_eq!(harness.lines(), ["entered", "start", "tick", "node", "bell", "tick", "node"]);
    harness.reload(
        &COUNTER.replace("print('tick')", "print('tock', state.added)").replace("ticks = 0", "added = 7"),
    );
    harness.run(1);
    assert_eq!(harness.lines(), ["reload 2 5 true", "bell", "tock 7", "node"]);
    assert_eq!((harness.names().len(), harness.scripts().0.chat_commands().len()), (1, 1));

    // Code that does not declare the state leaves it for later code.
    harness.reload("");
    harness.run(1);
    assert_eq!((harness.lines(), harness.scripts().0.chat_commands()), (vec![], vec![]));
    harness.reload(COUNTER);
    assert_eq!(harness.lines(), ["reload 3 5 true"]);
}

#[test]
fn code_that_fails_with_the_rooms_state_leaves_the_old_running() {
    let mut harness = Harness::new(COUNTER);
    harness.run(1);
    let script = "local state = game.state('s', { ticks = 0 })\nassert(state.ticks == 0, 'too late')";
    let package = package(TRAITS, script, ScriptLimits::default()).unwrap();
    let fault = harness.scripts().0.prepare(package, None).err().unwrap();
    assert_eq!((fault.line, &*fault.message), (2, "too late"));
    harness.lines();
    harness.run(1);
    assert_eq!(harness.lines(), ["bell", "tick", "node"]);
}

#[test]
fn a_syntax_error_has_its_line() {
    for (script, line) in [("local = 1", 1), ("--!strict\r\n\r\nlocal x = (\r\n)", 4)] {
        assert_eq!(package("", script, ScriptLimits::default()).unwrap_err().line, Some(line));
    }
}

#[test]
fn waiting_calls_end_and_are_reported() {
    let script = "game.on('start', function()
            for _ = 1, 2 do task.spawn(function() task.wait(0.1) print('woken') end) end
            storage.game:get('key') print('answered')
        end)";
    let mut harness = Harness::new(script);
    harness.run(1);
    let (errand, _) = harness.scripts().0.take_errands().remove(0);
    harness.reload(script);
    let lines = harness.lines();
    let has = |count, place| lines.iter().any(|line| line.starts_with(count) && line.contains(place));
    assert!(
        lines.len() == 2 && has("2 waiting", "main.luau:2;") && has("1 waiting", "main.luau:3;"),
        "{lines:?}"
    );
    harness.scripts().0.reply(errand, Ok(serde_json::json!({"version": 0})));
    harness.run(20);
    assert_eq!(harness.lines(), [""; 0]);
}

#[test]
fn what_is_no_data_in_a_state_is_reported() {
    let script = "local mixed, ring = game.state('mixed', {}), game.state('ring', {})
        game.on('start', function() mixed.n, mixed.call, ring.n, ring.next = 1, print, 1, ring end)
        game.on('reload', function() print(mixed.n, mixed.call, ring.n) end)";
    let mut harness = Harness::new(script);
    harness.run(1);
    harness.reload(script);
    let mut messages: Vec<_> = harness.faults.drain(..).map(|fault| fault.message).collect();
    messages.sort();
    assert!(messages[0].contains("\"mixed\" has lost 1") && messages[1].contains("\"ring\" starts afresh"));
    assert_eq!(harness.lines(), ["1 nil nil"]);
}

#[test]
fn a_hundred_reloads_leak_nothing() {
    let version = |round| {
        // Each has a query and a waiting call that no other has.
        format!(
            "{COUNTER} game.watch({{ tags = {{ 't{round}' }} }}) game.on('reload', function() task.wait(9) end)"
        )
    };
    let mut harness = Harness::new(&version(1000));
    let mut sizes = Vec::new();
    for round in 1001..=1100 {
        harness.run(1);
        let package = package(TRAITS, &version(round), ScriptLimits::default()).unwrap();
        let (scripts, stage) = harness.scripts();
        let (watcher, prepared) =
            (std::sync::Arc::downgrade(&package), scripts.prepare(package, None).unwrap());
        scripts.adopt(stage, prepared);
        sizes.push((watcher, scripts.memory_bytes(), stage.bytes()));
    }
    harness.listen();
    harness.lines();
    harness.run(1);
    assert_eq!(harness.lines(), ["bell", "tick", "node"]);
    // A sandbox holds its package, so none of the earlier ones is left.
    assert_eq!(sizes.iter().filter(|(package, ..)| package.strong_count() > 0).count(), 1);
    assert!(sizes[99].1 < 2 * sizes[0].1 && sizes[99].2 == sizes[0].2, "{:?}", [&sizes[0], &sizes[99]]);
}

/// Saved by a game whose `health` had `hearts` and text for `points`, and which had `mana`.
fn saved() -> NodeData {
    let mut node = NodeData::new(NodeId(7), [0.0, 1.0, 0.0]);
    let health = vec![("hearts".into(), Value::Uint(3)), ("points".into(), Value::Text("many".into()))];
    node.traits = vec![("health".into(), health), ("mana".into(), vec![("left".into(), Value::Uint(5))])];
    node.persistent = true;
    node
}

fn unread(harness: &Harness) -> Vec<String> {
    harness.room.scene().unread_fields(NodeId(7)).into_iter().map(|(name, _)| name.to_string()).collect()
}

#[test]
fn migrate_has_the_old_fields_once_and_before_other_hooks() {
    let script = "game.migrate('health', function(node, old) print(json.encode(old)) node:set('health', 'points', 2 * old.hearts) end)
        game.migrate('mana', function(node, old) print(json.encode(old)) end)
        game.trait('health', { start = function(node) print(node:get('health', 'points')) end })";
    let mut harness = Harness::new(script);
    harness.run(1);
    harness.room.load_nodes(&[saved()]).unwrap();
    harness.run(2);
    assert_eq!(harness.lines(), [r#"{"hearts":3,"points":"many"}"#, r#"{"left":5}"#, "6"]);
    harness.reload(script);
    harness.run(1);
    assert_eq!((harness.lines(), unread(&harness)), (vec![], vec![]));
}

#[test]
fn old_fields_are_kept_until_a_migration_succeeds() {
    let mut harness = Harness::new("game.migrate('health', function() task.wait() end)");
    harness.room.load_nodes(&[saved()]).unwrap();
    harness.run(3);
    harness.expect_fault(1, "can't wait");
    assert_eq!(unread(&harness), ["health", "mana"]);
    harness.reload("game.migrate('health', function(_, old) print(old.hearts) end)");
    harness.run(1);
    assert_eq!((harness.lines(), unread(&harness)), (vec!["3".into()], vec!["mana".into()]));
}
