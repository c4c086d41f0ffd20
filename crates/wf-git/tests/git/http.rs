//! Pushing over HTTP, to `git http-backend` behind a small server on loopback.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};

use wf_git::{Refusal, RefusalKind};

use crate::fixture::{self, Fixture, Steps};

/// In Base64, the logins whose name and password are both "writer" and both "reader".
const WRITER: &str = "d3JpdGVyOndyaXRlcg==";
const READER: &str = "cmVhZGVyOnJlYWRlcg==";

fn answer(mut client: &TcpStream, home: &Path) -> std::io::Result<()> {
    let mut request = BufReader::new(client);
    let lines = request.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let fields = head.iter().filter_map(|line| line.split_once(": "));
    let headers: BTreeMap<_, _> = fields.map(|(key, value)| (key.to_lowercase(), value)).collect();
    let header = |name: &str| headers.get(name).copied().unwrap_or_default();
    let mut body = vec![0; header("content-length").parse().unwrap_or(0)];
    request.read_exact(&mut body)?;

    let status = match header("authorization").strip_prefix("Basic ") {
        Some(WRITER) => "200 OK",
        Some(READER) => "403 Forbidden",
        _ => "401 Unauthorized\r\nWWW-Authenticate: Basic realm=\"test\"",
    };
    write!(client, "HTTP/1.1 {status}\r\nConnection: close\r\n")?;
    if status != "200 OK" {
        return client.write_all(b"\r\n");
    }
    let words: Vec<_> = head[0].split(' ').collect();
    let (path, query) = words[1].split_once('?').unwrap_or((words[1], ""));
    let mut backend = Command::new("git")
        .arg("http-backend")
        .envs(fixture::options(home).env)
        .env("GIT_PROJECT_ROOT", home)
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("REMOTE_USER", "writer")
        .env("REQUEST_METHOD", words[0])
        .env("PATH_INFO", path)
        .env("QUERY_STRING", query)
        .env("CONTENT_TYPE", header("content-type"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    backend.stdin.take().unwrap().write_all(&body)?;
    client.write_all(&backend.wait_with_output()?.stdout)
}

#[test]
fn a_push_logs_in_through_the_askpass_program() {
    let fixture = Fixture::new();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    fixture.sh(&format!("git init -q --bare ../hub; git remote add origin http://{address}/hub"));
    let home = fixture.home.path().to_owned();
    std::thread::spawn(move || {
        for client in server.incoming().flatten() {
            let _ = answer(&client, &home);
        }
    });
    let push = |variable: &str, login: &str| {
        fixture.script("../ask", &format!("echo {login}"));
        let mut options = fixture.options();
        options.env.push(("no_proxy".into(), "*".into()));
        options.env.push((variable.into(), fixture.home.path().join("ask").into()));
        fixture.repo_with(options).push_tip("origin", "trunk")
    };

    for (variable, login, fix) in [
        ("UNRELATED", "writer", "credential helper"),
        ("GIT_ASKPASS", "stranger", "credential helper"),
        ("GIT_ASKPASS", "reader", "fork"),
    ] {
        let words = push(variable, login).unwrap_err().to_string();
        let refusal = Refusal::of_push(&words);
        assert!(refusal.kind == RefusalKind::Remote && refusal.fix.contains(fix), "{words}");
    }
    push("GIT_ASKPASS", "writer").unwrap();
    assert_eq!(fixture.sh("git -C ../hub rev-parse trunk"), fixture.sh("git rev-parse HEAD"));
}
