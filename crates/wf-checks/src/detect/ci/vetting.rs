//! Decides whether a command is a check. Checks run outside the guard, so every program that one
//! would start has to be accounted for.

use wf_base::path;

use super::machine;
use crate::coverage::is_runner;
use crate::detect::Purpose;
use crate::script::{Step, Trace};
use crate::tree::Folder;

/// What a program is there for. A command has the highest role among its programs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Plumbing,
    /// A program of the project or of a package that it depends on, which its task's name explains.
    Own,
    Build,
    Lint,
    Test,
}

/// `label` is what the workflow calls the job and the step.
pub(super) fn purpose(
    command: &str,
    label: &str,
    trace: &Trace<'_>,
    folder: &Folder<'_>,
) -> Option<Purpose> {
    let may_fail = pattern!(r"\|\| *(true|:|echo[^;}\n]*|exit 0) *$|--exit-zero|& *$");
    // An archive is made by an earlier step.
    let is_of_other_things = pattern!(r"\.(tgz|whl|tar\.gz)\b| --help\b").is_match(command);
    if is_of_other_things
        || trace.has_gaps
        || !trace.is_harmless()
        || may_fail.is_match(command)
        || has_unknown(command)
    {
        return None;
    }
    let roles: Vec<_> = trace.steps.iter().map(role).collect::<Option<_>>()?;
    let first = Trace::first_step(command, folder)?;
    let is_task =
        trace.steps.first().is_none_or(|step| *step != first) || own_file(&first).is_some();
    let name = if is_task {
        format!("{} {}", first.program(), first.arguments.join(" "))
    } else {
        String::new()
    };
    let named = role_by_name(if is_task { &name } else { label });
    let has_own = roles.contains(&Role::Own);
    // A check is known by its exit status, but an unknown part of a build may write anywhere.
    let is_explained = match named {
        Some(Role::Build) => {
            is_task
                && trace
                    .steps
                    .iter()
                    .all(|it| role(it) != Some(Role::Own) || own_file(it).is_some())
        }
        other => other.is_some(),
    };
    if is_named_as_special(&name) || (has_own && !is_explained) {
        return None;
    }
    let named = named.filter(|_| is_task || has_own);
    let highest = roles.into_iter().max()?;

    match (highest, named) {
        (Role::Test, _) => Some(Purpose::DistinctTest),
        (_, Some(Role::Test)) if has_own => Some(Purpose::DistinctTest),
        (Role::Plumbing, _) => {
            let searches = trace.steps.iter().any(|step| step.program() == "grep");
            (searches && matches!(named, Some(Role::Lint | Role::Test))).then_some(Purpose::Lint)
        }
        (_, Some(Role::Build)) | (Role::Build, None) => {
            let is_unwanted = pattern!(r"\b(docs?|site|website|examples?)\b").is_match(&name)
                || (wf_base::role::is_set_aside(&folder.path))
                || folder.join("dist").is_some_and(|output| !output.files().is_empty());
            (!is_unwanted).then_some(Purpose::Build)
        }
        _ => Some(Purpose::Lint),
    }
}

/// Whether a task's name says that it measures, or needs more than the project.
pub(super) fn is_named_as_special(name: &str) -> bool {
    pattern!(r"(?i)(^|[^a-z])(browsers?|bench\w*|fuzz\w*|perf|docker|live|size|release|deploy|publish|storybook)([^a-z]|$)")
        .is_match(name)
}

fn role_by_name(name: &str) -> Option<Role> {
    let words: Vec<_> = name.split(|it: char| !it.is_alphabetic()).collect();
    let says = |pattern: &regex::Regex| words.iter().any(|word| pattern.is_match(word));
    if says(pattern!(r"^(\w*lint\w*|types?|typings?|typescript|typecheck|tsc|format|fmt|style)$")) {
        Some(Role::Lint)
    } else if says(pattern!(r"^((run|unit)?tests?|specs?|unit|cov|coverage)$")) {
        Some(Role::Test)
    } else if says(pattern!(r"^(check[a-np-z]\w*|check|verify|validate|ci)$")) {
        Some(Role::Lint)
    } else {
        says(pattern!(r"^(build|compile)$")).then_some(Role::Build)
    }
}

