//! The tool through which a reviewer hands in its review, so that no prose has to be interpreted.

use serde::Deserialize;
use serde_json::{Value, json};
use wf_base::text::{self, printable};
use wf_state::{ReviewKind, Severity, Verdict};

use crate::reply::unlabel::without_labels;
use crate::{Opinion, Raised, Ruling, Settlement, place};

pub(crate) const TOOL: &str = "submit_review";
/// A script is stored, and is sent to the agent and to later reviewers.
const MAX_SCRIPT_BYTES: usize = 16 << 10;

/// What one reviewer's call has to answer.
#[derive(Clone, Debug)]
pub(crate) struct Expected {
    pub kind: ReviewKind,
    /// The ids of the findings that need a ruling.
    pub open: Vec<String>,
    /// Those of them that wf's own run shows not to be fixed.
    pub unfixed: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Submission {
    verdict: Given,
    #[serde(default)]
    findings: Vec<Found>,
    #[serde(default)]
    rulings: Vec<Ruled>,
    #[serde(default)]
    for_person: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Given {
    Pass,
    Fail,
}

#[derive(Deserialize)]
struct Found {
    severity: Severity,
    #[serde(default)]
    place: String,
    problem: String,
    #[serde(default)]
    reproduce: String,
}

#[derive(Deserialize)]
struct Ruled {
    id: String,
    ruling: Ruling,
    reason: String,
}

/// The tool, as Pi registers it. It opens every request, so it is terse, and never varies.
pub(crate) fn tool() -> Value {
    let string = json!({"type": "string"});
    let one_of = |words: &[&str]| json!({"type": "string", "enum": words});
    let list = |required: &[&str], properties: Value| {
        let item = json!({"type": "object", "required": required, "properties": properties});
        json!({"type": "array", "items": item})
    };
    let finding = json!({
        "severity": one_of(&["critical", "warning", "info"]),
        "place": string,
        "problem": string,
        "reproduce": string,
    });
    let ruling = one_of(&["fixed", "open", "withdrawn", "acceptable"]);
    let properties = json!({
        "findings": list(&["severity", "place", "problem"], finding),
        "rulings": list(&["id", "ruling", "reason"], json!({"id": string, "ruling": ruling, "reason": string})),
        "forPerson": {"type": "array", "items": string},
        "verdict": one_of(&["pass", "fail"]),
    });
    json!({
        "name": TOOL,
        "description": "Hand in your review. This ends it.",
        "parameters": {"type": "object", "required": ["findings", "verdict"], "properties": properties},
    })
}

impl Expected {
    /// The review in a call's arguments, or a sentence for each thing that is wrong with them.
    pub fn read(&self, arguments: &Value) -> Result<Opinion, Vec<String>> {
        let submission = Submission::deserialize(arguments)
            .map_err(|cause| vec![format!("The arguments are wrong: {cause}.")])?;
        let faults = self.faults_of(&submission);
        if !faults.is_empty() {
            return Err(faults);
        }
        let mut notes: Vec<_> = submission.for_person.iter().map(|it| clean(it)).collect();
        notes.retain(|note| !note.is_empty());
        Ok(Opinion {
            findings: submission.findings.iter().map(|found| found.raised(self.kind)).collect(),
            verdict: Some(match submission.verdict {
                Given::Pass => Verdict::Pass,
                Given::Fail => Verdict::Fail,
            }),
            settlements: submission.rulings.iter().map(Ruled::settlement).collect(),
            notes,
            answer: String::new(),
        })
    }

    fn faults_of(&self, submission: &Submission) -> Vec<String> {
        let Submission { verdict, findings, rulings, .. } = submission;
        let mut faults = Vec::new();
        for (number, found) in (1..).zip(findings) {
            if found.problem.trim().is_empty() {
                faults.push(format!("Finding {number} does not say what the problem is."));
            }
            if found.severity.blocks(self.kind) && found.place.trim().is_empty() {
                faults.push(format!("Finding {number} blocks, so it needs a place."));
            }
            if found.reproduce.len() > MAX_SCRIPT_BYTES {
                faults.push(format!("The script of finding {number} is over 16 KiB."));
            }
        }
        let mut unruled = Vec::from_iter(&self.open);
        for ruling in rulings {
            let id = ruling.id();
            match unruled.iter().position(|open| **open == id) {
                Some(at) => drop(unruled.remove(at)),
                None if self.open.contains(&id) => faults.push(format!("{id} has two rulings.")),
                None => faults.push(format!("{id} is not an open finding, so it takes no ruling.")),
            }
            if ruling.ruling == Ruling::Fixed && self.unfixed.contains(&id) {
                faults.push(format!(
                    "{id} cannot be ruled fixed: wf's own run shows that it is not."
                ));
            }
            if ruling.reason.trim().is_empty() {
                faults.push(format!("The ruling on {id} needs a reason."));
            }
        }
        if !unruled.is_empty() {
            faults.push(format!("These need a ruling: {}.", text::list(unruled, 50)));
        }
        let blocks = findings.iter().any(|found| found.severity.blocks(self.kind))
            || rulings.iter().any(|ruling| ruling.ruling == Ruling::Open);
        if *verdict == Given::Fail && !blocks {
            faults
                .push("The verdict is fail, but no finding blocks. Add the one that does.".into());
        }
        faults
    }
}

impl Found {
    fn raised(&self, kind: ReviewKind) -> Raised {
        raised(self.severity, &self.place, &self.problem, &self.reproduce, kind)
    }
}

impl Ruled {
    fn id(&self) -> String {
        text::one_line(&self.id).to_uppercase()
    }

    fn settlement(&self) -> Settlement {
        Settlement { id: self.id(), ruling: self.ruling, text: clean(&self.reason) }
    }
}

fn raised(
    severity: Severity,
    place: &str,
    problem: &str,
    script: &str,
    kind: ReviewKind,
) -> Raised {
    let given = Some(text::one_line(place)).filter(|place| !place.is_empty());
    let text = clean(problem);
    let statement = place::statement(given, without_labels(&text), None);
    // A plan has changed nothing that a script could try.
    let script = Some(script.trim().to_owned())
        .filter(|it| kind == ReviewKind::Impl && (1..=MAX_SCRIPT_BYTES).contains(&it.len()));
    Raised { severity, statement, text, script, reproduction: None }
}

fn clean(words: &str) -> String {
    printable(words).trim().to_owned()
}

/// The findings above INFO in a call that was refused and never made again.
pub(crate) fn salvage(arguments: &Value, kind: ReviewKind) -> Vec<Raised> {
    let mut salvaged = Vec::new();
    for finding in arguments["findings"].as_array().into_iter().flatten() {
        let severity = match finding["severity"].as_str().map(str::to_lowercase).as_deref() {
            Some("info") => continue,
            Some("warning") => Severity::Warning,
            _ => Severity::Critical,
        };
        let fields = finding.as_object().into_iter().flatten();
        let others =
            fields.filter(|(key, _)| !["severity", "place", "reproduce"].contains(&key.as_str()));
        let words: Vec<_> = others.filter_map(|(_, value)| value.as_str()).map(clean).collect();
        let problem = if words.is_empty() { finding.to_string() } else { words.join(" - ") };
        let [place, script] = ["place", "reproduce"].map(|key| finding[key].as_str().unwrap_or(""));
        salvaged.push(raised(severity, place, &problem, script, kind));
    }
    salvaged
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(review: Value) -> Result<Opinion, String> {
        let expected =
            Expected { kind: ReviewKind::Impl, open: vec!["F1".to_owned()], unfixed: Vec::new() };
        expected.read(&review).map_err(|faults| faults.join(" "))
    }

    #[test]
    fn a_wrong_call_is_told_all_that_is_wrong() {
        let fixed = json!({"id": "F1", "ruling": "fixed", "reason": "It is gone."});
        let other = json!({"id": "F7", "ruling": "fixed", "reason": ""});
        let nowhere = json!({"severity": "warning", "problem": "It fails."});
        for (review, wanted) in [
            (json!({"verdict": "pass"}), "These need a ruling: F1."),
            (json!({"verdict": "fail", "rulings": [fixed]}), "no finding blocks"),
            (json!({"verdict": "pass", "rulings": [fixed, fixed]}), "two rulings"),
            (
                json!({"verdict": "pass", "rulings": [fixed, other]}),
                "ruling. The ruling on F7 needs",
            ),
            (
                json!({"verdict": "fail", "rulings": [fixed], "findings": [nowhere]}),
                "needs a place",
            ),
            (json!({"verdict": "pass", "rulings": [fixed], "issues": [nowhere]}), "field `issues`"),
        ] {
            assert!(read(review).unwrap_err().contains(wanted), "{wanted}");
        }
    }

    #[test]
    fn a_findings_fields_are_kept_apart() {
        let rulings = json!([{"id": "F1", "ruling": "fixed", "reason": "It is gone."}]);
        let problem = "It skips tax.js - twice.";
        let finding = json!({"severity": "warning", "place": "a.js:1 - b", "problem": problem});
        let review = json!({"verdict": "fail", "findings": [finding], "rulings": rulings});
        let raised = &read(review).unwrap().findings[0];
        let files = json!([{"path": "a.js", "line": 1}, {"path": "tax.js", "line": null}]);
        let place = json!({"given": "a.js:1 - b", "files": files, "todos": []});
        let fields = json!({"place": place, "problem": problem, "evidence": null});
        assert_eq!(json!(raised.statement), fields);
        let text = "a.js:1 - b - It skips tax.js - twice.";
        assert_eq!(raised.text_without_label(), text);
    }

    #[test]
    fn severity_outranks_the_verdict_whatever_the_words() {
        let rulings =
            json!([{"id": "f1", "ruling": "acceptable", "reason": "Nobody calls it so."}]);
        let finding = json!({"severity": "critical", "place": "a.js:1", "problem": "None, fixed."});
        let passes = |findings: Value| {
            let review = json!({"verdict": "pass", "findings": findings, "rulings": rulings});
            read(review).unwrap().passes(ReviewKind::Impl)
        };
        assert!(passes(json!([])));
        assert!(!passes(json!([finding])));
    }
}
