//! Each target, on its seeds and on the inputs with which it once found a fault.

use worldd_fuzz::TARGETS;

/// A wrapper that has fallen behind its format would have every input refused, and so find nothing.
#[test]
fn seeds_get_through_and_their_halves_do_no_harm() {
    for target in TARGETS {
        let seeds = (target.seeds)();
        let taken = seeds.iter().filter(|seed| (target.run)(seed)).count();
        let halves = seeds.iter().filter(|seed| (target.run)(&seed[..seed.len() / 2])).count();
        println!("{}: {taken} of {} seeds, {halves} halves", target.name, seeds.len());
        // Many of the conformance vectors are wrong on purpose.
        assert!(3 * taken > seeds.len() && halves < taken, "{}", target.name);
    }
}

#[test]
fn past_findings_are_refused() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/findings")).unwrap();
    let files: Vec<_> = folder.map(Result::unwrap).collect();
    assert!(!files.is_empty());
    for file in files {
        let name = file.file_name().into_string().unwrap();
        let target = TARGETS.iter().find(|target| name.split('-').next() == Some(target.name));
        let run = target.expect("a finding's name starts with its target's").run;
        assert!(!run(&std::fs::read(file.path()).unwrap()), "{name}");
    }
}
