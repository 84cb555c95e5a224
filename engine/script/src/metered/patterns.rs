//! Finds what a search will cost by trying it first, on the budget.
//!
//! Luau's own matcher counts a step for each attempt, but one attempt may read all of the text many times over, and
//! no bound from the lengths alone would let ordinary patterns run on long texts. Only the cost is taken from here.
//! Each function spends as it goes, and returns the steps that are still owed.

use crate::budget;

/// The bytes that a matcher looks at in the time of a step.
const WORK_PER_STEP: usize = 2;

/// What an attempt takes, in such bytes.
const ATTEMPT_WORK: usize = 2 * WORK_PER_STEP;

/// Luau's own limits. Beyond them it raises an error.
const MAX_CAPTURES: usize = 32;
const MAX_DEPTH: usize = 200;

/// `string.find`.
pub fn find(text: &[u8], pattern: &[u8], from: usize, is_plain: bool) -> u64 {
    if !is_plain && pattern.iter().any(|byte| b"^$*+?.([%-".contains(byte)) {
        return first(text, pattern, from);
    }
    Trial::run(text, pattern, |trial| {
        let Some(lead) = pattern.first() else { return Ok(()) };
        // In pieces, since a search that ends early must be cheap, or walking through a text would cost its square.
        for piece in (from..text.len()).step_by(64) {
            trial.work(32)?;
            for at in (piece..text.len().min(piece + 64)).filter(|at| text[*at] == *lead) {
                trial.work(ATTEMPT_WORK + pattern.len() / 32)?;
                if text[at..].starts_with(pattern) {
                    return Ok(());
                }
            }
        }
        Ok(())
    })
}

/// `string.match`.
pub fn first(text: &[u8], pattern: &[u8], from: usize) -> u64 {
    match pattern.strip_prefix(b"^") {
        Some(rest) => Trial::run(text, rest, |trial| trial.whole(from.min(text.len())).map(drop)),
        None => next(text, pattern, from),
    }
}

/// A turn of `string.gmatch`.
pub fn next(text: &[u8], pattern: &[u8], from: usize) -> u64 {
    Trial::run(text, pattern, |trial| {
        for at in from..=text.len() {
            if trial.whole(at)?.is_some() {
                break;
            }
        }
        Ok(())
    })
}

/// `string.gsub`.
pub fn replace(text: &[u8], pattern: &[u8], replacement: &[u8], most: Option<i64>) -> u64 {
    let (anchored, mut left) = (pattern.strip_prefix(b"^"), most.unwrap_or(i64::MAX));
    Trial::run(text, anchored.unwrap_or(pattern), |trial| {
        trial.work(text.len() / 8)?;
        let (mut at, copies) = (0, replacement.iter().filter(|byte| **byte == b'%').count());
        while at <= text.len() && left > 0 {
            let end = trial.whole(at)?;
            if let Some(end) = end {
                left -= 1;
                trial
                    .work(4 * ATTEMPT_WORK + replacement.len() + copies * (ATTEMPT_WORK + (end - at) / 8))?;
            }
            at = if anchored.is_some() { usize::MAX } else { end.unwrap_or(at).max(at + 1) };
        }
        trial.work(replacement.len() / 8)
    })
}

/// The budget is spent, or Luau will raise an error here.
struct Halt;

/// Where a match ends, if there is one.
type Matched = Result<Option<usize>, Halt>;

#[derive(Clone, Copy)]
enum Capture {
    Open(usize),
    Closed(usize, usize),
    Position,
}

struct Trial<'a> {
    text: &'a [u8],
    pattern: &'a [u8],
    captures: [Capture; MAX_CAPTURES],
    count: usize,
    depth: usize,
    unpaid: usize,
}

impl<'a> Trial<'a> {
    fn run(text: &'a [u8], pattern: &'a [u8], search: impl FnOnce(&mut Self) -> Result<(), Halt>) -> u64 {
        let captures = [Capture::Position; MAX_CAPTURES];
        let mut trial = Self { text, pattern, captures, count: 0, depth: 0, unpaid: pattern.len() };
        _ = search(&mut trial);
        (trial.unpaid / WORK_PER_STEP) as u64
    }

    #[inline]
    fn work(&mut self, bytes: usize) -> Result<(), Halt> {
        self.unpaid += bytes;
        if self.unpaid < 256 || budget::spend((std::mem::take(&mut self.unpaid) / WORK_PER_STEP) as u64) {
            Ok(())
        } else {
            Err(Halt)
        }
    }

