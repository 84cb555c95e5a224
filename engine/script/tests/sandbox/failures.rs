//! What is left after a script has failed.

use std::time::Duration;

use worldd_schema::Value;
use worldd_sim::{Demand, Game};

use crate::harness::{Harness, SPENT, once};

#[test]
fn an_error_has_its_file_line_and_stack_and_spares_the_other_handlers() {
    let script = "local function inner(node)
            return node:get('helth')
        end
        game.on('tick', function()
            inner(nodes.spawn({}))
        end)
        game.on('tick', function() print('second') end)";
    let mut harness = Harness::new(script);
    harness.run(1);
    let fault = harness.expect_fault(2, "get: there is no trait \"helth\"; did you mean \"health\"?");
    assert_eq!(fault.stack, "scripts/main.luau:2 in inner\nscripts/main.luau:5");
    assert_eq!(harness.lines(), ["second"]);
}

#[test]
fn a_hook_that_fails_halfway_leaves_no_node() {
    let spawns = "local a = nodes.spawn({ name = 'a', persistent = true }) nodes.spawn({ parent = a }) \
        a:duplicate(vec3(1, 1, 1))";
    let watch = "game.watch({}, { enter = function(node) print('entered', node) end })";
    for (end, cause) in [
        ("error('no')", "no"),
        ("while true do end", SPENT),
        ("nodes.spawn({ name = 'b', traits = { health = { points = 256 } } })", "points"),
        ("nodes.spawn({ name = 'b', tags = { 'fine', 5 } })", "expected a string"),
    ] {
        let mut harness = Harness::new(&once(watch, &format!("{spawns} {end}")));
        harness.run(2);
        harness.expect_fault(2, cause);
        assert_eq!((harness.lines(), harness.names()), (vec!["next".into()], vec![]), "{end}");
    }
}

#[test]
fn only_the_nodes_since_the_last_wait_go() {
    let code = "nodes.spawn({ name = 'kept' }) pcall(nodes.spawn, { name = 'half', team = -1 }) \
        task.spawn(function() nodes.spawn({ name = 'apart' }) end) \
        task.wait() nodes.spawn({ name = 'lost' }) error('no')";
    let mut harness = Harness::new(&once("", code));
    harness.run(2);
    harness.expect_fault(2, "no");
    assert_eq!(harness.names(), ["kept", "apart"]);
}

#[test]
fn create_and_start_are_tried_again_with_no_duplicates() {
    for hook in ["create", "start"] {
        let script = |end: &str| {
            format!(
                "game.on('{hook}', function() nodes.spawn({{ name = 'a' }}) task.spawn(nodes.spawn, {{ name = 'c' }}) end)
                game.on('{hook}', function() nodes.spawn({{ name = 'b' }}) {end} end)"
            )
        };
        let mut harness = Harness::new(&script("error('no')"));
        harness.run(1);
        harness.expect_fault(2, "no");
        assert_eq!((harness.names(), harness.scripts().0.is_created()), (vec![], false));
        for _ in 0..2 {
            harness.reload(&script(""));
            harness.run(1);
            assert_eq!(harness.names(), ["a", "b", "c"]);
        }
        assert_eq!(harness.scripts().0.is_created(), hook == "create");
    }
}

#[test]
fn a_handle_to_a_destroyed_node_never_means_another() {
    let script = "local old game.on('start', function() old = nodes.spawn({ name = 'old' }) old:destroy() end)
        game.on('tick', function() local new = nodes.spawn({ name = 'new' }) assert(new ~= old and not old:exists())
            old:set_name('changed')
        end)";
    let mut harness = Harness::new(script);
    for _ in 0..3 {
        harness.run(1);
        harness.expect_fault(3, "node 100 is gone");
    }
}

#[test]
fn a_trait_hook_passes_over_a_node_that_has_just_gone() {
    let script = "game.on('start', function()
            for _, name in { 'a', 'b', 'c' } do nodes.spawn({ name = name, traits = { health = {} } }) end
            nodes.find('a'):set('body', { kind = 'dynamic', shape = { type = 'sphere', radius = 1 } })
            nodes.find('a'):teleport(vec3(0, -3000, 0))
        end)
        game.trait('health', {
            tick = function(node) print(node:name()) if node:name() == 'a' then nodes.find('b'):destroy() end end,
        })";
    let mut harness = Harness::new(script);
    harness.run(1);
    assert_eq!(harness.lines(), ["a", "c"]);

    let script = script.replace("tick = function(node)", "after_physics = function(node)");
    let mut harness = Harness::new(&script);
    harness.run(1);
    assert_eq!(harness.lines(), ["b", "c"]);
}

