// @ts-check
// A heap's live bytes over time, stacked by the call sites that held the most, under the resident size.

/** @typedef {{node: number, colour: string, bytes: number[]}} Band node 0 is all the other sites */

const SITE_COLOURS = ["#4e8fd6", "#f09a3e", "#5cb85c", "#e0605e", "#a27fd0", "#4fc3c7", "#d9c23f", "#e58ec4"];
const CHART_MARGIN = { left: 64, right: 8, top: 10, bottom: 18 }, FUNCTIONS_IN_A_SITE = 5;

const chart = /** @type {HTMLCanvasElement} */ (element("heap-chart"));
/** @type {Band[]} */
const bands = [];
let pointedMoment = data.moments.length - 1;

/** @type {(bytes: number) => string} */
function size(bytes) {
	const power = Math.max(0, Math.min(4, Math.floor(Math.log10(bytes) / 3)));
	return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** Outermost first. @type {(node: number) => number[]} */
function pathTo(node) {
	const path = [];
	for (; node; node = parentOf(node))
		path.push(functionOf(node));
	return path.reverse();
}

function findBands() {
	/** @type {Map<number, number[]>} */
	const sites = new Map();
	data.moments.forEach(({ holdings }, at) => {
		for (let i = 0; i < holdings.length; i += 2) {
			const bytes = sites.get(holdings[i]) ?? data.moments.map(() => 0);
			bytes[at] += holdings[i + 1];
			sites.set(holdings[i], bytes);
		}
	});
	[...sites].map(([node, bytes]) => ({ node, bytes, most: Math.max(...bytes) })).sort((a, b) => b.most - a.most)
		.slice(0, SITE_COLOURS.length).forEach(({ node, bytes }, i) => bands.push({ node, bytes, colour: SITE_COLOURS[i] }));
	const rest = data.moments.map(({ live }, at) => Math.max(0, bands.reduce((left, band) => left - band.bytes[at], live)));
	bands.push({ node: 0, bytes: rest, colour: "#aaa" });
}

/** @type {(us: number) => number} */
function chartX(us) {
	const from = data.moments[0].us, to = data.moments[data.moments.length - 1].us;
	return CHART_MARGIN.left + (us - from) / (to - from || 1) * (chart.clientWidth - CHART_MARGIN.left - CHART_MARGIN.right);
}

/** @type {(pen: CanvasRenderingContext2D, width: number, highest: number, y: (bytes: number) => number) => void} */
function drawScales(pen, width, highest, y) {
	const from = data.moments[0].us, to = data.moments[data.moments.length - 1].us, step = roundStep(to - from || 1, width / 90);
	for (let tick = Math.ceil(from / step); tick * step <= to; tick++) {
		pen.fillRect(Math.round(chartX(tick * step)), y(0), 1, 5);
		if (chartX(tick * step) + 40 < width)
			pen.fillText(`${seconds(tick * step)} s`, chartX(tick * step) + 3, y(0) + 14);
	}
	pen.textAlign = "right";
	for (let bytes = 0; bytes <= highest; bytes += roundStep(highest, 5)) {
		pen.fillText(size(bytes), CHART_MARGIN.left - 6, y(bytes) + 4);
		pen.globalAlpha = .15;
		pen.fillRect(CHART_MARGIN.left, Math.round(y(bytes)), width, 1);
		pen.globalAlpha = 1;
	}
}

function drawHeap() {
	if (element("heap").hidden)
		return;
	const { pen, width, height } = prepare(chart), { moments } = data, xs = moments.map(({ us }) => chartX(us));
	const highest = Math.max(5, ...moments.map(({ live, resident }) => Math.max(live, resident)));
	/** @type {(bytes: number) => number} */
	const y = bytes => height - CHART_MARGIN.bottom - bytes / highest * (height - CHART_MARGIN.top - CHART_MARGIN.bottom);
	const tops = moments.map(() => 0);

	drawScales(pen, width, highest, y);
	for (const { bytes, colour } of bands) {
		pen.beginPath();
		for (let at = moments.length; at--;)
			pen.lineTo(xs[at], y(tops[at]));
		bytes.forEach((held, at) => pen.lineTo(xs[at], y(tops[at] += held)));
		pen.fillStyle = colour;
		pen.fill();
	}
	// A resident size of 0 is one that could not be read.
	pen.beginPath();
	moments.forEach(({ resident }, at) => resident && pen.lineTo(xs[at], y(resident)));
	pen.lineWidth = 1.5;
	pen.stroke();
	pen.fillStyle = "#888";
	pen.fillRect(xs[pointedMoment], y(highest), 1, y(0) - y(highest));

	const { us, live, resident } = moments[pointedMoment];
	element("moment").textContent =
		`At ${Number((us / 1e6).toFixed(3))} s: ${about}${size(live)} live${resident ? `; ${size(resident)} resident (the line)` : ""}`;
	element("sites").querySelectorAll("output").forEach((output, i) => output.textContent = size(bands[i].bytes[pointedMoment]));
}

/** @type {(showPath: (path: number[]) => void) => void} */
function startHeap(showPath) {
	if (data.moments.length < 2)
		return;
	element("heap").hidden = false;
	findBands();
	for (const { node, colour } of bands) {
		const row = append(element("sites"), "div"), path = pathTo(node), names = path.map(shortName).reverse();
		appendSwatch(row, colour);
		append(row, "output");
		const label = append(row, "button", node ? names.slice(0, FUNCTIONS_IN_A_SITE).join(" \u2190 ") : "all other call sites", "plain");
		label.title = names.join("\n");
		label.addEventListener("click", () => showPath(path));
	}
	chart.addEventListener("pointermove", ({ offsetX }) => {
		const distances = data.moments.map(({ us }) => Math.abs(chartX(us) - offsetX));
		pointedMoment = distances.indexOf(Math.min(...distances));
		drawHeap();
	});
	drawHeap();
}
