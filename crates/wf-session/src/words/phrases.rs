//! Pieces that several notices, questions and reports share.

use wf_base::git::Head;
use wf_base::{CommitId, RepoPath, text};
use wf_state::{
    CheckOutcome, CheckResult, CommandList, Concern, Destination, EndedBranch, Finding, Halt,
    Merging, NoPush, OtherCommit, PushRefusal, Rebase, Rebased, Rescue, Sample, Sensitive,
    SignOffWanted, Usage, Whereabouts, Workflow,
};

/// More commits than this are counted, and left to `git log`.
pub const LISTED_COMMITS: usize = 30;

/// The first `limit` of `commands`, each in backticks.
pub fn quoted<T: AsRef<str>>(commands: impl IntoIterator<Item = T>, limit: usize) -> String {
    text::list(commands.into_iter().map(|it| format!("`{}`", it.as_ref())), limit)
}

/// Each item on a line of its own, to follow a colon.
pub fn dashed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| format!("\n- {}", item.as_ref())).collect()
}

/// Such as "main at 1a2b3c4".
pub fn head(head: &Head) -> String {
    let branch = branch(&head.branch);
    match &head.commit {
        Some(commit) => format!("{branch} at {}", text::short_id(commit)),
        None => format!("{branch} with no commits"),
    }
}

fn branch(name: &Option<String>) -> &str {
    name.as_deref().unwrap_or("a detached HEAD")
}

pub fn stashed(stashes: &[CommitId]) -> Option<String> {
    // Ids are given in full: git takes a short one that is all digits for a place in the list.
    let ways: Vec<_> = stashes.iter().map(|id| format!("`git stash apply --index {id}`")).collect();
    let ways = Some(ways.join(" and ")).filter(|ways| !ways.is_empty())?;
    Some(format!("Your changes are stashed. Get them back with {ways}."))
}

/// The file, and what is the matter with it.
pub fn sensitive(file: &Sensitive) -> String {
    let why = match &file.why {
        Concern::Screen(why) => why,
        Concern::Generated(why, files) => {
            &format!("{why}, and nothing ignores it ({})", text::count(*files, "file"))
        }
        Concern::KeptAndChanged => {
            "it has uncommitted changes of yours, and the work changes it too"
        }
        Concern::InKeptFolder => "it is new in a folder that you kept",
    };
    format!("{}: {why}", text::one_line(&file.path))
}

pub fn destination(destination: &Destination) -> String {
    let Destination::Commits { branch: name, base, is_on_base, push, remote_branch } = destination
    else {
        return "No commits will be made.".to_owned();
    };
    let push = match push {
        Ok(remote) => {
            format!("to be pushed to {} ({}){}", remote.name, remote.url, as_name(remote_branch))
        }
        Err(NoPush::TurnedOff) => "no push".to_owned(),
        Err(NoPush::NotOwnBranch) => "no push, as that is not the workflow's branch".to_owned(),
        Err(why) => format!("no push, as {}", no_push(*why)),
    };
    if *is_on_base {
        return format!("Commits go on {}; {push}.", head(base));
    }
    format!("Commits go on {}, from {}; {push}.", branch(name), head(base))
}

/// What follows a remote's name, if it has the branch under another.
pub fn as_name(remote_branch: &Option<String>) -> String {
    remote_branch.as_ref().map(|name| format!(" as {name}")).unwrap_or_default()
}

pub fn ended(EndedBranch { remote, name, is_deleted }: &EndedBranch) -> String {
    let fate = if *is_deleted { "deleted" } else { "merged" };
    format!("The branch {name} was {fate} on {remote}")
}

pub fn sign_off_wanted(wanted: &SignOffWanted) -> String {
    match wanted {
        SignOffWanted::File(path) => {
            format!("Going by {}, this project wants commits signed off", text::one_line(path))
        }
        SignOffWanted::Commits => "This project's recent commits are all signed off".to_owned(),
    }
}

