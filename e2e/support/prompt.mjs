/** A request's body as a provider's cache sees it, in Chat Completions, Responses or Anthropic's Messages. */

const partsOf = (content) =>
	typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
const withoutMarkers = (key, value) => (key === "cache_control" ? undefined : value);

/**
 * The tools, then the system prompt, then each part of each message. `bytes` leave out cache markers,
 * which move from request to request, and are the same for a string as for a list of that one text.
 */
export function blocksOf({ tools = [], system, instructions, messages, input }) {
	const block = (role, part) => ({
		role,
		part,
		bytes: JSON.stringify([role, part], withoutMarkers),
	});
	const turns = [{ role: "system", content: system ?? instructions }, ...(messages ?? input)];
	return [
		...tools.map((tool) => block("tools", tool)),
		...turns.flatMap(({ role, content, ...rest }) => {
			const parts = [...partsOf(content), ...(Object.keys(rest).length ? [rest] : [])];
			return parts.map((part) => block(role, part));
		}),
	];
}

export const layOut = (body) =>
	Buffer.from(
		blocksOf(body)
			.map(({ bytes }) => bytes)
			.join(""),
	);

/** How many bytes at the start of `prompt` are also at the start of one of `others`. */
export function repeatedBytes(prompt, others) {
	const shared = (other) => {
		let at = 0;
		while (at < prompt.length && prompt[at] === other[at]) at++;
		return at;
	};
	return Math.max(0, ...others.map(shared));
}

/** Codex lists tools among the input too, and in namespaces. */
export const toolsOf = ({ tools = [], input = [] }) =>
	[...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(
		(tool) => tool.tools ?? tool.function ?? tool,
	);

export const tokensIn = (bytes) => bytes >> 2;
