/** The npm packages' layout and their `wf` command. `scripts/check-install` tries real packages. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import test from "node:test";
import { CHECKOUT, Sandbox } from "./support/sandbox.mjs";

const PLATFORM = `${process.platform}-${process.arch}`;

/** Lays the packages out as npm would, with `script` as the program, and returns the command's file. */
function install(box, script) {
	const assemble = (name, ...args) => {
		const folder = join(box.dir, "node_modules", name);
		execFileSync(process.execPath, ["scripts/assemble.mjs", folder, ...args], { cwd: CHECKOUT });
	};
	assemble("pi-wf");
	if (script) {
		box.write("../program", `#!/bin/sh\n${script}\n`, 0o755);
		assemble(`pi-wf-${PLATFORM}`, PLATFORM, join(box.dir, "program"));
	}
	return join(box.dir, "node_modules/pi-wf/bin/wf.js");
}

test("the command passes on arguments, input and the exit status", async (t) => {
	const box = await Sandbox.create(t, { repository: false });
	const wf = install(box, 'echo "$2"; cat >&2; exit 4');
	const ran = await box.run([wf, "one", "two words"], { input: "typed" });
	assert.deepEqual(ran, { code: 4, stdout: "two words\n", stderr: "typed" });
});

test("the command passes a signal on, and waits for the program to tidy up", async (t) => {
	const box = await Sandbox.create(t, { repository: false });
	const waits = "for second in 1 2 3 4 5 6 7 8 9; do sleep 1; done";
	const child = box.spawn([install(box, `trap 'exit 7' TERM; echo ready; ${waits}`)]);
	await once(child.stdout, "data");
	child.kill("SIGTERM");
	assert.equal(await child.ended, 7);
});

test("the command does not report a crash as success", async (t) => {
	const box = await Sandbox.create(t, { repository: false });
	assert.equal((await box.run([install(box, "kill -9 $$")])).code, 137);
});

for (const [platform, advice] of [
	["win32", /Use WSL/],
	["freebsd", /no prebuilt wf for freebsd/],
	["darwin", /pi-wf-darwin-\w+ is missing/],
]) {
	test(`with no program for ${platform}, the command says what to do`, async (t) => {
		const box = await Sandbox.create(t, { repository: false });
		box.write("../pretend.cjs", `Object.defineProperty(process, "platform", { value: "${platform}" });`);
		const { code, stderr } = await box.run([process.execPath, "--require", "../pretend.cjs", install(box)]);
		assert.match(stderr, advice);
		assert.equal(code, 3);
	});
}
