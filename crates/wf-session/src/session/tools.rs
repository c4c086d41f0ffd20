//! From the name and arguments of one of Pi's tools to the [`Call`] that the guard judges.
//!
//! Extensions and MCP servers bring shells and editors of their own, so a name is compared without
//! case or punctuation, and the names that other agents use are known too.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::Value;
use wf_guard::{Call, Clue, NamedFile};

/// Tools that change nothing by themselves. A codemode script can act only through further tool
/// calls, and each of those is decided on its own.
const READERS: &str = "read grep find ls codemode tool_search list_mcp_resources \
    list_mcp_resource_templates read_mcp_resource workflow_transition project_memory \
    module_conventions";

/// Editors that are not Pi's own, so that nothing is sure of what else they do.
const EDITORS: &str = "write edit multi_edit notebook_edit write_file write_to_file edit_file \
    create_file delete_file move_file replace replace_in_file search_replace str_replace \
    patch apply_patch apply_diff";
/// These editors can also show a file, which their `command` calls `view`.
const VIEWING_EDITORS: &str = "str_replace_editor str_replace_based_edit_tool text_editor";

const COMMAND_KEYS: [&str; 3] = ["command", "cmd", "script"];
const PATH_KEYS: [&str; 7] =
    ["path", "file_path", "filePath", "notebook_path", "target_file", "source", "destination"];
const PATCH_KEYS: [&str; 3] = ["patch", "input", "command"];
const PATCH_HEADINGS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// A tool call as Pi describes it.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolCall {
    /// The tool's name.
    pub tool: String,
    /// Its arguments.
    #[serde(default)]
    pub input: Value,
    /// The tool's MCP server marks it read-only.
    #[serde(default)]
    pub read_only_hint: bool,
}

impl ToolCall {
    /// What the call does.
    pub fn to_call(&self) -> Call {
        let tool = self.tool.clone();
        let command = self.input["command"].as_str().map(str::to_owned);
        let clue = if is_among("bash", &tool) {
            match command {
                Some(command) => return Call::Shell(command),
                None => Clue::Lacks("command"),
            }
        } else if is_among("write edit", &tool) {
            match self.files() {
                files if files.is_empty() => Clue::Lacks("path"),
                files => return Call::Write { tool, files },
            }
        } else if let Some(command) = command.filter(|_| is_among("powershell", &tool)) {
            Clue::RunsPowerShell(command)
        } else if self.read_only_hint || is_among(READERS, &tool) {
            return Call::Read;
        } else {
            self.clue()
        };
        Call::Other { tool, clue }
    }

    fn clue(&self) -> Clue {
        // An MCP tool is named as in `mcp__server__tool`.
        let name = self.tool.rsplit("__").next().unwrap_or_default();
        let commands =
            Vec::from_iter(COMMAND_KEYS.iter().filter_map(|key| shell_text(&self.input[key])));
        if is_among(EDITORS, name)
            || (is_among(VIEWING_EDITORS, name) && self.input["command"] != "view")
        {
            let patches = PATCH_KEYS.iter().filter_map(|key| self.input[key].as_str());
            let patched = patches.flat_map(str::lines).filter_map(|line| {
                PATCH_HEADINGS.iter().find_map(|heading| line.strip_prefix(heading))
            });
            Clue::Writes(self.files().into_iter().chain(patched.flat_map(named_files)).collect())
        } else if !commands.is_empty() && !is_among(VIEWING_EDITORS, name) {
            // Whatever a tool is called, it may be a shell.
            Clue::Runs(commands.join("\n"))
        } else {
            Clue::None
        }
    }

    /// Every file that an argument names, since the tool may go by any of them.
    fn files(&self) -> Vec<NamedFile> {
        PATH_KEYS.iter().filter_map(|key| self.input[key].as_str()).flat_map(named_files).collect()
    }
}

/// Whether `name` is in the list, whatever its case, `_` and `-`.
fn is_among(list: &str, name: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    list.split(' ').any(|known| letters(known).eq(letters(name)))
}

/// A command is text, or a list of words.
fn shell_text(command: &Value) -> Option<String> {
    match command {
        Value::String(text) => Some(text.clone()),
        Value::Array(words) => shlex::try_join(words.iter().filter_map(Value::as_str)).ok(),
        _ => None,
    }
}

