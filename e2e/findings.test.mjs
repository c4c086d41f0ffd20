/** Findings that wf reproduces, and hand-ins that need no further turn, in real Pi. */

import assert from "node:assert/strict";
import test from "node:test";
import { bash, move, review, say, together, tool, write } from "./support/model.mjs";
import { GENERATIONS, Sandbox } from "./support/sandbox.mjs";

const claim = (reproduce, problem = "The total drops the tax.", place = "total.txt:1") => ({
	severity: "critical",
	place,
	problem,
	reproduce,
});
const ruling = (word) => review({ rulings: [{ id: "F1", ruling: word, reason: "So it is." }] });
const implDone = (box, notes = "") => box.wf("transition", "implDone", "--content", notes);
const handIn = (more = {}) =>
	tool("workflow_transition", {
		action: "implDone",
		content: "Done.",
		message: "Add the total\n\nThe cart needs one.",
		learned: "Totals are in cents.",
		...more,
	});
const SCRIPT = 'set -e; mkdir "$TMPDIR/own"; echo "got $(cat total.txt)"; grep -q taxed total.txt';

async function withWork(t, options) {
	const box = await Sandbox.create(t, options);
	await box.implementing(undefined, "--quick");
	box.write("total.txt", "bare\n");
	return box;
}

for (const reviewers of GENERATIONS) {
	test(`unfixed work goes back with no request, until its script passes (${reviewers} Pi)`, async (t) => {
		const box = await withWork(t, { reviewers });
		box.model.reviewer = () => review({ findings: [claim(SCRIPT)] });
		const failed = await implDone(box);
		assert.equal(failed.findings[0].reproduced, true);
		assert.match(failed.text, /Reproduced by wf[\s\S]*grep -q taxed[\s\S]*got bare/);

		box.write("total.txt", "still wrong\n");
		const again = await implDone(box, "F1: fixed.");
		assert.deepEqual([again.code, again.stage, box.model.requests.length], [1, "implement", 1]);
		assert.match(again.text, /got still wrong/);

		box.write("total.txt", "taxed\n");
		box.model.reviewer = () => ruling("fixed");
		assert.equal((await implDone(box, "F1: fixed.")).stage, "compound");
		assert.match(box.model.requests[1].text, /It passes now/);

		await box.wf("transition", "rework");
		box.write("total.txt", "bare again\n");
		const { findings } = await implDone(box);
		assert.deepEqual([findings[0].fate, box.model.requests.length], ["open", 2]);
	});
}

test("a disputed script goes to a reviewer, who can withdraw it and cannot call it fixed", async (t) => {
	const box = await withWork(t);
	const replies = [
		review({ findings: [claim(SCRIPT)] }),
		ruling("open"),
		ruling("fixed"),
		ruling("withdrawn"),
	];
	box.model.reviewer = () => replies.shift();
	await implDone(box);
	await implDone(box, "F1: not a fault, because nothing is taxed here.");
	box.write("total.txt", "bare, and tidy\n");
	await implDone(box);
	assert.equal(box.model.requests.length, 2, "the dispute was heard already");
	assert.equal((await implDone(box, "F1: the task leaves tax out.")).stage, "compound");
	assert.match(box.model.requests[3].last, /F1 cannot be ruled fixed/);

	const gotcha = (value) => tool("project_memory", { action: "add", category: "gotchas", value });
	box.model.agent = [
		together(gotcha("A total easily drops the tax"), gotcha("Prices are kept in cents")),
		move("compoundDone", "The total drops the tax. Sums need care."),
	];
	await box.print("Go on");
	assert.match(box.model.from("agent")[1].text, /repeats F1, which was neither reproduced nor fixed/);
	assert.match(box.read(".git/wf-local/memory.json"), /^(?![\s\S]*tax)[\s\S]*in cents/);
	const { stdout } = await box.run(["grep", "-rh", "care", ".git/wf-local/solutions"]);
	assert.equal(stdout, "Sums need care.\n");
});

test("a fix that keeps the script from running is for a reviewer to judge, and wf says so", async (t) => {
	const box = await withWork(t);
	const replies = [review({ findings: [claim("grep -q taxed total.txt")] }), ruling("fixed")];
	box.model.reviewer = () => replies.shift();
	await implDone(box);
	await box.run(["mv", "total.txt", "sum.txt"]);
	assert.equal((await implDone(box, "F1: fixed.")).stage, "compound");
	assert.match(box.model.requests[1].text, /It cannot run now/);
	assert.match((await box.wf("log")).findings[0].text, /a script that no longer runs/);
});

