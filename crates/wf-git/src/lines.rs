//! Which lines differ between two texts. Pure.
//!
//! Change digests are made from this answer and stay in history, so it must never vary. That is why
//! it is not taken from git or from a library, whose heuristics change between versions.

use std::ops::Range;

/// Time and memory grow with the square of this. Texts that differ in more lines are one edit.
const MOST_DIFFERING_LINES: usize = 4000;

/// The lines `old` of one text are replaced by the lines `new` of the other.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The lines of `text`, each with its line break.
pub(crate) fn split(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|byte| *byte == b'\n').collect()
}

pub(crate) fn is_binary(content: &[u8]) -> bool {
    content.contains(&0)
}

/// A shortest list of edits from `old` to `new`, by Myers's algorithm. An edit that could be in
/// several places is in the last of them.
pub(crate) fn edits(old: &[&[u8]], new: &[&[u8]]) -> Vec<Edit> {
    // `rounds[steps][removals]` is how far into `old` one gets by removing or adding `steps` lines.
    let mut rounds: Vec<Vec<u32>> = Vec::new();
    for steps in 0..=MOST_DIFFERING_LINES {
        let mut round = Vec::with_capacity(steps + 1);
        for removals in 0..=steps {
            let mut in_old = match rounds.last() {
                None => 0,
                Some(previous) if is_removal(previous, removals) => previous[removals - 1] + 1,
                Some(previous) => previous[removals],
            } as usize;
            let mut in_new = in_old + steps - 2 * removals;
            while in_old < old.len() && in_new < new.len() && old[in_old] == new[in_new] {
                in_old += 1;
                in_new += 1;
            }
            if in_old == old.len() && in_new == new.len() {
                return trace_back(&rounds, removals);
            }
            round.push(in_old as u32);
        }
        rounds.push(round);
    }
    vec![one_edit(old, new)]
}

/// Whether the step after the round `previous` that gets furthest with `removals` removes a line.
fn is_removal(previous: &[u32], removals: usize) -> bool {
    removals == previous.len() || (removals > 0 && previous[removals - 1] >= previous[removals])
}

fn trace_back(rounds: &[Vec<u32>], mut removals: usize) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for (steps, round) in rounds.iter().enumerate().rev() {
        let removed = usize::from(is_removal(round, removals));
        removals -= removed;
        let in_old = round[removals] as usize;
        let in_new = in_old + steps - 2 * removals;
        let step = Edit { old: in_old..in_old + removed, new: in_new..in_new + 1 - removed };
        match edits.last_mut() {
            Some(next) if next.old.start == step.old.end => {
                next.old.start = step.old.start;
                next.new.start = step.new.start;
            }
            _ => edits.push(step),
        }
    }
    edits.reverse();
    edits
}

fn one_edit(old: &[&[u8]], new: &[&[u8]]) -> Edit {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let from_the_end = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = from_the_end.take_while(|(a, b)| a == b).count();
    Edit { old: start..old.len() - end, new: start..new.len() - end }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply<'a>(old: &[&'a [u8]], new: &[&'a [u8]]) -> Vec<&'a [u8]> {
        let mut result = old.to_vec();
        for edit in edits(old, new).into_iter().rev() {
            result.splice(edit.old, new[edit.new].iter().copied());
        }
        result
    }

    #[test]
    fn the_edits_lead_from_any_short_text_to_any_other() {
        // The digits of these numbers, after the leading 1, are every text of up to six lines.
        let texts: Vec<_> = (1..128).map(|number| format!("{number:b}")).collect();
        let texts: Vec<Vec<_>> =
            texts.iter().map(|it| it.as_bytes()[1..].chunks(1).collect()).collect();
        for old in &texts {
            for new in &texts {
                assert_eq!(apply(old, new), *new);
            }
        }
    }

    #[test]
    fn texts_that_differ_throughout_are_one_edit() {
        let old = format!("start\n{}end\n", "a\n".repeat(3000));
        let new = old.replace("a\n", "b\n");
        let found = edits(&split(old.as_bytes()), &split(new.as_bytes()));
        assert_eq!(found, [Edit { old: 1..3001, new: 1..3001 }]);
    }
}
