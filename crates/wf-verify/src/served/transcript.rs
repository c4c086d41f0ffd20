//! What a program has said so far, whichever it is.

use std::time::Duration;

use wf_base::text::one_line;
use wf_state::Usage;

use crate::Activity;
use crate::prompt::{needed_window, was_cut_to};
use crate::reviewer::{Job, News, Problem, Reading, brief};

pub(crate) struct Transcript<'a> {
    program: &'static str,
    model: Option<&'a str>,
    prompt: &'a str,
    hear: &'a mut dyn FnMut(News),
    /// What the model has written since it last ran a command or was refused.
    pub(super) text: Vec<String>,
    /// How the program says that the turn ended.
    pub(super) ending: Option<Result<(), Problem>>,
    /// Whether the ending is a problem that nothing more can mend.
    pub(super) is_void: bool,
    /// Whether wf has stopped the program, whose ending then tells nothing.
    pub(super) is_stopped: bool,
    /// The error that the program is trying to get past.
    pub(super) retried: Option<Problem>,
    /// When a limit that has been reached ends, in words.
    pub(super) retry_after: String,
    /// For how long the program has said that it will now be quiet, if it has printed anything.
    pub(super) sign_of_life: Option<Duration>,
    /// What has been told as used.
    pub(super) used: Usage,
    /// The first count of input tokens.
    first_input: Option<u64>,
}

impl<'a> Transcript<'a> {
    pub(super) fn new(
        program: &'static str,
        model: Option<&'a str>,
        job: &'a Job<'a>,
        hear: &'a mut dyn FnMut(News),
    ) -> Self {
        Self {
            program,
            model,
            prompt: &job.prompt.text,
            hear,
            text: Vec::new(),
            ending: None,
            is_void: false,
            is_stopped: false,
            retried: None,
            retry_after: String::new(),
            sign_of_life: None,
            used: Usage::default(),
            first_input: None,
        }
    }

    pub(super) fn tell(&mut self, news: News) {
        (self.hear)(news);
    }

    /// The model is answering, so any error before this is over.
    pub(super) fn begun(&mut self) {
        self.retried = None;
        self.tell(News::Begun);
    }

    pub(super) fn add_usage(&mut self, usage: Usage) {
        if usage.input_tokens > 0 {
            self.first_input.get_or_insert(usage.input_tokens);
        }
        self.used += usage;
        self.tell(News::Used(usage));
    }

    pub(super) fn end(&mut self, ending: Result<(), Problem>) {
        if !self.is_stopped {
            self.ending.get_or_insert(ending);
        }
    }

    /// Ends the attempt now.
    pub(super) fn void(&mut self, problem: Problem) {
        self.end(Err(problem));
        self.is_void = true;
    }

    pub(super) fn provider_error(
        &self,
        said: &str,
        is_too_long: bool,
        is_retried: bool,
    ) -> Problem {
        let reading = Reading { is_too_long, is_retried, retry_after: self.retry_after.clone() };
        reading.problem(self.program, said, needed_window(self.prompt))
    }

    pub(super) fn retrying(&mut self, said: &str, is_passing: bool, wait_millis: u64) {
        self.retried = Some(self.provider_error(said, false, is_passing));
        self.sign_of_life = Some(Duration::from_millis(wait_millis));
        self.tell(News::Activity(Activity::Retrying { reason: brief(said), wait_millis }));
    }

    /// The program has turned to another model, which will do only if none was named.
    pub(super) fn changed_model(&mut self, said: &str) {
        if let Some(model) = self.model {
            let text =
                format!("another model than {} would answer: {}", one_line(model), brief(said));
            self.void(Problem::Final(text));
        }
    }

    pub(super) fn summary_problem(&self) -> Problem {
        let text = format!("{} summarised the material away before the answer", self.program);
        Problem::TooLong { window: needed_window(self.prompt) / 2, text }
    }

    pub(super) fn lost_material(&self) -> Option<Problem> {
        let counted = self.first_input.filter(|&counted| was_cut_to(self.prompt, counted))?;
        let text = format!("the provider cut the prompt to {counted} tokens");
        Some(Problem::TooLong { window: counted, text })
    }
}
