// @ts-check
// A profile's threads over time. A range is dragged on them, and a thread is chosen by its name.

/** @typedef {{from: number, to: number}} Span in microseconds; a period is inside if it begins there */

const LEAST_DRAG_PIXELS = 3, WAITING_COLOUR = "#8885";

const timeline = {
	/** @type {Span} */
	whole: { from: 0, to: 1 },
	/** What the lanes show. @type {Span} */
	view: { from: 0, to: 1 },
	/** @type {Span | null} */
	range: null,
	/** @type {Set<Track>} */
	chosen: new Set(),
	/** Only lanes that can be seen are drawn: there may be thousands. @type {Map<HTMLCanvasElement, () => void>} */
	visible: new Map(),
};

/** Null when everything is selected. @type {() => Float64Array | null} */
function selectedSamples() {
	if (!timeline.range && !timeline.chosen.size)
		return null;
	const self = new Float64Array(nodeCount), { from, to } = timeline.range ?? { from: 0, to: Infinity };
	for (const { samples } of timeline.chosen.size ? timeline.chosen : data.tracks)
		for (let i = 0, time = 0; i < samples.length && (time += samples[i]) < to; i += 3) {
			const early = Math.max(0, Math.ceil((from - time) / data.periodUs));
			const end = Math.min(Math.abs(samples[i + 2]), Math.ceil((to - time) / data.periodUs));
			self[samples[i + 1]] += Math.max(0, end - early);
		}
	return self;
}

/** A column is as high as the share of its time that was spent, stacked by module. @type {(canvas: HTMLCanvasElement, tracks: Track[]) => void} */
function drawLane(canvas, tracks) {
	const { pen, width, height } = prepare(canvas), { from, to } = timeline.view, scale = width / (to - from);
	/** By module, with -1 for waits. @type {Map<number, Float32Array>} */
	const layers = new Map();
	for (const { samples } of tracks)
		for (let i = 0, time = 0; i < samples.length && (time += samples[i]) < to; i += 3) {
			const left = Math.max(0, (time - from) * scale);
			const right = Math.min(width, (time + Math.abs(samples[i + 2]) * data.periodUs - from) * scale);
			const module = samples[i + 2] < 0 ? -1 : moduleOf(samples[i + 1]);
			let layer = layers.get(module);
			if (!layer)
				layers.set(module, layer = new Float32Array(width));
			for (let x = Math.floor(left); x < right; x++)
				layer[x] += Math.min(right, x + 1) - Math.max(left, x);
		}

	// Among many threads the waits would hide all else.
	if (tracks.length > 1 && layers.size > 1)
		layers.delete(-1);
	const sums = new Float32Array(width), drawn = new Float32Array(width);
	layers.forEach(layer => layer.forEach((part, x) => sums[x] += part));
	const full = tracks.length > 1 ? Math.max(1, ...sums) : 1;
	for (const [module, layer] of [...layers].sort((a, b) => b[0] - a[0])) {
		pen.fillStyle = module < 0 ? WAITING_COLOUR : colourOfModule(module, 0);
		layer.forEach((part, x) => {
			// A lone sample stays visible.
			const tall = part && part / sums[x] * Math.max(2, Math.min(1, sums[x] / full) * (height - 1));
			if (tall)
				pen.fillRect(x, height - (drawn[x] += tall), 1, tall);
		});
	}
}

/** @type {(canvas: HTMLCanvasElement) => void} */
function drawAxis(canvas) {
	const { pen, width, height } = prepare(canvas), { from, to } = timeline.view, step = roundStep(to - from, width / 90);
	for (let tick = Math.ceil(from / step); tick * step < to; tick++) {
		const x = Math.round((tick * step - from) / (to - from) * width);
		pen.fillRect(x, height - 8, 1, 8);
		pen.fillText(`${seconds(tick * step)} s`, x + 3, height - 6);
	}
}

function drawRange() {
	const { range, view, chosen } = timeline, { style, classList } = element("tracks"), span = view.to - view.from;
	style.setProperty("--left", range ? `${100 * (range.from - view.from) / span}%` : "0");
	style.setProperty("--width", range ? `${100 * (range.to - range.from) / span}%` : "0");
	classList.toggle("ranged", !!range);
	input("from").value = seconds((range ?? timeline.whole).from);
	input("to").value = seconds((range ?? timeline.whole).to);
	input("magnify").disabled = !range;
	element("selected").textContent = range || chosen.size
		? `${numbers.format(shown.after.total[0])} samples selected${chosen.size ? `, in ${chosen.size} of ${data.tracks.length} threads` : ""}`
		: "Drag to select a range; click names to select threads. Pale grey is waiting.";
}

