//! Times a turn's phases and scripts. The host reads no clock, so it marks them with `tracing` spans.
//!
//! A registry would take a lock and an allocation for each span, so these never reach it: [`Clocked`] answers for
//! them from the thread's own memory. Under any other subscriber they are plain spans, and a turn has no parts.

use std::cell::RefCell;
use std::fmt;
use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use serde::Serialize;
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::subscriber::Interest;
use tracing::{Dispatch, Event, Metadata, Subscriber};

/// The last takes what no span covers.
pub const PHASES: [&str; 8] = ["inputs", "game", "loading", "edits", "light", "sends", "commit", "other"];

const TARGET: &str = "phase";
const SCRIPT: &str = "script";

/// The handlers that one turn tells apart, and that one thread remembers.
const MAX_HANDLERS: usize = 256;
const MAX_KNOWN: usize = 4096;

/// The calls of scripts that a profile shows of one turn.
const MAX_SLICES: usize = 4096;

/// These spans' ids count from here: the phases, the turn's handlers, and one that is not timed. A registry's ids hold
/// an index in their low bits, and it would need billions of open spans to get this high.
const FIRST_ID: u64 = UNTIMED - (PHASES.len() + MAX_HANDLERS) as u64;
const UNTIMED: u64 = u64::MAX;

/// A function of a script, and what it is called for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Handler {
    pub file: String,
    pub line: i64,
    pub hook: String,
}

/// How often something has run, and for how long.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    pub total: Duration,
    pub longest: Duration,
}

