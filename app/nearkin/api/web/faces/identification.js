// The Identify view: names the faces of a photo or of the camera, and enrolls one of them.

import { hasErrorCode } from "../common/api.js";
import { createCrop } from "../common/crops.js";
import { showNotice, withErrorNotice } from "../common/dialogs.js";
import { createElement, getElement, setChildren } from "../common/dom.js";
import { bindFilePicker, createSampleButton } from "../common/file_input.js";
import { ImageViewer } from "../common/image_viewer.js";
import { getErrorMessage } from "../common/messages.js";
import { createRequestSequence } from "../common/request_sequence.js";
import { createSelector, createStatus, createSummary, updateCard } from "../common/result_views.js";
import { Camera } from "./camera.js";
import { enrollPhoto } from "./enrollment.js";
import { describeMissingNetworks } from "./face_detection.js";
import { describeDetections, findFacePosition, identifyFaces, identifyPhoto } from "./face_prediction.js";
import { createFaceEvidence, createFaceSummary, getFaceLabel } from "./face_views.js";
import { DEMO_GALLERY, findGallery, galleryState, selectGallery } from "./galleries.js";

/** @import { FacePrediction } from "./face_prediction.js" */

const BURST_FRAME_COUNT = 5;
const INTRODUCTION = "Choose a photo or use the camera. Enroll someone from one photo, and they are named in the next.";

const viewer = new ImageViewer(getElement("face-viewer"));
const shutterButton = getElement("use-camera");
const nameInput = getElement("enroll-name", HTMLInputElement);
const galleryInput = getElement("enroll-gallery", HTMLInputElement);
const startRequest = createRequestSequence();
export const camera = new Camera(getElement("camera", HTMLVideoElement));

/**
 * @typedef {object} Capture The photo or the burst in view.
 * @property {File[]} frames
 * @property {boolean} isDemoSample
 * @property {File} shownFile
 * @property {Promise<Preview | null>} preview Of `shownFile`.
 * @property {DisplayedFace[]} faces
 * @property {number} selectedIndex -1 until a face of a group is clicked.
 */
/** @type {Capture | null} */
let capture = null;

/** @type {(frames: File[], isDemoSample?: boolean) => Promise<void>} */
export function openFrames(frames, isDemoSample = false) {
  camera.stopStream();
  const [shownFile] = frames;
  capture = { frames, isDemoSample, shownFile, preview: viewer.showFile(shownFile), faces: [], selectedIndex: -1 };
  return identifyCapture(capture);
}

/** @param {(files: File[]) => unknown} onFiles */
export const bindFacePicker = (onFiles) =>
  bindFilePicker(getElement("face-file", HTMLInputElement), [getElement("face-choose")], onFiles);

/** @type {(text: string, className?: string) => () => boolean} */
function showStatus(text, className) {
  setChildren(getElement("face-answer"), createStatus(text, className));
  setChildren(getElement("face-details"));
  getElement("enroll-subject").textContent = "the person in view";
  viewer.setAnnotations([]);
  return startRequest();
}

/** @param {Capture} target */
async function identifyCapture(target) {
  const isLatest = showStatus("Looking…", "pending");
  try {
    const prediction = target.isDemoSample
      ? await identifyPhoto(target.shownFile, DEMO_GALLERY)
      : await identifyFaces(target.frames, galleryState.selectedName, isLatest);
    await target.preview;
    if (isLatest()) await showPrediction(target, prediction);
  } catch (error) {
    if (isLatest()) showStatus(getErrorMessage(error), "error");
  }
}

/** @param {FacePrediction} prediction */
function createOverview({ gallery, faces }) {
  const namedCount = faces.filter(({ identity }) => identity).length;
  if (faces.length) return createStatus(`${faces.length} faces, of which ${namedCount} named. Click one.`);
  return findGallery(gallery)?.features === "classic"
    ? createSummary(null, "Not a cropped face", `${gallery} reads only faces that are cropped from hair to chin.`)
    : createSummary(null, "No face found", "Try a sharper photo, taken from the front.");
}

/**
 * In a group, boxes carry only numbers, and the list beside them has the names.
 * @type {(target: Capture, prediction: FacePrediction) => Promise<void>}
 */
