// Views of a digit or number prediction.

import { createProtectedImage } from "../common/api.js";
import { createElement, createSection } from "../common/dom.js";
import { formatCount, formatPercent, REASON_MESSAGES } from "../common/messages.js";
import { createBarChart, createSummary, createTile, createTileList } from "../common/result_views.js";

/** @type {Record<string, string>} */
const SOURCE_LABELS = { mnist: "MNIST", font: "print", strokes: "drawn", taught: "taught" };
/** Below this fraction of the votes, a rejection is explained as disagreement rather than distance. */
const MIN_AGREEMENT_FRACTION = 0.8;

/** @param {DigitResult | NumberResult} result */
function explainRejection(result) {
  if (result.reason !== "ambiguous" || "digits" in result) return REASON_MESSAGES[result.reason ?? ""] ?? "";
  const isVoteSplit = result.votes[result.guess ?? ""] < MIN_AGREEMENT_FRACTION * result.neighbors.length;
  return isVoteSplit ? "The nearest digits disagree." : "This is not much like any digit that I know.";
}

/** @param {DigitResult | NumberResult} result */
export function createDigitSummary(result) {
  const { reason, guess, confidence } = result;
  if (reason) {
    const guessText = guess === null || reason.startsWith("several") ? "" : ` The best guess is ${guess}.`;
    return createSummary(null, "I don't know", explainRejection(result) + guessText);
  }
  const headline = `Confidence ${formatPercent(confidence)}`;
  if ("digits" in result) {
    const valueText = result.value === null ? "" : `Its value is ${result.value}. `;
    return createSummary(
      result.guess,
      headline,
      `${valueText}A network read the line, and neighbors checked each digit.`,
    );
  }
  const neighborText = formatCount(result.neighbors.length, "nearest neighbor");
  return createSummary(String(guess), headline, `${result.votes[guess ?? ""]} of the ${neighborText} voted for it.`);
}

/** Return the classified tile, the votes and the nearest neighbors. @param {DigitResult} digit */
export function createDigitEvidence({ votes, guess, neighbors, tile }) {
  const bars = Object.entries(votes)
    .toSorted(([, firstCount], [, secondCount]) => secondCount - firstCount)
    .map(([label, value]) => ({ label, value, text: formatCount(value, "vote"), isHighlighted: label === `${guess}` }));
  const neighborTiles = neighbors.map(({ id, label, distance, source }) =>
    createTile(
      createProtectedImage(`digits/examples/${id}/image`),
      String(label),
      createElement("small", {}, distance.toFixed(3)),
      createElement("small", {}, SOURCE_LABELS[source]),
    ),
  );
  const tileImage = createElement("img", { className: "input-tile", src: tile, alt: "The tile that was compared" });
  return [
    createElement(
      "div",
      { className: "evidence" },
      createSection("What it saw", tileImage),
      createSection("Votes", createBarChart(bars, neighbors.length)),
    ),
    createSection("Nearest training digits, with their distances", createTileList(neighborTiles)),
  ];
}
