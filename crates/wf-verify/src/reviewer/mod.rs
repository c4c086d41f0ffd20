//! One reviewer's part in a round: which model answers, in how many parts, after how many tries.

mod answer;
mod problem;
mod program;
mod progress;
mod provider;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::Value;
use wf_base::process::Cancel;
use wf_base::text::one_line;
use wf_state::{Raiser, ReviewerRole, ReviewerRun, Usage, Verdict};

pub(crate) use self::answer::Answer;
pub(crate) use self::problem::{Problem, brief};
use self::program::Launch;
pub(crate) use self::program::{Program, json_text};
pub use self::progress::{Activity, Progress};
pub(crate) use self::provider::Reading;
use crate::prompt::{Material, Prompt};
use crate::scripts::{Scripts, Told};
use crate::{Error, Listener, Opinion, Panel, Request, decision};

/// How often the material is fitted anew after it has proved too long.
const MAX_FITTINGS: usize = 3;

/// What all the reviewers of a round share.
pub(crate) struct Sitting<'a> {
    pub request: &'a Request<'a>,
    pub material: &'a Material,
    pub scripts: &'a Scripts<'a>,
    pub panel: &'a Panel,
    pub cancel: &'a Cancel,
    pub listener: &'a dyn Listener,
    /// A temporary folder for the round.
    pub scratch: &'a Path,
}

/// What a reviewer's program is asked to do.
pub(crate) struct Job<'a> {
    pub sitting: &'a Sitting<'a>,
    pub role: ReviewerRole,
    pub prompt: &'a Prompt,
    /// How long the model may stay silent.
    pub silence: Duration,
    told: Mutex<Told>,
}

impl Job<'_> {
    /// The material, and then this reviewer's part.
    pub fn message(&self) -> String {
        let part = crate::prompt::part(self.role, self.sitting.request, self.prompt);
        format!("{}\n{part}", self.prompt.text)
    }

    /// Returns at once if another request may be paid for, and else when `cancel` is set.
    pub fn wait_for_leave(&self, cancel: &Cancel) -> Result<(), Error> {
        if self.sitting.listener.may_spend() {
            return Ok(());
        }
        cancel.sleep(Duration::MAX);
        Err(Error::Cancelled)
    }

    /// Why a call of the review tool is not taken as it is; nothing if it is. This runs its scripts.
    pub fn objections(&self, review: &Value) -> Vec<String> {
        match self.prompt.expected.read(review) {
            Ok(reply) => {
                let mut told = self.told.lock().expect("a script's run does not panic");
                self.sitting.scripts.objections(&reply, &mut told)
            }
            Err(faults) => faults,
        }
    }
}

/// What the program tells while it runs.
pub(crate) enum News {
    Activity(Activity),
    /// The model has begun to answer.
    Begun,
    Used(Usage),
    /// The answer is whole, though the program may not have ended.
    Answered(Answer),
}

/// What came of a [`Job`].
pub(crate) struct Attempt {
    pub answer: Answer,
    /// Whether the reviewer said all that it was going to.
    pub is_whole: bool,
    /// Why this is not a whole answer, from the model asked for, to the whole prompt.
    pub problem: Option<Problem>,
}

/// A role with its model. No model means Pi's default.
#[derive(Clone, Copy)]
pub(crate) struct Seat<'a> {
    pub role: ReviewerRole,
    pub model: Option<&'a str>,
}

impl Seat<'_> {
    pub fn name(&self) -> String {
        match self.model {
            Some(model) => format!("{} ({})", self.role.name(), one_line(model)),
            None => self.role.name().to_owned(),
        }
    }
}

pub(crate) struct Outcome {
    /// Its problem says why it has not reviewed all of the material.
    pub run: ReviewerRun,
    pub role: ReviewerRole,
    /// Beside a problem there is a reply only if it fails: what was found still counts.
    pub reply: Option<Opinion>,
    /// Every attempt's words, for the replies file.
    pub record: String,
    /// The files in which its answers are kept.
    kept_files: Vec<PathBuf>,
}

impl Outcome {
    /// Makes it no answer, which the next try does not find again.
    pub fn set_aside(&mut self, problem: String) {
        self.run.verdict = Verdict::Unavailable;
        self.run.problem = Some(problem);
        self.reply = None;
        for file in &self.kept_files {
            let _ = std::fs::remove_file(file);
        }
    }

    pub fn raiser(&self) -> Raiser {
        Raiser { name: self.run.name.clone(), role: self.role }
    }
}

