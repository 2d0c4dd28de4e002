// The pages of one batch: held in memory, written through to IndexedDB, and synchronized between tabs.

import { createTimestamp } from "./edit_log.js";
import { deleteRecords, getAllRecords, getRecords, putRecords, reportStorageFailure } from "./sheet_storage.js";

/** Page numbers are zero-padded to this length in ids, so that ids sort in page order. */
const PAGE_NUMBER_LENGTH = 6;

/** @type {(file: Pick<PageRecord, "fileId" | "fileName" | "pageCount">, pageNumber: number) => PageRecord} */
export function createQueuedPage({ fileId, fileName, pageCount }, pageNumber) {
  const id = `${fileId}/${String(pageNumber).padStart(PAGE_NUMBER_LENGTH, "0")}`;
  return { id, fileId, fileName, pageNumber, pageCount, status: "queued", result: null };
}

/** Release 0.2.0 stored the service's result as the record. @type {(record: any) => PageRecord} */
function upgradeRecord(record) {
  if ("status" in record) return record;
  const { id, file: fileName, page: pageNumber, page_count: pageCount } = record;
  return { id, fileId: null, fileName, pageNumber, pageCount, status: "read", result: record };
}

/** Fires "change" when this tab or another one has changed a page. */
export class PageStore extends EventTarget {
  /** In the order in which they were added. @type {PageRecord[]} */
  pages = [];
  #storeName;
  #channel;
  /** Files that are not, or not yet, in the database. @type {Map<string, Blob>} */
  #unsavedFiles = new Map();

  /** @param {BatchAdapter["storeName"]} storeName */
  constructor(storeName) {
    super();
    this.#storeName = storeName;
    this.#channel = new BroadcastChannel(`nearkin ${storeName}`);
    this.#channel.onmessage = async ({ data: ids }) => {
      const records = await getRecords(storeName, ids);
      this.#updateMemory(ids, records.filter(Boolean).map(upgradeRecord));
    };
  }

  async loadPages() {
    const records = await getAllRecords(this.#storeName).catch(() => []);
    this.#updateMemory([], records.map(upgradeRecord));
  }

  /** @param {PageRecord["id"] | undefined} id */
  getPage(id) {
    return this.pages.find((page) => page.id === id);
  }

  /** @type {(page: PageRecord) => Promise<Blob>} */
  async getFile({ fileId }) {
    const blob = fileId && (this.#unsavedFiles.get(fileId) ?? (await getRecords("files", [fileId]))[0]?.blob);
    if (!blob) throw new Error("The file is no longer stored in this browser. Add it again.");
    return blob;
  }

  /** Queue the first page of each file, and return those pages. @param {File[]} files */
  addFiles(files) {
    const fileRecords = files.map((blob) => ({ id: String(createTimestamp()), blob }));
    const pages = fileRecords.map(({ id, blob }) => {
      this.#unsavedFiles.set(id, blob);
      putRecords("files", [{ id, blob }]).then(() => this.#unsavedFiles.delete(id), reportStorageFailure);
      return createQueuedPage({ fileId: id, fileName: blob.name, pageCount: null }, 1);
    });
    this.savePages(pages);
    return pages;
  }

  /** @param {PageRecord[]} pages */
  async savePages(pages) {
    const ids = pages.map(({ id }) => id);
    this.#updateMemory(ids, pages);
    await putRecords(this.#storeName, pages).then(() => this.#channel.postMessage(ids), reportStorageFailure);
  }

  /** Remove `pages`, and each file that then has no page. @param {PageRecord[]} pages */
  async removePages(pages) {
    const ids = pages.map(({ id }) => id);
    this.#updateMemory(ids, []);
    const usedFileIds = new Set(this.pages.map(({ fileId }) => fileId));
    const unusedFileIds = pages.flatMap(({ fileId }) => (fileId && !usedFileIds.has(fileId) ? [fileId] : []));
    for (const fileId of unusedFileIds) this.#unsavedFiles.delete(fileId);
    const deletions = [deleteRecords(this.#storeName, ids), deleteRecords("files", unusedFileIds)];
    await Promise.all(deletions).then(() => this.#channel.postMessage(ids), reportStorageFailure);
  }

  /** @type {(removedIds: PageRecord["id"][], newPages: PageRecord[]) => void} */
  #updateMemory(removedIds, newPages) {
    const replacedIds = new Set([...removedIds, ...newPages.map(({ id }) => id)]);
    const otherPages = this.pages.filter(({ id }) => !replacedIds.has(id));
    this.pages = [...otherPages, ...newPages].sort((first, second) => indexedDB.cmp(first.id, second.id));
    this.dispatchEvent(new Event("change"));
  }
}
