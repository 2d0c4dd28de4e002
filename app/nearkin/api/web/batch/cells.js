// Queries on cells and tables.

export const FIRST_ADDRESS = { tableIndex: 0, row: 0, column: 0 };
const SETTLED_REASONS = [null, "blank", "not_a_number"];

/** Results stored by release 0.2.0 have no `needs_review`. @param {Cell} cell */
export const needsReview = (cell) => cell.needs_review ?? !SETTLED_REASONS.includes(cell.reason);

/** @param {Cell} cell */
export const getCellText = (cell) => (cell.reason === "blank" ? "" : (cell.number ?? cell.text ?? ""));

/** Whether the cell has words that were not read, so that only its crop shows them. @param {Cell} cell */
export const hasUnreadWords = (cell) => cell.reason === "not_a_number" && !cell.text;

/** Whether `text` has only characters of a number, a date, a time or a score. @param {string} text */
export const isNumeric = (text) => /^[\d\s.,·+\-/:()%$€£°<>¼½¾]+$/.test(text);

/** @type {(cell: Cell, axis: Axis) => number} */
export const getSpan = (cell, axis) => cell[`${axis}_span`];

/** @type {(cell: Cell, axis: Axis, index: number) => boolean} */
export const coversIndex = (cell, axis, index) => cell[axis] <= index && index < cell[axis] + getSpan(cell, axis);

/** Return the cell that covers an address. @type {(tables: Table[], address: CellAddress) => Cell | undefined} */
export const findCell = (tables, { tableIndex, row, column }) =>
  tables[tableIndex]?.cells.find((cell) => coversIndex(cell, "row", row) && coversIndex(cell, "column", column));

/** Return every cell with its address, in reading order. @param {Table[]} tables */
export const listCells = (tables) =>
  tables.flatMap((table, tableIndex) =>
    table.cells.map((cell) => ({ cell, table, address: { tableIndex, row: cell.row, column: cell.column } })),
  );

/** @param {Table[]} tables */
export const countCellsToReview = (tables) =>
  tables.reduce((count, table) => count + table.cells.filter(needsReview).length, 0);
