// The editor of the selected cell: its crop, its text box, and spreadsheet-style keys.

import { createElement, findElement, setChildren } from "../common/dom.js";
import { formatCount, REASON_MESSAGES } from "../common/messages.js";
import { FIRST_ADDRESS, getCellText, needsReview } from "./cells.js";
import { createCellCrop } from "./page_view.js";

/** @import { CellSelection } from "./cell_selection.js" */

/** @type {Record<string, [Axis, 1 | -1]>} */
const ARROW_MOVES = {
  ArrowUp: ["row", -1],
  ArrowDown: ["row", 1],
  ArrowLeft: ["column", -1],
  ArrowRight: ["column", 1],
};

/** @param {Cell} cell */
function describeCell(cell) {
  const location = cell.label ?? `Row ${cell.row + 1}, column ${cell.column + 1}`;
  const reason = cell.isInFailedCheck ? "failed_check" : cell.reason;
  const explanation = needsReview(cell) && reason && REASON_MESSAGES[reason];
  return `${location}. ${explanation || ""}`;
}

export class CellReview {
  #form;
  #selection;
  #input;
  #choiceSelect;
  /** The page and region that the crop shows, so that a keystroke does not rebuild it. @type {unknown[]} */
  #cropSource = [];

  /**
   * @param {HTMLFormElement} form
   * @param {CellSelection} selection
   */
  constructor(form, selection) {
    this.#form = form;
    this.#selection = selection;
    this.#input = findElement(form, ".review-input", HTMLInputElement);
    this.#choiceSelect = findElement(form, ".review-choices", HTMLSelectElement);
    this.#input.oninput = () => selection.typeText(this.#input.value);
    this.#input.onblur = () => selection.finishTyping();
    this.#input.onkeydown = (event) => this.#handleKey(event);
    this.#choiceSelect.onchange = () => {
      this.#input.value = this.#choiceSelect.value;
      selection.typeText(this.#input.value);
      selection.finishTyping();
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      selection.confirmCell();
      selection.selectNextToReview();
      this.focusEditor();
    };
    findElement(form, ".review-skip").onclick = () => {
      selection.selectNextToReview();
      if (!selection.cell && selection.page) selection.selectCell(selection.page.id, FIRST_ADDRESS);
      this.focusEditor();
    };
  }

  /** Focus the text box, or the title if no cell is selected, and scroll the editor into view. */
  focusEditor() {
    const target = this.#selection.cell ? this.#input : findElement(this.#form, ".review-title");
    target.focus({ preventScroll: true });
    if (target === this.#input) this.#input.select();
    // The tables are in the parent. If the viewport cannot hold both, the editor has priority.
    for (const element of [this.#form.parentElement, this.#form]) element?.scrollIntoView({ block: "nearest" });
  }

  drawEditor() {
    const { batch, page, cell, isTyping, isReviewing } = this.#selection;
    const { cellNoun } = batch.adapter;
    const reviewCount = batch.countCellsToReview();
    const unreadCount = batch.listUnreadPages().length;
    const reviewText = reviewCount ? `${formatCount(reviewCount, cellNoun)} to check` : "Nothing to check so far";
    const unreadText = unreadCount ? `; ${formatCount(unreadCount, "page")} not read` : "";
    this.#setText(".review-title", reviewCount || unreadCount ? reviewText + unreadText : "Nothing left to check");
    this.#setText(".review-reason", cell ? describeCell(cell) : "");
    this.#setText(".review-enter", isReviewing ? `the next ${cellNoun} to check` : `the ${cellNoun} below`);
    const idleLabel = reviewCount ? "Check them" : `Edit ${cellNoun}s`;
    this.#setText(".review-skip", cell ? "Skip" : idleLabel);
    findElement(this.#form, ".review-skip").hidden = !reviewCount && (Boolean(cell) || !this.#selection.tables.length);
    this.#form.classList.toggle("idle", !cell);
    if (!cell || !page?.result) return;
    this.#drawCrop(page.result, cell);
    this.#choiceSelect.value = getCellText(cell);
    if (isTyping || this.#input.value === getCellText(cell)) return;
    this.#input.value = getCellText(cell);
    if (document.activeElement === this.#input) this.#input.select();
  }

  /**
   * An unchanged live region must not be rewritten, or screen readers repeat it.
   * @type {(selector: string, text: string) => void}
   */
  #setText(selector, text) {
    const element = findElement(this.#form, selector);
    if (element.textContent !== text) element.textContent = text;
  }

  /** @type {(result: PageResult, cell: Cell) => void} */
  #drawCrop(result, cell) {
    const cropSource = [result, String(cell.corners), cell.label];
    if (cropSource.every((part, index) => part === this.#cropSource[index])) return;
    this.#cropSource = cropSource;
    setChildren(findElement(this.#form, ".review-crop"), createCellCrop(result, cell));
    setChildren(this.#choiceSelect, ...(cell.choices ?? []).map((value) => createElement("option", { value }, value)));
    this.#choiceSelect.hidden = !cell.choices;
  }

  /** Whether a horizontal arrow key moves the caret within the text, not the cursor. @param {1 | -1} step */
  #canMoveCaret(step) {
    const { selectionStart, selectionEnd, value } = this.#input;
    const isAllSelected = selectionStart === 0 && selectionEnd === value.length;
    return !isAllSelected && (step > 0 ? selectionStart !== value.length : selectionEnd !== 0);
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const { key, shiftKey } = event;
    const selection = this.#selection;
    if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "Enter") {
      // A held key would accept guesses unseen.
      if (!event.repeat) this.#confirmAndMove(shiftKey);
    } else if (key in ARROW_MOVES && !shiftKey) {
      const [axis, step] = ARROW_MOVES[key];
      if (axis === "column" && this.#canMoveCaret(step)) return;
      selection.moveCursor(axis, step);
    } else if (key === "Tab") {
      if (!selection.moveCursor(null, shiftKey ? -1 : 1)) return;
    } else if (key === "Escape") {
      if (selection.isTyping) selection.cancelTyping();
      else return findElement(this.#form, ".review-next").focus();
    } else if (key === "F2") {
      return this.#input.setSelectionRange(this.#input.value.length, this.#input.value.length);
    } else if (["Delete", "Backspace"].includes(key) && !this.#input.value) {
      // Words that were not read have no text to delete, so there is no input event.
      selection.typeText("");
    } else {
      return;
    }
    event.preventDefault();
    this.focusEditor();
  }

  /** @param {boolean} isUpward */
  #confirmAndMove(isUpward) {
    const selection = this.#selection;
    selection.confirmCell();
    if (selection.isReviewing && !isUpward) selection.selectNextToReview();
    else if (!selection.moveCursor("row", isUpward ? -1 : 1)) this.#setText(".review-reason", "The table ends here.");
  }
}
