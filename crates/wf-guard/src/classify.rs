//! From shell text to read, write or opaque.

use std::path::{Path, PathBuf};

use wf_base::{Project, disk, text};

use crate::action::{Action, ActionKind, Reach, UNKNOWN};
use crate::{paths, shell};

/// What a command may do, from the mildest to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// It changes nothing outside the temp folder.
    Read,
    /// The text does not tell: it runs a script, a build or an unknown program.
    Opaque,
    /// It changes files, the repository, the machine or a remote service.
    Write,
}

/// Where a command runs. All paths are absolute.
#[derive(Clone, Debug)]
pub struct Context {
    /// The shell's working directory.
    pub cwd: PathBuf,
    /// The top of the work tree. It is never scratch space, even under the temp folder.
    pub project: PathBuf,
    /// What `~` stands for.
    pub home: Option<PathBuf>,
    /// What `$TMPDIR` stands for. `/tmp` and `/var/tmp` count as temp too.
    pub temp_dir: PathBuf,
}

impl Context {
    /// The context with every path as it is on disk.
    pub fn on_disk(project: &Project, cwd: &Path, home: Option<&Path>, temp: &Path) -> Self {
        Self {
            cwd: disk::resolve(cwd),
            project: project.top().to_owned(),
            home: home.map(disk::resolve),
            temp_dir: disk::resolve(temp),
        }
    }
}

/// The strictest thing that a command does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judgement {
    /// Its class.
    pub effect: Effect,
    /// The command or redirection that decided it, on one short line. Empty for a read.
    pub part: String,
    /// What that part does, as a phrase to follow it: "changes src/lib.rs".
    pub why: String,
}

/// Judges shell text without running it or looking at the disk.
///
/// Text past the limits of size or nesting is opaque here, and [`decide`](crate::decide) refuses it.
pub fn classify(command: &str, context: &Context) -> Judgement {
    let actions = shell::actions(command, context);
    let is_harmless =
        |path: &Path, reach| paths::is_scratch(&disk::normalize(path), reach, context);
    strictest(&actions, context, is_harmless)
}

/// Judges by the first of the strictest actions. A change to a path that `is_harmless` accepts
/// counts as a read.
pub(crate) fn strictest<'a>(
    actions: impl IntoIterator<Item = &'a Action>,
    context: &Context,
    is_harmless: impl Fn(&Path, Reach) -> bool,
) -> Judgement {
    let mut strictest =
        Judgement { effect: Effect::Read, part: String::new(), why: "only reads".into() };
    for action in actions {
        let (effect, why) = match action.kind {
            ActionKind::StartsProgram | ActionKind::CallsGit(_) => continue,
            ActionKind::ChangesPath(ref path, reach) if is_harmless(path, reach) => continue,
            ActionKind::ChangesPath(ref path, _) => (Effect::Write, describe_change(path, context)),
            ActionKind::ChangesOther(why) | ActionKind::PersonOnly(why) => {
                (Effect::Write, why.into())
            }
            ActionKind::Opaque(why) | ActionKind::PastLimit(why) => (Effect::Opaque, why.into()),
        };
        if effect > strictest.effect {
            strictest = Judgement { effect, part: for_message(&action.part), why };
        }
        if effect == Effect::Write {
            break;
        }
    }
    strictest
}

fn describe_change(path: &Path, context: &Context) -> String {
    let path = disk::normalize(path);
    let name = path.strip_prefix(&context.project).unwrap_or(&path).to_string_lossy();
    if name.is_empty() || name == UNKNOWN {
        "changes the project".into()
    } else if name.starts_with(UNKNOWN) {
        "changes a file that it names at run time".into()
    } else {
        format!("changes {}", for_message(&name))
    }
}

/// Text from a command, as one short line.
pub(crate) fn for_message(part: &str) -> String {
    text::gist(&part.replace(UNKNOWN, "…"), 100)
}
