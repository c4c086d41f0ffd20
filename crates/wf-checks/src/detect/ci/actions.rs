//! What the common actions do, as shell text.

use serde_json::Value;

use super::expression::text_of;

/// The commands that an action comes to, if it is a check or only starts the commands it is given.
pub(super) fn script(action: &str, with: &Value) -> Option<String> {
    let input = |key: &str, default: &str| {
        with.get(key).map_or(default.to_owned(), text_of).trim().replace('\n', " ")
    };
    let args = input("args", "");
    Some(match action {
        // With this option CI puts up with the faults that are already there.
        "golangci/golangci-lint-action" if input("only-new-issues", "") == "true" => {
            format!("golangci-lint run --new-from-rev=HEAD {args}")
        }
        "golangci/golangci-lint-action" if input("install-only", "") != "true" => {
            format!("golangci-lint run {args}")
        }
        "dominikh/staticcheck-action" => match input("checks", "").as_str() {
            "" => "staticcheck ./...".to_owned(),
            checks => format!("staticcheck -checks {checks} ./..."),
        },
        "astral-sh/ruff-action" | "chartboost/ruff-action" => {
            format!("ruff {} {}", input("args", "check"), input("src", "."))
        }
        "psf/black" => {
            format!("black {} {}", input("options", "--check --diff"), input("src", "."))
        }
        "isort/isort-action" => {
            let options = input("configuration", "--check-only --diff");
            format!("isort {options} {}", input("sort-paths", "."))
        }
        "py-actions/flake8" => format!("flake8 {args} {}", input("path", ".")),
        "jakebailey/pyright-action" => format!("pyright {}", input("extra-args", "")),
        "pre-commit/action" | "j178/prek-action" | "tox-dev/action-pre-commit-uv" => {
            format!("pre-commit run {}", input("extra_args", &input("extra-args", "")))
        }
        "actions-rs/cargo" | "clechasseur/rs-cargo" if input("use-cross", "") != "true" => {
            let toolchain = with.get("toolchain").map(|it| format!("+{} ", text_of(it)));
            format!("cargo {}{} {args}", toolchain.unwrap_or_default(), input("command", ""))
        }
        "actions-rs/clippy-check" | "clechasseur/rs-clippy-check" | "auguwu/clippy-action" => {
            format!("cargo clippy {args}")
        }
        "giraffate/clippy-action" => format!("cargo clippy {}", input("clippy_flags", "")),
        "actions-rust-lang/rustfmt" => "cargo fmt --all --check".to_owned(),
        "crate-ci/typos" => {
            let settings = with.get("config").map(|it| format!("--config {} ", text_of(it)));
            format!("typos {}{}", settings.unwrap_or_default(), input("files", ""))
        }
        "codespell-project/actions-codespell" => {
            let options =
                [("skip", "-S"), ("ignore_words_list", "-L"), ("ignore_words_file", "-I")];
            let options = options.iter().filter(|(key, _)| !input(key, "").is_empty());
            let options = options.map(|(key, option)| format!("{option} '{}' ", input(key, "")));
            format!("codespell {}{}", String::from_iter(options), input("path", ""))
        }
        // Otherwise it only uploads what it finds.
        "zizmorcore/zizmor-action" if input("advanced-security", "") == "false" => {
            format!(
                "zizmor --offline --persona={} {}",
                input("persona", "regular"),
                input("inputs", ".")
            )
        }
        "johnnymorganz/stylua-action" => format!("stylua {args}"),
        "lunarmodules/luacheck" => format!("luacheck {}", input("args", ".")),
        _ if pattern!("(raven-actions|rhysd)/actionlint").is_match(action) => {
            "actionlint".to_owned()
        }
        "ludeeus/action-shellcheck" if !with.to_string().contains("ignore") => {
            let (severity, folder) = (input("severity", "style"), input("scandir", "."));
            format!(
                "shellcheck -S {severity} $(find {folder} -name '*.sh' ! -path '*/.*' ! -path '*/node_modules/*')"
            )
        }
        "davidanson/markdownlint-cli2-action" if with["config"].is_null() => {
            let globs = input("globs", "*.{md,markdown}");
            format!("markdownlint-cli2 '{}'", Vec::from_iter(globs.split_whitespace()).join("' '"))
        }
        "gradle/gradle-build-action" => format!("./gradlew {}", text_of(with.get("arguments")?)),
        "nick-fields/retry" | "nick-invision/retry" | "wandalen/wretry.action" => {
            text_of(&with["command"])
        }
        "coactions/setup-xvfb" | "gabrielbb/xvfb-action" => text_of(&with["run"]),
        _ => return None,
    })
}

/// The least that another repository's workflow does for a Rust project, if it is named for a tool.
pub(super) fn script_of_workflow(called: &str) -> Option<&'static str> {
    match &pattern!(r"/(\w+)\.ya?ml@").captures(called)?[1] {
        "fmt" | "rustfmt" => Some("cargo fmt --check"),
        "clippy" => Some("cargo clippy"),
        _ => None,
    }
}

pub(super) fn starts_service(action: &str) -> bool {
    pattern!(r"postgres|mysql|mariadb|mongo|redis|elasticsearch|rabbitmq|couchdb|kafka|localstack|compose-action|kind-action|minikube")
        .is_match(action)
}

/// Whether the job goes on with an unusual toolchain, or with what another job has built.
pub(super) fn makes_variant(action: &str) -> bool {
    pattern!("graalvm|nsolid|emsdk|android|cross|qemu|download-artifact").is_match(action)
}

/// The Rust toolchain that the action makes the default.
pub(super) fn rust_toolchain(action: &str, version: &str, with: &Value) -> Option<String> {
    if !pattern!(r"rust-toolchain$|^actions-rs/toolchain$|/setup-rust").is_match(action) {
        return None;
    }
    let named = ["toolchain", "rust-version", "channel"].iter().find_map(|key| with.get(key));
    let is_toolchain = pattern!(r"^(nightly|beta|miri|1\.\d+)").is_match(version);
    let by_version = if action.starts_with("dtolnay/") && is_toolchain { version } else { "" };
    Some(named.map_or(by_version.to_owned(), text_of))
}
