//! Each notice in words: for the person, for the agent and for the log.

use wf_base::text;
use wf_state::{Notice, Objection, Objector, RemoteBase, RoundName, StaysLocal, Verdict, Workflow};
use wf_verify::evidence;

use super::phrases::{self as say, LISTED_COMMITS, dashed};
use super::question;
use super::{Asking, Spelling, next_call};

/// What the person is told of `notices`. `workflow` is as they have left it.
pub fn for_person(notices: &[Notice], workflow: &Workflow) -> String {
    let shown = notices.iter().map(|it| words(it, workflow)).filter(|words| words.is_shown);
    joined(shown.map(|words| words.person))
}

/// What the agent is told of `notices`.
pub fn for_agent(notices: &[Notice], workflow: &Workflow) -> String {
    joined(notices.iter().map(|notice| words(notice, workflow).agent))
}

/// A notice as a line of the workflow's story.
pub fn for_log(notice: &Notice, workflow: &Workflow) -> String {
    match notice {
        Notice::PushPutOff(_) => "A push failed.".to_owned(),
        _ => words(notice, workflow).person,
    }
}

/// One notice a line, with a blank line around those of several paragraphs.
pub fn joined(notices: impl Iterator<Item = String>) -> String {
    let notices: Vec<_> = notices.filter(|text| !text.is_empty()).collect();
    let are_short = |a: &String, b: &String| !a.contains("\n\n") && !b.contains("\n\n");
    text::paragraphs(notices.chunk_by(are_short).map(|group| group.join("\n")))
}

/// Empty text is not told.
struct Words {
    person: String,
    agent: String,
    /// Whether the person is told at once, and does not only find it in the log.
    is_shown: bool,
}

fn apart(person: impl Into<String>, agent: impl Into<String>) -> Words {
    Words { person: person.into(), agent: agent.into(), is_shown: true }
}

fn both(text: impl Into<String>) -> Words {
    let text = text.into();
    apart(text.clone(), text)
}

fn person(text: impl Into<String>) -> Words {
    apart(text, "")
}

fn logged(text: impl Into<String>) -> Words {
    Words { is_shown: false, ..person(text) }
}

/// Only the agent is told what to do about the news.
fn sent_back(news: impl Into<String>, instruction: &str) -> Words {
    let news = news.into();
    apart(news.clone(), format!("{news} {instruction}"))
}

fn split(todos: &[String], ticked: &[String]) -> String {
    let mut said = match todos {
        [_] if ticked.is_empty() => {
            "The plan has no headings or list of several steps, so it is one TODO:".to_owned()
        }
        _ => format!("The plan's steps make {}:", text::count(todos.len(), "TODO")),
    };
    said.extend(
        (1..).zip(todos).map(|(number, it)| format!("\n  {number}. {}", text::gist(it, 100))),
    );
    if !ticked.is_empty() {
        let titles = text::list(ticked.iter().map(|it| text::gist(it, 40)), ticked.len());
        said += &format!("\nLeft out, as the plan marks them done: {titles}.");
    }
    said
}

