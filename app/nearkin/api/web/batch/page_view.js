// Draws one page: its image with the cells' outlines, and its tables.

import { createCrop, createSvgImage, getBoundingBox, getCorners } from "../common/crops.js";
import { createElement, createSvgElement, scrollWithin, setChildren } from "../common/dom.js";
import { getCellText, hasUnreadWords, listCells, needsReview } from "./cells.js";

const CROP_LABEL = "The writing on the page";
/** Of the page's longer side: 32 of the page image's 1,600 pixels. */
const MIN_CELL_HEIGHT_FRACTION = 0.02;

/** @type {(result: PageResult) => Preview | null} */
const getPreview = (result) => (result.picture ? { ...result, picture: result.picture } : null);

/** @param {string} src */
const createCropImage = (src) => createElement("img", { src, alt: CROP_LABEL, className: "crop" });

/**
 * Return the cell's region of the page, outlined; or the service's own crop, if the page image is too coarse for it.
 * @type {(result: PageResult, cell: Cell) => Element | null}
 */
export function createCellCrop(result, { corners, picture }) {
  const preview = getPreview(result);
  if (!preview || !corners) return null;
  const box = getBoundingBox(corners);
  const isSmall = box.height < MIN_CELL_HEIGHT_FRACTION * Math.max(result.width, result.height);
  if (picture && isSmall) return createCropImage(picture);
  const crop = createCrop(preview, box, CROP_LABEL);
  crop.append(createSvgElement("polygon", { points: corners.join(" "), class: "frame" }));
  return crop;
}

/** @type {(cell: Cell, isInvalid: boolean) => string} */
function getCellClass(cell, isInvalid) {
  if (isInvalid) return "invalid";
  if (needsReview(cell)) return "uncertain";
  if (cell.isCorrected) return "corrected";
  return { blank: "blank", not_a_number: "word" }[cell.reason ?? ""] ?? "accepted";
}

export class PageView {
  #imageContainer;
  #tableContainer;
  #onSelect;
  /**
   * What the DOM was built for. A keystroke changes neither, so it only repaints.
   * @type {{ result: PageResult | null, geometry: string }}
   */
  #builtFor = { result: null, geometry: "" };
  /** For each cell, in reading order. @type {{ outline: SVGElement, tableCell: HTMLElement, paintKey?: string }[]} */
  #cellViews = [];

  /**
   * @param {HTMLElement} imageContainer
   * @param {HTMLElement} tableContainer
   * @param {(address: CellAddress) => void} onSelect
   */
  constructor(imageContainer, tableContainer, onSelect) {
    this.#imageContainer = imageContainer;
    this.#tableContainer = tableContainer;
    this.#onSelect = onSelect;
  }

  /**
   * @type {(result: PageResult, tables: Table[], currentCell: Cell | undefined, invalidCells: Map<Cell, string>) => void}
   */
  drawPage(result, tables, currentCell, invalidCells) {
    const cells = listCells(tables).map(({ cell }) => cell);
    const geometry = cells.map((cell) => [cell.row, cell.column, cell.row_span, cell.column_span, cell.corners]).join();
    if (result !== this.#builtFor.result || geometry !== this.#builtFor.geometry) this.#buildPage(result, tables);
    this.#builtFor = { result, geometry };
    cells.forEach((cell, index) => {
      const view = this.#cellViews[index];
      const className = getCellClass(cell, invalidCells.has(cell)) + (cell === currentCell ? " current" : "");
      const text = getCellText(cell) + (needsReview(cell) ? "?" : "");
      if (view.paintKey === `${className}|${text}`) return;
      view.paintKey = `${className}|${text}`;
      for (const element of [view.outline, view.tableCell]) element.setAttribute("class", className);
      const unreadWords = hasUnreadWords(cell) && (cell.picture ? createCropImage(cell.picture) : "?");
      setChildren(view.tableCell, unreadWords || text);
    });
  }

  scrollToCurrentCell() {
    const tableCell = this.#tableContainer.querySelector(".current");
    if (tableCell) scrollWithin(this.#tableContainer, tableCell);
  }

  /** @type {(result: PageResult, tables: Table[]) => void} */
  #buildPage(result, tables) {
    const tableRows = tables.map((table) => Array.from({ length: table.rows }, () => createElement("tr")));
    this.#cellViews = listCells(tables).map(({ cell, address }) => {
      const outline = createSvgElement("polygon", { points: cell.corners?.join(" ") ?? "" });
      const tableCell = createElement("td", { rowSpan: cell.row_span, colSpan: cell.column_span });
      const tableRow = tableRows[address.tableIndex][cell.row];
      outline.onclick = (cell.label ? tableRow : tableCell).onclick = () => this.#onSelect(address);
      if (cell.label) {
        const cropCell = createElement("td", { className: "field-crop" }, createCellCrop(result, cell));
        tableRow.append(createElement("th", { scope: "row" }, cell.label), cropCell);
      }
      tableRow.append(tableCell);
      return { outline, tableCell };
    });
    const tableElements = tableRows.map((rows) => createElement("table", {}, createElement("tbody", {}, ...rows)));
    setChildren(this.#tableContainer, ...tableElements);
    setChildren(this.#imageContainer, this.#createPageImage(result));
  }

  /** @param {PageResult} result */
  #createPageImage(result) {
    const preview = getPreview(result);
    if (!preview) return null;
    const warningOutlines = (result.warnings ?? []).map(
      ({ box }) => box && createSvgElement("polygon", { points: getCorners(box).join(" "), class: "warning" }),
    );
    const attributes = { viewBox: `0 0 ${result.width} ${result.height}`, role: "img", "aria-label": "The page" };
    const cellOutlines = this.#cellViews.map(({ outline }) => outline);
    return createSvgElement("svg", attributes, createSvgImage(preview), ...warningOutlines, ...cellOutlines);
  }
}
