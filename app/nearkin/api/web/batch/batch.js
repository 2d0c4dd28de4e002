// A batch of sheets or forms: its pages, its edits, and the loop that reads queued pages one request at a time.

import { ApiError, hasErrorCode } from "../common/api.js";
import { getErrorMessage } from "../common/messages.js";
import { countCellsToReview, listCells } from "./cells.js";
import { EditLog } from "./edit_log.js";
import { createQueuedPage, PageStore } from "./page_store.js";

/** Errors of one page, after which the file's next page may still be readable. */
const PAGE_ERROR_CODES = ["too_many_cells", "too_many_pixels"];

export class Batch {
  #isReading = false;

  /** @param {BatchAdapter} adapter */
  constructor(adapter) {
    this.adapter = adapter;
    this.store = new PageStore(adapter.storeName);
    this.editLog = new EditLog(adapter);
    // A reload aborts the request in flight, which looks like a network failure, so transient failures resume too.
    this.loaded = this.store.loadPages().then(() => {
      this.queuePages(this.store.pages.filter((page) => page.status === "failed" && page.error?.isTransient));
    });
    // The tab that queued the pages may have been closed.
    window.addEventListener("focus", () => this.#readQueuedPages());
  }

  /** @param {() => void} listener */
  addChangeListener(listener) {
    for (const target of [this.store, this.editLog]) target.addEventListener("change", listener);
  }

  /** @param {PageRecord["status"][]} statuses */
  listPages(...statuses) {
    return this.store.pages.filter((page) => statuses.includes(page.status));
  }

  listUnreadPages() {
    return this.listPages("queued", "paused", "failed");
  }

  countCellsToReview(pages = this.store.pages) {
    return countCellsToReview(pages.flatMap((page) => this.editLog.getTables(page)));
  }

  /** Return the service's warnings and the failed checks of a page that is read. @param {PageRecord} page */
  listWarnings(page) {
    if (page.status !== "read" || !page.result) return [];
    return this.adapter.listWarnings(page.result, this.editLog.getTables(page));
  }

  /** Return a message for each typed value that does not fit its column or field. @param {PageRecord} page */
  listInvalidCells(page) {
    const messages = new Map(/** @type {[Cell, string][]} */ ([]));
    for (const { cell, table } of listCells(this.editLog.getTables(page))) {
      const message =
        cell.isCorrected && cell.text && page.result && this.adapter.validateCell(cell, table, page.result);
      if (message) messages.set(cell, message);
    }
    return messages;
  }

  /** Return the first page of each file. @param {File[]} files */
  addFiles(files) {
    const pages = this.store.addFiles(files);
    this.#readQueuedPages();
    return pages;
  }

  /** @param {PageRecord[]} pages */
  queuePages(pages) {
    this.store.savePages(pages.map((page) => ({ ...page, status: "queued" })));
    this.#readQueuedPages();
  }

  pauseReading() {
    this.store.savePages(this.listPages("queued").map((page) => ({ ...page, status: "paused" })));
  }

  /** @param {PageRecord[]} pages */
  removePages(pages) {
    for (const page of pages) this.editLog.resetEdits(page, null);
    return this.store.removePages(pages);
  }

  async #readQueuedPages() {
    if (this.#isReading) return;
    this.#isReading = true;
    try {
      while (this.listPages("queued").length) await this.#readPage(this.listPages("queued")[0]);
    } finally {
      this.#isReading = false;
    }
  }

  /** @param {PageRecord} page */
  async #readPage(page) {
    // A record is replaced when its page is paused, rotated, removed, or read by another tab.
    const isCurrent = () => this.store.getPage(page.id) === page;
    try {
      const file = await this.store.getFile(page);
      const query = { page: page.pageNumber, rotation: page.rotationOverride };
      const result = await this.adapter.readPage(file, { ...query, pictures: true });
      if (isCurrent()) await this.#saveResult(page, result);
    } catch (error) {
      if (isCurrent()) await this.#saveFailure(page, error);
    }
  }

  /**
   * The first result of a file gives its page count, so its other pages are queued with it.
   * @type {(page: PageRecord, result: PageResult) => Promise<void>}
   */
  #saveResult(page, result) {
    /** @type {PageRecord} */
    const readPage = { ...page, status: "read", result, pageCount: result.page_count, areWarningsDismissed: false };
    const laterPages = Array.from({ length: page.pageCount ? 0 : result.page_count - page.pageNumber }, (_, offset) =>
      createQueuedPage(readPage, page.pageNumber + offset + 1),
    );
    this.editLog.resetEdits(page, result);
    return this.store.savePages([readPage, ...laterPages.filter(({ id }) => !this.store.getPage(id))]);
  }

  /** @type {(page: PageRecord, error: unknown) => Promise<void>} */
  #saveFailure(page, error) {
    if (hasErrorCode(error, "no_such_page")) return this.store.removePages([page]);
    const isTransient = error instanceof ApiError && error.isTransient;
    /** @type {PageRecord} */
    const failedPage = { ...page, status: "failed", error: { message: getErrorMessage(error), isTransient } };
    const shouldProbe = page.pageCount === null && hasErrorCode(error, ...PAGE_ERROR_CODES);
    return this.store.savePages(shouldProbe ? [failedPage, createQueuedPage(page, page.pageNumber + 1)] : [failedPage]);
  }
}
