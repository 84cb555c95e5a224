//! Guessing what a misspelt name means.

/// The candidate that `typed` is most likely a misspelling or a part of, if any is close.
pub fn nearest_name<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |name: &str| {
        let part = if typed.len() > 2 && name.contains(typed) { 0.5 } else { 0.0 };
        strsim::normalized_damerau_levenshtein(typed, name).max(part)
    };
    // A name of half the length can't be close, and comparing a long text with every name is slow.
    let scored = candidates
        .into_iter()
        .filter(|name| typed.len() <= 2 * name.len())
        .map(|name| (likeness(name), name));
    scored.filter(|(score, _)| *score >= 0.5).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, name)| name)
}
