/** Finding and calling the `wf` program. `pi.exec` has no stdin. */

import { spawn } from "node:child_process";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Deadline } from "./deadline.ts";
import { prebuiltProgram, whyNotPrebuilt } from "./platform.js";

/** wf reports every two seconds while it works, so this much silence is a hang. */
const SILENCE_MS = 10_000;
/** A wf that has hung gets this long to end what it started. */
const GRACE_MS = 4_000;

const packageDir = dirname(dirname(realpathSync(fileURLToPath(import.meta.url))));

export const version: string = JSON.parse(readFileSync(join(packageDir, "package.json"), "utf8")).version;

export interface CallOptions {
	cwd: string;
	signal?: AbortSignal | undefined;
	onWidget?: (lines: string[]) => void;
}

function program(): string {
	return process.env.WF_BIN || prebuiltProgram() || "wf";
}

/** Reviewers run on this same Pi, with this same Node, unless it is embedded in another program. */
function piCommand(): string | undefined {
	const script = process.argv[1] ?? "";
	// A Pi that Bun has compiled is one program, whose script is no real file.
	if (script.startsWith("/$bunfs/") || basename(process.execPath) === "pi") return process.execPath;
	const isPi = existsSync(script) && /coding-agent.dist.*cli\.js$/.test(realpathSync(script));
	return isPi ? JSON.stringify([process.execPath, script]) : undefined;
}

/** Resolves with wf's answer if it has the key `expected`. Anything else is a failure. */
export function call<T>(args: string[], input: unknown, expected: string, options: CallOptions): Promise<T> {
	return new Promise((done, reject) => {
		const env = { ...process.env, WF_PI: process.env.WF_PI || piCommand() };
		const child = spawn(program(), [...args, "--json"], { cwd: options.cwd, env });
		const stdout: Buffer[] = [];
		let lastWords = "";

		const tidy = (): void => {
			silence.cancel();
			options.signal?.removeEventListener("abort", stop);
		};
		const fail = (cause: string): void => {
			tidy();
			reject(new Error(`wf (${program()}) ${cause}`));
		};
		// wf goes on reporting while git's hooks put files back, and is never killed while it does.
		const stop = (): void => {
			child.kill("SIGTERM");
		};
		const silence = new Deadline(SILENCE_MS, () => {
			stop();
			setTimeout(() => child.kill("SIGKILL"), GRACE_MS).unref();
			for (const stream of [child.stdout, child.stderr]) stream.destroy();
			fail(`gave no answer for ${SILENCE_MS / 1000} seconds`);
		});

		options.signal?.addEventListener("abort", stop);
		if (options.signal?.aborted) stop();
		child.on("error", (error) => {
			const advice = program() === "wf" ? `. ${whyNotPrebuilt()}` : "";
			fail(`could not be started: ${error.message}${advice}`);
		});
		child.stdin.on("error", () => {}); // How the child ends says more than a broken pipe does.
		child.stdin.end(JSON.stringify(input, wellFormed));
		child.stdout.on("data", (chunk: Buffer) => stdout.push(chunk));
		createInterface({ input: child.stderr }).on("line", (line) => {
			const news = parse(line);
			if (!news) {
				lastWords = `${lastWords} ${line}`.slice(-400);
				return;
			}
			silence.restart();
			if (Array.isArray(news.widget)) options.onWidget?.(news.widget);
		});
		child.on("close", (code, signal) => {
			const answer = signal ? undefined : parse(Buffer.concat(stdout).toString("utf8"));
			if (!answer || !(expected in answer)) {
				return fail(`failed (${signal ?? `exit ${code}`}): ${answer?.error ?? lastWords.trim()}`);
			}
			tidy();
			done(answer as T);
		});
	});
}

/** Models sometimes emit half of a surrogate pair, which is not JSON to a strict reader. */
function wellFormed(_key: string, value: unknown): unknown {
	return typeof value === "string" ? Buffer.from(value).toString() : value;
}

function parse(text: string): Record<string, unknown> | undefined {
	try {
		const value: unknown = JSON.parse(text);
		return typeof value === "object" && value ? (value as Record<string, unknown>) : undefined;
	} catch {
		return undefined;
	}
}

/** Whether a workflow is active around `cwd`, told without wf, from the marker that it keeps. */
export function workflowExists(cwd: string): boolean {
	for (let folder = resolve(cwd); ; folder = dirname(folder)) {
		if (existsSync(join(folder, ".pi", "wf", "active"))) return true;
		const dotGit = join(folder, ".git");
		if (existsSync(dotGit)) {
			const link = statSync(dotGit).isFile() ? readFileSync(dotGit, "utf8") : ".git";
			return existsSync(resolve(folder, link.replace(/^gitdir:/, "").trim(), "wf", "active"));
		}
		if (folder === dirname(folder)) return false;
	}
}
