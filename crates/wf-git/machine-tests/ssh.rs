//! Pushing over SSH, to a real `sshd` on loopback with keys made for the occasion.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use wf_git::{Refusal, RefusalKind};
use wf_testing::{Skip, require};

use crate::fixture::{Fixture, Steps};

const SSHD: &str = "/usr/sbin/sshd";

struct Server {
    process: Child,
    port: u16,
}

impl Server {
    /// Returns once it listens; `None` if it ended instead, as when another program took the port.
    fn start(home: &Path) -> Option<Self> {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let folder = home.display();
        let settings = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n\
             AuthorizedKeysFile {folder}/locked.pub\nAuthenticationMethods publickey\n\
             PermitUserRC no\nDisableForwarding yes\n"
        );
        let file = home.join("sshd_config");
        fs::write(&file, settings).unwrap();
        let mut sshd = Command::new(SSHD);
        sshd.args(["-D", "-e", "-f"]).arg(file).stdin(Stdio::null()).stderr(Stdio::piped());
        let mut server = Self { process: sshd.spawn().unwrap(), port };
        let mut log = BufReader::new(server.process.stderr.take()?).lines().map_while(Result::ok);
        log.find(|line| line.contains("Server listening"))?;
        std::thread::spawn(move || log.count());
        Some(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn a_push_over_ssh() -> Result<(), Skip> {
    require(Path::new(SSHD).exists(), "the program sshd")?;
    let fixture = Fixture::new();
    let home = fixture.home.path();
    fixture.sh("cd ..; git init -q --bare hub; ssh-keygen -q -t ed25519 -N '' -f host
        ssh-keygen -q -t ed25519 -N 'open up' -f locked");
    let server = (0..3).find_map(|_| Server::start(home));
    require(server.is_some(), "an sshd that starts; as root, that takes the folder /run/sshd")?;
    let server = server.unwrap();
    let port = server.port;
    // With "ask", SSH wants to put its question to a terminal.
    fixture.sh(&format!(
        r#"git remote add origin "ssh://127.0.0.1:{port}$HOME/hub"
        git config core.sshCommand "ssh -F $HOME/ssh_config"
        printf '%s\n' "IdentityFile $HOME/locked" "UserKnownHostsFile $HOME/known" \
            'GlobalKnownHostsFile /dev/null' 'IdentitiesOnly yes' 'IdentityAgent none' \
            'StrictHostKeyChecking ask' >../ssh_config"#
    ));
    let remember = |key: &str| {
        fixture.sh(&format!(r#"echo "[127.0.0.1]:{port} $(cat ../{key}.pub)" >../known"#));
    };
    let expect = |fix: &str| {
        let words = fixture.repo().push_tip("origin", "trunk").unwrap_err().to_string();
        let refusal = Refusal::of_push(&words);
        assert!(
            refusal.kind == RefusalKind::Remote && refusal.fix.contains(fix),
            "{refusal:?} for {words}"
        );
    };

    expect("fingerprint");
    remember("locked");
    expect("ssh-keygen -R");
    remember("host");
    expect("ssh-add");

    fixture.script("../ask", "echo open up");
    let mut options = fixture.options();
    options.env.push(("SSH_ASKPASS".into(), home.join("ask").into()));
    fixture.repo_with(options).push_tip("origin", "trunk").unwrap();
    assert_eq!(fixture.sh("git -C ../hub rev-parse trunk"), fixture.sh("git rev-parse HEAD"));
    Ok(())
}
