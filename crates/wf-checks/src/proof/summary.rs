//! From what the experiments showed to a proof.

use wf_base::text::{self, count};
use wf_state::{Mutants, OnOldSource, Proof, ProofResult, TestProof};

use super::mutation::Findings;
use super::not_run;
use super::old_source::{Tried, has_proof};
use crate::Runner;

const NAMED_TESTS: usize = 4;
const KEPT_TESTS: usize = 200;

/// `doubt` is why tests that notice nothing may still test the change.
pub(super) fn conclude(
    mut tests: Vec<Tried>,
    findings: Findings,
    doubt: Option<String>,
    runner: &Runner<'_>,
) -> Proof {
    tests.sort_by(|a, b| (&a.name, a.old).cmp(&(&b.name, b.old)));
    tests.dedup_by(|a, b| a.name == b.name);
    tests.sort_by_key(|test| test.old);
    let is_proved = has_proof(&tests) || findings.is_proof;
    let Mutants { tried, noticed, .. } = findings.mutants;
    let versions = count(tried, "wrong version");
    let on_old_source = on_old_source(&tests);
    let mut proof = match doubt {
        _ if is_proved && tried == 0 => Proof::new(ProofResult::Proved, &on_old_source),
        _ if is_proved => {
            let mut summary = format!(
                "{on_old_source} The changed tests noticed {noticed} of {} put into the new lines on purpose.",
                count(tried, "fault")
            );
            if findings.mutants.survived.len() < tried - noticed {
                summary += " Lines that another test may cover are not named.";
            }
            Proof::new(ProofResult::Proved, &summary)
        }
        Some(doubt) => return not_run(&doubt),
        None if tests.is_empty() => Proof::new(
            ProofResult::Unproved,
            "None of the changed tests ran: each is skipped, fails already or is left out.",
        ),
        None if tests.iter().all(|test| test.old == OnOldSource::Passes) => {
            let summary =
                format!("The changed tests also pass on the old source: {}.", names(&tests));
            Proof::new(ProofResult::PassesWithout, &summary)
        }
        None if noticed < tried || (tried > 0 && findings.asserts_nothing) => {
            let shown = match &findings.stubs[..] {
                [] if findings.has_catch => {
                    "The changed tests notice when it fails, and not when its result is wrong"
                        .to_owned()
                }
                [] => format!("No assertion caught any of {versions} of the new lines"),
                stubs => {
                    format!(
                        "A stub in place of {} is enough for the changed tests",
                        quoted(stubs.iter())
                    )
                }
            };
            Proof::new(ProofResult::Unproved, &format!("{on_old_source} {shown}."))
        }
        None => {
            let why = if tried > 0 {
                "its wrong versions only crashed"
            } else {
                "wf could make no wrong version of it that runs"
            };
            not_run(&format!(
                "they need names that the change adds, and {}",
                findings.obstacle.unwrap_or(why)
            ))
        }
    };
    // Which line of a whole command's output is about its failure would be a guess.
    let failures =
        tests.iter().filter(|it| it.old == OnOldSource::Fails && !it.is_command).take(NAMED_TESTS);
    let failures = failures.map(|test| {
        format!("Without the change, {}: {}", test.name, runner.quote(&test.message, 200))
    });
    proof.output = Vec::from_iter(failures).join("\n");
    let named = tests.into_iter().filter(|test| !test.is_command).take(KEPT_TESTS);
    proof.tests = named.map(|test| TestProof { name: test.name, old: test.old }).collect();
    Proof { mutants: findings.mutants, ..proof }
}

fn on_old_source(tests: &[Tried]) -> String {
    let sentence = |group: &[Tried]| {
        let (of_one, of_many) = match group[0].old {
            OnOldSource::Fails if group.iter().all(|test| test.is_command) => {
                return format!(
                    "{} fails without the change; wf cannot tell in which test.",
                    names(group)
                );
            }
            OnOldSource::Fails => ("fails without the change", "fail without the change"),
            OnOldSource::NeedsNewCode => {
                ("needs a name that the change adds", "need names that the change adds")
            }
            OnOldSource::Passes => ("passes without the change too", "pass without the change too"),
        };
        match group.len() {
            1 => format!("{} {of_one}.", names(group)),
            many => format!("{many} tests {of_many}: {}.", names(group)),
        }
    };
    Vec::from_iter(tests.chunk_by(|a, b| a.old == b.old).map(sentence)).join(" ")
}

fn names(tests: &[Tried]) -> String {
    quoted(tests.iter().map(|test| &test.name))
}

/// A few are all named. Of many, one example is enough for a pull request.
fn quoted<'a>(names: impl ExactSizeIterator<Item = &'a String>) -> String {
    let shown = if names.len() <= NAMED_TESTS { NAMED_TESTS } else { 1 };
    text::list(names.map(|name| text::code(&text::gist(name, 120))), shown)
}
