//! Reading text that a command is given.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use wf_base::file;
use wf_engine::Workspace;

/// A text file, or standard input for `-`.
pub fn read(workspace: &Workspace, path: &Path) -> Result<String> {
    if path == Path::new("-") {
        return read_stdin();
    }
    file::read_text(&workspace.cwd.join(path))?
        .with_context(|| format!("there is no file {}; check the path", path.display()))
}

pub fn read_stdin() -> Result<String> {
    Ok(file::read_text_from(io::stdin().lock(), Path::new("standard input"))?)
}

/// Whether a person can be shown something, and can answer.
pub fn is_at_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Shows `text`, and asks a question that only a yes answers.
pub fn confirm(text: &str, question: &str) -> Result<bool> {
    crate::output::show(io::stderr(), &format!("{text}\n\n{question} [y/N]"))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

/// Has the person edit `text` in `file`, with the editor that git would use.
pub fn edit(workspace: &Workspace, file: &Path, text: &str) -> Result<String> {
    file::write_atomic(file, text.as_bytes())?;
    let script = r#"editor=$(git var GIT_EDITOR) && eval "$editor" '"$1"'"#;
    let mut shell = Command::new("sh");
    let status = shell.args(["-c", script, "sh"]).arg(file).current_dir(&workspace.cwd).status()?;
    ensure!(
        status.success(),
        "the editor failed, so nothing was changed; set GIT_EDITOR or EDITOR"
    );
    read(workspace, file)
}
