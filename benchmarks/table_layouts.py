"""Accuracy and CPU time of table geometry on generated layouts. No recognizer takes part."""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median

import cv2

from tests.support.captures import CAPTURES
from tests.support.layouts import count_correct_entries, extract_tables, generate_page
from tests.support.table_styles import STYLES

FIRST_SEED = 1000  # lower seeds were used to choose the thresholds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--pages", type=int, default=5, help="pages per style, which cycle through the captures"
    )
    parser.add_argument("fonts", nargs="*", type=Path, help="TrueType files (default: Pillow's font)")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    scores, seconds, extra_count = defaultdict[str, list[float]](list), [], 0
    for style in (*STYLES, None):
        for seed in range(FIRST_SEED, FIRST_SEED + arguments.pages):
            capture = CAPTURES[seed % len(CAPTURES)]
            page = generate_page(style, capture, seed, arguments.fonts)
            start = time.process_time()
            tables = extract_tables(page.gray)
            seconds.append(time.process_time() - start)
            extra_count += len(tables) > (style is not None)
            if style:
                score = count_correct_entries(page.entries, tables) / len(page.entries)
                for group in (style, capture, "all"):
                    scores[group].append(score)
    print("| Layout or capture | Pages | Entries in their cell | Pages with every entry |\n|---|---|---|---|")
    for group in (*STYLES, *CAPTURES, "all"):
        if values := scores[group]:
            print(f"| {group} | {len(values)} | {mean(values):.1%} | {values.count(1)} |")
    print(
        f"Pages with a surplus table: {extra_count} of {len(seconds)}. Median CPU time: {median(seconds):.2f} s"
    )


if __name__ == "__main__":
    main()
