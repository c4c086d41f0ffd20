/** A time limit that a suspension does not use up. */

const TICK_MS = 500;

/**
 * After Ctrl-Z or a closed lid, every plain timer fires at once, before any output is read. So this
 * counts ticks, of which a suspension of any length is one.
 */
export class Deadline {
	private ticks = 0;
	private readonly timer: NodeJS.Timeout;

	constructor(milliseconds: number, onExpiry: () => void) {
		this.timer = setInterval(() => {
			this.ticks += 1;
			if (this.ticks * TICK_MS < milliseconds) return;
			this.cancel();
			onExpiry();
		}, TICK_MS);
	}

	restart(): void {
		this.ticks = 0;
	}

	cancel(): void {
		clearInterval(this.timer);
	}
}
