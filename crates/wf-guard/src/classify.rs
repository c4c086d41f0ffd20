//! From shell text to read, write or opaque.

use std::path::{Path, PathBuf};

use wf_base::text;
use wf_state::Project;

use crate::act::{Act, Deed, HOLE, Reach};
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
    pub(crate) fn on_disk(project: &Project, cwd: &Path, home: Option<&Path>, temp: &Path) -> Self {
        Self {
            cwd: paths::real(cwd),
            project: project.top().to_owned(),
            home: home.map(paths::real),
            temp_dir: paths::real(temp),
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
    let is_free = |path: &Path, reach| paths::is_scratch(&paths::tidy(path), reach, context);
    strictest(&shell::acts(command, context), context, is_free)
}

/// The first of the strictest acts. `is_free` says which paths may be changed by a read.
pub(crate) fn strictest<'a>(
    acts: impl IntoIterator<Item = &'a Act>,
    context: &Context,
    is_free: impl Fn(&Path, Reach) -> bool,
) -> Judgement {
    let mut worst =
        Judgement { effect: Effect::Read, part: String::new(), why: "only reads".into() };
    for act in acts {
        let effect = match &act.deed {
            Deed::File(path, reach) if is_free(path, *reach) => Effect::Read,
            Deed::Start | Deed::Git(_) => Effect::Read,
            Deed::Opaque(_) | Deed::Excess(_) => Effect::Opaque,
            Deed::File(..) | Deed::Change(_) | Deed::Usurp(_) => Effect::Write,
        };
        if effect > worst.effect {
            worst = Judgement { effect, part: shown(&act.part), why: why(&act.deed, context) };
        }
    }
    worst
}

pub(crate) fn why(deed: &Deed, context: &Context) -> String {
    match deed {
        Deed::File(path, _) => {
            let path = paths::tidy(path);
            let short = path.strip_prefix(&context.project).unwrap_or(&path);
            match short.to_string_lossy().as_ref() {
                "" | HOLE => "changes the project".into(),
                name if name.starts_with(HOLE) => "changes a file that it names at run time".into(),
                name => format!("changes {}", shown(name)),
            }
        }
        Deed::Start | Deed::Git(_) => "starts a program".into(),
        Deed::Change(why) | Deed::Opaque(why) | Deed::Usurp(why) | Deed::Excess(why) => {
            (*why).into()
        }
    }
}

/// Text from a command, fit for a message.
pub(crate) fn shown(part: &str) -> String {
    text::shorten(&text::one_line(&part.replace(HOLE, "…")), 100)
}
