/** What wf finds out from each real test runner. */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { it } from "node:test";
import { KITS, NODE_MODULES } from "./support/kits.mjs";
import { Sandbox, STAND_IN } from "./support/sandbox.mjs";

const FUNCTIONS = [
	["total", "n + 1"],
	["tax", "n * 2"],
];
const TESTS = [
	{ name: "sums", call: "total(1)", is: 2 },
	{ name: "again", call: "total(2)", is: 3 },
	{ name: "taxes", call: "tax(5)", is: 10 },
];
// Toolchains are found by the real home, and Go would build its library anew in each sandbox.
const TOOLS = {
	RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
	GOCACHE: spawnSync("go", ["env", "GOCACHE"], { encoding: "utf8" }).stdout?.trim() ?? "",
	CGO_ENABLED: "0",
};

async function shop(t, { command, files }) {
	const box = await Sandbox.create(t, {
		reviewers: STAND_IN,
		files: { ...files(FUNCTIONS, TESTS), ".gitignore": "node_modules\ntarget\n" },
		settings: { preflight: { commands: [command] } },
	});
	Object.assign(box.env, TOOLS);
	if (box.has("package.json")) symlinkSync(NODE_MODULES, join(box.project, "node_modules"));
	const verify = (functions, tests) => {
		for (const [path, text] of Object.entries(files(functions, tests))) box.write(path, text);
		return box.wf("verify", "impl");
	};
	return { box, verify };
}

for (const [runner, kit] of Object.entries(KITS)) {
	const skip = kit.needs && spawnSync(kit.needs, ["--version"]).error && `${kit.needs} is not installed`;

	it(`${runner}: each test of a fix is named for what it did`, { skip }, async (t) => {
		const { verify } = await shop(t, kit);
		const fixed = [["total", "n + 2"], FUNCTIONS[1]];
		const broken = await verify(fixed, TESTS);
		const failed = ["again", "sums"].map(kit.name);
		assert.deepEqual(broken.preflight[0].tests, { passed: 1, failed, skipped: 0 });

		const [sums, again, taxes] = TESTS;
		const idle = { name: "idle", call: "tax(1)", is: 2 };
		const { proof, preflight } = await verify(fixed, [
			{ ...sums, is: 3 },
			{ ...again, skip: true },
			taxes,
			idle,
		]);
		assert.deepEqual(preflight[0].tests, { passed: 3, failed: [], skipped: 1 });
		assert.equal(proof.result, "proved", proof.detail);
		assert.deepEqual(proof.tests, [
			{ name: kit.name("sums"), old: "fails" },
			{ name: kit.name("idle"), old: "passes" },
		]);
		assert.deepEqual(proof.lost, [{ name: kit.name("again"), how: "skipped" }]);
		assert.deepEqual(
			proof.rewritten.map(({ name }) => name),
			[kit.name("sums")],
		);
		assert.match(proof.rewritten[0].demanded, /total\(1\)\D+2/);
		assert.match(proof.rewritten[0].demands, /total\(1\)\D+3/);
		assert.notEqual(proof.rewritten[0].failure, "");
	});

	it(`${runner}: a new function is proved only by a test that checks it`, { skip }, async (t) => {
		const { verify } = await shop(t, kit);
		const functions = [...FUNCTIONS, ["fee", "n + 30"]];
		const { proof } = await verify(functions, [...TESTS, { name: "charges", call: "fee(5)", is: 35 }]);
		assert.equal(proof.result, "proved", proof.detail);
		assert.deepEqual(proof.tests, [{ name: kit.name("charges"), old: "needsNewCode" }]);
		assert.deepEqual([proof.mutants.survived, proof.lost, proof.rewritten], [[], [], []]);

		const idle = (await verify(functions, [...TESTS, { name: "charges", call: "fee(5)" }])).proof;
		assert.equal(idle.result, "unproved", idle.detail);
		assert.match(idle.detail, /stub in place of `fee`/);
		assert.equal(idle.mutants.survived.length, 2);
	});
}

it("two runs of pytest in one command both count, and one that a test starts does not", {
	skip: spawnSync("pytest", ["--version"]).error && "pytest is not installed",
}, async (t) => {
	const { box, verify } = await shop(t, { ...KITS.pytest, command: "pytest test_cart.py && pytest more" });
	box.write("inner/test_inner.py", "def test_red(): assert False\n");
	box.write("more/test_more.py", "import os\ndef test_outer(): assert os.system('pytest inner')\n");
	const { preflight } = await verify(FUNCTIONS, TESTS);
	assert.deepEqual(preflight[0].tests, { passed: 4, failed: [], skipped: 0 });
	assert.doesNotMatch(preflight[0].output, /wf-results/);
});

it("each run of nextest and of cargo test in one command counts, and a lost test is named once", {
	skip: spawnSync("cargo-nextest", ["--version"]).error && "cargo-nextest is not installed",
}, async (t) => {
	const command =
		"cargo nextest run --offline && cargo nextest run --offline --lib && cargo test --offline --doc";
	const example = (mark) => `//! \`\`\`${mark}\n//! assert_eq!(shop::tax(1), 2);\n//! \`\`\`\n`;
	const plain = KITS.nextest.files(FUNCTIONS, TESTS);
	const files = () => ({ ...plain, "src/lib.rs": example("") + plain["src/lib.rs"] });
	const { box } = await shop(t, { command, files });
	const skipping = KITS.nextest.files(FUNCTIONS, TESTS.with(0, { ...TESTS[0], skip: true }));
	box.write("src/lib.rs", example("ignore") + skipping["src/lib.rs"]);
	const { preflight, proof } = await box.wf("verify", "impl");
	assert.deepEqual(preflight[0].tests, { passed: 4, failed: [], skipped: 3 });
	assert.deepEqual(proof.lost, [
		{ name: "shop::tests::sums", how: "skipped" },
		{ name: "src/lib.rs - the crate's example", how: "skipped" },
	]);
});

it("a test that nextest tries again counts once", {
	skip: spawnSync("cargo-nextest", ["--version"]).error && "cargo-nextest is not installed",
}, async (t) => {
	const { box } = await shop(t, { ...KITS.nextest, command: "cargo nextest run --offline --retries 1" });
	box.write(
		"tests/flaky.rs",
		'#[test]\nfn second_time() { assert_ne!(std::env::var("NEXTEST_ATTEMPT").unwrap(), "1") }\n',
	);
	const { preflight } = await box.wf("verify", "impl");
	assert.deepEqual(preflight[0].tests, { passed: 4, failed: [], skipped: 0 });
});

for (const [command, tests] of [
	["pytest -p no:junitxml", null],
	["pytest --junitxml=target/own.xml", { passed: 3, failed: [], skipped: 0 }],
	[
		"pytest -o addopts=--junitxml=target/own.xml && test -e target/own.xml",
		{ passed: 3, failed: [], skipped: 0 },
	],
	["node --test --test-reporter=dot", { passed: 3, failed: [], skipped: 0 }],
]) {
	const kit = command.startsWith("node") ? KITS.node : KITS.pytest;
	const skip = spawnSync(command.split(" ")[0], ["--version"]).error && "its runner is not installed";
	it(`asking for results does not break \`${command}\``, { skip }, async (t) => {
		const { box, verify } = await shop(t, { ...kit, command });
		box.write("README.md", "# Another shop\n");
		const { preflight } = await verify(FUNCTIONS, TESTS);
		assert.deepEqual([preflight[0].outcome, preflight[0].tests], ["passed", tests]);
	});
}
