//! Each question and each answer in words, with the `reason` and choice words that programs see.

use std::str::FromStr;

use wf_base::text;
use wf_base::word::{self, UnknownWord};
use wf_engine::door::Door;
use wf_engine::{Damage, description};
use wf_state::{
    Answer, Clearance, FailedTry, GitRefusal, GitTrouble, Hold, Limit, MAX_TODOS, Move, Notice,
    PushRefusal, Question, RemoteBase, Workflow,
};

use super::phrases::{self as say, dashed};

const LISTED_FILES: usize = 12;

/// A question as it is put.
#[derive(Clone, Debug)]
pub struct Asking {
    /// The kind of question, for programs. Several questions share one.
    pub reason: &'static str,
    /// The question, with what is needed to answer it.
    pub text: String,
    /// What the person is to look over first; empty if nothing.
    pub(crate) overview: String,
    pub(crate) answers: Vec<Answer>,
}

impl Asking {
    /// The question that `workflow` holds on.
    pub fn of(hold: &Hold, workflow: &Workflow) -> Self {
        let (reason, text) = put(&hold.question, workflow);
        let overview = match hold.question {
            Question::ApproveResult { .. } => overview(workflow),
            Question::PostReplies => crate::editing::replies(workflow),
            _ => String::new(),
        };
        Self {
            reason,
            text: hold.worded.clone().unwrap_or(text),
            overview,
            answers: hold.question.answers(),
        }
    }

    /// The question that damaged state puts.
    pub fn about_damage(damage: &Damage) -> Self {
        let (offer, answers) = if damage.is_restorable {
            ("Restore the last good copy?", vec![Answer::Restore, Answer::Cancel])
        } else {
            ("There is no good copy, so it can only be cancelled.", vec![Answer::Cancel])
        };
        let text = format!("{damage} Your files are safe. {offer}");
        Self { reason: "stateDamaged", text, overview: String::new(), answers }
    }

    /// The text, and whatever the person is to look over.
    pub fn whole(&self) -> String {
        text::paragraphs([self.text.clone(), self.overview.clone()])
    }

    /// The answers for a terminal, which has `wf pr` for the pull request.
    pub(crate) fn listed(&self) -> impl Iterator<Item = Spelling> + use<> {
        self.answers.clone().into_iter().filter(is_listed).map(Spelling::of)
    }
}

fn is_listed(answer: &Answer) -> bool {
    *answer != Answer::PushAndOpen
}