/// What a stretch of a thread's time went to.
#[derive(Clone, Debug)]
pub enum Part {
    Phase(&'static str),
    Script(Arc<Handler>),
    Turn(Arc<str>),
    Task(&'static str),
}

/// Where a turn's time went. That of its scripts is part of its phases.
pub struct Timed {
    pub began: Instant,
    pub took: Duration,
    pub phases: [Duration; PHASES.len()],
    pub scripts: Vec<(Arc<Handler>, Tally)>,
    /// For a profile: each span, its start and its length.
    pub slices: Option<Vec<(Part, Instant, Duration)>>,
}

#[derive(Default)]
struct Stopwatch {
    turn: Option<Timed>,
    /// The spans that are entered, and since when.
    open: Vec<(u64, Instant)>,
    /// By the hash of their span's fields.
    known: HashMap<u64, Arc<Handler>>,
}

thread_local!(static STOPWATCH: RefCell<Stopwatch> = RefCell::default());

pub fn time(is_profiled: bool, turn: impl FnOnce()) -> Timed {
    /// A thread of a pool may take up another room's turn while its own waits, and a turn may panic.
    struct Outer(Option<Timed>);
    impl Drop for Outer {
        fn drop(&mut self) {
            STOPWATCH.with_borrow_mut(|watch| watch.turn = self.0.take());
        }
    }
    let fresh = Timed {
        began: Instant::now(),
        took: Duration::ZERO,
        phases: Default::default(),
        scripts: Vec::new(),
        slices: is_profiled.then(Vec::new),
    };
    let _outer = Outer(STOPWATCH.with_borrow_mut(|watch| watch.turn.replace(fresh)));
    turn();
    let mut timed = STOPWATCH.with_borrow_mut(|watch| watch.turn.take()).expect("only this takes it");
    timed.took = timed.began.elapsed();
    timed.phases[PHASES.len() - 1] += timed.took.saturating_sub(timed.phases.iter().sum());
    timed
}

impl Tally {
    pub fn once(took: Duration) -> Self {
        Self { count: 1, total: took, longest: took }
    }

    pub fn add(&mut self, other: Self) {
        (self.count, self.total) = (self.count + other.count, self.total + other.total);
        self.longest = self.longest.max(other.longest);
    }
}

impl Stopwatch {
    /// The span's place among the phases and the turn's handlers.
    fn place(&mut self, span: &Attributes<'_>) -> Option<usize> {
        let (name, turn) = (span.metadata().name(), self.turn.as_mut()?);
        if name != SCRIPT {
            return PHASES.iter().position(|phase| *phase == name);
        }
        let mut hash = Fingerprint(FixedState::default().build_hasher());
        span.record(&mut hash);
        if self.known.len() == MAX_KNOWN {
            self.known.clear();
        }
        let handler = self.known.entry(hash.0.finish()).or_insert_with(|| {
            let mut handler = Handler::default();
            span.record(&mut handler);
            Arc::new(handler)
        });
        let found = turn.scripts.iter().position(|(listed, _)| Arc::ptr_eq(listed, handler));
        let place = found.or_else(|| {
            (turn.scripts.len() < MAX_HANDLERS).then(|| {
                turn.scripts.push((handler.clone(), Tally::default()));
                turn.scripts.len() - 1
            })
        });
        Some(PHASES.len() + place?)
    }

    fn exit(&mut self, id: u64) -> Option<()> {
        let (_, began) = self.open.remove(self.open.iter().rposition(|(open, _)| *open == id)?);
        let (took, turn, place) = (began.elapsed(), self.turn.as_mut()?, (id - FIRST_ID) as usize);
        let Some(script) = place.checked_sub(PHASES.len()) else {
            turn.phases[place] += took;
            turn.slices.as_mut()?.push((Part::Phase(PHASES[place]), began, took));
            return None;
        };
        let (handler, tally) = turn.scripts.get_mut(script)?;
        tally.add(Tally::once(took));
        let slices = turn.slices.as_mut().filter(|slices| slices.len() < MAX_SLICES)?;
        slices.push((Part::Script(handler.clone()), began, took));
        None
    }
}

struct Fingerprint<H>(H);

impl<H: Hasher> Visit for Fingerprint<H> {
    fn record_str(&mut self, _: &Field, value: &str) {
        self.0.write(value.as_bytes());
    }

    fn record_i64(&mut self, _: &Field, value: i64) {
        self.0.write_i64(value);
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}

impl Visit for Handler {
    fn record_str(&mut self, field: &Field, value: &str) {
        *(if field.name() == "file" { &mut self.file } else { &mut self.hook }) = value.into();
    }

    fn record_i64(&mut self, _: &Field, value: i64) {
        self.line = value;
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}

/// Times the spans of turns, and leaves all else to another subscriber.
pub struct Clocked<S>(pub S);

fn is_marked(metadata: &Metadata<'_>) -> bool {
    metadata.is_span() && metadata.target() == TARGET
}

fn is_own(id: &Id) -> bool {
    id.into_u64() >= FIRST_ID
}

impl<S: Subscriber> Subscriber for Clocked<S> {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        match metadata.name() {
            _ if !is_marked(metadata) => self.0.register_callsite(metadata),
            name if name == SCRIPT || PHASES.contains(&name) => Interest::always(),
            _ => Interest::never(),
        }
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        is_marked(metadata) || self.0.enabled(metadata)
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::TRACE)
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        if !is_marked(span.metadata()) {
            return self.0.new_span(span);
        }
        let place = STOPWATCH.with_borrow_mut(|watch| watch.place(span));
        Id::from_u64(place.map_or(UNTIMED, |place| FIRST_ID + place as u64))
    }

    fn enter(&self, span: &Id) {
        match span.into_u64() {
            UNTIMED => {}
            id @ FIRST_ID.. => STOPWATCH.with_borrow_mut(|watch| watch.open.push((id, Instant::now()))),
            _ => self.0.enter(span),
        }
    }

    fn exit(&self, span: &Id) {
        match span.into_u64() {
            UNTIMED => {}
            id @ FIRST_ID.. => _ = STOPWATCH.with_borrow_mut(|watch| watch.exit(id)),
            _ => self.0.exit(span),
        }
    }

    fn record(&self, span: &Id, values: &Record<'_>) {
        if !is_own(span) {
            self.0.record(span, values);
        }
    }

    fn record_follows_from(&self, span: &Id, follows: &Id) {
        if !is_own(span) && !is_own(follows) {
            self.0.record_follows_from(span, follows);
        }
    }

    fn clone_span(&self, span: &Id) -> Id {
        if is_own(span) { span.clone() } else { self.0.clone_span(span) }
    }

    fn try_close(&self, span: Id) -> bool {
        !is_own(&span) && self.0.try_close(span)
    }

    fn on_register_dispatch(&self, dispatch: &Dispatch) {
        self.0.on_register_dispatch(dispatch);
    }

    fn event_enabled(&self, event: &Event<'_>) -> bool {
        self.0.event_enabled(event)
    }

    fn event(&self, event: &Event<'_>) {
        self.0.event(event);
    }
}

#[cfg(test)]
mod tests {
    use tracing::trace_span;
    use tracing_subscriber::Registry;

    use super::*;

    fn call(line: i32) {
        let _span = trace_span!(target: "phase", "script", file = "a.luau", line, hook = "tick").entered();
    }

    fn clocked<T>(run: impl FnOnce() -> T) -> T {
        tracing::subscriber::with_default(Clocked(Registry::default()), run)
    }

    #[test]
    fn a_turn_within_another_keeps_its_own_parts_also_if_it_panics() {
        let mut inner = None;
        let outer = clocked(|| {
            time(true, || {
                let _game = trace_span!(target: "phase", "game").entered();
                call(1);
                inner = Some(time(true, || call(2)));
                let broken = || {
                    let _light = trace_span!(target: "phase", "light").entered();
                    std::panic::resume_unwind(Box::new(()));
                };
                assert!(std::panic::catch_unwind(|| time(true, broken)).is_err());
                let _foreign = tracing::info_span!("foreign").entered();
                call(1);
            })
        });
        let calls = |timed: &Timed| -> Vec<_> {
            timed.scripts.iter().map(|(it, tally)| (it.line, tally.count)).collect()
        };
        assert_eq!([calls(&outer), calls(&inner.unwrap())], [vec![(1, 2)], vec![(2, 1)]]);
        assert_eq!(*outer.scripts[0].0, Handler { file: "a.luau".into(), line: 1, hook: "tick".into() });
        assert!(matches!(outer.slices.unwrap()[..], [_, _, (Part::Phase("game"), ..)]));
        assert_eq!(outer.phases[1] + outer.phases[7], outer.took);
        STOPWATCH.with_borrow(|watch| assert!(watch.open.is_empty() && watch.turn.is_none()));
    }

    #[test]
    fn a_turn_holds_only_so_much() {
        let timed = clocked(|| time(true, || (0..10_000).chain([0; 5000]).for_each(call)));
        assert_eq!((timed.scripts.len(), timed.slices.unwrap().len()), (MAX_HANDLERS, MAX_HANDLERS));
        let timed = clocked(|| time(true, || [0; 5000].into_iter().for_each(call)));
        assert_eq!((timed.scripts[0].1.count, timed.slices.unwrap().len()), (5000, MAX_SLICES));
        STOPWATCH.with_borrow(|watch| assert!(watch.known.len() <= MAX_KNOWN));
    }

    #[test]
    fn under_another_subscriber_a_turn_has_its_length_and_no_parts() {
        let timed = tracing::subscriber::with_default(Registry::default(), || {
            time(false, || trace_span!(target: "phase", "game").in_scope(|| call(1)))
        });
        assert_eq!((timed.phases[7], timed.scripts.len()), (timed.took, 0));
    }
}
