// @ts-check
// The data that html.c wrote, and sums over its call tree. The build joins the scripts, this one first and main.js last.
"use strict";

/**
 * @typedef {object} Value
 * @property {string} name
 * @property {number[]} after pairs of a node and what ends there
 * @property {number[]} before the same for the base
 */
/**
 * @typedef {object} Track
 * @property {string} name
 * @property {number} pid
 * @property {number[]} samples for each: microseconds since the last, its node, and its periods, negative for a wait
 */
/**
 * @typedef {object} Moment
 * @property {number} us
 * @property {number} live
 * @property {number} resident
 * @property {number[]} holdings pairs of a node and its bytes
 */
/**
 * @typedef {object} Data
 * @property {string} command
 * @property {string} caveat
 * @property {string} summary
 * @property {number} periodUs
 * @property {boolean} estimated
 * @property {boolean} compared
 * @property {{name: string, kind: "file" | "kernel" | "generated"}[]} modules
 * @property {string[]} functions
 * @property {Record<number, string>} shortNames of the functions whose names could be shortened
 * @property {number[]} functionModules
 * @property {number[]} nodes for each: how far back its parent is, its function and its module; node 0 is the root
 * @property {Value[]} values
 * @property {Track[]} tracks
 * @property {Moment[]} moments
 */
/**
 * For each node, what ends there, and that with all that it calls.
 * @typedef {{self: Float64Array, total: Float64Array}} Weights
 */

/** @type {(id: string) => HTMLElement} */
const element = id => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(id: string) => HTMLInputElement} */
const input = id => /** @type {HTMLInputElement} */ (element(id));

/** @type {(parent: ParentNode, tag: string, text?: string, className?: string) => HTMLElement} */
function append(parent, tag, text = "", className = "") {
	const child = parent.appendChild(document.createElement(tag));
	child.textContent = text;
	if (className)
		child.className = className;
	return child;
}

/** @type {(parent: ParentNode, colour: string) => void} */
function appendSwatch(parent, colour) {
	append(parent, "span", "", "swatch").style.background = colour;
}

/** @type {Data} */
const data = JSON.parse(element("data").textContent ?? "");
const nodeCount = data.nodes.length / 3;
/** @type {(node: number) => number} */
const parentOf = node => node - data.nodes[3 * node];
/** @type {(node: number) => number} */
const functionOf = node => data.nodes[3 * node + 1];
/** @type {(node: number) => number} */
const moduleOf = node => data.nodes[3 * node + 2];

/** Pointing at it gives the whole name. @type {(fn: number) => string} */
const shortName = fn => data.shortNames[fn] ?? data.functions[fn];

const firstChild = new Uint32Array(nodeCount), nextSibling = new Uint32Array(nodeCount);
for (let node = nodeCount - 1; node > 0; node--) {
	nextSibling[node] = firstChild[parentOf(node)];
	firstChild[parentOf(node)] = node;
}

/** @type {(self: Float64Array) => Weights} */
function withTotals(self) {
	const total = self.slice();
	for (let node = nodeCount - 1; node > 0; node--)
		total[parentOf(node)] += total[node];
	return { self, total };
}

/** @type {(pairs: number[]) => Float64Array} */
function byNode(pairs) {
	const self = new Float64Array(nodeCount);
	for (let i = 0; i < pairs.length; i += 2)
		self[pairs[i]] = pairs[i + 1];
	return self;
}

/** What is shown. The width is the new recording, the base or the size of each change. */
const shown = {
	unit: "",
	width: withTotals(new Float64Array(nodeCount)),
	after: withTotals(new Float64Array(nodeCount)),
	/** @type {Weights | null} */
	before: null,
	/** By function; empty when nothing is searched for. @type {boolean[]} */
	matches: [],
};

/**
 * Sums totals by a function that each node stands for, or by none for 0. A stack counts once for each, however often
 * it recurs.
 * @type {(weights: Weights, keyOf: (node: number) => number) => Float64Array}
 */
