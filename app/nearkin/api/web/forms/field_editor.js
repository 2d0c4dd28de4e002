// The properties of the selected field: its name, type, comb, limits and choices.

import { createElement, getElement, setChildren } from "../common/dom.js";

/** @import { TemplateDraft } from "./template_draft.js" */

/**
 * The optional keys that the editor offers for each type. A change of type removes the others.
 * @type {Record<string, (keyof TemplateField)[]>}
 */
const KEYS_BY_TYPE = {
  integer: ["cells", "min", "max", "length"],
  decimal: ["cells", "min", "max", "decimal"],
  date: ["cells"],
  time: ["cells"],
  text: ["choices"],
  checkbox: [],
};
const NUMERIC_KEYS = /** @type {const} */ (["cells", "min", "max", "length"]);
const OPTIONAL_KEYS = /** @type {const} */ ([...NUMERIC_KEYS, "decimal", "choices"]);

/** @param {string} key */
const getControl = (key) => /** @type {HTMLInputElement} */ (getElement(`field-${key}`));

/** @param {TemplateDraft} draft */
export function bindFieldEditor(draft) {
  const nameInput = getControl("name");
  nameInput.oninput = () => {
    const name = nameInput.value.trim();
    const isTaken = draft.template.fields.some((field) => field.name === name && field !== draft.selectedField);
    // Checks refer to fields by name, so a name is applied only while it is unique.
    getElement("field-error").textContent = isTaken ? `Another field is named ${name}.` : "";
    if (name && !isTaken) draft.updateField({ name }, nameInput);
  };
  nameInput.onblur = () => {
    nameInput.value = draft.selectedField?.name ?? "";
  };
  getControl("type").onchange = () => {
    const type = getControl("type").value;
    const removedKeys = OPTIONAL_KEYS.filter((key) => !KEYS_BY_TYPE[type].includes(key));
    draft.updateField({ type, ...Object.fromEntries(removedKeys.map((key) => [key, undefined])) });
  };
  for (const key of NUMERIC_KEYS) {
    const input = getControl(key);
    input.oninput = () => draft.updateField({ [key]: input.value ? input.valueAsNumber : undefined }, input);
  }
  getControl("decimal").onchange = () => draft.updateField({ decimal: getControl("decimal").value || undefined });
  getControl("choices").oninput = () => {
    const lines = getControl("choices").value.split("\n");
    const choices = [...new Set(lines.map((line) => line.trim()).filter(Boolean))];
    draft.updateField({ choices: choices.length ? choices : undefined }, "choices");
  };
  getControl("select").onchange = () => draft.selectField(Number(getControl("select").value));
  draft.addEventListener("select", () => setChildren(getElement("field-error")));
}

/** @type {(draft: TemplateDraft, includeFocused: boolean) => void} */
export function drawFieldEditor({ template, selectedField, selectedIndex }, includeFocused) {
  const options = template.fields.map(({ name }, index) =>
    createElement("option", { value: String(index), selected: index === selectedIndex }, name),
  );
  setChildren(getElement("field-select"), ...options);
  getElement("field-properties").hidden = !selectedField;
  if (!selectedField) return;
  for (const key of /** @type {const} */ (["name", "type", ...OPTIONAL_KEYS])) {
    const control = getControl(key);
    const value = selectedField[key];
    // The control that is being typed in has text that is not normalized yet.
    if (includeFocused || control !== document.activeElement) control.value = [value ?? ""].flat().join("\n");
    const isOffered =
      value !== undefined || ["name", "type", ...(KEYS_BY_TYPE[selectedField.type] ?? [])].includes(key);
    control.closest("label")?.toggleAttribute("hidden", !isOffered);
  }
}
