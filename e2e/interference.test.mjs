/** The person, a terminal or a second Pi acting while the agent is at work. */

import assert from "node:assert/strict";
import test from "node:test";
import { bash, move, PASS, say, write } from "./support/model.mjs";
import { Sandbox, until } from "./support/sandbox.mjs";

const ASK = say("Anything else?");
const lastRequest = (box) => box.model.from("agent").at(-1);

/** A reply that is served only after `action`. */
const after = (action, reply) => async () => {
	await action();
	return reply;
};

test("cancelling from a terminal ends the run, and does not set the agent free", async (t) => {
	const box = await Sandbox.create(t);
	const commit = bash("git add -A && git commit -m unreviewed");
	box.model.agent = [
		move("approvePlan"),
		write("a", "x"),
		after(() => box.wf("cancel"), commit),
		commit,
		commit,
	];
	const { code, stderr } = await box.print("/workflow --quick Write a");
	assert.deepEqual([code, box.git("status", "--porcelain")], [1, "?? a"]);
	assert.match(stderr, /cancelled or paused/);
});

test("a second Pi with nobody at it only looks on", async (t) => {
	const box = await Sandbox.create(t);
	box.model.agent = [ASK];
	await box.rpc().prompt("/workflow --quick Write a");
	box.model.agent = [move("approvePlan"), say("It is a shop."), say("never asked")];
	assert.deepEqual(await box.print("What is this?"), { code: 0, stdout: "It is a shop.\n", stderr: "" });
	assert.match(lastRequest(box).last, /Another agent is running the workflow/);
	const { stage, amendments } = await box.wf("log");
	assert.deepEqual([stage, amendments], ["plan", []]);
});

test("a question answered from a terminal closes its dialog, and the agent hears", async (t) => {
	const box = await Sandbox.create(t);
	box.model.agent = [move("approvePlan", "Plan one."), ASK];
	const pi = box.rpc([new Promise(() => {})]);
	const run = pi.prompt("/workflow Write a");
	await pi.until(() => pi.dialogs.length);
	await box.wf("decide", "revise", "--note", "Use SQLite");
	await run;
	assert.match(lastRequest(box).last, /answered or changed elsewhere[\s\S]*Use SQLite[\s\S]*Stage: plan/);
});

test("an answer to an old dialog does not approve a new plan", async (t) => {
	const box = await Sandbox.create(t);
	box.model.agent = [move("approvePlan", "Plan one.")];
	let replaced = false;
	const pi = box.rpc([until(() => replaced).then(() => "approve")]);
	const run = pi.prompt("/workflow Write a");
	await pi.until(() => pi.dialogs.length);
	await box.wf("decide", "revise");
	const request = { present: true, input: { action: "approvePlan", content: "Plan two." } };
	await box.run(["wf", "hook", "transition"], { input: JSON.stringify(request) });
	replaced = true;
	await run;
	assert.equal((await box.wf("status")).stage, "plan");
});

test("steering amends the task, and a follow-up opens the next cycle", async (t) => {
	const box = await Sandbox.create(t, { settings: { planApproval: "auto" } });
	const pi = box.rpc();
	box.model.agent = [
		move("approvePlan"),
		after(() => pi.call("steer", { message: "Name it b" }), write("b", "x")),
		move("implDone"),
		after(() => pi.call("follow_up", { message: "Then add a changelog" }), move("compoundDone")),
		ASK,
		ASK,
	];
	await pi.prompt("/workflow --quick Write a");
	await until(() => lastRequest(box).text.includes("The last workflow is done"));
	assert.match(box.model.from("reviewer")[0].text, /Name it b/);
	assert.doesNotMatch(box.model.from("reviewer")[0].text, /changelog/);
	assert.equal((await box.wf("status")).description, "Then add a changelog");
});

test("a template is kept in full, and print mode still reports a hold", async (t) => {
	const box = await Sandbox.create(t);
	box.write(`${box.agentDir}/prompts/strict.md`, "Never use floats.");
	await box.implementing(undefined, "--quick");
	box.model.agent = [write("prices", "cents\n"), move("implDone")];
	box.model.reviewer = () => ({ status: 401 });
	const { code, stderr } = await box.print("/strict");
	assert.equal(code, 4, stderr);
	assert.match(stderr, /Waiting for you[\s\S]*wf decide retry/);
	assert.match(box.model.from("reviewer")[0].text, /Never use floats/);

	box.model.reviewer = () => ({ hang: true });
	const pi = box.rpc(["retry"]);
	await pi.prompt("/workflow", 0);
	assert.equal((await box.wf("status")).stage, "verifyImpl", "the command ends while the review goes on");
	await pi.prompt("/workflow-pause", 0);
	box.model.reviewer = () => PASS;
	box.model.agent = [move("implDone"), move("compoundDone")];
	await pi.prompt("/workflow");
	await pi.prompt("/workflow-cancel", 0);
	assert.deepEqual([(await box.wf("status")).stage, pi.widgets.at(-1)], ["done", ""]);
});

test("an agent that only answers the person is not nudged", async (t) => {
	const box = await Sandbox.create(t);
	await box.implementing(undefined, "--quick");
	box.model.agent = [say("I will wait."), ASK];
	const pi = box.rpc();
	await pi.prompt("Stop. Do nothing until I say so.");
	await pi.prompt("/workflow cancel", 0);
	await pi.prompt("Now go");
	assert.match(pi.notices, /Use \/workflow \[--quick\]/);
	assert.doesNotMatch(lastRequest(box).text, /not finished/);
});

test("a plan that the person edits goes back to the agent", async (t) => {
	const box = await Sandbox.create(t);
	box.model.agent = [move("approvePlan", "Use floats."), ASK];
	const pi = box.rpc(["edit", "Use floats.", "edit", "Use cents."]);
	await pi.prompt("/workflow Add prices");
	assert.match(lastRequest(box).last, /I want this plan:\n\nUse cents/);
});
