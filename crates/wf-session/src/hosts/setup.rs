//! `wf setup`: writes the plugin out, and has the host install it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use wf_base::{file, process, text};
use wf_engine::Host;

use super::{Adapter, adapter, quote, seat, words};
use crate::session::HookEvent;

const SCRIPT: &str = include_str!("../../plugin/wf.sh");
const SKILL: &str = include_str!("../../plugin/SKILL.md");
const MANIFEST: &str = "wf/.claude-plugin/plugin.json";
const ABOUT: &str = "Plan, review, implement, test and commit, enforced by code";

/// Installs the plugin in the host `name`, in place of any earlier one. Returns what to tell the person.
pub fn install(host: &Host, name: &str) -> Result<String> {
    host.require_person()?;
    let (adapter, folder) = prepare(name)?;
    // A host keeps its own copy for as long as the version is the same.
    take_out(adapter, &folder)?;
    for (path, content) in files(adapter, &host.wf_exe, &folder) {
        file::write_atomic(&folder.join(path), content.as_bytes())?;
    }
    for arguments in adapter.installing(&folder) {
        if let Err(error) = run(adapter, &arguments) {
            take_out(adapter, &folder)?;
            return Err(error);
        }
    }
    let (title, first_step, sigil) = (adapter.title(), adapter.first_step(), adapter.sigil());
    Ok(format!("wf is installed in {title}. {first_step}, then type: {sigil}wf:workflow TASK"))
}

/// Takes the plugin out, if it is there.
pub fn remove(host: &Host, name: &str) -> Result<String> {
    host.require_person()?;
    let (adapter, folder) = prepare(name)?;
    take_out(adapter, &folder)?;
    ensure!(
        listing(adapter)?.is_none(),
        "{} still lists wf; see `{name} plugin list`",
        adapter.title()
    );
    Ok(format!("wf is not in {} any more. Restart any session that is open.", adapter.title()))
}

/// Whether `wf setup` has been run for the host `name`.
pub(crate) fn was_run(name: &str) -> bool {
    prepare(name).is_ok_and(|(_, folder)| folder.exists())
}

/// What keeps the host `name` from running a workflow, and the fix for it.
pub(crate) fn fault(host: &Host, name: &str) -> Option<(String, String)> {
    let (adapter, folder) = prepare(name).ok()?;
    let (title, set_up) = (adapter.title(), format!("Run `wf setup {name}`."));
    let manifest =
        files(adapter, &host.wf_exe, &folder).into_iter().find(|(path, _)| path == MANIFEST);
    let is_current =
        fs::read_to_string(folder.join(MANIFEST)).ok() == manifest.map(|(_, text)| text);
    match listing(adapter) {
        Err(error) => Some((format!("{error:#}"), set_up)),
        Ok(None) => Some((format!("{title} does not have wf's plugin"), set_up)),
        Ok(Some(entry)) if entry.split_whitespace().any(|word| word == "disabled") => {
            Some((format!("wf's plugin is turned off in {title}"), set_up))
        }
        Ok(_) if !is_current => Some((format!("{title} has another version's plugin"), set_up)),
        Ok(_) if adapter.is_ready() => None,
        Ok(_) => {
            Some((format!("{title} would skip wf's hooks"), format!("{}.", adapter.first_step())))
        }
    }
}

/// What the host says of wf's plugin, if it has that.
fn listing(adapter: &dyn Adapter) -> Result<Option<String>> {
    let list = run(adapter, &words("plugin list"))?;
    Ok(list.split("\n\n").find(|entry| entry.contains("wf@wf")).map(str::to_owned))
}

fn prepare(name: &str) -> Result<(&'static dyn Adapter, PathBuf)> {
    let adapter = adapter(name).with_context(|| format!("there is no host {name}"))?;
    let data = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
    let data = data.or_else(|| Some(env::home_dir()?.join(".local/share")));
    Ok((adapter, data.context("there is no home folder; set HOME")?.join("wf").join(name)))
}

/// Each step fails if there is nothing for it to remove.
fn take_out(adapter: &dyn Adapter, folder: &Path) -> Result<()> {
    for arguments in adapter.removing() {
        let _ = run(adapter, &words(arguments)).inspect_err(|error| log::debug!("{error:#}"));
    }
    let _ = fs::remove_dir_all(adapter.home().join("plugins/cache/wf"));
    let _ = fs::remove_dir_all(folder);
    // This stays if it has another host's plugin, or Pi's extension.
    let _ = folder.parent().map(fs::remove_dir);
    adapter.forget()
}

