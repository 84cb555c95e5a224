//! What a script can get at.

use worldd_script::ScriptLimits;

use crate::harness::{Harness, TRAITS, once};

fn printed(code: &str) -> Vec<String> {
    let mut harness = Harness::new(&once("", code));
    harness.run(1);
    harness.lines()
}

#[test]
fn there_are_no_files_clocks_environments_or_vectors() {
    let names = "io os getfenv setfenv loadstring load dofile loadfile package _G vector integer collectgarbage \
        gcinfo newproxy native debug.info math.randomseed buffer.readvectorf32x3 bots test";
    let all = names.split_whitespace().collect::<Vec<_>>().join(", ");
    assert_eq!(printed(&format!("print(next({{ {all} }}))")), ["nil"]);

    // The compiler knows these by name, and could run them without looking them up.
    for call in
        ["vector.create(1, 2, 3)", "vector.zero", "vector.magnitude(vector.one)", "os.clock()", "getfenv(0)"]
    {
        assert_eq!(printed(&format!("print((pcall(function() return {call} end)))")), ["false"], "{call}");
    }
    for path in ["/etc/passwd", "../../game.toml", "../game.toml", "@self"] {
        assert_eq!(printed(&format!("print((pcall(require, '{path}')))")), ["false"], "{path}");
    }
}

#[test]
fn nothing_that_scripts_share_can_be_changed() {
    let shared = "string, math, table, coroutine, debug, blocks, game, storage, storage.game, getmetatable(''), \
        getmetatable(vec3(0, 0, 0)), getmetatable(storage.game), getmetatable(blocks.chunk(vec3(0, 0, 0)))";
    let code = format!("for i, it in {{ {shared} }} do if not table.isfrozen(it) then print(i) end end");
    assert_eq!(printed(&code), [""; 0]);
    assert_eq!(printed("print(getmetatable(nodes.spawn({})), coroutine.running())"), ["a node nil"]);
    assert!(printed("print(pcall(function() answer = 42 end))")[0].contains("answer is not declared"));
}

#[test]
fn a_seed_decides_all_that_a_script_sees() {
    let code = "local all = {} for i = 1, 9 do all[nodes.spawn({})] = i end local order = '' \
        for _, i in all do order ..= i end print(math.random(), math.random(1e9), order, {}, `{print} {buffer.create(1)}`)";
    let [a, again, b] = [1, 1, 2].map(|seed| {
        let mut harness = Harness::with(TRAITS, &once("", code), ScriptLimits::default(), seed);
        harness.run(1);
        harness.lines()
    });
    assert_eq!(a, again);
    assert!(a[0].ends_with(" table function buffer"));
    assert_ne!(a, b);
}

#[test]
fn every_way_of_catching_an_error_gives_the_preludes_plain_text() {
    let catchers = [
        "select(2, pcall(nodes.find))",
        "select(2, pcall(function() return nodes.find() end))",
        "select(3, pcall(pcall, nodes.find))",
        "select(2, xpcall(nodes.find, function(cause) return cause end))",
        "select(2, coroutine.resume(coroutine.create(nodes.find)))",
        "select(2, pcall(coroutine.wrap(nodes.find)))",
        "(function(it) coroutine.resume(it) return select(2, coroutine.close(it)) end)(coroutine.create(nodes.find))",
    ];
    for catcher in catchers {
        // A script may ask for more optimisation.
        let script =
            format!("--!optimize 2\n{}", once("", &format!("local it = {catcher} print(typeof(it), it)")));
        let mut harness = Harness::new(&script);
        harness.run(1);
        assert_eq!(harness.lines(), ["string expected a string, not nil"], "{catcher}");
    }
}

#[test]
fn charged_built_ins_give_what_luaus_own_do() {
    let calls = "('abc'):find('b'), ('abc'):find('', 9), ('a.c'):find('.', 1, true), ('abc'):match('()b(.)'), \
        ('abc'):gsub('%w', '%0%0', 2), ('a,b'):split(',')[2], ('abc'):gmatch('(.)(.)')(), ('abc'):sub(-2), \
        ('abc'):byte(-1), string.find(123, 2), utf8.offset('aéb', 3), utf8.offset('a', 5), utf8.len('aéb', 2), \
        select('#', unpack({}, 1, 3)), table.concat({ 1, 2, 3 }, '-', 2), table.maxn({ [7] = 1 }), \
        table.clone({ a = 1 }).a, tonumber('ff', 16), pcall(string.rep), pcall(string.find, 'a', '[a'), \
        string.unpack('zB', string.pack('zB', 'hi', 7))";
    let shown = format!("local it = table.pack({calls}) for i = 1, it.n do it[i] = tostring(it[i]) end");
    let own: String = mlua::Lua::new().load(format!("{shown} return table.concat(it, ' ')")).eval().unwrap();
    assert_eq!(printed(&format!("{shown} print(table.concat(it, ' '))")), [own]);
}

/// A panic would stop the whole server.
#[test]
fn no_arguments_make_a_function_panic() {
    let script = include_str!("any_arguments.luau");
    let limits = ScriptLimits { steps_per_tick: 3_000_000, ..ScriptLimits::default() };
    let mut harness = Harness::with(TRAITS, script, limits, 0);
    harness.join("ann");
    for _ in 0..3000 {
        harness.run(1);
        let (scripts, _) = harness.scripts();
        for (errand, _) in scripts.take_errands() {
            scripts.reply(errand, Err(worldd_script::Failure::new("failed", "there is no host")));
        }
    }
    let unexpected = harness.faults.iter().find(|fault| !fault.message.contains(crate::harness::SPENT));
    assert_eq!(unexpected, None);
    let successes = harness.printed.iter().filter_map(|line| line.strip_prefix("works: "));
    // Most of them have got past the checks of their arguments.
    let successes: std::collections::BTreeSet<_> = successes.collect();
    assert!(successes.len() > 60, "{successes:?}");
}
