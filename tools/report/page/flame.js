// @ts-check
// The flame graph.

/**
 * A bar. Its children are made when they are first drawn, so a view costs only what is seen.
 * @typedef {object} Bar
 * @property {number} node one of those that it stands for; the only one unless the graph is reversed
 * @property {number} weight
 * @property {number} after
 * @property {number} before
 * @property {Bar | null} parent
 * @property {number[]} callers when reversed: pairs of a node that becomes a child, and the node where its stack ends
 * @property {Bar[]} [children]
 */

const ROW_PIXELS = 18, NARROWEST_PIXELS = 1, NARROWEST_TEXT_PIXELS = 20, MOST_BARS = 8000;

const graph = element("graph");
/** @type {Bar} */
let root;
/** @type {Bar} */
let zoomed;
/** @type {Map<EventTarget | null, Bar>} */
const barOf = new Map();

/** @type {(bar: Bar) => string} */
const nameOf = bar => bar.parent ? data.functions[functionOf(bar.node)] : "all";

/** @type {(bar: Bar) => string} */
function describe(bar) {
	const figures = shown.before
		? `${changes.format(bar.after - bar.before)} ${shown.unit}, from ${numbers.format(bar.before)} to ${numbers.format(bar.after)}`
		: `${numbers.format(bar.weight)} ${shown.unit} (${percent(bar.weight, root.weight)})`;
	return `${nameOf(bar)}: ${about}${figures}${moduleOf(bar.node) ? `, in ${moduleName(moduleOf(bar.node))}` : ""}`;
}

/** @type {(node: number, parent: Bar | null) => Bar} */
function barFor(node, parent) {
	const weight = shown.width.total[node], after = shown.after.total[node], before = shown.before?.total[node] ?? 0;
	return { node, weight, after, before, parent, callers: [] };
}

/** @type {(parent: Bar) => Bar[]} */
function calleesOf(parent) {
	const bars = [];
	for (let node = firstChild[parent.node]; node; node = nextSibling[node])
		if (shown.width.total[node])
			bars.push(barFor(node, parent));
	return bars;
}

/** @type {(parent: Bar) => Bar[]} */
function callersOf(parent) {
	/** @type {Map<number, Bar>} */
	const bars = new Map();
	for (let i = 0; i < parent.callers.length; i += 2) {
		const node = parent.callers[i], leaf = parent.callers[i + 1];
		let bar = bars.get(functionOf(node));
		if (!bar)
			bars.set(functionOf(node), bar = { node, weight: 0, after: 0, before: 0, parent, callers: [] });
		bar.weight += shown.width.self[leaf];
		bar.after += shown.after.self[leaf];
		bar.before += shown.before?.self[leaf] ?? 0;
		if (parentOf(node))
			bar.callers.push(parentOf(node), leaf);
	}
	return [...bars.values()];
}

/** @type {(parent: Bar) => Bar[]} */
function childrenOf(parent) {
	return parent.children ??= (input("reversed").checked ? callersOf : calleesOf)(parent)
		.sort((a, b) => b.weight - a.weight || functionOf(a.node) - functionOf(b.node));
}

/** @type {(bar: Bar, row: number, left: number, width: number, pixels: number) => HTMLElement} */
function makeButton(bar, row, left, width, pixels) {
	const button = document.createElement("button");
	const colour = shown.before ? colourOfChange(bar.after, bar.before) : colourOfModule(moduleOf(bar.node), 4 * functionOf(bar.node));
	button.style.cssText = `top:${row * ROW_PIXELS}px;left:${100 * left}%;width:${100 * width}%;--colour:${colour}`;
	button.title = describe(bar);
	if (width * pixels >= NARROWEST_TEXT_PIXELS)
		button.textContent = bar.parent ? shortName(functionOf(bar.node)) : nameOf(bar);
	if (bar.parent && shown.matches[functionOf(bar.node)])
		button.classList.add("match");
	barOf.set(button, bar);
	return button;
}

/** @type {(narrowest: number) => {bar: Bar, row: number, left: number, width: number}[]} */
function layOut(narrowest) {
	const places = [{ bar: zoomed, row: 0, left: 0, width: 1 }];
	for (const { bar, row, left } of places) {
		let next = left;
		for (const child of childrenOf(bar)) {
			const width = child.weight / zoomed.weight;
			if (!(width >= narrowest))
				break;
			places.push({ bar: child, row: row + 1, left: next, width });
			next += width;
		}
		// A browser is slow with more elements. The narrow bars appear when their parent is zoomed into.
		if (places.length > MOST_BARS && narrowest < 1)
			return layOut(2 * narrowest);
	}
	return places;
}

function drawGraph() {
	const pixels = graph.clientWidth, buttons = document.createDocumentFragment();
	/** @type {Bar[]} */
	const above = [];
	if (!pixels)
		return;
	barOf.clear();
	for (let bar = zoomed.parent; bar; bar = bar.parent)
		above.push(bar);
	above.reverse().forEach((bar, row) => buttons.appendChild(makeButton(bar, row, 0, 1, pixels)).classList.add("above"));

	const places = layOut(NARROWEST_PIXELS / pixels);
	for (const { bar, row, left, width } of places)
		buttons.append(makeButton(bar, above.length + row, left, width, pixels));
	graph.replaceChildren(buttons);
	graph.style.height = (above.length + places[places.length - 1].row + 1) * ROW_PIXELS + "px";
}

/** The functions of the bars from the root to the zoomed one. @type {() => number[]} */
function zoomedPath() {
	const path = [];
	for (let bar = zoomed; bar?.parent; bar = bar.parent)
		path.push(functionOf(bar.node));
	return path.reverse();
}

/** Starts afresh from what is shown, zoomed along as much of the path as is left. @type {(path: number[]) => void} */
function buildGraph(path) {
	root = zoomed = barFor(0, null);
	for (let node = 1; node < nodeCount && input("reversed").checked; node++)
		if (shown.after.self[node] || shown.before?.self[node])
			root.callers.push(node, node);
	for (const wanted of path) {
		const child = childrenOf(zoomed).find(bar => bar.weight && functionOf(bar.node) === wanted);
		if (!child)
			break;
		zoomed = child;
	}
}

/** @type {(bar: Bar | undefined) => void} */
function zoom(bar) {
	if (!bar)
		return;
	zoomed = bar;
	drawGraph();
}

function startGraph() {
	/** @type {(event: Event) => void} */
	const showDetails = event => {
		const bar = barOf.get(event.target);
		element("details").textContent = bar ? describe(bar) : "";
	};
	element("reset").addEventListener("click", () => zoom(root));
	graph.addEventListener("click", event => zoom(barOf.get(event.target)));
	graph.addEventListener("mouseover", showDetails);
	graph.addEventListener("focusin", showDetails);
	addEventListener("keydown", event => event.key === "Escape" && zoom(root));
}
