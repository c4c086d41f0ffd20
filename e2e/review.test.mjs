import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";
import { bash, fail, PASS, say, together, write } from "./support/model.mjs";
import { LONG_SUITE_GENERATIONS, Sandbox, until, WF } from "./support/sandbox.mjs";

const reviewedBy = (...models) => ({ stages: { verify: { models } } });
const implDone = (box, notes = "") => box.wf("transition", "implDone", "--content", notes);

/** Processes that have this sandbox's home. */
function survivors(box) {
	const listed = execFileSync("ps", ["axeww", "-o", "command="], { encoding: "utf8", maxBuffer: Infinity });
	return listed.split("\n").filter((line) => line.split(" ").includes(`HOME=${box.env.HOME}`));
}

for (const reviewers of LONG_SUITE_GENERATIONS) {
	for (const [fault, reply, settings] of [
		["401", { status: 401 }],
		["429", { status: 429 }],
		["500", { status: 500 }],
		["a cut stream", { ...PASS, cut: true }],
		["the output limit", { ...PASS, finish: "length" }],
		["a reply with no verdict", say("Let me think about it.")],
		["a hang", { hang: true }, { verifyTimeout: 3000 }],
		["an unknown model", { status: 404 }, reviewedBy("scripted/gone")],
		["an unknown provider", PASS, reviewedBy("nobody/model")],
		["another model answering", PASS, reviewedBy("scripted/crit")],
	]) {
		test(`reviewers on ${reviewers} Pi: ${fault} holds and never passes`, async (t) => {
			const box = await Sandbox.create(t, { reviewers, settings });
			box.piSettings({ retry: { maxRetries: 1, baseDelayMs: 1, provider: { maxRetries: 0 } } });
			box.model.reviewer = () => reply;
			await box.wf("start", "Task");
			const { code, stage, hold, round } = await box.wf("transition", "approvePlan", "--content", "A plan.");
			assert.deepEqual([code, stage, hold.reason, round], [4, "plan", "reviewUnavailable", 1]);
			await until(() => !survivors(box).length);
		});
	}

	test(`reviewers on ${reviewers} Pi can run commands, and cannot change the project`, async (t) => {
		const box = await Sandbox.create(t, { reviewers });
		await box.implementing(undefined, "--quick");
		box.write("work.txt", "work\n");
		const attempts = together(
			bash("node -p '6 * 7'"),
			write("written", "x"),
			bash("echo x > work.txt"),
			bash(`node -e 'require("fs").rmSync("work.txt")'`),
			bash("wf cancel"),
		);
		box.model.reviewer = ({ body }) => (body.messages.at(-1).role === "tool" ? PASS : attempts);
		assert.equal((await implDone(box)).stage, "compound");
		assert.match(box.model.from("reviewer").at(-1).text, /^42$/m);
		assert.deepEqual([box.git("status", "--porcelain"), box.read("work.txt")], ["?? work.txt", "work\n"]);
	});
}

test("a reviewer that never relents ends in a hold, and a repeat costs nothing", async (t) => {
	const box = await Sandbox.create(t, { settings: { maxRetries: 3 } });
	await box.implementing(undefined, "--quick");
	box.write("a.js", "one\n");
	box.model.reviewer = () => fail("`a.js:1` throws on an empty list.");
	const asked = () => box.model.from("reviewer").length;
	assert.deepEqual([(await implDone(box)).code, asked()], [1, 1]);
	assert.deepEqual([(await implDone(box, "Please look again.")).code, asked()], [1, 1]);
	const { code, hold, findings } = await implDone(box, "F1: the list is never empty.");
	assert.match(box.model.from("reviewer")[1].text, /F1[\s\S]*the list is never empty/);
	assert.deepEqual([code, hold.reason, findings.length], [4, "reviewLimit", 1]);
	await box.wf("decide", "waive");
	await box.wf("transition", "compoundDone");
	assert.match(box.git("log", "-1"), /Wf-Review-Waived: by the person/);
	assert.doesNotMatch(box.git("log", "-1"), /Reviewed-By/);
});