/// The `reason` and the text. The first line has to make sense alone, and to follow from the
/// question's own data, because it is what the log shows later.
pub(super) fn put(question: &Question, workflow: &Workflow) -> (&'static str, String) {
    match question {
        Question::NoGit(trouble) => ("gitUnavailable", no_git(trouble)),
        Question::WhichBranch { branch, base } => {
            let from = base.as_ref().map(|base| format!(" from {base}")).unwrap_or_default();
            let here = format!("You are on {branch}, which an earlier workflow made{from}.");
            ("headMoved", format!("{here} Where should this task go?"))
        }
        Question::BranchEnded { ended, .. } => {
            ("headMoved", format!("{}. Where should this task go?", say::ended(ended)))
        }
        Question::WhichBase(RemoteBase { branch, name, own, news, .. }) => {
            let behind = match news {
                0 => String::new(),
                _ => format!(", and is {} behind it", text::count(*news, "commit")),
            };
            let text = format!(
                "Your {branch} has {} that {name} lacks{behind}. Where should this task start?\n{}",
                text::count(own.total, "commit"),
                say::commits(own)
            );
            ("headMoved", text)
        }
        Question::SignOff(wanted) => {
            let text = format!(
                "{}. Should wf add your Signed-off-by line?\nWith it you certify that you may \
                 contribute the work (the Developer Certificate of Origin). This clone keeps your \
                 answer, as git.signOff.",
                say::sign_off_wanted(wanted)
            );
            ("signOff", text)
        }
        Question::DirtyTree { files, earlier_try, .. } => {
            let failure = failed_try(earlier_try).map(|it| format!("That did not work:\n{it}\n\n"));
            let text = format!(
                "{}There are uncommitted changes in {}: {}. What should happen to them?",
                failure.unwrap_or_default(),
                text::count(files.total, "file"),
                files.list(10)
            );
            ("dirtyTree", text)
        }
        Question::ApprovePlan(cleared) => ("planApproval", plan_approval(cleared, workflow)),
        Question::MergeFailed(words) => {
            ("commitFailed", format!("The merge could not be started:\n{words}"))
        }
        Question::SensitiveFiles(screened) => {
            let files = dashed(screened.files.iter().map(say::sensitive));
            ("sensitiveFile", format!("Should this be reviewed and committed?{files}"))
        }
        Question::FolderRemoved(commands) => {
            let names = say::quoted(commands, 5);
            let news = format!("The work removes the folder that {names} runs in.");
            ("preflightWasRed", format!("{news} Must that still pass?"))
        }
        Question::ChecksNotRun { why, .. } => {
            let text = format!(
                "The tests were not run. Your files differ from what would be committed, and wf \
                 cannot test that by itself here: {why}.\nStash or commit the files that are left \
                 out and retry, or excuse the tests."
            );
            ("preflightWasRed", text)
        }
        Question::FailedBefore(commands) => ("preflightWasRed", failed_before(commands, workflow)),
        Question::ReviewUnavailable => {
            let runs = workflow.rounds.last().into_iter().flat_map(|round| &round.reviewers);
            let text = format!(
                "The review is neither a pass nor a fail:{}\nOnly these run again. To change \
                 reviewers or their time-out first, use /workflow-settings or `wf settings set`.",
                dashed(runs.filter_map(|it| Some(format!(
                    "{}: {}",
                    it.name,
                    it.problem.as_ref()?
                ))))
            );
            ("reviewUnavailable", text)
        }
        Question::Stuck { limit, failing, open, .. } => {
            let findings = workflow.findings.iter().filter(|it| open.contains(&it.id));
            let findings =
                findings.map(|it| say::finding(it, &text::gist(&wf_verify::finding_text(it), 200)));
            let left = dashed(failing.iter().map(|it| format!("`{it}` fails")).chain(findings));
            let still_open = if left.is_empty() { left } else { format!(" Still open:{left}") };
            ("reviewLimit", reached(limit) + &still_open)
        }
        Question::AllSpent(limit) => ("reviewLimit", reached(limit)),
        Question::HeadMoved(found) => ("headMoved", head_moved(found)),
        Question::HooksChange(files) => {
            let text = format!(
                "Git's hooks change these in every commit, so what would be committed is never \
                 quite what was tested and reviewed: {}.",
                text::list(files, 20)
            );
            ("commitFailed", text)
        }
        Question::HooksAltered(names) => {
            let text = format!(
                "These git hooks are switched off or changed since the start: {}.\nIf that was not \
                 you, put them back and retry. `git config core.hooksPath` may show where they went.",
                names.join(", ")
            );
            ("commitFailed", text)
        }
        Question::CommitRefused(GitRefusal { words, fix: Some(fix) }) => {
            ("commitFailed", format!("Git could not make the commit.\n{fix}\n{words}"))
        }
        Question::CommitRefused(GitRefusal { words, .. }) => {
            ("commitFailed", format!("Git refused the commit again:\n{words}"))
        }
        Question::ApproveResult { branch, remote } => {
            let name = workflow.tracking.as_ref().map(|it| say::as_name(&it.remote_branch));
            let name = name.unwrap_or_default();
            let replaces = workflow.start.rebase.as_ref().and_then(|it| it.lease.as_ref());
            let over = replaces.map(|id| format!(", in place of {}", text::short_id(id)));
            let over = over.unwrap_or_default();
            (
                "planApproval",
                format!("Everything is committed. Push {branch} to {remote}{name}{over}?"),
            )
        }
        Question::AgentAsks(words) => ("agentAsks", format!("The agent asks:\n{words}")),
        Question::PostReplies => {
            ("planApproval", "Post these replies on the pull request, in your name?".to_owned())
        }
        Question::PushFailed(refusal) => {
            let why = say::push_refusal(refusal);
            let was_tried = matches!(refusal, PushRefusal::Git(_) | PushRefusal::Hook(_));
            let outcome = if was_tried { "the push failed" } else { "wf has not pushed it" };
            ("pushFailed", format!("Everything is committed, but {outcome}.{why}"))
        }
    }
}

