"""Per-frame CTC probabilities, with best-path decoding and exact scoring of given strings."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from nearkin.core.arrays import Floats

MIN_FRAME_PROBABILITY = 1e-6  # classes that stay below this are dropped, and are scored as if they had it


@dataclass(frozen=True, slots=True)
class Frames:
    """`probabilities` (frames, classes) of the classes in `characters`. Class 0 is the CTC blank, "".

    Only the few hundred classes that occur are kept, of the network's 18,710.
    """

    characters: Sequence[str]
    probabilities: Floats

    @classmethod
    def from_network_output(cls, alphabet: Sequence[str], probabilities: Floats) -> Self:
        occurs = probabilities.max(axis=0) > MIN_FRAME_PROBABILITY
        occurs[[0, -1]] = True  # the blank and the space
        indices = np.flatnonzero(occurs)
        return cls([alphabet[index] for index in indices.tolist()], probabilities[:, indices])

    def decode_best_path(self) -> str:
        """Return the most probable class of each frame, without repeats and blanks."""
        path = self.probabilities.argmax(axis=1)
        labels = path[np.diff(path, prepend=0) != 0]
        return " ".join("".join(self.characters[label] for label in labels.tolist()).split())

    def merge_classes(self, fold: Callable[[str], str]) -> Self:
        """Add up the classes that `fold` maps to the same string. A class that maps to "" joins the blank."""
        indices = {"": 0}
        targets = [
            indices.setdefault(character and fold(character), len(indices)) for character in self.characters
        ]
        merged = np.zeros((len(indices), len(self.probabilities)), np.float32)
        np.add.at(merged, targets, self.probabilities.T)
        return type(self)(list(indices), merged.T)

    def score_texts(self, texts: Sequence[str], fold: Callable[[str], str]) -> Floats:
        """Return the log probability (len(texts),) of each text, where characters that `fold` alike are equal.

        This is the CTC forward algorithm (Graves et al. 2006), on all texts at once.
        """
        merged = self.merge_classes(fold)
        indices = {character: index for index, character in enumerate(merged.characters)}
        folded_texts = [[label for label in map(fold, text) if label] for text in texts]
        lengths = np.array([len(labels) for labels in folded_texts], int)
        # Each text's labels alternate with blanks. The extra last class stands for every absent character.
        states = np.zeros((len(texts), 2 * lengths.max(initial=0) + 3), int)
        for row, labels in zip(states, folded_texts, strict=True):
            row[1 : 2 * len(labels) : 2] = [indices.get(label, len(indices)) for label in labels]
        can_skip_blank = states[:, 2:] != states[:, :-2]
        emissions = np.pad(merged.probabilities.astype(float), ((0, 0), (0, 1)))
        forward = np.full(states.shape, -np.inf)
        forward[:, 0] = 0
        for emission in np.log(np.maximum(emissions, MIN_FRAME_PROBABILITY)):
            previous = forward.copy()
            forward[:, 1:] = np.logaddexp(previous[:, 1:], previous[:, :-1])
            forward[:, 2:] = np.logaddexp(forward[:, 2:], np.where(can_skip_blank, previous[:, :-2], -np.inf))
            forward += emission[states]
        rows = np.arange(len(texts))
        scores: Floats = np.logaddexp(forward[rows, 2 * lengths], forward[rows, 2 * lengths - 1])
        return scores


def fold_case(character: str) -> str:
    """Ignore case and white space."""
    return character.strip().casefold()


def fold_case_and_accents(character: str) -> str:
    """Ignore case, white space, accents and compatibility forms."""
    decomposed = unicodedata.normalize("NFKD", character)
    return fold_case("".join(part for part in decomposed if not unicodedata.combining(part)))
