// Shows the view that the address names.

import { html, render } from "../vendor/libraries.js";
import { currentView, href, scopeTexts, setting, settings, tableHref } from "./address.js";
import { chains } from "./chains.js";
import { data, step } from "./data.js";
import { flameView } from "./flame.js";
import { abridged, measureTitle } from "./format.js";
import { follow } from "./keyboard.js";
import { currentMeasure, measureView } from "./measure.js";
import { tab, tabs, textBox, unknown } from "./parts.js";
import { hasLines } from "./places.js";
import { profileView } from "./profile.js";
import { hasPrograms, programsView } from "./programs.js";
import { searchView } from "./search.js";
import { sourceView } from "./source.js";
import { summaryView } from "./summary.js";
import { hasTimeline, timelineView } from "./timeline.js";
import { mapped, mapView } from "./treemap.js";

/** @type {{id: string, title?: string, show: (width: number) => import("./parts.js").Content}[]} */
const VIEWS = [
  data.summary && { id: "summary", title: "Summary", show: summaryView },
  hasTimeline && { id: "timeline", title: "Timeline", show: timelineView },
  chains.length > 0 && { id: "flame", title: "Flame graph", show: flameView },
  hasPrograms && { id: "programs", title: "Programs", show: programsView },
  mapped.length > 0 && { id: "map", title: "Size map", show: mapView },
  hasLines && { id: "source", title: "Source", show: sourceView },
  { id: "table", show: measureView },
  { id: "name", show: profileView },
].flatMap((view) => view || []);

const root = /** @type {HTMLElement} */ (document.getElementById("page"));

/** The pixels inside a card. */
function cardWidth() {
  const padding = Number.parseFloat(getComputedStyle(root).getPropertyValue("--card-padding"));
  return Math.max(200, root.clientWidth - 2 * (padding + 1));
}

const pageTitle = step ? (data.summary?.title ?? "") : document.title;

/** What tells this view from the others, the finest first. @param {string} id */
function title(id) {
  const measure = id === "table" ? currentMeasure()?.name : setting("measure");
  const parts = [
    setting("find"),
    settings().getAll("path").at(-1),
    ...["name", "start", "function", "source"].map(setting),
    [setting("file"), setting("line")].filter(Boolean).join(":"),
    ...scopeTexts()
      .map(([, text]) => text)
      .reverse(),
    measure && measureTitle(measure) + (setting("by") && ` by ${setting("by")}`),
    setting("key"),
    VIEWS.find((view) => view.id === id)?.title,
  ];
  return [...parts.flatMap((part) => (part ? abridged(part, 60) : [])), pageTitle].join(" · ");
}

function draw() {
  const id = setting("find").trim() ? "search" : currentView();
  const show = id === "search" ? searchView : VIEWS.find((view) => view.id === id)?.show;
  const pictures = VIEWS.map(
    (view) => view.title && tab(href({ view: view.id }), view.id === id, view.title),
  );
  const tables = data.measures.map((measure) => {
    const isCurrent = id === "table" && measure === currentMeasure();
    return tab(tableHref(measure.name, []), isCurrent, measureTitle(measure.name));
  });
  document.title = title(id);
  render(
    html`${
      step &&
      html`<nav class="trail"><ol><li><a href="#">History</a></li><li>${pageTitle}</li></ol></nav>
        ${data.warnings.map((text) => html`<p class="warning">${text}</p>`)}`
    }
      <div class="top">
        ${textBox("find", "Find any name (/)")}
        ${pictures.some(Boolean) && tabs("Views", pictures)} ${tabs("Measures", tables)}
      </div>
      <div id="view" key=${id} tabindex="-1">${show ? show(cardWidth()) : unknown("view", id)}</div>`,
    root,
  );
}

follow(draw);
addEventListener("redraw", draw);
let drawnWidth = root.clientWidth;
new ResizeObserver(() => {
  if (root.clientWidth !== drawnWidth) requestAnimationFrame(draw);
  drawnWidth = root.clientWidth;
}).observe(root);
