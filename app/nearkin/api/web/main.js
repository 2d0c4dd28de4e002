// The entry point: routes between the views, and hands dropped or pasted files to the open one.

import { applyLinkKey, keyEvents, promptForKey } from "./common/api_key.js";
import { showError } from "./common/dialogs.js";
import { getElement } from "./common/dom.js";
import { readDroppedFiles } from "./common/dropped_files.js";
import { createInMemoryFile } from "./common/file_input.js";
import { refreshExamples } from "./digits/digit_examples.js";
import { openDigitFiles } from "./digits/digits_tab.js";
import { addAttendancePhotos } from "./faces/attendance.js";
import { refreshGalleries } from "./faces/galleries.js";
import { addGroupingPhotos } from "./faces/grouping.js";
import { bindFacePicker, camera, openFrames } from "./faces/identification.js";
import { addFormFiles, formWorkspace } from "./forms/forms_tab.js";
import "./people/people_tab.js";
import { addPhotos } from "./people/person_card.js";
import { sheetWorkspace } from "./sheets/sheets_tab.js";

const KEY_FRAGMENT = "#key=";
const DEFAULT_VIEW = "digits";
const TAB_NAMES = ["digits", "sheets", "forms", "faces", "people"];

/**
 * By the id of the view's element, which is also its route: `#/id`.
 * @type {Record<string, { tab: string, onFiles: (files: File[]) => unknown, onOpen?: () => unknown }>}
 */
const VIEWS = {
  digits: { tab: "digits", onFiles: openDigitFiles, onOpen: refreshExamples },
  sheets: {
    tab: "sheets",
    onFiles: (files) => sheetWorkspace.addFiles(files),
    onOpen: () => sheetWorkspace.revealSelection(),
  },
  forms: { tab: "forms", onFiles: addFormFiles, onOpen: () => formWorkspace.revealSelection() },
  faces: { tab: "faces", onFiles: openFaceFiles },
  grouping: { tab: "faces", onFiles: addGroupingPhotos },
  attendance: { tab: "faces", onFiles: addAttendancePhotos },
  people: { tab: "people", onFiles: addPhotos },
};
let currentView = "";

/** One photo is identified; several are grouped by person. @param {File[]} files */
function openFaceFiles(files) {
  if (files.length === 1) return openFrames(files);
  navigateTo("grouping");
  return addGroupingPhotos(files);
}

/** @param {string} view */
const getViewUrl = (view) => (view === DEFAULT_VIEW ? location.pathname : `#/${view}`);

/** @param {string} view */
function showView(view) {
  if (view === currentView) return;
  currentView = view;
  for (const name of Object.keys(VIEWS)) getElement(name).hidden = name !== view;
  for (const name of TAB_NAMES) {
    const isSelected = name === VIEWS[view].tab;
    Object.assign(getElement(`tab-${name}`), { ariaSelected: String(isSelected), tabIndex: isSelected ? 0 : -1 });
  }
  getElement("face-jobs").hidden = VIEWS[view].tab !== "faces";
  for (const link of getElement("face-jobs").querySelectorAll("a")) {
    link.ariaCurrent = link.hash === `#/${view}` ? "page" : null;
  }
  camera.stopStream();
  refreshView();
}

/** @param {string} view */
function navigateTo(view) {
  if (view !== currentView) history.pushState(null, "", getViewUrl(view));
  showView(view);
}

/** Other tabs and programs change the galleries and the examples too. */
function refreshView() {
  refreshGalleries();
  VIEWS[currentView]?.onOpen?.();
}

function followLocation() {
  const { hash } = location;
  if (!hash.startsWith(KEY_FRAGMENT)) {
    return showView(Object.keys(VIEWS).find((view) => hash === `#/${view}`) ?? DEFAULT_VIEW);
  }
  const view = currentView || DEFAULT_VIEW;
  history.replaceState(null, "", getViewUrl(view));
  Promise.try(() => applyLinkKey(decodeURIComponent(hash.slice(KEY_FRAGMENT.length)))).catch(showError);
  showView(view);
}

/** @param {File[]} files */
async function receiveFiles(files) {
  if (!document.querySelector("dialog[open]")) await VIEWS[currentView].onFiles(files);
}

/**
 * The second click of a double-click would act on whatever the first one displayed, and take the focus.
 * @param {MouseEvent} event
 */
function ignoreRepeatedClick(event) {
  const control =
    event.target instanceof Element && event.target.closest("button:not([data-repeatable]), .choices, tr");
  if (event.detail < 2 || !control) return;
  event.preventDefault();
  event.stopPropagation();
}

TAB_NAMES.forEach((name, index) => {
  const tab = getElement(`tab-${name}`);
  tab.onclick = () => navigateTo(name);
  tab.onkeydown = ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    const nextName = TAB_NAMES[(index + step + TAB_NAMES.length) % TAB_NAMES.length];
    navigateTo(nextName);
    getElement(`tab-${nextName}`).focus();
  };
});
document.addEventListener("mousedown", ignoreRepeatedClick, { capture: true });
document.addEventListener("click", ignoreRepeatedClick, { capture: true });
document.onpaste = (event) => {
  const files = [...(event.clipboardData?.files ?? [])].map((file) => createInMemoryFile(file, file.name));
  // Spreadsheets put an image of the copied cells on the clipboard beside their text.
  const isTextPaste = event.target instanceof HTMLInputElement && event.clipboardData?.types.includes("text/plain");
  if (isTextPaste || !files.length) return;
  event.preventDefault();
  receiveFiles(files).catch(showError);
};
document.ondrop = (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  readDroppedFiles(event.dataTransfer).then(receiveFiles).catch(showError);
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.addEventListener("visibilitychange", () => document.hidden || refreshView());
keyEvents.addEventListener("change", refreshView);
bindFacePicker(openFaceFiles);
getElement("enter-key").onclick = () => promptForKey({ acceptsPredictKey: true });
window.onpopstate = followLocation;
followLocation();
