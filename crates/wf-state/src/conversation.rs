//! What the person says during a workflow.

use serde::{Deserialize, Serialize};

use crate::Workflow;

/// A message of the person's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Said {
    /// As they wrote it.
    pub words: String,
    /// The agent's question that it follows.
    pub asked: Option<String>,
}

impl From<&str> for Said {
    fn from(words: &str) -> Self {
        Self { words: words.to_owned(), asked: None }
    }
}

impl Said {
    /// Whether it may bear on the work. Pi needs a "go on" to start again after an interrupt, and
    /// that should not void the reviews that were finished. A "yes" to a question says more.
    pub(crate) fn matters(&self) -> bool {
        self.asked.is_some() || !is_go_ahead(&self.words)
    }
}

/// A message of nothing but these tells the agent to go on, and asks nothing of the work.
const GO_AHEAD_WORDS: [&str; 24] = [
    "again", "ahead", "carry", "continue", "fine", "go", "going", "good", "great", "keep", "ok",
    "okay", "on", "please", "proceed", "resume", "retry", "sure", "thank", "thanks", "try", "yep",
    "yes", "you",
];

impl Workflow {
    /// The person's words that reviewers and later TODOs are given, each with its question.
    pub fn words_for_review(&self) -> Vec<String> {
        let with_question = |Said { words, asked }: &Said| match asked {
            Some(asked) => format!("The agent asked: {asked}\nThe person answered: {words}"),
            None => words.clone(),
        };
        self.amendments.iter().filter(|said| said.matters()).map(with_question).collect()
    }

    /// All that the person has said, without the agent's questions.
    pub fn own_words(&self) -> Vec<&str> {
        self.amendments.iter().map(|said| said.words.as_str()).collect()
    }
}

fn is_go_ahead(said: &str) -> bool {
    let said = said.to_lowercase();
    let mut words = said.split([' ', '\n', ',', '.', '!']).filter(|word| !word.is_empty());
    words.all(|word| GO_AHEAD_WORDS.contains(&word))
}
