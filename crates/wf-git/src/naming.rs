//! Choosing a name for a new branch, and checking one that the person gives.

use wf_base::text;

use crate::{Error, Repo, Result, branch, wrap};

/// With the prefix, a name is about 30 columns wide.
const WORDS_COLUMNS: usize = 28;
const MOST_WORDS: usize = 5;
/// A part of a name is a file's name, which must leave room for ".lock".
const LONGEST_PART_BYTES: usize = 250;

/// Words that say nothing about a task: English ones, and articles and the like of a few other
/// languages. Negations are not among them, because leaving one out turns the meaning around.
const STOP_WORDS: &str = "\
    a about all also an and any are as at be been but by can could do does for from has have i if \
    in into is it its just let lets like make me my need needs of on or our please should so some \
    sure than that the their them then there these they this those to us want was we were when \
    where which while will with would you your \
    au aux avec bitte da das de dem den der des di du ein eine einen el en et für il la las le les \
    los mit para por pour que um uma un una und une von y zu zum zur в для и к на по с";

/// A name that is still taken with so many numbers lies under another branch's.
const MOST_NUMBERS: usize = 1000;
/// Every request of the agent's pays for these.
const EXAMPLES: usize = 3;

/// The first words of the names that programs give.
const PROGRAMS: &str = "wf dependabot renovate revert snyk changeset pre copilot gh";

const LONG_LIVED: &str = "main master trunk default develop development devel dev next canary beta \
    stable release maint maintenance support lts staging production prod live";

const MONTHS: &str = "january february march april may june july august september october \
    november december jan feb mar apr jun jul aug sep sept oct nov dec";

impl Repo {
    /// A short name for a branch for `task`, such as `wf/export-orders-csv`, that is
    /// [free](Self::free_branch_name). It begins with `wf-` where a branch called `wf` is in the way.
    ///
    /// Once the branch is made the answer is another, so store it before making the branch.
    pub fn new_branch_name(
        &self,
        task: &str,
        is_used: &mut dyn FnMut(&str) -> bool,
    ) -> Result<String> {
        for prefix in ["wf/", "wf-"] {
            let wanted = format!("{prefix}{}", short_name_for(task));
            if let Some(name) = self.free_branch_name(&wanted, is_used)? {
                return Ok(name);
            }
        }
        Err(Error::Declined("no name is free for a new branch; give one with --branch".to_owned()))
    }

    /// `wanted`, with a number if a branch or a tag has that name, this clone remembers a branch that
    /// had it, or it `is_used`. None if it is no name for a piece of work, or no number helps.
    pub fn free_branch_name(
        &self,
        wanted: &str,
        is_used: &mut dyn FnMut(&str) -> bool,
    ) -> Result<Option<String>> {
        let is_plain = wanted.chars().all(|c| is_word_character(c) || "-_./".contains(c));
        if !is_plain
            || fault_in_spelling(wanted).is_some()
            || split_remote(wanted, &self.remotes()?).is_some()
            || self.is_long_lived(wanted)?
        {
            return Ok(None);
        }
        let known = self.known_branches()?;
        let mut earlier = self.merged_branches()?;
        earlier.extend(self.branches_once_checked_out()?);
        earlier.extend(self.git(&["tag", "--list"]).line()?.lines().map(str::to_owned));
        Ok(branch::numbered(wanted).take(MOST_NUMBERS).find(|name| {
            !known.iter().any(|branch| branch.clashes_with(name))
                && !earlier.contains(name)
                && !is_used(name)
        }))
    }

    /// A few names that people have given to branches of work here, the latest first.
    pub fn branch_examples(&self) -> Result<Vec<String>> {
        let mut known = self.known_branches()?;
        known.sort_by_key(|branch| branch.remote.is_none());
        let mut examples: Vec<String> = Vec::new();
        for name in self.merged_branches()?.into_iter().chain(known.into_iter().map(|it| it.name)) {
            let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_./".contains(c));
            let is_a_programs = is_listed(name.split(['/', '-']).next().unwrap_or(""), PROGRAMS);
            if is_plain
                && name.len() <= 40
                && !is_a_programs
                && !sounds_long_lived(&name)
                && !examples.contains(&name)
            {
                examples.push(name);
            }
            if examples.len() == EXAMPLES {
                break;
            }
        }
        Ok(examples)
    }

    /// The branches that the subjects of recent merges name, as GitHub, GitLab and git word them.
    fn merged_branches(&self) -> Result<Vec<String>> {
        let list = ["log", "--max-count=1000", "--format=%s", "--no-show-signature"];
        let subjects =
            self.git(&[&list[..], &["--branches", "--remotes", "--"]].concat()).line()?;
        let named =
            subjects.lines().filter_map(|subject| match subject.strip_prefix("Merge branch '") {
                Some(rest) => rest.split('\'').next(),
                None => {
                    let (_, source) =
                        subject.strip_prefix("Merge pull request #")?.split_once(" from ")?;
                    source.split_whitespace().next()?.split_once('/').map(|(_owner, name)| name)
                }
            });
        Ok(named.map(str::to_owned).collect())
    }