fn words(notice: &Notice, workflow: &Workflow) -> Words {
    use Notice as N;
    match notice {
        N::Started { title } => {
            let is_quick = workflow.start.quick && workflow.start.rebase.is_none();
            let quick = if is_quick { " (quick)" } else { "" };
            both(format!("Started {}{quick}: {title}", workflow.id))
        }
        N::OwnCheckout(folder) => {
            person(format!("This workflow has a checkout of its own: {}", folder.display()))
        }
        N::StashCutShort => {
            both("A stash did not finish. Whatever it set aside is in `git stash list`.")
        }
        N::Stashed(stashes) => both(say::stashed(stashes).unwrap_or_default()),
        N::NotSaved(file) => both(format!("Did not commit {}.", say::sensitive(file))),
        N::Saved { files, head } => {
            let files = text::count(*files, "file");
            both(format!("Committed your changes to {files}: {}.", say::head(head)))
        }
        N::NotAllSetAside => both("Git could not set every change aside."),
        N::Kept(files) => both(left_out(files.list(10))),
        N::UnpublishedBase(commits) => both(format!(
            "The work builds on {} that no remote has yet, and a push will include {}: {}.",
            text::count(commits.total, "commit"),
            if commits.total == 1 { "it" } else { "them" },
            say::commits(commits)
        )),
        N::Unreached { remote, why } => person(format!(
            "Warning: wf could not fetch from {remote}, and goes by what was last fetched: {why}"
        )),
        N::FromRemoteBase(RemoteBase { branch, name, news, own, .. }) => both(match own.total {
            0 => format!(
                "The work starts from {name}, which is {} newer. Your {branch} stays as it is.",
                text::count(*news, "commit")
            ),
            _ => format!("The work starts from {name}. Your own commits stay on {branch}."),
        }),
        N::FromLocalBase(RemoteBase { branch, name, news, .. }, why) => {
            let why = match why {
                StaysLocal::OwnCommits => "it has commits of its own.".to_owned(),
                StaysLocal::InTheWay(files) => {
                    format!("your uncommitted changes are in the way: {}.", files.list(10))
                }
                StaysLocal::Git(words) => format!("git would not leave it:\n{words}"),
            };
            let lacks = match news {
                0 => format!("and not from {name}"),
                _ => format!("which is {} behind {name}", text::count(*news, "commit")),
            };
            both(format!("The work starts from your {branch}, {lacks}, as {why}"))
        }
        N::BranchEnded(branch) => {
            both(format!("{}. wf asks before it pushes that again.", say::ended(branch)))
        }
        N::NotSignedOff(wanted) => person(format!(
            "Warning: {}. wf does not sign off for you unless you run `wf settings set --local \
             git.signOff true`.",
            say::sign_off_wanted(wanted)
        )),
        N::BranchNamed(name) => person(format!("The branch is now called {name}.")),
        N::BranchNotNamed(name) => person(format!(
            "The branch keeps its name, as the plan's cannot be used: {}",
            text::gist(name, 80)
        )),
        N::BehindUpstream(upstream) => both(format!(
            "Warning: {upstream} has commits that this branch lacks, so the push would fail. Run \
             `git pull` before the work begins."
        )),
        N::BaseCheckout(Ok(path)) => {
            both(format!("The starting commit is checked out in {}.", path.display()))
        }
        N::BaseCheckout(Err(why)) => {
            both(format!("Warning: there is no auxiliary worktree: {why}"))
        }
        N::BuildsOn(branch) => {
            both(format!("This builds on an earlier workflow's branch, {branch}."))
        }
        N::Destination(destination) => both(say::destination(destination)),

        N::TodosSet => {
            let todos = (1..).zip(&workflow.todos).map(|(number, todo)| {
                let done = if todo.is_done() { " (done)" } else { "" };
                format!("\n#{number} {}{done}", text::one_line(&todo.title))
            });
            both(format!("TODOs:{}", String::from_iter(todos)))
        }
        N::PlanSentBack { remarks } => {
            let remarks = workflow.findings.iter().filter(|it| remarks.contains(&it.id));
            let mut told = dashed(remarks.map(|it| say::finding(it, &wf_verify::finding_text(it))));
            if !told.is_empty() {
                told = format!("The plan's review noted:{told}\n");
            }
            told += "Revise the plan, then hand it in with approvePlan.";
            apart("The plan goes back to the agent.", told)
        }
        N::PlanSplit { todos, ticked } => both(split(todos, ticked)),
        N::PlanNotSplit => person(
            "It is not plain what the plan's steps are, so the agent splits it. To do that \
             yourself, run `wf transition setTodos --content '[\"First\", \"Second\"]'` and then \
             `wf transition approvePlan`, or hand it in again with a heading `## TODO #n: title` \
             for each.",
        ),
        N::PlanAccepted { todos, commands } => {
            let todos = text::count(*todos, "TODO");
            both(format!("Plan accepted, with {todos}. {}", say::command_list(commands)))
        }
        N::PlanSaved(Ok(path)) => both(format!("Saved the plan as {path}.")),
        N::PlanSaved(Err(why)) => both(format!("The plan is kept, but not as a file: {why}")),
        N::Replanning => both("Back to planning. The work so far is kept."),

        N::CommandsChosen(commands) => {
            let list = say::command_list(commands);
            apart(
                format!("You changed this workflow's commands. {list}"),
                format!("The person changed the commands. {list}"),
            )
        }
        N::CommandsRemembered => person(
            "This clone keeps the plan's changes to the checks; `wf checks forget` undoes that.",
        ),
        N::Followed { from, to } => {
            both(format!("`{from}` follows its folder, and is now `{to}`."))
        }
        N::NoLongerExcused(command) => {
            both(format!("`{command}` passes now, so it is no longer excused."))
        }
        N::Slips => sent_back(
            "That sends the work back once.",
            "Mend it, and hand the work in again. If the work is right as it is, say why in the \
             call's content: reviewers and the person are told.",
        ),
        N::Omitted(omission) => both(wf_verify::about::omission(omission)),
        N::BaseUnknown { command, why } => both(format!(
            "Whether `{command}` failed before this work is not known, because {why}."
        )),
        N::CheckoutLacks { commands, files } => {
            let lacked = if files.total > 0 { files.list(8) } else { "something".to_owned() };
            both(format!(
                "Even without this work, `{}` fails here in a way that it does not in the main \
                 checkout. This checkout lacks {lacked}, so install or build what the checks need. \
                 For new checkouts, `worktreeSetup` runs commands and `.worktreeinclude` names \
                 ignored files to copy.",
                commands.join("`, `")
            ))
        }
        N::Unresolved(files) => both(format!("Conflict markers remain in {}.", files.list(20))),
        N::NoChange => sent_back(
            "No file has changed, so there is nothing to test or review.",
            "Make the change, then hand it in again. If this TODO needs none, say why in the \
             call's content.",
        ),
        N::Unsteady(files) => sent_back(
            format!(
                "The tests do not count, because these changed each time that they ran: {}",
                say::unsteady(files)
            ),
            "Then hand the work in again.",
        ),
        N::FullSetRuns => both("The full set of checks now runs on this work."),
        N::ChecksPassed { runs, cached } => {
            let cached = if *cached { " They had already run on these same files." } else { "" };
            both(evidence::passes("Checks passed", runs).join(" ") + cached)
        }
        N::ChecksFailed(commands) => {
            logged(format!("The checks failed: {}.", text::list(commands, 5)))
        }
        N::ChecksPrinted(failed) => both(say::failed_checks(failed)),
        N::StillExcused(run) => apart(
            format!("Still failing, which you excused: {}.", evidence::failure(run)),
            format!("Still failing, which the person excused: {}.", evidence::failure(run)),
        ),
        N::NewFailures(tests) => sent_back(
            format!("These tests fail only with this work: {}.", evidence::names(tests)),
            "They have to pass.",
        ),
        N::UnsteadyTests(tests) => both(evidence::unsteady(tests)),
        N::LostTests { tests } => sent_back(
            evidence::lost(tests),
            "Put them back, make them pass, and hand the work in again. If the task calls for \
             their removal, say why in the call's content: reviewers and the person are told.",
        ),
        N::LostTestsAgain { tests, notes } => {
            both(format!("{} {}", evidence::lost(tests), agent_says(notes)))
        }
        N::RewrittenTests(tests) => both(evidence::rewritten(tests)),
        N::Survivors(survivors) => both(evidence::survivors(survivors)),
        N::Deferred(commands) => both(format!(
            "Not run, as this change does not need them: {}.",
            say::quoted(commands, 10)
        )),
        N::Proved { summary } => both(summary),
        N::IdleTests { summary } => sent_back(
            format!("{summary} So nothing shows that they test the change."),
            "Write tests that assert what the new code does, and hand it in again. If no behaviour \
             is meant to change, hand it in again as it is, and say so in the call's content. A \
             reviewer or the person then has to agree.",
        ),
        N::IdleTestsAgain { summary, notes } => {
            both(format!("{summary} A reviewer has to agree to that. {}", agent_says(notes)))
        }

        N::Round { name, verdict, reviewers, used } => {
            let result = match verdict {
                Verdict::Pass => "passed",
                Verdict::Fail => "failed",
                Verdict::Unavailable => "got no usable answer",
            };
            let panel = text::count(*reviewers, "reviewer");
            logged(format!("{} {result} ({panel}, {}).", round(name), say::usage(*used)))
        }
        N::Reviewed { for_person, for_agent } => apart(for_person, for_agent),
        N::PassStands => both("This is the work that passed review before, so that pass stands."),
        N::FailureStands { objection, open } => {
            let stands = "Nothing has changed since the last review, so its answer stands.";
            let objection = match objection {
                Objection::Report(report) => report,
                Objection::Required(id) => &format!("{id} has to be fixed."),
            };
            let told = format!(
                "{stands} Still open: {}. Change the code, or answer a finding by its id in your \
                 notes.\n\nVERDICT: FAIL",
                text::list(open, 20)
            );
            apart(format!("{stands}\n\n{objection}"), told)
        }
        N::RoundRepeated(name) => {
            logged(format!("{} failed: the same work as before.", round(name)))
        }
        N::StillReproduced(ids) => {
            logged(format!("Sent back with no review, as not fixed: {}.", text::list(ids, 20)))
        }
        N::ScriptsPrinted(ids) => {
            let mut runs = Vec::new();
            for finding in workflow.findings.iter().filter(|it| ids.contains(&it.id)) {
                let unmet = finding.scripts.iter().filter(|it| it.is_unmet());
                let lead = format!("wf ran the script of {} again.", finding.id);
                runs.extend(
                    unmet.map(|it| format!("{lead} {}", wf_verify::run_text(&it.last_run))),
                );
            }
            runs.push("So the work goes back, and no reviewer was asked.".to_owned());
            let example = ids.first().map_or("F1", String::as_str);
            sent_back(
                text::paragraphs(runs),
                &format!(
                    "Fix it, and hand it in again. If the finding or its script is wrong, write \
                     `{example}: not a fault, because …` in the notes, and a reviewer decides."
                ),
            )
        }
        N::ReviewWaived => apart(
            "You waived the review. That is recorded, and is not a pass.",
            "The person has waived the review.",
        ),
        N::FindingWaived(id) => apart(
            format!("You waived {id}. That is recorded, and reviewers are told."),
            format!("The person has waived {id}, so leave it."),
        ),
        N::FindingRequired(id) => {
            apart(format!("{id} now has to be fixed."), format!("The person wants {id} fixed."))
        }

        N::SolutionNotSaved(why) => both(format!("What was learned is not saved: {why}")),
        N::KeptLocal(kept) => {
            let why = match &kept.because {
                Objector::Check(command) => format!("`{command}` fails with them"),
                Objector::Unchecked(why) => format!("The checks cannot be run on them ({why})"),
                Objector::Hooks => "Git's hooks refuse them".to_owned(),
            };
            person(format!(
                "wf keeps its own files in this clone, uncommitted: {}. {why}. To always keep them \
                 there: `wf settings set --local notes local`.",
                text::list(kept.moved.keys(), 5)
            ))
        }
        N::CommandsChangedSincePass => sent_back(
            "Nothing was committed, because the commands have changed since they ran.",
            "Hand the work in again with implDone; if it is unchanged, its review stands.",
        ),
        N::ChangedSincePass(files) => sent_back(
            format!(
                "Nothing was committed, because the work has changed since its review, in {}. Nothing was \
                 reverted.",
                files.list(20)
            ),
            "Hand the work in again.",
        ),
        N::ChangedByHooks(files) => sent_back(
            format!(
                "Nothing was committed, because git's hooks changed these after the review: {}.",
                files.list(20)
            ),
            "Keep their changes, and hand the work in again.",
        ),
        N::CommitRefused => logged("Git refused the commit."),
        N::CommitToRepeat(refusal) => {
            let news = format!("Git refused the commit:\n{}", refusal.words);
            let told = format!(
                "{news}\n\nFix the cause and call compoundDone, with another message if need be, or \
                 rework to change the files."
            );
            apart(news, told)
        }
        N::CommitCutShort => logged("Interrupted before the commit."),
        N::Committed { todos, commit } => {
            let is_rewritten =
                workflow.todos.iter().any(|it| it.is_rewritten && it.commit == *commit);
            let todos = text::list(todos.iter().map(|number| format!("#{number}")), usize::MAX);
            both(match commit {
                Some(id) if is_rewritten => format!(
                    "Committed TODO {todos}, in a commit that has since become {}.",
                    text::short_id(id)
                ),
                Some(id) => format!("Committed TODO {todos} as {}.", text::short_id(id)),
                None => {
                    format!("Committed TODO {todos}, in a commit that is no longer on the branch.")
                }
            })
        }
        N::HooksChanged(files) => both(format!("Git hooks changed {}.", files.list(20))),
        N::Finished { todo, was_commit_due } => {
            let why = if *was_commit_due { ", with nothing to commit" } else { "" };
            both(format!("Finished TODO #{todo}{why}."))
        }
        N::NothingToMerge { todo } => {
            both(format!("Finished TODO #{todo}: there is nothing new to merge."))
        }
        N::Merged { branch, conflicts } => {
            let files = workflow.merging.iter().flat_map(|it| &it.conflicts).map(|(path, _)| path);
            let files = Some(text::list(files, 10)).filter(|it| !it.is_empty());
            let files = files.map(|it| format!(": {it}")).unwrap_or_default();
            apart(
                format!(
                    "Merged {branch} into the files, with {}{files}.",
                    text::count(*conflicts, "conflict")
                ),
                workflow.merging.as_ref().map(say::merge_instructions).unwrap_or_default(),
            )
        }
        N::Rebased => both(workflow.rebased().map(say::rebased).unwrap_or_default()),
        N::UpToDate(base) => both(format!("The branch is on {base} already, so nothing was done.")),
        N::Accepted(commits) => {
            let ids = commits.iter().map(|id| text::short_id(id));
            logged(format!("Accepted by name: {}.", text::list(ids, LISTED_COMMITS)))
        }
        N::NewStartingPoint => sent_back(
            "The TODO now starts from another commit, so it is reviewed again.",
            "Hand it in with implDone.",
        ),

        N::TodoAdded { number, title } => both(format!("Added TODO #{number}: {title}")),
        N::PushSkipped(why) => {
            both(format!("Warning: the push is skipped, as {}.", say::no_push(*why)))
        }
        N::Pushed => logged("Pushed."),
        N::PushPutOff(why) => {
            person(format!("Warning: the push failed; the work goes on.{}", say::push_refusal(why)))
        }
        N::Done(work) => both(format!("Done. {}", say::whereabouts(work).join("\n"))),
        N::WaysOn => {
            let pr = "`wf pr` opens or updates its pull request, and ";
            let pr = if workflow.is_pushed() && !workflow.opens_pull_request() { pr } else { "" };
            let ways = say::way_back(workflow).map(|back| format!("{pr}`wf leave` {back}."));
            person(joined(ways.into_iter().chain([say::reviewers_notes(workflow)])))
        }
        N::PullRequest(Ok(said)) => both(said),
        N::PullRequest(Err(why)) => {
            both(format!("Warning: no pull request was opened; `wf pr` tries again. {why}"))
        }
        N::Unanswered(labels) => sent_back(
            format!("These comments have no answer yet: {}.", labels.join(", ")),
            &format!("Hand the work in again. {}", crate::brief::COMMENTS_GUIDE.trim_end()),
        ),
        N::Edited if workflow.is_over() => {
            person("Your words are kept. `wf pr` sends them, with `--reply` the replies too.")
        }
        N::Edited => logged("You edited the words."),
        N::NotReworded { why, messages } => person(format!(
            "The commits keep their messages, as {why}\n\nYou wrote:\n\n{}",
            text::paragraphs(messages.clone())
        )),
        N::Halted(halt) => person(say::halt(halt)),
        N::RepliesWait => person(format!(
            "These replies are not posted. `wf edit --replies` changes them, and `wf pr --reply` posts them.\n\n{}",
            crate::editing::replies(workflow)
        )),
        N::Replied(Ok(said)) => both(said),
        N::Replied(Err(why)) => both(format!("{why}\nWarning: `wf pr --reply` posts the rest.")),
        N::Cancelled(work) => {
            let opening = "Cancelled. Any uncommitted work is still in your files.".to_owned();
            both(joined([opening].into_iter().chain(say::whereabouts(work))))
        }
        N::Tidied(tidied) => {
            let merge = tidied.merge.iter().map(|(branch, saved)| {
                format!(
                    "The unfinished merge of {branch} is taken back. Its files are saved as {saved}."
                )
            });
            let places = Some(text::list(&tidied.documents, 3)).filter(|it| !it.is_empty());
            let moved =
                places.map(|it| format!("What wf wrote and did not commit is now in {it}."));
            person(joined(merge.chain(moved)))
        }
        N::Left => both("Left the workflow. Pi works as usual until the next /workflow."),

        N::Asked(asked) => {
            let (_, text) = question::put(asked, workflow);
            logged(format!("Asked you: {}", text::shorten(text.lines().next().unwrap_or(""), 120)))
        }
        N::Chose(answer) => {
            let Spelling { shown, meaning, .. } = Spelling::of(*answer);
            let agent = format!("The person chose \"{shown}\": {meaning}.");
            Words { agent, ..logged(format!("You chose \"{shown}\": {meaning}.")) }
        }
        N::NoteGiven(note) => apart("", format!("Their note: {note}")),
        N::SentBack(hold) => {
            apart("The work goes back to the agent.", Asking::of(hold, workflow).whole())
        }
        N::Theirs(files) => apart(
            format!(
                "Your changes stay out of the work: {}. {} puts them in.",
                files.list(10),
                if workflow.custody.is_watched {
                    "/workflow-include PATH"
                } else {
                    "`wf include PATH`"
                }
            ),
            format!(
                "The person has changes of their own in {}. Those are not your work, so leave them as they are.",
                files.list(10)
            ),
        ),
        N::Rescued(rescue) => {
            let news = say::rescue(rescue);
            let told =
                "That was the person's. Put it back unless they asked for this, and tell them.";
            sent_back(news, told)
        }
        N::Included(files) => both(format!("These are now part of the work: {}.", files.list(20))),
        N::TakenBack(commits) => {
            let ids = text::list(commits.iter().map(|id| text::short_id(id)), 10);
            let ids = if ids.is_empty() {
                ids
            } else {
                format!(" Taken back, with their files kept: {ids}.")
            };
            sent_back(
                format!(
                    "Finished work had that, so it is tested and reviewed again without it.{ids}"
                ),
                "Hand all of it in with implDone, and then give one message for the whole.",
            )
        }
        N::Split(files) => {
            let news = format!("Only the agent's changes are taken from: {}.", files.list(20));
            let warning = " An edit of yours there counts as the work while the stage can edit.";
            apart(news.clone() + if workflow.custody.is_watched { "" } else { warning }, news)
        }
        N::Excluded(files) => both(left_out(files.list(20))),
        N::LeftToHooks(files) => {
            both(format!("Git's hooks may change these unreviewed: {}.", files.list(20)))
        }
        N::Said(words) => logged(format!("You said: {words}")),
        N::WordsKept => person(
            "wf keeps that message for any later TODO or review; /workflow-said can remove it.",
        ),
        N::Retracted(words) => {
            apart(format!("No longer kept: {words}"), format!("The person has taken back: {words}"))
        }
        N::SettingsChanged => logged("You changed the settings."),
        N::Paused => both("Paused. The guard is off, and everything is kept."),
        N::Resumed => both("Resumed."),
        N::NothingToUndo { todo } => both(format!("TODO #{todo} has changed nothing yet.")),
        N::Undone { todo, saved, git } => both(format!(
            "Back at the start of TODO #{todo}. What was discarded is saved as {}; get a file back \
             with `{git} restore --source={} -- PATH`.",
            saved.join(" and "),
            saved.first().map_or("", String::as_str)
        )),
        N::UndoCutShort => {
            both("An undo did not finish. Whatever it discarded is saved under refs/wf/undo/.")
        }

        N::Reworking => logged("Back to implement, to rework."),
        N::Nudge => apart("", next_call(workflow)),
        N::Interrupted => logged("Interrupted; no round is counted."),
        N::Restored => both("Restored the last good copy of the state."),
        N::Abandoned => both("Cancelled. Your files and commits are untouched."),
        N::Worded(text) => logged(text),
    }
}

fn agent_says(notes: &str) -> String {
    format!("The agent says: {}", if notes.is_empty() { "nothing" } else { notes })
}

fn left_out(files: String) -> String {
    format!("These stay out of every review and commit: {files}.")
}

fn round(name: &RoundName) -> String {
    match name.todo {
        Some(todo) => format!("TODO #{todo}, round {}", name.round),
        None => format!("Plan, round {}", name.round),
    }
}
