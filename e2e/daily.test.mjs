import assert from "node:assert/strict";
import { basename, join } from "node:path";
import test from "node:test";
import { bash, fail, move, passSettling, say, todos, tool, write } from "./support/model.mjs";
import { Sandbox, until } from "./support/sandbox.mjs";
import { onRemote } from "./support/steps.mjs";

const AUTO = { planApproval: "auto" };
const PIXEL =
	"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const GIVES_UP = Array(3).fill(say("I give up."));
const paint = (file) => [
	move("approvePlan", `# Paint the ${file}`),
	write(file, "green\n"),
	move("implDone"),
	move("compoundDone"),
];
const isDone = async (box, ...flags) => (await box.wf(...flags, "status")).stage === "done";

test("/workflow starts before a new line, after piped input and after files", async (t) => {
	const box = await Sandbox.create(t);
	box.provide({ input: ["text", "image"] });
	box.write("../wishes.md", "The wish from a file.\n");
	box.write("../sketch.png", Buffer.from(PIXEL, "base64"));
	const ways = [
		[["/workflow\nPaint the door"], "", "Paint the door"],
		[["/workflow Paint the door"], "The wish from a pipe.\n", "The wish from a pipe."],
		[["@../wishes.md", "@../sketch.png", "/workflow Paint the door"], "", "The wish from a file."],
	];
	for (const [words, input, expected] of ways) {
		box.model.agent = [write("door", "too early\n"), ...GIVES_UP];
		const { code, stderr } = await box.run(box.pi("-p", ...words), { input });
		const { stage, description } = await box.wf("status");
		assert.deepEqual([stage, box.has("door")], ["plan", false], stderr);
		assert.ok(description.startsWith("Paint the door") && description.includes(expected), description);
		assert.notEqual(code, 0);
		await box.wf("cancel");
	}
	assert.match(JSON.stringify(box.model.from("agent").at(-1).body), /"image_url"/);
});

test("/workflow starts after paths, as typed or as Pi completes them, and not after other words", async (t) => {
	const box = await Sandbox.create(t);
	const pi = box.rpc();
	box.model.agent = [say("It starts one."), say("Which shade?")];
	await pi.prompt("Explain /workflow to me");
	assert.equal((await box.wf("status")).active, false);
	await pi.prompt("README.md @sketch.png /workflow Paint the door");
	assert.match((await box.wf("status")).description, /^Paint the door[\s\S]*README\.md @sketch\.png/);
});

test("with wf's tool left out, nothing starts", async (t) => {
	const box = await Sandbox.create(t);
	const { code, stderr } = await box.print("/workflow Paint", "--tools", "read,bash");
	assert.match(stderr, /--tools has left out workflow_transition/);
	assert.deepEqual([code === 0, box.model.requests, (await box.wf("status")).active], [false, [], false]);
});

test("two workflows run at once, each in its own checkout", async (t) => {
	const settings = { ...AUTO, worktreeSetup: ["mkdir deps && echo ready > deps/state"] };
	const box = await Sandbox.create(t, { settings, files: { ".gitignore": "deps/\n" } });
	await box.wf("trust");
	const script = (thing) => [
		move("approvePlan", `# Paint the ${thing}`),
		bash(`cp deps/state ${thing}`),
		move("implDone"),
		tool("project_memory", { action: "add", category: "gotchas", value: `The ${thing} needs primer` }),
		move("compoundDone", `Sand the ${thing} first, or the paint peels.`),
	];
	const scripts = { door: script("door"), fence: script("fence") };
	let listed;
	const next = async ({ text }) => {
		const own = scripts[text.includes("Paint the door") ? "door" : "fence"];
		// Neither finishes until both are at their last step.
		if (own.length === 1) {
			await until(() => Object.values(scripts).every((steps) => steps.length <= 1));
			listed ??= box.wf("list");
			await listed;
		}
		return own.shift();
	};
	box.model.agent = Array(10).fill(next);
	const things = Object.keys(scripts);
	const runs = await Promise.all(things.map((it) => box.print(`/workflow --worktree Paint the ${it}`)));
	for (const { code, stderr } of runs) assert.equal(code, 0, stderr);

	const { workflows } = await listed;
	assert.deepEqual(workflows.map(({ folder, stage }) => [basename(folder), stage]).sort(), [
		["paint-door", "compound"],
		["paint-fence", "compound"],
	]);
	for (const { branch, folder } of workflows) {
		const thing = branch.split("-").at(-1);
		assert.equal(box.git("diff", "--name-only", "main", onRemote(box, branch)), thing);
		assert.equal(box.git("show", `${branch}:${thing}`), "ready");
		assert.equal((await box.wf("-C", folder, "leave")).code, 0);
		assert.equal(box.has(folder), false);
	}
	assert.deepEqual([box.git("branch", "--show-current"), box.git("status", "--porcelain")], ["main", ""]);

	for (const { branch } of workflows) box.git("merge", "--no-edit", branch);
	box.model.agent = [...GIVES_UP];
	await box.print("/workflow Stop the paint peeling from the door and the fence");
	const { text } = box.model.from("agent").at(-1);
	for (const thing of things) {
		assert.ok(text.includes(`The ${thing} needs primer`) && text.includes(`Sand the ${thing}`), text);
	}
});

