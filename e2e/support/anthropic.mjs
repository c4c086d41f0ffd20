/** Anthropic's Messages API: what it rejects, what it caches, and how it streams. */

import { createHash } from "node:crypto";
import { blocksOf, tokensIn } from "./prompt.mjs";

const MOST_BREAKPOINTS = 4;
const LOOK_BACK = 20;
const LEAST_TOKENS = 1024;

/** Each block, with the digests of all before it and up to its end, and the tokens up to its end. */
function prefixes(body) {
	const hash = createHash("sha256").update(body.model);
	let length = 0;
	return blocksOf(body).map((block) => {
		const before = hash.copy().digest("hex");
		const through = hash.update(block.bytes).copy().digest("hex");
		length += Buffer.byteLength(block.bytes);
		// Another thinking budget keeps only the tools and the system prompt cached.
		const settings = ["tools", "system"].includes(block.role) ? "" : JSON.stringify(body.thinking);
		return { ...block, before, through, key: through + settings, tokens: tokensIn(length) };
	});
}

export class Anthropic {
	/** Dollars for a million tokens. */
	static prices = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
	/** Whether a thinking block is accepted only after the very prompt that it answered. */
	bindsThinking = false;
	#cached = new Set();
	#signed = new Set();

	faultIn(body) {
		const blocks = prefixes(body);
		if (blocks.filter(({ part }) => part.cache_control).length > MOST_BREAKPOINTS)
			return `A maximum of ${MOST_BREAKPOINTS} blocks with cache_control may be provided.`;
		if (body.messages.some(({ content }) => !content.length))
			return "all messages must have non-empty content";
		let unanswered = [];
		for (const [at, { role, part, before }] of blocks.entries()) {
			if (part.type === "text" && !part.text.trim()) return "text content blocks must be non-empty";
			if (part.type === "thinking" && !this.#signed.has(part.signature))
				return "Invalid `signature` in `thinking` block";
			if (part.type === "thinking" && this.bindsThinking && part.signature !== before)
				return "The `thinking` block is bound to a different prefix";
			if (part.type === "tool_result") {
				if (!unanswered.includes(part.tool_use_id))
					return "unexpected `tool_use_id` in a `tool_result` block";
				unanswered = unanswered.filter((id) => id !== part.tool_use_id);
			} else if (unanswered.length && !(role === "assistant" && blocks[at - 1].role === role)) break;
			if (part.type === "tool_use") unanswered.push(part.id);
		}
		return unanswered.length
			? "`tool_use` ids were found without `tool_result` blocks immediately after"
			: "";
	}

	/** An entry is made only at a breakpoint, and found only from one that is not far after it. */
	read(body) {
		const blocks = prefixes(body);
		const isBreakpoint = ({ part, tokens }) => part.cache_control && tokens >= LEAST_TOKENS;
		const isFound = ({ key }, at) =>
			this.#cached.has(key) && blocks.slice(at, at + LOOK_BACK).some(isBreakpoint);
		const cacheRead = blocks.findLast(isFound)?.tokens ?? 0;
		const marked = blocks.findLast(isBreakpoint)?.tokens ?? 0;
		const keep = () => {
			for (const { key } of blocks.filter(isBreakpoint)) this.#cached.add(key);
		};
		return {
			usage: { input: blocks.at(-1).tokens - marked, cacheRead, cacheWrite: marked - cacheRead },
			keep,
		};
	}

	*events({ body, number, usage }, reply) {
		const counts = {
			input_tokens: usage.input,
			cache_read_input_tokens: usage.cacheRead,
			cache_creation_input_tokens: usage.cacheWrite,
		};
		const message = {
			id: `msg_${number}`,
			type: "message",
			role: "assistant",
			model: body.model,
			content: [],
		};
		yield { type: "message_start", message: { ...message, usage: { ...counts, output_tokens: 1 } } };
		for (const [index, [content_block, ...deltas]] of [...this.#content(body, number, reply)].entries()) {
			yield { type: "content_block_start", index, content_block };
			for (const delta of deltas) yield { type: "content_block_delta", index, delta };
			yield { type: "content_block_stop", index };
		}
		const delta = { stop_reason: reply.tools ? "tool_use" : "end_turn" };
		yield { type: "message_delta", delta, usage: { output_tokens: usage.output } };
		yield { type: "message_stop" };
	}

	/** Each block's start, and its deltas. */
	*#content(body, number, { text, tools = [] }) {
		if (body.thinking && body.thinking.type !== "disabled") {
			const signature = prefixes(body).at(-1).through;
			this.#signed.add(signature);
			yield [
				{ type: "thinking", thinking: "", signature: "" },
				{ type: "thinking_delta", thinking: "Let me think." },
				{ type: "signature_delta", signature },
			];
		}
		if (text)
			yield [
				{ type: "text", text: "" },
				{ type: "text_delta", text },
			];
		for (const [at, { name, args }] of tools.entries()) {
			yield [
				{ type: "tool_use", id: `toolu_${number}_${at}`, name, input: {} },
				{ type: "input_json_delta", partial_json: JSON.stringify(args) },
			];
		}
	}
}
