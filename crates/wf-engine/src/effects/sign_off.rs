//! Whether a project wants its commits signed off, under the Developer Certificate of Origin.

use std::fs;

use anyhow::Result;
use wf_base::{RepoPath, file};
use wf_git::Repo;
use wf_state::SignOffWanted;
use wf_state::settings::Key;

use super::Job;
use crate::settings::{Layer, SIGN_OFF};

const FOLDERS: [&str; 4] = ["", ".github/", "docs/", ".github/workflows/"];
/// Fewer signed commits than this may be one person's habit.
const FEWEST_COMMITS: usize = 3;
const RECENT_COMMITS: usize = 10;

impl Job<'_> {
    /// None too if the person has already said whether to sign off.
    pub(super) fn sign_off_wanted(&self, repo: &Repo) -> Result<Option<SignOffWanted>> {
        if !self.workflow.commits() || self.workflow.pinned.settings.git.sign_off.is_some() {
            return Ok(None);
        }
        for folder in FOLDERS {
            let entries = fs::read_dir(self.workspace.project.top().join(folder));
            let mut paths: Vec<_> =
                entries.into_iter().flatten().flatten().map(|it| it.path()).collect();
            paths.sort();
            for path in paths.iter().filter(|path| path.is_file()) {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let lower = name.to_lowercase();
                let is_read = lower.starts_with("contributing") || folder.ends_with("workflows/");
                let says_so =
                    || file::read_text(path).ok().flatten().is_some_and(|it| asks_for_it(&it));
                let is_named =
                    matches!(&*lower, "dco" | "dco.md" | "dco.txt" | "dco.yml" | "dco.yaml");
                if is_named || (is_read && says_so()) {
                    return Ok(Some(SignOffWanted::File(RepoPath::new(format!("{folder}{name}")))));
                }
            }
        }
        let signers = repo.recent_signers(RECENT_COMMITS)?;
        let are_signed = signers.iter().all(|it| !it.is_empty());
        // Dependabot signs off wherever it goes.
        let by_people = signers.iter().filter(|it| !it.contains("[bot]")).count();
        Ok((are_signed && by_people >= FEWEST_COMMITS).then_some(SignOffWanted::Commits))
    }

    pub(super) fn remember_sign_off(&self, signs: bool) -> Result<()> {
        let key = Key::named(SIGN_OFF)?;
        Ok(self.workspace.settings_files().write(Layer::Local, key, Some(signs.into()))?)
    }
}

fn asks_for_it(text: &str) -> bool {
    const SIGNS: [&str; 6] = [
        " dco ",
        " certificate of origin ",
        " signed off by ",
        " commit signoff ",
        " sign off your ",
        " must be signed off ",
    ];
    const DENIALS: [&str; 8] = [
        " no dco ",
        " no cla or ",
        " no need ",
        " not require",
        " t require",
        " not need",
        " t need",
        " not use ",
    ];
    text.to_lowercase().split("\n\n").flat_map(|it| it.split(". ")).any(|sentence| {
        let words = sentence.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
        let words = format!(" {} ", words.collect::<Vec<_>>().join(" "));
        let has = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
        has(&SIGNS) && !has(&DENIALS)
    })
}

#[cfg(test)]
mod tests {
    use super::asks_for_it;

    #[test]
    fn a_mention_is_not_always_a_demand() {
        for text in [
            "We use the Developer\nCertificate of Origin. You do not need a CLA.",
            "Each commit needs a `Signed-off-by` line.",
            "Please sign off your commits.",
            "steps:\n  - uses: tim-actions/dco@v1",
        ] {
            assert!(asks_for_it(text), "{text}");
        }
        for text in
            ["We don't require a DCO.", "A maintainer will sign off on it.", "No hardcoded keys."]
        {
            assert!(!asks_for_it(text), "{text}");
        }
    }
}
