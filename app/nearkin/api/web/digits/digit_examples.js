// Teaches digits, and lists the examples that were taught.

import { createProtectedImage, fetchApi, fetchJson, hasErrorCode, isKeyError, postFile } from "../common/api.js";
import { askQuestion, showError, showNotice, withErrorNotice } from "../common/dialogs.js";
import { createButton, createElement, getElement, setChildren } from "../common/dom.js";
import { decodeDataUrl } from "../common/file_input.js";
import { formatCount } from "../common/messages.js";
import { createRequestSequence } from "../common/request_sequence.js";
import { createTile } from "../common/result_views.js";

const EXAMPLES_PATH = "digits/examples";
const INITIAL_VISIBLE_COUNT = 60;
const VISIBLE_COUNT_STEP = 240;
/** The largest `limit` that the route accepts. */
const MAX_PAGE_SIZE = 1000;

/** Fires "change" when predictions may have changed. */
export const exampleEvents = new EventTarget();
const dispatchChange = () => exampleEvents.dispatchEvent(new Event("change"));
const startRequest = createRequestSequence();
/** The last listed label of each example, which Undo restores. @type {Map<number, number>} */
const labelsById = new Map();
let visibleCount = INITIAL_VISIBLE_COUNT;

/** @type {(file: Blob, label: string | number) => Promise<{ examples: number[], added: number }>} */
const forceExample = (file, label) => postFile(`${EXAMPLES_PATH}?force=true`, file, { label: String(label) });
/** @param {number} id */
const deleteExample = (id) => fetchApi(`${EXAMPLES_PATH}/${id}`, { method: "DELETE" });

/** Each radio button's value is its index. @type {(legend: string, name: string, labels: (Node | string)[]) => Node} */
function createRadioGroup(legend, name, labels) {
  const options = labels.map((label, index) =>
    createElement(
      "label",
      {},
      createElement("input", { type: "radio", name, value: `${index}`, required: true }),
      label,
    ),
  );
  return createElement("fieldset", { className: "choices" }, createElement("legend", {}, legend), ...options);
}

/**
 * Return the "That's wrong" control. Nothing is preselected, so a stray click cannot teach.
 * @param {DigitResult[]} digits
 */
export function createCorrectionControl(digits) {
  const openButton = createButton("That's wrong", openForm);
  const container = createElement("div", {}, openButton);

  function closeForm() {
    setChildren(container, openButton);
    openButton.focus();
  }

  function openForm() {
    const tileImages = digits.map(({ tile }, index) => createElement("img", { src: tile, alt: `Digit ${index + 1}` }));
    const teachButton = createElement("button", { className: "primary" }, "Teach");
    const form = createElement(
      "form",
      { className: "stack" },
      digits.length > 1 && createRadioGroup("Which digit is wrong?", "digitIndex", tileImages),
      createRadioGroup("What is it?", "label", [..."0123456789"]),
      createElement("div", { className: "row" }, teachButton, createButton("Cancel", closeForm)),
    );
    form.onsubmit = withErrorNotice(() => {
      const values = new FormData(form);
      return teachDigit(decodeDataUrl(digits[Number(values.get("digitIndex"))].tile), String(values.get("label")));
    });
    setChildren(container, form);
    form.querySelector("input")?.focus();
  }

  return container;
}

/** @type {(file: Blob, label: string) => Promise<void>} */
async function teachDigit(file, label) {
  const result = await postFile(EXAMPLES_PATH, file, { label }).catch(async (error) => {
    if (!hasErrorCode(error, "lesson_conflicts")) throw error;
    const question = { title: `Teach this as ${label}?`, text: "It looks plainly like another digit." };
    return (await askQuestion({ ...question, answers: { teach: `Yes, it is ${label}` } })) && forceExample(file, label);
  });
  if (!result) return;
  const [id] = result.examples;
  const previousLabel = labelsById.get(id);
  async function undoTeaching() {
    await (result.added || previousLabel === undefined ? deleteExample(id) : forceExample(file, previousLabel));
    dispatchChange();
    await refreshExamples();
  }
  const onUndo = result.added || previousLabel !== undefined ? undoTeaching : undefined;
  showNotice(`Learned as ${label}. The tuned model uses it from now on.`, { onUndo });
  getElement("digit-answer").focus();
  dispatchChange();
  await refreshExamples();
}

/** List the newest `visibleCount` examples, newest first. */
export async function refreshExamples() {
  const isLatest = startRequest();
  try {
    const { total } = await fetchJson(`${EXAMPLES_PATH}?limit=1`, { canPrompt: false });
    const examples = [];
    for (let offset = Math.max(total - visibleCount, 0); offset < total; offset += MAX_PAGE_SIZE) {
      const page = await fetchJson(`${EXAMPLES_PATH}?offset=${offset}&limit=${MAX_PAGE_SIZE}`, { canPrompt: false });
      examples.push(...page.examples);
    }
    if (!isLatest()) return;
    for (const { id, label } of examples) labelsById.set(id, label);
    getElement("examples").hidden = total === 0;
    getElement("examples-title").textContent = `${formatCount(total, "digit")} that you taught`;
    getElement("more-examples").hidden = total <= visibleCount;
    setChildren(getElement("example-list"), ...examples.reverse().map(createExampleTile));
  } catch (error) {
    if (!isKeyError(error)) showError(error);
  }
}

/**
 * A deleted example keeps its tile, so no other moves under the pointer.
 * @param {{ id: number, label: number }} example
 */
function createExampleTile({ id, label }) {
  /** @type {Blob | null} */
  let deletedImage = null;
  async function toggleExample() {
    if (deletedImage) {
      [id] = (await forceExample(deletedImage, label)).examples;
      deletedImage = null;
    } else {
      const image = await (await fetchApi(`${EXAMPLES_PATH}/${id}/image`)).blob();
      await deleteExample(id);
      deletedImage = image;
    }
    toggleButton.textContent = deletedImage ? "Undo" : "Forget";
    tile.classList.toggle("excluded", deletedImage !== null);
    getElement("examples-title").textContent = "Digits that you taught";
    dispatchChange();
  }
  const toggleButton = createButton("Forget", withErrorNotice(toggleExample));
  const tile = createTile(createProtectedImage(`${EXAMPLES_PATH}/${id}/image`), String(label), toggleButton);
  return tile;
}

getElement("more-examples").onclick = () => {
  visibleCount += VISIBLE_COUNT_STEP;
  refreshExamples();
};
