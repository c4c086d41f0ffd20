/** Switching to each stage's model, and back to the person's own. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { StageModel } from "./protocol.ts";
import type { Session } from "./session.ts";

type Thinking = ReturnType<ExtensionAPI["getThinkingLevel"]>;

/** Kept in the session, because Pi resumes a crashed one on the model that it last ran. */
const OWN_ENTRY = "wf-own-model";
const NO_OVERRIDE: StageModel = { model: null, thinking: null };

export class Models {
	/** The person's own, while a stage overrides it. */
	private own: StageModel | undefined;
	private applied = NO_OVERRIDE;

	constructor(
		private readonly pi: ExtensionAPI,
		private readonly session: Session,
	) {}

	/** Undoes what a crash left behind. */
	async recover(ctx: ExtensionContext): Promise<void> {
		const entries = ctx.sessionManager.getBranch();
		const saved = entries.findLast((entry) => entry.type === "custom" && entry.customType === OWN_ENTRY);
		this.own ??= (saved?.type === "custom" && (saved.data as StageModel | null)) || undefined;
		await this.restore(ctx);
	}

	/** Goes to what the workflow wants now. */
	async follow(ctx: ExtensionContext): Promise<void> {
		const wanted = this.session.view.model;
		// Only on a change of stage, so that the person can still pick a model within one.
		if (wanted.model === this.applied.model && wanted.thinking === this.applied.thinking) return;
		if (!wanted.model && !wanted.thinking) return this.restore(ctx);
		if (!this.own) {
			this.own = this.current(ctx);
			this.pi.appendEntry(OWN_ENTRY, this.own);
		}
		this.applied = wanted;
		const usable = wanted.model !== null && this.find(ctx, wanted.model) !== undefined;
		if (wanted.model && !usable) {
			this.session.warnOnce(ctx, `Pi cannot use ${wanted.model}, so this stage runs on your own model.`);
		}
		const model = usable ? wanted.model : this.own.model;
		return this.switchTo(ctx, { model, thinking: wanted.thinking ?? this.own.thinking });
	}

	async restore(ctx: ExtensionContext): Promise<void> {
		const own = this.own;
		this.own = undefined;
		this.applied = NO_OVERRIDE;
		if (!own) return;
		await this.switchTo(ctx, own);
		this.pi.appendEntry(OWN_ENTRY, null);
	}

	private current(ctx: ExtensionContext): StageModel {
		const model = ctx.model ? `${ctx.model.provider}/${ctx.model.id}` : null;
		return { model, thinking: this.pi.getThinkingLevel() };
	}

	private find(ctx: ExtensionContext, name: string | null): ExtensionContext["model"] {
		return ctx.modelRegistry.getAvailable().find((model) => `${model.provider}/${model.id}` === name);
	}

	private async switchTo(ctx: ExtensionContext, wanted: StageModel): Promise<void> {
		const before = this.current(ctx);
		const model = wanted.model === before.model ? undefined : this.find(ctx, wanted.model);
		if (!model && wanted.thinking === before.thinking) return;
		if (model) await this.pi.setModel(model);
		if (wanted.thinking) this.pi.setThinkingLevel(wanted.thinking as Thinking);
	}
}
