// Pure functions that apply one edit to a page's tables. The cells of a table always cover it exactly once.

import { coversIndex, findCell, getCellText, getSpan } from "./cells.js";

const BLANK_CONTENT = { number: null, text: null, reason: "blank", picture: null };

/** @type {(cell: Cell, axis: Axis, start: number, span?: number) => Cell} */
const moveCell = (cell, axis, start, span = getSpan(cell, axis)) => ({
  ...cell,
  [axis]: start,
  [`${axis}_span`]: span,
});

/** @type {(table: Table, axis: Axis, countChange: number, cells: Cell[]) => Table} */
const resizeTable = (table, axis, countChange, cells) => ({
  ...table,
  [`${axis}s`]: table[`${axis}s`] + countChange,
  cells: cells.toSorted((first, second) => first.row - second.row || first.column - second.column),
});

/** @type {(table: Table, target: Cell, text: string) => Table} */
function setCellText(table, target, text) {
  const content = { ...BLANK_CONTENT, ...(text && { text, reason: null }), needs_review: false, isCorrected: true };
  return { ...table, cells: table.cells.with(table.cells.indexOf(target), { ...target, ...content }) };
}

/**
 * Insert a blank row or column at `index`. Merged cells that cross it grow.
 * @type {(table: Table, axis: Axis, index: number) => Table}
 */
function insertLine(table, axis, index) {
  const crossAxis = axis === "row" ? "column" : "row";
  const cells = table.cells.map((cell) => {
    if (cell[axis] >= index) return moveCell(cell, axis, cell[axis] + 1);
    return coversIndex(cell, axis, index) ? moveCell(cell, axis, cell[axis], getSpan(cell, axis) + 1) : cell;
  });
  const crossingCells = cells.filter((cell) => coversIndex(cell, axis, index));
  for (let crossIndex = 0; crossIndex < table[`${crossAxis}s`]; crossIndex++) {
    if (crossingCells.some((cell) => coversIndex(cell, crossAxis, crossIndex))) continue;
    const [row, column] = axis === "row" ? [index, crossIndex] : [crossIndex, index];
    cells.push({ row, column, row_span: 1, column_span: 1, corners: null, ...BLANK_CONTENT });
  }
  return resizeTable(table, axis, 1, cells);
}

/** @type {(table: Table, axis: Axis, index: number) => Table} */
function deleteLine(table, axis, index) {
  const cells = table.cells.flatMap((cell) => {
    if (cell[axis] > index) return moveCell(cell, axis, cell[axis] - 1);
    if (!coversIndex(cell, axis, index)) return cell;
    return getSpan(cell, axis) > 1 ? moveCell(cell, axis, cell[axis], getSpan(cell, axis) - 1) : [];
  });
  return resizeTable(table, axis, -1, cells);
}

/**
 * Return the part of a quadrilateral between two fractions of its extent along `axis`.
 * @type {(corners: Point[], axis: Axis, start: number, end: number) => Point[]}
 */
function sliceCorners([topLeft, topRight, bottomRight, bottomLeft], axis, start, end) {
  /** @type {(from: Point, to: Point, fraction: number) => Point} */
  const interpolate = ([x0, y0], [x1, y1], fraction) => [x0 + fraction * (x1 - x0), y0 + fraction * (y1 - y0)];
  const [left, right, top, bottom] = axis === "column" ? [start, end, 0, 1] : [0, 1, start, end];
  /** @type {(x: number, y: number) => Point} */
  const mapPoint = (x, y) => interpolate(interpolate(topLeft, topRight, x), interpolate(bottomLeft, bottomRight, x), y);
  return [mapPoint(left, top), mapPoint(right, top), mapPoint(right, bottom), mapPoint(left, bottom)];
}

/**
 * Divide a cell into equal parts along `axis`. Its words are distributed as a guess, so the parts need review.
 * @type {(cell: Cell, axis: Axis, partCount: number) => Cell[]}
 */
function divideCell(cell, axis, partCount) {
  const words = getCellText(cell).split(/\s+/);
  return Array.from({ length: partCount }, (_, partIndex) => {
    const [start, end] = [partIndex / partCount, (partIndex + 1) / partCount];
    const text = words.slice(Math.ceil(start * words.length), Math.ceil(end * words.length)).join(" ");
    const content = cell.reason !== "blank" && { text, reason: "ambiguous", needs_review: true, isCorrected: false };
    const corners = cell.corners && sliceCorners(cell.corners, axis, start, end);
    return { ...moveCell(cell, axis, cell[axis] + partIndex, 1), ...BLANK_CONTENT, ...content, corners };
  });
}

/**
 * Unmerge `target` if it is merged along `axis`. Otherwise, split its whole row or column in two.
 * @type {(table: Table, axis: Axis, target: Cell) => Table}
 */
function splitLine(table, axis, target) {
  if (getSpan(target, axis) > 1) {
    const cells = table.cells.flatMap((cell) => (cell === target ? divideCell(cell, axis, getSpan(cell, axis)) : cell));
    return resizeTable(table, axis, 0, cells);
  }
  const cells = table.cells.flatMap((cell) => {
    if (cell[axis] > target[axis]) return moveCell(cell, axis, cell[axis] + 1);
    if (!coversIndex(cell, axis, target[axis])) return cell;
    const span = getSpan(cell, axis);
    return span > 1 ? moveCell(cell, axis, cell[axis], span + 1) : divideCell(cell, axis, 2);
  });
  return resizeTable(table, axis, 1, cells);
}

/** @type {(table: Table, target: Cell, edit: Edit) => Table} */
function editTable(table, target, edit) {
  switch (edit.type) {
    case "set":
      return setCellText(table, target, edit.text);
    case "insertBefore":
      return insertLine(table, edit.axis, target[edit.axis]);
    case "insertAfter":
      return insertLine(table, edit.axis, target[edit.axis] + getSpan(target, edit.axis));
    case "split":
      return splitLine(table, edit.axis, target);
    case "delete":
      return deleteLine(table, edit.axis, edit[edit.axis]);
  }
}

/**
 * Return the edited tables. A table whose last row or column is deleted is removed.
 * @type {(tables: Table[], edit: Edit) => Table[]}
 */
export function applyEdit(tables, edit) {
  const target = findCell(tables, edit);
  if (!target) return tables;
  const editedTable = editTable(tables[edit.tableIndex], target, edit);
  return tables.with(edit.tableIndex, editedTable).filter((table) => table.cells.length > 0);
}