    /// Tries all of the pattern at a place, and pays for the strings that a match makes.
    fn whole(&mut self, at: usize) -> Matched {
        self.count = 0;
        let end = self.attempt(at, 0)?;
        for index in 0..end.map_or(0, |_| self.count) {
            if let Capture::Closed(start, end) = self.captures[index] {
                self.work(ATTEMPT_WORK + (end - start) / 8)?;
            }
        }
        Ok(end)
    }

    fn attempt(&mut self, at: usize, item: usize) -> Matched {
        if self.depth == MAX_DEPTH {
            return Err(Halt);
        }
        self.work(ATTEMPT_WORK)?;
        self.depth += 1;
        let end = self.items(at, item);
        self.depth -= 1;
        end
    }

    fn items(&mut self, mut at: usize, mut item: usize) -> Matched {
        loop {
            let step = match self.pattern[item..] {
                [] => return Ok(Some(at)),
                [b'$'] => return Ok((at == self.text.len()).then_some(at)),
                [b'(', b')', ..] => return self.open(Capture::Position, at, item + 2),
                [b'(', ..] => return self.open(Capture::Open(at), at, item + 1),
                [b')', ..] => return self.close(at, item + 1),
                [b'%', b'b', open, close, ..] => self.balanced(at, open, close)?.map(|end| (end, item + 4)),
                [b'%', b'f', b'[', ..] => {
                    let class = self.class(item + 2)?;
                    let byte = |at: usize| self.text.get(at).copied().unwrap_or(0);
                    let is_frontier = !holds(class, byte(at.wrapping_sub(1))) && holds(class, byte(at));
                    is_frontier.then_some((at, item + 2 + class.len()))
                }
                [b'%', b'b' | b'f', ..] => return Err(Halt),
                [b'%', digit @ b'0'..=b'9', ..] => self.again(at, digit)?.map(|end| (end, item + 2)),
                _ => {
                    let class = self.class(item)?;
                    let (after, is_here) = (item + class.len(), self.is_at(class, at)?);
                    match (self.pattern.get(after), is_here) {
                        (Some(b'?' | b'*' | b'-'), false) => Some((at, after + 1)),
                        (_, false) => None,
                        (Some(b'?'), _) => match self.attempt(at + 1, after + 1)? {
                            None => Some((at, after + 1)),
                            end => return Ok(end),
                        },
                        (Some(b'+'), _) => return self.longest(class, at + 1, after + 1),
                        (Some(b'*'), _) => return self.longest(class, at, after + 1),
                        (Some(b'-'), _) => return self.shortest(class, at, after + 1),
                        _ => Some((at + 1, after)),
                    }
                }
            };
            let Some(step) = step else { return Ok(None) };
            (at, item) = step;
        }
    }

    /// The part of the pattern that stands for one byte.
    fn class(&mut self, item: usize) -> Result<&'a [u8], Halt> {
        let rest = &self.pattern[item..];
        let mut len = if rest[0] == b'%' || rest.starts_with(b"[^") { 2 } else { 1 };
        // A set's first byte may be its bracket.
        while rest[0] == b'[' && len <= rest.len() {
            len += if rest.get(len) == Some(&b'%') { 2 } else { 1 };
            if rest.get(len) == Some(&b']') {
                len += 1;
                break;
            }
        }
        self.work(len).and(rest.get(..len).ok_or(Halt))
    }

    #[inline]
    fn is_at(&mut self, class: &[u8], at: usize) -> Result<bool, Halt> {
        self.work(class.len())?;
        Ok(self.text.get(at).is_some_and(|byte| holds(class, *byte)))
    }

    fn longest(&mut self, class: &[u8], from: usize, next: usize) -> Matched {
        let mut to = from;
        while self.is_at(class, to)? {
            to += 1;
        }
        (from..=to).rev().find_map(|at| self.attempt(at, next).transpose()).transpose()
    }

    fn shortest(&mut self, class: &[u8], mut at: usize, next: usize) -> Matched {
        loop {
            let end = self.attempt(at, next)?;
            if end.is_some() || !self.is_at(class, at)? {
                return Ok(end);
            }
            at += 1;
        }
    }

    fn open(&mut self, capture: Capture, at: usize, next: usize) -> Matched {
        *self.captures.get_mut(self.count).ok_or(Halt)? = capture;
        self.count += 1;
        let end = self.attempt(at, next)?;
        self.count -= usize::from(end.is_none());
        Ok(end)
    }

    fn close(&mut self, at: usize, next: usize) -> Matched {
        let open =
            |index| if let Capture::Open(start) = self.captures[index] { Some((index, start)) } else { None };
        let (index, start) = (0..self.count).rev().find_map(open).ok_or(Halt)?;
        self.captures[index] = Capture::Closed(start, at);
        let end = self.attempt(at, next)?;
        if end.is_none() {
            self.captures[index] = Capture::Open(start);
        }
        Ok(end)
    }

    /// `%bxy`.
    fn balanced(&mut self, from: usize, open: u8, close: u8) -> Matched {
        // Luau takes the end of the text for a zero byte.
        let mut depth = usize::from(self.text.get(from).copied().unwrap_or(0) == open);
        let mut at = from + 1;
        while depth > 0 && at < self.text.len() {
            self.work(1)?;
            match self.text[at] {
                byte if byte == close && depth == 1 => return Ok(Some(at + 1)),
                byte if byte == close => depth -= 1,
                byte => depth += usize::from(byte == open),
            }
            at += 1;
        }
        Ok(None)
    }

    /// `%1` to `%9`.
    fn again(&mut self, at: usize, digit: u8) -> Matched {
        match self.captures[..self.count].get(usize::from(digit.wrapping_sub(b'1'))) {
            Some(&Capture::Closed(start, end)) => {
                self.work(ATTEMPT_WORK + (end - start) / 32)?;
                Ok(self.text[at..].starts_with(&self.text[start..end]).then_some(at + end - start))
            }
            Some(Capture::Position) => Ok(None),
            _ => Err(Halt),
        }
    }
}