pub(crate) struct Reviewer<'a> {
    sitting: &'a Sitting<'a>,
    seat: Seat<'a>,
    outcome: Outcome,
    /// Whether another model can be asked after the present one.
    has_fallback: bool,
    /// Is called once the provider has taken in the prompt.
    on_begun: &'a dyn Fn(),
}

/// The outer error ends the round, and the inner one only a try.
type Tried<T> = Result<Result<T, Problem>, Error>;

impl<'a> Reviewer<'a> {
    pub fn run(
        sitting: &'a Sitting<'a>,
        seat: Seat<'a>,
        on_begun: &'a dyn Fn(),
    ) -> Result<Outcome, Error> {
        if sitting.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let start = Instant::now();
        let run = ReviewerRun {
            name: seat.name(),
            verdict: Verdict::Unavailable,
            problem: None,
            usage: Usage::default(),
            millis: 0,
            cost_unknown: false,
        };
        let outcome = Outcome {
            run,
            role: seat.role,
            reply: None,
            record: String::new(),
            kept_files: Vec::new(),
        };
        let mut reviewer = Self { sitting, seat, outcome, has_fallback: false, on_begun };
        reviewer.tell(Activity::Starting);
        reviewer.ask_models_in_turn()?;
        if let Some(reply) = &mut reviewer.outcome.reply {
            sitting.scripts.attach_runs(reply);
            reviewer.outcome.run.verdict = decision::judge(sitting.request, reply).verdict();
        }
        // A script that was stopped must not be recorded as one that cannot run.
        if sitting.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        reviewer.tell(Activity::Done { verdict: reviewer.outcome.run.verdict });
        reviewer.outcome.run.millis = start.elapsed().as_millis() as u64;
        Ok(reviewer.outcome)
    }

    fn ask_models_in_turn(&mut self) -> Result<(), Error> {
        let mut models = vec![self.seat.model];
        for fallback in &self.sitting.panel.fallback_models {
            if !models.contains(&Some(fallback)) {
                models.push(Some(fallback));
            }
        }
        let mut problems = Vec::new();
        for (position, &model) in models.iter().enumerate() {
            self.has_fallback = position + 1 < models.len();
            let mut launch = Launch::new(self.sitting.panel, model);
            let problem = match self.review_to_fit(&mut launch)? {
                Ok(reply) => {
                    if position > 0 {
                        let stand_in = Seat { model, ..self.seat }.name();
                        let absent = one_line(self.seat.model.unwrap_or("the default model"));
                        self.outcome.run.name = format!("{stand_in} for {absent}");
                    }
                    self.keep_findings_of(reply);
                    return Ok(());
                }
                Err(problem) => problem.text().to_owned(),
            };
            problems.push(match model {
                Some(model) if position > 0 => format!("then {}: {problem}", one_line(model)),
                _ => problem.clone(),
            });
            if self.has_fallback {
                self.tell(Activity::Retrying { reason: problem, wait_millis: 0 });
            }
        }
        self.outcome.run.problem = Some(problems.join("; "));
        Ok(())
    }

    fn keep_findings_of(&mut self, reply: Opinion) {
        match &mut self.outcome.reply {
            Some(earlier) => earlier.join(reply),
            None => self.outcome.reply = Some(reply),
        }
    }

    /// A review of only some of the material cannot pass the work, but it can fail it.
    fn keep_if_failing(&mut self, reply: Opinion) {
        if decision::judge(self.sitting.request, &reply).verdict() == Verdict::Fail {
            self.keep_findings_of(reply);
        }
    }

    /// Only the program knows a model's window. So the material is offered whole, and it stops
    /// before its first request if that does not fit.
    fn review_to_fit(&mut self, launch: &mut Launch<'a>) -> Tried<Opinion> {
        let mut window = None;
        let mut cause = "the change is too large".to_owned();
        for _ in 0..=MAX_FITTINGS {
            let prompts = match self.sitting.material.prompts(window)? {
                Ok(prompts) => prompts,
                Err(why) => return Ok(Err(Problem::Final(format!("{cause}; {why}")))),
            };
            match self.review_parts(launch, &prompts)? {
                Err(Problem::TooLong { window: smaller, text }) => {
                    log::info!("{}: {text}; fitting {smaller} tokens", self.seat.name());
                    window = Some(smaller);
                    cause = text;
                }
                result => return Ok(result),
            }
        }
        Ok(Err(Problem::Final(cause)))
    }

