"""Coancestry when B waits, sweeps and then rests. Axes are those of coancestry.py."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np

from shic_introgression.arrays import Flags, Floats
from shic_introgression.model.coancestry import Blocks, Model, Pairs, per_row, unselected_ties
from shic_introgression.model.partitions import Partitions
from shic_introgression.model.sweeps import Sweeps


def selection_coancestry(
    model: Model, partitions: Partitions, sweeps: Sweeps, distances: Floats
) -> Floats:
    pairs = Pairs(model, distances[:, None])
    lineages = _Lineages(pairs, partitions, sweeps)
    first, second = pairs.members
    both_selected = lineages.selected[first] & lineages.selected[second]
    ties = lineages.ties()
    blocks = _unswept_pairs(lineages, pairs.by_ancestry(pairs.from_source(*ties)))
    selected = _selected_pairs(lineages)
    for one, other in np.ndindex(2, 2):
        np.copyto(blocks[one][other], selected[one][other], where=both_selected)
    matrix = pairs.assemble(blocks, *ties)
    _mix_in_donors(matrix, pairs, partitions)
    return matrix


@attrs.frozen(eq=False, slots=False)
class _Lineages:
    """What happens to one lineage from each admixed population."""

    pairs: Pairs
    partitions: Partitions
    sweeps: Sweeps

    @cached_property
    def sampled(self) -> Floats:
        return per_row(self.sweeps.history.sampled)

    @cached_property
    def carrier(self) -> Flags:
        return per_row(self.partitions.carriers)

    @cached_property
    def selected(self) -> Flags:
        """A carrier sampled after the onset, or a population that left a carrier after it."""
        with_carriers = self.sweeps.history.split[:, self.partitions.carriers].max(axis=1)
        return per_row(with_carriers) > self.sweeps.wait

    @cached_property
    def follows_until(self) -> Floats:
        return np.where(self.carrier, self.sampled, per_row(self.sweeps.history.branched))

    @cached_property
    def escapes(self) -> tuple[Floats, Floats]:
        """The chances of never leaving B, and b, during the sweep."""
        sweeps, share, formulas = self.sweeps, self.pairs.share, self.pairs.model.formulas
        left = self.follows_until
        if not formulas.reverted_leave_at_split:
            left = np.where(self.sampled < sweeps.end, self.sampled, left)
        reached = sweeps.frequency_at(left)
        rise = reached / share
        fall = np.where(reached == 1, 1 / per_row(2 * sweeps.history.sizes), 1 - reached)
        if formulas.exact_escape:
            fall = fall / (1 - share)
        else:
            rise = rise * (1 - share)
        return self.pairs.stay(np.log(rise) / sweeps.s), self.pairs.stay(-np.log(fall) / sweeps.s)

    @cached_property
    def intact(self) -> tuple[Floats, Floats]:
        """The chances of staying on B, and on b, from the sweep's end back to the pulse."""
        through_wait = self.pairs.stay(self.sweeps.wait)
        return self.escapes[0] * through_wait, self.escapes[1] * through_wait

    @cached_property
    def excess_carrying(self) -> Floats:
        """By background: the chance of being on B on leaving the trajectory, less B's frequency."""
        since = 1 - self.pairs.stay(self.sampled - self.follows_until)
        regained = per_row(self.partitions.frequencies) * since
        return np.stack([np.ones_like(regained), regained]) - self.sweeps.final_frequency

    def carrying(self, populations: np.ndarray, rested: Floats | float) -> Floats:
        """By background: the chance of being on B, `rested` generations after the sweep's end."""
        whole_rest = np.maximum(0, self.follows_until[populations] - self.sweeps.end)
        memory = self.pairs.stay(whole_rest - rested)
        return self.sweeps.final_frequency + self.excess_carrying[:, populations] * memory

    def ties(self) -> tuple[Floats, Floats]:
        on_allele = self.carrying(np.arange(len(self.sampled)), 0)
        tied, excluded = unselected_ties(self.pairs.stay(self.sampled))
        return (
            np.where(self.selected, on_allele * self.intact[0], tied),
            np.where(self.selected, (1 - on_allele) * self.intact[1], excluded),
        )


def _unswept_pairs(lineages: _Lineages, blocks: Blocks) -> Blocks:
    pairs, formulas = lineages.pairs, lineages.pairs.model.formulas
    first, second = pairs.members
    neither = ~lineages.selected[first] & ~lineages.selected[second]
    if formulas.unswept_race:
        np.copyto(blocks[0][0], pairs.neutral_carriers(pairs.split), where=neither)
    if not formulas.plain_unswept_pairs:
        intact = pairs.stay(lineages.sampled)
        slip = neither * (pairs.share * pairs.within_source * (intact[first] - intact[second]))
        blocks[1][0] += slip
        blocks[0][1] -= slip
    return blocks


