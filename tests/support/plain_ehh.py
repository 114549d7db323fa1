"""The per-SNP haplotype scores, written plainly: every pair, one step at a time.

`calls` is SNPs by carriers, alleles or dosages, with -1 for missing. `lengths` is "distance" or
"snps". A score is NaN where there is none.
"""

import math

import attrs
import numpy as np


@attrs.frozen
class Plain:
    positions: np.ndarray
    distances: np.ndarray
    """Of each SNP along the map."""
    lengths: str
    options: object

    def steps(self, calls, core, direction):
        """Each step's length, and which pairs are alike before it and after it.

        A length of NaN is a gap or the contig's end.
        """
        options, row = self.options, calls[core]
        alike, at = np.triu((row[:, None] == row) & (row >= 0), 1), core
        while True:
            if not 0 <= at + direction < len(calls):
                if not options.truncate:
                    yield math.nan, alike, alike
                return
            last, at = at, at + direction
            bases, row = abs(self.positions[at] - self.positions[last]), calls[at]
            length = 1 if self.lengths == "snps" else abs(self.distances[at] - self.distances[last])
            length *= min(1, options.gap_scale / bases) if bases <= options.max_gap else math.nan
            after = alike & ((row[:, None] == row) | (row[:, None] < 0) | (row < 0))
            yield length, alike, after
            alike = after
            if self.lengths == "snps":
                is_far = abs(at - core) >= options.max_extend_nsl
            else:
                is_far = abs(self.positions[at] - self.positions[core]) >= options.max_extend
            if is_far or not alike.any():
                return

    def phased(self, calls, core):
        groups, areas = (calls[core] == 1, calls[core] == 0), np.zeros(2)
        if min(map(sum, groups)) < 2:
            return math.nan
        for direction in (-1, 1):
            for length, before, after in self.steps(calls, core, direction):
                going = [ehh(before, one) > self.options.cutoff for one in groups]
                is_at_the_end = after is before
                if self.lengths == "distance" and not any(going) and not is_at_the_end:
                    break
                heights = [(ehh(before, one) + ehh(after, one)) / 2 for one in groups]
                areas += length * np.multiply(heights, going)
        return log_ratio(*areas)

    def unphased(self, calls, core):
        row, areas, cutoff = calls[core], np.zeros(4), self.options.cutoff
        called = row[row >= 0]
        if len(set(called)) == 1 or (called == 1).mean() > 1 - self.options.min_maf:
            return math.nan
        groups = row == 2, (row >= 0) & (row != 2), row == 0, row > 0
        for direction in (-1, 1):
            heights = np.ones(4)
            for length, _, after in self.steps(calls, core, direction):
                going = np.ones(4, bool)
                if self.lengths == "distance":
                    going[::2] = heights[::2] > cutoff
                    if not going[::2].any() and min(map(sum, groups[::2])) > 1:
                        break
                lower = np.array([ehh(after, one) for one in groups])
                areas += length * going * (heights + lower) / 2
                heights = lower
        derived, ancestral = log_ratio(*areas[:2]), log_ratio(*areas[2:])
        return derived if derived > ancestral else -ancestral + 0 * derived

    def across(self, calls, core, in_focal, highest):
        called, areas = calls[core] >= 0, np.zeros(2)
        if not {0, highest} <= set(calls[core]):
            return math.nan
        groups = called & in_focal, called & ~in_focal
        for direction in (-1, 1):
            for length, before, after in self.steps(calls, core, direction):
                if ehh(before, called) <= self.options.cutoff:
                    break
                areas += [length * (ehh(before, one) + ehh(after, one)) / 2 for one in groups]
        return log_ratio(*areas)


def ehh(alike, group):
    return alike[np.ix_(group, group)].sum() / max(math.comb(group.sum(), 2), 1)


def log_ratio(first, second):
    return math.log10(first / second) if first > 0 and second > 0 else math.nan
