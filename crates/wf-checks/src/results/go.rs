//! What `go test -v` prints.

use std::collections::{BTreeMap, BTreeSet};

use super::{Cause, Failure, Results, Status};

/// Also returns the output as it would be without `-v`, in which only failures have a say.
pub(super) fn read(printed: &str) -> (Option<Results>, String) {
    let totals = pattern!(r"(?m)^(ok  |FAIL|\?   )\t(\S+)[\t ].*$");
    let mut results = None;
    let mut terse = String::new();
    let mut start = 0;
    for found in totals.captures_iter(printed) {
        let whole = found.get_match();
        let package = Package { name: &found[2], has_failed: &found[1] == "FAIL" };
        let results = results.get_or_insert_with(Results::default);
        package.read(&printed[start..whole.start()], whole.as_str(), results, &mut terse);
        start = (whole.end() + 1).min(printed.len());
    }
    terse += &printed[start..];
    (results, terse.trim_end().to_owned())
}

struct Package<'a> {
    name: &'a str,
    has_failed: bool,
}

impl Package<'_> {
    fn read(&self, printed: &str, totals: &str, results: &mut Results, terse: &mut String) {
        let mut said = BTreeMap::<&str, String>::new();
        let mut endings = Vec::new();
        let mut current = "";
        for line in printed.lines().filter(|line| *line != "PASS") {
            if let Some(found) = pattern!(r"^=== (?:RUN|CONT|NAME|PAUSE) +(\S*)").captures(line) {
                current = found.get(1).map_or("", |name| name.as_str());
                said.entry(current).or_default();
            } else if let Some(found) = pattern!(r"--- (PASS|FAIL|SKIP): (\S+) \(").captures(line) {
                let (_, [word, name]) = found.extract();
                endings.push((name, word));
                // A panic, and an example's output, follow the result.
                current = if word == "FAIL" { name } else { "" };
            } else {
                *said.entry(current).or_default() += &format!("{line}\n");
            }
        }
        // A test's own output may look like results, so a package that passed has no failure.
        endings.retain(|(_, word)| self.has_failed || *word != "FAIL");
        let ended: BTreeSet<_> = endings.iter().map(|(name, _)| *name).collect();
        let cut_short = said.keys().filter(|name| !name.is_empty() && !ended.contains(*name));
        endings.extend(cut_short.filter(|_| self.has_failed).map(|name| (*name, "FAIL")));

        *terse += said.get("").map_or("", String::as_str);
        let failed = Vec::from_iter(endings.iter().filter(|it| it.1 == "FAIL").map(|it| it.0));
        for (name, word) in &endings {
            let said = said.get(name).map_or("", String::as_str);
            let is_parent =
                |other: &&str| other.strip_prefix(name).is_some_and(|it| it.starts_with('/'));
            let status = match *word {
                "PASS" => Status::Passed,
                "SKIP" => Status::Skipped,
                // A test that fails only through its subtests is not named, or an excuse for it
                // would cover them all.
                _ if said.is_empty() && failed.iter().any(is_parent) => continue,
                _ => {
                    *terse += &format!("--- FAIL: {name}\n{said}");
                    Status::Failed(failure(said))
                }
            };
            results.push(format!("{}.{name}", self.name), status);
        }
        if self.has_failed && failed.is_empty() {
            let message = said.remove("").unwrap_or_default();
            results.push(
                self.name,
                Status::Failed(Failure { cause: Cause::Load, message, spot: None }),
            );
        }
        *terse += &format!("{totals}\n");
    }
}

/// A panic that follows a failed check is only its consequence.
fn failure(said: &str) -> Failure {
    let before_panic =
        pattern!(r"(?m)^(panic|fatal error|WARNING: DATA RACE)\b").split(said).next();
    let has_complained =
        pattern!(r"(?m)^ +\S+\.go:\d+:|^got:").is_match(before_panic.unwrap_or(""));
    let cause = if has_complained { Cause::Assertion } else { Cause::Crash };
    Failure { cause, message: said.trim().to_owned(), spot: None }
}