/// The first few, each with its subject.
pub fn commits(commits: &Sample<(CommitId, String)>) -> String {
    commits.map(|(id, about)| format!("{} {about}", text::short_id(id))).list(5)
}

pub fn no_push(why: NoPush) -> &'static str {
    match why {
        NoPush::TurnedOff => "it is turned off",
        NoPush::NoBranch => "there is no branch",
        NoPush::NoRemote => "there is no remote",
        NoPush::NoCommit => "there is no new commit",
        NoPush::NotOwnBranch => "this is not the workflow's branch",
    }
}

/// How to mend it, if that is known, and then what refused; each begins a line.
pub fn push_refusal(refusal: &PushRefusal) -> String {
    match refusal {
        PushRefusal::Git(git) | PushRefusal::Hook(git) => {
            git.fix.iter().chain([&git.words]).map(|line| format!("\n{line}")).collect()
        }
        PushRefusal::Sensitive(commits) => format!(
            "\nThe push would publish these commits, which wf did not make:{}\nTake that out of the \
             history with `git rebase -i`, then retry.",
            other_commits(commits)
        ),
        PushRefusal::Elsewhere(now) => format!(
            "\nThe remote {} is not where it was at the start, but at {}. A retry pushes to where it \
             is then, so put it back first unless you have moved it.",
            now.name, now.url
        ),
        PushRefusal::Ended(branch) => {
            format!("\n{}, so a push would reach no open pull request.", ended(branch))
        }
        PushRefusal::Moved(lease) => format!(
            "\nThe remote's branch is no longer at {}, where wf left it. Someone else has changed it, \
             and wf never overwrites that. Skip the push; `wf rebase` then says how to take their change.",
            text::short_id(lease)
        ),
        PushRefusal::Submodule(commit, folder) => format!(
            "\nThe commit {} needs a commit of the submodule {} that its remote is not known to \
             have, so nobody could clone it. Push that from inside the submodule (or fetch there, \
             if it is pushed already), then retry.",
            text::short_id(commit),
            shlex::try_quote(folder).unwrap_or_default()
        ),
    }
}

/// A line each for the work, what is left out of it, and the person's stash.
pub fn whereabouts(whereabouts: &Option<Whereabouts>) -> Vec<String> {
    let Some(it) = whereabouts else { return Vec::new() };
    let pushed = it.pushed_to.as_ref().map_or("not pushed".into(), |to| format!("pushed to {to}"));
    let mut lines = vec![match it.commits {
        Some(0) => format!("It made no commit on {}.", branch(&it.branch)),
        Some(n) => format!("{} on {}, {pushed}.", text::count(n, "commit"), branch(&it.branch)),
        None => "The work is in the project's files; nothing was committed.".to_owned(),
    }];
    if it.left_out.total > 0 {
        lines.push(format!("Kept out of the work, and uncommitted: {}.", it.left_out.list(10)));
    }
    lines.extend(stashed(&it.stashes));
    if !it.rescued.is_empty() {
        let folders = text::list(it.rescued.iter().map(|it| it.to_string_lossy()), 5);
        lines.push(format!(
            "Files that were removed or overwritten on the way are saved in {folders}."
        ));
    }
    lines.extend(unnamed(&it.unnamed));
    lines
}

/// The files of the work that the person may have saved while a command ran.
pub fn unnamed(files: &Sample<RepoPath>) -> Option<String> {
    let text = "wf took these for the agent's work only because they changed while its command ran";
    (files.total > 0).then(|| format!("{text}: {}.", files.list(20)))
}