#[test]
fn eight_failing_ticks_rebuild_the_sandbox_after_ever_longer_pauses() {
    let script = "local state, own = game.state('s', { ticks = 0 }), 0
        game.on('reload', function() print('rebuilt', room.tick(), state.ticks, own, #room.players()) end)
        game.on('tick', function() state.ticks += 1 own += 1 error('no') end)";
    let mut harness = Harness::new(script);
    harness.join("ann");
    harness.run(8 + 15 + 8 + 30 + 8 + 60 + 4);
    let rebuilt: Vec<Vec<u32>> = (harness.printed.iter())
        .filter_map(|line| {
            Some(line.strip_prefix("rebuilt ")?.split(' ').map(|it| it.parse().unwrap()).collect())
        })
        .collect();
    assert_eq!(rebuilt.len(), 3, "{:?}", harness.printed);
    let mut last = 0;
    for ((round, pause), it) in (1..).zip([15, 30, 60]).zip(rebuilt) {
        // A pause is rounded up to whole ticks.
        assert!((pause..=pause + 1).contains(&(it[0] - last - 8)), "{it:?}");
        assert_eq!(it[1..], [8 * round, 0, 1]);
        last = it[0];
    }
}

#[test]
fn seven_failing_ticks_do_not() {
    let script = "game.on('reload', print) game.on('tick', function() assert(room.tick() % 8 == 7) end)";
    let mut harness = Harness::new(script);
    harness.run(80);
    assert_eq!((harness.faults.len(), harness.printed), (70, vec![]));
}

#[test]
fn while_it_is_rebuilt_vetoes_refuse_and_events_and_timers_wait() {
    let script = "game.on('start', function() timers.after(0.2, 'bell') end)
        game.on('tick', function() assert(room.tick() >= 8) end)
        game.on('allow_chat', function() end)
        game.on('join', function(player) print(player:name()) end)
        game.timer('bell', function() print('bell') end)";
    let mut harness = Harness::new(script);
    harness.run(14);
    harness.faults.clear();
    assert!(harness.lines()[0].contains("failed in 8 ticks in a row"));
    let (_, ann) = harness.join("ann");
    let may_chat = |harness: &mut Harness| {
        harness.room.allows(|game, stage| game.allow_chat(stage, ann, &mut "hi".into()))
    };
    assert!(!may_chat(&mut harness));
    assert_eq!(harness.lines(), [""; 0]);
    harness.run(15);
    assert_eq!(harness.lines(), ["ann", "bell"]);
    assert!(may_chat(&mut harness));
}

#[test]
fn a_veto_that_fails_or_waits_refuses() {
    for (code, cause) in
        [("error('no')", "no"), ("task.wait()", "can't wait here"), ("while true do end", SPENT)]
    {
        let mut harness = Harness::new(&format!("game.on('allow_chat', function() {code} end)"));
        let (_, ann) = harness.join("ann");
        let (scripts, stage) = harness.scripts();
        assert!(!scripts.allow_chat(stage, ann, &mut "hi".into()));
        harness.listen();
        harness.expect_fault(1, cause);
    }
}

#[test]
fn a_game_may_refuse_a_players_write() {
    let script = "game.on('join', function(player) player:set('health') end)
        game.on('allow_write', function(player, write)
            print(player == write.node, write.trait, write.field, write.value, player:get('health', 'motto'))
            return write.value ~= 'rude'
        end)";
    let mut harness = Harness::new(script);
    let (viewer, node) = harness.join("ann");
    let traits = harness.room.scene().registry().clone();
    let health = traits.trait_named("health").unwrap();
    let fields = &traits.schemas().traits[usize::from(health)].fields;
    let motto = fields.iter().position(|field| &*field.name == "motto").unwrap();
    for text in ["kind", "rude", "last"] {
        let mut bytes = Vec::new();
        fields[motto].kind.encode(&Value::Text(text.into()), &mut bytes).unwrap();
        harness.run(10);
        let now = Duration::from_secs_f64(harness.room.scene().time());
        harness.room.write(viewer, node, (health, motto as u8), &bytes, now);
    }
    harness.listen();
    let wanted = ["true health motto kind ", "true health motto rude kind", "true health motto last kind"];
    assert_eq!(harness.lines(), wanted);
}

#[test]
fn a_place_that_was_loaded_twice_is_released_once() {
    let code = "local at = vec3(0, 0, 0) blocks.load(at, at) blocks.load(at, at) blocks.release(at, at)";
    let mut harness = Harness::new(&once("", code));
    harness.run(1);
    let holds =
        harness.room.take_demands().into_iter().map(|it| if let Demand::Want(..) = it { 1 } else { -1 });
    assert_eq!((holds.collect::<Vec<_>>(), harness.lines()), (vec![1, -1, 1, -1], vec![]));
}