/// Whether the text uses a variable that it does not set.
fn has_unknown(command: &str) -> bool {
    let unquoted = pattern!(r#"'[^'"]*'"#).replace_all(command, "");
    command.contains("${WF_UNKNOWN")
        || pattern!(r"\$\{?(\w+|@)").captures_iter(&unquoted).any(|found| {
            let name = &found[1];
            !command.contains(&format!("{name}=")) && !command.contains(&format!("for {name} in"))
        })
}

fn role(step: &Step<'_>) -> Option<Role> {
    if step.needs_services() || writes_over_files(step) {
        return None;
    }
    let has = |pattern: &regex::Regex| step.arguments.iter().any(|word| pattern.is_match(word));
    let builder = pattern!(concat!(
        r"^(tsc|tsgo|vue-tsc|tsup|tsdown|unbuild|babel|swc|rollup|rolldown|webpack|esbuild|microbundle",
        r"|bunchee|dts-bundle-generator|tsc-alias|tshy|zshy|pkgroll|obuild|ncc|terser|uglifyjs",
        r"|browserify|cc|gcc|g\+\+|c\+\+|clang(\+\+)?|ar|ranlib)$",
    ));
    let plumbing = pattern!(concat!(
        r"^(:|\[\[?|\}|true|false|exit|echo|printf|set|export|unset|test|for|fi|done|cat|grep|egrep",
        r"|tr|cut|sort|uniq|wc|head|tail|diff|ls|pwd|dirname|basename|which|type|read|uname|nproc",
        r"|mkdir|rm|rimraf|del|del-cli|premove|cp|mv|touch|chmod|tee|shx|mkdirp|report)$",
    ));
    match (step.program(), step.subcommand()) {
        // These take hours, or change the manifest while they run.
        ("cargo", _)
            if has(pattern!(
                r"^(-Z|--(feature-powerset|rust-version|version-range|no-dev-deps))"
            )) =>
        {
            None
        }
        ("cargo", "hack") if step.has_argument(&["test"]) => Some(Role::Test),
        ("cargo", "hack") => has(pattern!("^(check|clippy|build)$")).then_some(Role::Lint),
        ("cargo", "llvm-cov" | "nextest")
            if has(pattern!("^(report|clean|archive|list|show-env)$")) =>
        {
            None
        }
        ("cargo", "build") => {
            (!step.has_argument(&["--release", "-r", "--profile"])).then_some(Role::Build)
        }
        ("cargo", "run") => step
            .value_of(&["--manifest-path", "-p"])
            .filter(|it| it.contains("test"))
            .map(|_| Role::Test),
        ("cargo", "doc" | "rustdoc") => Some(Role::Lint),
        // Anything else leaves a program among the sources.
        ("go", "build") => {
            (step.has_argument(&["./..."]) && !step.has_argument(&["-o"])).then_some(Role::Build)
        }
        ("go", "test") if has(pattern!("^--?(bench|fuzz|update)(=|$)")) => None,
        ("vitest", "bench") | ("commitlint" | "gitlint", _) => None,
        ("doctest", _) => Some(Role::Test),
        ("go", "run")
            if has(pattern!(r"^[^@]*/(golangci-lint|staticcheck|revive)$"))
                && !step.has_argument(&["fmt"]) =>
        {
            Some(Role::Lint)
        }
        ("go", "clean") => step.has_argument(&["-testcache"]).then_some(Role::Plumbing),
        ("go", "tool") => match step.operands(&[]).get(1).copied()? {
            "cover" => Some(Role::Plumbing),
            "golangci-lint" | "staticcheck" if !step.has_argument(&["fmt"]) => Some(Role::Lint),
            _ => None,
        },
        ("go", "mod") if step.has_argument(&["verify"]) => Some(Role::Plumbing),
        ("go", "mod") if step.has_argument(&["-diff"]) => Some(Role::Lint),
        ("go", "list" | "env" | "version") | ("git", "ls-files" | "rev-parse" | "grep") => {
            (!step.has_argument(&["-w"])).then_some(Role::Plumbing)
        }
        ("mvn" | "mvnw" | "gradle" | "gradlew" | "rake" | "sbt", _) => role_of_goals(step),
        ("dotnet" | "swift" | "vite" | "next" | "nuxt" | "astro" | "ng" | "nest", "build")
        | ("mix", "compile") => Some(Role::Build),
        // These need a build folder that CI configures for its own runner.
        ("ctest" | "meson" | "xcodebuild" | "tox" | "nox" | "hatch", _) => None,
        ("coverage", "report" | "xml" | "html" | "erase" | "combine" | "lcov") => {
            Some(Role::Plumbing)
        }
        ("source" | ".", file) => file.ends_with("/activate").then_some(Role::Plumbing),
        ("command", _) => step.has_argument(&["-v"]).then_some(Role::Plumbing),
        ("find", _) => (!has(pattern!("^-(exec|ok|delete|fprint)"))).then_some(Role::Plumbing),
        ("sed" | "awk", _) => (!has(pattern!(r"^-\w*i|system"))).then_some(Role::Plumbing),
        _ if step.has_argument(&["--version", "--help"]) && step.arguments.len() == 1 => {
            Some(Role::Plumbing)
        }
        _ if step.shell_file().is_some() && !is_runner(step) => Some(Role::Plumbing),
        _ if has(pattern!("^--(browser|codspeed|benchmark-only|shepherd)")) => None,
        _ if is_runner(step) => Some(Role::Test),
        _ if step.lints() => Some(Role::Lint),
        (program, _) if builder.is_match(program) => Some(Role::Build),
        (program, _) if plumbing.is_match(program) => Some(Role::Plumbing),
        _ => is_own_program(step).then_some(Role::Own),
    }
}

/// For a tool whose goals are code that wf cannot read, only their usual names are known.
fn role_of_goals(step: &Step<'_>) -> Option<Role> {
    let taking_values =
        ["-P", "-pl", "--projects", "--activate-profiles", "-f", "--file", "-T", "-x", "-p", "-D"];
    let goals = step.operands(&taking_values);
    let role = |goal: &str| match goal.rsplit(':').next().unwrap_or(goal) {
        "check" if goal.contains(':') && step.program().starts_with("mvn") => Some(Role::Lint),
        "test" | "spec" | "verify" | "package" | "check" | "build" | "default" => Some(Role::Test),
        "clean" | "report" | "jacocoTestReport" => Some(Role::Plumbing),
        "compile" | "test-compile" | "assemble" | "jar" | "javadoc" => Some(Role::Build),
        "rubocop" | "standard" | "lint" | "detekt" => Some(Role::Lint),
        name if pattern!(r"Check(All)?$").is_match(name) => Some(Role::Lint),
        name => {
            pattern!(r"^(all|jvm|unit|testDebugUnit)Tests?$").is_match(name).then_some(Role::Test)
        }
    };
    if step.program() == "rake" {
        let rakefile = step.folder.read("Rakefile");
        let default =
            pattern!(r"(?m)^.*task\W+default.*").find(&rakefile).map_or("", |it| it.as_str());
        if goals.contains(&"build") || reaches_out(default) {
            return None;
        } else if goals.is_empty() {
            return Some(Role::Test);
        }
    }
    let highest = goals.into_iter().map(role).collect::<Option<Vec<_>>>()?.into_iter().max()?;
    let skips_tests = pattern!(r"-D ?(skipTests|maven.test.skip)|-x test").is_match(&step.text);
    Some(if skips_tests && highest == Role::Test { Role::Build } else { highest })
}

/// Whether a redirection or a file utility could reach the project's files, or leave the project.
fn writes_over_files(step: &Step<'_>) -> bool {
    let unquoted = pattern!(r#"'[^']*'|"[^"$]*""#).replace_all(&step.text, "quoted");
    let redirections = pattern!(r">>? *([^\s&(][^\s;]*)").captures_iter(&unquoted);
    let mut targets: Vec<_> =
        redirections.filter_map(|it| it.get(1)).map(|it| it.as_str()).collect();
    targets.extend(step.values_of(&[
        "--output",
        "--outfile",
        "--out-file",
        "--outDir",
        "--out-dir",
    ]));
    let mut words = step.operands(&[]);
    let program =
        if step.program() == "shx" && !words.is_empty() { words.remove(0) } else { step.program() };
    match program {
        "rm" | "rimraf" | "del" | "del-cli" | "premove" | "mv" | "tee" | "touch" | "sed"
            if program != "sed" || step.program() == "shx" =>
        {
            targets.extend(words);
        }
        "cp" | "chmod" => targets.extend(words.last()),
        _ => {}
    }
    targets.into_iter().filter(|path| !pattern!("^/dev/(null|std)").is_match(path)).any(|path| {
        let fixed = path.split(['*', '{', '?']).next().unwrap_or(path);
        let is_listed = |place: Folder<'_>| {
            let is_hidden_state = pattern!(r"(^|/)\.(git|env|venv)").is_match(&place.path);
            let is_file = place.tree.files().binary_search(&place.path).is_ok();
            is_hidden_state || is_file || !place.files().is_empty()
        };
        path.contains(['$', '`']) || step.folder.join(fixed).is_none_or(is_listed)
    })
}

/// The file of the project that the step runs.
fn own_file<'t>(step: &Step<'t>) -> Option<Folder<'t>> {
    let is_interpreter = pattern!(r"^(python|node|tsx|ts-node|jiti|ruby|perl|lua|sh|bash)$")
        .is_match(step.program());
    let operands = step.operands(&["-r", "--require", "--import", "--loader", "-W", "-X"]);
    let path = if is_interpreter { *operands.first()? } else { &step.program_path };
    let is_inline = is_interpreter && step.has_argument(&["-c", "-e", "-p", "--eval"]);
    let is_path =
        is_interpreter || (path.contains('/') && !pattern!("node_modules/|vendor/").is_match(path));
    step.folder.join(path).filter(|_| is_path && !is_inline && !path.contains('$'))
}

