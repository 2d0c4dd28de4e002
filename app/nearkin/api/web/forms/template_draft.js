// The template that is being edited, with its selected field and its undo history.

/**
 * Fires "change" after an edit, and "select" after a change of the selection.
 * Templates are immutable values, so a step of the history is one reference.
 */
export class TemplateDraft extends EventTarget {
  /** @type {Template} */
  template = { version: 1, image: "", fields: [], checks: [] };
  selectedIndex = -1;
  /** @type {Template[]} */
  #history = [];
  /** Consecutive edits with one key, such as the moves of one drag, are one step of Undo. @type {unknown} */
  #lastMergeKey = null;

  get selectedField() {
    return /** @type {TemplateField | undefined} */ (this.template.fields[this.selectedIndex]);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  /** @param {Template} template */
  resetTemplate(template) {
    this.#history = [];
    this.#lastMergeKey = null;
    this.selectedIndex = template.fields.length ? 0 : -1;
    this.#setTemplate(template);
  }

  /** @param {number} index */
  selectField(index) {
    this.selectedIndex = index;
    this.#lastMergeKey = null;
    this.dispatchEvent(new Event("select"));
  }

  /** Append a field with an unused name, and select it. @type {(box: Box, mergeKey?: unknown) => void} */
  addField(box, mergeKey) {
    const { fields } = this.template;
    let suffix = fields.length + 1;
    while (fields.some(({ name }) => name === `field_${suffix}`)) suffix++;
    this.selectedIndex = fields.length;
    this.#applyChanges({ fields: [...fields, { name: `field_${suffix}`, type: "integer", box }] }, mergeKey);
  }

  /**
   * Change the selected field. An undefined value removes its key, and checks follow a new name.
   * @type {(changes: Partial<TemplateField>, mergeKey?: unknown) => void}
   */
  updateField(changes, mergeKey) {
    const oldField = this.selectedField;
    if (!oldField) return;
    /** @type {TemplateField} */
    const newField = JSON.parse(JSON.stringify({ ...oldField, ...changes }));
    /** @param {string} name */
    const renameTerm = (name) => (name === oldField.name ? newField.name : name);
    const checks = this.template.checks.map(({ sum, equals }) => ({
      sum: sum.map(renameTerm),
      equals: renameTerm(equals),
    }));
    this.#applyChanges({ fields: this.template.fields.with(this.selectedIndex, newField), checks }, mergeKey);
  }

  /** Delete the selected field, and return how many checks were deleted with it. */
  deleteField() {
    const { fields, checks } = this.template;
    const name = this.selectedField?.name;
    if (name === undefined) return 0;
    const keptChecks = checks.filter(({ sum, equals }) => equals !== name && !sum.includes(name));
    const keptFields = fields.toSpliced(this.selectedIndex, 1);
    this.#applyChanges({ fields: keptFields, checks: keptChecks });
    return checks.length - keptChecks.length;
  }

  deleteAllFields() {
    this.#applyChanges({ fields: [], checks: [] });
  }

  /** @param {SumCheck[]} checks */
  setChecks(checks) {
    this.#applyChanges({ checks });
  }

  undoEdit() {
    const template = this.#history.pop();
    this.#lastMergeKey = null;
    if (template) this.#setTemplate(template);
  }

  /** @type {(changes: Partial<FormLayout>, mergeKey?: unknown) => void} */
  #applyChanges(changes, mergeKey = Symbol()) {
    if (mergeKey !== this.#lastMergeKey) this.#history.push(this.template);
    this.#lastMergeKey = mergeKey;
    this.#setTemplate({ ...this.template, ...changes });
  }

  /** @param {Template} template */
  #setTemplate(template) {
    this.template = template;
    this.selectedIndex = Math.min(this.selectedIndex, template.fields.length - 1);
    this.dispatchEvent(new Event("change"));
  }
}
