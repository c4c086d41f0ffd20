//! The commands that change the shell itself, or print what the text shows.

use super::{Input, Shell, unescape};
use crate::action::{ActionKind, UNKNOWN};
use crate::programs::{Args, in_list};

/// Variables that make a harmless program load or run other code.
const CODE_VARIABLES: &str = "PATH LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH DYLD_* BASH_ENV ENV PS4 \
    NODE_OPTIONS PYTHONPATH PYTHONSTARTUP PERL5OPT RUBYOPT RUSTC RUSTC_WRAPPER RUSTFMT LESSOPEN \
    TAR_OPTIONS RIPGREP_CONFIG_PATH GIT_EXTERNAL_DIFF GIT_SSH* GIT_ASKPASS GIT_EXEC_PATH \
    GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS GIT_TRACE*";
/// Variables whose value is a command that other programs run.
const PAGER_VARIABLES: &str = "PAGER GIT_PAGER MANPAGER GH_PAGER";

impl Shell {
    /// Sets a variable, and records it if that changes what later commands do.
    pub fn assign(&mut self, name: &str, value: &str) {
        if name == "WF_AGENT" && value != "1" {
            self.record(ActionKind::PersonOnly("removes WF_AGENT, which marks the agent's shell"));
        } else if in_list(CODE_VARIABLES, name) {
            self.record_opaque("changes which code programs load");
        } else if in_list(PAGER_VARIABLES, name) {
            self.follow_in_subshell(value);
        }
        self.scope.set(name, value);
    }

    /// Follows `words` if they call a builtin, and returns whether they do.
    pub(super) fn try_builtin(&mut self, words: &[String]) -> bool {
        let name = words[0].as_str();
        let rest = &words[1..];
        let args = Args::parse(rest, "");
        match name {
            "cd" | "pushd" => self.builtin_cd(args.operands.first().copied()),
            "popd" => self.return_to_earlier_folder(),
            "export" | "declare" | "typeset" | "local" | "readonly" => self.builtin_declare(&args),
            "unset" | "read" | "mapfile" | "readarray" | "getopts" => {
                for variable in &args.operands {
                    self.assign(variable, if name == "unset" { "" } else { UNKNOWN });
                }
            }
            // Only `set -- a b` matters here, since it sets the arguments.
            "set" if args.separator.is_some() => self.scope.set_arguments(&args.operands),
            "set" => {}
            "shift" => self.scope.arguments = None,
            "eval" => self.builtin_eval(rest),
            "trap" => match args.operands[..] {
                [handler, _signal, ..] if handler != "-" => self.follow_in_subshell(handler),
                _ => {}
            },
            "alias" => self.builtin_alias(&args),
            "command" | "builtin" | "exec" => self.builtin_command(rest),
            "echo" => self.builtin_echo(rest, &args),
            "printf" => self.builtin_printf(rest),
            "pwd" => self.output = self.scope.get("PWD"),
            // `cat` is a program, but `$(cat <<E …)` is a common way to spell out text.
            "cat" if rest.is_empty() => {
                if let Input::Text(text) = &self.input {
                    self.output = Some(text.clone());
                }
            }
            _ => return false,
        }
        true
    }

    fn builtin_cd(&mut self, folder: Option<&str>) {
        let previous = self.scope.cwd.clone();
        match folder {
            Some("-") => self.return_to_earlier_folder(),
            Some(folder) => self.enter(folder),
            None => self.enter(&self.scope.get_or_unknown("HOME")),
        }
        self.scope.earlier_folders.push(previous);
    }

    fn return_to_earlier_folder(&mut self) {
        self.scope.cwd = self.scope.earlier_folders.pop().unwrap_or_else(|| UNKNOWN.into());
    }

    fn builtin_declare(&mut self, args: &Args<'_>) {
        // `declare -n` makes a reference to another variable, and `export -n` stops exporting one.
        let hides_value = args.has("-n");
        for operand in &args.operands {
            match operand.split_once('=') {
                Some((name, _)) if hides_value => self.assign(name, UNKNOWN),
                Some((name, value)) => self.assign(name, value),
                None if hides_value => self.assign(operand, UNKNOWN),
                None => {}
            }
        }
    }

    fn builtin_eval(&mut self, words: &[String]) {
        let script = words.join(" ");
        if script.contains(UNKNOWN) {
            self.record_opaque("runs text that is only known at run time");
        }
        self.follow_script(&script);
    }

    fn builtin_alias(&mut self, args: &Args<'_>) {
        for operand in &args.operands {
            if let Some((_name, script)) = operand.split_once('=') {
                self.record_opaque("defines an alias");
                self.follow_in_subshell(script);
            }
        }
    }

    fn builtin_command(&mut self, words: &[String]) {
        let args = Args::parse_leading(words, "-a");
        let only_looks_up = args.has("-v -V");
        if !only_looks_up {
            self.follow_call(args.words_from_operand(0));
        }
    }

    fn builtin_echo(&mut self, words: &[String], args: &Args<'_>) {
        let flag_count = words.iter().take_while(|word| in_list("-n -e -ne -en", word)).count();
        let mut text = words[flag_count..].join(" ");
        if args.has("-e") {
            text = unescape(&text);
        }
        // The shell may have replaced a `*` with the names of files.
        self.output = if text.contains('*') { None } else { Some(text) };
    }

    fn builtin_printf(&mut self, words: &[String]) {
        match words {
            [flag, variable, ..] if flag == "-v" => self.assign(variable, UNKNOWN),
            [format] => self.output = Some(unescape(format)),
            [format, lines @ ..] if format == "%s" || format == r"%s\n" => {
                self.output = Some(lines.join("\n"));
            }
            _ => {}
        }
    }
}
