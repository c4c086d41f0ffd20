import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";
import { bash, PASS, together, write } from "./support/model.mjs";
import { Sandbox, until, WF } from "./support/sandbox.mjs";

const reviewedBy = (...models) => ({ stages: { verify: { models } } });
const implDone = (box) => box.wf("transition", "implDone");

/** Processes that have this sandbox's home. */
function survivors(box) {
	const listed = execFileSync("ps", ["axeww", "-o", "command="], { encoding: "utf8", maxBuffer: Infinity });
	return listed.split("\n").filter((line) => line.split(" ").includes(`HOME=${box.env.HOME}`));
}

for (const [fault, reply, settings] of [
	["401", { status: 401 }],
	["429", { status: 429 }],
	["500", { status: 500 }],
	["a cut stream", { ...PASS, cut: true }],
	["the output limit", { ...PASS, finish: "length" }],
	["a hang", { hang: true }, { verifyTimeout: 3000 }],
	["an unknown model", { status: 404 }, reviewedBy("scripted/gone")],
	["an unknown provider", PASS, reviewedBy("nobody/model")],
	["another model answering", PASS, reviewedBy("scripted/crit")],
]) {
	test(`in a review, ${fault} holds and never passes`, async (t) => {
		const box = await Sandbox.create(t, { settings });
		box.piSettings({ retry: { maxRetries: 1, baseDelayMs: 1, provider: { maxRetries: 0 } } });
		box.model.reviewer = () => reply;
		await box.wf("start", "Task");
		const { code, stage, hold, round } = await box.wf("transition", "approvePlan", "--content", "A plan.");
		assert.deepEqual([code, stage, hold.reason, round], [4, "plan", "reviewUnavailable", 1]);
		await until(() => !survivors(box).length);
	});
}

test("reviewers can run commands, and cannot change the project", async (t) => {
	const box = await Sandbox.create(t);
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
