// The template's sum checks: the list of them, and the dialog that adds one.

import { createButton, createElement, getElement, setChildren } from "../common/dom.js";

/** @import { TemplateDraft } from "./template_draft.js" */

const SUMMABLE_TYPES = ["integer", "decimal"];

/** @param {TemplateDraft} draft */
export function drawChecks(draft) {
  const { checks } = draft.template;
  const items = checks.map(({ sum, equals }, index) => {
    const formula = `${sum.join(" + ")} = ${equals}`;
    const removeCheck = () => draft.setChecks(checks.toSpliced(index, 1));
    const removeButton = createButton("×", removeCheck, { ariaLabel: `Remove ${formula}` });
    return createElement("li", { className: "row" }, createElement("span", {}, formula), removeButton);
  });
  setChildren(getElement("check-list"), ...items);
}

/** @param {TemplateDraft} draft */
export function openCheckDialog(draft) {
  const names = draft.template.fields.filter(({ type }) => SUMMABLE_TYPES.includes(type)).map(({ name }) => name);
  if (names.length < 2) throw new Error("A sum needs at least two fields that hold numbers.");
  const dialog = getElement("check-dialog", HTMLDialogElement);
  const totalSelect = getElement("check-total", HTMLSelectElement);
  const checkboxes = names.map((value) => createElement("input", { type: "checkbox", value }));
  setChildren(getElement("check-terms"), ...checkboxes.map((input) => createElement("label", {}, input, input.value)));
  setChildren(totalSelect, ...names.map((value) => createElement("option", { value, selected: true }, value)));
  setChildren(getElement("check-error"));
  getElement("check-cancel").onclick = () => dialog.close();
  getElement("check-form").onsubmit = (event) => {
    const sum = checkboxes.filter(({ checked }) => checked).map(({ value }) => value);
    const equals = totalSelect.value;
    if (sum.length && !sum.includes(equals)) return draft.setChecks([...draft.template.checks, { sum, equals }]);
    event.preventDefault();
    getElement("check-error").textContent = "Tick the fields to add up, and choose another field as their total.";
  };
  dialog.showModal();
}
