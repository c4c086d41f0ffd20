use super::*;

/// Each case is the importing file, the import, and the files that it means.
#[track_caller]
fn check(style: Style, files: &str, manifests: &[(&str, &str)], cases: &[(&str, &str, &str)]) {
    let mut paths: Vec<_> = files.split_whitespace().collect();
    paths.sort_unstable();
    let manifests = Manifests::new(manifests.iter().map(|(path, text)| (*path, text.to_string())));
    let resolver = Resolver::new(&paths, &manifests);
    for (from, import, expected) in cases {
        let found = resolver.resolve(style, from, import);
        let found: Vec<_> = found.into_iter().map(|file| paths[file]).collect();
        assert_eq!(found.join(" "), *expected, "{import} in {from}");
    }
}

#[test]
fn relative_script_specifiers() {
    let files = "index.js src/a.ts src/b.js src/ui/index.tsx src/user.model.ts src/m.mts";
    let cases = [
        ("src/x.ts", "'./a'", "src/a.ts"),
        ("src/x.ts", "'./a.js'", "src/a.ts"),
        ("src/x.ts", "'./m.mjs'", "src/m.mts"),
        ("src/x.ts", "'./b.js?worker'", "src/b.js"),
        ("src/x.ts", "'./ui'", "src/ui/index.tsx"),
        ("src/x.ts", "'./user.model'", "src/user.model.ts"),
        ("src/x.ts", "'..'", "index.js"),
        ("src/x.ts", "'../../index'", ""),
        ("src/x.ts", "'a'", ""),
    ];
    check(Style::Script, files, &[], &cases);
}

