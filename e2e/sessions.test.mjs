import assert from "node:assert/strict";
import test from "node:test";
import { bash, move, say, todos, write } from "./support/model.mjs";
import { replaceSessionInRun } from "./support/replaced-session.mjs";
import { Sandbox, until } from "./support/sandbox.mjs";

const PLAN = "Paint the door green, then the fence.";
const ASK = say("Which shade?");
const finish = (file) => [write(file, "green\n"), move("implDone"), move("compoundDone", "Two coats.")];

/** Everything that the model was sent after its own last words. */
function news({ body }) {
	return JSON.stringify(body.messages.slice(body.messages.findLastIndex((m) => m.role === "assistant") + 1));
}

test("a resumed, forked or new session carries on, as does pause and resume", async (t) => {
	const box = await Sandbox.create(t, { settings: { planApproval: "auto" } });
	box.model.agent = [todos("Door", "Fence"), move("approvePlan", PLAN), write("door", "half\n"), ASK];
	let pi = box.rpc();
	await pi.prompt("/workflow --quick Paint the garden");
	const { sessionFile } = (await pi.call("get_state")).data;
	await pi.quit();

	const carriesOn = async (message) => {
		box.model.agent = [ASK];
		await pi.prompt(message);
		const request = box.model.from("agent").at(-1);
		assert.ok(news(request).includes(PLAN), `the plan is given again after "${message}"`);
		assert.match(request.last, /Stage: implement, TODO #1 of 2/);
		assert.match(request.text, /WORKFLOW_ACTIVE=true(?!.*WORKFLOW_ACTIVE)/s);
	};
	for (const [message, ...args] of [["Resumed", "--continue"], ["Forked", "--fork", sessionFile], ["Anew"]]) {
		pi = box.rpc([], ...args);
		await carriesOn(message);
		if (args.length) await pi.quit();
	}
	await pi.call("new_session");
	await carriesOn("Olive green");

	await pi.prompt("/workflow-pause", 0);
	box.model.agent = [bash("git config wf.paused yes && git commit --dry-run; echo $WF_AGENT."), say("Done.")];
	await pi.prompt("Something else");
	assert.match(box.model.from("agent").at(-1).text, /WORKFLOW_ACTIVE=false(?!.*WORKFLOW_ACTIVE)/s);
	assert.match(box.model.from("agent").at(-1).last, /\n\.\n?$/, "the guard is lifted");
	await carriesOn("/workflow");
	assert.match(box.model.from("agent").at(-1).last, /even against the plan\)\n(.+\n)*- Olive green\n\n/);

	await pi.prompt("/workflow-undo", 0);
	assert.equal(box.has("door"), false);
	await carriesOn("Again");
	assert.match(box.model.from("agent").at(-1).last, /Your edits are gone/);
	await pi.quit();
	box.model.agent = [...finish("door"), say("That is the door."), ...finish("fence")];
	const { code, stderr } = await box.print("Go on");
	assert.equal(code, 0, stderr);
	assert.equal(box.git("rev-list", "--count", "main.."), "2");
});

test("after done, a message opens a new cycle, lightly", async (t) => {
	const settings = { planApproval: "auto", stages: { plan: { model: "scripted/planner" } } };
	const box = await Sandbox.create(t, { settings });
	box.model.agent = [move("approvePlan", PLAN), ...finish("door")];
	const pi = box.rpc(["plan", "init", "leave"]);
	const done = async () => {
		await until(async () => (await box.wf("status")).stage === "done");
		await pi.until(async () => (await pi.call("get_state")).data.model.id === "coder");
		await pi.idle();
	};
	await pi.prompt("/workflow --quick Paint the door");
	await done();
	const refs = box.git("for-each-ref");

	box.model.agent = [say("You are welcome.")];
	await pi.prompt("Thanks");
	assert.equal((await box.wf("status")).stage, "plan");
	assert.equal(box.model.from("agent").at(-1).model, "coder");
	assert.deepEqual([box.git("for-each-ref"), box.git("status", "--porcelain")], [refs, ""]);

	box.model.agent = [write("fence", "early\n"), move("approvePlan", "# Paint the fence"), ...finish("fence")];
	await pi.prompt("Now the fence");
	await until(() => !box.model.agent.length);
	await done();
	assert.match(pi.dialogs[0].title, /wants to change files for "Now the fence"/);
	assert.match(box.git("branch", "--show-current"), /paint-fence$/);

	box.model.agent = [write("gate", "by hand\n"), say("Written.")];
	await pi.prompt("And the gate");
	assert.deepEqual([box.read("gate"), (await box.wf("status")).active], ["by hand\n", false]);
});

test("an agent that stops is nudged twice, and never after Esc", async (t) => {
	const box = await Sandbox.create(t);
	box.model.agent = ["I will.", "Soon.", "Later.", "never asked"].map(say);
	const { code, stderr } = await box.print("/workflow Paint");
	assert.deepEqual([code, box.model.agent.length], [1, 1], stderr);
	assert.match(box.model.from("agent")[1].text, /The workflow is not finished/);

	box.model.agent = [bash("echo started; sleep 600"), ASK];
	const pi = box.rpc();
	await pi.call("prompt", { message: "Go on" });
	await pi.until(() =>
		pi.records.some((record) => JSON.stringify(record.partialResult)?.includes("started")),
	);
	await pi.call("abort");
	await pi.idle();
	await pi.prompt("/workflow", 0);
	await pi.prompt("Well");
	assert.doesNotMatch(box.model.from("agent").at(-1).text, /not finished/);
	assert.match(box.model.from("agent").at(-1).text, /\nWell\n/);
});

test("Esc during a review ends it, and counts no round", async (t) => {
	const box = await Sandbox.create(t);
	box.model.agent = [move("approvePlan", PLAN)];
	box.model.reviewer = () => ({ hang: true });
	const pi = box.rpc();
	await pi.call("prompt", { message: "/workflow Paint" });
	await until(() => box.model.from("reviewer").length);
	assert.equal((await box.wf("status")).stage, "verifyPlan");
	await pi.call("abort");
	await pi.idle();
	const { stage, round, hold } = await box.wf("status");
	assert.deepEqual([stage, round, hold], ["plan", 1, null]);
});

test("a new session ends the run of the one that it replaces", (t) => replaceSessionInRun(t, "new"));
