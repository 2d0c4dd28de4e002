// The template editor. Every change is stored, so that a reload loses nothing.

import { showError, showNotice, withErrorNotice } from "../common/dialogs.js";
import { getElement, scrollWithin } from "../common/dom.js";
import { decodeDataUrl } from "../common/file_input.js";
import { fetchPreview } from "../common/image_viewer.js";
import { formatCount } from "../common/messages.js";
import { BoxEditor } from "./box_editor.js";
import { drawChecks, openCheckDialog } from "./check_editor.js";
import { bindFieldEditor, drawFieldEditor } from "./field_editor.js";
import { TemplateDraft } from "./template_draft.js";
import { downloadTemplate, storeTemplate } from "./template_storage.js";

const surface = getElement("template-surface");
const nameInput = getElement("field-name", HTMLInputElement);
const zoomSelect = getElement("template-zoom", HTMLSelectElement);
export const draft = new TemplateDraft();
const boxEditor = new BoxEditor(surface, draft, () => {
  nameInput.focus();
  nameInput.select();
});
let drawnIndex = -1;
let isStoring = false;

/** @param {Template} template */
export async function openEditor(template) {
  boxEditor.showImage(await fetchPreview(decodeDataUrl(template.image)));
  getElement("template-editor").hidden = false;
  draft.resetTemplate(template);
}

export async function closeEditor() {
  getElement("template-editor").hidden = true;
  await storeTemplate("draft", null);
}

/** A drag makes many changes, and each write copies the image, so changes during a write share the next one. */
async function storeDraft() {
  if (isStoring) return;
  isStoring = true;
  try {
    let storedTemplate;
    while (storedTemplate !== draft.template && !getElement("template-editor").hidden) {
      storedTemplate = draft.template;
      await storeTemplate("draft", storedTemplate);
    }
  } finally {
    isStoring = false;
  }
}

function drawEditor() {
  getElement("template-title").textContent = `Template: ${formatCount(draft.template.fields.length, "field")}`;
  getElement("template-undo", HTMLButtonElement).disabled = !draft.canUndo;
  boxEditor.drawBoxes();
  drawFieldEditor(draft, drawnIndex !== draft.selectedIndex);
  drawChecks(draft);
  drawnIndex = draft.selectedIndex;
}

function scrollToSelectedBox() {
  const outline = surface.querySelector('[aria-pressed="true"]');
  if (outline) scrollWithin(getElement("template-viewport"), outline);
}

function deleteSelectedField() {
  const checkCount = draft.deleteField();
  if (checkCount) showNotice(`Also deleted ${formatCount(checkCount, "sum")} with that field.`);
}

draft.addEventListener("select", drawEditor);
draft.addEventListener("change", () => {
  drawEditor();
  storeDraft().catch(showError);
});
bindFieldEditor(draft);
getElement("field-select").addEventListener("change", scrollToSelectedBox);
zoomSelect.onchange = () => {
  surface.style.width = zoomSelect.value;
  scrollToSelectedBox();
};
surface.addEventListener("keydown", ({ key }) => key === "Delete" && deleteSelectedField());
// A click from the keyboard has a `detail` of 0.
getElement("add-field").onclick = ({ detail }) => (detail ? boxEditor.armDrawing() : boxEditor.addCenteredField());
getElement("delete-field").onclick = deleteSelectedField;
getElement("delete-fields").onclick = () => draft.deleteAllFields();
getElement("add-check").onclick = withErrorNotice(() => openCheckDialog(draft));
getElement("template-undo").onclick = () => draft.undoEdit();
getElement("template-save").onclick = () => downloadTemplate(draft.template);
