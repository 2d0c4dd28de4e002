// Enrolls one photo, and puts the service's consistency checks to the user as questions.

import { addQuery, hasErrorCode, isKeyError, postFile } from "../common/api.js";
import { createCrop } from "../common/crops.js";
import { askQuestion, showNotice } from "../common/dialogs.js";
import { createElement } from "../common/dom.js";
import { fetchPreview } from "../common/image_viewer.js";
import { formatCount, getErrorMessage } from "../common/messages.js";
import { createFigure, createPersonFigure, getGalleryPath } from "./galleries.js";

/** Errors that do not depend on the photo. */
const REQUEST_ERROR_CODES = ["bad_name", "name_too_long", "bad_gallery_name", "read_only_gallery", "features_differ"];

/**
 * @typedef {object} EnrollmentOptions
 * @property {number} [face] The face's position from the left, counting from 1.
 * @property {Box} [box] That face's box, to which a question crops the photo.
 * @property {string} [create] The features of the gallery, if it has to be created.
 */

/** @type {(file: File, box?: Box) => Promise<HTMLElement>} */
async function createPhotoFigure(file, box) {
  const preview = await fetchPreview(file);
  const image = box
    ? createCrop(preview, box, file.name)
    : createElement("img", { src: preview.picture, alt: file.name });
  return createFigure("The new photo", image);
}

/**
 * Resolve to the service's response, or to null if the user cancels.
 * @param {string} gallery
 * @param {string} name
 * @param {File} file
 * @param {EnrollmentOptions} [options]
 * @returns {Promise<{ name: string, added: number } | null>}
 */
export async function enrollPhoto(gallery, name, file, { face, box, create } = {}) {
  /** @type {(personName: string, force: boolean) => Promise<any>} */
  const postPhoto = (personName, force) =>
    postFile(addQuery(`${getGalleryPath(gallery)}/faces`, { face, create, force }), file, { name: personName });
  try {
    return await postPhoto(name, false);
  } catch (error) {
    if (!hasErrorCode(error, "looks_like_another", "unlike_this_person")) throw error;
    const otherName = hasErrorCode(error, "looks_like_another") ? error.problem.other_name : undefined;
    const figures = await Promise.all([createPhotoFigure(file, box), createPersonFigure(gallery, otherName ?? name)]);
    const answer = await askQuestion(
      otherName
        ? {
            title: `Is this ${otherName}?`,
            text: `This face looks like ${otherName}, who is enrolled already.`,
            answers: { other: `Add it to ${otherName}`, force: "No, they are different people" },
            figures,
          }
        : {
            title: `Is this really ${name}?`,
            text: "This face is unlike their other photos.",
            answers: { force: "Yes, add it" },
            figures,
          },
    );
    return answer ? postPhoto(answer === "other" && otherName ? otherName : name, true) : null;
  }
}

/**
 * Enroll photos of one person in turn, and report what happened to each one that was not added.
 * @param {string} gallery
 * @param {string} name
 * @param {({ file: File } & EnrollmentOptions)[]} photos
 * @returns {Promise<{ storedCount: number, report: string }>} `storedCount` includes photos that were there before.
 */
export async function enrollPhotos(gallery, name, photos) {
  const omissions = [];
  let [addedCount, storedCount] = [0, 0];
  for (const { file, ...options } of photos) {
    showNotice(`Adding ${file.name}…`);
    try {
      const result = await enrollPhoto(gallery, name, file, options);
      addedCount += result?.added ?? 0;
      storedCount += result ? 1 : 0;
      if (!result) omissions.push(`${file.name}: you canceled it.`);
      else if (!result.added) omissions.push(`${file.name}: ${result.name} already has this photo.`);
      else if (result.name !== name.trim().normalize()) omissions.push(`${file.name} went to ${result.name}.`);
    } catch (error) {
      omissions.push(`${file.name}: ${getErrorMessage(error)}`);
      // The remaining photos would fail alike.
      if (isKeyError(error) || hasErrorCode(error, ...REQUEST_ERROR_CODES)) break;
    }
  }
  const report = [`Added ${formatCount(addedCount, "photo")}.`, ...omissions].join(" ");
  showNotice(report, { isError: storedCount < photos.length });
  return { storedCount, report };
}
