/**
 * Finds a `/workflow` that Pi has taken for plain text. Pi knows a command only at the very start
 * and before a space, and puts piped input and `@file` arguments in front of it.
 */

import type { ExtensionContext, InputEvent } from "@mariozechner/pi-coding-agent";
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
/** What may stand before the command: nothing, files as Pi includes them, or files as typed. */
const AFTER_FILES = /^(\s*|[\s\S]*?<\/file>\s*|(?:@\S+\s+)+)\/workflow(?=\s|$)/;

export function strayCommand({ text, images, source }: InputEvent, ctx: ExtensionContext): Typed | undefined {
	if (source === "extension") return undefined;
	const argument = process.argv.find((word) => AT_START.test(word) && text.endsWith(word));
	const start = argument ? text.length - argument.length : AFTER_FILES.exec(text)?.[1]?.length;
	if (start !== undefined) {
		return { text: text.slice(start + NAME.length).trim(), attached: text.slice(0, start), images };
	}
	if (/^\/workflow(\s|$)/m.test(text)) {
		tell(ctx, "No workflow was started: /workflow has to begin the message.", "warning");
	}
	return undefined;
}
