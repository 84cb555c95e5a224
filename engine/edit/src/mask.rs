//! Masks: which cells an op may touch.

use worldd_blocks::Catalog;
use worldd_voxel::{BlockKey, Chunk, ChunkPos, StateId};

use crate::dice::{Dice, threshold};
use crate::selection::Selection;
use crate::text::{Cursor, TypedKey};
use crate::{EditError, EditErrorKind, MAX_SHARES};

/// Clauses that must all hold, each a list of groups of which one must hold.
#[derive(Debug)]
pub(crate) struct Mask {
    clauses: Vec<Vec<Group>>,
    /// The threshold of each random share.
    shares: Vec<u64>,
}

/// Whether a state matches, with one bit for each way in which the random shares can fall.
pub(crate) type Verdict = u64;

/// Terms of which one must hold, or none if it is negated.
#[derive(Debug)]
struct Group {
    negated: bool,
    terms: Vec<Term>,
}

#[derive(Debug)]
enum Term {
    /// A name, and the properties that matter.
    Key(BlockKey),
    Existing,
    Share(usize),
}

impl Mask {
    pub fn parse(mut text: Cursor<'_>, catalog: &Catalog) -> Result<Self, EditError> {
        let mut mask = Self { clauses: Vec::new(), shares: Vec::new() };
        let mut clause = Vec::<Group>::new();
        for terms in 0.. {
            text.check_room(terms)?;
            let negations = std::iter::from_fn(|| text.eat('!').then_some(())).count();
            let term = mask.term(&mut text, catalog)?;
            match clause.last_mut() {
                Some(group) if negations == 0 => group.terms.push(term),
                _ => clause.push(Group { negated: negations % 2 == 1, terms: vec![term] }),
            }
            if text.eat(',') {
                continue;
            }
            mask.clauses.push(std::mem::take(&mut clause));
            if text.is_at_end() {
                break;
            } else if !text.is_at_space() {
                return Err(text.expected("`,` (either) or a space (both)"));
            }
        }
        Ok(mask)
    }

    pub fn verdict(&self, state: StateId, catalog: &Catalog) -> Verdict {
        let everywhere = |holds| if holds { Verdict::MAX } else { 0 };
        let term = |term: &Term| match term {
            Term::Key(wanted) => everywhere(matches(wanted, catalog.effective_key(state))),
            Term::Existing => everywhere(state != StateId::AIR),
            Term::Share(share) => (0..64).fold(0, |bits, outcome| bits | (outcome >> share & 1) << outcome),
        };
        let group = |group: &Group| {
            group.terms.iter().fold(0, |any, next| any | term(next)) ^ everywhere(group.negated)
        };
        let clause = |groups: &Vec<Group>| groups.iter().fold(0, |any, next| any | group(next));
        self.clauses.iter().fold(Verdict::MAX, |all, next| all & clause(next))
    }

    /// The cells of a chunk that match. `verdict` is [`Mask::verdict`], cached.
    pub fn select(
        &self,
        chunk: &Chunk,
        pos: ChunkPos,
        seed: u64,
        mut verdict: impl FnMut(StateId) -> Verdict,
    ) -> Selection {
        if chunk.palette().iter().all(|state| matches!(verdict(*state), 0 | Verdict::MAX)) {
            return Selection::of_states(chunk, |state| verdict(state) != 0);
        }
        let shares = (1..).zip(&self.shares).map(|(stream, threshold)| {
            let dice = Dice::new(seed, stream, pos);
            u32::try_from(*threshold)
                .map_or(Selection::ALL, |end| Selection::matching(|cell| dice.roll(cell) < end))
        });
        let (shares, mut matching): (Vec<_>, _) = (shares.collect(), Selection::NONE);
        for outcome in 0..1 << shares.len() {
            let mut cells = Selection::of_states(chunk, |state| verdict(state) >> outcome & 1 == 1);
            for (share, within) in shares.iter().enumerate() {
                if outcome >> share & 1 == 1 { cells.intersect(within) } else { cells.subtract(within) }
            }
            matching.add(&cells);
        }
        matching
    }

    /// A high guess at the time that it takes for one chunk.
    pub fn micros(&self) -> u64 {
        let terms: usize = self.clauses.iter().flatten().map(|group| group.terms.len()).sum();
        (terms + (8 << self.shares.len())) as u64
    }

    fn term(&mut self, text: &mut Cursor<'_>, catalog: &Catalog) -> Result<Term, EditError> {
        let start = *text;
        if text.eat('#') {
            let is_existing = text.word().eq_ignore_ascii_case("existing");
            is_existing
                .then_some(Term::Existing)
                .ok_or_else(|| start.invalid("the only name with `#` is #existing"))
        } else if text.eat('%') {
            if self.shares.len() == MAX_SHARES {
                let cause = format!("this is random share {}, and the limit is {MAX_SHARES}", MAX_SHARES + 1);
                return Err(start.error(EditErrorKind::TooLarge, cause));
            }
            self.shares.push(threshold(text.number("share", 100.0)? / 100.0));
            Ok(Term::Share(self.shares.len() - 1))
        } else {
            wanted_key(&text.key()?, catalog).map(Term::Key)
        }
    }
}

/// The typed name and properties in their canonical spelling, if some state can have them.
fn wanted_key(typed: &TypedKey<'_>, catalog: &Catalog) -> Result<BlockKey, EditError> {
    match typed.resolve(catalog) {
        Ok(full) => {
            let is_named = |(name, _): &(_, _)| typed.key.properties().any(|(named, _)| named == *name);
            let named = BlockKey::new(full.name(), full.properties().filter(is_named));
            Ok(named.expect("a part of a key is a key"))
        }
        // The world may hold states of a block that is no longer declared.
        Err(_) if catalog.table().keys().iter().any(|kept| matches(&typed.key, kept)) => {
            Ok(typed.key.clone())
        }
        Err(error) => Err(error),
    }
}

fn matches(wanted: &BlockKey, key: &BlockKey) -> bool {
    wanted.name() == key.name() && wanted.properties().all(|pair| key.properties().any(|held| held == pair))
}
