// How a batch reads, validates and exports forms. A form is a table of one column, with a row for each field.

import { getCellText, isNumeric, listCells } from "../batch/cells.js";
import { addQuery, postFile } from "../common/api.js";
import { getCorners } from "../common/crops.js";
import { loadTemplate } from "./template_storage.js";

const CHECKBOX_CHOICES = ["true", "false"];
/** Sums of decimals are compared within floating-point error. */
const SUM_TOLERANCE = 1e-9;

/** @param {Cell} cell */
const isUnread = ({ reason }) => reason !== null && reason !== "blank";

/** @type {(field: TemplateField, row: number, fieldResult: any) => Cell} */
function convertField(field, row, { text, number, reason, box, corners, picture }) {
  const content = { text, number, reason, picture };
  const choices = field.type === "checkbox" ? CHECKBOX_CHOICES : field.choices;
  const position = { row, column: 0, row_span: 1, column_span: 1, corners: corners ?? (box && getCorners(box)) };
  return { ...position, ...content, label: field.name, choices };
}

/** @type {BatchAdapter["readPage"]} */
async function readPage(file, query) {
  const template = new Blob([JSON.stringify(await loadTemplate("active"))]);
  /** @type {{ forms: any[], layout: FormLayout }} */
  const { forms, layout } = await postFile(addQuery("predict/form", query), file, { template });
  const { fields, checks: _checks, ...page } = forms[0];
  const cells = page.reason ? [] : layout.fields.map((field, row) => convertField(field, row, fields[field.name]));
  return { ...page, layout, tables: cells.length ? [{ rows: cells.length, columns: 1, cells }] : [] };
}

/**
 * Return the number in a cell: 0 if it is blank, and NaN if it is unread or has no single value.
 * @type {(cell: Cell | undefined, field: TemplateField | undefined) => number}
 */
function parseValue(cell, field) {
  if (!cell || isUnread(cell)) return Number.NaN;
  const groupSeparators = field?.type === "integer" || field?.decimal ? /[ .,](?=\d{3}(?!\d))/g : / /g;
  const text = getCellText(cell).replace(groupSeparators, (mark) => (mark === field?.decimal ? mark : ""));
  return Number(text.replace(",", "."));
}

/**
 * Return each sum that fails with the user's edits applied. A sum with an unread term does not fail.
 * @type {(result: PageResult, tables: Table[]) => (SumCheck & { actual: number, expected: number })[]}
 */
function listFailedChecks({ layout }, tables) {
  const cellsByName = new Map(listCells(tables).map(({ cell }) => [cell.label, cell]));
  /** @param {string} name */
  const getValue = (name) =>
    parseValue(
      cellsByName.get(name),
      layout?.fields.find((field) => field.name === name),
    );
  return (layout?.checks ?? []).flatMap(({ sum, equals }) => {
    const actual = sum.reduce((subtotal, name) => subtotal + getValue(name), 0);
    const expected = getValue(equals);
    return Math.abs(actual - expected) > SUM_TOLERANCE ? { sum, equals, actual, expected } : [];
  });
}

/**
 * A term of a failed sum needs review until the user confirms it, or corrects the sum through another term.
 * @type {BatchAdapter["updateReviewFlags"]}
 */
function updateReviewFlags(result, tables) {
  const termNames = new Set(listFailedChecks(result, tables).flatMap(({ sum, equals }) => [...sum, equals]));
  /** @type {(cell: Cell) => Cell} */
  function updateCell(cell) {
    const isInFailedCheck = termNames.has(cell.label ?? "");
    return { ...cell, isInFailedCheck, needs_review: !cell.isCorrected && (isInFailedCheck || isUnread(cell)) };
  }
  return tables.map((table) => ({ ...table, cells: table.cells.map(updateCell) }));
}

/** @type {BatchAdapter["listWarnings"]} */
const listWarnings = (result, tables) =>
  listFailedChecks(result, tables).map(({ sum, equals, actual, expected }) => ({
    code: "failed_check",
    detail: `${sum.join(" + ")} is ${Number(actual.toPrecision(15))}, but ${equals} is ${expected}.`,
  }));

/** @type {(cell: Cell, field: TemplateField) => string | null} */
function describeViolation(cell, field) {
  const text = getCellText(cell);
  if (cell.choices) return cell.choices.includes(text) ? null : "is not one of its choices";
  if (field.type === "text") return null;
  const value = parseValue(cell, field);
  if (!isNumeric(text)) return `is not a ${["date", "time"].includes(field.type) ? field.type : "number"}`;
  if (field.type === "integer" && !Number.isInteger(value)) return "is not a whole number";
  if (value < (field.min ?? value)) return `is below the minimum, ${field.min}`;
  return value > (field.max ?? value) ? `is above the maximum, ${field.max}` : null;
}

/** @type {BatchAdapter["validateCell"]} */
function validateCell(cell, _table, { layout }) {
  const field = layout?.fields.find(({ name }) => name === cell.label);
  const violation = field && describeViolation(cell, field);
  return violation ? `“${getCellText(cell)}” in ${cell.label} ${violation}.` : null;
}

/** @param {ExportedPage} page */
function serializeForm({ record, result, tables }) {
  const fields = listCells(tables).map(({ cell }) => {
    const { label, reason, picture, isCorrected } = cell;
    return [label, { text: getCellText(cell), reason, picture, confirmed: isCorrected }];
  });
  const reason = result ? result.reason : "unread";
  return { file: record.fileName, page: record.pageNumber, reason, fields: Object.fromEntries(fields) };
}

/** Pages that wait to be read with a changed template have an outdated layout. @param {ExportedPage[]} pages */
const findLayout = (pages) =>
  (pages.find(({ result }) => result) ?? pages.find(({ record }) => record.result))?.record.result?.layout;

/** @type {BatchAdapter} */
export const formAdapter = {
  storeName: "forms",
  editKeyPrefix: "form corrections",
  cellNoun: "field",
  readPage,
  updateReviewFlags,
  listWarnings,
  validateCell,
  buildExportRequest: (pages, format) => ({
    path: addQuery("forms", { format }),
    json: { layout: findLayout(pages), forms: pages.map(serializeForm) },
  }),
};