/// How an answer is written.
#[derive(Clone, Copy)]
pub struct Spelling {
    /// For programs. Answers to different questions share these.
    pub word: &'static str,
    /// For people. It is taken wherever `word` is.
    pub shown: &'static str,
    pub meaning: &'static str,
}

impl Spelling {
    pub fn of(answer: Answer) -> Self {
        let (word, meaning) = match answer {
            Answer::StashMine => ("stash", "set my changes aside in a stash"),
            Answer::CommitMine => ("commit", "commit my changes on the current branch first"),
            Answer::KeepMine => ("keep", "leave them, out of every review and commit"),
            Answer::WithoutCommits => ("keep", "go on without commits"),
            Answer::Split => ("keep", "take the agent's changes, and leave mine out"),
            Answer::Retry => ("retry", "try again"),
            Answer::LookAgain => ("retry", "I have put HEAD back; look again"),
            Answer::MakeRepository => ("init", "make a git repository here"),
            Answer::ApprovePlan => ("approve", "start implementing"),
            Answer::Push => ("approve", "push it"),
            Answer::Tell => ("answer", "give my answer as a note"),
            Answer::LeaveToAgent => ("continue", "let the agent choose"),
            Answer::PostReplies => ("approve", "post them"),
            Answer::SkipReplies => ("skip", "post nothing now; `wf pr --reply` does it later"),
            Answer::PushAndOpen => ("pr", "push it, and open or update its pull request"),
            Answer::RevisePlan => ("revise", "send it back with a note"),
            Answer::ReviseResult => ("revise", "ask for a change first"),
            Answer::Require => ("require", "the agent has to make it pass"),
            Answer::Excuse => ("excuse", "let what fails now fail, until it first passes"),
            Answer::Exclude => ("exclude", "leave it on disk, out of every review and commit"),
            Answer::Include => ("include", "review and commit it as it is"),
            Answer::Rework => ("rework", "send it back to the agent"),
            Answer::FixForHook => ("rework", "have the agent fix what the hook reports"),
            Answer::Waive => ("waive", "go on without a pass, recorded as my waiver"),
            Answer::Continue => ("continue", "let the agent go on, up to the same limits again"),
            Answer::ThisBranch => ("continue", "add to this branch, and to its pull request"),
            Answer::PushAgain => ("continue", "add to this branch, and push it all the same"),
            Answer::SignOff => ("accept", "sign off each commit in my name"),
            Answer::NoSignOff => ("skip", "do not sign off"),
            Answer::FromRemoteBase => ("init", "start from the remote's, without those commits"),
            Answer::FromLocalBase => {
                ("keep", "start from mine, and push those commits with the work")
            }
            Answer::Replan => ("replan", "go back to planning, keeping the work"),
            Answer::AcceptHead => ("accept", "go on from there"),
            Answer::AcceptHooks => ("accept", "let the hooks change these, unreviewed"),
            Answer::ForgetHooks => ("accept", "commit with the hooks as they are now"),
            Answer::Publish => ("include", "push those commits as they are"),
            Answer::Pause => ("pause", "pause the workflow"),
            Answer::SkipPush => ("skip", "finish without pushing"),
            Answer::Restore => ("restore", "go back to the last good copy"),
            Answer::Cancel => ("cancel", "end the workflow, keeping all work"),
            Answer::NewBranchFromBase => ("init", "start a new branch from the base"),
            Answer::NewBranchOnTop => ("keep", "start a new branch on top of this one"),
        };
        let shown = match answer {
            Answer::NewBranchFromBase | Answer::FromRemoteBase => "new",
            Answer::NewBranchOnTop | Answer::FromLocalBase => "stack",
            _ => word,
        };
        Self { word, shown, meaning }
    }
}

/// A word that the person answers with: each answer that it can mean.
#[derive(Clone, Debug)]
pub struct Choice(pub Vec<Answer>);

impl FromStr for Choice {
    type Err = UnknownWord;

