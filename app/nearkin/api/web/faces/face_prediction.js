// Identifies the faces of one photo, or the people of a burst of frames.

import { addQuery, buildForm, fetchJson, postFile } from "../common/api.js";
import { createRequestView } from "../common/result_views.js";
import { detectFaces } from "./face_detection.js";
import { DEMO_GALLERY, findGallery } from "./galleries.js";

/** A face that fills more than this fraction of an image's width is a cropped face. */
const MIN_CROP_WIDTH_FRACTION = 0.6;

/**
 * @typedef {object} FacePrediction
 * @property {string | null} gallery Null if the faces were only detected.
 * @property {DisplayedFace[]} faces
 * @property {HTMLElement} [requestView]
 */

/** @type {(file: File, boxes: Box[]) => FacePrediction} */
export const describeDetections = (file, boxes) => ({
  gallery: null,
  faces: boxes.map((box) => ({ box, file, identity: null, reason: "not_enrolled", confidence: 0 })),
});

/** @type {(file: File, gallery: string | null) => Promise<FacePrediction>} */
export async function identifyPhoto(file, gallery) {
  const path = addQuery("predict/faces", { gallery });
  /** @type {{ gallery: string, faces: FaceResult[] }} */
  const response = await postFile(path, file);
  return {
    gallery: response.gallery,
    faces: response.faces.map((face) => ({ ...face, file, evidence: face })),
    requestView: createRequestView(path, file, response, response.gallery !== DEMO_GALLERY),
  };
}

/** @type {(frames: File[], gallery: string | null) => Promise<FacePrediction>} */
async function identifyBurst(frames, gallery) {
  /** @type {{ gallery: string, people: SequencePerson[] }} */
  const response = await fetchJson(addQuery("predict/faces/sequence", { gallery }), { form: buildForm(frames) });
  const faces = response.people.map((person) => ({
    ...person,
    file: frames[person.best_frame],
    frameCount: person.frame_count,
  }));
  return { gallery: response.gallery, faces: faces.toSorted((first, second) => first.box.x - second.box.x) };
}

/** @type {(frames: File[], gallery: string | null, isNeeded: () => boolean) => Promise<FacePrediction>} */
export async function identifyFaces(frames, gallery, isNeeded) {
  const isBurst = frames.length > 1 && findGallery(gallery)?.features !== "classic";
  const prediction = await (isBurst ? identifyBurst(frames, gallery) : identifyPhoto(frames[0], gallery));
  if (prediction.gallery !== DEMO_GALLERY || prediction.faces.some(({ identity }) => identity)) return prediction;
  // The demo gallery reads only cropped faces. In the portrait of a first visit it finds none, or takes the whole image.
  const [demoFace] = prediction.faces;
  const detections = await detectFaces(frames[0], isNeeded).catch((error) => (demoFace ? [] : Promise.reject(error)));
  const boxes = detections.map(({ box }) => box);
  const isCroppedFace = demoFace && boxes.every((box) => box.width > MIN_CROP_WIDTH_FRACTION * demoFace.box.width);
  return isCroppedFace ? prediction : describeDetections(frames[0], boxes);
}

/** Return the position, counting from 1, of the detected face that is nearest to `face`. @param {DisplayedFace} face */
export async function findFacePosition(face) {
  const detections = await detectFaces(face.file, () => true);
  const distances = detections.map(({ box }) => Math.hypot(box.x - face.box.x, box.y - face.box.y));
  return distances.indexOf(Math.min(...distances)) + 1;
}
