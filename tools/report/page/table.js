// @ts-check
// The table of functions, and the callers and callees of the chosen one.

/** @typedef {"self" | "total" | "name" | "module"} Column */

const ROWS_AT_ONCE = 200, MOST_RELATIVES = 50;

const table = {
	/** @type {Column} */
	column: "self",
	descending: true,
	rows: ROWS_AT_ONCE,
	chosen: 0,
	/** By function, and null until the table is drawn. @type {{self: Float64Array, total: Float64Array} | null} */
	sums: null,
};

/** The same sums for the new recording and for the base, subtracted. @type {(sum: (weights: Weights) => Float64Array) => Float64Array} */
function netOf(sum) {
	const after = sum(shown.after), before = shown.before && sum(shown.before);
	return before ? after.map((weight, i) => weight - before[i]) : after;
}

/** @type {(weights: Weights) => Float64Array} */
function sumSelf({ self }) {
	const sums = new Float64Array(data.functions.length);
	for (let node = 1; node < nodeCount; node++)
		sums[functionOf(node)] += self[node];
	return sums;
}

/** A change is a share of the base. @type {(row: HTMLElement, weight: number) => void} */
function appendFigures(row, weight) {
	append(row, "td", (shown.before ? changes : numbers).format(weight), "figure");
	append(row, "td", percent(weight, (shown.before ?? shown.after).total[0]), "share");
}

/** @type {(row: HTMLElement, fn: number) => void} */
function appendFunction(row, fn) {
	const cell = append(row, "td");
	appendSwatch(cell, colourOfModule(data.functionModules[fn]));
	append(cell, "button", shortName(fn), "plain");
	row.title = data.functions[fn];
	row.dataset.function = String(fn);
}

/** @type {(id: string, title: string, keyOf: (node: number) => number) => void} */
function appendRelatives(id, title, keyOf) {
	const sums = netOf(weights => sumOutermost(weights, keyOf));
	const found = [...sums.keys()].filter(fn => sums[fn]).sort((a, b) => Math.abs(sums[b]) - Math.abs(sums[a]) || a - b);
	append(element("relatives"), "h2", found.length ? title : `${title}: none`);
	const body = append(append(element("relatives"), "table"), "tbody");
	body.id = id;
	for (const fn of found.slice(0, MOST_RELATIVES)) {
		const row = append(body, "tr");
		appendFigures(row, sums[fn]);
		appendFunction(row, fn);
	}
	if (found.length > MOST_RELATIVES)
		append(element("relatives"), "p", `and ${numbers.format(found.length - MOST_RELATIVES)} more`, "hint");
}

function drawRelatives() {
	const { chosen } = table;
	element("relatives").replaceChildren();
	if (!chosen) {
		append(element("relatives"), "p", "Click a function for its callers and callees.", "hint");
		return;
	}
	append(element("relatives"), "h2", data.functions[chosen]);
	appendRelatives("callers", "Callers", node => functionOf(node) === chosen ? functionOf(parentOf(node)) : 0);
	appendRelatives("callees", "Callees", node => functionOf(parentOf(node)) === chosen ? functionOf(node) : 0);
}

function drawRows() {
	const sums = table.sums ??= { self: netOf(sumSelf), total: netOf(weights => sumOutermost(weights, functionOf)) };
	const { column } = table, body = document.createDocumentFragment();
	const keys = column === "name" ? [...data.functions.keys()].map(shortName) : column === "module" ? data.functionModules.map(moduleName) : sums[column];
	const listed = [...data.functions.keys()]
		.filter(fn => (sums.total[fn] || sums.self[fn]) && (shown.matches[fn] ?? true))
		.sort((a, b) => (keys[a] === keys[b] ? 0 : keys[a] < keys[b] === table.descending ? 1 : -1) || sums.total[b] - sums.total[a]);
	for (const fn of listed.slice(0, table.rows)) {
		const row = append(body, "tr", "", fn === table.chosen ? "chosen" : "");
		appendFigures(row, sums.self[fn]);
		appendFigures(row, sums.total[fn]);
		appendFunction(row, fn);
		append(row, "td", moduleName(data.functionModules[fn]));
	}
	element("table").querySelector("tbody")?.replaceChildren(body);
	element("more").hidden = listed.length <= table.rows;
	element("more").textContent = `Show more of ${numbers.format(listed.length)}`;
	for (const heading of element("table").querySelectorAll("th"))
		heading.ariaSort = heading.id !== `by-${column}` ? null : table.descending ? "descending" : "ascending";
}

function drawTable() {
	if (element("functions").hidden)
		return;
	drawRows();
	drawRelatives();
}

/** @type {(column: Column, title: string) => void} */
function appendHeading(column, title) {
	const row = /** @type {HTMLElement} */ (element("table").querySelector("tr"));
	const isFigure = column === "self" || column === "total", heading = append(row, "th", "", isFigure ? "figure" : column);
	heading.id = `by-${column}`;
	append(heading, "button", title, "plain");
	if (isFigure)
		append(row, "th", "", "share");
	heading.addEventListener("click", () => {
		table.descending = table.column === column ? !table.descending : isFigure;
		table.column = column;
		drawRows();
	});
}

function startTable() {
	appendHeading("self", "Self");
	appendHeading("total", "Total");
	appendHeading("name", "Function");
	appendHeading("module", "Module");
	element("more").addEventListener("click", () => {
		table.rows *= 2;
		drawRows();
	});
	element("functions").addEventListener("click", event => {
		const chosen = /** @type {HTMLElement} */ (event.target).closest("tr")?.dataset.function;
		if (!chosen)
			return;
		table.chosen = Number(chosen);
		drawTable();
	});
}
