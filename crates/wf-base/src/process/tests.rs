use super::*;

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

fn is_alive(printed_pid: &[u8]) -> bool {
    identity(String::from_utf8_lossy(printed_pid).trim().parse().unwrap()).is_some()
}

#[test]
fn large_input_and_output_do_not_deadlock() {
    let stdin = vec![b'x'; 3 << 20];
    let options = Options { stdin: &stdin, ..Options::default() };
    let output = run(&mut shell("cat; echo oops >&2; exit 3"), options).unwrap();
    assert_eq!(output.ending, Ending::Exited(3));
    assert!(output.stdout == stdin);
    assert_eq!(output.stderr, b"oops\n");
}

#[test]
fn output_can_be_streamed_or_trimmed() {
    let mut lines = Vec::new();
    let mut collect = |line: &[u8]| lines.push(line.to_vec());
    let options = Options { on_line: Some(&mut collect), ..Options::default() };
    run(&mut shell("printf 'a\\n\\nb'"), options).unwrap();
    assert_eq!(lines, [&b"a"[..], b"", b"b"]);
    let options = Options { keep_last: Some(2), ..Options::default() };
    assert_eq!(run(&mut shell("printf abcdef"), options).unwrap().stdout, b"ef");
}

#[test]
fn a_hang_times_out_and_a_background_job_is_not_waited_for() {
    let options = Options { timeout: Some(Duration::from_millis(50)), ..Options::default() };
    assert_eq!(run(&mut shell("sleep 600"), options).unwrap().ending, Ending::TimedOut);
    assert!(run(&mut shell("sleep 600 & echo started"), Options::default()).unwrap().success());
}

/// Prints its pid once it has a session of its own.
const DAEMON: &str =
    r#"perl -MPOSIX -e '$| = 1; setsid; print "$$\n"; close STDOUT; close STDERR; sleep 600'"#;

#[test]
fn cancelling_ends_descendants_that_left_the_group() {
    let cancel = Cancel::default();
    let mut daemon = Vec::new();
    let mut on_line = |line: &[u8]| {
        daemon = line.to_vec();
        cancel.cancel();
    };
    let options =
        Options { cancel: Some(&cancel), on_line: Some(&mut on_line), ..Options::default() };
    let output = run(&mut shell(&format!("{DAEMON} & wait")), options).unwrap();
    assert_eq!(output.ending, Ending::Cancelled);
    let dies = (0..400).any(|_| {
        sleep(TICK);
        !is_alive(&daemon)
    });
    assert!(dies);
}

#[test]
fn a_daemon_does_not_outlive_its_command() {
    let marks = tempfile::tempdir().unwrap();
    let mut starts = vec![DAEMON.to_owned()];
    if cfg!(target_os = "linux") {
        starts.push(format!("env -i PATH=\"$PATH\" {DAEMON}"));
    }
    for start in starts {
        let options = Options { marks_dir: Some(marks.path()), ..Options::default() };
        let output = run(&mut shell(&format!("echo $({start} &)")), options).unwrap();
        assert!(output.success() && !is_alive(&output.stdout), "{start}");
    }
}

#[test]
fn what_a_killed_supervisor_left_is_ended_by_the_next() {
    let marks = tempfile::tempdir().unwrap();
    let number = format!("123456789{}", std::process::id());
    std::fs::write(marks.path().join(&number), "").unwrap();
    let mut left = shell("echo $$; exec sleep 600");
    let mut left = left.env("WF_RUN", number).stdout(Stdio::piped()).spawn().unwrap();
    io::Read::read_exact(left.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    let options = Options { marks_dir: Some(marks.path()), ..Options::default() };
    run(&mut shell("true"), options).unwrap();
    assert!(left.wait().unwrap().signal().is_some());
}

#[test]
fn an_interrupt_waits_for_a_grandchild_that_is_tidying_up() {
    let cancel = Cancel::default();
    let mut lines = Vec::new();
    let mut on_line = |line: &[u8]| {
        lines.push(String::from_utf8_lossy(line).into_owned());
        cancel.cancel();
    };
    let options =
        Options { cancel: Some(&cancel), on_line: Some(&mut on_line), ..Options::default() };
    let script = r#"$| = 1; $SIG{INT} = "DEFAULT"; fork and sleep 600;
        $SIG{INT} = sub { sleep 2; print "put back\n"; exit }; print "set aside\n"; sleep 600"#;
    let mut command = Command::new("perl");
    run(command.args(["-e", script]), Options { interrupts_first: true, ..options }).unwrap();
    assert_eq!(lines, ["set aside", "put back"]);
}

#[test]
fn a_process_keeps_its_identity_until_it_ends() {
    // The second is the way that macOS takes.
    let ways: [fn(&Child) -> Option<String>; 2] =
        [|child| identity(child.id()), |child| table::start_time_from_ps(Pid::from_child(child))];
    for identity_of in ways {
        let mut child = Command::new("sleep").arg("600").spawn().unwrap();
        let while_alive = identity_of(&child);
        assert!(while_alive.as_ref().is_some_and(|start_time| !start_time.is_empty()));
        assert_eq!(identity_of(&child), while_alive);
        child.kill().unwrap();
        // It has not been waited for, so it is still listed, as a zombie.
        let ends = (0..400).any(|_| {
            sleep(TICK);
            identity_of(&child).is_none()
        });
        child.wait().unwrap();
        assert!(ends);
    }
}