/// What was destroyed, and the command that brings it back.
pub fn rescue(rescue: &Rescue) -> String {
    let quoted = |text: &str| shlex::try_quote(text).unwrap_or_default().into_owned();
    match rescue {
        Rescue::Files { files, folder, top } => {
            let path = if let [only] = &files.first[..] { only.as_str() } else { "." };
            let [from, to] = [folder, top].map(|it| quoted(&it.join(path).to_string_lossy()));
            format!(
                "Uncommitted content was removed or overwritten in {}. wf saved it first: `cp -R \
                 {from} {to}` brings it back.",
                files.list(10)
            )
        }
        Rescue::Branch { name, saved_as } => format!(
            "The branch {name} was deleted. `git branch {} {saved_as}` brings it back.",
            quoted(name)
        ),
        Rescue::Stash { saved_as } => {
            format!(
                "A stash entry was popped or dropped. `git stash store {saved_as}` brings it back."
            )
        }
    }
}

/// A line for each of the first few, with what the screen has found in it.
pub fn other_commits(commits: &[OtherCommit]) -> String {
    let line = |commit: &OtherCommit| {
        let message =
            commit.has_secret_in_message.then(|| "its message has a likely secret".to_owned());
        let found = commit.sensitive.iter().map(sensitive).chain(message);
        let found: String = found.map(|it| format!(" ({it})")).collect();
        format!("{} {}{found}", text::short_id(&commit.id), commit.subject)
    };
    let mut lines = Vec::from_iter(commits.iter().take(LISTED_COMMITS).map(line));
    if let more @ 1.. = commits.len().saturating_sub(LISTED_COMMITS) {
        lines.push(format!("and {more} more; `git log HEAD --not --remotes` lists them"));
    }
    dashed(lines)
}

/// What leaving `workflow` would do, as a clause; `None` if there is nowhere to go back to.
pub fn way_back(workflow: &Workflow) -> Option<String> {
    if workflow.start.has_own_worktree {
        return Some("removes this checkout".to_owned());
    }
    workflow.branch_to_push()?;
    Some(format!("goes back to {}", workflow.base_branch()?))
}

pub fn reviewers_notes(workflow: &Workflow) -> String {
    let notes = dashed(workflow.notes.iter().map(|note| text::one_line(&note.text)));
    if notes.is_empty() { notes } else { format!("Reviewers want you to know:{notes}") }
}

pub fn command_list(list: &CommandList) -> String {
    let commands = list.commands.iter().map(|it| {
        let remarks = [
            (it.is_proposed, "added by the plan"),
            (it.is_remembered, "from an earlier plan"),
            (it.is_last_only, "last TODO only"),
            (it.is_failing, "failing now"),
        ];
        match text::list(remarks.iter().filter(|it| it.0).map(|it| it.1), usize::MAX).as_str() {
            "" => format!("`{}`", it.command),
            remarks => format!("`{}` ({remarks})", it.command),
        }
    });
    let mut line = match text::list(commands, usize::MAX).as_str() {
        "" => "Checks: no commands, so wf runs no tests.".to_owned(),
        commands => format!("Checks: {commands}."),
    };
    for (commands, opening, ending) in [
        (&list.dropped, "The plan drops", ""),
        (
            &list.not_dropped,
            "The plan's `drop:` is not applied to",
            ", as that takes the person's approval",
        ),
        (
            &list.unknown,
            "The plan's `drop:` is not applied to",
            ", as that is not one of the commands",
        ),
        (&list.forgone, "An approved plan has dropped", " for this clone"),
    ] {
        if !commands.is_empty() {
            line += &format!(" {opening} {}{ending}.", quoted(commands, usize::MAX));
        }
    }
    line.extend(unavailable(&list.unavailable).map(|it| format!("\nWarning: {it}.")));
    if list.uncovered.total > 0 {
        line += &format!("\nWarning: no command is known to run {}.", list.uncovered.list(3));
    }
    line
}

/// A warning of CI's linters that cannot run here, if there are any.
pub fn unavailable(commands: &[String]) -> Option<String> {
    let commands = quoted(commands.iter().map(|command| text::gist(command, 100)), 10);
    (!commands.is_empty())
        .then(|| format!("wf cannot run all of CI, as a tool is not installed for {commands}"))
}

