//! What a command that is offline can reach, of servers that these tests start.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;

use wf_sandbox::Level;
use wf_testing::{Skip, Test, require_program};

use crate::sandbox::Sandbox;

pub fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for level in [Level::BindAndLandlock, Level::Bind, Level::Landlock, Level::Seatbelt] {
        let name = format!("{level:?}::offline_the_machines_servers_are_out_of_reach");
        tests.push(Test::new(name, move || the_machines_servers_are_out_of_reach(level)));
    }
    for level in [Level::BindAndLandlock, Level::Bind] {
        let name = format!("{level:?}::offline_a_command_reaches_its_own_servers");
        tests.push(Test::new(name, move || a_command_reaches_its_own_servers(level)));
    }
    tests
}

fn python(script: &str) -> String {
    format!("python3 -c 'from socket import *\n{script}'")
}

fn the_machines_servers_are_out_of_reach(level: Level) -> Result<(), Skip> {
    require_program("python3")?;
    let mut sandbox = Sandbox::at(level)?.discarding_writes();
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("a daemon");
    let _unix = UnixListener::bind(folder.path().join("new")).unwrap();
    fs::rename(folder.path().join("new"), &socket).unwrap();

    let port = tcp.local_addr().unwrap().port();
    let connections = [
        python(&format!(r#"create_connection(("127.0.0.1", {port}))"#)),
        python(&format!("socket(AF_UNIX).connect({socket:?})")),
    ];
    let port = udp.local_addr().unwrap().port();
    for offline in [true, false] {
        sandbox.offline = offline;
        for command in &connections {
            let ran = sandbox.run(command);
            let outcome = (ran.status != 0, ran.missed_the_network);
            assert_eq!(outcome, (offline, offline), "{command}: {}", ran.stderr);
        }
        let send =
            format!(r#"socket(type=SOCK_DGRAM).sendto(b"{offline}", ("127.0.0.1", {port}))"#);
        sandbox.run(&python(&send));
    }
    let mut first = [0; 5];
    udp.recv(&mut first).unwrap();
    assert_eq!(&first, b"false");
    Ok(())
}

fn a_command_reaches_its_own_servers(level: Level) -> Result<(), Skip> {
    require_program("python3")?;
    let mut sandbox = Sandbox::at(level)?.discarding_writes();
    sandbox.offline = true;
    let script = r#"import tempfile
tcp = create_server(("127.0.0.1", 0))
create_connection(("localhost", tcp.getsockname()[1]))
with tempfile.TemporaryDirectory() as folder:
    unix = create_server(folder + "/s", family=AF_UNIX)
    socket(AF_UNIX).connect(folder + "/s")"#;
    sandbox.succeeds_in(&sandbox.place.root, &python(script));
    assert!(!sandbox.run("sh missing").missed_the_network);
    Ok(())
}
