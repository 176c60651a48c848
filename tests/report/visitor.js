// Uses a page as a reader would, and leaves what it saw after each step in #seen.

/** @param {string} selector */
const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/** @param {string} selector */
const texts = (selector) => all(selector).map((element) => element.textContent);

const look = () => ({
  rows: all("#rows tr").map((row) => [...row.children].map((cell) => cell.textContent).join("|")),
  bars: all(".bar").filter((bar) => bar.offsetWidth > 0).length,
  histograms: texts("figcaption"),
  tabs: texts("#tabs a"),
  images: document.images.length,
});

/** @param {() => void} action */
const navigate = (action) =>
  new Promise((resolve) => {
    addEventListener("hashchange", resolve, { once: true });
    action();
  });

/** @param {string} selector @param {string} text */
const click = (selector, text) => all(selector)[texts(selector).indexOf(text)].click();

const seen = [look()];
for (const [step, text] of JSON.parse(texts("#steps")[0])) {
  if (step === "open") await navigate(() => click("#rows a, #tabs a", text));
  if (step === "back") await navigate(() => history.back());
  if (step === "sort") click("th button", text);
  if (step === "search") {
    Object.assign(all("#search")[0], { value: text }).dispatchEvent(new Event("input"));
  }
  seen.push(look());
}
all("#seen")[0].textContent = JSON.stringify(seen).replaceAll("<", "\\u003c");
