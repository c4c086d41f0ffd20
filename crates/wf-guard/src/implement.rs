//! What even the implement stage refuses, because it would skip a step of the workflow.

use std::path::{Path, PathBuf};

use wf_base::{Project, disk};

use crate::action::{Action, ActionKind, Reach, UNKNOWN};
use crate::git_setup::{self, ConfigChange};
use crate::programs::Args;
use crate::{Policy, paths, wildcard, wording};

/// An action that would skip a step.
pub struct SkippedStep<'a> {
    /// The command or redirection that does it.
    pub part: &'a str,
    /// What it does, as a phrase to follow `part`.
    pub why: String,
    /// What the agent should do instead.
    pub way_on: &'static str,
}

/// The first of `actions` that would skip a step.
pub fn skipped_step<'a>(policy: &Policy<'_>, actions: &'a [Action]) -> Option<SkippedStep<'a>> {
    let guarded = guarded_places(policy.project, policy.agent_dir);
    for (index, action) in actions.iter().enumerate() {
        let (part, earlier) = (&action.part, &actions[..index]);
        match &action.kind {
            ActionKind::ChangesPath(path, reach) => {
                if let Some(name) = place_changed_by(policy.project, &guarded, path, *reach) {
                    let why = format!("changes {name}");
                    return Some(SkippedStep { part, why, way_on: wording::GUARDED_PLACE });
                }
            }
            ActionKind::CallsGit(words) if policy.commits => {
                if let Some((why, way_on)) = history_change(words, &action.cwd, policy.branch)
                    && is_project_repository(policy.project, &action.cwd, earlier)
                {
                    return Some(SkippedStep { part, why: why.into(), way_on });
                }
            }
            _ => {}
        }
        if policy.commits
            && let Some(name) = setup_changed_by(policy, action, earlier)
        {
            let why = format!("changes {name}");
            return Some(SkippedStep { part, why, way_on: wording::GIT_SETUP });
        }
    }
    None
}

/// What messages call the part of git's set-up that `action` changes, after the `earlier` ones.
fn setup_changed_by(
    policy: &Policy<'_>,
    action: &Action,
    earlier: &[Action],
) -> Option<&'static str> {
    let is_in_project = || is_project_repository(policy.project, &action.cwd, earlier);
    let (path, reach) = match &action.kind {
        ActionKind::CallsGit(words) if git_setup::changes_remotes(words) => {
            return is_in_project().then_some("git's remotes");
        }
        ActionKind::ChangesPath(path, reach) => (path, *reach),
        _ => return None,
    };
    // `git config` is recorded as the call and then the file, of which it changes only one key.
    if let Some(Action { kind: ActionKind::CallsGit(words), calls, .. }) = earlier.last()
        && words[0] == "config"
        && *calls == action.calls
    {
        let change = ConfigChange::of(&words[1..]);
        if !change.reaches_setup {
            return None;
        }
        if change.is_local {
            return is_in_project().then_some("git's configuration");
        }
    }
    place_changed_by(policy.project, &git_setup::places(policy), path, reach)
}

/// The files and folders that only wf and the person may change.
pub fn guarded_paths(project: &Project, agent_dir: Option<&Path>) -> Vec<PathBuf> {
    guarded_places(project, agent_dir).into_iter().map(|(path, _name)| path).collect()
}

/// Each of the [`guarded_paths`], with what messages call it.
fn guarded_places(project: &Project, agent_dir: Option<&Path>) -> Vec<(PathBuf, &'static str)> {
    let mut places = vec![
        (project.state_dir.clone(), "wf's state"),
        (project.clone_dir(), "wf's settings and notes"),
        (project.good_copy(), "wf's state"),
        (project.root.join(Project::LOOSE_STATE), "wf's state"),
        (project.root.join(Project::SETTINGS), "wf's settings"),
        (project.root.join(Project::CHECKS), "the reviewers' checks"),
    ];
    if let Some(agent_dir) = agent_dir
        && let Some(file_name) = Path::new(Project::SETTINGS).file_name()
    {
        places.push((agent_dir.join(file_name), "wf's settings"));
    }
    places
}

