// Downloads a batch as one spreadsheet.

import { ApiError, fetchApi } from "../common/api.js";
import { askQuestion, showNotice } from "../common/dialogs.js";
import { downloadBlob } from "../common/download.js";
import { formatCount } from "../common/messages.js";
import { hasUnreadWords, needsReview } from "./cells.js";
import { formatPageNames } from "./page_names.js";

/** @import { Batch } from "./batch.js" */

/** Half of the service's default upload limit, which leaves the rest for the cells. */
const MAX_CROP_BYTES = 16 * 2 ** 20;

/**
 * Apply the edits, and keep the crops that a reader of the file needs while they fit in `maxCropBytes`.
 * @type {(batch: Batch, maxCropBytes: number) => { pages: ExportedPage[], omittedCropCount: number }}
 */
function preparePages(batch, maxCropBytes) {
  let cropBytes = 0;
  let omittedCropCount = 0;
  /** @type {(cell: Cell) => Cell} */
  function limitCrop(cell) {
    if (!cell.picture) return cell;
    if (needsReview(cell) || hasUnreadWords(cell)) {
      cropBytes += cell.picture.length;
      if (cropBytes <= maxCropBytes) return cell;
      omittedCropCount++;
    }
    return { ...cell, picture: null };
  }
  const pages = batch.store.pages.map((record) => ({
    record,
    result: record.status === "read" ? record.result : null,
    tables: batch.editLog.getTables(record).map((table) => ({ ...table, cells: table.cells.map(limitCrop) })),
  }));
  return { pages, omittedCropCount };
}

/** @type {(batch: Batch, format: string, maxCropBytes: number) => Promise<{ blob: Blob, omittedCropCount: number }>} */
async function fetchSpreadsheet(batch, format, maxCropBytes) {
  const { pages, omittedCropCount } = preparePages(batch, maxCropBytes);
  const { path, json } = batch.adapter.buildExportRequest(pages, format);
  try {
    return { blob: await (await fetchApi(path, { json })).blob(), omittedCropCount };
  } catch (error) {
    // The service, or a proxy, may have a lower upload limit than the default.
    if (maxCropBytes && error instanceof ApiError && error.status === 413) return fetchSpreadsheet(batch, format, 0);
    throw error;
  }
}

/** @type {(batch: Batch, format: "csv" | "xlsx") => Promise<void>} */
export async function downloadBatch(batch, format) {
  const unreadPages = batch.listUnreadPages();
  if (unreadPages.length) {
    const title = `${formatCount(unreadPages.length, "page is", "pages are")} not read`;
    const text = `${formatPageNames(unreadPages)}. The file would list them as unread.`;
    if (!(await askQuestion({ title, text, answers: { download: "Download anyway" } }))) return;
  }
  showNotice("Preparing the file…");
  const { pages } = batch.store;
  const reviewCount = batch.countCellsToReview();
  const invalidCount = pages.reduce((count, page) => count + batch.listInvalidCells(page).size, 0);
  const unreadCount = batch.listUnreadPages().length;
  const { blob, omittedCropCount } = await fetchSpreadsheet(batch, format, format === "xlsx" ? MAX_CROP_BYTES : 0);
  downloadBlob(blob, `${(batch.listPages("read")[0] ?? pages[0]).fileName.replace(/\.\w+$/, "")}.${format}`);
  const caveats = [
    unreadCount && `It lacks ${formatCount(unreadCount, "unread page")}.`,
    reviewCount && `It has ${formatCount(reviewCount, `unchecked ${batch.adapter.cellNoun}`)}, marked by “?”.`,
    invalidCount && `It has ${formatCount(invalidCount, "typed value")} to look at again, shown here in red.`,
    format === "xlsx" && omittedCropCount && `${formatCount(omittedCropCount, "crop")} did not fit in the upload.`,
  ];
  showNotice(["Downloaded.", ...caveats.filter(Boolean)].join(" "));
}