    /// HEAD's reflog outlasts the branches that it names.
    fn branches_once_checked_out(&self) -> Result<Vec<String>> {
        if self.head()?.commit.is_none() {
            return Ok(Vec::new());
        }
        let reflog = ["log", "--walk-reflogs", "--format=%gs", "--no-show-signature", "HEAD", "--"];
        let reflog = self.git(&reflog).line()?;
        let moves = reflog.lines().filter_map(|it| it.strip_prefix("checkout: moving from "));
        Ok(moves.flat_map(|it| it.split(" to ")).map(str::to_owned).collect())
    }

    /// Fails, saying why, unless a new branch can be called `name`, here and on the remotes.
    pub fn check_new_branch_name(&self, name: &str) -> Result<()> {
        let refuse = |why: &str| {
            let name = text::gist(name, 80);
            Err(Error::Declined(format!("a new branch cannot be called \"{name}\": {why}")))
        };
        if let Some(why) = fault_in_spelling(name) {
            return refuse(why);
        }
        for remote in self.remotes()? {
            if name.starts_with(&format!("{remote}/")) {
                return refuse(&format!(
                    "it would be taken for a branch of the remote {remote}; leave out \"{remote}/\""
                ));
            }
        }
        let known = self.known_branches()?;
        let Some(other) = known.iter().find(|branch| branch.clashes_with(name)) else {
            return Ok(());
        };
        let owner = other.remote.as_deref().unwrap_or("this repository");
        if other.name == name {
            return refuse(&format!(
                "{owner} already has it; choose another name, or switch to it and use --here"
            ));
        }
        refuse(&format!(
            "{owner} has the branch {}, and git cannot keep both; choose another name",
            text::one_line(&other.name)
        ))
    }

    /// Whether `name` is of a branch that work is merged into, and not of one piece of work.
    pub fn is_long_lived(&self, name: &str) -> Result<bool> {
        let list = ["for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD"];
        Ok(sounds_long_lived(name) || self.git(&list).line()?.lines().any(|it| it == name))
    }

    /// The local and remote-tracking branches, the latest first.
    pub(crate) fn known_branches(&self) -> Result<Vec<KnownBranch>> {
        let remotes = self.remotes()?;
        let list = [
            "for-each-ref",
            "--format=%(refname)",
            "--sort=-committerdate",
            "refs/heads",
            "refs/remotes",
        ];
        let mut known = Vec::new();
        for full_name in self.git(&list).line()?.lines() {
            if let Some(name) = full_name.strip_prefix("refs/heads/") {
                known.push(KnownBranch { remote: None, name: name.to_owned() });
            } else if let Some(tracking) = full_name.strip_prefix("refs/remotes/")
                && let Some((remote, name)) = split_remote(tracking, &remotes)
                && name != "HEAD"
            {
                known.push(KnownBranch { remote: Some(remote.to_owned()), name: name.to_owned() });
            }
        }
        Ok(known)
    }
}

pub(crate) struct KnownBranch {
    pub remote: Option<String>,
    pub name: String,
}

impl KnownBranch {
    /// Branches are files, so one cannot be the folder of another, and on macOS case is ignored.
    fn clashes_with(&self, name: &str) -> bool {
        let own = self.name.to_lowercase() + "/";
        let other = name.to_lowercase() + "/";
        own.starts_with(&other) || other.starts_with(&own)
    }
}

/// `origin/main` as the remote and its branch. A remote's name may itself have a slash.
pub(crate) fn split_remote<'a>(name: &'a str, remotes: &[String]) -> Option<(&'a str, &'a str)> {
    let mut splits = name.rmatch_indices('/').map(|(at, _)| (&name[..at], &name[at + 1..]));
    splits.find(|(remote, _)| remotes.iter().any(|known| known == remote))
}

/// Such as `develop`, `release/2.1`, `v3` or `1.x`, but not `release-notes`.
fn sounds_long_lived(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_version =
        |word: &str| word == "x" || word.strip_prefix('v').unwrap_or(word).parse::<u32>().is_ok();
    let mut words = name.split(['/', '-', '_', '.']);
    name == "gh-pages"
        || ["release/", "releases/", "stable/"].iter().any(|start| name.starts_with(start))
        || words.all(|word| is_version(word) || is_listed(word, LONG_LIVED))
}