/// What messages call the one of `places` that a change to `path` may reach.
fn place_changed_by(
    project: &Project,
    places: &[(PathBuf, &'static str)],
    path: &Path,
    reach: Reach,
) -> Option<&'static str> {
    let ignores_case = paths::ignores_case(project.top());
    let fold_case = |path: PathBuf| if ignores_case { paths::lowercase(&path) } else { path };
    let spellings: Vec<PathBuf> =
        spellings(project, path, reach).into_iter().map(fold_case).collect();
    // A path that starts in an unknown folder could lie above anything, as in `rm -rf "$out"`.
    // It is refused only if it names a guarded place itself.
    let reach = if path.has_root() { reach } else { Reach::Entry };
    places.iter().find_map(|(place, name)| {
        let exists = place.exists();
        let changes = |place| changes_place(&spellings, reach, &fold_case(place), exists);
        (changes(disk::resolve(place)) || changes(place.clone())).then_some(*name)
    })
}

/// The paths that `path` may stand for.
fn spellings(project: &Project, path: &Path, reach: Reach) -> Vec<PathBuf> {
    let mut spellings = vec![disk::normalize(path), paths::resolve_change(path, reach)];
    // In a linked work tree `.git` is a file that points at the git directory.
    if let Some(repository) = &project.repository
        && let Ok(rest) = path.strip_prefix(repository.work_tree.join(".git"))
    {
        spellings.extend([repository.git_dir.join(rest), repository.common_dir.join(rest)]);
    }
    // An unknown folder may be the project's root, as in `$ROOT/docs/checks`.
    if let Ok(rest) = path.strip_prefix(UNKNOWN) {
        spellings.push(project.root.join(rest));
    }
    spellings
}

fn changes_place(spellings: &[PathBuf], reach: Reach, place: &Path, place_exists: bool) -> bool {
    spellings.iter().any(|path| {
        if path.starts_with(place) {
            return true;
        }
        // Wildcards and removals only reach what is there.
        if !place_exists {
            return false;
        }
        let is_pattern = wildcard::is_pattern(&path.to_string_lossy());
        (is_pattern && paths::may_be_within(path, place))
            || (reach == Reach::Tree && paths::may_be_above(path, place))
    })
}

/// Whether git, run in `folder` after the `earlier` actions, works on the project's repository.
fn is_project_repository(project: &Project, folder: &Path, earlier: &[Action]) -> bool {
    let Some(repository) = &project.repository else { return false };
    let folder = disk::resolve(folder);
    // A repository that this same command line makes is not on disk yet.
    for top in earlier.iter().filter_map(repository_made_by) {
        if folder.starts_with(&top) && !repository.work_tree.starts_with(&top) {
            return false;
        }
    }
    let is_unknown = !folder.has_root();
    if is_unknown || folder.starts_with(&repository.common_dir) {
        return true;
    }
    // The folder may not exist yet, so the nearest one that does is asked.
    let nearest = folder.ancestors().find_map(|folder| Project::locate(folder).ok());
    let found = nearest.and_then(|project| project.repository);
    found.is_some_and(|found| found.common_dir == repository.common_dir)
}

/// The top of the work tree that `action` makes, if it is a `git init` or a `git clone`.
fn repository_made_by(action: &Action) -> Option<PathBuf> {
    let ActionKind::ChangesPath(path, _) = &action.kind else { return None };
    let program = &action.calls.last()?[0];
    if !path.ends_with(".git") || !program.ends_with("git") {
        return None;
    }
    Some(disk::resolve(path.parent().unwrap_or(path)))
}

/// What a git command does that is wf's to do, and the way on. `words` are its subcommand and
/// arguments, and `branch` is the workflow's.
fn history_change(
    words: &[String],
    cwd: &Path,
    branch: Option<&str>,
) -> Option<(&'static str, &'static str)> {
    let (subcommand, rest) = words.split_first()?;
    // For `branch`, `-m` means "move" and takes no value.
    let valued_flags = match subcommand.as_str() {
        "branch" => "",
        _ => "-m --message -F --file --source --conflict --pathspec-from-file",
    };
    let args = Args::parse(rest, valued_flags);
    if args.has("-h --help --dry-run --abort --quit") {
        None
    } else if matches!(subcommand.as_str(), "push" | "send-pack") && !args.has("-n") {
        Some(("pushes", wording::WF_COMMITS))
    } else if makes_commits(subcommand, &args) {
        Some(("makes commits", wording::WF_COMMITS))
    } else if moves_head(subcommand, &args, cwd, branch) {
        Some(("moves HEAD or leaves the workflow's branch", wording::STAY_ON_BRANCH))
    } else {
        None
    }
}

fn makes_commits(subcommand: &str, args: &Args<'_>) -> bool {
    match subcommand {
        "commit" | "am" | "rebase" | "pull" | "filter-branch" | "filter-repo" => true,
        "merge" => !args.has("--squash"),
        "cherry-pick" | "revert" => !args.has("-n --no-commit"),
        _ => false,
    }
}

fn moves_head(subcommand: &str, args: &Args<'_>, cwd: &Path, branch: Option<&str>) -> bool {
    let is_current = |name: &str| matches!(name, "HEAD" | "@") || Some(name) == branch;
    // Whatever follows `--` is a file.
    let revisions = &args.operands[..args.separator.unwrap_or(args.operands.len())];
    let first = revisions.first().copied();
    // With files after the revision, `checkout` and `reset` copy from it and leave HEAD alone.
    let goes_to_other_revision = || {
        let Some(name) = first else { return false };
        let copies_files = args.operands.len() > 1 || args.has("-p --patch");
        !copies_files && !is_current(name) && !looks_like_file(name, cwd)
    };
    match subcommand {
        "checkout" => args.has("-b -B --orphan --detach") || goes_to_other_revision(),
        "switch" => {
            args.has("-c -C -d --create --orphan --detach") || !first.is_some_and(is_current)
        }
        "reset" => goes_to_other_revision(),
        "symbolic-ref" => revisions.len() > 1,
        "update-ref" => first.is_none_or(|name| is_current(name.trim_start_matches("refs/heads/"))),
        "branch" => {
            args.has("-m -M --move") && (revisions.len() == 1 || first.is_some_and(is_current))
        }
        "stash" => first == Some("branch"),
        "bisect" => first == Some("start") && !args.has("--no-checkout"),
        _ => false,
    }
}

/// Whether an operand of `checkout` or `reset` names a file and not a revision.
fn looks_like_file(name: &str, cwd: &Path) -> bool {
    if name.contains('*') || cwd.join(name).exists() {
        return true;
    }
    // A deleted file shows by its extension. `v1.2` and `1.x` are revisions.
    let Some(extension) = Path::new(name).extension() else { return false };
    extension != "x" && extension.as_encoded_bytes().iter().all(u8::is_ascii_alphabetic)
}
