// A page of history has a chart, and the data of a comparison for each step. The views read only
// one set of data, so going to another loads the page again.

const chosenStep = () => new URLSearchParams(location.hash.slice(1)).get("step") ?? "";

const [shown, chart] = [chosenStep(), document.getElementById("history")];
addEventListener("hashchange", (event) => {
  if (!chart || chosenStep() === shown) return;
  event.stopImmediatePropagation();
  location.reload();
});
if (!chart || document.getElementById(`data${shown}`)) {
  chart?.remove();
  await import("./main.js");
}

export {};