/// What is said in place of a review when these commands have failed.
pub fn failed_checks(failed: &[CheckResult]) -> String {
    let reports = text::paragraphs(failed.iter().map(|it| failure(it, it.output.lines())));
    format!("The checks failed, so no reviewer was asked.\n\n{reports}\n\nVERDICT: FAIL")
}

/// How a command failed, with `lines` of its output.
pub fn failure<'a>(result: &CheckResult, lines: impl IntoIterator<Item = &'a str>) -> String {
    let how = match result.outcome {
        CheckOutcome::TimedOut => "ran out of time (the setting is preflight.timeout)",
        _ => "failed",
    };
    let output: String = lines.into_iter().map(|line| format!("\n    {line}")).collect();
    format!("`{}` {how}:\n{output}", result.ran)
}

/// Files that change whenever the tests run, and what to do about them.
pub fn unsteady(files: &Sample<RepoPath>) -> String {
    format!("{}. Stop whatever writes them, or have git ignore them.", files.list(20))
}

/// Its id and severity, then `words` about it.
pub fn finding(finding: &Finding, words: &str) -> String {
    format!("{} {}: {words}", finding.id, wf_verify::severity_label(finding.severity))
}

/// How a merge stands, and what is left for the agent to do.
pub fn merge_instructions(merging: &Merging) -> String {
    let opening =
        format!("wf has merged {} into the files, and will make the commits.", merging.name);
    if merging.conflicts.is_empty() {
        return format!("{opening} Nothing conflicts. Fix whatever it broke, then hand it in.");
    }
    let conflicts = merging.conflicts.iter();
    format!(
        "{opening} Resolve these by editing them, keeping what both sides meant, then hand it in:{}",
        dashed(conflicts.map(|(path, why)| format!("{}: {why}", text::one_line(path))))
    )
}

pub fn halt(halt: &Halt) -> String {
    match halt {
        Halt::Outage(it) => format!(
            "A provider failed, and is tried again at {}: {}",
            clock(it.until),
            text::gist(&it.words, 300)
        ),
        Halt::GaveUp(words) if words.is_empty() => {
            "The agent gave up, and gave no reason.".to_owned()
        }
        Halt::GaveUp(words) => format!("The agent gave up, and said: {words}"),
        Halt::Failed(words) => format!("The agent could not go on: {words}"),
    }
}

/// The time of day here.
pub fn clock(time: jiff::Timestamp) -> String {
    jiff::tz::TimeZone::system().to_datetime(time).strftime("%H:%M:%S").to_string()
}

pub fn rebased((rebase, made): (&Rebase, &Rebased)) -> String {
    let mut said = format!(
        "Rebased on {}, as {}. The old commits are saved as {}.",
        rebase.name,
        text::count(made.commits, "commit"),
        made.saved_as
    );
    if !made.dropped.is_empty() {
        let subjects = dashed(made.dropped.iter().take(LISTED_COMMITS));
        said += &format!("\nLeft out, as {} has or once had them:{subjects}", rebase.name);
    }
    if made.unreviewed > 0 {
        let commits = text::count(made.unreviewed, "commit");
        said += &format!(
            "\nWarning: `wf audit` fails {commits} with changes that wf has not reviewed."
        );
    }
    said
}

/// Such as "12.4k tokens, $0.31". The dollars are left out if there are none.
pub fn usage(usage: Usage) -> String {
    let tokens = match usage.tokens() {
        count @ ..1000 => count.to_string(),
        count @ 1000..100_000 => format!("{:.1}k", count as f64 / 1e3),
        count @ 100_000..1_000_000 => format!("{}k", count / 1000),
        count => format!("{:.2}M", count as f64 / 1e6),
    };
    let dollars = if usage.cost > 0.0 { format!(", ${:.2}", usage.cost) } else { String::new() };
    format!("{tokens} tokens{dollars}")
}
