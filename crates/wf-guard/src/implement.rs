//! What even the implement stage refuses, because it would skip a step of the workflow.

use std::path::{Path, PathBuf};

use wf_state::Project;

use crate::act::{Act, Deed, HOLE, Reach};
use crate::programs::Args;
use crate::{Policy, paths};

/// An act that would skip a step.
pub struct Skip<'a> {
    pub part: &'a str,
    pub why: String,
    pub way_on: &'static str,
}

const ASK_THE_PERSON: &str =
    "Only the person may change that during a workflow. Leave it, and tell them what you need.";
const WF_COMMITS: &str = "wf commits and pushes once the work has passed review. Leave the changes \
    in the work tree and call workflow_transition (implDone).";
const STAY: &str = "The work is reviewed on the workflow's branch. To see another revision use \
    `git show` or a clone in $TMPDIR; to restore a file, `git restore`.";

pub fn skipped_step<'a>(policy: &Policy<'_>, acts: &'a [Act]) -> Option<Skip<'a>> {
    acts.iter().enumerate().find_map(|(index, act)| {
        let (why, way_on) = match &act.deed {
            Deed::File(path, reach) => {
                (format!("changes {}", guarded(policy, path, *reach)?), ASK_THE_PERSON)
            }
            Deed::Git(words) if policy.commits => {
                let (why, way_on) = history_change(words, &act.cwd, policy.branch)?;
                is_ours(policy.project, &act.cwd, &acts[..index]).then(|| (why.into(), way_on))?
            }
            _ => return None,
        };
        Some(Skip { part: &act.part, why, way_on })
    })
}

/// The places that only wf and the person may change, each with its name.
pub fn guarded_places(project: &Project, agent_dir: Option<&Path>) -> Vec<(PathBuf, &'static str)> {
    let mut places = vec![
        (project.state_dir.clone(), "wf's state"),
        (project.good_copy(), "wf's state"),
        (project.root.join(Project::LOOSE_STATE), "wf's state"),
        (project.root.join(Project::SETTINGS), "wf's settings"),
        (project.root.join(Project::CHECKS), "the reviewers' checks"),
    ];
    let settings = Path::new(Project::SETTINGS).file_name();
    places.extend(agent_dir.zip(settings).map(|(dir, name)| (dir.join(name), "wf's settings")));
    places
}

fn guarded(policy: &Policy<'_>, path: &Path, reach: Reach) -> Option<&'static str> {
    // macOS's usual file system ignores case.
    let fold = |path: PathBuf| match cfg!(target_os = "macos") {
        true => path.to_string_lossy().to_lowercase().into(),
        false => path,
    };
    let mut spellings = vec![paths::tidy(path), paths::changed(path, reach)];
    // In a linked work tree `.git` is a file that points at the git directory.
    spellings.extend(policy.project.repository.as_ref().and_then(|repository| {
        Some(repository.git_dir.join(path.strip_prefix(repository.work_tree.join(".git")).ok()?))
    }));
    // After a folder that is only known at run time, the rest of the path may still tell.
    spellings.extend(path.strip_prefix(HOLE).ok().map(|rest| policy.project.root.join(rest)));
    let spellings: Vec<_> = spellings.into_iter().map(fold).collect();
    let reach = if path.has_root() { reach } else { Reach::Entry };
    let touches = |place: PathBuf| {
        let (exists, place) = (place.exists(), fold(place));
        spellings.iter().any(|path| {
            let is_pattern = path.to_string_lossy().contains(['*', '?', '[']);
            path.starts_with(&place)
                || (exists && is_pattern && paths::is_within(path, &place))
                || (exists && reach == Reach::Tree && paths::is_above(path, &place))
        })
    };
    let mut places = guarded_places(policy.project, policy.agent_dir).into_iter();
    places.find(|(place, _)| touches(paths::real(place)) || touches(place.clone())).map(|it| it.1)
}

/// Whether git, run in `folder`, works on the project's repository. Unknown counts as yes.
fn is_ours(project: &Project, folder: &Path, earlier: &[Act]) -> bool {
    let Some(ours) = &project.repository else { return false };
    let folder = paths::real(folder);
    let made_here = earlier.iter().any(|act| match &act.deed {
        Deed::File(path, _) if path.ends_with(".git") => {
            let top = paths::real(path.parent().unwrap_or(path));
            let is_git = act.calls.last().is_some_and(|call| call[0].ends_with("git"));
            is_git && !ours.work_tree.starts_with(&top) && folder.starts_with(top)
        }
        _ => false,
    });
    if made_here || !folder.has_root() {
        return !made_here;
    }
    let found = folder.ancestors().find_map(|folder| Project::locate(folder).ok());
    folder.starts_with(&ours.common_dir)
        || found.and_then(|it| it.repository).is_some_and(|it| it.common_dir == ours.common_dir)
}

/// How a git subcommand commits, pushes or moves HEAD, and the way on.
fn history_change(
    words: &[String],
    cwd: &Path,
    branch: Option<&str>,
) -> Option<(&'static str, &'static str)> {
    let (subcommand, rest) = words.split_first()?;
    let valued = "-m --message -F --file --source --conflict --pathspec-from-file";
    let args = Args::parse(rest, if subcommand == "branch" { "" } else { valued });
    let revisions = &args.operands[..args.separator.unwrap_or(args.operands.len())];
    let names_files = args.operands.len() > revisions.len().min(1) || args.has("-p --patch");
    let first = revisions.first().copied();
    let is_here = |name: &str| matches!(name, "HEAD" | "@") || Some(name) == branch;
    let goes_elsewhere = first.is_some_and(|name| !is_here(name) && !is_file(name, cwd));
    if args.has("-h --help --dry-run --abort --quit") {
        return None;
    }
    let commits = match subcommand.as_str() {
        "push" | "send-pack" => return (!args.has("-n")).then_some(("pushes", WF_COMMITS)),
        "commit" | "am" | "rebase" | "pull" | "filter-branch" | "filter-repo" => true,
        "merge" => !args.has("--squash"),
        "cherry-pick" | "revert" => !args.has("-n --no-commit"),
        _ => false,
    };
    let leaves = match subcommand.as_str() {
        "checkout" => args.has("-b -B --orphan --detach") || (goes_elsewhere && !names_files),
        "switch" => args.has("-c -C -d --create --orphan --detach") || !first.is_some_and(is_here),
        "reset" => goes_elsewhere && !names_files,
        "symbolic-ref" => revisions.len() > 1,
        "update-ref" => first.is_none_or(|name| is_here(name.trim_start_matches("refs/heads/"))),
        "branch" => {
            args.has("-m -M --move") && (revisions.len() == 1 || first.is_some_and(is_here))
        }
        "stash" => first == Some("branch"),
        "bisect" => first == Some("start") && !args.has("--no-checkout"),
        _ => false,
    };
    (commits.then_some(("makes commits", WF_COMMITS)))
        .or(leaves.then_some(("moves HEAD or leaves the workflow's branch", STAY)))
}

/// Whether an operand of `checkout` or `reset` names a file and not a revision.
fn is_file(name: &str, cwd: &Path) -> bool {
    let extension = Path::new(name).extension().and_then(|extension| extension.to_str());
    name.contains('*')
        || cwd.join(name).exists()
        || extension.is_some_and(|it| it != "x" && it.chars().all(|c| c.is_ascii_alphabetic()))
}
