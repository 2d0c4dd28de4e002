// The Digits tab: reads one digit or one number.

import { addQuery, postFile } from "../common/api.js";
import { showNotice } from "../common/dialogs.js";
import { getElement, setChildren } from "../common/dom.js";
import { bindFilePicker, createSampleButton } from "../common/file_input.js";
import { ImageViewer } from "../common/image_viewer.js";
import { getErrorMessage } from "../common/messages.js";
import { createRequestSequence } from "../common/request_sequence.js";
import { createRequestView, createSelector, createStatus, updateCard } from "../common/result_views.js";
import { createCorrectionControl, exampleEvents } from "./digit_examples.js";
import { createDigitEvidence, createDigitSummary } from "./digit_views.js";
import { DrawingPad } from "./drawing_pad.js";

const INTRODUCTION = "Draw a digit or pick a sample. The answer appears here, with the digits that voted for it.";

const panel = getElement("digits");
const answerCard = getElement("digit-answer");
const detailsCard = getElement("digit-details");
const digitMode = getElement("mode-digit", HTMLInputElement);
const numberMode = getElement("mode-number", HTMLInputElement);
const modelSelect = getElement("model", HTMLSelectElement);
const neighborCountInput = getElement("k", HTMLInputElement);
const viewer = new ImageViewer(getElement("digit-viewer"));
const pad = new DrawingPad(getElement("pad", HTMLCanvasElement), { onStrokeStart: startStroke, onDrawing: readFile });
const startRequest = createRequestSequence();
/** @type {File | null} */
let currentFile = null;

/** @param {File[]} files */
export function openDigitFiles([file, ...otherFiles]) {
  if (otherFiles.length) showNotice(`This tab reads one image at a time, so only ${file.name} was read.`);
  pad.clearCanvas();
  viewer.showFile(file);
  readFile(file);
}

function startStroke() {
  // If removing the result shortened a scrolled page, the pad would move under the pointer.
  panel.style.minHeight = `${panel.getBoundingClientRect().height}px`;
  currentFile = null;
  showStatus("Drawing…", "pending");
}

/**
 * Replace the result, and every control that acts on it.
 * @type {(text: string, className?: string) => () => boolean}
 */
function showStatus(text, className) {
  setChildren(answerCard, createStatus(text, className));
  setChildren(detailsCard);
  viewer.setAnnotations([]);
  return startRequest();
}

/** @param {File | null} file */
async function readFile(file) {
  currentFile = file;
  getElement("model-choice").hidden = numberMode.checked;
  if (!file) return showStatus(INTRODUCTION);
  if (!neighborCountInput.checkValidity()) return showStatus("Choose from 1 to 100 neighbors.", "error");
  const isLatest = showStatus("Reading…", "pending");
  const k = neighborCountInput.valueAsNumber;
  const path = numberMode.checked
    ? addQuery("predict/number", { k })
    : addQuery("predict/digit", { k, model: modelSelect.value });
  try {
    const result = await postFile(`${path}&tile=true`, file);
    if (isLatest()) showResult(result, createRequestView(path, file, result));
  } catch (error) {
    if (isLatest()) showStatus(getErrorMessage(error), "error");
  }
}

/** @type {(result: DigitResult | NumberResult, requestView: HTMLElement) => void} */
function showResult(result, requestView) {
  const digits = ("digits" in result ? result.digits : [result]).filter(({ neighbors }) => neighbors.length);
  const labels = digits.map(({ digit }) => String(digit ?? "?"));
  const correctionControl = digits.length > 0 && createCorrectionControl(digits);
  /** @param {number} index */
  function selectDigit(index) {
    const selector = createSelector("Look at one digit", labels, index, selectDigit);
    const evidence = digits[index] ? createDigitEvidence(digits[index]) : [];
    updateCard(detailsCard, selector, ...evidence, correctionControl, requestView);
  }
  setChildren(answerCard, createDigitSummary(result));
  viewer.setAnnotations(
    digits.map(({ box, digit }, index) => ({ box, label: labels[index], isRejected: digit === null })),
  );
  selectDigit(0);
}

/** @type {(modeInput: HTMLInputElement) => (file: File) => void} */
const createSampleHandler = (modeInput) => (file) => {
  modeInput.checked = true;
  openDigitFiles([file]);
};

bindFilePicker(getElement("digit-file", HTMLInputElement), [getElement("digit-choose")], openDigitFiles);
getElement("digit-samples").append(
  createSampleButton("digit.png", "A seven", createSampleHandler(digitMode)),
  createSampleButton("number.png", "A number", createSampleHandler(numberMode)),
);
for (const input of [digitMode, numberMode, modelSelect, neighborCountInput]) {
  input.oninput = () => readFile(currentFile);
}
getElement("clear").onclick = () => {
  panel.style.minHeight = "";
  pad.clearCanvas();
  viewer.clearImage();
  readFile(null);
};
exampleEvents.addEventListener("change", () => readFile(currentFile));
readFile(null);