fn run(adapter: &dyn Adapter, arguments: &[String]) -> Result<String> {
    let name = adapter.name();
    let options =
        process::Options { timeout: Some(Duration::from_secs(120)), ..Default::default() };
    let output = process::run(Command::new(name).args(arguments), options).with_context(|| {
        format!("cannot start `{name}`; install {}, and put it on PATH", adapter.title())
    })?;
    let said = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    ensure!(
        output.success(),
        "`{name} {}` failed: {}",
        arguments.join(" "),
        text::gist(&said, 500)
    );
    Ok(said)
}

/// A marketplace in `folder` with the one plugin, by each file's path.
fn files(adapter: &dyn Adapter, wf: &Path, folder: &Path) -> Vec<(String, String)> {
    let script =
        SCRIPT.replace("@HOST@", adapter.name()).replace("@WF@", &quote(&wf.to_string_lossy()));
    let mut server = adapter.server_settings();
    server["command"] = "sh".into();
    server["args"] = json!([folder.join("wf/wf.sh").to_string_lossy(), "mcp"]);
    let listing = json!({"name": "wf", "source": "./wf", "description": ABOUT});
    let documents = [
        (
            ".claude-plugin/marketplace.json",
            json!({"name": "wf", "owner": {"name": "wf"}, "plugins": [listing]}),
        ),
        (
            MANIFEST,
            json!({"name": "wf", "version": env!("CARGO_PKG_VERSION"), "description": ABOUT}),
        ),
        ("wf/.mcp.json", json!({"mcpServers": {"wf": server}})),
        ("wf/hooks/hooks.json", json!({"hooks": hooks(adapter)})),
    ];
    let mut files = vec![("wf/wf.sh".to_owned(), script)];
    files.extend(documents.map(|(path, document)| (path.to_owned(), format!("{document:#}\n"))));
    for (event, name) in seat::commands() {
        let skill = SKILL.replace("@NAME@", &name).replace("@ABOUT@", about(event));
        files.push((format!("wf/skills/{name}/SKILL.md"), skill));
        // This is how Codex is told that a skill is only the person's.
        let policy = "policy:\n  allow_implicit_invocation: false\n".to_owned();
        files.push((format!("wf/skills/{name}/agents/openai.yaml"), policy));
    }
    files
}

fn hooks(adapter: &dyn Adapter) -> Value {
    let hook = |event: &'static str| {
        // With `exec`, the script's parent is the host, by which wf knows who drives a workflow.
        let command = format!(r#"exec sh "${{CLAUDE_PLUGIN_ROOT}}/wf.sh" {event}"#);
        let timeout = if event == "UserPromptSubmit" { 28_800 } else { 600 };
        let mut hook = json!({"type": "command", "command": command, "timeout": timeout});
        if event == "PreToolUse" {
            hook["onFailure"] = "block".into();
        }
        (event, json!([{"hooks": [hook]}]))
    };
    Value::from_iter(
        ["SessionStart", "UserPromptSubmit", "PreToolUse", adapter.after_calls(), "Stop"].map(hook),
    )
}

fn about(command: HookEvent) -> &'static str {
    match command {
        HookEvent::Pr => "Open or update the pull request: [--draft] [--reply] [--watch]",
        HookEvent::Rebase => "Replay the branch on its base, and push it: [--squash] [--edit]",
        HookEvent::Said => "List what wf keeps of your messages, or remove one",
        HookEvent::Finding => "Waive one finding, or have one fixed",
        HookEvent::Keep => "Keep your changes to these files out of the work: PATH...",
        HookEvent::Include => "Put your changes to these files into the work: PATH...",
        HookEvent::Trust => "Accept the project's settings that load code or widen the guard",
        HookEvent::Leave => "Go back to the base branch, or remove the workflow's checkout",
        HookEvent::Pause => "Lift the guard and keep the workflow for later",
        HookEvent::Cancel => "End the workflow, keeping all work",
        HookEvent::Undo => "Go back to the start of the current TODO",
        _ => "Start a workflow: [--quick] [--here] TASK. With no task: status, or resume",
    }
}
