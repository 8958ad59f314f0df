// Uses each page as a person would, and writes down what it shows.
"use strict";

const log = console.log;

require("./chromium.js")(async page => {
	const { click, texts, inPage } = page;
	const text = async selector => (await texts(selector)).join(", ");
	const count = async selector => (await texts(selector)).length;
	const title = name => inPage(name => [...document.querySelectorAll("#graph button")].find(bar => bar.textContent === name).title, name);
	const shape = () => inPage(() => [...document.querySelectorAll("#graph button")].map(bar =>
		`${bar.textContent.slice(0, 21)} ${Math.round(100 * bar.offsetWidth / bar.parentElement.offsetWidth)}`).join(", "));
	const rows = selector => inPage(selector => [...document.querySelectorAll(selector + " tr")].slice(0, 3).map(row =>
		[...row.querySelectorAll(".figure, button")].map(cell => cell.textContent.slice(0, 21)).join(" ")).join(", "), selector);
	const tints = (...names) => inPage(names => names.map(name => {
		const bar = [...document.querySelectorAll("#graph button")].find(bar => bar.textContent === name);
		const [red, green, blue] = getComputedStyle(bar).backgroundColor.match(/\d+/g).map(Number);
		return `${name} ${red === blue && red === green ? "grey" : blue > red && blue > green ? "blue" : green > red ? "green" : green > blue + 40 ? "orange" : "red"}`;
	}).join(", "), names);
	const find = async query => {
		await page.type("#search", query);
		return `${await text("#graph .match")}; ${await text("#matched")}`;
	};
	const dragOver = async (from, to) => page.drag(await page.locate(".lane", "", from), await page.locate(".lane", "", to));

	await page.open("cpu.html");
	log("drawn: " + await shape());
	await page.hover("#graph button", "parse");
	log("details: " + await text("#details"));
	await click("#graph button", "parse");
	log("zoomed: " + await shape());
	await page.press("Escape", 27);
	log(`reset: ${await count("#graph button")} bars`);
	log("found: " + await find("PARSE"));
	log("pattern: " + await find("/^m/"));
	log("plain: " + await find("so+0x"));
	await click("#reversed");
	log("reversed: " + await shape());

	await page.open("cpu.html");
	await click("#show-functions");
	log("by self: " + await rows("#table tbody"));
	await click("#by-total");
	log("by total: " + await rows("#table tbody"));
	await click("#by-name");
	await click("#by-name");
	log("by name: " + await rows("#table tbody"));
	await click("#table tbody button", "parse");
	log(`relatives: ${await rows("#callers")}; ${await rows("#callees")}`);
	await page.shot("functions");
	await click("#callers button", "main");
	log(`followed: ${await rows("#callers")}; ${await rows("#callees")}`);

	await page.open("threads.html");
	log("first: " + await inPage(() => document.body.innerText.split("\n")[0]));
	log("tracks: " + await text(".track button"));
	log("colours: " + await tints("main", "vfs_read", "JS:fib"));
	log("lane: " + await inPage(() => {
		const lane = document.querySelectorAll("#tracks > .track canvas")[1];
		return [0.1, 0.25, 0.5, 0.8].map(share => lane.getContext("2d").getImageData(share * lane.width, 10, 1, 1).data[3])
			.map(alpha => alpha === 255 ? "runs" : alpha ? "waits" : "nothing").join(", ");
	}));
	log("shortened: " + (await texts("#graph button")).find(name => name.startsWith("void")));
	await page.shot("threads");
	await dragOver(0.58, 0.42);
	log("dragged: " + await shape());
	await page.shot("range");
	await page.type("#from", "0.35");
	await page.type("#to", "0.5");
	log("typed: " + await title("all"));
	await click(".track button", "worker-1");
	log("thread: " + await title("all"));
	await click("#magnify");
	await dragOver(0.001, 0.5);
	log("magnified: " + await inPage(() => Number(document.getElementById("to").value).toFixed(3)));
	await click("#whole");
	log("whole: " + await title("all"));

	await page.open("heap.html");
	await page.choose("#value", "leaked_bytes");
	log("leaks: " + await title("all"));

	await page.open("sampled.html");
	log("snapshot: " + await title("all"));
	await page.hover("#heap-chart", "", 0.53);
	log(`moment: ${await text("#moment")}; ${await text("#sites div")}`.replaceAll("\u2190", "<-"));
	await page.shot("heap");
	await click("#sites button", "enqueue");
	log("site: " + await shape());

	await page.open("grown.html");
	log(`grown: ${await shape()}; ${await title("remember")}`);
	await page.choose("#side", "after");
	log("changes: " + await tints("remember", "make_table", "map_arena"));

	await page.open("faster.html");
	log(`faster: ${await shape()}; ${await tints("parse")}`);
	await page.choose("#side", "before");
	await page.shot("difference");
	await click("#show-functions");
	await click("#by-self");
	log("differences: " + await rows("#table tbody"));

	await page.open("hostile.html");
	const names = await texts("#graph button");
	const kept = ["</script><script>document.title='broken'</script>", "left;right 7", "latin\\xe9 caf\u00e9"].every(name => names.includes(name));
	await click("#show-functions");
	log(`hostile: ${names.length} bars, names kept ${kept}, title kept ${await inPage(() => document.title.startsWith("</title>"))}, ` +
	    `${await count("script")} scripts, ${await count("img")} images`);

	await page.open("deep.html");
	const forward = await count("#graph button");
	await click("#reversed");
	log(`deep: ${forward} and ${await count("#graph button")} bars`);

	await page.open("million.html");
	const all = await title("all");
	await page.type("#to", "1");
	await page.shot("million");
	await click("#show-functions");
	log(`million: ${all}; ${await text("#selected")}; ${await count("#table tbody tr")} rows`);
	log(`errors: ${page.errors.length}`, ...page.errors);
});