fn is_own_program(step: &Step<'_>) -> bool {
    let changes =
        pattern!(r"(?i)gen|update|sync|bump|version|format|fix|serve|start|download|setup");
    let only_checks = step.has_argument(&["--check"]);
    if let Some(file) = own_file(step) {
        let text = file.tree.root().read(&file.path);

        let writes = pattern!(r#"writeFile|write_text|open\([^)]*["'][wa]b?["']"#).is_match(&text);
        let is_build = pattern!(r"build|bundle|compile").is_match(&file.path);
        let is_readable = path::extension(&file.path).is_some() || !text.is_empty();
        return is_readable
            && !reaches_out(&text)
            && (only_checks || (!changes.is_match(file.name()) && (is_build || !writes)));
    }
    let (folder, program) = (&step.folder, step.program());
    let words = format!("{program} {}", step.subcommand());
    let does_more = pattern!(concat!(
        r"\b(gen\w*|\w+gen|update|upgrade|sync|bump|version|format|fmt|fix|serve\w*|start|dev|preview",
        r"|audit|migrate|bake|\w*links?\w*|snyk|chromatic|percy|bundlewatch)\b",
    ));
    // A package's programs need not have its name, and are seen only once it is installed.
    let is_named_as_check =
        pattern!("lint|test|check").is_match(program) && !machine::is_on_path(program);
    let is_from_package = machine::is_node_program(folder, program)
        || (folder.has("package.json") && is_named_as_check)
        || step.launch.first().is_some_and(|word| word == "bundle" || word.contains("vendor/bin/"))
        || (only_checks && machine::is_python_dependency(folder, program));
    is_from_package && !reaches_out(&words) && (only_checks || !does_more.is_match(&words))
}

/// Whether a program's text shows any sign of installing, publishing or using the network.
fn reaches_out(text: &str) -> bool {
    pattern!(concat!(
        r#"(?i)\b(publish|deploy|upload|release|install|twine|curl|wget|docker|urlopen|axios)\b"#,
        r#"|\bgit\W+(push|commit|tag|checkout|reset|clean|diff|status)|\bfetch\(|\brequests\.|\bhttps?\.(get|request)"#,
    ))
    .is_match(text)
}

/// Whether later tests are likely to need what the statement starts.
pub(super) fn starts_service(statement: &str) -> bool {
    pattern!(r"docker[ -]compose .*\b(up|start)\b|docker run .*(-d|--detach)\b|(localhost|127\.0\.0\.1):\d|wait-(for|on)|pg_isready|redis-server|psql |systemctl start|service \S+ start|[^&]& *$")
        .is_match(statement)
}

/// Whether the statement patches the project, or swaps some of its dependencies.
pub(super) fn alters_project(statement: &str) -> bool {
    pattern!(r"\bsed -i|\bgit apply|^patch |\b(pnpm|yarn) add |--no-save|pip uninstall|minimal-versions|cargo update|--prefer-lowest")
        .is_match(statement)
}
