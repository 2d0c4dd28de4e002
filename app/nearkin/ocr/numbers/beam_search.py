"""The compiled kernel of the CTC prefix beam search (Graves and Jaitly, 2014)."""

import numpy as np

from nearkin.core.arrays import Floats, Ints
from nearkin.core.jit import jit

BEAM_WIDTH = 8
HASH_MULTIPLIER = 1_000_003  # prefixes are compared by a polynomial hash modulo 2**64
PARENT, LABEL, FRAME = range(3)  # the columns of a prefix tree node


@jit
def search_prefixes(probabilities: Floats, pruning_threshold: float) -> tuple[Floats, Ints, Ints]:
    """Search `probabilities` (frames, classes), whose class 0 is the blank.

    Returns the probability and last node of each prefix, best first, and the tree (nodes, 3), whose root is node 0.
    """
    frame_count, class_count = probabilities.shape
    tree, node_count = np.zeros((1 + frame_count * BEAM_WIDTH, 3), np.int64), 1
    # Per prefix: (total probability, probability of the paths that end in its last label, hash, node).
    beam = [(1.0, 0.0, 0, 0)]
    previous_frame = -1
    for frame in range(frame_count):
        peak = 0.0
        for label in range(1, class_count):
            peak = max(peak, probabilities[frame, label])
        if peak <= pruning_threshold:
            continue
        min_probability = pruning_threshold * beam[0][0]
        # Per extension: (probability, non-blank probability, hash, node, label to append to that node or 0).
        extensions = [(0.0, 0.0, 0, 0, 0) for _ in range(0)]
        for total, last_non_blank, key, node in beam:
            non_blank = last_non_blank if frame == previous_frame + 1 else 0.0  # a skipped frame is a blank
            extensions.append((total * probabilities[frame, 0], 0.0, key, node, 0))
            for label in range(1, class_count):
                probability = np.float64(probabilities[frame, label])
                if probability <= pruning_threshold:
                    continue
                is_repeat = tree[node, LABEL] == label
                weight = non_blank * probability
                if is_repeat and weight > min_probability:
                    if probability > probabilities[tree[node, FRAME], label]:  # the label's peak moves here
                        extensions.append((weight, weight, key, tree[node, PARENT], label))
                    else:
                        extensions.append((weight, weight, key, node, 0))
                weight = (total - non_blank * is_repeat) * probability
                if weight > min_probability:
                    extensions.append((weight, weight, key * HASH_MULTIPLIER + label, node, label))
        # Sum the extensions of each prefix into its most probable one.
        totals, non_blanks = np.zeros(len(extensions)), np.zeros(len(extensions))
        for index, extension in enumerate(extensions):
            best = index
            for other_index, other in enumerate(extensions):
                if other[2] == extension[2] and (other[0], other_index) > (extensions[best][0], best):
                    best = other_index
            totals[best] += extension[0]
            non_blanks[best] += extension[1]
        beam.clear()
        while len(beam) < BEAM_WIDTH:
            best = int(totals.argmax())
            if beam and totals[best] <= min_probability:
                break
            _, _, key, node, label = extensions[best]
            if label:
                tree[node_count, PARENT], tree[node_count, LABEL], tree[node_count, FRAME] = (
                    node,
                    label,
                    frame,
                )
                node, node_count = node_count, node_count + 1
            beam.append((totals[best], non_blanks[best], key, node))
            totals[best] = -1
        previous_frame = frame
    return np.array([entry[0] for entry in beam]), np.array([entry[3] for entry in beam]), tree[:node_count]
