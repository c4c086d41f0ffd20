/** A scripted model on loopback, behind Chat Completions, Responses and Anthropic's Messages. */

import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { Anthropic } from "./anthropic.mjs";
import { tokensIn, toolsOf } from "./prompt.mjs";
import { Responses } from "./responses.mjs";

export const PASS = { text: "I tried to break it and could not.\n\nVERDICT: PASS" };
/** A pass that rules each open finding in the prompt fixed. */
export function passSettling(prompt) {
	const open = prompt.split("Open findings, for you to settle")[1] ?? "";
	const rulings = [...open.matchAll(/^- (F\d+) /gm)].map(([, id]) => `${id}: FIXED - it is gone.\n`);
	return { text: rulings.join("") + PASS.text };
}
export const fail = (finding) => ({ text: `🔴 CRITICAL: ${finding}\n\nVERDICT: FAIL` });

export const say = (text) => ({ text });
export const tool = (name, args) => ({ tools: [{ name, args }] });
export const bash = (command) => tool("bash", { command });
export const write = (path, content) => tool("write", { path, content });
export const move = (action, content, message) => tool("workflow_transition", { action, content, message });
/** A review through the typed tool. It fails if it has findings or keeps one open. */
export function review({ findings = [], ...rest } = {}) {
	const fails = findings.length > 0 || rest.rulings?.some(({ ruling }) => ruling === "open");
	return tool("submit_review", { findings, ...rest, verdict: fails ? "fail" : "pass" });
}
export const finding = (place, problem) => ({ severity: "critical", place, problem });
export const todos = (...titles) => move("setTodos", JSON.stringify(titles));
/** Several calls in one assistant message. */
export const together = (...replies) => ({ tools: replies.flatMap((reply) => reply.tools) });

/** The text of a message, of a tool's result, or of a list of their parts. */
function textOf(value) {
	if (Array.isArray(value)) return value.map(textOf).join("");
	return typeof value === "object" && value
		? textOf(value.text ?? value.content ?? value.output)
		: (value ?? "");
}

function roleOf(body) {
	const tools = toolsOf(body).map(({ name }) => name);
	return tools.includes("workflow_transition") ? "agent" : tools.length ? "reviewer" : "summariser";
}

function describe(body, role) {
	const texts = [...(body.system ? [body.system] : []), ...(body.messages ?? body.input)].map(textOf);
	return { role, body, model: body.model, system: texts[0], last: texts.at(-1), text: texts.join("\n") };
}

function refuse(response, status, message, headers) {
	response.writeHead(status, { "content-type": "application/json", ...headers });
	response.end(JSON.stringify({ error: { message } }));
}

/**
 * `agent` is a list of replies, served in order; an item may be a function of the request.
 * `reviewer` is a function of the request. A reply has any of `text`, `tools`, `delay` (ms),
 * `usage` ([in, out]), `status`, `error` and `headers` (an HTTP error), `finish` (the finish reason), `cut` and `hang`.
 * `usage` and `finish` are for Chat Completions. The other two protocols count for themselves, and
 * give each request its `usage` and `dollars`, or the `fault` that they rejected it for.
 */
export class ScriptedModel {
	requests = [];
	agent = [];
	/** What a GET of each path answers. */
	pages = {};
	roleOf = roleOf;
	reviewer = () => PASS;
	summariser = () => say("A summary of the conversation.");
	/** The least time before a response begins, in ms. */
	delay = 0;
	anthropic = new Anthropic();
	responses = new Responses();

	async listen() {
		this.server = createServer((request, response) => {
			this.#answer(request, response).catch((error) => response.destroy(error));
		});
		await new Promise((ready) => this.server.listen(0, "127.0.0.1", ready));
		this.url = `http://127.0.0.1:${this.server.address().port}/v1`;
		return this;
	}

	close() {
		this.server.closeAllConnections();
		this.server.close();
	}

	/** The requests of "agent", "reviewer" or "summariser". */
	from(role) {
		return this.requests.filter((request) => request.role === role);
	}

	async #answer(incoming, response) {
		if (incoming.method !== "POST" || incoming.url.includes("count_tokens")) {
			response.writeHead(200, { "content-type": "application/json" });
			return response.end(JSON.stringify(this.pages[incoming.url.split("?")[0]] ?? {}));
		}
		const raw = await readText(incoming);
		const body = JSON.parse(raw);
		const request = {
			...describe(body, this.roleOf(body)),
			bytes: raw.length,
			headers: incoming.headers,
			arrived: performance.now(),
		};
		request.number = this.requests.push(request);
		const provider = { messages: this.anthropic, responses: this.responses }[
			/(\w+)(\?|$)/.exec(incoming.url)[1]
		];
		request.fault = provider?.faultIn(body);
		if (request.fault) return refuse(response, 400, request.fault);
		const cache = provider?.read(body);
		const scripted = request.role === "agent" ? this.agent.shift() : this[request.role];
		// Pi does not retry a 400, so a script that runs out ends the run.
		const reply = (typeof scripted === "function" ? await scripted(request) : scripted) ?? { status: 400 };
		if (reply.hang) return;
		await sleep(reply.delay ?? this.delay);
		if (reply.status) return refuse(response, reply.status, reply.error ?? "a scripted error", reply.headers);
		request.answered = performance.now();
		response.writeHead(200, { "content-type": "text/event-stream" });
		if (!provider) return this.#complete(request, reply, response);

		// Only from now on can another request use what this one cached.
		cache.keep();
		request.usage = { ...cache.usage, output: tokensIn(JSON.stringify(reply).length) };
		const prices = Object.entries(provider.constructor.prices);
		request.dollars = prices.reduce((sum, [kind, price]) => sum + (request.usage[kind] * price) / 1e6, 0);
		for (const event of provider.events(request, reply)) {
			if (reply.cut && ["content_block_stop", "response.completed"].includes(event.type)) break;
			response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
		}
		response.end();
	}

	#complete(request, reply, response) {
		const { number, bytes } = request;
		const send = (delta, finish_reason = null, usage = undefined) => {
			const chunk = {
				id: `r${number}`,
				model: request.model,
				choices: [{ index: 0, delta, finish_reason }],
				usage,
			};
			response.write(`data: ${JSON.stringify(chunk)}\n\n`);
		};
		send({ role: "assistant", content: reply.text ?? "" });
		for (const [index, { name, args }] of (reply.tools ?? []).entries()) {
			const call = { name, arguments: JSON.stringify(args) };
			send({ tool_calls: [{ index, id: `call_${number}_${index}`, type: "function", function: call }] });
		}
		if (reply.cut) return response.end();
		// wf takes a count that is far too low for a prompt that was cut.
		const tokens = request.role === "reviewer" && bytes > 16_000 ? tokensIn(bytes) : 2000;
		const [prompt_tokens, completion_tokens] = reply.usage ?? [tokens, 200];
		send({}, reply.finish ?? (reply.tools ? "tool_calls" : "stop"), { prompt_tokens, completion_tokens });
		response.end("data: [DONE]\n\n");
	}
}
