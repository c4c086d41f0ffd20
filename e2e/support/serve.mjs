/**
 * A sandbox for the tests in `crates/wf-cli`: prints its project and environment as one JSON line,
 * and lasts until its input is closed. Reviewers object to anything marked `FLAW: ...`.
 */

import { fail, passSettling } from "./model.mjs";
import { Sandbox } from "./sandbox.mjs";

const box = await Sandbox.create();
box.model.reviewer = ({ text }) => {
	const added = text.split("\n").filter((line) => !line.startsWith("-"));
	const flaw = /FLAW: (.*)/.exec(added.join("\n"));
	return flaw ? fail(flaw[1]) : passSettling(text);
};
console.log(JSON.stringify({ dir: box.dir, project: box.project, env: box.env }));
process.stdin.on("end", () => box.remove()).resume();
