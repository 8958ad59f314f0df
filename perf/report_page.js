// @ts-check
// Prints the seconds from each action on a page until the browser has drawn its result.
"use strict";

require("../tests/report/chromium.js")(async (/** @type {Record<string, Function>} */ page) => {
	/** @type {(name: string, action: () => Promise<void>) => Promise<void>} */
	const time = async (name, action) => {
		const start = performance.now();
		await action();
		console.log(name, ((performance.now() - start) / 1000).toFixed(2));
	};

	await time("open", () => page.open(process.argv[2]));
	await time("range", async () => page.drag(await page.locate(".lane", "", 0.05), await page.locate(".lane", "", 0.95)));
	await time("zoom", () => page.click("#graph button", "function_1"));
	await time("reverse", () => page.click("#reversed"));
	await time("table", () => page.click("#show-functions"));
	await time("callers", () => page.click("#table tbody button"));
	await time("thread", () => page.click(".track button", "worker"));
});
