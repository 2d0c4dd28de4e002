// The Sheets tab: a batch of tables, with commands on rows and columns and the options of the download.

import { Workspace } from "../batch/workspace.js";
import { findElement, getElement } from "../common/dom.js";
import { createSampleButton } from "../common/file_input.js";
import { createSheetAdapter } from "./sheet_adapter.js";

const panel = getElement("sheets");
const decimalSelect = getElement("sheet-decimal", HTMLSelectElement);
const layoutSelect = getElement("sheet-layout", HTMLSelectElement);
const getExportOptions = () => ({ decimal: decimalSelect.value, stack: layoutSelect.value === "stacked" });

export const sheetWorkspace = new Workspace(panel, createSheetAdapter(getExportOptions));

/** Keep the choice in localStorage, across reloads and tabs. @param {HTMLSelectElement} select */
function persistChoice(select) {
  const restoreChoice = () => {
    select.value = localStorage.getItem(select.id) ?? select.value;
  };
  select.onchange = () => localStorage.setItem(select.id, select.value);
  window.addEventListener("storage", restoreChoice);
  restoreChoice();
}

/** @param {EditAction} action */
function editStructure(action) {
  const { selection, review } = sheetWorkspace;
  if (!selection.cell) throw new Error("Select a cell of that row or column first.");
  selection.finishTyping();
  selection.applyAction(action);
  review.focusEditor();
}

findElement(panel, ".edit-tools").prepend(...getElement("structure-menus").children);
findElement(panel, ".export-tools").prepend(decimalSelect, layoutSelect);
for (const axis of /** @type {const} */ (["row", "column"])) {
  for (const type of /** @type {const} */ (["insertBefore", "insertAfter", "split", "delete"])) {
    sheetWorkspace.bindButton(`#${axis}-menu [value=${type}]`, () => editStructure({ type, axis }));
  }
}
for (const select of [decimalSelect, layoutSelect]) persistChoice(select);
getElement("sheet-samples").append(
  createSampleButton("sheet.jpg", "A sample sheet", (file) => sheetWorkspace.addFiles([file])),
);