#[inline]
fn holds(class: &[u8], byte: u8) -> bool {
    match class {
        [b'.'] => true,
        [b'%', letter] => is_of(*letter, byte),
        [b'[', b'^', set @ .., _] => !is_in(set, byte),
        [b'[', set @ .., _] => is_in(set, byte),
        _ => class[0] == byte,
    }
}

fn is_in(mut set: &[u8], byte: u8) -> bool {
    loop {
        let is_found;
        (is_found, set) = match set {
            [] => return false,
            [b'%', letter, rest @ ..] => (is_of(*letter, byte), rest),
            [low, b'-', high, rest @ ..] => ((*low..=*high).contains(&byte), rest),
            [one, rest @ ..] => (*one == byte, rest),
        };
        if is_found {
            return true;
        }
    }
}

fn is_of(letter: u8, byte: u8) -> bool {
    let is_of = match letter.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'g' => byte.is_ascii_graphic(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => matches!(byte, b' ' | b'\t'..=b'\r'),
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        b'z' => byte == 0,
        _ => return letter == byte,
    };
    is_of == letter.is_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use mlua::{Function, Lua};
    use worldd_scene::Random;

    use super::Trial;

    /// Where the two part ways, Luau would do work that nobody has paid for.
    #[test]
    fn a_trial_ends_where_luau_does() {
        let lua = Lua::new();
        let source = "local ok, _, last = pcall(string.find, ...) return ok, if ok then last else nil";
        let find: Function = lua.load(source).into_function().unwrap();
        let parts = "a b . ( ) () [ [^ ] - * + ? $ ^ % %a %S %b() %b %f %1 %2 [a-b] [%]a] (a*) (.-) (.)";
        let (parts, mut random): (Vec<_>, _) = (parts.split(' ').collect(), Random::new(1));
        let mut outcomes = [0; 3];
        for _ in 0..100_000 {
            let pattern: String = (0..random.range(0..=6)).map(|_| *random.pick(&parts).unwrap()).collect();
            let text: String = (0..random.range(0..=7))
                .map(|_| random.pick(b"aaab() ]-").map(|it| *it as char).unwrap())
                .collect();
            let (ok, last): (bool, Option<usize>) = find.call((&*text, format!("^{pattern}"))).unwrap();
            crate::budget::metered(&mut { i64::MAX / 2 }, || {
                Trial::run(text.as_bytes(), pattern.as_bytes(), |trial| {
                    let end = trial.whole(0).ok();
                    // Luau notices an open capture only as it returns the match.
                    let is_open = |it: &_| matches!(it, super::Capture::Open(_));
                    let end =
                        end.filter(|end| end.is_none() || !trial.captures[..trial.count].iter().any(is_open));
                    assert_eq!(end, ok.then_some(last), "{pattern:?} in {text:?}");
                    Ok(())
                })
            });
            outcomes[usize::from(ok) + usize::from(last.is_some())] += 1;
        }
        assert!(outcomes.iter().all(|count| *count > 5000), "{outcomes:?}");
    }
}
