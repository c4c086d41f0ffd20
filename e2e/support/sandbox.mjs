/** A throwaway home, Pi agent folder, repository and bare remote. Nothing of the person's is read. */

import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { ScriptedModel } from "./model.mjs";
import { Rpc } from "./rpc.mjs";

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
export const WF =
	process.env.WF_BIN ?? resolve(CHECKOUT, process.env.CARGO_TARGET_DIR ?? "target", "debug/wf");

const modules = (generation) => join(CHECKOUT, "e2e/pi", generation, "node_modules");
const NODE_22 = join(modules("new"), "node/bin/node");

/** The command that starts each generation of Pi. */
export const PI = {
	old: [process.execPath, join(modules("old"), ".bin/pi")],
	new: [NODE_22, join(modules("new"), ".bin/pi")],
};
export const GENERATIONS = Object.keys(PI);
/** In place of a reviewer's Pi, for tests that are about something else. It passes everything. */
export const STAND_IN = JSON.stringify(["sh", join(CHECKOUT, "e2e/support/pi-stand-in.sh")]);

/** The scripted provider's models. The agent runs on the first. */
const MODELS = ["coder", "planner", "builder", "critic", "judge"];

export async function until(condition, what = condition.toString()) {
	for (let tries = 0; tries < 6000; tries++) {
		const value = await condition();
		if (value) return value;
		await sleep(20);
	}
	throw new Error(`never happened: ${what}`);
}

export class Sandbox {
	children = [];

	/**
	 * With `test`, the sandbox is removed when that test ends. `reviewers` is a generation of Pi,
	 * `STAND_IN`, or null for whichever Pi the agent runs on.
	 */
	static async create(
		test,
		{ generation = "new", reviewers = "new", files = {}, settings, repository = true } = {},
	) {
		const box = new Sandbox(generation, await new ScriptedModel().listen());
		test?.after(() => box.remove());
		if (reviewers) box.env.WF_PI = reviewers === STAND_IN ? STAND_IN : JSON.stringify(PI[reviewers]);
		for (const [path, content] of Object.entries({ "README.md": "# Shop\n", ...files }))
			box.write(path, content);
		if (settings) box.write(".pi/workflow-settings.json", JSON.stringify(settings));
		if (repository) box.#makeRepository();
		return box;
	}

	constructor(generation, model) {
		this.generation = generation;
		this.model = model;
		this.dir = realpathSync(mkdtempSync(join(tmpdir(), "wf-")));
		this.project = join(this.dir, "shop");
		this.remote = join(this.dir, "remote.git");
		this.agentDir = join(this.dir, "home/.pi/agent");
		this.extension = ["-e", join(CHECKOUT, "pi-extension")];
		this.env = {
			PATH: [dirname(WF), process.env.PATH].join(delimiter),
			HOME: join(this.dir, "home"),
			LANG: "C.UTF-8",
			TZ: "UTC",
			WF_BIN: WF,
			PI_CODING_AGENT_DIR: this.agentDir,
			PI_OFFLINE: "1",
			GIT_CONFIG_NOSYSTEM: "1",
			npm_config_update_notifier: "false",
		};
		this.provide();
		this.piSettings({});
		const identity = "[user]\nname = wf\nemail = wf@example.invalid\n[init]\ndefaultBranch = main\n";
		this.write(join(this.env.HOME, ".gitconfig"), identity);
	}

	#makeRepository() {
		this.git("init", "--quiet", "--bare", this.remote);
		this.git("init", "--quiet");
		this.git("remote", "add", "origin", this.remote);
		this.git("add", "--all");
		this.git("commit", "--quiet", "--message", "Open the shop");
		this.git("push", "--quiet", "--set-upstream", "origin", "main");
	}

	/** Tells Pi of the scripted models, each with these `traits`. */
	provide(traits = {}, name = "scripted") {
		const cost = { input: 3, output: 15, cacheRead: 0, cacheWrite: 0 };
		const models = MODELS.map((id) => ({ id, reasoning: true, cost, ...traits }));
		const provider = { baseUrl: this.model.url, api: "openai-completions", apiKey: "none", models };
		this.write(join(this.agentDir, "models.json"), JSON.stringify({ providers: { [name]: provider } }));
	}

	piSettings(settings) {
		const defaults = { defaultProvider: "scripted", defaultModel: MODELS[0], enableInstallTelemetry: false };
		this.write(join(this.agentDir, "settings.json"), JSON.stringify({ ...defaults, ...settings }));
	}

	async remove() {
		for (const child of this.children) child.kill("SIGKILL");
		this.model.close();
		await Promise.all(this.children.map((child) => child.ended));
		// A wf that outlives its Pi may still write. Unlike rmSync, this lists the folder anew for each try.
		await rm(this.dir, { recursive: true, force: true, maxRetries: 10 });
	}

	write(path, content, mode) {
		const whole = resolve(this.project, path);
		mkdirSync(dirname(whole), { recursive: true });
		writeFileSync(whole, content, { mode });
	}

	read(path) {
		return readFileSync(resolve(this.project, path), "utf8");
	}

	has(path) {
		return existsSync(resolve(this.project, path));
	}

	git(...args) {
		return execFileSync("git", args, {
			cwd: this.project,
			env: this.env,
			encoding: "utf8",
			stdio: "pipe",
		}).trimEnd();
	}

	spawn([program, ...args], options = {}) {
		const child = spawn(program, args, {
			cwd: this.project,
			...options,
			env: { ...this.env, ...options.env },
		});
		child.ended = new Promise((done) => child.on("exit", (code, signal) => done(code ?? signal)));
		child.stdin?.on("error", () => {});
		this.children.push(child);
		return child;
	}

	async run(command, { input = "", ...options } = {}) {
		const child = this.spawn(command, options);
		child.stdin.end(input);
		const [stdout, stderr, code] = await Promise.all([
			readText(child.stdout),
			readText(child.stderr),
			child.ended,
		]);
		return { code, stdout, stderr };
	}

	/** Runs `wf --json ...`; the answer's keys come back beside `code`. */
	async wf(...args) {
		const { code, stdout, stderr } = await this.run([WF, "--json", ...args]);
		if (!stdout) throw new Error(`wf ${args.join(" ")} printed nothing (${code}): ${stderr}`);
		return { ...JSON.parse(stdout), code };
	}

	pi(...args) {
		return [...PI[this.generation], ...this.extension, ...args];
	}

	print(message, ...args) {
		return this.run(this.pi(...args, "-p", message));
	}

	/** Dialogs take `answers` in order: the beginning of an option, a text, or a boolean. */
	rpc(answers = [], ...args) {
		return new Rpc(this.spawn(this.pi("--mode", "rpc", ...args)), answers);
	}

	/** Takes a workflow to the implement stage from a terminal. */
	async implementing(titles = ["Do it"], ...startFlags) {
		await this.wf("start", "Improve the shop", ...startFlags);
		await this.wf("transition", "setTodos", "--content", JSON.stringify(titles));
		const status = await this.wf("transition", "approvePlan", "--content", "The agreed plan.");
		if (status.stage !== "implement") throw new Error(JSON.stringify(status));
		return status;
	}
}