fn fault_in_spelling(name: &str) -> Option<&'static str> {
    let is_object_id = matches!(name.len(), 40 | 64) && name.chars().all(|c| c.is_ascii_hexdigit());
    let starts_like_a_ref =
        ["refs/", "heads/", "remotes/", "tags/"].iter().any(|start| name.starts_with(start));
    if name.is_empty() {
        Some("the name is empty")
    } else if name.contains(char::is_whitespace) || text::printable(name) != name {
        Some("it has a space or a control character; put hyphens between words")
    } else if name.contains(['~', '^', ':', '?', '*', '[', '\\']) {
        Some("git allows none of ~ ^ : ? * [ \\ in a name")
    } else if name.starts_with(['-', '+']) {
        Some("git would take its first character for an option; begin with a letter")
    } else if matches!(name, "HEAD" | "@" | "FETCH_HEAD" | "ORIG_HEAD" | "MERGE_HEAD")
        || is_object_id
        || starts_like_a_ref
    {
        Some("that has another meaning to git; choose another name")
    } else if name.split('/').any(|part| part.len() > LONGEST_PART_BYTES) {
        Some("it is too long; choose a shorter name")
    } else if branch::ref_name("refs/heads/", name).is_err() {
        Some(
            "git allows no \"..\" or \"@{\", no \".\" at the end, and no part between slashes \
             that is empty, begins with \".\" or ends with \".lock\"",
        )
    } else {
        None
    }
}

/// The first few words of `task` that carry its meaning, with hyphens between.
pub fn short_name_for(task: &str) -> String {
    let mut chosen: Vec<String> = Vec::new();
    for word in words_of_first_sentence(task) {
        if is_listed(&word, STOP_WORDS) || chosen.contains(&word) {
            continue;
        }
        let used: usize = chosen.iter().map(|word| wrap::width(word) + 1).sum();
        if used + wrap::width(&word) <= WORDS_COLUMNS && chosen.len() < MOST_WORDS {
            chosen.push(word);
            continue;
        }
        // In a script without spaces, a whole clause is one word.
        if chosen.is_empty() || (!word.is_ascii() && used < WORDS_COLUMNS / 3) {
            chosen.push(wrap::split_at_width(&word, WORDS_COLUMNS - used).0.to_owned());
        }
        break;
    }
    if chosen.is_empty() { "work".to_owned() } else { chosen.join("-") }
}

fn words_of_first_sentence(task: &str) -> Vec<String> {
    let task = text::printable(task).to_lowercase();
    let mut words = Vec::new();
    for line in task.lines() {
        let tokens: Vec<_> = line.split_whitespace().collect();
        for (at, token) in tokens.iter().enumerate() {
            if !token.contains("://") && !is_part_of_a_date(&tokens, at) {
                let token = token.replace('’', "'").replace("'s", "").replace('\'', "");
                let parts = token.split(|c| !is_word_character(c));
                words.extend(parts.filter(|part| !part.is_empty()).map(str::to_owned));
            }
            if token.ends_with(['.', '!', '?', '。']) && words.len() > 2 {
                return words;
            }
        }
        if words.len() > 1 {
            break;
        }
    }
    words
}

/// Accents, and the marks that Indic scripts and Thai join their letters with, are not alphabetic.
fn is_word_character(character: char) -> bool {
    character.is_alphanumeric()
        || matches!(character, '\u{300}'..='\u{36F}')
        || matches!(character, '\u{900}'..='\u{963}' | '\u{981}'..='\u{E4E}')
}

fn is_part_of_a_date(tokens: &[&str], at: usize) -> bool {
    let bare =
        |at: usize| tokens.get(at).map_or("", |it| it.trim_matches(|c| !is_word_character(c)));
    let is_day_or_year = |token: &str| {
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|end| token.strip_suffix(end));
        matches!(digits.unwrap_or(token).parse(), Ok(1..=31 | 1900..=2099))
    };
    let is_month = |token: &str| is_listed(token, MONTHS);
    let near = |distance: usize| [bare(at.wrapping_sub(distance)), bare(at + distance)];
    let token = bare(at);
    if is_month(token) {
        return near(1).into_iter().any(is_day_or_year);
    }
    if is_day_or_year(token) {
        return near(1).into_iter().chain(near(2)).any(is_month);
    }
    let numbers: Vec<_> = token.split(['-', '/', '.', ':', 't']).collect();
    let has_year = |number: &&str| {
        matches!(number.len(), 4 | 8) && (number.starts_with("19") || number.starts_with("20"))
    };
    numbers.iter().all(|number| number.trim_end_matches('z').parse::<u32>().is_ok())
        && numbers.iter().any(has_year)
}

/// Whether `word` is among the words of `list`.
pub(crate) fn is_listed(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_a_few_whole_words() {
        for (task, expected) in [
            ("Please add an export of the orders to CSV", "add-export-orders-csv"),
            ("Fix the internationalisation configuration loader", "fix-internationalisation"),
            ("Fix the 2026-03-14 outage in https://example.com/a", "fix-outage"),
            ("Undo the change of March 14th, 2026 to logins", "undo-change-logins"),
            ("Return 404 for the user's page. It crashes now.", "return-404-user-page"),
            ("# Don't retry\n\nLong story", "dont-retry"),
            ("Añadir la exportación de pedidos", "añadir-exportación-pedidos"),
            ("로그인 오류 수정", "로그인-오류-수정"),
            ("हिन्दी खोज", "हिन्दी-खोज"),
            ("注文をファイルに書き出す機能を追加してください", "注文をファイルに書き出す機能"),
            ("?! the", "work"),
        ] {
            assert_eq!(short_name_for(task), expected);
        }
    }
}
