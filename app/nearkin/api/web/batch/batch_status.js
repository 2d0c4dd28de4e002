// The progress bar, and the list of pages that are unread or have warnings.

import { withErrorNotice } from "../common/dialogs.js";
import { createButton, createElement, findElement, setChildren } from "../common/dom.js";
import { removePages, rereadPages } from "./page_actions.js";
import { formatPageNames } from "./page_names.js";

/** @import { Batch } from "./batch.js" */

const PAUSED_MESSAGE = "Not read, because reading was stopped.";

/** @type {Record<string, string>} */
export const PAGE_REASON_MESSAGES = {
  no_table: "No table was found.",
  no_match: "This is not the form of the template.",
  damaged_page: "This page is damaged, so it was not read.",
};

/** @type {Record<string, string>} */
const WARNING_SUMMARIES = {
  numbers_outside_tables: "Some numbers lie outside the tables.",
  grid_uncertain: "The rows or columns may be wrong.",
  text_model_unavailable: "Words were not read, since the server did not have its text model.",
  failed_check: "A sum does not add up.",
};

/** @type {(batch: Batch, page: PageRecord) => string[]} */
function listPageMessages(batch, page) {
  if (page.status === "paused") return [PAUSED_MESSAGE];
  if (page.status === "failed") return [page.error?.message ?? ""];
  if (page.status === "queued" || page.areWarningsDismissed) return [];
  const summaries = batch.listWarnings(page).map(({ code, detail }) => WARNING_SUMMARIES[code] ?? detail);
  const reason = page.result?.reason;
  return [...new Set(reason ? [PAGE_REASON_MESSAGES[reason] ?? reason, ...summaries] : summaries)];
}

export class BatchStatus {
  #root;
  #batch;
  #onShow;
  /** What the list shows. It is rebuilt only when that changes, so that its buttons keep the focus. */
  #listKey = "";

  /**
   * @param {HTMLElement} root
   * @param {Batch} batch
   * @param {(pages: PageRecord[]) => void} onShow
   */
  constructor(root, batch, onShow) {
    this.#root = root;
    this.#batch = batch;
    this.#onShow = onShow;
    findElement(root, ".stop-reading").onclick = () => batch.pauseReading();
  }

  drawProblems() {
    const entries = this.#batch.store.pages.flatMap((page) =>
      listPageMessages(this.#batch, page).map((message) => ({ message, page })),
    );
    const listKey = JSON.stringify(entries.map(({ message, page }) => [message, page.id]));
    if (listKey === this.#listKey) return;
    this.#listKey = listKey;
    const groups = [...Map.groupBy(entries, ({ message }) => message)];
    const items = groups.map(([message, group]) =>
      this.#createItem(
        message,
        group.map(({ page }) => page),
      ),
    );
    setChildren(findElement(this.#root, ".batch-problems"), ...items);
  }

  drawProgress() {
    const { pages } = this.#batch.store;
    const queuedPages = this.#batch.listPages("queued");
    findElement(this.#root, ".batch-progress").hidden = queuedPages.length === 0;
    if (!queuedPages.length) return;
    const { fileName, pageNumber, pageCount } = queuedPages[0];
    const pageText = pageCount && pageCount > 1 ? `, page ${pageNumber} of ${pageCount}` : "";
    findElement(this.#root, ".batch-progress span").textContent = `Reading ${fileName}${pageText}…`;
    const progressBar = findElement(this.#root, "progress", HTMLProgressElement);
    Object.assign(progressBar, { max: pages.length, value: pages.length - queuedPages.length });
  }

  /** @type {(message: string, pages: PageRecord[]) => HTMLElement} */
  #createItem(message, pages) {
    const batch = this.#batch;
    const getCurrentRecords = () => pages.flatMap(({ id }) => batch.store.getPage(id) ?? []);
    const queuePages = () => batch.queuePages(getCurrentRecords());
    const removeGroup = withErrorNotice(() => removePages(batch, getCurrentRecords()));
    const rereadGroup = withErrorNotice(() => rereadPages(batch, getCurrentRecords()));
    const dismissWarnings = () =>
      batch.store.savePages(getCurrentRecords().map((page) => ({ ...page, areWarningsDismissed: true })));
    const { status, error } = pages[0];
    const buttons = [
      status === "paused" && createButton("Resume", queuePages),
      status === "failed" && error?.isTransient && createButton("Try again", queuePages),
      status === "read" && createButton("Show", () => this.#onShow(getCurrentRecords())),
      message === WARNING_SUMMARIES.text_model_unavailable && createButton("Read again", rereadGroup),
      createButton(status === "paused" ? "Remove" : "Dismiss", status === "read" ? dismissWarnings : removeGroup),
    ];
    const text = createElement("span", {}, `${formatPageNames(pages)}: ${message}`);
    return createElement("li", { className: status === "failed" ? "row error" : "row warning" }, text, ...buttons);
  }
}
