/** What the guard adds to a tool call, with a large workflow active. */

import { statSync } from "node:fs";
import { fail, PASS } from "../e2e/support/model.mjs";
import { Sandbox } from "../e2e/support/sandbox.mjs";
import { table, time } from "./support.mjs";

const box = await Sandbox.create();
const titles = Array.from({ length: 100 }, (_, at) => `Move part ${at} of the shop to the new database`);
box.write(
	`${box.dir}/plan.md`,
	titles.map((title) => `## ${title}\n${"Check every caller. ".repeat(50)}`).join("\n"),
);
await box.wf("start", "Move the shop");
await box.wf("transition", "setTodos", "--content", JSON.stringify(titles));
const findings = (round) =>
	titles.slice(0, 25).map((_, at) => `\`part${round}_${at}.js:1\` loses row ${round}${at}.`);
for (const round of [1, 2, 3, 4]) {
	box.model.reviewer = () => (round < 4 ? fail(findings(round).join("\n🔴 CRITICAL: ")) : PASS);
	await box.wf("transition", "approvePlan", "--content-file", "../plan.md");
}
await box.wf("transition", "replan");

const confined = async (command) => (await box.wf("guard", "--", command)).command;
const [version, check, ...shells] = await time(box, [
	"wf --version",
	"wf guard check --json -- 'git log --oneline | head -5 && rg -n TODO src'",
	"bash -c true",
	await confined("true"),
	"bash -c 'eval $NOTHING'",
	await confined("eval $NOTHING"),
]);
const { sandbox } = await box.wf("status");
const kilobytes = Math.round(statSync(`${box.project}/.git/wf/state`).size / 1024);
const ms = (value) => `${value.toFixed(2)} ms`;
const added = (name, bare, wrapped) => [
	name,
	ms(wrapped),
	`\`bash -c\`: ${ms(bare)}`,
	`+${ms(wrapped - bare)}`,
];
table(
	`Guard (state of ${kilobytes} KiB, sandbox ${sandbox})`,
	["", "Time", "Against", ""],
	[
		["`wf guard check`", ms(check), `\`wf --version\`: ${ms(version)}`, `${(check / version).toFixed(2)}×`],
		added("A confined read", shells[0], shells[1]),
		added("A confined opaque command", shells[2], shells[3]),
	],
);
await box.remove();
