// Templates in the browser's database and in files. The "active" one reads the forms; the "draft" is being edited.

import { deleteRecords, getRecords, putRecords } from "../batch/sheet_storage.js";
import { downloadBlob } from "../common/download.js";
import { encodeDataUrl } from "../common/file_input.js";

/** @typedef {"active" | "draft"} TemplateSlot */

/** @type {(slot: TemplateSlot) => Promise<Template | null>} */
export const loadTemplate = async (slot) => (await getRecords("templates", [slot]))[0]?.template ?? null;

/** A null `template` empties the slot. @type {(slot: TemplateSlot, template: Template | null) => Promise<unknown>} */
export const storeTemplate = (slot, template) =>
  template ? putRecords("templates", [{ id: slot, template }]) : deleteRecords("templates", [slot]);

/** @param {Template} template */
export function downloadTemplate({ image, ...layout }) {
  // The image is the last key, so that the fields are at the top of the file.
  downloadBlob(new Blob([`${JSON.stringify({ ...layout, image }, null, 2)}\n`]), "template.json");
}

/** @param {File} file */
export const isTemplateFile = (file) => /\.json$/i.test(file.name);

/** Check what the editor relies on. The service validates the rest. @type {(value: any) => value is Template} */
function hasTemplateShape(value) {
  /** @param {any} field */
  const isField = (field) =>
    typeof field?.name === "string" && ["x", "y", "width", "height"].every((key) => Number.isFinite(field.box?.[key]));
  /** @param {any} check */
  const isCheck = (check) => Array.isArray(check?.sum) && typeof check.equals === "string";
  const { image, fields, checks = [] } = value ?? {};
  return (
    typeof image === "string" &&
    Array.isArray(fields) &&
    fields.every(isField) &&
    Array.isArray(checks) &&
    checks.every(isCheck)
  );
}

/** @type {(file: File) => Promise<Template>} */
export async function parseTemplateFile(file) {
  const value = await file
    .text()
    .then(JSON.parse)
    .catch((error) => {
      throw new Error(`${file.name} is not valid JSON: ${error.message}`, { cause: error });
    });
  if (!hasTemplateShape(value)) {
    throw new Error(`${file.name} is not a template, which has an image, and fields that each have a name and a box.`);
  }
  return { ...value, checks: value.checks ?? [] };
}

/** Return the name of the image file that `template` refers to, or null if it embeds it. @param {Template} template */
export const getImageFileName = ({ image }) => (image.startsWith("data:") ? null : image.replace(/.*[/\\]/, ""));

/** @type {(template: Template, imageFile: File) => Promise<Template>} */
export const embedImage = async (template, imageFile) => ({ ...template, image: await encodeDataUrl(imageFile) });