function drawTimeline() {
	timeline.visible.forEach(draw => draw());
}

/** @type {(onChange: () => void) => void} */
function followDrags(onChange) {
	element("tracks").addEventListener("pointerdown", down => {
		const lane = /** @type {HTMLElement} */ (down.target).closest(".lane");
		if (!lane || down.button)
			return;
		const box = lane.getBoundingClientRect(), { from, to } = timeline.view, done = new AbortController();
		/** @type {(x: number) => number} */
		const timeAt = x => Math.round(from + (to - from) * Math.max(0, Math.min(1, (x - box.left) / box.width)));
		/** A click without a drag clears the range. @type {(event: PointerEvent) => void} */
		const stretch = ({ clientX }) => {
			const range = { from: timeAt(Math.min(clientX, down.clientX)), to: timeAt(Math.max(clientX, down.clientX)) };
			timeline.range = Math.abs(clientX - down.clientX) >= LEAST_DRAG_PIXELS && range.to > range.from ? range : null;
			drawRange();
		};
		const finish = () => {
			done.abort();
			onChange();
		};
		stretch(down);
		lane.setPointerCapture(down.pointerId);
		addEventListener("pointermove", stretch, { signal: done.signal });
		addEventListener("pointerup", finish, { signal: done.signal });
		addEventListener("pointercancel", finish, { signal: done.signal });
	});
}

/** @type {(onChange: () => void) => void} */
function appendTracks(onChange) {
	/** @type {Map<Element, () => void>} */
	const painters = new Map();
	const watcher = new IntersectionObserver(seen => seen.forEach(({ target, isIntersecting }) => {
		const canvas = /** @type {HTMLCanvasElement} */ (target), draw = painters.get(canvas);
		if (isIntersecting && draw) {
			timeline.visible.set(canvas, draw);
			draw();
		} else if (timeline.visible.delete(canvas)) {
			canvas.width = 0;
		}
	}), { root: element("tracks") });
	/** @type {(parent: string, name: string, draw: (canvas: HTMLCanvasElement) => void) => HTMLElement} */
	const appendTrack = (parent, name, draw) => {
		const row = append(element(parent), "div", "", "track"), label = append(row, name ? "button" : "span", name, "plain");
		const canvas = /** @type {HTMLCanvasElement} */ (append(append(row, "div", "", "lane"), "canvas"));
		painters.set(canvas, () => draw(canvas));
		watcher.observe(canvas);
		return label;
	};

	appendTrack("tracks-head", "", drawAxis);
	if (data.tracks.length > 1)
		appendTrack("tracks-head", `all ${numbers.format(data.tracks.length)} threads`, canvas => drawLane(canvas, data.tracks))
			.addEventListener("click", () => {
				forgetThreads();
				onChange();
			});
	for (const track of data.tracks) {
		const label = appendTrack("tracks", track.name, canvas => drawLane(canvas, [track]));
		label.title = `${track.name}, in process ${track.pid}`;
		label.ariaPressed = "false";
		label.addEventListener("click", () => {
			if (!timeline.chosen.delete(track))
				timeline.chosen.add(track);
			label.ariaPressed = String(timeline.chosen.has(track));
			onChange();
		});
	}
}

function forgetThreads() {
	timeline.chosen.clear();
	for (const label of element("tracks").querySelectorAll("[aria-pressed=true]"))
		label.ariaPressed = "false";
}

/** @type {(onChange: () => void) => void} */
function startTimeline(onChange) {
	if (!data.tracks.length)
		return;
	const whole = timeline.view = timeline.whole = { from: Infinity, to: 0 };
	for (const { samples } of data.tracks) {
		whole.from = Math.min(whole.from, samples[0]);
		for (let i = 0, time = 0; i < samples.length; i += 3)
			whole.to = Math.max(whole.to, Math.ceil((time += samples[i]) + Math.abs(samples[i + 2]) * data.periodUs));
	}
	element("timeline").hidden = false;
	appendTracks(onChange);
	followDrags(onChange);
	for (const id of ["from", "to"])
		input(id).addEventListener("change", () => {
			const from = Math.round(1e6 * input("from").valueAsNumber), to = Math.round(1e6 * input("to").valueAsNumber);
			// The other end may be yet to be typed.
			if (!(from < to))
				return;
			timeline.range = { from, to };
			onChange();
		});
	element("magnify").addEventListener("click", () => {
		timeline.view = timeline.range ?? whole;
		drawRange();
		drawTimeline();
	});
	element("whole").addEventListener("click", () => {
		timeline.view = whole;
		timeline.range = null;
		forgetThreads();
		onChange();
		drawTimeline();
	});
}