test("a script that passes or cannot run is returned once, and is never shown as reproduced", async (t) => {
	const box = await withWork(t);
	const findings = [
		claim("test -f total.txt"),
		claim("node -e 'require(\"./missing\")'", "Refunds overflow.", "refund.js:1"),
		claim("no-such-runner", "Coupons stack.", "coupon.js:1"),
		claim(undefined, "The manual is stale.", "README.md:1"),
	];
	const mended = findings.with(2, { ...findings[2], reproduce: SCRIPT });
	const replies = [review({ findings }), review({ findings: mended })];
	box.model.reviewer = () => replies.shift();
	const verdict = await implDone(box);
	assert.match(
		box.model.requests[1].last,
		/finding 1 passes[\s\S]*finding 2 cannot run[\s\S]*finding 3 cannot/,
	);
	assert.deepEqual(
		verdict.findings.map(({ reproduced, fate }) => [reproduced, fate]),
		[false, false, true, null].map((it) => [it, "open"]),
	);
	assert.equal(verdict.text.match(/\(Reproduced/g).length, 1);
	assert.match(verdict.findings[0].text, /Not reproduced: its script passes/);
});

for (const level of ["best", "landlock", "none"]) {
	test(`a script cannot change the project or reach the network (sandbox: ${level})`, async (t) => {
		const files = { ".gitignore": "node_modules\n", "node_modules/dep/index.js": "theirs\n" };
		const box = await withWork(t, { files });
		box.env.WF_SANDBOX = level;
		const paths = ["total.txt", "new.txt", "node_modules/dep/index.js", ".git/config"];
		const targets = [...paths, ...paths.map((path) => `${box.project}/${path}`)];
		// A path that is spelled out would be pointed at the view.
		const encoded = Buffer.from(JSON.stringify(targets)).toString("hex");
		const script = `node -e '
			for (const path of JSON.parse(Buffer.from("${encoded}", "hex")))
				try { fs.appendFileSync(path, "# spoiled\\n") } catch {}
			fetch("${box.model.url}/reached").then(() => console.log("online"), () => console.log("offline"))
				.then(() => process.exit(1))'`;
		let wasReached = false;
		box.model.server.on("request", ({ url }) => {
			wasReached ||= url.endsWith("/reached");
		});
		const findings = [claim(script), claim("git push origin HEAD:stray; false", "It leaks.", "b.js:1")];
		box.model.reviewer = () => review({ findings });
		const verdict = await implDone(box);
		const hasSandbox = (await box.wf("doctor")).sandbox !== "none" && level !== "none";
		assert.deepEqual(
			verdict.findings.map((it) => it.reproduced),
			[hasSandbox, false],
		);
		assert.equal(wasReached, false);
		assert.equal((await box.run(["grep", "-rlx", "# spoiled", box.project])).stdout, "");
		assert.equal(box.git("--git-dir", box.remote, "branch"), "* main");
	});
}

test("reviewers get the agent's question with the person's answer", async (t) => {
	const box = await Sandbox.create(t);
	box.model.agent = [say("Shall refunds count too?"), move("approvePlan", "A plan."), say("Stopping?")];
	const pi = box.rpc();
	await pi.prompt("/workflow Add totals");
	await pi.prompt("yes");
	const [{ text }] = box.model.from("reviewer");
	assert.match(text, /The agent asked: Shall refunds count too\?\n +The person answered: yes/);
	assert.deepEqual((await box.wf("said")).said, ["yes"]);
});

for (const generation of GENERATIONS) {
	test(`one line with --quick takes two requests of wf's and one dialog (${generation} Pi)`, async (t) => {
		const box = await Sandbox.create(t, { generation });
		const edit = tool("edit", { path: "README.md", edits: [{ oldText: "Store", newText: "Market" }] });
		box.model.agent = [
			bash("cat README.md"),
			together(move("approvePlan", "Rename the shop."), edit, handIn()),
			together(write("README.md", "# Market\n"), handIn()),
		];
		const pi = box.rpc(["approve"]);
		pi.routine = [];
		await pi.prompt("/workflow --quick Rename the shop");
		assert.match(box.model.from("agent")[2].last, /an earlier call of the same message failed/);
		assert.deepEqual(
			box.model.requests.map(({ role }) => role),
			["agent", "agent", "agent", "reviewer"],
		);
		assert.deepEqual(
			pi.dialogs.map(({ title }) => title.split(".")[0]),
			["Everything is committed"],
		);
		const { stage, branch } = await box.wf("status");
		assert.equal(stage, "done");
		assert.match(box.git("--git-dir", box.remote, "log", "-1", branch), /Add the total\s+The cart needs one/);
	});
}

for (const moment of ["the review", "the agent's last reply"]) {
	test(`what the person types during ${moment} reaches the agent before the commit`, async (t) => {
		const box = await Sandbox.create(t);
		const pi = box.rpc();
		const during = (when, reply) => async () => {
			if (when === moment) await pi.call("prompt", { message: "In cents?", streamingBehavior: "steer" });
			return reply;
		};
		box.model.agent = [
			during(
				"the agent's last reply",
				together(move("approvePlan", "Go."), write("total.txt", "1\n"), handIn()),
			),
			({ last }) => {
				assert.deepEqual([last, box.git("rev-list", "--count", "@")], ["In cents?", "1"]);
				return move("compoundDone");
			},
		];
		box.model.reviewer = during("the review", review());
		await pi.prompt("/workflow --quick Add totals");
		assert.deepEqual([box.model.agent, box.git("log", "-1", "--format=%s")], [[], "Add the total"]);
	});
}
