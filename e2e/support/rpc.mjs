/** Drives `pi --mode rpc`, answering its dialogs. */

import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const DIALOGS = ["select", "confirm", "input", "editor"];
/** Questions that every workflow asks, with the answer that most tests want. */
const ROUTINE = [
	["Where should wf keep", "local"],
	["Everything is committed. Push", "approve"],
];
const PATIENCE_MS = Number(process.env.WF_TEST_PATIENCE_MS ?? 240_000);

export class Rpc {
	records = [];
	/** The routine questions are answered without `answers`, and are not among `dialogs`. */
	routine = ROUTINE;
	#stderr = "";
	#lastId = 0;
	#ended = false;

	constructor(child, answers) {
		this.child = child;
		this.answers = answers;
		child.stderr.on("data", (chunk) => {
			this.#stderr += chunk;
		});
		child.on("close", () => {
			this.#ended = true;
		});
		createInterface({ input: child.stdout }).on("line", (line) => {
			const record = JSON.parse(line);
			this.records.push(record);
			if (record.type === "extension_ui_request" && DIALOGS.includes(record.method)) this.#answer(record);
		});
	}

	#ui(...methods) {
		return this.records.filter(
			({ type, method }) => type === "extension_ui_request" && methods.includes(method),
		);
	}

	get dialogs() {
		return this.#ui(...DIALOGS).filter(({ title }) => !this.#routineAnswer(title));
	}

	#routineAnswer(title) {
		return this.routine.find(([question]) => title.startsWith(question))?.[1];
	}

	get notices() {
		return this.#ui("notify")
			.map((record) => record.message)
			.join("\n");
	}

	get widgets() {
		return this.#ui("setWidget").map((record) => (record.widgetLines ?? []).join("\n"));
	}

	#write(record) {
		this.child.stdin.write(`${JSON.stringify(record)}\n`);
	}

	/** An answer that is a function edits the text in an editor. */
	#next(prefill) {
		const answer = this.answers.shift();
		return typeof answer === "function" ? answer(prefill) : answer;
	}

	/** With no answer left, the dialog is dismissed. */
	async #answer({ id, method, options, title, prefill }) {
		const answer = this.#routineAnswer(title) ?? (await this.#next(prefill));
		const value = options?.find((option) => option.startsWith(answer)) ?? answer;
		const given = method === "confirm" ? { confirmed: answer } : { value };
		this.#write({
			type: "extension_ui_response",
			id,
			...(answer === undefined ? { cancelled: true } : given),
		});
	}

	async until(condition) {
		for (const began = Date.now(); !this.#ended && Date.now() - began < PATIENCE_MS; await sleep(20)) {
			const value = await condition();
			if (value) return value;
		}
		throw new Error(`never happened: ${condition}\n${this.notices}\n${this.#stderr}`);
	}

	call(type, fields) {
		const id = String(++this.#lastId);
		this.#write({ id, type, ...fields });
		return this.until(() => this.records.find((record) => record.type === "response" && record.id === id));
	}

	#count(type) {
		return this.records.filter((record) => record.type === type).length;
	}

	/** Sends a message, and waits for the end of `runs` runs of the agent. */
	async prompt(message, runs = 1) {
		const before = this.#count("agent_end");
		await this.call("prompt", { message });
		await this.until(() => this.#count("agent_end") >= before + runs);
		await this.idle();
	}

	idle() {
		return this.until(async () => !(await this.call("get_state")).data.isStreaming);
	}

	async quit() {
		this.child.stdin.end();
		await this.child.ended;
	}
}
