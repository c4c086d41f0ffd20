//! The scripts that come with a round's findings. Each is run once, whoever hands it in.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use wf_state::{Reproduction, ScriptOutcome, ScriptRun};

use crate::prompt::fenced;
use crate::{Opinion, Request};

/// A reviewer that cannot mend its scripts in this many tries will not.
const MAX_RETURNS: usize = 2;
/// How the folders are named that go with the round, or that keep the work as it is now.
const PASSING_FOLDERS: [&str; 2] = ["/wf-review-", "/wf-scratch-"];

pub(crate) struct Scripts<'a> {
    request: &'a Request<'a>,
    /// The lock also keeps scripts from running at once, and so from meeting in the temp folder.
    runs: Mutex<HashMap<String, ScriptRun>>,
}

/// What one reviewer has been told of its scripts.
#[derive(Default)]
pub(crate) struct Told {
    scripts: HashSet<String>,
    returns: usize,
}

impl<'a> Scripts<'a> {
    pub fn new(request: &'a Request<'a>) -> Self {
        Self { request, runs: Mutex::default() }
    }

    fn run(&self, script: &str) -> ScriptRun {
        if PASSING_FOLDERS.iter().any(|name| script.contains(name)) {
            return ScriptRun::refused("It names a folder of the reviewer's, which will not last.");
        }
        let mut runs = self.runs.lock().expect("a script's run does not panic");
        runs.entry(script.to_owned()).or_insert_with(|| (self.request.reproduce)(script)).clone()
    }

    /// What the reviewer has yet to hear about the scripts in `reply` that show no fault.
    pub fn objections(&self, reply: &Opinion, told: &mut Told) -> Vec<String> {
        let mut objections = Vec::new();
        for (number, raised) in (1..).zip(&reply.findings) {
            let Some(script) = &raised.script else { continue };
            let ScriptRun { outcome, output } = self.run(script);
            let what = match outcome {
                ScriptOutcome::Fails => continue,
                ScriptOutcome::Passes => "passes, so it shows no fault",
                ScriptOutcome::TimesOut => "does not end (if that is the fault, use `timeout`)",
                ScriptOutcome::CannotRun => {
                    "cannot run (if that error is the fault itself, catch it and fail in your own words)"
                }
            };
            if told.returns < MAX_RETURNS && told.scripts.insert(script.clone()) {
                let output =
                    if output.is_empty() { output } else { format!("\n{}", fenced(&output)) };
                objections.push(format!("The script of finding {number} {what}.{output}"));
            }
        }
        if !objections.is_empty() {
            told.returns += 1;
            let ways = "Mend the script, or withdraw the finding by leaving it out. One that you \
                keep as it is still counts, and is shown as not reproduced.";
            objections.push(ways.to_owned());
        }
        objections
    }

    /// Gives each finding in `reply` the result of wf's own run of its script.
    pub fn attach_runs(&self, reply: &mut Opinion) {
        for raised in &mut reply.findings {
            let reproduction =
                |script: &String| Reproduction::new(script.clone(), self.run(script));
            raised.reproduction = raised.script.as_ref().map(reproduction);
        }
    }
}