    fn from_str(given: &str) -> Result<Self, UnknownWord> {
        let listed = || Answer::ALL.iter().copied().filter(is_listed);
        let mut words: Vec<_> = listed().map(|answer| Spelling::of(answer).shown).collect();
        words.dedup();
        let word = words[word::find(given, &words, "a choice")?];
        let is_meant =
            |it: &Answer| [Spelling::of(*it).word, Spelling::of(*it).shown].contains(&word);
        Ok(Self(listed().filter(is_meant).collect()))
    }
}

fn no_git(trouble: &GitTrouble) -> String {
    match trouble {
        GitTrouble::Missing => {
            "This folder is not in a git repository, so wf cannot commit.".into()
        }
        GitTrouble::Broken(it) => {
            format!("Git fails here:\n{}", failed_try(it).unwrap_or_default())
        }
        GitTrouble::CannotCommit(GitRefusal { words, fix }) => {
            let cause = words.lines().next_back().unwrap_or_default();
            format!(
                "Git could not commit the work.\n{}\n{cause}",
                fix.as_deref().unwrap_or_default()
            )
        }
        GitTrouble::Busy(operation) => {
            format!("Git is in the middle of something ({operation}). Finish or abort it first.")
        }
    }
}

/// The person may cancel at this question, so it has to say where their changes are.
fn failed_try(FailedTry { words, stashes }: &FailedTry) -> Option<String> {
    let Some(stashed) = say::stashed(stashes) else { return words.clone() };
    Some(format!("{}\n{stashed}", words.as_deref().unwrap_or("The stash was cut short.")))
}

fn plan_approval(cleared: &Clearance, workflow: &Workflow) -> String {
    let opening = match cleared {
        Clearance::Reviewers(_) => "The plan passed review.",
        Clearance::Waiver(_) => "You waived the plan's review.",
        Clearance::Quick | Clearance::Replay | Clearance::Checks => {
            "No model has reviewed this plan."
        }
    };
    let todos = (1..).zip(&workflow.todos).filter(|(_, todo)| !todo.is_done());
    let todos = todos.map(|(number, todo)| format!("#{number} {}", text::gist(&todo.title, 72)));
    let mut lines = vec![format!("{opening} Implement it?\nTODOs: {}.", text::list(todos, 8))];
    let dropped = workflow.todos_being_dropped();
    if !dropped.is_empty() {
        lines.push(format!("It drops approved TODOs: {}.", text::list(dropped, MAX_TODOS)));
    }
    lines.push(say::destination(&workflow.destination()));
    let list = workflow.command_list();
    lines.push(say::command_list(&list));
    if !list.dropped.is_empty() || list.commands.iter().any(|it| it.is_proposed) {
        lines.push("If you approve, this clone keeps the plan's changes to the checks.".to_owned());
    }
    lines.join("\n")
}

fn failed_before(commands: &[String], workflow: &Workflow) -> String {
    /// The start of an output has the first cause, and its end the totals.
    const AT_EACH_END: usize = 8;
    let results = workflow.attempt.iter().flat_map(|attempt| &attempt.preflight);
    let reports = results.filter(|result| commands.contains(&result.command)).map(|result| {
        let mut lines: Vec<_> = result.output.lines().filter(|it| !it.trim().is_empty()).collect();
        if lines.len() > 2 * AT_EACH_END {
            lines.splice(AT_EACH_END..lines.len() - AT_EACH_END, ["…"]);
        }
        say::failure(result, lines)
    });
    let reports = text::paragraphs(reports);
    format!("This fails, and also failed before the work began. Must it pass?\n\n{reports}")
}

