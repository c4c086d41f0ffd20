/** The model that this Pi is running: what reviewers need to run on it, and how it fails. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Request } from "./protocol.ts";

/**
 * A router lives in an extension, which reviewers do not load. They get the model that it chose
 * for the agent.
 */
export function runningModel(ctx: ExtensionContext): string | undefined {
	if (ctx.model?.api !== "pi-virtual") return ctx.model && `${ctx.model.provider}/${ctx.model.id}`;
	for (const entry of ctx.sessionManager.getBranch().toReversed()) {
		if (entry.type !== "message" || entry.message.role !== "assistant") continue;
		const { api, provider, model } = entry.message;
		if (api !== "pi-virtual") return `${provider}/${model}`;
	}
	return undefined;
}

/** Pi keeps the key from `--api-key` in memory, where no other Pi finds it. */
export async function commandLineKey(ctx: ExtensionContext): Promise<Request["apiKey"]> {
	const at = process.argv.lastIndexOf("--api-key");
	const secret = at < 0 ? undefined : process.argv[at + 1];
	if (!secret) return undefined;
	const registry = ctx.modelRegistry;
	for (const provider of new Set(registry.getAll().map((model) => model.provider))) {
		if (registry.getProviderAuthStatus(provider).source !== "runtime") continue;
		if ((await registry.getApiKeyForProvider(provider)) === secret) return { provider, secret };
	}
	return undefined;
}

/** Returns a function that gives the last response's Retry-After in words, if it had one. */
export function watchRetryAfter(pi: ExtensionAPI): () => string {
	let seconds = 0;
	pi.on("after_provider_response", ({ headers }) => {
		const named = headers["retry-after"] ?? "";
		seconds = Number(named) || Math.ceil((Date.parse(named) - Date.now()) / 1000);
	});
	return () => (seconds > 0 ? ` (retry after ${seconds} s)` : "");
}
