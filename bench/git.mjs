/**
 * Whole `wf` transitions on 50,000 files, against the git commands that they cannot avoid, and what
 * knowing whose each change is adds to a tool call.
 * Usage: WF_BIN=target/release/wf node bench/git.mjs [ROUNDS]
 */

import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Sandbox, STAND_IN, WF } from "../e2e/support/sandbox.mjs";

const FILES = 50_000;
const CHANGED = 11;
const ROUNDS = Number(process.argv[2] ?? 9);

const TREE_ID =
	"cp -p .git/index .git/copy; tree=$(export GIT_INDEX_FILE=.git/copy; git add --all; git write-tree)";

/** Each of wf's commands, and a script that does the same with git alone. */
const STEPS = [
	[["start", "Measure"], 'git status --porcelain -uall; git switch -qc "by-hand-$ROUND"'],
	[["transition", "approvePlan", "--content", "The plan."], TREE_ID],
	[["transition", "implDone"], `${TREE_ID}; git diff-tree -p HEAD $tree`],
	[
		["transition", "compoundDone", "--content", "Nothing new."],
		`${TREE_ID}; git add $CHANGED; git commit -qm Work`,
	],
	[["undo"], `${TREE_ID}; git update-ref refs/saved $(git commit-tree -m Saved $tree); git restore $CHANGED`],
];

/** Calls of the agent's, none of which changes anything. */
const CALLS = [
	["bash", { command: "git log -1" }],
	["edit", { path: "src/0/0/0.txt" }],
	["bash", { command: "make test" }],
];

const pathOf = (number) => `src/${number % 50}/${number % 1000}/${number}.txt`;
const changed = Array.from({ length: CHANGED }, (_, at) => pathOf(at * 4001));
const nameOf = (args) => args[args[0] === "transition" ? 1 : 0];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

const box = await Sandbox.create(null, { settings: { git: { pushOnComplete: false } } });
let version = 0;

function timed(name, program, args, round) {
	if (["implDone", "undo"].includes(name)) {
		for (const path of changed) box.write(path, `version ${++version}\n`);
	}
	const env = { ...box.env, WF_PI: STAND_IN, ROUND: round, CHANGED: changed.join(" ") };
	const began = performance.now();
	execFileSync(program, args, { cwd: box.project, env, stdio: "pipe" });
	return performance.now() - began;
}

/** What the extension asks of wf around one call. Without an id, wf takes no look at the files. */
function timedCall(tool, input, id) {
	const began = performance.now();
	ask(["guard", "check"], { id, tool, input });
	ask(["hook", "touched"], { input: { ...input, call: id } });
	return performance.now() - began;
}

function ask(args, request) {
	const input = JSON.stringify({ session: "s", pid: process.pid, reportsCalls: true, ...request });
	execFileSync(resolve(WF), ["--json", ...args], { cwd: box.project, env: box.env, input });
}

try {
	for (let number = 0; number < FILES; number++) box.write(pathOf(number), `file ${number}\n`);
	box.git("config", "gc.auto", "0");
	// Git reads every file again that is as new as its index.
	await sleep(1000);
	box.git("-c", "core.bigFileThreshold=1", "add", "--all");
	box.git("commit", "--quiet", "--message", "Fill the shop");

	const times = STEPS.map(() => ({ wf: [], git: [] }));
	const wf = (args, name) => timed(name, resolve(WF), args);
	for (let round = 0; round < ROUNDS; round++) {
		for (const [at, [args]] of STEPS.entries()) {
			times[at].wf.push(wf(args, nameOf(args)));
			if (at === 0) wf(["transition", "setTodos", "--content", '["Keep", "Discard"]']);
		}
		wf(["cancel"]);
		for (const [at, [args, script]] of STEPS.entries()) {
			times[at].git.push(timed(nameOf(args), "sh", ["-ec", script], round));
		}
	}

	console.log(`Medians of ${ROUNDS} rounds on ${FILES} files, of which ${CHANGED} change.\n`);
	console.log("| Command | wf, with its git | git alone | Ratio |\n|---|--:|--:|--:|");
	for (const [at, [args]] of STEPS.entries()) {
		const [ours, git] = [median(times[at].wf), median(times[at].git)];
		console.log(
			`| ${nameOf(args)} | ${ours.toFixed()} ms | ${git.toFixed()} ms | ${(ours / git).toFixed(2)} |`,
		);
	}

	wf(["start", "Measure", "--quick"]);
	wf(["transition", "approvePlan"]);
	ask(["hook", "prompt"], {});
	console.log("\n| Call | With its looks | Without | One `git status` |\n|---|--:|--:|--:|");
	for (const [tool, input] of CALLS) {
		const samples = Array.from({ length: 3 * ROUNDS }, () => [
			timedCall(tool, input, "call"),
			timedCall(tool, input),
			timed("status", "git", ["status", "--porcelain"]),
		]);
		const cells = [0, 1, 2].map((at) => `${median(samples.map((sample) => sample[at])).toFixed(1)} ms`);
		console.log(`| ${tool} ${Object.values(input)} | ${cells.join(" | ")} |`);
	}
} finally {
	await box.remove();
}
