//! What would hold up a tick is stopped, and reported with its place.

use worldd_script::{ScriptLimits, Watchdog, watched};
use worldd_voxel::ChunkPos;

use crate::harness::{Harness, MAIN, SPENT, TRAITS, once, package};

/// Made at the top level, which has the steps of many ticks.
const LARGE: &str = "local text, list = string.rep('a', 8e6), table.create(1e6, 1) ";

/// Each line of `cases` must be stopped in the first tick, and leave the second running.
#[track_caller]
fn assert_stopped(setup: &str, cases: &str, cause: &str) {
    // So that it is not the memory that runs out.
    let limits = ScriptLimits { memory_megabytes: 256, ..ScriptLimits::default() };
    for code in cases.trim().lines() {
        println!("{code}");
        let script = once(setup, &format!("{code} print('survived')"));
        let mut harness = Harness::with(TRAITS, &script, limits, 0);
        harness.run(2);
        harness.expect_fault(2, cause);
        assert_eq!(harness.lines(), ["next"]);
    }
}

/// The prelude takes about 1 MB, and a full sandbox in these tests at least 3.
const EMPTY_SANDBOX_BYTES: usize = 1_500_000;

#[test]
fn an_endless_loop_is_stopped_wherever_it_runs() {
    let cases = "
        while true do end
        repeat until false
        for _ = 1, math.huge do end
        for _ in function() return 1 end do end
        local function spin() while true do end end while true do pcall(spin) end
        pcall(function() while true do end end)
        local function spin() while true do end end xpcall(spin, spin)
        xpcall(error, function() while true do end end, 'x')
        coroutine.wrap(function() while true do end end)()
        while true do coroutine.resume(coroutine.create(function() while true do end end)) end
        local _ = setmetatable({}, { __index = function() while true do end end }).x
        local _ = setmetatable({}, { __add = function() while true do end end }) + 1
        tostring(setmetatable({}, { __tostring = function() while true do end end }))
        table.sort({ 3, 2, 1 }, function() while true do end end)
        string.gsub('a', '.', function() while true do end end)
        task.wait_for(function() while true do end end)
        while true do pcall(error) end
        while true do pcall(blocks.get) end";
    assert_stopped("", cases, SPENT);
}

#[test]
fn tasks_that_start_each_other_do_not_keep_a_tick_going() {
    let mut harness = Harness::new(&once("", "local function again() task.spawn(again) end again()"));
    harness.run(1);
    let (scripts, stage) = harness.scripts();
    assert!(scripts.is_runaway(stage));
    assert!(harness.faults.iter().all(|fault| fault.line == 2 && fault.message.contains(SPENT)));
}

#[test]
fn an_error_or_a_state_can_carry_no_code_past_the_budget() {
    let trap = "local function spin() while true do end end \
        local trap = { __index = spin, __newindex = spin, __tostring = spin, __eq = spin, __iter = spin, __len = spin }";
    assert_stopped(trap, "error(setmetatable({}, trap))", "an error was raised with a table");
    assert_stopped(trap, "coroutine.yield(setmetatable({}, trap))", "use task.wait");

    let mut harness = Harness::new(&format!("{trap} setmetatable(game.state('s', {{ n = 1 }}), trap)"));
    harness.run(1);
    harness.reload("local state = game.state('s', {}) game.on('reload', function() print(state.n) end)");
    assert_eq!(harness.lines(), ["1"]);
}

#[test]
fn deep_recursion_is_stopped() {
    let cases = "
        local function down() return 1 + down() end down()
        local t = setmetatable({}, { __index = function(t, key) return t[key] end }) local _ = t.x
        local function down() string.gsub('a', '.', down) end down()
        local function down() table.sort({ 1, 2 }, down) end down()
        local function down() coroutine.wrap(down)() end down()";
    assert_stopped("", cases, "stack overflow");
    assert_stopped("", "local function down() pcall(down) pcall(down) end down()", SPENT);
    assert_stopped("", "local t = {} for _ = 1, 1e4 do t = { t } end json.encode(t)", "nested over 32 deep");
    assert_stopped("", "json.decode(string.rep('[', 1e5))", "recursion limit");
}

#[test]
fn a_memory_bomb_is_stopped() {
    let limits = ScriptLimits { memory_megabytes: 4, steps_per_tick: 100_000_000, ..ScriptLimits::default() };
    for code in [
        "local text = 'x' while true do text ..= text end",
        "local all = {} while true do table.insert(all, {}) end",
        "local chain while true do chain = { chain } end",
        "local all = {} for i = 1, 1e9 do all[i] = tostring(i) end",
        "local all = {} while true do table.insert(all, coroutine.create(print)) end",
        "local all = {} while true do table.insert(all, room.spawn_point()) end",
        "local _ = buffer.create(1e8)",
        "local _ = string.rep('x', 1e8)",
        "local _ = table.create(1e7)",
    ] {
        println!("{code}");
        let mut harness = Harness::with(TRAITS, &once("", code), limits, 0);
        harness.run(2);
        harness.expect_fault(2, "not enough memory: a room's scripts may take 4 MB");
        assert_eq!(harness.lines(), ["next"]);
        assert!(harness.scripts().0.memory_bytes() < EMPTY_SANDBOX_BYTES);
    }
}

