/**
 * A night of `wf run` in real Pi: providers fail, two tasks ask, one is hopeless, and the runner is
 * killed twice. As a program, `night.mjs TASKS JOBS` also prints the runner's peak memory.
 */

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { move, PASS, say, together, write } from "./model.mjs";
import { CHECKOUT, Sandbox, until, WF } from "./sandbox.mjs";

/** Installs the extension, and has `answer(task, request)` reply to every agent at once. */
export function agentsOf(box, answer) {
	mkdirSync(join(box.agentDir, "extensions"));
	symlinkSync(join(CHECKOUT, "pi-extension"), join(box.agentDir, "extensions/wf"));
	box.piSettings({ retry: { enabled: false } });
	box.model.agent = { shift: () => (request) => answer(/Add the file (\w+)/.exec(request.text)[1], request) };
}

/** What an agent that does its task replies. */
export function diligent(task, { text }) {
	const stage = [...text.matchAll(/\[wf\] Stage: (\w+)/g)].at(-1)[1];
	if (stage === "plan")
		return move("approvePlan", `Go.\n\n## Assumptions\n- The file ${task} is plain text.`);
	if (stage === "compound") return move("compoundDone", "Nothing notable.", `Add ${task}`);
	return together(write(task, `${task}\n`), move("implDone", "Done.", `Add ${task}`));
}

/** Each pushed branch's subjects and files, by its name. */
export function pushed(box) {
	const git = (...args) => box.git("--git-dir", box.remote, ...args);
	const branches = git("branch", "--format=%(refname:short)")
		.split("\n")
		.filter((name) => name !== "main");
	const commits = (name) => git("log", "--format=%s", "--name-only", `main..${name}`).split(/\n+/).join(": ");
	return Object.fromEntries(branches.map((name) => [name, commits(name)]));
}

/** Returns the most memory that a runner held, in KiB, where the system tells. */
export async function night(box, count, jobs) {
	const tasks = Array.from({ length: count }, (_, at) => `f${at}`);
	const [askers, hopeless] = [tasks.slice(1, 3), tasks[3]];
	const outage = ({ number }) =>
		(number % 7 === 0 && { status: 429, error: "Rate limit reached. Try again in 1s." }) ||
		(number % 11 === 0 && { status: 503, error: "Service unavailable" });
	box.model.reviewer = (request) => outage(request) || PASS;
	agentsOf(box, (task, request) => {
		if (task === hopeless) return say("The service that this needs is gone.");
		if (askers.includes(task) && !request.text.includes("In blue")) return say("In which colour?");
		return outage(request) || diligent(task, request);
	});
	box.write(
		"../tonight.md",
		`# Tonight\n\n- [x] Add the file old\n${tasks.map((task) => `- [ ] Add the file ${task}\n`).join("")}`,
	);
	box.write("README.md", "My own edit\n");
	const checkout = () => [box.git("status", "--porcelain", "--branch"), box.read("README.md")];
	const before = checkout();
	const command = [WF, "--json", "run", "--quick", "--jobs", String(jobs), "--file", "../tonight.md"];

	let peak = 0;
	const gauge = setInterval(() => {
		for (const { pid } of box.children.filter(
			({ spawnargs, exitCode, signalCode }) => spawnargs.includes("run") && exitCode === null && !signalCode,
		)) {
			try {
				peak = Math.max(peak, Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]));
			} catch {}
		}
	}, 100).unref();
	for (const requests of [count, 2.5 * count]) {
		const runner = box.spawn(command, { stdio: "ignore" });
		await until(() => box.model.requests.length >= requests || runner.exitCode !== null);
		runner.kill("SIGKILL");
		assert.equal(await runner.ended, "SIGKILL");
	}
	const { code, stdout, stderr } = await box.run(command);
	const report = JSON.parse(stdout).workflows;
	const outcome = (task) => (askers.includes(task) ? "waiting" : task === hopeless ? "failed" : "done");
	assert.deepEqual([code, report?.map((it) => it.outcome)], [4, tasks.map(outcome)], stdout + stderr);
	assert.match(report[3].reason, /gave up.*service that this needs is gone/);
	assert.deepEqual(report[0].assumptions, ["The file f0 is plain text."]);
	const expected = (done) =>
		Object.fromEntries(done.map((task) => [report[tasks.indexOf(task)].branch, `Add ${task}: ${task}`]));
	assert.deepEqual(pushed(box), expected(tasks.filter((task) => outcome(task) === "done")));
	assert.deepEqual(
		report.map((it) => it.pushed),
		tasks.map((task) => outcome(task) === "done"),
	);

	// In the morning, the questions are answered from the main checkout.
	for (const { hold, next } of report.slice(1, 3)) {
		assert.match(hold.question, /In which colour\?/);
		assert.equal((await box.run(["sh", "-c", next.replace("YOUR ANSWER", "In blue")])).code, 0);
	}
	const asked = box.model.from("agent").length;
	const morning = await box.wf("run");
	clearInterval(gauge);
	assert.equal(morning.code, 1, JSON.stringify(morning));
	assert.deepEqual(pushed(box), expected(tasks.filter((task) => task !== hopeless)));
	const later = box.model.from("agent").slice(asked);
	assert.ok(later.every(({ text }) => /In which colour\?\s+The person answered: In blue/.test(text)));
	assert.equal(box.git("worktree", "list").split("\n").length, count + 1);
	assert.deepEqual(checkout(), before);
	return peak;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
	const [count, jobs] = process.argv.slice(2).map(Number);
	const box = await Sandbox.create(null);
	try {
		const peak = await night(box, count, jobs);
		console.log((await box.run([WF, "list"])).stdout);
		console.log(`${count} tasks, ${box.model.requests.length} requests, and a runner of at most ${peak} KiB`);
	} finally {
		await box.remove();
	}
}
