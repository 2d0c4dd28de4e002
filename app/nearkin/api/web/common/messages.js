// User-facing text for the service's error codes and rejection reasons.

const MAX_LISTED_COUNT = 12;
const FORMAT_HINT = "Use a photo, a scan or a screenshot, such as JPEG, PNG or HEIC.";
const MISSING_NETWORKS = "Ordinary photos need two face networks, which the server does not have.";
const PULL_HINT = "Its administrator can get them with “nearkin weights pull”.";
const STORAGE_FAILURE = "The server cannot reach its database. Tell its administrator.";
const SERVER_BUSY = "The server is busy. Try again in a moment.";

/** @type {Record<string, string>} */
const ERROR_MESSAGES = {
  not_an_image: `This is not an image that can be read here. ${FORMAT_HINT}`,
  empty_image: `This file is empty. ${FORMAT_HINT}`,
  damaged_image: "This image is truncated or damaged. Save it again.",
  several_pages: "This file has several pages. The Sheets and Forms tabs read those.",
  damaged_pdf: "This PDF is truncated or damaged. Save it again.",
  locked_pdf: "This PDF needs a password. Save a copy without one.",
  upload_too_large: "This is more than the server accepts in one upload.",
  too_many_pixels: "This image is too large. Scale it down.",
  too_many_pages: "This file has too many pages. Split it up.",
  too_many_cells: "This page has too many cells. Photograph a part of it at a time.",
  too_many_digits: "This line is too long. Crop the image to one number.",
  too_many_faces: "This photo has too many faces. Crop it.",
  too_many_lessons: "No more digits can be taught. Forget some first.",
  no_ink: "There is no ink in this image.",
  several_digits: "Only an image of one digit can be taught.",
  no_face: "No face was found. Try a sharper photo, taken from the front.",
  unclear_face: "This face is not clear enough. Try a sharper photo, taken from the front.",
  several_faces: "This photo shows several faces. Open it on the Faces tab, and click the right one.",
  bad_name: "Type a name.",
  name_too_long: "That name is too long.",
  bad_gallery_name: "A gallery's name has letters, digits, dots and dashes, with no spaces or accents.",
  read_only_gallery: "The demo gallery cannot be changed. Use another, such as “default”.",
  features_differ: "That gallery holds the other kind of image. Use another name.",
  gallery_not_found: "That gallery no longer exists.",
  person_not_found: "That person no longer exists.",
  face_not_found: "That photo no longer exists.",
  example_not_found: "That digit is already forgotten.",
  key_required: "This needs the key.",
  wrong_key: "The key that was entered is not this server's key.",
  predict_only_key: "This key can only identify faces. Enter the full key to change anything.",
  weights_downloading: "The server is downloading its face networks. Try again in a moment.",
  weights_missing: `${MISSING_NETWORKS} ${PULL_HINT}`,
  weights_damaged: `${MISSING_NETWORKS} ${PULL_HINT}`,
  download_failed: `${MISSING_NETWORKS} Their download failed. ${PULL_HINT}`,
  overloaded: SERVER_BUSY,
  database_busy: SERVER_BUSY,
  disk_full: "The server's disk is full, so nothing was saved.",
  database_unavailable: STORAGE_FAILURE,
  database_missing: STORAGE_FAILURE,
  database_damaged: STORAGE_FAILURE,
};

/** @type {Record<string, string>} */
export const REASON_MESSAGES = {
  blank: "Nothing is written here.",
  not_a_digit: "This looks like a letter or a sign, not a digit.",
  not_a_number: "This looks like a word.",
  ambiguous: "The writing could be read in more than one way.",
  crossed_out: "This is crossed out.",
  unexpected: "This does not fit the field's type or limits.",
  not_in_choices: "This matches none of the field's choices.",
  not_visible: "This field is outside the image.",
  text_model_unavailable: "The server has no model to read words yet.",
  failed_check: "This is part of a sum that does not add up.",
  several_digits: "There is more here than one digit. Choose “A number” to read it.",
  several_lines: "There is more than one line of writing.",
};

/** Describe an error response; `status` 0 is a network failure. @type {(status: number, problem: Problem) => string} */
export function describeProblem(status, { code = "", detail }) {
  if (status === 0) return "The server did not answer. Check that it is running, then try again.";
  if (status === 413 && !code) return ERROR_MESSAGES.upload_too_large;
  return ERROR_MESSAGES[code] ?? detail ?? `The server could not do that (error ${status}). Try again.`;
}

/** @param {unknown} error */
export const getErrorMessage = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(count: number, singular: string, plural?: string) => string} */
export const formatCount = (count, singular, plural = `${singular}s`) => `${count} ${count === 1 ? singular : plural}`;

/** Join the first few of `items`, and count the rest. @param {string[]} items */
export function formatList(items) {
  const omittedCount = items.length - MAX_LISTED_COUNT;
  return items.slice(0, MAX_LISTED_COUNT).join("; ") + (omittedCount > 0 ? `; and ${omittedCount} more` : "");
}

/** @param {number} probability */
export const formatPercent = (probability) =>
  probability > 0.999 ? "over 99.9%" : `${(probability * 100).toFixed(1)}%`;