function sumOutermost({ total }, keyOf) {
	const sums = new Float64Array(data.functions.length), onPath = new Uint32Array(data.functions.length);
	for (let node = firstChild[0]; node;) {
		const key = keyOf(node);
		if (!onPath[key]++ && key)
			sums[key] += total[node];
		let next = total[node] ? firstChild[node] : 0;
		for (; !next && node; node = parentOf(node)) {
			onPath[keyOf(node)]--;
			next = nextSibling[node];
		}
		node = next;
	}
	return sums;
}

const numbers = new Intl.NumberFormat("en"), changes = new Intl.NumberFormat("en", { signDisplay: "exceptZero" });
/** @type {(part: number, whole: number) => string} */
const percent = (part, whole) => (whole ? 100 * part / whole : 0).toFixed(1) + "%";
const about = data.estimated ? "about " : "";

// Orange is the kernel's alone, and green that of generated code.
const KERNEL_HUE = 28, GENERATED_HUE = 110, FILE_HUES = [208, 52, 265, 175, 335, 232, 192, 305, 0];
/** Files take the hues in the order of their weight, so the heaviest differ. @type {Map<string, number>} */
const hueOfFile = new Map();

/** Heaviest first. @type {(weights: Weights) => number[]} */
function modulesByWeight({ self, total }) {
	const sums = new Float64Array(data.modules.length), used = new Set();
	for (let node = 1; node < nodeCount; node++)
		if (total[node]) {
			sums[moduleOf(node)] += self[node];
			used.add(moduleOf(node));
		}
	return [...used].sort((a, b) => sums[b] - sums[a] || a - b);
}

/** @type {(module: number) => string} */
function moduleName(module) {
	const { name, kind } = data.modules[module];
	return kind === "kernel" ? "kernel" : kind === "generated" ? "generated code" : name || "no module";
}

/** The shade tells neighbours apart. @type {(module: number, shade?: number) => string} */
function colourOfModule(module, shade = 4) {
	const { name, kind } = data.modules[module];
	if (kind === "file" && !hueOfFile.has(name) && module)
		hueOfFile.set(name, FILE_HUES[hueOfFile.size % FILE_HUES.length]);
	const hue = kind === "kernel" ? KERNEL_HUE : kind === "generated" ? GENERATED_HUE : hueOfFile.get(name) ?? 0;
	return `hsl(${hue} ${!module ? 0 : kind === "kernel" ? 95 : 70}% ${(kind === "file" ? 70 : 60) + shade % 9}%)`;
}

/** Red grew, blue shrank, and grey did neither. @type {(after: number, before: number) => string} */
function colourOfChange(after, before) {
	const strength = Math.sqrt(Math.abs(after - before) / (Math.max(after, before) || 1));
	return `hsl(${after > before ? 4 : 215} ${Math.round(90 * strength)}% ${Math.round(85 - 15 * strength)}%)`;
}

/** A round step that cuts a span into about that many parts. @type {(span: number, parts: number) => number} */
function roundStep(span, parts) {
	const least = span / Math.max(parts, 1), power = 10 ** Math.floor(Math.log10(least));
	return power * ([1, 2, 5].find(factor => factor * power >= least) ?? 10);
}

/** @type {(us: number) => string} */
const seconds = us => String(Number((us / 1e6).toFixed(6)));

/**
 * Clears a canvas, and gives it as many pixels as the screen has there.
 * @type {(canvas: HTMLCanvasElement) => {pen: CanvasRenderingContext2D, width: number, height: number}}
 */
function prepare(canvas) {
	const width = canvas.clientWidth, height = canvas.clientHeight;
	canvas.width = width * devicePixelRatio;
	canvas.height = height * devicePixelRatio;
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	pen.scale(devicePixelRatio, devicePixelRatio);
	pen.font = "11px system-ui, sans-serif";
	pen.fillStyle = pen.strokeStyle = getComputedStyle(document.body).color;
	return { pen, width, height };
}
