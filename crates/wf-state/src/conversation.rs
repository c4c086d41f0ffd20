//! What the person says during a workflow.

use crate::Workflow;

/// A message of nothing but these tells the agent to go on, and asks nothing of the work.
const GO_AHEAD_WORDS: [&str; 24] = [
    "again", "ahead", "carry", "continue", "fine", "go", "going", "good", "great", "keep", "ok",
    "okay", "on", "please", "proceed", "resume", "retry", "sure", "thank", "thanks", "try", "yep",
    "yes", "you",
];

impl Workflow {
    /// The person's words that reviewers are given: all but a bare "go on". Pi needs a message to
    /// start again after an interrupt, and that should not void the reviews that were finished.
    pub fn words_for_review(&self) -> Vec<String> {
        self.amendments.iter().filter(|said| !is_go_ahead(said)).cloned().collect()
    }
}

fn is_go_ahead(said: &str) -> bool {
    let said = said.to_lowercase();
    let mut words = said.split([' ', '\n', ',', '.', '!']).filter(|word| !word.is_empty());
    words.all(|word| GO_AHEAD_WORDS.contains(&word))
}