/// Each file that Pi may open for a path or a file URL. Up to 1.10 it drops a leading `@` and turns
/// unusual spaces into plain ones. Later it tries the path as given, and then with plain spaces.
fn named_files(given: &str) -> Vec<NamedFile> {
    let plain = given.replace(is_unusual_space, " ");
    let mut readings = vec![given, &plain, plain.strip_prefix('@').unwrap_or(&plain)];
    readings.dedup();
    let file = |reading: &str| NamedFile {
        as_given: given.to_owned(),
        path: reading.strip_prefix("file://").map_or_else(|| reading.into(), from_file_url),
    };
    readings.into_iter().map(file).collect()
}

fn is_unusual_space(character: char) -> bool {
    matches!(character, '\u{A0}' | '\u{2000}'..='\u{200A}' | '\u{202F}' | '\u{205F}' | '\u{3000}')
}

fn from_file_url(host_and_path: &str) -> PathBuf {
    let without_host = host_and_path.trim_start_matches(|character| character != '/');
    let without_query = without_host.split(['?', '#']).next().unwrap_or_default();
    percent_decode_str(without_query).decode_utf8_lossy().into_owned().into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn call(tool: &str, input: Value) -> Call {
        ToolCall { tool: tool.into(), input, read_only_hint: false }.to_call()
    }

    fn clue(tool: &str, input: Value) -> Clue {
        match call(tool, input) {
            Call::Other { clue, .. } => clue,
            known => panic!("{tool} is taken for {known:?}"),
        }
    }

    fn files(paths: &[&str]) -> Vec<NamedFile> {
        paths.iter().map(|path| NamedFile { as_given: (*path).into(), path: path.into() }).collect()
    }

    #[test]
    fn pis_own_tools_are_known_in_any_case() {
        for tool in ["bash", "Bash", "BASH"] {
            assert_eq!(call(tool, json!({"command": "ls"})), Call::Shell("ls".into()));
            assert_eq!(clue(tool, json!({"cmd": "ls"})), Clue::Lacks("command"));
        }
        for tool in ["write", "Write", "edit", "EDIT"] {
            let both = Call::Write { tool: tool.into(), files: files(&["a", "b"]) };
            assert_eq!(call(tool, json!({"path": "a", "file_path": "b"})), both);
            assert_eq!(clue(tool, Value::Null), Clue::Lacks("path"));
        }
        for tool in ["read", "Read", "ls", "codemode", "workflow_transition", "module_conventions"]
        {
            assert_eq!(call(tool, json!({})), Call::Read, "{tool}");
        }
        assert_eq!(clue("PowerShell", json!({"command": "ls"})), Clue::RunsPowerShell("ls".into()));
    }

    #[test]
    fn other_shells_and_editors_give_a_clue() {
        for tool in ["shell", "Shell", "run-shell-command", "execCommand", "mcp__box__bash", "tmux"]
        {
            assert_eq!(clue(tool, json!({"cmd": "git push"})), Clue::Runs("git push".into()));
        }
        let words = json!({"command": ["sh", "-c", "git push"]});
        assert_eq!(clue("shell", words), Clue::Runs("sh -c 'git push'".into()));
        for tool in ["MultiEdit", "write_file", "mcp__files__edit_file", "str_replace_editor"] {
            assert_eq!(clue(tool, json!({"file_path": "a"})), Clue::Writes(files(&["a"])));
        }
        let patch = json!({"input": "*** Update File: a\n*** Move to: b\n+*** Add File: c"});
        assert_eq!(clue("apply_patch", patch), Clue::Writes(files(&["a", "b"])));
        assert_eq!(clue("str_replace_editor", json!({"command": "view", "path": "a"})), Clue::None);
        for tool in ["mcp__db__drop", "mcp__db__read", ""] {
            assert_eq!(clue(tool, json!({"table": "git push", "path": "a"})), Clue::None);
        }
    }

    #[test]
    fn a_server_can_mark_only_its_own_tools_read_only() {
        let hinted = |tool: &str| {
            let input = json!({"command": "ls"});
            ToolCall { tool: tool.into(), input, read_only_hint: true }.to_call()
        };
        assert_eq!(hinted("mcp__db__get"), Call::Read);
        assert_eq!(hinted("Bash"), Call::Shell("ls".into()));
    }

    #[test]
    fn a_path_is_read_in_each_way_that_a_pi_reads_it() {
        for (given, paths) in [
            ("@.pi/a", &["@.pi/a", ".pi/a"][..]),
            ("@a\u{A0}b", &["@a\u{A0}b", "@a b", "a b"]),
            ("file://host/shop/%2Epi/a?b", &["/shop/.pi/a"]),
        ] {
            let expected =
                paths.iter().map(|it| NamedFile { as_given: given.into(), path: it.into() });
            assert_eq!(named_files(given), Vec::from_iter(expected));
        }
    }
}
