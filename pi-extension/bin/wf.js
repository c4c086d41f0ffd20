#!/usr/bin/env node
/** The npm package's `wf` command, which starts the prebuilt program. The extension does not go through it. */

import { spawn } from "node:child_process";
import { constants } from "node:os";
import { prebuiltProgram, whyNotPrebuilt } from "../src/platform.js";

/** wf's exit status when it could not do its work. */
const FAILED = 3;

function fail(message) {
	console.error(`error: ${message}`);
	process.exit(FAILED);
}

const program = prebuiltProgram();
if (!program) fail(whyNotPrebuilt());

// wf ends its own children before it exits, so it is passed each signal and waited for.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`${program} could not be started: ${error.message}`));
child.on("exit", (status, signal) => process.exit(status ?? 128 + constants.signals[signal]));