async function showPrediction(target, prediction) {
  const { gallery, faces, requestView } = prediction;
  const isGroup = faces.length > 1;
  const face = faces[isGroup ? target.selectedIndex : 0];
  target.faces = faces;
  const file = (face ?? faces[0])?.file ?? target.shownFile;
  if (file !== target.shownFile) Object.assign(target, { shownFile: file, preview: viewer.showFile(file) });
  const preview = await target.preview;
  if (target !== capture) return;
  /** @param {number} index */
  const selectFace = (index) => showPrediction(Object.assign(target, { selectedIndex: index }), prediction);
  viewer.setAnnotations(
    faces.map((other, index) => ({
      box: other.box,
      label: isGroup ? String(index + 1) : getFaceLabel(other),
      isRejected: other.identity === null,
      isSelected: other === face,
      onSelect: isGroup ? () => selectFace(index) : undefined,
    })),
  );
  const labels = faces.map((other, index) =>
    createElement("span", {}, preview && createCrop(preview, other.box, ""), `${index + 1}. ${getFaceLabel(other)}`),
  );
  const selector = createSelector("Look at one face", labels, target.selectedIndex, selectFace);
  const groupSubject = face ? `face ${target.selectedIndex + 1}` : "one of them: click a face";
  getElement("enroll-subject").textContent = isGroup ? groupSubject : "the person in view";
  setChildren(getElement("face-answer"), face ? createFaceSummary(face, gallery) : createOverview(prediction));
  updateCard(
    getElement("face-details"),
    selector,
    ...(face?.evidence ? createFaceEvidence(face.evidence) : []),
    requestView,
  );
}

async function captureBurst() {
  showStatus("Hold still…", "pending");
  const frames = await camera.captureFrames(BURST_FRAME_COUNT);
  if (frames.length) await openFrames(frames);
}

async function enrollFaceInView() {
  if (camera.isOn) await captureBurst();
  const target = capture;
  if (!target) throw new Error("Choose a photo, or start the camera, first.");
  const gallery = galleryInput.value;
  const create = findGallery(gallery) ? undefined : getElement("enroll-features", HTMLSelectElement).value;
  const selectedFace = target.faces.length > 1 ? target.faces[target.selectedIndex] : undefined;
  showNotice("Enrolling…");
  try {
    // The people of a burst are not numbered as the faces of one frame are.
    const face =
      selectedFace && (selectedFace.frameCount ? await findFacePosition(selectedFace) : target.selectedIndex + 1);
    const result = await enrollPhoto(gallery, nameInput.value, target.shownFile, {
      face,
      box: selectedFace?.box,
      create,
    });
    if (!result) return showNotice("Nothing was stored.");
    showNotice(result.added ? `Enrolled ${result.name}.` : `${result.name} already has this photo.`);
    nameInput.value = "";
    target.isDemoSample = false;
    await selectGallery(gallery);
  } catch (error) {
    if (!hasErrorCode(error, "several_faces")) throw error;
    if (target.faces.length < 2)
      await showPrediction(target, describeDetections(target.shownFile, error.problem.boxes ?? []));
    throw new Error("This photo shows several faces. Click the right one, then Enroll.", { cause: error });
  }
}

function updateFeatureChoice() {
  getElement("features-choice").hidden = Boolean(findGallery(galleryInput.value));
}

camera.addEventListener("change", () => {
  capture = null;
  viewer.clearImage();
  showStatus(camera.isOn ? "The camera is on. Take the photo, or type a name and enroll." : INTRODUCTION);
  shutterButton.textContent = camera.isOn ? "Take the photo" : "Use the camera";
  getElement("stop-camera").hidden = !camera.isOn;
});
shutterButton.onclick = withErrorNotice(() => (camera.isOn ? captureBurst() : camera.startStream()));
getElement("stop-camera").onclick = () => {
  camera.stopStream();
  shutterButton.focus();
};
getElement("face-samples").append(
  createSampleButton("face.png", "Someone in the demo gallery", (file) => openFrames([file], true)),
  createSampleButton("stranger.png", "A stranger", (file) => openFrames([file], true)),
);
getElement("enroll").onsubmit = withErrorNotice(enrollFaceInView);
galleryInput.oninput = updateFeatureChoice;
getElement("gallery-choice").onchange = () => capture && Object.assign(capture, { isDemoSample: false });
galleryState.addEventListener("change", async () => {
  updateFeatureChoice();
  if (capture && !getElement("faces").hidden) identifyCapture(capture);
  getElement("missing-networks").textContent = await describeMissingNetworks();
});
showStatus(INTRODUCTION);
