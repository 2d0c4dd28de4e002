// Pure functions that move the cursor.

import { findCell, listCells, needsReview } from "./cells.js";

/** @import { Batch } from "./batch.js" */

/**
 * Return the neighboring address, or undefined at the edge. Vertical moves continue into the adjacent table.
 * @type {(tables: Table[], address: CellAddress, axis: Axis, step: 1 | -1) => CellAddress | undefined}
 */
export function findAdjacentAddress(tables, address, axis, step) {
  const cell = findCell(tables, address);
  if (!cell) return undefined;
  const target = { ...address, [axis]: cell[axis] + (step > 0 ? cell[`${axis}_span`] : -1) };
  if (findCell(tables, target)) return target;
  const tableIndex = address.tableIndex + step;
  if (axis === "column" || !tables[tableIndex]) return undefined;
  return clampAddress(tables, { ...address, tableIndex, row: step > 0 ? 0 : Number.POSITIVE_INFINITY });
}

/**
 * Return the next or previous address in reading order, or undefined at the end.
 * @type {(tables: Table[], address: CellAddress, step: 1 | -1) => CellAddress | undefined}
 */
export function findSequentialAddress(tables, address, step) {
  const cells = listCells(tables);
  const currentCell = findCell(tables, address);
  return cells[cells.findIndex(({ cell }) => cell === currentCell) + step]?.address;
}

/**
 * Return the nearest address that exists.
 * @type {(tables: Table[], address: CellAddress) => CellAddress | undefined}
 */
export function clampAddress(tables, address) {
  const tableIndex = Math.min(address.tableIndex, tables.length - 1);
  const table = tables[tableIndex];
  if (!table) return undefined;
  return {
    tableIndex,
    row: Math.min(address.row, table.rows - 1),
    column: Math.min(address.column, table.columns - 1),
  };
}

/**
 * Return the next cell that needs review, wrapping around at the end of the batch.
 * @param {Batch} batch
 * @param {PageRecord} startPage
 * @param {CellAddress | null} startAddress The search begins after it, or at the top of the page if it is null.
 * @returns {Cursor | undefined}
 */
export function findNextCellToReview({ store, editLog }, startPage, startAddress) {
  const startIndex = store.pages.indexOf(startPage);
  const pages = [...store.pages.slice(startIndex), ...store.pages.slice(0, startIndex + 1)];
  for (const [index, page] of pages.entries()) {
    const tables = editLog.getTables(page);
    const cells = listCells(tables);
    const startCell = index === 0 && startAddress && findCell(tables, startAddress);
    const match = cells
      .slice(cells.findIndex(({ cell }) => cell === startCell) + 1)
      .find(({ cell }) => needsReview(cell));
    if (match) return { pageId: page.id, ...match.address };
  }
  return undefined;
}
