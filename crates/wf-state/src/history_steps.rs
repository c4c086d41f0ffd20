//! Steps of a plan that the guard would never let the agent take.

const OPENINGS: &str = "run then and finally first next now todo step i we will ll interactively";
const VERBS: &str = "rebase squash amend reword autosquash fixup";
const HISTORY: &str =
    "branch commit commits history main master trunk develop origin upstream base pr";
/// In "Squash the commit list", what follows the noun shows that the step is about code.
const LINKS: &str = "on onto into to and with so then as before after against together \
    main master trunk develop branch history message messages";

/// The first of `lines` that tells the agent to rewrite the branch's history.
pub(crate) fn rewriting_step<'a>(mut lines: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    lines.find(|line| line.to_lowercase().split([',', ';', ':', '(']).any(rewrites))
}

fn rewrites(clause: &str) -> bool {
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let words = clause.split(|c: char| !c.is_alphabetic() && c != '_');
    let words = words.skip_while(|word| word.is_empty() || is_in(OPENINGS, word));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    match words[..] {
        ["git", "rebase", ..] | ["git", "commit", "amend", ..] => {
            clause.contains("run") || words.len() < 7
        }
        ["git", "push", "force" | "f", ..] | ["force", "push", ..] => words.len() < 7,
        [verb] => verb == "rebase",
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
        ] {
            assert_eq!(rewriting_step([step].into_iter()), None);
        }
    }
}
