// The displayed page and the selected cell, and the commands that edit or move from there.

import { showNotice } from "../common/dialogs.js";
import { clampAddress, findAdjacentAddress, findNextCellToReview, findSequentialAddress } from "./cell_navigation.js";
import { findCell, getCellText, needsReview } from "./cells.js";
import { createTimestamp } from "./edit_log.js";

/** @import { Batch } from "./batch.js" */

/** Fires "move" when the selection is set. */
export class CellSelection extends EventTarget {
  /** @type {PageRecord["id"] | undefined} */
  #pageId;
  /** @type {CellAddress | null} */
  #address = null;
  /** The edit that keystrokes overwrite, so that one typed value is one step of Undo. @type {number | null} */
  #typingTimestamp = null;
  /** Whether Enter goes to the next uncertain cell. After the user has chosen a cell, it goes to the one below. */
  isReviewing = true;

  /** @param {Batch} batch */
  constructor(batch) {
    super();
    this.batch = batch;
  }

  get page() {
    return this.batch.store.getPage(this.#pageId);
  }

  get tables() {
    return this.page ? this.batch.editLog.getTables(this.page) : [];
  }

  /** Undo, or another tab, may have removed the selected row or column. */
  get address() {
    return (this.#address && clampAddress(this.tables, this.#address)) ?? null;
  }

  get cell() {
    return this.address ? findCell(this.tables, this.address) : undefined;
  }

  get isTyping() {
    return this.#typingTimestamp !== null;
  }

  /** @type {(pageId: PageRecord["id"], address: CellAddress | null, isReviewing?: boolean) => void} */
  selectCell(pageId, address, isReviewing = false) {
    this.finishTyping();
    this.#pageId = pageId;
    this.#address = address;
    this.isReviewing = isReviewing;
    this.dispatchEvent(new Event("move"));
  }

  /** Show `page`, with its first uncertain cell selected if it has one. @param {PageRecord} page */
  selectPage(page) {
    const cursor = findNextCellToReview(this.batch, page, null);
    this.selectCell(page.id, cursor?.pageId === page.id ? cursor : null, true);
  }

  selectNextToReview() {
    if (!this.page) return;
    const cursor = findNextCellToReview(this.batch, this.page, this.address);
    this.selectCell(cursor?.pageId ?? this.page.id, cursor ?? null, true);
  }

  /**
   * Move along `axis`, or in reading order if it is null, and return whether there was a cell to move to.
   * @type {(axis: Axis | null, step: 1 | -1) => boolean}
   */
  moveCursor(axis, step) {
    const { page, tables, address } = this;
    if (!page || !address) return false;
    const target = axis
      ? findAdjacentAddress(tables, address, axis, step)
      : findSequentialAddress(tables, address, step);
    this.selectCell(page.id, target ?? address);
    return target !== undefined;
  }

  /** @type {(action: EditAction, timestamp?: number) => void} */
  applyAction(action, timestamp = createTimestamp()) {
    if (this.page && this.address) this.batch.editLog.saveEdit(this.page, { ...this.address, ...action, timestamp });
  }

  /** Save `text` at once, so that no later click, download or reload can lose it. @param {string} text */
  typeText(text) {
    this.#typingTimestamp ??= createTimestamp();
    this.applyAction({ type: "set", text: text.trim() }, this.#typingTimestamp);
  }

  finishTyping() {
    if (!this.isTyping) return;
    this.#typingTimestamp = null;
    const message = this.page && this.cell && this.batch.listInvalidCells(this.page).get(this.cell);
    if (message) showNotice(message);
  }

  cancelTyping() {
    const timestamp = this.#typingTimestamp;
    this.#typingTimestamp = null;
    if (this.page && timestamp !== null) this.batch.editLog.removeEdit(this.page, timestamp);
  }

  /** Accept the text of an uncertain cell as it is shown. */
  confirmCell() {
    if (this.cell && needsReview(this.cell)) this.typeText(getCellText(this.cell));
    this.finishTyping();
  }

  /** Undo or redo one edit, and select its cell. @param {"undo" | "redo"} direction */
  stepHistory(direction) {
    this.#typingTimestamp = null;
    const { editLog } = this.batch;
    const step = direction === "undo" ? editLog.undoEdit(this.batch.listPages("read")) : editLog.redoEdit();
    if (step) this.selectCell(step.page.id, step.edit, this.isReviewing);
  }
}