    fn review_parts(&mut self, launch: &mut Launch<'a>, prompts: &[Prompt]) -> Tried<Opinion> {
        let mut whole: Option<Opinion> = None;
        for prompt in prompts {
            match (self.review_part(launch, prompt)?, &mut whole) {
                (Ok(reply), Some(earlier)) => earlier.join(reply),
                (Ok(reply), None) => whole = Some(reply),
                (Err(problem), _) => {
                    if let Some(earlier) = whole {
                        self.keep_if_failing(earlier);
                    }
                    return Ok(Err(problem));
                }
            }
        }
        Ok(Ok(whole.expect("there is at least one prompt")))
    }

    /// A model gets a second attempt after most problems. With no other model to ask, it gets one
    /// after each wait that the listener grants.
    fn review_part(&mut self, launch: &mut Launch<'a>, prompt: &Prompt) -> Tried<Opinion> {
        let panel = self.sitting.panel;
        let identity = format!("{:?}", (self.seat.role, launch.model, &panel.thinking, &prompt.id));
        let kept_file =
            panel.kept_dir.as_ref().map(|folder| folder.join(wf_base::digest(identity.as_bytes())));
        self.outcome.kept_files.extend(kept_file.clone());
        if let Some(answer) = kept_file.as_deref().and_then(Answer::load)
            && let Ok(reply) = answer.read(&prompt.expected)
        {
            self.outcome.record += &format!("(Kept from an earlier try.)\n\n{}", answer.record());
            return Ok(Ok(reply));
        }
        let mut silence = panel.timeout;
        let mut second_attempt = Some(Duration::ZERO);
        loop {
            let problem = match self.attempt(launch, prompt, silence, kept_file.as_deref())? {
                Ok(reply) => return Ok(Ok(reply)),
                Err(problem) => problem,
            };
            self.outcome.record += &format!("(No usable answer: {}.)\n\n", problem.text());
            let wait = match &problem {
                Problem::Final(_) | Problem::TooLong { .. } => None,
                Problem::Passing { .. } if self.has_fallback => None,
                Problem::Passing { text, named } => {
                    self.sitting.listener.wait_for(text, *named).or(second_attempt)
                }
                Problem::Silent(_) | Problem::Other(_) => second_attempt,
            };
            let Some(wait) = wait else { return Ok(Err(problem)) };
            second_attempt = None;
            if let Problem::Silent(_) = problem {
                silence = silence.saturating_mul(2);
            }
            let reason = problem.text().to_owned();
            self.tell(Activity::Retrying { reason, wait_millis: wait.as_millis() as u64 });
            if !self.sitting.cancel.sleep(wait) {
                return Err(Error::Cancelled);
            }
        }
    }

    /// A usable answer is written to `kept_file` the moment that it is whole.
    fn attempt(
        &mut self,
        launch: &mut Launch<'a>,
        prompt: &Prompt,
        silence: Duration,
        kept_file: Option<&Path>,
    ) -> Tried<Opinion> {
        let keep = |answer: &Answer| {
            let reply = answer.read(&prompt.expected);
            if let (Ok(_), Some(path)) = (&reply, kept_file) {
                answer.save(path);
            }
            reply
        };
        let job = Job {
            sitting: self.sitting,
            role: self.seat.role,
            prompt,
            silence,
            told: Mutex::default(),
        };
        let reports_cost = launch.program.reports_cost();
        let mut hear = |news| match news {
            News::Activity(activity) => self.tell(activity),
            News::Begun => (self.on_begun)(),
            News::Used(usage) => {
                if usage.tokens() > 0 {
                    (self.on_begun)();
                    self.outcome.run.cost_unknown |= !reports_cost;
                }
                self.outcome.run.usage += usage;
                self.sitting.listener.used(usage);
            }
            News::Answered(answer) => drop(keep(&answer)),
        };
        let Attempt { answer, is_whole, problem } = launch.program.attempt(&job, &mut hear)?;
        self.outcome.record += &answer.record();
        let Some(problem) = problem else { return Ok(keep(&answer)) };
        if is_whole
            && matches!(problem, Problem::TooLong { .. })
            && let Ok(reply) = answer.read(&prompt.expected)
        {
            self.keep_if_failing(reply);
        }
        Ok(Err(problem))
    }

    fn tell(&self, state: Activity) {
        let news =
            Progress { reviewer: self.seat.name(), state, cost: self.outcome.run.usage.cost };
        self.sitting.listener.progress(news);
    }
}
