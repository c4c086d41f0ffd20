import assert from "node:assert/strict";
import test from "node:test";
import { bash, move, say, todos, tool, write } from "./support/model.mjs";
import { Sandbox, STAND_IN } from "./support/sandbox.mjs";

const ASK = say("Anything else?");
const size = (request) => JSON.stringify(request.body).length;

test("the request that opens TODO 10 is hardly larger than the one that opens TODO 2", async (t) => {
	const box = await Sandbox.create(t, { reviewers: STAND_IN });
	const units = "metre gram second ampere kelvin mole candela newton joule watt".split(" ");
	const titles = units.map((unit) => `Convert the ${unit}`);
	const sections = units.map((unit, at) => `## TODO #${at + 1}: ${titles[at]}\nAdd \`src/${unit}.js\`.`);
	box.model.agent = [
		todos(...titles),
		move("approvePlan", sections.join("\n\n")),
		...units.flatMap((unit) => [
			write(`src/${unit}.js`, `export function ${unit}(value) {\n${"\t// padding\n".repeat(200)}}\n`),
			move("implDone"),
			move("compoundDone", `To convert the ${unit}, multiply first and round once, at the very end.`),
		]),
	];
	const { code, stderr } = await box.print("/workflow --quick Convert units");
	assert.equal(code, 0, stderr);
	const openers = box.model.from("agent").filter(({ last }) => last.includes("[WF_RESET]"));
	assert.equal(openers.length, 9);
	assert.match(openers[8].last, /\[x\] #9 Convert the joule in \w+: src\/joule.js/);
	const ratio = size(openers[8]) / size(openers[0]);
	t.diagnostic(`TODO 10 opens at ${ratio.toFixed(3)} times the size of TODO 2`);
	assert.ok(ratio <= 1.2, `${ratio}`);
});

test("conventions are always given, and a rule when its file is first touched", async (t) => {
	const box = await Sandbox.create(t, { files: { "db/a.sql": "", "db/b.sql": "" } });
	await box.wf("memory", "add", "conventions", "Money is in cents");
	await box.wf("memory", "add", "rules", "*.sql|Every migration has a down step");
	box.model.agent = [
		tool("module_conventions", { action: "create", module: "db", path: "db" }),
		tool("module_conventions", { action: "addConvention", module: "db", value: "Tables are plural" }),
		say("Noted."),
	];
	await box.print("Remember this");
	assert.match(
		box.model.from("agent")[0].last,
		/WORKFLOW_ACTIVE=false\n\n### Conventions\n- Money is in cents/,
	);

	box.model.requests = [];
	box.model.agent = [
		bash("cat README.md"),
		bash("cat db/a.sql"),
		move("approvePlan", "A plan."),
		write("db/b.sql", "-- up\n"),
		move("implDone"),
		move("compoundDone"),
	];
	await box.print("/workflow --quick Tidy up");
	const requests = box.model.from("agent");
	assert.match(requests[0].last, /Money is in cents/);
	assert.deepEqual(
		requests.map(({ last }) => last.includes("down step")),
		[false, false, true, false, false, false],
	);
	assert.match(requests[2].last, /Tables are plural/);
	assert.match(box.model.from("reviewer")[0].text, /down step[\s\S]*Tables are plural/);
});

for (const trigger of ["manual", "automatic"]) {
	test(`${trigger} compaction keeps the plan and brings back nothing`, async (t) => {
		const box = await Sandbox.create(t, { settings: { planApproval: "auto" } });
		box.piSettings({ compaction: { keepRecentTokens: 200 } });
		const chatter = (word) => bash(`seq -f '${word} %g' 400`);
		box.model.agent = [
			todos("One", "Two"),
			move("approvePlan", "The agreed plan."),
			tool("read", { path: "BEFORE-THE-MARKER" }),
			chatter("BEFORE-THE-MARKER"),
			write("one", "1\n"),
			move("implDone"),
			move("compoundDone"),
			chatter("since"),
			chatter("since"),
			{
				text: `${"So far, so good. ".repeat(100)}Anything else?`,
				usage: [trigger === "manual" ? 900 : 120_000, 9],
			},
		];
		const pi = box.rpc();
		await pi.prompt("/workflow --quick Count");
		if (trigger === "manual") assert.ok((await pi.call("compact")).success);
		await pi.until(() => pi.records.some((record) => record.type === "compaction_end"));
		box.model.agent = [bash("ls"), ASK];
		await pi.prompt("Go on");

		const [first, second] = box.model.from("agent").slice(-2);
		const summarised = box.model.from("summariser");
		assert.match(summarised[0].text, /since 1/);
		const { inputTokens } = (await box.wf("status")).usage;
		const usual = (box.model.requests.length - 1) * 2000;
		assert.ok(inputTokens >= usual + (trigger === "manual" ? 900 : 120_000), "the summary is counted");
		for (const { text } of [...summarised, first]) assert.doesNotMatch(text, /BEFORE-THE-MARKER/);
		assert.match(
			first.text,
			/A summary of the conversation[\s\S]*The agreed plan[\s\S]*Now: implement TODO #2/,
		);
		assert.deepEqual(second.body.messages.slice(0, first.body.messages.length), first.body.messages);
	});
}
