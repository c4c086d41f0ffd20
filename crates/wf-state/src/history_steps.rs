//! Steps of a plan that the guard would never let the agent take.

use crate::list_item::{Item, Tick, is_in};

const NEGATIONS: &str = "never not don't don’t avoid";
const OPENINGS: &str = "run then and finally first next now todo step i we will ll interactively";
const VERBS: &str = "rebase squash amend reword autosquash fixup";
const HISTORY: &str =
    "branch commit commits history main master trunk develop origin upstream base pr";
/// In "Squash the commit list", what follows the noun shows that the step is about code.
const LINKS: &str = "on onto into to and with so then as before after against together \
    main master trunk develop branch history message messages";
/// After a command, these show that it is to be run, and is not the subject of a sentence.
const ARGUMENTS: &str = "i m no interactive autosquash head the it this";

/// The first of `lines` that tells the agent to rewrite the branch's history.
pub(crate) fn rewriting_step<'a>(mut lines: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    lines.find(|line| {
        let line = line.to_lowercase();
        let is_ticked = Item::read(&line).is_some_and(|it| it.tick == Some(Tick::Done));
        let forbids = |clause: &str| clause.split([' ', '*']).any(|word| is_in(NEGATIONS, word));
        let mut clauses = line.split([',', ';', ':', '(']).take_while(|clause| !forbids(clause));
        // In "Offer merge, rebase, squash", the verb is one of a list of names.
        let is_list = line.contains([',', '(']);
        !is_ticked && clauses.any(|clause| rewrites(clause, is_list))
    })
}

fn rewrites(clause: &str, is_list: bool) -> bool {
    let words = clause.split(|c: char| !c.is_alphabetic() && c != '_');
    let words = words.skip_while(|word| word.is_empty() || is_in(OPENINGS, word));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    match words[..] {
        ["git", "rebase", ref rest @ ..]
        | ["git", "commit", "amend", ref rest @ ..]
        | ["git", "push", "force" | "f", ref rest @ ..]
        | ["force", "push", ref rest @ ..] => {
            let goes_on =
                |next: &&str| [LINKS, HISTORY, ARGUMENTS].iter().any(|it| is_in(it, next));
            clause.split(' ').any(|word| word == "run") || rest.first().is_none_or(goes_on)
        }
        [verb] => verb == "rebase" && !is_list,
        [verb, ref rest @ ..] if is_in(VERBS, verb) => {
            let Some(noun) = rest.iter().position(|word| is_in(HISTORY, word)) else {
                return false;
            };
            let mut later = rest[noun + 1..].iter().skip_while(|word| word.starts_with("message"));
            noun < 5 && later.next().is_none_or(|word| is_in(LINKS, word))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::rewriting_step;

    #[test]
    fn only_a_step_about_the_branch_itself_counts() {
        for step in [
            "Rebase onto origin/main",
            "## TODO #2: Rebase the branch on the latest main",
            "3. Then squash the three commits into one.",
            "- Fetch, then run `git rebase -i origin/main` and resolve what conflicts there are",
            "Amend the last commit message",
            "Force-push the branch",
        ] {
            assert!(rewriting_step([step].into_iter()).is_some(), "{step}");
        }
        for step in [
            "Rebase the offsets on the new epoch",
            "Squash runs of whitespace",
            "Amend the commit message parser",
            "Explain `git rebase` in the guide",
            "`git rebase` leaves this file behind, so the parser has to skip it",
            "Merge origin/main",
            "Commit",
            "- [x] Rebase onto main",
            "Offer merge, rebase, squash",
            "Never amend, rebase or force-push; rebase on main is for the person",
            "Force-push detection",
        ] {
            assert_eq!(rewriting_step([step].into_iter()), None);
        }
    }
}