#[test]
fn tsconfig_paths_with_comments_and_inheritance() {
    let base = r#"{ // shared
        "compilerOptions": { "paths": { "@/*": ["gone/*", "app/*"], "@/ui/*": ["kit/*"], }, } }"#;
    let manifests = [
        ("tsconfig.base.json", base),
        ("web/tsconfig.json", r#"{ "extends": "../tsconfig.base" }"#),
        ("old/jsconfig.json", r#"{ "compilerOptions": { "baseUrl": "src" } }"#),
        ("loop/tsconfig.json", r#"{ "extends": "./tsconfig.json" }"#),
        ("bad/tsconfig.json", "{"),
    ];
    let cases = [
        ("web/x.ts", "'@/a'", "app/a.ts"),
        ("web/x.ts", "'@/ui/b'", "kit/b.ts"),
        ("old/src/deep/x.js", "'c'", "old/src/c.js"),
        ("loop/x.ts", "'@/a'", ""),
        ("bad/x.ts", "'@/a'", ""),
    ];
    check(Style::Script, "app/a.ts app/ui/b.ts kit/b.ts old/src/c.js", &manifests, &cases);
}

#[test]
fn workspace_packages_lead_to_their_sources() {
    let core = r##"{ "name": "@shop/core", "imports": { "#db": "./src/db.js" },
        "exports": { ".": { "import": "./dist/api.js" }, "./tax/*": "./dist/rates/*.js" } }"##;
    let manifests = [("core/package.json", core), ("ui/package.json", r#"{ "name": "ui" }"#)];
    let files = "core/dist/api.js core/src/api.ts core/src/db.ts core/src/rates/eu.ts \
        ui/src/index.ts ui/src/button.ts";
    let cases = [
        ("app/x.ts", "'@shop/core'", "core/src/api.ts"),
        ("app/x.ts", "'@shop/core/tax/eu'", "core/src/rates/eu.ts"),
        ("core/src/api.ts", "'#db'", "core/src/db.ts"),
        ("app/x.ts", "'ui'", "ui/src/index.ts"),
        ("app/x.ts", "'ui/button'", "ui/src/button.ts"),
        ("app/x.ts", "'@shop/other'", ""),
    ];
    check(Style::Script, files, &manifests, &cases);
}

#[test]
fn python_modules_and_members() {
    let files = "src/shop/__init__.py src/shop/json.py src/shop/tax/__init__.py src/shop/tax/eu.py";
    let cases = [
        ("tests/x.py", "shop.tax.eu", "src/shop/tax/eu.py"),
        ("tests/x.py", "shop.tax.rate", "src/shop/tax/__init__.py"),
        ("src/shop/tax/eu.py", "..json.dumps", "src/shop/json.py"),
        ("src/shop/json.py", ".tax", "src/shop/tax/__init__.py"),
        ("src/shop/json.py", ".VERSION", "src/shop/__init__.py"),
        ("src/shop/tax/eu.py", "json", ""),
        ("x.py", "....far", ""),
    ];
    check(Style::Python, files, &[], &cases);
    let inside_the_package = [("tax/eu.py", "shop.money.Amount", "money.py")];
    check(Style::Python, "__init__.py money.py tax/eu.py", &[], &inside_the_package);
}

#[test]
fn go_packages() {
    let files = "root.go api/a.go api/a_test.go api/b.go errors/e.go tools/gen/g.go";
    let manifests = [("go.mod", "module example.com/shop/v2\n"), ("tools/go.mod", "module tools")];
    let cases = [
        ("x.go", r#""example.com/shop/v2/api""#, "api/a.go api/b.go"),
        ("api/a.go", r#""example.com/shop/v2""#, "root.go"),
        ("x.go", r#""tools/gen""#, "tools/gen/g.go"),
        ("x.go", r#""errors""#, ""),
        ("x.go", r#""example.com/other/errors""#, ""),
    ];
    check(Style::Go, files, &manifests, &cases);
    check(Style::Go, files, &[], &[cases[0], cases[3]]);
}

#[test]
fn rust_modules_and_crates() {
    let files = "app/src/main.rs app/src/net.rs app/src/net/http.rs app/src/ui/mod.rs \
        app/tests/common/mod.rs base/src/lib.rs base/src/text.rs";
    let manifests = [("base/Cargo.toml", "[package]\nname = \"shop-base\"\n[[bin]]\nname = \"b\"")];
    let cases = [
        ("app/src/main.rs", "net", "app/src/net.rs"),
        ("app/src/net.rs", "http", "app/src/net/http.rs"),
        ("app/tests/all.rs", "common", "app/tests/common/mod.rs"),
        ("app/src/net/http.rs", "super::Socket", "app/src/net.rs"),
        ("app/src/net.rs", "super::*", "app/src/main.rs"),
        (
            "app/src/net.rs",
            "crate::{net::{http::Get as G}, ui::{self}}",
            "app/src/net/http.rs app/src/ui/mod.rs",
        ),
        ("app/src/net.rs", "shop_base::{Id, text::trim}", "base/src/lib.rs base/src/text.rs"),
        ("app/src/net.rs", "std::net", ""),
    ];
    check(Style::Rust, files, &manifests, &cases);
}

#[test]
fn a_crate_is_named_by_its_manifest_however_that_is_written() {
    let cases = [("app/main.rs", "shop_base::Id", "base/src/lib.rs")];
    for manifest in [
        "[package]\nname = 'other'\n[lib]\nname = 'shop_base'",
        "[package]\nkeywords = [\n['a'],\n]\nname = 'shop-base'",
        "package.name = 'shop-base'",
        "[package]\nname = 'shop-base'\n[dependencies]\nunfinished =\n",
        "[package]\nname = 'shop-base'\n<<<<<<< HEAD\nversion = '1'\n=======\nversion = '2'\n",
    ] {
        check(Style::Rust, "base/src/lib.rs", &[("base/Cargo.toml", manifest)], &cases);
    }
}

#[test]
fn qualified_names() {
    let files = "a/java/shop/Cart.java b/java/shop/Cart.java b/java/shop/tax/Rate.java \
        lib/my_shop/user_store.ex src/Money/Amount.php inc/util.php lua/ui/init.lua";
    let cases = [
        ("b/test/X.java", "shop.Cart", "b/java/shop/Cart.java"),
        ("a/test/X.java", "shop.Cart.Line", "a/java/shop/Cart.java"),
        ("a/test/X.java", "import shop.tax.*;", "b/java/shop/tax/Rate.java"),
        ("a/test/X.java", "java.util.Cart", ""),
        ("b/X.scala", "import shop.tax.{Rate => R, Gone}", "b/java/shop/tax/Rate.java"),
        ("lib/x.ex", "MyShop.{UserStore}", "lib/my_shop/user_store.ex"),
        ("x.php", r"use App\Money\Amount as A;", "src/Money/Amount.php"),
        ("inc/x.php", "__DIR__ . '/util.php'", "inc/util.php"),
        ("x.lua", "'ui'", "lua/ui/init.lua"),
    ];
    check(Style::Qualified, files, &[], &cases);
}

#[test]
fn included_paths() {
    let files = "include/shop/cart.h src/util.h deps/z/util.h src/mytime.h lib/shop/row.rb \
        pkg/lib/money.dart bin/lib/log.sh";
    let cases = [
        ("src/x.c", "\"util.h\"", "src/util.h"),
        ("deps/z/in/x.c", "\"util.h\"", "deps/z/util.h"),
        ("src/x.cc", "<shop/cart.h>", "include/shop/cart.h"),
        ("src/x.c", "\"../include/shop/cart.h\"", "include/shop/cart.h"),
        ("src/x.c", "<time.h>", ""),
        ("bin/x.rb", "'shop/row'", "lib/shop/row.rb"),
        ("pkg/bin/x.dart", "'package:shop/money.dart'", "pkg/lib/money.dart"),
        ("bin/x.sh", r#""$(dirname "$0")/lib/log.sh""#, "bin/lib/log.sh"),
    ];
    check(Style::Path, files, &[], &cases);
}
