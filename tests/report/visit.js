// Uses each flame graph as a person would, and writes down what it shows.
"use strict";

const log = text => document.getElementById("log").append("\n" + text + "\n");
const pageOf = id => document.getElementById(id).contentDocument;
const bars = (page, kind = "button") => [...page.querySelectorAll("#graph " + kind)];
const barNamed = (page, name) => bars(page).find(bar => bar.textContent === name);

function shape(page) {
	const full = page.getElementById("graph").getBoundingClientRect().width;
	return bars(page).map(bar => `${bar.textContent} ${Math.round(100 * bar.getBoundingClientRect().width / full)}`).join(", ");
}

function enter(page, id, value, event) {
	page.getElementById(id).value = value;
	page.getElementById(id).dispatchEvent(new Event(event));
}

function find(page, query) {
	enter(page, "search", query, "input");
	return `${bars(page, ".match").map(bar => bar.textContent).join(", ")}; ${page.getElementById("matched").textContent}`;
}

addEventListener("load", () => {
	const cpu = pageOf("cpu"), heap = pageOf("heap"), hostile = pageOf("hostile"), deep = pageOf("deep");

	log("drawn: " + shape(cpu));
	barNamed(cpu, "parse").dispatchEvent(new MouseEvent("mouseover", { bubbles: true }));
	log("details: " + cpu.getElementById("details").textContent);
	barNamed(cpu, "parse").click();
	log("zoomed: " + shape(cpu));
	cpu.getElementById("reset").click();
	log(`reset: ${bars(cpu).length} bars`);
	log("found: " + find(cpu, "PARSE"));
	log("pattern: " + find(cpu, "/^m/"));
	log("plain: " + find(cpu, "so+0x"));
	cpu.getElementById("reversed").click();
	log("reversed: " + shape(cpu));

	enter(heap, "value", "leaked_bytes", "change");
	log("leaks: " + bars(heap)[0].title);

	const kept = ["</script><script>document.title='broken'</script>", "left;right 7", "latin\\xe9 caf\u00e9"]
		.every(name => barNamed(hostile, name));
	log(`hostile: ${bars(hostile).length} bars, names kept ${kept}, title kept ${hostile.title.startsWith("</title>")}, ` +
	    `${hostile.scripts.length} scripts, ${hostile.images.length} images`);

	const forward = bars(deep).length;
	deep.getElementById("reversed").click();
	log(`deep: ${forward} and ${bars(deep).length} bars`);
});
