//! The tools of compiled languages, and build systems.

use super::Does::{Custom, Files, FilesOrHere, First, Here, Launches, Read, Remote, Run, System};
use super::{Program, program};
use crate::programs::tools;

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    // Rust
    program("cargo", &[
        ("-V|--list $", Read), ("clippy -V|--version", Read),
        ("fmt", Custom(tools::cargo_fmt)), ("--dry-run", Run),
        ("metadata --no-deps", Read), ("install --list", Read),
        ("version|help|search|locate-project|pkgid|read-manifest|verify-project", Read),
        ("clippy --fix", Here), ("insta accept|review|reject", Here), ("insta --accept", Here),
        ("new|init", FilesOrHere), ("publish|yank|owner|release", Remote),
        ("install|uninstall|binstall|login|logout", System),
        ("add|remove|rm|update|upgrade|fix|clean|vendor|generate-lockfile|set-version|generate", Here),
    ]).folder("-C").valued("--config -Z --color --manifest-path --name --vcs --edition -p --package"),
    program("rustfmt", &[("--check|--emit=stdout|-V", Read), ("--print-config * $", Read), ("", Files)])
        .valued("--edition --config --config-path --emit --color"),
    program("rustc", &[("-V|--print|--explain", Read), ("-o|--out-dir", Run), ("", Here)])
        .valued("-C -L -l -A -W -D").outputs("-o --out-dir"),
    program("rustup", &[
        ("-V $", Read), ("show|which|check", Read), ("* list", Read), ("default $", Read), ("run *", Launches), ("", System),
    ]),

    // Go
    program("go", &[
        ("env -w|-u", System), ("version|env|help|doc", Read), ("mod edit -json|-print", Read), ("mod tidy -diff", Run),
        ("mod|work init|tidy|edit|vendor|use|sync", Here), ("fmt -n", Run), ("get|fmt|fix|generate", Here),
        ("install|clean", System), ("tool", Launches),
    ]).single_dash().folder("-C").outputs("-o -coverprofile -cpuprofile -memprofile"),
    program("gofmt goimports gofumpt golines", &[("-w", Files), ("", Read)]).valued("-r"),
    program("golangci-lint", &[("--fix", Here), ("fmt -d|--diff", Run), ("fmt", Here)]),
    program("goreleaser", &[("release --snapshot", Run), ("release", Remote)]),

    // C and C++
    program("cc c++ gcc g++ clang clang++", &[
        ("-v|-dump*|-print-* $", Read), ("-o|-E|-M|-MM|-fsyntax-only", Run), ("", Here),
    ]).single_dash().outputs("-o -MF"),
    program("clang-format", &[("-n|--dry-run", Read), ("-i", Files), ("", Read)]).single_dash(),
    program("clang-tidy", &[("-fix*|--fix*", Here)]).single_dash(),
    program("astyle indent", &[("--dry-run", Read), ("", Files)]),
    program("make gmake ninja just task", &[("-n|--dry-run", Run), ("install|uninstall", System), ("deploy|publish", Remote)])
        .folder("-C --directory").valued("-f --file"),
    program("cmake", &[("--install", System), ("-E", Launches)]).single_dash(),
    program("meson conan vcpkg", &[("install|remove", System), ("upload", Remote), ("init|new", Here)]),
    program("autoreconf autoconf automake", &[("", Here)]),
    program("protoc", &[]).outputs("--go_out --python_out --java_out --cpp_out --js_out -o"),
    program("buf", &[("format -w|--write", Here), ("generate", Here), ("push", Remote)]),

    // Java, Kotlin and Scala
    program("java kotlin scala", &[]),
    program("javap jdeps jps", &[("", Read)]),
    program("javac kotlinc scalac", &[("-d", Run), ("", Here)]).single_dash().outputs("-d"),
    program("jar", &[("t*", Read), ("-t|--list", Read), ("c*|u*", First), ("", Here)]),
    program("mvn mvnw gradle gradlew sbt mill", &[("", Custom(tools::build_tasks))]),
    program("google-java-format", &[("-i|-r|--replace", Files), ("", Read)]),
    program("ktlint", &[("-F|--format", FilesOrHere)]),
    program("ktfmt scalafmt scalafix", &[("-n|--dry-run|--test|--check|--stdout|--list", Run), ("", FilesOrHere)]),
    program("scala-cli", &[("fmt --check", Run), ("fmt|fix", FilesOrHere), ("publish", Remote)]),

    // C#
    program("dotnet", &[
        ("--info|--list-* $", Read), ("sln|tool|new|workload|nuget list", Read), ("sln * list", Read),
        ("format --verify-no-changes", Run), ("csharpier --check", Run), ("csharpier check", Run),
        ("nuget push|delete", Remote), ("ef database", Remote), ("ef migrations add|remove", Here),
        ("tool|workload install|update|uninstall", System), ("package|reference add|remove", Here),
        ("add|remove|new|sln|format|csharpier", Here),
    ]).outputs("-o --output"),

    // Swift
    program("swift", &[
        ("package init|update|resolve|reset|clean|edit|add-*", Here), ("format -i|--in-place", FilesOrHere),
    ]),
    program("swiftc", &[("-o|-typecheck|-parse", Run), ("", Here)]).single_dash().outputs("-o"),
    program("swiftformat", &[("--lint|--dryrun", Read), ("", Files)]),
    program("swift-format", &[("-i|--in-place", Here), ("", Read)]),
    program("swiftlint", &[("--fix|--autocorrect", Here), ("autocorrect", Here)]),
    program("pod", &[("install|update|init|deintegrate", Here), ("trunk", Remote)]),

    // Dart
    program("dart flutter", &[
        ("format -o=none|-o=show|--output=none|--output=show", Read), ("format", FilesOrHere), ("--dry-run|-n", Run),
        ("fix --apply", Here), ("create", FilesOrHere), ("pub publish", Remote), ("pub global|cache", System),
        ("pub get|add|remove|upgrade|downgrade", Here), ("clean|gen-l10n", Here), ("upgrade", System),
        ("test --update-goldens", Here),
    ]).valued("-o --output -l --line-length"),

    // Elixir
    program("mix", &[
        ("format --check-formatted|--dry-run", Run), ("format", FilesOrHere), ("hex.publish|hex.retire", Remote),
        ("ecto.migrate|ecto.rollback|ecto.create|ecto.drop|ecto.reset|ecto.setup", Remote),
        ("deps.unlock --check-unused", Run), ("local.*|archive.install|escript.install", System),
        ("new|deps.get|deps.update|deps.unlock|deps.clean|phx.gen.*|phx.new|ecto.gen.*", Here),
    ]),
    program("elixir iex erl", &[("-v $", Read)]),

    // Zig
    program("zig", &[
        ("version|env|targets|zen", Read), ("fmt --check|--stdin", Read), ("fmt", Files),
        ("fetch --save*", Here), ("init*|build-exe|build-lib|build-obj", Here),
    ]),
];
