//! Git's set-up: what decides which hooks run, what is ignored, who commits and where a push goes.

use std::path::PathBuf;

use crate::action::UNKNOWN;
use crate::programs::{Args, config_args, in_list};
use crate::{Policy, wildcard};

/// The keys of git's configuration that are part of it, in lower case.
const KEYS: &str = "core.hookspath hook.* core.excludesfile core.worktree core.bare filter.* \
    remote.* url.* push.* branch.*.remote branch.*.pushremote branch.*.merge \
    core.sshcommand core.gitproxy credential.* http.*proxy http.*sslverify http.*extraheader \
    user.* author.* committer.* commit.gpgsign gpg.* include.* includeif.*";

/// The files and folders that hold it, with what messages call them.
pub fn places(policy: &Policy<'_>) -> Vec<(PathBuf, &'static str)> {
    const HOOKS: &str = "git's hooks";
    const CONFIG: &str = "git's configuration";
    const IGNORED: &str = "the person's own list of ignored files";
    let mut places = vec![("/etc/gitconfig".into(), CONFIG)];
    if let Some(repository) = &policy.project.repository {
        places.extend([
            (repository.common_dir.join("hooks"), HOOKS),
            (repository.common_dir.join("config"), CONFIG),
            (repository.git_dir.join("config.worktree"), CONFIG),
            (repository.common_dir.join("info/exclude"), IGNORED),
        ]);
    }
    if let Some(home) = policy.home {
        places.extend([
            (home.join(".gitconfig"), CONFIG),
            (home.join(".config/git/config"), CONFIG),
            (home.join(".config/git/ignore"), IGNORED),
        ]);
    }
    places
}

/// Whether a git command, given from its subcommand on, changes the remotes or a branch's remote.
pub fn changes_remotes(words: &[String]) -> bool {
    let Some((subcommand, rest)) = words.split_first() else { return false };
    let args = Args::parse(rest, "");
    let changes = match (subcommand.as_str(), args.operands.first()) {
        ("remote", Some(verb)) => in_list("add remove rm rename set-*", verb),
        ("branch", _) => args.has("-u --set-upstream* --unset-upstream"),
        _ => false,
    };
    changes && !args.has("-h --help")
}

/// A call of `git config` that changes something.
pub struct ConfigChange {
    /// It may change one of the [`KEYS`].
    pub reaches_setup: bool,
    /// It changes the repository that it runs in, and names no file.
    pub is_local: bool,
}

impl ConfigChange {
    /// `words` are those after `git config`.
    pub fn of(words: &[String]) -> Self {
        let args = config_args(words);
        let (verb, names) = match &args.operands[..] {
            [verb, names @ ..] if in_list("set unset edit remove-section rename-section", verb) => {
                (*verb, names)
            }
            names => ("", names),
        };
        let takes_sections = verb.ends_with("section") || args.has("--rem* --ren*");
        let reaches_setup = match names {
            // With no name, it opens an editor.
            [] => true,
            _ if takes_sections => names.iter().any(|name| may_hold_a_key(name)),
            [key, ..] => may_be_a_key(key),
        };
        Self { reaches_setup, is_local: !args.has("-f --file --global --system") }
    }
}

fn may_be_a_key(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains(UNKNOWN) || KEYS.split(' ').any(|key| wildcard::matches(key, &name))
}

fn may_hold_a_key(section: &str) -> bool {
    let section = section.to_lowercase();
    let starts_alike = |key: &str| key.split('.').next() == section.split('.').next();
    section.contains(UNKNOWN) || KEYS.split(' ').any(starts_alike)
}
