// The user interface of a batch, which the Sheets and Forms tabs each instantiate from one <template>.

import { withErrorNotice } from "../common/dialogs.js";
import { createElement, findElement, getElement, setChildren } from "../common/dom.js";
import { bindFilePicker } from "../common/file_input.js";
import { Batch } from "./batch.js";
import { downloadBatch } from "./batch_export.js";
import { BatchStatus, PAGE_REASON_MESSAGES } from "./batch_status.js";
import { CellReview } from "./cell_review.js";
import { CellSelection } from "./cell_selection.js";
import { FIRST_ADDRESS } from "./cells.js";
import { removeAllPages, removePages, rereadPages } from "./page_actions.js";
import { formatPageNames } from "./page_names.js";
import { PageView } from "./page_view.js";

export class Workspace {
  #root;
  #status;
  #pageView;
  #pageSelect;
  /** The page to show once it is read, unless the user selects something first. @type {PageRecord["id"] | undefined} */
  #awaitedPageId;

  /**
   * @param {HTMLElement} root Holds `.batch-start`, which is shown while there is no page, and a file input.
   * @param {BatchAdapter} adapter
   */
  constructor(root, adapter) {
    root.append(getElement("workspace-template", HTMLTemplateElement).content.cloneNode(true));
    this.#root = root;
    this.batch = new Batch(adapter);
    this.selection = new CellSelection(this.batch);
    this.review = new CellReview(findElement(root, ".review", HTMLFormElement), this.selection);
    this.#status = new BatchStatus(root, this.batch, (pages) => this.#showNextOf(pages));
    this.#pageSelect = findElement(root, ".page-select", HTMLSelectElement);
    this.#pageView = new PageView(findElement(root, ".page-image"), findElement(root, ".page-tables"), (address) => {
      if (this.selection.page) this.selection.selectCell(this.selection.page.id, address);
      this.review.focusEditor();
    });
    this.#bindControls();
    this.batch.addChangeListener(() => this.#handleChange());
    this.selection.addEventListener("move", () => {
      this.#awaitedPageId = undefined;
      this.#drawWorkspace();
      this.#pageView.scrollToCurrentCell();
    });
  }

  /** @param {File[]} files */
  async addFiles(files) {
    await this.batch.loaded;
    const [firstPage] = this.batch.addFiles(files);
    if (!this.selection.cell) this.#awaitedPageId = firstPage.id;
  }

  /** Call it when the tab is opened, since hidden elements cannot be scrolled. */
  revealSelection() {
    this.#pageView.scrollToCurrentCell();
  }

  /** @type {(selector: string, action: () => unknown) => void} */
  bindButton(selector, action) {
    const button = findElement(this.#root, selector);
    button.onclick = withErrorNotice(() => {
      const menu = button.closest("[popover]");
      if (menu instanceof HTMLElement) menu.hidePopover();
      return action();
    });
  }

  #bindControls() {
    const { batch, selection } = this;
    const chooseButton = findElement(this.#root, ".choose-files");
    const fileInput = findElement(this.#root, "input[type=file]", HTMLInputElement);
    bindFilePicker(fileInput, [chooseButton, findElement(this.#root, ".add-files")], (files) => this.addFiles(files));
    for (const menu of this.#root.querySelectorAll(".menu")) {
      findElement(menu, "button", HTMLButtonElement).popoverTargetElement = findElement(menu, "[popover]");
    }
    /** @type {(selector: string, degrees: number) => void} */
    const bindReread = (selector, degrees) =>
      this.bindButton(selector, async () => {
        if (!selection.page) return;
        await rereadPages(batch, [selection.page], degrees);
        if (selection.page?.status === "queued") this.#awaitedPageId = selection.page.id;
      });
    bindReread(".rotate-right", 90);
    bindReread(".rotate-half", 180);
    bindReread(".rotate-left", 270);
    bindReread(".reread-page", 0);
    this.bindButton(".remove-page", () => selection.page && removePages(batch, [selection.page]));
    this.bindButton(".remove-all", async () => (await removeAllPages(batch)) && chooseButton.focus());
    this.bindButton(".download-csv", () => downloadBatch(batch, "csv"));
    this.bindButton(".download-xlsx", () => downloadBatch(batch, "xlsx"));
    this.bindButton(".undo", () => selection.stepHistory("undo"));
    this.bindButton(".redo", () => selection.stepHistory("redo"));
    this.#pageSelect.onchange = () => selection.selectPage(this.#listVisiblePages()[this.#pageSelect.selectedIndex]);
    this.#root.onkeydown = (event) => this.#handleKey(event);
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const key = event.key.toLowerCase();
    if ((event.ctrlKey || event.metaKey) && ["z", "y"].includes(key)) {
      this.selection.stepHistory(key === "y" || event.shiftKey ? "redo" : "undo");
    } else if (["pageup", "pagedown"].includes(key) && findElement(this.#root, ".review").matches(":focus-within")) {
      const page = this.#listVisiblePages()[this.#pageSelect.selectedIndex + (key === "pageup" ? -1 : 1)];
      if (page) this.selection.selectCell(page.id, this.selection.address ?? FIRST_ADDRESS);
    } else {
      return;
    }
    event.preventDefault();
    this.review.focusEditor();
  }

  #listVisiblePages() {
    return this.batch.store.pages.filter((page) => page.result);
  }

  /** Show the first of `pages`, or the following one if one of them is shown. @param {PageRecord[]} pages */
  #showNextOf(pages) {
    this.selection.selectPage(pages[(pages.findIndex(({ id }) => id === this.selection.page?.id) + 1) % pages.length]);
    this.review.focusEditor();
  }

  /** A page that finishes reading never takes the focus from another control, nor replaces a selected cell. */
  #handleChange() {
    const visiblePages = this.#listVisiblePages();
    const awaitedPage = this.batch.store.getPage(this.#awaitedPageId);
    const wasEmpty = findElement(this.#root, ".batch-work").hidden;
    if (awaitedPage?.status === "read") {
      this.selection.selectPage(awaitedPage);
    } else if (!this.selection.page && visiblePages.length) {
      // The next page takes the position of a removed one.
      const successor = visiblePages[Math.min(this.#pageSelect.selectedIndex, visiblePages.length - 1)];
      const firstToReview = visiblePages.find((page) => this.batch.countCellsToReview([page]));
      this.selection.selectPage(wasEmpty ? (firstToReview ?? visiblePages[0]) : successor);
    } else {
      this.#drawWorkspace();
    }
    const isFocusFree = document.activeElement === document.body || !document.activeElement?.checkVisibility();
    if (wasEmpty && visiblePages.length && isFocusFree) this.review.focusEditor();
  }

  #drawWorkspace() {
    const { batch } = this;
    const { page, tables, cell } = this.selection;
    findElement(this.#root, ".batch-start").hidden = Boolean(page);
    findElement(this.#root, ".batch-work").hidden = !page;
    this.#status.drawProgress();
    // Half-typed values fail their sums, and the list above the editor would jump with each keystroke.
    if (!this.selection.isTyping) this.#status.drawProblems();
    if (!page?.result) return;
    const invalidCells = batch.listInvalidCells(page);
    const messages = [
      page.status === "read" ? PAGE_REASON_MESSAGES[page.result.reason ?? ""] : "This page is not read yet.",
      page.result.detail,
      ...batch.listWarnings(page).map(({ detail }) => detail),
      ...invalidCells.values(),
    ];
    const items = [...new Set(messages)].map((message) => message && createElement("li", {}, message));
    setChildren(findElement(this.#root, ".page-warnings"), ...items);
    findElement(this.#root, ".redo", HTMLButtonElement).disabled = !batch.editLog.canRedo;
    this.#drawPageSelect();
    this.#pageView.drawPage(page.result, tables, cell, invalidCells);
    this.review.drawEditor();
  }

  /** Options are updated in place, so that a page that arrives does not close the open list. */
  #drawPageSelect() {
    const pages = this.#listVisiblePages();
    this.#pageSelect.length = pages.length;
    pages.forEach((page, index) => {
      const reviewCount = this.batch.countCellsToReview([page]);
      const label = formatPageNames([page]) + (reviewCount ? `: ${reviewCount} to check` : "");
      const option = this.#pageSelect.options[index];
      if (option.textContent !== label) option.textContent = label;
      option.selected = page === this.selection.page;
    });
  }
}
