// Views of a face prediction.

import { createElement, createSection } from "../common/dom.js";
import { formatCount, formatPercent } from "../common/messages.js";
import { createBarChart, createSummary, createTile, createTileList } from "../common/result_views.js";
import { createFaceImage } from "./galleries.js";

/** @type {Record<string, [label: string, explanation: string]>} */
const REJECTIONS = {
  unknown: ["Unknown", "Nobody in this gallery is close enough."],
  unclear: ["Unclear", "This face is too blurred or hidden to judge."],
  ambiguous: ["Not sure who", "Two people fit about equally, or another face in the photo fits this person better."],
  empty_gallery: ["Unknown", "Nobody is enrolled in this gallery yet."],
  not_enrolled: ["Not enrolled", "Type this person's name, and press Enroll."],
};
/** The longest bar's length, as a fraction of its track. */
const MAX_BAR_FRACTION = 0.95;

/** @param {string | null} reason */
const getRejection = (reason) => REJECTIONS[reason ?? ""] ?? REJECTIONS.unknown;

/** @param {{ identity: string | null, reason: string | null }} face */
export const getFaceLabel = ({ identity, reason }) => identity ?? getRejection(reason)[0].toLowerCase();

/** @type {(face: DisplayedFace, gallery: string | null) => HTMLElement} */
export function createFaceSummary({ identity, reason, confidence, evidence, frameCount }, gallery) {
  if (gallery === null) return createSummary(null, ...getRejection(reason));
  if (identity === null)
    return createSummary(null, `${getRejection(reason)[0]} in ${gallery}`, getRejection(reason)[1]);
  const basis = evidence
    ? `at distance ${evidence.distance.toFixed(3)}; the threshold is ${evidence.threshold.toFixed(3)}`
    : `from ${formatCount(frameCount ?? 1, "frame")}`;
  return createSummary(identity, `Confidence ${formatPercent(confidence)}`, `In ${gallery}, ${basis}.`);
}

/** Return the distances to the nearest people and the nearest enrolled faces. @param {FaceResult} face */
export function createFaceEvidence(face) {
  const { gallery, classes, neighbors, threshold } = face;
  if (!classes.length) return [];
  const bars = classes.map(({ identity, distance }) => ({
    label: identity,
    value: distance,
    text: distance.toFixed(3),
    isHighlighted: identity === face.identity,
  }));
  const tiles = neighbors.map(({ id, identity, distance }) =>
    createTile(createFaceImage(gallery, id), identity, createElement("small", {}, distance.toFixed(3))),
  );
  const maxValue = Math.max(threshold, ...classes.map(({ distance }) => distance)) / MAX_BAR_FRACTION;
  const peopleText = formatCount(classes.length, "nearest person", "nearest people");
  return [
    createSection(
      `Distance to the ${peopleText}. The line is the threshold`,
      createBarChart(bars, maxValue, threshold),
    ),
    createSection("Nearest enrolled faces, with their distances", createTileList(tiles)),
  ];
}
