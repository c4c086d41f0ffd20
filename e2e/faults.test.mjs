/** A short run of the fault campaign. `scripts/faults` runs a long one. */

import assert from "node:assert/strict";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { campaign } from "./support/campaign.mjs";
import { noSmallDisk } from "./support/faults.mjs";
import { Sandbox } from "./support/sandbox.mjs";

test("kill -9 at random moments loses nothing", async () => {
	const { failures, struck } = await campaign("kill", 6, 1);
	assert.equal(failures.join("\n"), "");
	assert.notDeepEqual(struck, {});
});

test("a full disk loses nothing", { skip: noSmallDisk() }, async (t) => {
	const script = fileURLToPath(new URL("support/run-campaign.mjs", import.meta.url));
	const box = await Sandbox.create(t, { repository: false });
	const { code, stdout, stderr } = await box.run([process.execPath, script, "full-disk", "6", "1"]);
	assert.equal(code, 0, stdout + stderr);
	assert.match(stdout, /^6 runs/m);
});
