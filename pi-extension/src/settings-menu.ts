/** `/workflow-settings`: shows the menu that wf describes, and sends each change back. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { MenuGroup, MenuItem } from "./protocol.ts";
import { type Session, tell } from "./session.ts";

const DONE = "Done";
const BACK = "Back";
/** Pi's list does not scroll, so more models than this are narrowed by a search first. */
const MAX_LISTED_MODELS = 16;

/** A value as typed; null unsets the key; undefined leaves it alone. */
type Typed = string | null | undefined;

export async function settingsMenu(session: Session, ctx: ExtensionContext): Promise<void> {
	if (!ctx.hasUI) throw new Error("This menu needs Pi's interface. From a terminal, use `wf settings`.");
	let menu: MenuGroup[] = [];
	const send = async (input?: { key: string; value: string | null }): Promise<void> => {
		const reply = await session.hook("settings", ctx, { input });
		if (reply.failed) tell(ctx, reply.shown, "error");
		menu = reply.menu ?? menu;
	};
	const change = async (item: MenuItem): Promise<void> => {
		const value = await edit(ctx, item);
		if (value !== undefined) await send({ key: item.key, value });
	};

	await send();
	while (menu.length) {
		const group = await pick(ctx, "Workflow settings", menu, DONE);
		if (!group) return;
		const [only, second] = group.items;
		if (only && !second) await change(only);
		while (second) {
			const items = menu.find(({ title }) => title === group.title)?.items ?? [];
			const item = await pick(ctx, group.title, items, BACK);
			if (!item) break;
			await change(item);
		}
	}
}

async function pick<T extends { label: string }>(
	ctx: ExtensionContext,
	title: string,
	rows: T[],
	exit: string,
): Promise<T | undefined> {
	const picked = await ctx.ui.select(title, [...rows.map((row) => row.label), exit]);
	return rows.find((row) => row.label === picked);
}

async function edit(ctx: ExtensionContext, item: MenuItem): Promise<Typed> {
	const list = Array.isArray(item.value) ? (item.value as string[]) : [];
	switch (item.editor) {
		case "toggle":
			return String(!item.value);
		case "choice":
			return choose(ctx, item, item.options);
		case "model":
			return choose(ctx, item, await findModels(ctx));
		case "models":
			return chooseSeveral(ctx, item, list);
		case "lines":
			return ctx.ui.editor(`${item.about} One a line.`, list.join("\n"));
		case "text": {
			const typed = await ctx.ui.input(`${item.about}\nTakes ${item.accepts}; empty for the default.`);
			return typed?.trim() === "" ? null : typed;
		}
	}
}

async function choose(ctx: ExtensionContext, item: MenuItem, options: string[]): Promise<Typed> {
	const picked = await ctx.ui.select(item.about, item.unset ? [item.unset, ...options] : options);
	return picked === item.unset ? null : picked;
}

async function chooseSeveral(ctx: ExtensionContext, item: MenuItem, current: string[]): Promise<Typed> {
	const chosen = new Set(current);
	const models = [...new Set([...current, ...(await findModels(ctx))])];
	for (;;) {
		const rows = models.map((model) => ({ model, label: `[${chosen.has(model) ? "x" : " "}] ${model}` }));
		const row = await pick(ctx, item.about, rows, DONE);
		if (!row) return JSON.stringify([...chosen]);
		if (!chosen.delete(row.model)) chosen.add(row.model);
	}
}

async function findModels(ctx: ExtensionContext): Promise<string[]> {
	const all = ctx.modelRegistry.getAvailable().map((model) => `${model.provider}/${model.id}`);
	let found = all;
	while (found.length > MAX_LISTED_MODELS) {
		const typed = await ctx.ui.input(`${found.length} models. Type part of a name, or nothing to list them.`);
		if (typed === undefined) return [];
		if (!typed.trim()) break;
		const words = typed.toLowerCase().split(/\s+/);
		const matching = all.filter((name) => words.every((word) => name.toLowerCase().includes(word)));
		if (matching.length) found = matching;
	}
	return found;
}
