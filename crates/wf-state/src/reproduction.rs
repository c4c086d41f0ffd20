//! The scripts with which reviewers show a fault, and what wf has seen them do.

use serde::{Deserialize, Serialize};

use crate::Finding;

/// A reviewer's shell script, which is meant to fail for as long as a fault is there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reproduction {
    /// Its text.
    pub script: String,
    /// Whether it failed on the work that the reviewer was given.
    pub showed_fault: bool,
    /// wf's latest run of it.
    pub last_run: ScriptRun,
}

/// One run of a reviewer's script.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScriptRun {
    /// How it ended.
    pub outcome: ScriptOutcome,
    /// The useful part of what it printed, or why it was not run.
    pub output: String,
}

/// How a reviewer's script ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ScriptOutcome {
    /// It tried the work, and found the fault.
    Fails,
    /// It tried the work, and found nothing.
    Passes,
    /// It did not get as far as trying the work.
    CannotRun,
    /// It did not end.
    TimesOut,
}

impl Reproduction {
    /// A script, with its run on the work that the reviewer was given.
    pub fn new(script: String, run: ScriptRun) -> Self {
        Self { script, showed_fault: run.outcome == ScriptOutcome::Fails, last_run: run }
    }

    /// Whether it has shown a fault, and still fails or hangs. A fair fix can keep it from
    /// running, as by moving a file, so that is for a reviewer to judge.
    pub fn is_unmet(&self) -> bool {
        self.showed_fault
            && matches!(self.last_run.outcome, ScriptOutcome::Fails | ScriptOutcome::TimesOut)
    }
}

impl ScriptRun {
    /// The run that stands for a script which was not started.
    pub fn refused(why: impl Into<String>) -> Self {
        Self { outcome: ScriptOutcome::CannotRun, output: why.into() }
    }
}

impl Finding {
    /// Whether wf has seen one of its scripts fail; none if it has no script.
    pub fn reproduced(&self) -> Option<bool> {
        (!self.scripts.is_empty()).then(|| self.scripts.iter().any(|it| it.showed_fault))
    }

    /// Whether wf's own latest run says that it is not fixed, whatever a reviewer says.
    pub fn is_seen_unfixed(&self) -> bool {
        self.is_measured() || self.scripts.iter().any(Reproduction::is_unmet)
    }

    /// Whether it sends the work back with no review.
    pub fn stops_review(&self) -> bool {
        let is_disputed = self.answer.as_deref().is_some_and(is_dispute);
        self.is_open() && self.scripts.iter().any(Reproduction::is_unmet) && !is_disputed
    }
}

/// An answer that opens by saying that the fault is mended disputes nothing, since the script shows that it is not.
fn is_dispute(answer: &str) -> bool {
    const MENDING: &str = "fixed mended changed addressed resolved corrected done added \
        handled updated implemented removed repaired solved now";
    let answer = answer.to_lowercase();
    let words =
        answer.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty());
    let claims_a_fix =
        words.take(3).any(|word| MENDING.split_whitespace().any(|known| known == word));
    !claims_a_fix
        || ["not a fault", "not a bug", "disput", "script is"].iter().any(|it| answer.contains(it))
}

#[cfg(test)]
mod tests {
    use super::is_dispute;

    #[test]
    fn a_claim_of_a_fix_is_no_dispute() {
        for answer in ["Fixed.", "parse() now returns an empty list", "changed again"] {
            assert!(!is_dispute(answer), "{answer}");
        }
        for answer in [
            "False positive: the task says that no tax is added.",
            "I disagree, no fix is needed.",
            "Not a fault: that was changed on purpose.",
            "fixed, but the script is calling the old name",
        ] {
            assert!(is_dispute(answer), "{answer}");
        }
    }
}
