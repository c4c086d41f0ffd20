/** OpenAI's Responses API: what it rejects, what it caches, and how it streams. */

import { layOut, repeatedBytes, tokensIn } from "./prompt.mjs";

const LEAST_TOKENS = 1024;
const STEP = 128;
const LONGEST_KEY = 64;

export class Responses {
	/** Dollars for a million tokens. */
	static prices = { input: 1.25, output: 10, cacheRead: 0.125, cacheWrite: 0 };
	/** The prompts that each route has seen. */
	#cached = new Map();
	/** The reasoning item that each other item came with. */
	#reasoningOf = new Map();

	faultIn({ input, prompt_cache_key = "" }) {
		if (prompt_cache_key.length > LONGEST_KEY) return "Invalid 'prompt_cache_key': string too long.";
		const has = (type, key, value) => input.some((item) => item.type === type && item[key] === value);
		for (const { type, id, call_id } of input) {
			if (type === "function_call" && !has("function_call_output", "call_id", call_id))
				return `No tool output found for function call ${call_id}.`;
			if (type === "function_call_output" && !has("function_call", "call_id", call_id))
				return `No tool call found for function call output with call_id ${call_id}.`;
			if (this.#reasoningOf.has(id) && !has("reasoning", "id", this.#reasoningOf.get(id)))
				return `Item '${id}' was provided without its required 'reasoning' item.`;
		}
		return "";
	}

	/** The longest start that a request with the same key had, in whole steps. */
	read(body) {
		const route = JSON.stringify([body.model, body.prompt_cache_key, body.reasoning?.effort]);
		const seen = () => this.#cached.get(route) ?? [];
		const prompt = layOut(body);
		const repeated = tokensIn(repeatedBytes(prompt, seen()));
		const cacheRead = repeated < LEAST_TOKENS ? 0 : repeated - (repeated % STEP);
		const keep = () => this.#cached.set(route, [...seen(), prompt]);
		return { usage: { input: tokensIn(prompt.length) - cacheRead, cacheRead, cacheWrite: 0 }, keep };
	}

	*events({ body, number, usage }, { text, tools = [] }) {
		const output = tools.map(({ name, namespace, args }, at) => ({
			id: `fc_${number}_${at}`,
			call_id: `call_${number}_${at}`,
			name,
			namespace,
			...(typeof args === "string"
				? { type: "custom_tool_call", input: args }
				: { type: "function_call", arguments: JSON.stringify(args) }),
		}));
		const content = [{ type: "output_text", text }];
		if (text) output.unshift({ type: "message", id: `msg_${number}`, role: "assistant", content });
		if (body.include?.includes("reasoning.encrypted_content")) {
			for (const { id } of output) this.#reasoningOf.set(id, `rs_${number}`);
			output.unshift({ type: "reasoning", id: `rs_${number}`, summary: [], encrypted_content: "sealed" });
		}
		const response = { id: `resp_${number}`, model: body.model };
		yield { type: "response.created", response };
		for (const [output_index, item] of output.entries()) {
			yield { type: "response.output_item.added", output_index, item };
			yield { type: "response.output_item.done", output_index, item };
		}
		const input_tokens = usage.input + usage.cacheRead;
		const counts = {
			input_tokens,
			input_tokens_details: { cached_tokens: usage.cacheRead },
			output_tokens: usage.output,
			total_tokens: input_tokens + usage.output,
		};
		yield {
			type: "response.completed",
			response: { ...response, status: "completed", output, usage: counts },
		};
	}
}
