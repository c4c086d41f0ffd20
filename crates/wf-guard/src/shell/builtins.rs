//! Functions, and the commands that change the shell itself or print what the text shows.

use std::rc::Rc;

use super::{Input, Shell, words};
use crate::act::{Deed, HOLE};
use crate::programs::{Args, lists};

/// Variables that make a harmless program load or run other code.
const CODE_VARIABLES: &str = "PATH LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH DYLD_* BASH_ENV ENV PS4 \
    NODE_OPTIONS PYTHONPATH PYTHONSTARTUP PERL5OPT RUBYOPT RUSTC RUSTC_WRAPPER RUSTFMT LESSOPEN \
    TAR_OPTIONS RIPGREP_CONFIG_PATH GIT_EXTERNAL_DIFF GIT_SSH* GIT_ASKPASS GIT_EXEC_PATH \
    GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS GIT_TRACE*";
const VIEWER_VARIABLES: &str = "PAGER GIT_PAGER MANPAGER GH_PAGER";

impl Shell {
    /// Sets a variable, noting those that change what later commands do.
    pub fn assign(&mut self, name: &str, value: &str) {
        if name == "WF_AGENT" && value != "1" {
            self.record(Deed::Usurp("removes WF_AGENT, which marks the agent's shell"));
        } else if lists(CODE_VARIABLES, name) {
            self.opaque("changes which code programs load");
        } else if lists(VIEWER_VARIABLES, name) {
            self.subshell(|shell| shell.script(value));
        }
        self.scope.set(name, value);
    }

    /// Like [`call`](Self::call), where the shell looks for a function first.
    pub(super) fn call_function_or_command(&mut self, words: &[String]) {
        let Some(body) = words.first().and_then(|name| self.scope.functions.get(name)).cloned()
        else {
            return self.call(words);
        };
        // Hiding the function from its own body ends recursion.
        Rc::make_mut(&mut self.scope.functions).remove(&words[0]);
        let outer = self.scope.arguments.replace(words[1..].to_vec());
        self.compound(&body.0, &body.1);
        self.scope.arguments = outer;
        Rc::make_mut(&mut self.scope.functions).insert(words[0].clone(), body);
    }

    /// Follows `words` if they call a builtin.
    pub(super) fn builtin(&mut self, words: &[String]) -> bool {
        let (name, rest) = (words[0].as_str(), &words[1..]);
        let args = Args::parse(rest, "");
        match name {
            "cd" | "pushd" | "popd" => self.change_directory(name, args.operands.first().copied()),
            "export" | "declare" | "typeset" | "local" | "readonly" => {
                for operand in &args.operands {
                    match operand.split_once('=') {
                        Some((name, _)) if args.has("-n") => self.assign(name, HOLE),
                        Some((name, value)) => self.assign(name, value),
                        None if args.has("-n") => self.assign(operand, HOLE),
                        None => {}
                    }
                }
            }
            "unset" => args.operands.iter().for_each(|name| self.assign(name, "")),
            "read" | "mapfile" | "readarray" | "getopts" => {
                args.operands.iter().for_each(|name| self.assign(name, HOLE));
            }
            "set" if args.separator.is_some() => {
                self.scope.arguments = Some(args.operands.iter().map(|&it| it.into()).collect());
            }
            "shift" => self.scope.arguments = None,
            "eval" => {
                let script = rest.join(" ");
                if script.contains(HOLE) {
                    self.opaque("runs text that is only known at run time");
                }
                self.script(&script);
            }
            "trap" if args.operands.len() > 1 && args.operands[0] != "-" => {
                self.subshell(|shell| shell.script(args.operands[0]));
            }
            "alias" => {
                for (_, text) in args.operands.iter().filter_map(|it| it.split_once('=')) {
                    self.opaque("defines an alias");
                    self.subshell(|shell| shell.script(text));
                }
            }
            "command" | "builtin" | "exec" => {
                let args = Args::parse_leading(rest, "-a");
                if !args.has("-v -V") {
                    self.call(args.tail(0));
                }
            }
            "echo" => {
                let text = rest.iter().skip_while(|word| lists("-n -e -ne -en", word));
                let text = text.cloned().collect::<Vec<_>>().join(" ");
                let text = if args.has("-e") { words::unescape(&text) } else { text };
                self.output = Some(text).filter(|text| !text.contains('*'));
            }
            "printf" => match rest {
                [flag, name, ..] if flag == "-v" => self.assign(name, HOLE),
                [format] => self.output = Some(words::unescape(format)),
                [format, lines @ ..] if lists(r"%s %s\n", format) => {
                    self.output = Some(lines.join("\n"));
                }
                _ => {}
            },
            "pwd" => self.output = self.scope.get("PWD"),
            "cat" if rest.is_empty() => {
                if let Input::Text(text) = &self.input {
                    self.output = Some(text.clone());
                }
            }
            "set" | "trap" => {}
            _ => return false,
        }
        true
    }

    fn change_directory(&mut self, command: &str, folder: Option<&str>) {
        let left = self.scope.cwd.clone();
        match (command, folder) {
            ("popd", _) | (_, Some("-")) => {
                self.scope.cwd = self.scope.earlier.pop().unwrap_or_else(|| HOLE.into());
            }
            (_, Some(folder)) => self.enter(folder),
            (_, None) => self.enter(self.scope.get("HOME").as_deref().unwrap_or(HOLE)),
        }
        if command != "popd" {
            self.scope.earlier.push(left);
        }
    }
}