test("a second Pi only reads until its person chooses", async (t) => {
	const box = await Sandbox.create(t, { settings: AUTO });
	box.model.agent = [move("approvePlan", "# Paint the door"), say("Which shade?")];
	const first = box.rpc();
	await first.prompt("/workflow --quick Paint the door");

	box.model.agent = [write("stray", "x\n"), say("I could not.")];
	await box.print("Leave a note");
	const second = box.rpc(["worktree"]);
	box.model.agent = [bash("echo x > stray"), say("I could not.")];
	await second.prompt("Leave a note");
	assert.equal(box.has("stray"), false);
	assert.deepEqual((await box.wf("said")).said, []);

	box.model.agent = paint("fence");
	await second.prompt("/workflow --quick Paint the fence");
	const { folder } = (await box.wf("list")).workflows.at(-1);
	await until(() => isDone(box, "-C", folder));
	assert.equal(box.git("diff", "--name-only", "main", "wf/paint-fence"), "fence");
	assert.match(second.dialogs[0].title, /Another agent is running a workflow here: Paint the door/);

	await second.idle();
	await second.prompt("/workflow-leave", 0);
	await until(() => !box.has(join(folder, ".git")));
	second.answers.push("take over");
	await second.prompt("/workflow", 0);
	box.model.agent = [write("stray", "x\n"), say("I could not.")];
	await first.prompt("Leave a note");
	box.model.agent = paint("door").slice(1);
	await second.prompt("Green");
	assert.equal(box.git("diff", "--name-only", "main", "wf/paint-door"), "door");
});

test("a later workflow keeps the conversation, and not the last one's history", async (t) => {
	const box = await Sandbox.create(t, { settings: AUTO });
	box.model.agent = [bash("echo an-old-$((1 + 1))-output"), ...paint("door")];
	const pi = box.rpc();
	await pi.prompt("/workflow --quick Paint the door");
	box.model.agent = [say("Because it hides the dirt.")];
	await pi.prompt("Why green?");
	const question = box.model.from("agent").at(-1);
	assert.match(question.text, /an-old-2-output/);
	assert.doesNotMatch(question.last, /approvePlan|Repo Map/);

	box.model.agent = [say("Which fence?")];
	await pi.prompt("/workflow --quick --here Paint the fence");
	const { text } = box.model.from("agent").at(-1);
	assert.doesNotMatch(text, /an-old-2-output/);
	assert.match(text, /finished this task: Paint the door[\s\S]*Why green\?[\s\S]*hides the dirt/);
});

test("the person sees what is kept of their words, removes some, and rules on a finding", async (t) => {
	const box = await Sandbox.create(t);
	const pi = box.rpc(["approve"]);
	box.model.agent = [todos("Door", "Fence"), move("approvePlan", "Paint both."), say("Which shade?")];
	await pi.prompt("/workflow --quick Paint the garden");
	assert.match(pi.dialogs[0].title, /TODOs: #1 Door, #2 Fence/);
	box.model.agent = [say("Anything else?"), say("Anything else?")];
	await pi.prompt("Use olive paint");
	await pi.prompt("Use a roller");
	assert.match(pi.notices, /wf keeps that/);
	pi.answers.push("2");
	await pi.prompt("/workflow-said", 0);
	assert.deepEqual((await box.wf("said")).said, ["Use olive paint"]);

	box.model.reviewer = () => fail("`door:1` has only one coat.");
	box.model.agent = [write("door", "olive\n"), move("implDone"), say("Is one coat enough?")];
	await pi.prompt("Go ahead");
	assert.match(box.model.from("reviewer")[0].text, /Use olive paint/);
	assert.doesNotMatch(box.model.from("reviewer")[0].text, /roller/);
	pi.answers.push("waive F1");
	await pi.prompt("/workflow-finding", 0);
	box.model.reviewer = ({ text }) => passSettling(text);
	box.model.agent = [move("implDone"), move("compoundDone"), say("Which shade for the fence?")];
	await pi.prompt("One is enough");
	assert.match(box.git("log", "-1", "--format=%(trailers)"), /Wf-Waived: finding/);

	box.model.agent = [write("fence", "olive\n"), move("implDone"), say("Shall I commit?")];
	await pi.prompt("The same");
	assert.match(box.model.from("agent").at(-1).last, /out of `limits`:\n- Waived: .*only one coat/);
});

test("a question and the end run the person's command, and the way back is offered", async (t) => {
	const box = await Sandbox.create(t);
	await box.wf("settings", "set", "--local", "notify", 'echo "$WF_EVENT: $WF_TASK" >> ../rung');
	box.model.agent = paint("door");
	const pi = box.rpc(["approve"]);
	await pi.prompt("/workflow --quick Paint the $(door)");
	const rung = ["question", "done"].map((event) => `${event}: Paint the $(door)\n`);
	assert.equal(box.read("../rung"), rung.join(""));
	assert.match(JSON.stringify(pi.records), /\/workflow-leave/);
	await pi.prompt("/workflow-leave", 0);
	assert.equal(box.git("branch", "--show-current"), "main");
});

test("a weak model's slips are taken as meant, or named", async (t) => {
	const box = await Sandbox.create(t, { settings: AUTO });
	const plan = "Both get paint.\n\n## TODO #1: Door\nGreen.\n\n## TODO #2: Fence\nWhite.";
	box.model.agent = [
		say('workflow_transition({"action": "approvePlan", "content": "Paint."})'),
		tool("workflow_transition", { action: "approvePlan", steps: plan }),
		tool("workflow_transition", { action: "approvePlan", plan }),
		...GIVES_UP,
	];
	await box.print("/workflow --quick Paint the garden");
	const [, nudged, named] = box.model.from("agent");
	assert.match(nudged.text, /no tool call arrived/i);
	assert.match(named.last, /no parameter "steps"/);
	const { stage, todos: made } = await box.wf("status");
	assert.deepEqual([stage, made.map(({ title }) => title)], ["implement", ["Door", "Fence"]]);
});
