// The Group view: embeds the faces of many photos, one request for each, and clusters them by person.

import { ApiError, fetchJson } from "../common/api.js";
import { withErrorNotice } from "../common/dialogs.js";
import { createButton, createElement, getElement, setChildren } from "../common/dom.js";
import { bindFilePicker } from "../common/file_input.js";
import { formatCount, formatList, getErrorMessage } from "../common/messages.js";
import { detectFaces } from "./face_detection.js";
import { createGroupCard } from "./group_card.js";

/** @import { GroupedFace } from "./group_card.js" */

/** Every usable face of the photos so far. @type {GroupedFace[]} */
let faces = [];
/** The photos to embed, the current one first. @type {File[]} */
let queue = [];
let isRunning = false;

/** @param {File[]} files */
export async function addGroupingPhotos(files) {
  queue.push(...files);
  if (isRunning) return;
  isRunning = true;
  getElement("grouping-progress").hidden = false;
  /** @type {{ file: File, error: unknown }[]} */
  const failures = [];
  for (let doneCount = 0; queue.length; doneCount++) {
    const [file] = queue;
    Object.assign(getElement("grouping-bar"), { max: doneCount + queue.length, value: doneCount });
    getElement("grouping-file").textContent = `Looking at ${file.name}…`;
    await embedPhoto(file).catch((error) => failures.push({ file, error }));
    if (queue[0] === file) queue.shift();
  }
  isRunning = false;
  getElement("grouping-progress").hidden = true;
  for (const [message, group] of Map.groupBy(failures, ({ error }) => getErrorMessage(error))) {
    const failedFiles = group.map(({ file }) => file);
    const { error } = group[0];
    reportProblem(failedFiles, message, error instanceof ApiError && error.isTransient ? "Try again" : null);
  }
  await drawGroups().catch((error) => reportProblem([], getErrorMessage(error), "Try again"));
}

/** @param {File} file */
async function embedPhoto(file) {
  const isQueued = () => queue.includes(file);
  const detections = await detectFaces(file, isQueued);
  if (!isQueued()) return;
  if (!detections.length) throw new Error("No face was found.");
  const usableFaces = detections.filter(({ reason }) => !reason);
  faces.push(...usableFaces.map((face) => ({ ...face, file })));
  if (usableFaces.length < detections.length) throw new Error("A face is too blurred or small to group.");
}

/**
 * List a problem, with a button that queues `files` again if there is a `retryLabel`.
 * @type {(files: File[], message: string, retryLabel: string | null) => void}
 */
function reportProblem(files, message, retryLabel) {
  const text = createElement(
    "span",
    {},
    files.length ? `${formatList(files.map(({ name }) => name))}: ${message}` : message,
  );
  const retryButton = createButton(retryLabel, () => {
    item.remove();
    addGroupingPhotos(files);
  });
  const item = createElement("li", { className: "row warning" }, text, retryLabel && retryButton);
  item.append(createButton("Dismiss", () => item.remove()));
  getElement("grouping-problems").append(item);
}

async function drawGroups() {
  const clusteredFaces = faces.filter(({ isEnrolled }) => !isEnrolled);
  const json = { embeddings: clusteredFaces.map(({ embedding }) => embedding) };
  /** @type {(number | null)[]} */
  const clusters = clusteredFaces.length ? (await fetchJson("faces/cluster", { json })).clusters : [];
  const groups = [...Map.groupBy(clusteredFaces, (face, index) => clusters[index] ?? face).values()];
  const title = `${formatCount(clusteredFaces.length, "face")} in ${formatCount(groups.length, "group")}`;
  getElement("grouping-title").textContent = title;
  getElement("grouping-start").hidden = groups.length > 0;
  getElement("grouping-work").hidden = groups.length === 0;
  setChildren(
    getElement("groups"),
    ...groups.sort((first, second) => second.length - first.length).map(createGroupCard),
  );
}

const pickerButtons = [getElement("grouping-choose"), getElement("grouping-add")];
bindFilePicker(getElement("grouping-files", HTMLInputElement), pickerButtons, addGroupingPhotos);
getElement("grouping-stop").onclick = () => {
  if (queue.length) reportProblem(queue, "Not looked at, because you stopped.", "Resume");
  queue = [];
};
getElement("grouping-clear").onclick = withErrorNotice(() => {
  faces = [];
  queue = [];
  setChildren(getElement("grouping-problems"));
  return drawGroups();
});
