// Loaded into each reviewer's Pi. Every tool call goes to `wf guard`, and only an explicit allow runs.
// It also adds the tool that takes the review, keeps the reviewer within its window and its time, and
// has reviewers share the provider's cache.
import { spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as ai from "@mariozechner/pi-ai";

const TEMP_VARIABLE = /^\$(TMPDIR|\{TMPDIR\})(?=\/|$)/;
const DEADLINE_SECONDS = 20;
/** A command that hangs must not use up the whole review. */
const COMMAND_SECONDS = 300;
/** The share of the window or of the time after which the reviewer is told to finish. */
const NEARLY_ALL = 0.75;

type ToolCall = { toolName: string; input: Record<string, unknown> };
type Part = { type?: string; text?: string; cache_control?: object; cachePoint?: object };
type Turn = { role?: string; content: string | Part[] };
type Payload = {
	system?: Part[];
	tools?: Part[];
	messages?: Turn[];
	input?: Turn[];
	prompt_cache_key?: string;
	promptCacheKey?: string;
};
type KeyStore = { setRuntimeApiKey(provider: string, key: string): unknown };
type Context = {
	signal?: AbortSignal;
	mode?: string;
	model?: {
		provider: string;
		id: string;
		contextWindow?: number;
		compat?: { supportsExplicitPromptCacheMode?: boolean };
	};
	modelRegistry: { authStorage?: KeyStore; runtime?: KeyStore };
	getContextUsage(): { percent: number | null } | undefined;
	abort(): void;
};
type Answer = { decision?: string; reason?: string; command?: string };
type Orders = {
	tool: { name: string; description: string; parameters: object };
	/** Where wf answers calls, and is told of a provider's error. */
	folder: string;
	/** A pattern for the places in the message up to which other reviews have the same text. */
	seam: string;
	cacheKey: string;
	neededWindow: number;
	thinking: string;
	seconds: number;
	tempDir: string;
	/** Whether each request waits for wf's leave, because money may have run out. */
	asksFirst: boolean;
};
type Pi = {
	on<Event>(name: string, handler: (event: Event, ctx: Context) => unknown): void;
	registerTool(tool: object): void;
};

function askGuard(input: unknown, signal?: AbortSignal): Promise<Answer> {
	return new Promise((resolve, reject) => {
		const child = spawn(process.env.WF_BIN ?? "", ["guard", "check", "--reviewer", "--json"], {
			signal,
			killSignal: "SIGKILL",
			stdio: ["pipe", "pipe", "ignore"],
		});
		// Ticks are counted, so that time spent suspended is not.
		let seconds = 0;
		const timer = setInterval(() => {
			seconds += 1;
			if (seconds < DEADLINE_SECONDS) return;
			clearInterval(timer);
			child.kill("SIGKILL");
			reject(new Error("it did not answer in time"));
		}, 1000);
		const chunks: Buffer[] = [];
		child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
		child.on("error", reject);
		child.stdin.on("error", reject);
		child.on("close", (code) => {
			clearInterval(timer);
			try {
				const answer: Answer = JSON.parse(Buffer.concat(chunks).toString());
				resolve(code === 0 ? answer : { ...answer, decision: undefined });
			} catch {
				reject(new Error(`it ended with status ${code} and no answer`));
			}
		});
		// Half of a surrogate pair is not JSON to a strict reader.
		const wellFormed = (_key: string, value: unknown): unknown =>
			typeof value === "string" ? Buffer.from(value).toString() : value;
		child.stdin.end(JSON.stringify(input, wellFormed));
	});
}

function guardTools(pi: Pi, orders: Orders): void {
	pi.on<ToolCall>("tool_call", async ({ toolName, input }, ctx) => {
		if (toolName === orders.tool.name) return undefined;
		try {
			// No shell expands the variable in a tool's path.
			if (typeof input.path === "string") input.path = input.path.replace(TEMP_VARIABLE, () => tmpdir());
			const answer = await askGuard({ tool: toolName, input }, ctx.signal);
			if (answer.decision !== "allow") {
				return { block: true, reason: answer.reason || "Reviewers may only read." };
			}
			if (typeof answer.command === "string") input.command = answer.command;
			if (toolName === "bash") input.timeout ??= COMMAND_SECONDS;
			return undefined;
		} catch (error) {
			const reason = `wf guard could not check this call (${error}). Go on without it.`;
			return { block: true, reason };
		}
	});
}

/** Models often give a list as its JSON text, and a word in capitals as the prompt has it. */
function tidied(value: unknown, key = ""): unknown {
	if (Array.isArray(value)) return value.map((item) => tidied(item));
	if (typeof value === "object" && value) {
		const given = Object.entries(value).filter(([, inner]) => inner !== null);
		return Object.fromEntries(given.map(([name, inner]) => [name, tidied(inner, name)]));
	}
	if (typeof value !== "string") return value;
	if (["verdict", "severity", "ruling"].includes(key)) return value.trim().toLowerCase();
	if (!["findings", "rulings", "forPerson"].includes(key)) return value;
	try {
		return tidied(JSON.parse(value));
	} catch {
		return [value];
	}
}

function takeReview(pi: Pi, orders: Orders): void {
	let isHandedIn = false;
	let calls = 0;
	pi.registerTool({
		...orders.tool,
		label: "Review",
		prepareArguments: tidied,
		async execute(_id: string, review: unknown, signal?: AbortSignal, tell?: (update: object) => void) {
			// wf reads this among Pi's events, checks the review, runs its scripts and answers in a file.
			const number = ++calls;
			tell?.({ content: [], details: { number, review } });
			const answer = join(orders.folder, `call-${number}.json`);
			while (!existsSync(answer)) await sleep(20, undefined, { signal });
			const objections: string[] = JSON.parse(readFileSync(answer, "utf8"));
			if (objections.length) {
				throw new Error(["Not handed in.", ...objections, "Call it again with the whole review."].join("\n"));
			}
			isHandedIn = true;
			return { content: [{ type: "text", text: "Handed in." }], details: { review }, terminate: true };
		},
	});
	// Pi ignores `terminate` unless every tool of the batch asks for it.
	pi.on("context", (_event, ctx) => {
		if (isHandedIn) ctx.abort();
	});
}

function keepWithinLimits(pi: Pi, orders: Orders): void {
	// A summary would replace the material that is under review.
	pi.on("session_before_compact", () => ({ cancel: true }));
	let retryAfter = "";
	pi.on<{ headers: Record<string, string> }>("after_provider_response", ({ headers }) => {
		const named = headers["retry-after"];
		retryAfter = named ? `(retry after ${Number(named) || (Date.parse(named) - Date.now()) / 1000} s)` : "";
	});
	// Pi knows how each provider words its errors. Pi 0.73 does not tell which it would retry.
	pi.on<{ message: ai.AssistantMessage }>("message_end", ({ message }) => {
		if (message.role !== "assistant") return;
		const isRetried = ai.isRetryableAssistantError?.(message);
		const reading = { isTooLong: ai.isContextOverflow(message), isRetried, retryAfter };
		writeFileSync(join(orders.folder, "error.json"), JSON.stringify(reading));
	});
	let requests = 0;
	pi.on("context", async (_event, { signal }) => {
		if (!orders.asksFirst) return;
		const number = ++requests;
		// A turn of the event loop lets Pi print the last answer's cost first.
		await sleep(20);
		if (!signal?.aborted) writeSync(1, `\n${JSON.stringify({ type: "wf_request", number })}\n`);
		while (!signal?.aborted && !existsSync(join(orders.folder, `request-${number}`))) await sleep(20);
	});
	let seconds = 0;
	setInterval(() => seconds++, 1000).unref();
	pi.on<{ content: Part[] }>("tool_result", ({ content }, ctx) => {
		// At about three characters a token, one result takes at most an eighth of the window.
		const limit = Math.floor(((ctx.model?.contextWindow || Number.POSITIVE_INFINITY) * 3) / 8);
		const parts = content.map((part) => {
			if (!part.text || part.text.length <= limit) return part;
			const gap = "\n[Cut to fit your context. Ask for a smaller part.]\n";
			return { ...part, text: part.text.slice(0, limit / 2) + gap + part.text.slice(-limit / 2) };
		});
		const isFull = (ctx.getContextUsage()?.percent ?? 0) > 100 * NEARLY_ALL;
		if (isFull || seconds > orders.seconds * NEARLY_ALL) {
			const text = `\n[Your ${isFull ? "context" : "time"} is nearly used up. Hand in your review now.]`;
			parts.push({ type: "text", text });
		}
		return { content: parts };
	});
}

/** Left to Pi, each reviewer would have a cache of its own, with no entry that ends at a seam. */
function shareCache(pi: Pi, orders: Orders): void {
	pi.on<{ payload: Payload }>("before_provider_request", ({ payload }, { model }) => {
		payload.prompt_cache_key &&= orders.cacheKey;
		payload.promptCacheKey &&= orders.cacheKey;
		const turns = payload.messages ?? payload.input ?? [];
		const system = payload.system ?? turns[0]?.content;
		const { cache_control, cachePoint } = (Array.isArray(system) && system.at(-1)) || {};
		const isExplicit = payload.input && model?.compat?.supportsExplicitPromptCacheMode;
		const message = turns.find(({ role }) => role === "user");
		if (!message || !(cache_control || cachePoint || isExplicit)) return;
		const [whole, ...others] = Array.isArray(message.content)
			? message.content
			: [{ type: "text", text: message.content }];
		const texts = whole?.text?.split(new RegExp(orders.seam)) ?? [];
		if (texts.length < 2) return;
		// Four markers are allowed, and the system prompt's last one covers all before it.
		for (const part of [...(payload.tools ?? []), ...(payload.system?.slice(0, -1) ?? [])])
			delete part.cache_control;
		const marked = (text: string): object[] => {
			if (cachePoint) return [{ text }, { cachePoint }];
			const marker = cache_control ? { cache_control } : { prompt_cache_breakpoint: { mode: "explicit" } };
			return [{ type: whole?.type, text, ...marker }];
		};
		const shared = [texts[0] ?? "", texts.slice(1, -1).join("")].filter(Boolean);
		message.content = [...shared.flatMap(marked), { ...whole, text: texts.at(-1) }, ...others];
	});
}

export default function reviewer(pi: Pi): void {
	const orders: Orders = JSON.parse(readFileSync(process.env.WF_REVIEW_ORDERS ?? "", "utf8"));
	const key = process.env.WF_REVIEW_KEY;
	delete process.env.WF_REVIEW_KEY;
	// Reviewers would overwrite each other's files. Set any earlier, this would also move Pi's cache.
	process.env.TMPDIR = orders.tempDir;
	guardTools(pi, orders);
	takeReview(pi, orders);
	keepWithinLimits(pi, orders);
	shareCache(pi, orders);
	pi.on("session_start", async (_event, { model, mode, modelRegistry }) => {
		if (!model) return;
		const window = model.contextWindow ?? 0;
		// Pi 0.73 has no `mode`, takes the level `max` for none, and keeps keys in `authStorage`.
		const lacksThinking = orders.thinking === "max" && !mode;
		const selection = { provider: model.provider, model: model.id, window, lacksThinking };
		// Pi sends an extension's `console.log` to stderr.
		writeSync(1, `\n${JSON.stringify({ type: "wf_selection", ...selection })}\n`);
		// wf starts again with a prompt or a level that fits, and nothing has been paid.
		if (lacksThinking || (window > 0 && window < orders.neededWindow)) process.exit(0);
		if (key)
			await (modelRegistry.authStorage ?? modelRegistry.runtime)?.setRuntimeApiKey(model.provider, key);
	});
}
