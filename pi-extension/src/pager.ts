/** Showing a diff that is longer than the screen. */

import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import { matchesKey, truncateToWidth, wrapTextWithAnsi } from "./sdk.ts";

/** What Pi shows below the pager, and the pager's own last line. */
const OTHER_ROWS = 7;

export async function showDiff(ctx: ExtensionContext, diff: string): Promise<void> {
	const wasShown = await ctx.ui.custom<boolean | undefined>((tui, theme, _keys, done) => {
		const height = (): number => Math.max(3, tui.terminal.rows - OTHER_ROWS);
		return new Pager(diff, theme, height, () => done(true));
	});
	// Over RPC, Pi has only its own dialogs.
	if (!wasShown) await ctx.ui.editor("Esc goes back", diff);
}

class Pager implements Component {
	private top = 0;
	private rows: string[] = [];
	private wrappedAt: number | undefined;

	constructor(
		private readonly diff: string,
		private readonly theme: Theme,
		private readonly height: () => number,
		private readonly close: () => void,
	) {}

	render(width: number): string[] {
		if (width !== this.wrappedAt) {
			const lines = this.diff.replaceAll("\t", "    ").trimEnd().split(/\r?\n/);
			this.rows = lines.flatMap((line) => wrapTextWithAnsi(this.coloured(line), width));
			this.wrappedAt = width;
		}
		this.top = Math.max(0, Math.min(this.top, this.rows.length - this.height()));
		const shown = this.rows.slice(this.top, this.top + this.height());
		const place = `${this.top + 1}-${this.top + shown.length} of ${this.rows.length}`;
		const hint = `${place} · ↑↓ line · space/b page · g/G start/end · q goes back`;
		return [...shown, this.theme.fg("accent", truncateToWidth(hint, width))];
	}

	handleInput(keys: string): void {
		if (matchesKey(keys, "q") || matchesKey(keys, "escape") || matchesKey(keys, "ctrl+c")) this.close();
		else if (matchesKey(keys, "down") || matchesKey(keys, "j")) this.top += 1;
		else if (matchesKey(keys, "up") || matchesKey(keys, "k")) this.top -= 1;
		else if (matchesKey(keys, "space") || matchesKey(keys, "pageDown")) this.top += this.height();
		else if (matchesKey(keys, "b") || matchesKey(keys, "pageUp")) this.top -= this.height();
		else if (matchesKey(keys, "g")) this.top = 0;
		else if (matchesKey(keys, "shift+g")) this.top = this.rows.length;
	}

	invalidate(): void {
		this.wrappedAt = undefined;
	}

	private coloured(line: string): string {
		if (line.startsWith("diff --git ")) return this.theme.bold(line);
		if (line.startsWith("@@")) return this.theme.fg("accent", line);
		if (line.startsWith("+")) return this.theme.fg("toolDiffAdded", line);
		if (line.startsWith("-")) return this.theme.fg("toolDiffRemoved", line);
		return line;
	}
}
