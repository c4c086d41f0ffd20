/**
 * Finds a `/workflow` that Pi has taken for plain text. Pi knows a command only at the very start
 * and before a space, and puts piped input and `@file` arguments in front of it.
 */

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { ExtensionContext, InputEvent } from "@earendil-works/pi-coding-agent";
import { tell } from "./session.ts";

export interface Typed {
	/** What follows the command's name. */
	text: string;
	/** What came before it. */
	attached?: string;
	images?: InputEvent["images"];
}

const NAME = "/workflow";
const AT_START = /^\/workflow(\s|$)/;
/** What may stand before the command: nothing, or files as Pi includes them. */
const AFTER_FILES = /^(\s*|[\s\S]*?<\/file>\s*)\/workflow(?=\s|$)/;

export function strayCommand({ text, images, source }: InputEvent, ctx: ExtensionContext): Typed | undefined {
	if (source === "extension") return undefined;
	const argument = process.argv.find((word) => AT_START.test(word) && text.endsWith(word));
	const start = argument
		? text.length - argument.length
		: (AFTER_FILES.exec(text)?.[1]?.length ?? afterPaths(text, ctx.cwd));
	if (start !== undefined) {
		return { text: text.slice(start + NAME.length).trim(), attached: text.slice(0, start), images };
	}
	if (/^\/workflow(\s|$)/m.test(text)) {
		tell(ctx, "No workflow was started: /workflow has to begin the message.", "warning");
	}
	return undefined;
}

/** Where the command begins if only paths are before it: typed with an `@`, or as Pi completes them. */
function afterPaths(text: string, cwd: string): number | undefined {
	const start = text.search(/(?<=\s)\/workflow(\s|$)/);
	if (start < 0) return undefined;
	const words = text.slice(0, start).trim().split(/\s+/);
	return words.every((word) => word.startsWith("@") || existsSync(resolve(cwd, word))) ? start : undefined;
}
