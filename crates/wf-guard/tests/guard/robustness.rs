//! No text makes the classifier panic or hang, and text past a limit is refused.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use wf_guard::{Effect, Ruling, classify};
use wf_state::Stage;

use crate::corpus::{contexts, corpus};
use crate::policy::{bash, with_policy};

/// What a panic or a hang on the parser's thread turns into.
const GAVE_UP: &str = "could not be analysed";
const PIECES: &str = "$( ) ( (( )) $(( ${ } { ` ' \" \\ $' < > >& << <<- <<< <( E \n \n ; ;; & && | [[ ]] \
    [ ] # = , .. * ~ - -- -c -i 99999999999999999999 é 🔴 $x $1 $@ x= if then fi for in do done case \
    esac f() f sed awk s/ / find -exec xargs bash eval git tar env sqlite3 cd";

fn piece() -> impl Strategy<Value = String> {
    let pieces = select(PIECES.split(' ').collect::<Vec<_>>());
    let gaps = select(vec!["", " "]);
    (pieces, gaps).prop_map(|(piece, gap)| format!("{piece}{gap}"))
}

/// Whether the analysis of `text` came to its end. After a panic or a hang, that failure is the
/// only action listed, so no stricter one can hide it.
fn is_analysed(text: &str) -> bool {
    classify(text, &contexts()[0]).why != GAVE_UP
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    })]

    #[test]
    fn any_jumble_of_syntax_is_analysed(pieces in prop::collection::vec(piece(), 0..30)) {
        prop_assert!(is_analysed(&pieces.concat()), "{:?}", pieces.concat());
    }

    #[test]
    fn any_damaged_command_is_analysed(
        (command, _) in select(corpus()),
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, piece()), 1..4),
    ) {
        let mut text: Vec<char> = command.chars().collect();
        for (at, removed, piece) in edits {
            let at = at.index(text.len());
            text.splice(at..(at + removed).min(text.len()), piece.chars());
        }
        let text = String::from_iter(text);
        prop_assert!(is_analysed(&text), "{text:?}");
    }

    #[test]
    fn a_write_shows_through_any_wrapping(layers in prop::collection::vec(0..11_usize, 0..4)) {
        let mut command = "touch x".to_owned();
        for layer in layers {
            let inner = command;
            let quoted = format!("'{}'", inner.replace('\'', r"'\''"));
            command = match layer {
                0 => format!("( {inner} )"),
                1 => format!("echo \"$( {inner} )\""),
                2 => format!("timeout 5 bash -c {quoted}"),
                3 => format!("eval {quoted}"),
                4 => format!("if true; then {inner}; fi"),
                5 => format!("ls | {{ {inner}; }} 2>&1"),
                6 => format!("cat <( {inner} )"),
                7 => format!("find . -exec sh -c {quoted} ';'"),
                8 => format!("ls && {inner}"),
                9 => format!("cat <<E; eval {quoted}\nE\nls"),
                _ => format!("cat <<E; echo $(eval {quoted})\nE\nls"),
            };
        }
        prop_assert_eq!(classify(&command, &contexts()[0]).effect, Effect::Write, "{}", command);
    }
}

#[test]
fn text_past_a_limit_is_refused_by_that_limit() {
    let nest = |open: &str, close: &str, n| format!("{}ls{}", open.repeat(n), close.repeat(n));
    let mut texts = vec![format!("echo {}", "a".repeat(128 << 10)), "ls\0".into()];
    for depth in [30, 2000] {
        texts.extend([
            nest("( ", " )", depth),
            nest("(", "", depth),
            nest("echo $(", ")", depth),
            nest("echo ${a:-", "}", depth),
            nest("{ ", "; }", depth),
            nest("case a in a) ", ";; esac", depth),
            nest("if ls; then ", "; fi", depth),
            nest("env ", "", depth * 2),
        ]);
    }
    texts.push("ls;".repeat(30_000));
    with_policy(Stage::Implement, |policy, _| {
        for text in texts {
            let decided = bash(&policy, &text);
            assert_eq!(decided.decision, Ruling::Block, "{text:.60}");
            assert!(!decided.reason.contains(GAVE_UP), "{text:.60}");
        }
    });
}

#[test]
fn text_that_the_parser_fails_on_by_itself_is_analysed() {
    for pattern in ["cat <<'' ", "echo N>/dev/null", "echo ~N ~-N", "a=~N", "echo {1..N} ${N}"] {
        let command = pattern.replace('N', &"9".repeat(30));
        assert_ne!(classify(&command, &contexts()[0]).why, GAVE_UP, "{command}");
    }
}

#[test]
fn long_data_is_not_mistaken_for_nesting() {
    let code = "f(g(h({[(((((((((((1)))))))))))]}))) if case { ${a} $(b)\n".repeat(1000);
    let command = format!("cat > /tmp/x <<'E'\n{code}E\necho '((((((((((((((((x'");
    assert_eq!(classify(&command, &contexts()[0]).effect, Effect::Read);
}

#[test]
fn the_deepest_flat_commands_fit_an_ordinary_stack() {
    let context = wf_guard::Context {
        cwd: "/shop".into(),
        project: "/shop".into(),
        home: None,
        temp_dir: "/tmp".into(),
    };
    for wrapper in ["env ", "xargs ", "e''val ", "! ", "i''f ", "find -exec ", "command "] {
        let command = format!("{}touch x", wrapper.repeat(190 / wrapper.len()));
        assert_ne!(classify(&command, &context).effect, Effect::Read, "{command}");
    }
}
