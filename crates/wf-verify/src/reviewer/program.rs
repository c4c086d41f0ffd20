//! The programs that can run a reviewer's model.

use wf_state::settings::{Vendor, vendor_of};

use super::{Attempt, Job, News};
use crate::served::{Claude, Codex, Served};
use crate::{Error, Panel, pi};

/// A program, set up for one model.
pub(crate) trait Program {
    /// Has the model answer one prompt.
    fn attempt(&mut self, job: &Job<'_>, hear: &mut dyn FnMut(News)) -> Result<Attempt, Error>;

    /// Whether it tells what the model's tokens cost.
    fn reports_cost(&self) -> bool {
        true
    }
}

/// A model as the settings name it, with the program that runs it. No model means Pi's default.
pub(crate) struct Launch<'a> {
    pub model: Option<&'a str>,
    pub program: Box<dyn Program + 'a>,
}

impl<'a> Launch<'a> {
    pub fn new(panel: &'a Panel, model: Option<&'a str>) -> Self {
        let program: Box<dyn Program> = match model.and_then(vendor_of) {
            Some((Vendor::Claude, model)) => Box::new(Served { dialect: &Claude, model }),
            Some((Vendor::Codex, model)) => Box::new(Served { dialect: &Codex, model }),
            None => Box::new(pi::Launch::new(panel, model)),
        };
        Self { model, program }
    }
}

/// A line of a program's output.
///
/// JavaScript writes half of an emoji as an escape that strict JSON readers refuse.
pub(crate) fn json_text(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    if !line.contains("\\ud") {
        return line.into_owned();
    }
    // Escaped backslashes and whole pairs are matched too, so that no match begins inside one.
    let escapes =
        pattern!(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?<lone>\\ud[89a-f][0-9a-f]{2})");
    let replacement = |found: &regex::Captures<'_>| match found.name("lone") {
        Some(_) => "\u{FFFD}".to_owned(),
        None => found[0].to_owned(),
    };
    escapes.replace_all(&line, replacement).into_owned()
}
