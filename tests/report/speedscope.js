// Opens each file in speedscope as its own command does, and prints its title, its profile and its table of functions.
"use strict";

const { readFileSync, writeFileSync } = require("fs");
const { resolve } = require("path");

const [app, ...files] = process.argv.slice(2);

require("./chromium.js")(async page => {
	const textOnce = wanted => page.inPage(async wanted => {
		for (let tries = 0; tries < 300 && !document.body.innerText.includes(wanted); tries++)
			await new Promise(done => setTimeout(done, 50));
		return `${document.title} | ${document.body.innerText}`.replace(/\s+/g, " ");
	}, wanted);

	for (const file of files) {
		writeFileSync(`${file}.js`, `speedscope.loadFileFromBase64("${file}", "${readFileSync(file, "base64")}")`);
		await page.open(`${app}?${file}#localProfilePath=${resolve(file)}.js`);
		await textOnce("Sandwich");
		await page.shot(`speedscope-${file}`);
		await page.click("div:not(:has(div))", "\u{1f96a}Sandwich");
		console.log(`${file}: ${await textOnce("%)")}`);
	}
	console.log(`errors: ${page.errors.length}`, ...page.errors);
});
