/** What the person sees in Pi's own interface, which tmux draws. */

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import test from "node:test";
import { move, PASS, tool, write } from "./support/model.mjs";
import { Sandbox, until } from "./support/sandbox.mjs";

const skip = spawnSync("tmux", ["-V"]).error && "tmux is not installed";

class Terminal {
	constructor(box) {
		this.box = box;
		this.tmux("new-session", "-d", "-x", "100", "-y", "30", ...box.pi());
	}

	tmux(...args) {
		const { dir, project, env } = this.box;
		const options = { cwd: project, env, encoding: "utf8" };
		return spawnSync("tmux", ["-S", join(dir, "tmux"), ...args], options).stdout;
	}

	press(...keys) {
		this.tmux("send-keys", ...keys);
	}

	/** Returns the screen once it matches. */
	async shows(pattern) {
		const screen = () => this.tmux("capture-pane", "-p");
		await until(() => pattern.test(screen())).catch(() => assert.match(screen(), pattern));
		return screen();
	}
}

test("each screen ends with what the person needs next", { skip }, async (t) => {
	let terminal;
	t.after(() => terminal?.tmux("kill-server"));
	const box = await Sandbox.create(t, { settings: { notes: "local" } });
	const summary = Array.from({ length: 30 }, (_, at) => `- Coat ${at + 1} is green.`).join("\n");
	box.model.agent = [move("approvePlan", "Paint it."), write("door", "green\n"), move("implDone")];
	box.model.reviewer = () => ({ hang: true });
	terminal = new Terminal(box);
	await terminal.shows(/coder/);
	terminal.press("/workflow --quick Paint the door", "Enter");
	await until(() => box.model.from("reviewer").length);
	terminal.press("Is it dry?", "Enter");
	await terminal.shows(/Your message waits/);
	terminal.press("Escape");
	const interrupted = await terminal.shows(/Interrupted[\s\S]*Send any message to carry on/);
	assert.doesNotMatch(interrupted, /workflow_transition/);

	box.model.reviewer = () => PASS;
	box.model.agent = [move("implDone"), tool("workflow_transition", { action: "compoundDone", summary })];
	terminal.press("Enter");
	await terminal.shows(/Coat 30[\s\S]*diff: read the diff/);
	terminal.press("Down", "Down", "Enter");
	await terminal.shows(/\+green[\s\S]*q goes back/);
	terminal.press("q");
	await terminal.shows(/approve: push it/);
	terminal.press("Enter");
	await terminal.shows(/Coat 30[\s\S]*Done\. 1 commit on wf\/paint-door, pushed/);
});
