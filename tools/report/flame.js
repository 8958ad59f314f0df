// @ts-check
"use strict";

/**
 * @typedef {object} Data
 * @property {string} command
 * @property {string} summary
 * @property {string[]} labels
 * @property {number[]} nodes each node's parent, which comes before it, and its label; node 0 is the root
 * @property {Record<string, number[]>} weights for each value, pairs of a node and what ends there
 */
/**
 * A bar. Its children are made when they are first drawn, so the reversed view costs only what is seen.
 * @typedef {object} Bar
 * @property {number} label
 * @property {number} weight
 * @property {Bar | null} parent
 * @property {number[]} parts pairs of a node and its weight: those that become its children
 * @property {Bar[]} [children]
 */

const ROW_PIXELS = 18, NARROWEST_PIXELS = 1, NARROWEST_TEXT_PIXELS = 20;

/** @type {(id: string) => HTMLElement} */
const element = id => /** @type {HTMLElement} */ (document.getElementById(id));
const graph = element("graph");
const valueChoice = /** @type {HTMLSelectElement} */ (element("value"));
const search = /** @type {HTMLInputElement} */ (element("search"));
const reversed = /** @type {HTMLInputElement} */ (element("reversed"));
/** @type {Data} */
const data = JSON.parse(element("data").textContent ?? "");
const nodeCount = data.nodes.length / 2;
/** @type {(node: number) => number} */
const parentOf = node => data.nodes[2 * node];
/** @type {(node: number) => number} */
const labelOf = node => data.nodes[2 * node + 1];

/** @type {number[][]} for each node, pairs of a callee and its weight with all that it calls */
let callees = [];
/** @type {Bar} */
let root;
/** @type {Bar} */
let zoomed;
/** @type {boolean[]} by label */
let matches = [];
/** @type {Map<EventTarget | null, Bar>} */
const barOf = new Map();

/** @type {(bar: Bar) => string} */
const nameOf = bar => bar.parent ? data.labels[bar.label] : "all";
/** @type {(weight: number) => string} */
const shareOf = weight => (root.weight ? 100 * weight / root.weight : 0).toFixed(1) + "%";
/** @type {(bar: Bar) => string} */
const describe = bar =>
	`${nameOf(bar)}: ${bar.weight.toLocaleString("en")} ${valueChoice.selectedOptions[0].text} (${shareOf(bar.weight)})`;

/** @type {(parent: Bar) => Bar[]} */
function childrenOf(parent) {
	if (parent.children)
		return parent.children;
	/** @type {Map<number, Bar>} */
	const bars = new Map();
	for (let i = 0; i < parent.parts.length; i += 2) {
		const node = parent.parts[i], weight = parent.parts[i + 1], label = labelOf(node);
		const bar = bars.get(label) ?? { label, weight: 0, parent, parts: reversed.checked ? [] : callees[node] ?? [] };
		bars.set(label, bar);
		bar.weight += weight;
		if (reversed.checked && parentOf(node))
			bar.parts.push(parentOf(node), weight);
	}
	return parent.children = [...bars.values()].sort((a, b) => b.weight - a.weight || a.label - b.label);
}

/** A function keeps its colour in every view. @type {(name: string) => number} */
function hueOf(name) {
	let hash = 0;
	for (let i = 0; i < name.length; i++)
		hash = (31 * hash + name.charCodeAt(i)) % 65521;
	return 5 + hash % 45;
}

/** @type {(bar: Bar, row: number, left: number, width: number, pixels: number) => HTMLElement} */
function makeButton(bar, row, left, width, pixels) {
	const button = document.createElement("button");
	button.style.cssText = `top:${row * ROW_PIXELS}px;left:${100 * left}%;width:${100 * width}%;--hue:${hueOf(nameOf(bar))}`;
	button.title = describe(bar);
	if (width * pixels >= NARROWEST_TEXT_PIXELS)
		button.textContent = nameOf(bar);
	if (bar.parent && matches[bar.label])
		button.classList.add("match");
	barOf.set(button, bar);
	return button;
}

function draw() {
	const pixels = graph.clientWidth, buttons = document.createDocumentFragment();
	/** @type {Bar[]} */
	const above = [];
	barOf.clear();
	for (let bar = zoomed.parent; bar; bar = bar.parent)
		above.push(bar);
	above.reverse().forEach((bar, row) => buttons.appendChild(makeButton(bar, row, 0, 1, pixels)).classList.add("above"));

	let rows = 0;
	const pending = [{ bar: zoomed, row: above.length, left: 0, width: 1 }];
	for (const { bar, row, left, width } of pending) {
		buttons.append(makeButton(bar, row, left, width, pixels));
		rows = row + 1;
		let next = left;
		for (const child of childrenOf(bar)) {
			const share = child.weight / zoomed.weight;
			if (share * pixels < NARROWEST_PIXELS)
				break;
			pending.push({ bar: child, row: row + 1, left: next, width: share });
			next += share;
		}
	}
	graph.replaceChildren(buttons);
	graph.style.height = rows * ROW_PIXELS + "px";
}

/** @type {(query: string) => (name: string) => boolean} */
function matcherFor(query) {
	try {
		const pattern = /^\/.+\/$/.test(query) && new RegExp(query.slice(1, -1));
		if (pattern)
			return name => pattern.test(name);
	} catch {
		// It is still being typed, or is meant as plain text.
	}
	const lower = query.toLowerCase();
	return name => name.toLowerCase().includes(lower);
}

function find() {
	const pairs = data.weights[valueChoice.value], inMatch = new Uint8Array(nodeCount);
	let matched = 0;
	matches = search.value ? data.labels.map(matcherFor(search.value)) : [];
	for (let node = 1; node < nodeCount; node++)
		inMatch[node] = matches[labelOf(node)] ? 1 : inMatch[parentOf(node)];
	for (let i = 0; i < pairs.length; i += 2)
		matched += inMatch[pairs[i]] * pairs[i + 1];
	element("matched").textContent = search.value ? `Matched: ${shareOf(matched)}` : "";
	draw();
}

function build() {
	const pairs = data.weights[valueChoice.value], totals = new Float64Array(nodeCount);
	callees = new Array(nodeCount);
	for (let i = 0; i < pairs.length; i += 2)
		totals[pairs[i]] = pairs[i + 1];
	for (let node = nodeCount - 1; node > 0; node--)
		if (totals[node]) {
			totals[parentOf(node)] += totals[node];
			(callees[parentOf(node)] ??= []).push(node, totals[node]);
		}
	root = zoomed = { label: 0, weight: totals[0], parent: null, parts: reversed.checked ? pairs : callees[0] ?? [] };
	find();
}

/** @type {(bar: Bar | undefined) => void} */
function zoom(bar) {
	if (!bar)
		return;
	zoomed = bar;
	draw();
}

/** @type {(event: Event) => void} */
function showDetails(event) {
	const bar = barOf.get(event.target);
	element("details").textContent = bar ? describe(bar) : "";
}

document.title = element("command").textContent = data.command;
element("summary").textContent = data.summary;
for (const name of Object.keys(data.weights))
	valueChoice.add(new Option(name.replace("_", " "), name));
valueChoice.hidden = valueChoice.length < 2;
valueChoice.addEventListener("change", build);
reversed.addEventListener("change", build);
search.addEventListener("input", find);
element("reset").addEventListener("click", () => zoom(root));
graph.addEventListener("click", event => zoom(barOf.get(event.target)));
graph.addEventListener("mouseover", showDetails);
graph.addEventListener("focusin", showDetails);
addEventListener("keydown", event => event.key === "Escape" && zoom(root));
addEventListener("resize", draw);
build();
