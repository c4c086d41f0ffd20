/** `scripts/demo`. */

import { Sandbox, WF } from "./support/sandbox.mjs";
import * as story from "./support/story.mjs";

const interactive = process.argv.includes("--tui");
const box = await Sandbox.create(undefined, { files: story.FILES });
const slowly = (reply) => ({ ...reply, delay: interactive ? 700 : 0 });
box.model.agent = story.agent().map(slowly);
box.model.reviewer = (request) => slowly(story.reviewer(request));

async function show(label, command) {
	console.log(`\n$ ${label}`);
	const { TERM = "xterm", COLORTERM = "" } = process.env;
	return box.spawn(command, { stdio: "inherit", env: { TERM, COLORTERM } }).ended;
}

console.log(`Pi, git, the tests and wf are real here. The model is scripted: the agent's and the reviewers'
words are fixed, so no account or key is needed. It all happens in a temporary folder.`);
try {
	const message = `/workflow ${story.TASK}`;
	process.exitCode = interactive
		? await show(`pi "${message}"`, box.pi(message))
		: await show(`pi -p "${message}"`, box.pi("-p", message));
	await show("wf log --markdown", [WF, "log", "--markdown"]);
	await show("git log --oneline", ["git", "--no-pager", "log", "--oneline", "--decorate"]);
} finally {
	await box.remove();
}