#[test]
fn a_script_that_keeps_all_of_its_memory_is_rebuilt() {
    let limits = ScriptLimits { memory_megabytes: 2, ..ScriptLimits::default() };
    let script = "local chain game.on('reload', function() print('rebuilt') end)
        game.on('tick', function() while room.tick() < 15 do chain = { chain } end end)";
    let mut harness = Harness::with(TRAITS, script, limits, 0);
    harness.run(60);
    assert_eq!(harness.faults[0].line, 2);
    assert!(harness.faults.iter().all(|it| it.message.contains("not enough memory")), "{:?}", harness.faults);
    assert_eq!(harness.printed.last().unwrap(), "rebuilt");
    assert!(harness.scripts().0.memory_bytes() < EMPTY_SANDBOX_BYTES);
}

#[test]
fn nodes_and_timers_have_a_memory_limit_too() {
    let limits = ScriptLimits { memory_megabytes: 1, ..ScriptLimits::default() };
    for code in ["while true do nodes.spawn({}) end", "for i = 1, 1e9 do timers.after(9, `t{i}`) end"] {
        let mut harness = Harness::with(TRAITS, &once("", code), limits, 0);
        harness.run(2);
        harness.expect_fault(2, "take the 1 MB");
        assert_eq!((harness.lines(), harness.names()), (vec!["next".into()], vec![]));
    }
}

#[test]
fn a_pathological_pattern_is_stopped() {
    let cases = "
        string.find(string.rep('a', 100), string.rep('a*', 30) .. 'b')
        string.match(string.rep('a', 40), string.rep('a?', 40) .. string.rep('a', 40))
        string.gsub(string.rep('a', 1e4), '.-.-.-b', '')
        for _ in string.gmatch(string.rep('a', 1e4), '(.*)(.*)b') do end
        string.match(string.rep('(', 2e4), '%b()')
        string.gsub(string.rep('(', 2e4), '%b()', '')
        string.gmatch(string.rep('(', 2e4), '%b()')()
        string.match(string.rep('a', 2e4), string.rep('a', 1e4) .. 'b')
        string.match(string.rep('a', 1e4), '^[' .. string.rep('b', 1e4) .. 'a]*')
        string.match(string.rep('a', 2e5), '^(a*)%1%1%1b')
        string.gsub(string.rep('a', 1e4), '(b*)', string.rep('%1', 1e4))
        local more = string.gmatch(string.rep('(', 500), '%b()') for _ = 1, 100 do more() end
        string.match(text, '^a*()')
        text:match('^a*()')";
    assert_stopped(LARGE, cases, SPENT);
}

#[test]
fn a_plain_search_of_huge_texts_is_stopped() {
    let cases = "
        string.find(text, string.rep('a', 1e6) .. 'b', 1, true)
        string.find(text, string.rep('a', 1e6) .. 'b')
        text:find('ab', 1, true)
        string.find(text, 'ab', 2 ^ 40, true) string.find(text, 'ab', -1e9, true)
        while true do string.find(text, 'b', 1, true) end
        string.split(string.sub(text, 1, 2e5), string.rep('a', 1e5) .. 'b')";
    assert_stopped(LARGE, cases, SPENT);
}

#[test]
fn ordinary_work_on_long_texts_fits_in_a_tick() {
    let setup = "local text = string.rep('one {two} \"three\"\\n', 1000)";
    let cases = [
        (
            "local n, at = 0, 0 repeat n, at = n + 1, text:find('\\n', at + 1, true) until not at print(n)",
            "1001",
        ),
        ("local n = 0 for _ in text:gmatch('%a+') do n += 1 end print(n)", "3000"),
        ("print(select(2, text:gsub('%b{}', string.upper)))", "1000"),
        ("local n = 0 for _, word in text:gmatch('([\"\\'])(.-)%1') do n += #word end print(n)", "5000"),
        ("print(#text:match('^%s*(.-)%s*$'), #text:split('\\n'))", "17999 1001"),
        (
            "local at = 1 while at < #text do at = select(2, string.unpack('c18', text, at)) end print(at)",
            "18001",
        ),
    ];
    for (code, wanted) in cases {
        let mut harness = Harness::new(&once(setup, code));
        harness.run(1);
        assert_eq!(harness.lines(), [wanted]);
    }
}

