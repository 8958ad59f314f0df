// @ts-check
// The controls that all views share, and the start.

const MOST_IN_LEGEND = 10;

const valueChoice = /** @type {HTMLSelectElement} */ (element("value"));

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

function drawViews() {
	const query = input("search").value, matches = matcherFor(query);
	shown.matches = query ? data.functions.map((name, fn) => matches(name) || matches(shortName(fn))) : [];
	const matched = query ? sumOutermost(shown.width, node => Number(shown.matches[functionOf(node)]))[1] : 0;
	element("matched").textContent = query ? `Matched: ${percent(matched, shown.width.total[0])}` : "";
	drawGraph();
	drawTable();
}

function drawLegend() {
	const modules = modulesByWeight(shown.width);
	// The kernel and generated code are listed however light they are.
	const listed = modules.filter((module, i) => module && (i < MOST_IN_LEGEND || data.modules[module].kind !== "file"));
	const items = shown.before
		? [["grew", colourOfChange(1, 0)], ["unchanged", colourOfChange(1, 1)], ["shrank", colourOfChange(0, 1)]]
		: listed.map(module => [moduleName(module), colourOfModule(module)]);
	element("legend").replaceChildren();
	for (const [name, colour] of new Map(items.map(item => [item[0], item[1]]))) {
		const item = append(element("legend"), "span");
		appendSwatch(item, colour);
		item.append(name);
	}
}

/** Weighs the tree by what is chosen, and draws it. @type {(path?: number[]) => void} */
function weigh(path = zoomedPath()) {
	const value = data.values[valueChoice.selectedIndex], side = input("side").value;
	const after = withTotals(selectedSamples() ?? byNode(value.after));
	const before = data.compared ? withTotals(byNode(value.before)) : null;
	shown.unit = valueChoice.selectedOptions[0].text;
	shown.after = after;
	shown.before = before;
	shown.width = !before || side === "after" ? after : side === "before" ? before
		: withTotals(after.self.map((weight, node) => Math.abs(weight - before.self[node])));
	table.sums = null;
	drawLegend();
	buildGraph(path);
	drawViews();
	drawRange();
}

/** @type {(showsGraph: boolean) => void} */
function showView(showsGraph) {
	for (const id of ["graph", "legend", "details", "reset"])
		element(id).hidden = !showsGraph;
	/** @type {HTMLElement} */ (input("reversed").parentElement).hidden = !showsGraph;
	element("side").hidden = !showsGraph || !data.compared;
	element("functions").hidden = showsGraph;
	element("show-graph").ariaPressed = String(showsGraph);
	element("show-functions").ariaPressed = String(!showsGraph);
}

document.title = element("command").textContent = data.command;
element("caveat").textContent = `Warning: ${data.caveat}`;
element("caveat").hidden = !data.caveat;
element("summary").textContent = data.summary;
for (const { name } of data.values)
	valueChoice.add(new Option(name.replace("short_", "short-").replace("_", " "), name));
valueChoice.hidden = valueChoice.length < 2;
valueChoice.addEventListener("change", () => weigh());
element("side").addEventListener("change", () => weigh());
element("reversed").addEventListener("change", () => weigh([]));
element("search").addEventListener("input", drawViews);
for (const id of ["show-graph", "show-functions"])
	element(id).addEventListener("click", () => {
		showView(id === "show-graph");
		drawViews();
	});
addEventListener("resize", () => {
	drawGraph();
	drawTimeline();
	drawHeap();
});
showView(true);
startGraph();
startTable();
startTimeline(() => weigh());
startHeap(path => {
	input("reversed").checked = false;
	showView(true);
	weigh(path);
});
weigh([]);