def _selected_pairs(lineages: _Lineages) -> Blocks:
    pairs = lineages.pairs
    first, second = pairs.members
    together = np.where(per_row(first == second), lineages.follows_until[first], pairs.split)
    rested = np.maximum(0, together - lineages.sweeps.end)
    (both, first_only), (second_only, neither) = _through_rest(
        pairs, lineages.sweeps.final_frequency, rested, _at_sweep_end(lineages, together)
    )
    seconds = lineages.carrying(second, rested)
    blocks = []
    for on_allele in lineages.carrying(first, rested):
        if_second_off = neither + on_allele * (first_only - neither)
        gain = second_only + on_allele * (both - second_only) - if_second_off
        blocks.append([if_second_off + other * gain for other in seconds])
    return blocks


def _at_sweep_end(lineages: _Lineages, together: Floats) -> Blocks:
    """By the pair's backgrounds at the sweep's end."""
    pairs = lineages.pairs
    via_allele = pairs.share + (1 - pairs.share) * lineages.intact[0]
    via_other = pairs.share * (1 - lineages.intact[1])
    (_, first_only), (second_only, neither) = pairs.by_ancestry((via_allele, via_other))
    if not pairs.model.formulas.oriented_pairs:
        first_only = second_only = (first_only + second_only) / 2
    return [[_both_carrying(lineages, together), first_only], [second_only, neither]]


def _both_carrying(lineages: _Lineages, together: Floats) -> Floats:
    pairs, sweeps, formulas = lineages.pairs, lineages.sweeps, lineages.pairs.model.formulas
    waited = np.minimum(together, sweeps.wait)
    apart, stays = pairs.stay(sweeps.wait - waited), pairs.stay(waited)
    first, second = (lineages.escapes[0][member] * apart for member in pairs.members)
    lone_stays = stays if formulas.shared_wait_only else pairs.stay(sweeps.wait)
    raced = pairs.waiting_race(waited, stays, lone_stays)
    if formulas.sweep_coalescence:
        # Nearly all of it happens in the sweep's first 1/s generations, so both must get that far.
        swept = np.clip(together, sweeps.wait, sweeps.end) - sweeps.wait
        exposure = swept - (1 / pairs.share - 1) * np.expm1(-sweeps.s * swept) / sweeps.s
        raced = 1 - (1 - raced) * np.exp(-exposure / pairs.chromosomes)
    return pairs.on_arrival(first, second, raced, lone_stays)


def _through_rest(pairs: Pairs, frequency: float, rested: Floats, at_end: Blocks) -> Blocks:
    """By the pair's backgrounds `rested` generations after the sweep's end."""
    (both, first_only), (second_only, neither) = at_end
    stays = pairs.stay(rested)
    mixed = (first_only + second_only) / 2
    one_on_allele = frequency * both + (1 - frequency) * mixed
    one_on_other = frequency * mixed + (1 - frequency) * neither
    redrawn = frequency * one_on_allele + (1 - frequency) * one_on_other
    moved = (1 - stays) * (stays * (one_on_allele + one_on_other) + (1 - stays) * redrawn)
    unmoved = stays**2
    return [
        [
            pairs.race(rested, frequency, (stays, stays), (both, one_on_allele, redrawn)),
            unmoved * first_only + moved,
        ],
        [
            unmoved * second_only + moved,
            pairs.race(rested, 1 - frequency, (stays, stays), (neither, one_on_other, redrawn)),
        ],
    ]


def _mix_in_donors(matrix: Floats, pairs: Pairs, partitions: Partitions) -> None:
    """A recipient's B chromosomes descend from those of its donors."""
    history, formulas = pairs.model.history, pairs.model.formulas
    for recipient in dict.fromkeys(donation.recipient for donation in history.donations):
        received = [gift for gift in history.donations if gift.recipient == recipient]
        carrying = [gift for gift in received if partitions.carriers[gift.donor]]
        shares = np.array([gift.share for gift in carrying])
        if not shares.any() or not partitions.carriers[recipient]:
            continue
        if formulas.rescaled_donor_shares:
            shares *= sum(gift.share for gift in received) / shares.sum()
        lag = float(np.mean([gift.lag for gift in carrying]))
        if not formulas.any_crossover_leaves_donor:
            lag *= 1 - partitions.final_frequency
        kept = pairs.stay(lag)
        other = recipient + len(history.admixed) * partitions.has_other_allele(recipient)
        for view in (matrix, matrix.swapaxes(0, 1)):
            inherited = (1 - shares.sum()) * view[recipient]
            for gift, share in zip(carrying, shares, strict=True):
                inherited += share * view[gift.donor]
            view[recipient] = kept * inherited + (1 - kept) * view[other]
