// Drives headless Chromium over its debugging pipe, with the mouse and keys of a person. SCREENSHOTS names a folder
// that gets a picture at each shot().
"use strict";

const { spawn } = require("child_process");
const { writeFileSync } = require("fs");
const { resolve } = require("path");

const flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
	"--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--remote-debugging-pipe",
	`--user-data-dir=${resolve("browser")}`, ...process.getuid() === 0 ? ["--no-sandbox"] : [], "about:blank"];
const browser = spawn("chromium", flags, { stdio: ["ignore", "ignore", "inherit", "pipe", "pipe"] });
const waiting = new Map(), errors = [];
let received = "", serial = 0, sessionId;

browser.stdio[4].setEncoding("utf8").on("data", text => {
	const messages = (received + text).split("\0");
	received = messages.pop();
	for (const message of messages.map(JSON.parse)) {
		if (message.method === "Runtime.exceptionThrown")
			errors.push(message.params.exceptionDetails.exception?.description);
		waiting.get(message.id ?? message.method)?.(message);
	}
});

async function send(method, params = {}) {
	const id = ++serial;
	browser.stdio[3].write(JSON.stringify({ id, method, params, sessionId }) + "\0");
	const { result, error } = await new Promise(done => waiting.set(id, done));
	if (error || result.exceptionDetails)
		throw new Error(`${method}: ${JSON.stringify(error ?? result.exceptionDetails.exception)}`);
	return result;
}

const inPage = async (code, ...values) => (await send("Runtime.evaluate",
	{ expression: `(${code})(...${JSON.stringify(values)})`, returnByValue: true, awaitPromise: true })).result.value;
const settle = () => inPage(() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));
const texts = selector => inPage(selector => [...document.querySelectorAll(selector)].map(found => found.textContent), selector);

// The place on the screen at a share of the width of the first element that has that text.
const locate = (selector, text, share = 0.5) => inPage((selector, text, share) => {
	const found = [...document.querySelectorAll(selector)].find(found => !text || found.textContent.startsWith(text));
	found.scrollIntoView({ block: "center" });
	const box = found.getBoundingClientRect();
	return { x: box.left + share * box.width, y: box.top + box.height / 2 };
}, selector, text, share);

const mouse = (type, place, button = "left") => send("Input.dispatchMouseEvent", { type, ...place, button, clickCount: 1 });

async function drag(from, to) {
	await mouse("mousePressed", from);
	if (to !== from)
		await mouse("mouseMoved", to);
	await mouse("mouseReleased", to);
	await settle();
}

const page = {
	inPage, texts, locate, drag, errors,
	async open(file) {
		const loaded = new Promise(done => waiting.set("Page.loadEventFired", done));
		await send("Page.navigate", { url: `file://${resolve(file)}` });
		await loaded;
		await settle();
	},
	async click(selector, text) {
		const place = await locate(selector, text);
		await drag(place, place);
	},
	async hover(selector, text, share) {
		await mouse("mouseMoved", await locate(selector, text, share), "none");
		await settle();
	},
	async press(key, windowsVirtualKeyCode) {
		for (const type of ["keyDown", "keyUp"])
			await send("Input.dispatchKeyEvent", { type, key, windowsVirtualKeyCode });
		await settle();
	},
	async type(selector, text) {
		await page.click(selector);
		await inPage(() => document.activeElement.select());
		await send("Input.insertText", { text });
		await page.press("Tab", 9);
	},
	// A list that drops down is no part of the page, so the mouse cannot reach it.
	choose: (selector, value) => inPage((selector, value) => {
		document.querySelector(selector).value = value;
		document.querySelector(selector).dispatchEvent(new Event("change"));
	}, selector, value),
	async shot(name) {
		if (process.env.SCREENSHOTS)
			writeFileSync(resolve(process.env.SCREENSHOTS, `${name}.png`), (await send("Page.captureScreenshot")).data, "base64");
	},
};

module.exports = async visit => {
	try {
		const { targetId } = await send("Target.createTarget", { url: "about:blank" });
		({ sessionId } = await send("Target.attachToTarget", { targetId, flatten: true }));
		await send("Page.enable");
		await send("Runtime.enable");
		await send("Emulation.setDeviceMetricsOverride", { width: 1200, height: 700, deviceScaleFactor: 1, mobile: false });
		await visit(page);
	} catch (error) {
		console.error(error, errors);
		process.exitCode = 1;
	} finally {
		sessionId = undefined;
		send("Browser.close");
	}
};
