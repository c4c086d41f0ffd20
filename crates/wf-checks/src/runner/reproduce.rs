//! Running a reviewer's script, and telling a fault that it finds from one of its own.

use wf_base::process::Ending;
use wf_state::{ScriptOutcome, ScriptRun};

use super::run::bash;
use super::{Place, Runner};
use crate::{Error, output};

/// The agent and each later reviewer are sent this much.
const KEPT_CHARS: usize = 1500;

impl Runner<'_> {
    /// Runs `script` in a plain bash, as the reviewer would have.
    pub fn reproduce(&self, script: &str, place: &dyn Place) -> Result<ScriptRun, Error> {
        let mut shell = bash();
        shell.arg("-c");
        let (finished, printed) = self.start(shell, script, place, &|_| {})?;
        let printed = (self.screen)(printed);
        let (outcome, remark) = match finished.ending {
            Ending::Cancelled => return Err(Error::Cancelled),
            Ending::Exited(0) => (ScriptOutcome::Passes, String::new()),
            Ending::TimedOut => {
                let seconds = self.timeout.as_secs();
                (ScriptOutcome::TimesOut, format!("[stopped after {seconds} s]"))
            }
            Ending::Signalled(signal) => {
                (ScriptOutcome::Fails, format!("[ended by signal {signal}]"))
            }
            Ending::Exited(status) => {
                let is_broken = matches!(status, 126 | 127) || never_reached_the_work(&printed);
                let outcome =
                    if is_broken { ScriptOutcome::CannotRun } else { ScriptOutcome::Fails };
                (outcome, format!("[exit status {status}]"))
            }
        };
        let mut shown = output::useful(&printed);
        if shown.chars().count() > KEPT_CHARS {
            let tail = &shown[shown.floor_char_boundary(shown.len() - KEPT_CHARS / 2)..];
            shown = format!("{}\n{tail}", wf_base::text::shorten(&shown, KEPT_CHARS / 2));
        }
        Ok(ScriptRun { outcome, output: format!("{shown}\n{remark}").trim().to_owned() })
    }
}

/// Whether the script stopped at something that it lacks, or that does not load or build.
fn never_reached_the_work(printed: &str) -> bool {
    let signs = pattern!(
        r"(?mx)
        ^ (/\S+/)? ((ba)?sh | python[0-9.]* | cat | cp | mv | rm | ls | ln | mkdir | touch | chmod | grep
            | sed | awk | diff | head | tail | env | timeout | stat): \ .* ( command\ not\ found
            | syntax\ error | unexpected\ EOF | No\ such\ file | File\ exists | Permission\ denied )
        | (?i: read-only\ file\ system ) | :\ No\ module\ named | AttributeError:\ module\ 
        | ^ (E\ +)? (ModuleNotFound|Import|Indentation|Syntax|Name|Reference)Error:
        | is\ not\ a\ (function|constructor) \n \ + at\ \S* \[(eval|stdin)
        | Cannot\ find\ (module|package) | ERR_UNKNOWN_FILE_EXTENSION
        | ERROR:\ (file\ or\ directory\ )?not\ found | no\ tests\ ran | Missing\ script:
        | No\ test\ files\ found | \[(build|setup)\ failed\] | ^\#\ command-line-arguments | ^go:\ .*not
        | \.go:\d+:\d+:\ | could\ not\ compile | ^error\[E\d+\] | ^error:\ (no\ |failed\ to\ |could\ not\ )
        | Network\ is\ unreachable | ENETUNREACH | EAI_AGAIN | not\ resolve\ host | name\ resolution"
    );
    // JavaScript calls bad JSON a syntax error too.
    signs.is_match(&pattern!(r"SyntaxError: .*JSON").replace_all(printed, ""))
}

#[cfg(test)]
mod tests {
    use super::never_reached_the_work;

    #[test]
    fn an_error_of_the_works_own_is_not_taken_for_a_broken_script() {
        for printed in [
            "/bin/bash: line 1: cd: /tmp/gone: No such file or directory",
            "python3: can't open file '/tmp/t.py': [Errno 2] No such file or directory",
            "E   ModuleNotFoundError: No module named 'shop'",
            "  File \"<stdin>\", line 2\nSyntaxError: invalid syntax",
            "SyntaxError: '(' was never closed",
            "NameError: name 'sys' is not defined",
            "TypeError: totl is not a function\n    at [eval]:1:30",
            "OSError: [Errno 30] Read-only file system: '/x'",
            "Error: Cannot find module './cart'",
            "./x_test.go:9:2: undefined: Total\nFAIL\tshop [build failed]",
            "error[E0425]: cannot find function `total`",
            "curl: (6) Could not resolve host: example.com",
        ] {
            assert!(never_reached_the_work(printed), "{printed}");
        }
        for printed in [
            "AssertionError: 3 != 4",
            "got: open cart.json: No such file or directory",
            "TypeError: next is not a function\n    at total (/shop/cart.js:3:9)",
            "FileNotFoundError: [Errno 2] No such file or directory: 'cart.json'",
            "SyntaxError: Unexpected token 'a', \"abc\" is not valid JSON",
            "TypeError: Cannot read properties of undefined",
            "    x_test.go:9: got 3, want 4\nFAIL\tshop\t0.01s",
            "panic: runtime error: index out of range\n\t/shop/cart.go:12 +0x1d",
            "thread 'total' panicked at tests/x.rs:4:5:\nerror: test failed, to rerun pass `--test x`",
        ] {
            assert!(!never_reached_the_work(printed), "{printed}");
        }
    }
}
