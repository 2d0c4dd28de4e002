// The user's edits, as one log for each page.
// Logs are in localStorage, which is written synchronously and shared by all tabs, so each keystroke survives a reload.

import { findCell, listCells } from "./cells.js";
import { reportStorageFailure } from "./sheet_storage.js";
import { applyEdit } from "./table_edits.js";

let lastTimestamp = 0;

/** Return the time in milliseconds, strictly increasing. */
export function createTimestamp() {
  lastTimestamp = Math.max(Date.now(), lastTimestamp + 1);
  return lastTimestamp;
}

/** Fires "change" when this tab or another one has changed a log. */
export class EditLog extends EventTarget {
  #adapter;
  /** @type {WeakMap<PageResult, { serializedLog: string | null, tables: Table[] }>} */
  #tableCache = new WeakMap();
  /** @type {{ page: PageRecord, edit: Edit }[]} */
  #redoStack = [];
  /** Logs that exceeded the storage quota, by key. @type {Map<string, string>} */
  #unsavedLogs = new Map();

  /** @param {BatchAdapter} adapter */
  constructor(adapter) {
    super();
    this.#adapter = adapter;
    window.addEventListener("storage", ({ key }) => {
      if (key?.startsWith(adapter.editKeyPrefix)) this.dispatchEvent(new Event("change"));
    });
  }

  /** @param {PageRecord} page */
  #getKey(page) {
    return `${this.#adapter.editKeyPrefix} ${page.id}`;
  }

  /** @param {PageRecord} page */
  #getSerializedLog(page) {
    return this.#unsavedLogs.get(this.#getKey(page)) ?? localStorage.getItem(this.#getKey(page));
  }

  /** @type {(page: PageRecord) => Edit[]} */
  getEdits(page) {
    const log = JSON.parse(this.#getSerializedLog(page) ?? "[]");
    if (Array.isArray(log)) return log;
    // Release 0.2.0 stored an object that maps a cell's index on the page to its text.
    const cells = listCells(page.result?.tables ?? []);
    return Object.entries(log).map(([index, text]) => ({ ...cells[+index].address, type: "set", text, timestamp: 0 }));
  }

  /** @type {(page: PageRecord, edits: Edit[]) => void} */
  #setEdits(page, edits) {
    const key = this.#getKey(page);
    this.#unsavedLogs.delete(key);
    if (!edits.length) return localStorage.removeItem(key);
    try {
      localStorage.setItem(key, JSON.stringify(edits));
    } catch {
      this.#unsavedLogs.set(key, JSON.stringify(edits));
      reportStorageFailure();
    }
  }

  /** Return the page's tables with its edits applied; none if the page is not read. @param {PageRecord} page */
  getTables(page) {
    if (page.status !== "read" || !page.result) return [];
    const serializedLog = this.#getSerializedLog(page);
    let entry = this.#tableCache.get(page.result);
    if (!entry || entry.serializedLog !== serializedLog) {
      const editedTables = this.getEdits(page).reduce(applyEdit, page.result.tables);
      entry = { serializedLog, tables: this.#adapter.updateReviewFlags(page.result, editedTables) };
      this.#tableCache.set(page.result, entry);
    }
    return entry.tables;
  }

  /** Append `edit`, or replace the edit that has its timestamp. @type {(page: PageRecord, edit: Edit) => void} */
  saveEdit(page, edit) {
    this.#redoStack = [];
    this.#replaceEdit(page, edit.timestamp, [edit]);
  }

  /** @type {(page: PageRecord, timestamp: number) => void} */
  removeEdit(page, timestamp) {
    this.#replaceEdit(page, timestamp, []);
  }

  /** @type {(page: PageRecord, timestamp: number, replacements: Edit[]) => void} */
  #replaceEdit(page, timestamp, replacements) {
    this.#setEdits(page, [...this.getEdits(page).filter((edit) => edit.timestamp !== timestamp), ...replacements]);
    this.dispatchEvent(new Event("change"));
  }

  /** Remove the newest edit of any of `pages`, and return it with its page. @param {PageRecord[]} pages */
  undoEdit(pages) {
    const lastEdits = pages.flatMap((page) =>
      this.getEdits(page)
        .slice(-1)
        .map((edit) => ({ page, edit })),
    );
    const newest = lastEdits.toSorted((first, second) => first.edit.timestamp - second.edit.timestamp).at(-1);
    if (!newest) return undefined;
    this.#redoStack.push(newest);
    this.#setEdits(newest.page, this.getEdits(newest.page).slice(0, -1));
    this.dispatchEvent(new Event("change"));
    return newest;
  }

  /** Restore the edit that was undone last, and return it with its page. */
  redoEdit() {
    const undone = this.#redoStack.pop();
    if (undone) this.#replaceEdit(undone.page, Number.NaN, [undone.edit]);
    return undone;
  }

  get canRedo() {
    return this.#redoStack.length > 0;
  }

  /**
   * Discard the page's edits, except those of labeled cells (form fields) that `newResult` has too.
   * @param {PageRecord} page
   * @param {PageResult | null} newResult
   */
  resetEdits(page, newResult) {
    const newCells = listCells(newResult?.tables ?? []);
    const keptEdits = this.getEdits(page).flatMap((edit) => {
      const label = findCell(page.result?.tables ?? [], edit)?.label;
      const match = label && newCells.find(({ cell }) => cell.label === label);
      return match ? [{ ...edit, ...match.address }] : [];
    });
    this.#redoStack = this.#redoStack.filter((undone) => undone.page.id !== page.id);
    this.#setEdits(page, keptEdits);
  }
}