fn reached(limit: &Limit) -> String {
    let count = |times: &u32, noun| text::count(*times as usize, noun);
    let all_used = |used| format!("The agent and the reviewers have used {}", say::usage(used));
    match limit {
        Limit::PlanRounds(n) => format!("The plan has failed {}.", count(n, "round")),
        Limit::TodoRounds(n) => format!("This TODO has failed {}.", count(n, "round")),
        Limit::CheckRuns(n) => format!("The checks have failed {}.", count(n, "time")),
        Limit::Reworks(n) => format!("This TODO has gone back after a pass {n} times."),
        Limit::Replans(n) => format!("The agent has gone back to planning {n} times."),
        Limit::TodoEdits(n) => format!("The agent has rewritten the TODOs over {n} times."),
        Limit::Unsteady => {
            "Files keep changing while the tests run, so no run of them counts.".into()
        }
        Limit::NoChange(notes) if notes.is_empty() => {
            "This TODO changes no file, and the agent gives no reason.".to_owned()
        }
        Limit::NoChange(notes) => format!("This TODO changes no file. The agent says: {notes}"),
        Limit::ReviewCost { cost, limit } => {
            format!("Reviews have cost ${cost:.2}, and maxCost is ${limit}.")
        }
        Limit::TotalCost { used, limit } => {
            format!("{}, and maxTotalCost is ${limit}.", all_used(*used))
        }
        Limit::Tokens { used, limit } => format!("{}, and maxTokens is {limit}.", all_used(*used)),
        Limit::RunCost { cost, limit } => {
            format!("The run's tasks have cost ${cost:.2}, and --max-cost is ${limit}.")
        }
        Limit::Unknown => "A limit is reached.".to_owned(),
    }
}

fn head_moved(found: &Move) -> String {
    let (before, now) = (say::head(&found.from), say::head(&found.to));
    let mut text = if found.from == found.to {
        format!("wf cannot account for every commit on {now}.")
    } else {
        format!("The checkout is not where wf left it.\nIt was on {before}, and is now on {now}.")
    };
    if found.is_in_rebase {
        return text
            + "\nA rebase cannot go on from there. Put HEAD back, or cancel and rebase again.";
    }
    text += if found.on_own_branch {
        "\nIf you accept, wf commits and pushes from there."
    } else {
        "\nIf you accept, wf commits there and pushes nothing, as it is not the workflow's branch."
    };
    let lost = found.replaced.iter().filter(|(_, successor)| successor.is_none());
    let lost = text::list(lost.map(|(commit, _)| text::short_id(commit)), 10);
    if !lost.is_empty() {
        text += &format!("\nCommits of this workflow are missing there: {lost}.");
    }
    if !found.commits.is_empty() {
        text += "\nYou would be accepting these commits, which wf did not make:";
    }
    text + &say::other_commits(&found.commits)
}

/// The title, the description and the files, for the person who is about to push them.
fn overview(workflow: &Workflow) -> String {
    let outline = &workflow.closing.outline;
    let mut files = dashed(outline.iter().take(LISTED_FILES));
    if let more @ 1.. = outline.len().saturating_sub(LISTED_FILES) {
        files += &format!("\n- and {more} more");
    }
    let doubts = say::unnamed(&workflow.unnamed_files());
    let doubts =
        doubts.map(|it| it + " If one is yours, take it out: press Esc and type /workflow-keep PATH, or run `wf keep PATH`.");
    let mut log = workflow.log.iter().map(|entry| &entry.notice);
    let base = Vec::from_iter(log.rfind(|it| matches!(it, Notice::UnpublishedBase(_))).cloned());
    let base =
        if workflow.is_pushed() { String::new() } else { super::for_person(&base, workflow) };
    let private =
        text::paragraphs([base, doubts.unwrap_or_default(), say::reviewers_notes(workflow)]);
    // A rebase has no description, and its messages are all that is new.
    let is_rebase = workflow.start.rebase.is_some();
    let is_title = |words: &str| words.lines().next() == Some(&workflow.closing_title());
    let messages = match &workflow.closing.messages[..] {
        [(_, only)] if is_title(only) => &[],
        messages => messages,
    };
    let commits = dashed(messages.iter().map(|(id, words)| {
        let shown = if is_rebase { words } else { words.lines().next().unwrap_or_default() };
        format!("{} {}", text::short_id(id), text::printable(shown).replace('\n', "\n  "))
    }));
    text::paragraphs([
        if is_rebase { String::new() } else { description::with_title(workflow, &Door::default()) },
        if commits.is_empty() { commits } else { format!("## Commits\n{commits}") },
        format!("## Files\n{files}"),
        if private.is_empty() { private } else { format!("## For you alone\n\n{private}") },
    ])
}
