//! A terminal in a throwaway repository, which keeps a transcript.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

pub const WF: &str = env!("CARGO_BIN_EXE_wf");

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

pub struct Terminal {
    sandbox: Child,
    pub dir: PathBuf,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    transcript: String,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Terminal {
    pub fn new() -> Self {
        let mut sandbox = Command::new("node")
            .arg(checkout().join("e2e/support/serve.mjs"))
            .env("WF_BIN", WF)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("these tests need Node");
        let mut line = String::new();
        BufReader::new(sandbox.stdout.take().unwrap()).read_line(&mut line).unwrap();
        let facts: Value = serde_json::from_str(&line).unwrap();
        let path = |key: &str| PathBuf::from(facts[key].as_str().unwrap());
        let env = serde_json::from_value(facts["env"].clone()).unwrap();
        Self { sandbox, dir: path("dir"), cwd: path("project"), env, transcript: String::new() }
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.cwd).env_clear().envs(&self.env).env("PWD", &self.cwd);
        command
    }

    pub fn run(&self, program: &str, args: &[&str], stdin: &str) -> Ran {
        let mut command = self.command(program);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        let code = output.status.code().unwrap_or(-1);
        Ran { code, stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Runs a line of shell without recording it; it has to succeed.
    #[track_caller]
    pub fn quietly(&self, line: &str) -> String {
        let ran = self.run("bash", &["-c", line], "");
        assert_eq!(ran.code, 0, "{line}\n{}{}", ran.stdout, ran.stderr);
        ran.stdout
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        let ran = self.run(WF, &[&["--json"], args].concat(), "");
        serde_json::from_str(&ran.stdout).unwrap_or_else(|e| panic!("{e}: {}", ran.stderr))
    }

    /// Types each line of `lines`, and records what comes back.
    pub fn type_in(&mut self, lines: &str) {
        for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let ran = self.run("bash", &["-c", &format!("exec 2>&1; {line}")], "");
            let status =
                if ran.code == 0 { String::new() } else { format!("[exit {}]\n", ran.code) };
            let gap = if ran.stdout.is_empty() && ran.code == 0 { "" } else { "\n" };
            self.transcript += &format!("$ {line}\n{}{status}{gap}", ran.stdout);
        }
    }

    #[track_caller]
    pub fn assert_transcript(&self, name: &str) {
        let transcript = self.transcript.replace(self.dir.to_str().unwrap(), "~");
        let filters = vec![
            (r"wf-\d{8}-\d{6}", "wf-ID"),
            (r"\d{4}-\d\d-\d\d", "DATE"),
            (r"\d\d:\d\d:\d\d", "HH:MM:SS"),
            (r"v1-[0-9a-f]{32}", "DIGEST"),
            (r"\b[0-9a-f]{40}\b", "TREE"),
            (r"\b[0-9a-f]{7}\b", "COMMIT"),
            (r"(\d+ min )?\d+ s\b", "TIME"),
            (r#"(Sandbox: |"sandbox":")[^"\n]*"#, "${1}LEVEL"),
        ];
        insta::with_settings!(
            {filters => filters, prepend_module_to_snapshot => false, omit_expression => true},
            { insta::assert_snapshot!(name, transcript) }
        );
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.cwd.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        drop(self.sandbox.stdin.take());
        let _ = self.sandbox.wait();
    }
}