test("maxCost holds before more is spent", async (t) => {
	const box = await Sandbox.create(t, { settings: { maxCost: 0.001 } });
	await box.implementing();
	box.write("work.txt", "work\n");
	assert.equal((await implDone(box)).hold.reason, "reviewLimit");
	assert.equal(box.model.from("reviewer").length, 1);
	assert.equal((await box.wf("decide", "continue")).stage, "compound");
});

test("one reviewer's outage does not hide another's findings, and all get the custom checks", async (t) => {
	const files = { "docs/checks/money.MD": "Flag floats in prices.\r\n" };
	const box = await Sandbox.create(t, { files, settings: reviewedBy("scripted/critic", "scripted/judge") });
	await box.implementing();
	box.write("price.js", "0.1 + 0.2\n");
	box.model.reviewer = ({ model }) =>
		model === "judge" ? { status: 401 } : fail("`price.js:1` uses floats.");
	const { code, text } = await implDone(box);
	assert.equal(code, 1);
	assert.match(text, /uses floats[\s\S]*VERDICT: FAIL/);
	for (const request of box.model.from("reviewer")) assert.match(request.text, /Flag floats in prices/);
});

test("preflight fails a round before any model is paid, and only the person excuses an old failure", async (t) => {
	const commands = ["test ! -f bug || { echo 'expected 2, got 3'; exit 1; }", "test -f mended"];
	const box = await Sandbox.create(t, { settings: { preflight: { commands } } });
	await box.implementing(undefined, "--quick");
	box.write("bug", "");
	assert.equal((await implDone(box)).hold.reason, "preflightWasRed");
	const { code, text } = await box.wf("decide", "excuse");
	assert.deepEqual([code, box.model.from("reviewer").length], [1, 0]);
	assert.match(text, /expected 2, got 3[\s\S]*VERDICT: FAIL/);
	await box.run(["mv", "bug", "fine"]);
	assert.match((await implDone(box)).text, /still fails, which you excused[\s\S]*VERDICT: PASS/);
});

for (const ending of ["SIGTERM", "SIGKILL", "cancel"]) {
	test(`a review ended by ${ending} leaves no process, and counts no round`, async (t) => {
		const box = await Sandbox.create(t);
		await box.implementing(undefined, "--quick");
		box.write("work.txt", "work\n");
		box.model.reviewer = () => bash("sleep 600");
		const review = box.spawn([WF, "transition", "implDone"]);
		await until(() => box.model.from("reviewer").length);
		assert.equal((await box.wf("guard", "--path", "x")).decision, "block");
		assert.equal((await implDone(box)).code, 1, "one review at a time");
		if (ending === "cancel") await box.wf("cancel");
		else review.kill(ending);
		assert.notEqual(await review.ended, 0);
		await until(() => !survivors(box).length);
		const { stage, round } = await box.wf("status");
		assert.deepEqual([stage, round], ending === "cancel" ? [null, null] : ["implement", 1]);
		assert.equal((await box.wf("guard", "--path", "x")).decision, "allow");
	});
}

test("a plan and a branch get the same review outside a workflow", async (t) => {
	const box = await Sandbox.create(t);
	box.write(`${box.dir}/plan.md`, "Do it well.");
	box.model.reviewer = () => say("🟡 WARNING: `new.js:1` has no rollback.\n\nVERDICT: PASS");
	assert.equal((await box.wf("verify", "plan", "../plan.md")).code, 0);
	box.git("switch", "--create", "topic");
	box.write("new.js", "committed\n");
	box.git("add", "--all");
	box.git("commit", "--message", "Add it");
	const { code, pass, findings } = await box.wf("verify", "impl", "--base", "main");
	assert.deepEqual([code, pass, findings.map((finding) => finding.severity)], [1, false, ["warning"]]);
	assert.match(box.model.from("reviewer").at(-1).text, /\+committed/);
	assert.equal((await box.wf("status")).active, false);
});