/// A hundred calls are a few hundred steps unless each is charged for its size.
#[test]
fn built_ins_are_charged_by_their_input() {
    let setup = format!(
        "{LARGE} local cells, keyed, tails = buffer.create(8e6), {{}}, 'a' .. string.rep('\\x80', 1e6) \
         for i = 1, 1e5 do keyed[-i] = i end local emptied = table.clone(keyed) table.clear(emptied)"
    );
    let calls = "
        string.rep('', 1e9)
        string.upper(text)
        text:lower()
        string.reverse(text)
        string.sub(text, 1)
        string.sub(text, -1e6)
        string.format('%s', text)
        string.pack('c1000000', '')
        string.unpack('c8000000', text)
        for _ = 1, 10 do string.byte(text, -5000, -1) end
        tonumber(text)
        utf8.len(text)
        utf8.offset(tails, 2)
        utf8.offset(tails, 0, #tails)
        for _ = 1, 10 do utf8.codepoint(text, -5000, -1) end
        table.concat(list)
        table.concat({ '', '' }, text)
        table.sort(list)
        table.sort({ text, text, text, text })
        table.insert(list, 1, 0)
        table.remove(list, 1)
        table.move({}, 1, 1e9, 2)
        table.create(1e5)
        table.find(list, 2)
        table.clone(list)
        table.clone(keyed)
        table.clone(emptied)
        table.maxn(keyed)
        table.foreach(keyed, type)
        table.foreachi(list, type)
        for _ = 1, 10 do table.unpack(list, 1, 5000) end
        for _ = 1, 10 do unpack(list, -5000, 0) end
        buffer.fill(cells, 0, 1)
        buffer.fill(cells, 0, 1, nil)
        buffer.copy(cells, 0, cells)
        buffer.tostring(cells)
        buffer.readstring(cells, 0, 8e6)
        buffer.writestring(cells, 0, text)
        buffer.fromstring(text)
        local _ = text .. 'b'
        json.encode(list)
        json.decode(text)";
    let cases: String =
        calls.trim().lines().map(|call| format!("for _ = 1, 100 do {} end\n", call.trim())).collect();
    assert_stopped(&setup, &cases, SPENT);
    let deep = "local function down(n) if n > 0 then down(n - 1) else for _ = 1, 100 do debug.traceback() end end end";
    assert_stopped("", &format!("{deep} down(1e4)"), SPENT);
}

#[test]
fn huge_work_on_the_room_is_refused_before_it_begins() {
    let setup = "local o, far = vec3(0, 0, 0), vec3(999, 999, 999)";
    let cases = "
        blocks.fill(o, far, 'stone')
        blocks.fill(far * -1e6, far * 1e6, 'stone')
        pcall(blocks.fill, o, far, 'stone')
        blocks.cut(o, far)
        blocks.is_loaded(far * -1e6, far * 1e6)
        blocks.load(o, far)
        nodes.spawn({ blocks = { { min = o, max = far, block = 'stone' } } })
        nodes.spawn({}):fill(o, far, 'stone')
        physics.overlaps({ type = 'sphere', radius = 500 }, o)
        paths.find(o, far, { budget = 6e4 })
        for i = 1, 1e4 do blocks.set(vec3(16 * i, 0, 0), 'stone') end
        for i = 1, 1e3 do blocks.id(string.format('color:%06x', i)) end";
    assert_stopped(setup, cases, SPENT);

    let mut harness = Harness::new(&once(setup, "blocks.fill(o, far, 'stone')"));
    harness.room.begin_tick();
    assert!(harness.room.take_writes().is_empty());
}

#[test]
fn the_top_level_has_a_budget_too() {
    let error = package("", "local n = 0\nwhile true do n += 1 end", ScriptLimits::default()).unwrap_err();
    assert!(error.line == Some(2) && error.message.contains(SPENT), "{error}");
}

#[test]
fn a_generator_is_held_to_the_same_limits() {
    let limits = ScriptLimits { memory_megabytes: 4, ..ScriptLimits::default() };
    for (code, cause) in [("while true do end", SPENT), ("buffer.create(1e7)", "not enough memory")] {
        let script = format!(
            "return {{ blocks = {{}}, lowest = 0, highest = 0, generate = function(chunk)
                if chunk.origin.x == 16 then {code} end
            end }}"
        );
        let generator = package("", &script, limits).unwrap().generator(MAIN, 0, limits).unwrap().unwrap();
        let column = |x| ChunkPos::new(x, 0, 0).column();
        let fault = generator.try_generate(column(1), 0..=0).unwrap_err();
        assert!(fault.file == MAIN && fault.line == 2 && fault.message.contains(cause), "{fault:?}");
        assert_eq!(generator.try_generate(column(2), 0..=0).unwrap().len(), 1);
    }
}

/// Luau compares strings with no call that could be charged.
#[test]
fn the_watchdog_stops_what_steps_do_not_measure() {
    let setup = "local a, b = string.rep('a', 1e4), string.rep('a', 1e4 + 1)";
    let mut harness = Harness::new(&once(setup, "while a < b do end"));
    assert_eq!(watched(Watchdog::Check(10), || harness.run(1)).1, Some(10));
    harness.expect_fault(2, "the watchdog has stopped it");
    harness.run(1);
    assert_eq!(harness.lines(), ["next"]);
}

#[test]
fn events_wait_for_a_script_that_is_out_of_steps() {
    let script = "game.on('join', function(player) print(player:name())
        while player:name() == 'hog' do end end)";
    let mut harness = Harness::new(script);
    harness.join("hog");
    harness.join("ann");
    harness.expect_fault(2, SPENT);
    assert_eq!(harness.lines(), ["hog"]);
    harness.run(2);
    assert_eq!(harness.lines(), ["ann"]);
}
