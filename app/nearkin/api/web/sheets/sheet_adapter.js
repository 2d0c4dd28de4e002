// How a batch reads, validates and exports tables.

import { getCellText, isNumeric } from "../batch/cells.js";
import { addQuery, postFile } from "../common/api.js";

/**
 * Return the members that POST /tables needs. Without the geometry, a full batch fits in one upload.
 * @param {Cell} cell
 */
function serializeCell({ row, column, row_span, column_span, number, text, reason, picture, isCorrected }) {
  const position = { row, column, ...(row_span * column_span > 1 && { row_span, column_span }) };
  if (isCorrected && text) {
    return { ...position, ...(isNumeric(text) ? { number: text } : { text, reason: "not_a_number" }) };
  }
  return { ...position, ...(number ? { number } : { reason, text: text || undefined, picture: picture ?? undefined }) };
}

/** @param {ExportedPage} page */
const serializePage = ({ record, result, tables }) => ({
  file: record.fileName,
  page: record.pageNumber,
  page_count: record.pageCount ?? record.pageNumber,
  reason: result ? (result.reason ?? (tables.length ? null : "no_table")) : "unread",
  warnings: result?.warnings ?? [],
  tables: tables.map(({ rows, columns, cells }) => ({ rows, columns, cells: cells.map(serializeCell) })),
});

/**
 * Flag text in a column whose other cells, below the first row, are mostly numbers.
 * @type {BatchAdapter["validateCell"]}
 */
function validateCell(cell, table) {
  const text = getCellText(cell);
  if (isNumeric(text) || cell.row === 0) return null;
  const otherTexts = table.cells
    .filter((other) => other.column === cell.column && other.row > 0 && other !== cell && other.reason !== "blank")
    .map(getCellText);
  if (2 * otherTexts.filter(isNumeric).length <= otherTexts.length) return null;
  return `“${text}” in row ${cell.row + 1}, column ${cell.column + 1} is not a number, unlike the rest of its column.`;
}

/** @type {(getExportOptions: () => { decimal: string, stack: boolean }) => BatchAdapter} */
export const createSheetAdapter = (getExportOptions) => ({
  storeName: "pages",
  editKeyPrefix: "corrections",
  cellNoun: "cell",
  readPage: async (file, query) => (await postFile(addQuery("predict/page", query), file)).pages[0],
  updateReviewFlags: (_result, tables) => tables,
  listWarnings: (result) => result.warnings ?? [],
  validateCell,
  buildExportRequest: (pages, format) => ({
    path: addQuery("tables", { format, ...getExportOptions() }),
    json: { pages: pages.map(serializePage) },
  }),
});
