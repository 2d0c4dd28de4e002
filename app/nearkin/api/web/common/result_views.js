// Views of a prediction that digits and faces share.

import { getApiKey } from "./api_key.js";
import { createButton, createElement, createSection, setChildren } from "./dom.js";
import { downloadBlob } from "./download.js";
import { inMemoryFiles } from "./file_input.js";

/** @import { Child } from "./dom.js" */

/** A null `answer` is shown as "?". @type {(answer: string | null, headline: string, detail: string) => HTMLElement} */
export const createSummary = (answer, headline, detail) =>
  createElement(
    "div",
    { className: answer === null ? "summary rejected" : "summary" },
    createElement("bdi", { className: "answer" }, answer ?? "?"),
    createElement("div", {}, createElement("b", {}, headline), createElement("p", {}, detail)),
  );

/** @type {(text: string, className?: string) => HTMLElement} */
export const createStatus = (text, className = "") =>
  createElement("div", { className: "summary" }, createElement("div", { className }, text));

/**
 * @param {{ label: string, value: number, text: string, isHighlighted: boolean }[]} bars
 * @param {number} maxValue The value of a full bar.
 * @param {number} [threshold] Drawn as a vertical line.
 */
export function createBarChart(bars, maxValue, threshold) {
  const cells = bars.flatMap(({ label, value, text, isHighlighted }) => {
    const bar = createElement("div", { className: isHighlighted ? "bar highlighted" : "bar" });
    const track = createElement("div", { className: "track" }, bar);
    bar.style.width = `${(100 * value) / maxValue}%`;
    if (threshold !== undefined) {
      const line = track.appendChild(createElement("div", { className: "threshold" }));
      line.style.left = `${(100 * threshold) / maxValue}%`;
    }
    return [createElement("span", { title: label }, label), track, createElement("span", {}, text)];
  });
  return createElement("div", { className: "bars" }, ...cells);
}

/** @type {(image: Child, label: string, ...details: Child[]) => HTMLLIElement} */
export const createTile = (image, label, ...details) =>
  createElement("li", {}, image, createElement("b", { title: label }, label), ...details);

/** @type {(tiles: HTMLLIElement[]) => HTMLUListElement} */
export const createTileList = (tiles) => createElement("ul", { className: "tiles" }, ...tiles);

/** @type {(title: string, labels: Child[], selectedIndex: number, onSelect: (index: number) => void) => Child} */
export function createSelector(title, labels, selectedIndex, onSelect) {
  const buttons = labels.map((label, index) =>
    createButton(label, () => onSelect(index), { ariaPressed: String(index === selectedIndex) }),
  );
  return labels.length > 1 && createSection(title, createElement("div", { className: "row selector" }, ...buttons));
}

/**
 * Replace a card's content, and keep the focus in its selector.
 * @type {(card: Element, ...children: Child[]) => void}
 */
export function updateCard(card, ...children) {
  const hadFocus = card.querySelector(".selector :focus") !== null;
  setChildren(card, ...children);
  const selectedButton = card.querySelector('.selector [aria-pressed="true"]');
  if (hadFocus && selectedButton instanceof HTMLElement) selectedButton.focus();
}

/** @type {(path: string, fileName: string, needsKey: boolean) => string} */
function buildCurlCommand(path, fileName, needsKey) {
  /** @param {string} text */
  const quoteForShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const isPlainName = /^[\w./-]+$/.test(fileName);
  const filePart = isPlainName ? `file=@${fileName}` : quoteForShell(`file=@"${fileName.replace(/["\\]/g, "\\$&")}"`);
  const keyHeader = needsKey && getApiKey() ? ' -H "X-API-Key: $NEARKIN_API_KEY"' : "";
  return `curl -F ${filePart}${keyHeader} ${quoteForShell(new URL(path, location.href).href)}`;
}

/** @type {(path: string, file: File, response: unknown, needsKey?: boolean) => HTMLElement} */
export function createRequestView(path, file, response, needsKey = false) {
  const saveButton = createButton(`Save ${file.name}`, () => downloadBlob(file, file.name));
  const responseText = createElement("pre", { tabIndex: 0 }, JSON.stringify(response, null, 2));
  return createSection(
    "The same request",
    inMemoryFiles.has(file) && createElement("p", { className: "row" }, saveButton, "then, in that directory:"),
    createElement("pre", {}, buildCurlCommand(path, file.name, needsKey)),
    createElement("details", {}, createElement("summary", {}, "Its response"), responseText),
  );
}
