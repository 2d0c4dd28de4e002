// The Forms tab: first a template is made or loaded, then a batch of filled copies is read with it.

import { Workspace } from "../batch/workspace.js";
import { hasErrorCode, postFile } from "../common/api.js";
import { askQuestion, hideNotice, showError, showNotice, withErrorNotice } from "../common/dialogs.js";
import { getElement } from "../common/dom.js";
import { bindFilePicker, decodeDataUrl, fetchSample } from "../common/file_input.js";
import { formatCount } from "../common/messages.js";
import { formAdapter } from "./form_adapter.js";
import { closeEditor, draft, openEditor } from "./template_editor.js";
import * as templates from "./template_storage.js";

const SAMPLE_TEMPLATE_FILES = ["form/template.json", "form/blank.png"];
const SAMPLE_FORM_FILES = [1, 2, 3].map((number) => `form/copies/copy-${number}.jpg`);

export const formWorkspace = new Workspace(getElement("form-batch"), formAdapter);
const { batch } = formWorkspace;
const editor = getElement("template-editor");
const channel = new BroadcastChannel("nearkin template");
/** @type {Template | null} */
let activeTemplate = null;
/** A loaded template whose image is in another file, which the user has yet to choose. @type {Template | null} */
let incompleteTemplate = null;

function showCurrentStep() {
  const imageName = incompleteTemplate && templates.getImageFileName(incompleteTemplate);
  getElement("template-start").hidden = !imageName && (!editor.hidden || activeTemplate !== null);
  getElement("form-work").hidden = Boolean(imageName) || !editor.hidden || activeTemplate === null;
  getElement("template-hint").textContent = imageName ? `That template also needs its image, ${imageName}.` : "";
  getElement("template-summary").textContent = `Template: ${formatCount(activeTemplate?.fields.length ?? 0, "field")}`;
}

/** Open a template file with its image, or propose a template for a reference image. @param {File[]} files */
async function openTemplateFiles(files) {
  const templateFile = files.find(templates.isTemplateFile);
  let template = templateFile ? await templates.parseTemplateFile(templateFile) : incompleteTemplate;
  const imageName = template && templates.getImageFileName(template);
  const otherFiles = files.filter((file) => file !== templateFile);
  const imageFile =
    otherFiles.find(({ name }) => name === imageName) ?? (otherFiles.length === 1 ? otherFiles[0] : null);
  if (template && imageName) {
    incompleteTemplate = template;
    if (!imageFile) return showCurrentStep();
    template = await templates.embedImage(template, imageFile);
  } else if (!template) {
    showNotice(`Looking for fields in ${files[0].name}…`);
    template = /** @type {Template} */ (await postFile("forms/template", files[0]));
  }
  await openEditor(template);
  incompleteTemplate = null;
  showCurrentStep();
  const unusedCount = otherFiles.length - (templateFile && !imageName ? 0 : 1);
  const unusedText = unusedCount ? ` ${formatCount(unusedCount, "other file was", "other files were")} not used.` : "";
  showNotice(`Check the ${formatCount(template.fields.length, "field")}, then press “Use this template”.${unusedText}`);
}

/** The service is the only validator: let it read the reference with the template. @param {Template} template */
async function validateTemplate(template) {
  if (!template.fields.length) throw new Error("Draw a box around at least one field.");
  try {
    await postFile("predict/form", decodeDataUrl(template.image), { template: new Blob([JSON.stringify(template)]) });
  } catch (error) {
    const fieldName = hasErrorCode(error, "bad_template") && error.problem.field;
    const fieldIndex = template.fields.findIndex(({ name }) => name === fieldName);
    if (fieldIndex >= 0) draft.selectField(fieldIndex);
    throw error;
  }
}

async function applyDraft() {
  const { template } = draft;
  if (JSON.stringify(template) !== JSON.stringify(activeTemplate)) {
    await validateTemplate(template);
    const pageCount = batch.store.pages.length;
    const title = `Read ${formatCount(pageCount, "page")} again with this template?`;
    const text = "Your corrections stay for each field that keeps its name.";
    if (pageCount && !(await askQuestion({ title, text, answers: { read: "Read them again" } }))) return;
    await templates.storeTemplate("active", template);
    activeTemplate = template;
    channel.postMessage(null);
    batch.queuePages(batch.store.pages);
  }
  await closeEditor();
  hideNotice();
  showCurrentStep();
  window.scrollTo(0, 0);
}

/** Resolve to whether the editor is closed, or has nothing that the user wants to keep. */
async function confirmDiscard() {
  if (editor.hidden || JSON.stringify(draft.template) === JSON.stringify(activeTemplate)) return true;
  const question = { title: "Discard this template?", text: "What you changed in the editor is lost." };
  return Boolean(await askQuestion({ ...question, answers: { erase: "Discard it" } }));
}

async function cancelEditing() {
  if (!(await confirmDiscard())) return;
  await closeEditor();
  showCurrentStep();
}

/** @param {File[]} files */
async function replaceTemplate(files) {
  if (await confirmDiscard()) await openTemplateFiles(files);
}

/** @param {File[]} files */
export function addFormFiles(files) {
  const isBatchOpen = !getElement("form-work").hidden;
  return isBatchOpen && !files.some(templates.isTemplateFile) ? formWorkspace.addFiles(files) : replaceTemplate(files);
}

async function loadSample() {
  await openTemplateFiles(await Promise.all(SAMPLE_TEMPLATE_FILES.map(fetchSample)));
  await applyDraft();
  await formWorkspace.addFiles(await Promise.all(SAMPLE_FORM_FILES.map(fetchSample)));
  showNotice("These are three filled copies of a sample form. “Edit it” shows the template's fields.");
}

async function loadActiveTemplate() {
  activeTemplate = await templates.loadTemplate("active");
  showCurrentStep();
}

/** @param {Template | null} template */
async function editTemplate(template) {
  if (template) await openEditor(template);
  showCurrentStep();
}

const pickerButtons = ["template-choose", "template-load", "template-replace"].map((id) => getElement(id));
bindFilePicker(getElement("template-file", HTMLInputElement), pickerButtons, replaceTemplate);
getElement("template-use").onclick = withErrorNotice(applyDraft);
getElement("template-cancel").onclick = withErrorNotice(cancelEditing);
getElement("template-edit").onclick = withErrorNotice(() => editTemplate(activeTemplate));
getElement("form-sample").onclick = withErrorNotice(loadSample);
channel.onmessage = loadActiveTemplate;
loadActiveTemplate()
  .then(() => templates.loadTemplate("draft"))
  .then(editTemplate)
  .catch(showError);
