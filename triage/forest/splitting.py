"""The kernels that grow one tree: histograms, the best Gini split, and partitioning.

A *sample* is a row of the bag in one integer: where it starts in the flattened `bins` (bits 0-31),
where its class starts in the histograms (32-55), and its weight (56 and up). A *tally* is a weight
(bits 0-31) with the number of distinct rows behind it (32 and up), so one addition updates both.
"""

from typing import NamedTuple

import numpy as np

from triage.forest.arrays import Floats, Int64s, UInt8s, UInt16s, UInt32s, int64
from triage.forest.binning import MAX_BINS
from triage.forest.compiling import helper, inlined, kernel, lowest_bit
from triage.forest.limits import Limits
from triage.forest.tree import CERTAIN, LEAF_THRESHOLD, Tree

BATCH = 4  # Features tallied in one pass over a node's samples.
CLASS_STRIDE = BATCH * MAX_BINS
_LOW = 2**32 - 1
_ONE_ROW = 2**32


class Workspace(NamedTuple):
    samples: Int64s  # (2, n_rows): nodes at even depths use one row, at odd depths the other
    pending: Int64s  # A stack of nodes to split: node, start, end, depth, spent features
    pending_totals: Int64s  # Their tallies by class.
    features: UInt16s  # A permutation of the features; a node's draws move to the front.
    batch: UInt16s  # (BATCH,): the features being tallied
    touched: Int64s  # (BATCH,): bit b is set when bin b has samples
    histograms: Int64s  # (n_classes, BATCH, MAX_BINS) flattened, all zero between uses
    sides: Int64s  # (3, n_classes): left and right of the best split, and a running left


@kernel
def pack_samples(
    rows: UInt32s,
    labels: UInt16s,
    weights: UInt8s,
    n_features: int,
    samples: Int64s,
    totals: Int64s,
) -> None:
    for label in range(len(totals)):
        totals[label] = 0
    for i in range(len(rows)):
        label, weight = int64(labels[rows[i]]), int64(weights[rows[i]])
        samples[i] = (i * n_features) | ((label * CLASS_STRIDE) << 32) | (weight << 56)
        totals[label] += weight + _ONE_ROW


@kernel
def grow(
    bins: UInt8s, limits: Limits, seed: int, work: Workspace, tree: Tree, gains: Floats
) -> int:
    """Grow depth first from the samples and totals of the root. Returns the number of nodes."""
    for feature in range(len(work.features)):
        work.features[feature] = feature
    n_nodes = int64(1)
    root = n_pending = int64(0)  # numba would compile the helpers again for a literal 0.
    if _make_leaf(tree, root, work.pending_totals[0], root, limits):
        n_pending = _push(
            work, root, root, root, len(bins) // len(gains), root, root, work.pending_totals[0]
        )

    while n_pending > 0:
        n_pending -= 1
        entry, totals = work.pending[n_pending], work.pending_totals[n_pending]
        node, start, end, depth, spent = entry[0], entry[1], entry[2], entry[3], entry[4]
        samples = work.samples[depth & 1, start:end]
        gain, feature, threshold, spent, seed = _best_split(
            bins, samples, totals, spent, seed, limits, work
        )
        if gain < 0:
            continue

        gains[feature] += gain
        tree.left[node], tree.feature[node], tree.threshold[node] = n_nodes, feature, threshold
        left, right = work.sides[0], work.sides[1]
        middle = start
        for label in range(len(totals)):
            right[label] = totals[label] - left[label]
            middle += left[label] >> 32
        depth += 1
        n_waiting = n_pending
        if _make_leaf(tree, n_nodes + 1, right, depth, limits):
            n_pending = _push(work, n_pending, n_nodes + 1, middle, end, depth, spent, right)
        if _make_leaf(tree, n_nodes, left, depth, limits):
            n_pending = _push(work, n_pending, n_nodes, start, middle, depth, spent, left)
        if n_pending > n_waiting:
            _partition(bins[feature:], samples, threshold, start, middle, work.samples[depth & 1])
        n_nodes += 2
    return n_nodes


@inlined
def _make_leaf(tree: Tree, node: int, totals: Int64s, depth: int, limits: Limits) -> bool:
    """Write a new node as a leaf. Returns whether it is worth trying to split it."""
    total = n_present = 0
    for label in range(len(totals)):
        total += totals[label]
        n_present += totals[label] > 0
    at = np.uintp(node)
    tree.left[at], tree.feature[at], tree.threshold[at] = node, 0, LEAF_THRESHOLD
    # Rounding the running sum, not each share, keeps the shares within CERTAIN together.
    weight = given = 0
    for label in range(1, len(totals)):
        weight += totals[label] & _LOW
        due = int(weight * CERTAIN / (total & _LOW) + 0.5)
        tree.shares[at, label - 1] = due - given
        given = due
    big_enough = total >> 32 >= 2 * limits.min_samples_leaf
    return (n_present > 1) & big_enough & (depth < limits.max_depth)


@inlined
def _push(
    work: Workspace,
    top: int,
    node: int,
    start: int,
    end: int,
    depth: int,
    spent: int,
    totals: Int64s,
) -> int:
    entry = work.pending[top]
    entry[0], entry[1], entry[2], entry[3], entry[4] = node, start, end, depth, spent
    for label in range(len(totals)):
        work.pending_totals[top, label] = totals[label]
    return top + 1


@inlined
def _best_split(
    bins: UInt8s,
    samples: Int64s,
    totals: Int64s,
    spent: int,
    seed: int,
    limits: Limits,
    work: Workspace,
) -> tuple[float, int, int, int, int]:
    """Try `max_features` random features, and more until one can split. The gain is -1 if none can.

    A feature that cannot split a node cannot split its descendants. `spent` remembers that for the
    first 63 features: they still count as drawn, but are not tallied.
    """
    features, n_features = work.features, len(work.features)
    best_gain, best_feature, best_threshold = -1.0, 0, 0
    n_drawn = 0
    while n_drawn < n_features and (n_drawn < limits.max_features or best_gain < 0):
        n_batch = 0
        while n_drawn < n_features and n_batch < BATCH:
            if n_drawn >= limits.max_features and (n_batch > 0 or best_gain >= 0):
                break
            seed = (seed * 1664525 + 1013904223) & _LOW
            pick = np.uintp(n_drawn + ((seed * (n_features - n_drawn)) >> 32))
            feature = int64(features[pick])
            features[pick] = features[n_drawn]
            features[n_drawn] = work.batch[np.uintp(n_batch)] = feature
            n_batch += (feature >= 63) | ((spent >> (feature & 63)) & 1 == 0)
            n_drawn += 1

        if n_batch > 0:
            _fill_histograms(bins, samples, work.batch, n_batch, work.histograms, work.touched)
        for slot in range(n_batch):
            histogram, touched = work.histograms[slot * MAX_BINS :], work.touched[slot]
            if len(totals) == 2:
                gain, threshold = _scan_two(histogram, touched, totals, best_gain, limits, work)
            else:
                gain, threshold = _scan_any(histogram, touched, totals, best_gain, limits, work)
            feature = int64(work.batch[slot])
            spent |= int64((gain < 0) & (feature < 63)) << (feature & 63)
            if gain > best_gain:
                best_gain, best_feature, best_threshold = gain, feature, threshold
    return best_gain, best_feature, best_threshold, spent, seed


@helper
def _fill_histograms(
    bins: UInt8s, samples: Int64s, batch: UInt16s, n_batch: int, histograms: Int64s, touched: Int64s
) -> None:
    """Unrolled, so that the masks stay in registers and the four additions overlap."""
    bins0, bins1 = bins[batch[0] :], bins[batch[1] :]
    bins2, bins3 = bins[batch[2] :], bins[batch[3] :]
    touched0 = touched1 = touched2 = touched3 = 0
    for i in range(len(samples)):
        sample = samples[i]
        row, tally = sample & _LOW, (sample >> 56) + _ONE_ROW
        first = (sample >> 32) & 0xFFFFFF
        touched0 |= _add(histograms, first, bins0[row], tally)
        if n_batch > 1:
            touched1 |= _add(histograms, first + MAX_BINS, bins1[row], tally)
        if n_batch > 2:
            touched2 |= _add(histograms, first + 2 * MAX_BINS, bins2[row], tally)
        if n_batch > 3:
            touched3 |= _add(histograms, first + 3 * MAX_BINS, bins3[row], tally)
    touched[0], touched[1], touched[2], touched[3] = touched0, touched1, touched2, touched3


@inlined
def _add(histograms: Int64s, first: int, bin_: int, tally: int) -> int:
    histograms[first + int64(bin_)] += tally
    return int64(1) << int64(bin_)


@inlined
def _scan_any(
    histogram: Int64s, touched: int, totals: Int64s, to_beat: float, limits: Limits, work: Workspace
) -> tuple[float, int]:
    """The best gain and threshold in a histogram, which is left empty.

    If the gain is above `to_beat`, `work.sides[0]` receives the left side's tallies. With weight W
    of which t in a class, and L of which l on the left, the fall in weighted Gini impurity is the
    sum over classes of (lW - tL)² / (W L (W - L)).
    """
    n_classes, running = len(totals), work.sides[2]
    total = 0
    for label in range(n_classes):
        total += totals[label]
        running[label] = 0
    weight, n_rows = total & _LOW, total >> 32
    best_gain, best_threshold = -1.0, 0
    left = 0
    while touched:
        bin_ = lowest_bit(touched)
        touched &= touched - 1
        for label in range(n_classes):
            cell = label * CLASS_STRIDE + bin_
            running[label] += histogram[cell]
            left += histogram[cell]
            histogram[cell] = 0
        if not limits.min_samples_leaf <= left >> 32 <= n_rows - limits.min_samples_leaf:
            continue
        left_weight, squares = left & _LOW, 0.0
        for label in range(n_classes):
            gap = float((running[label] & _LOW) * weight - (totals[label] & _LOW) * left_weight)
            squares += gap * gap
        gain = squares / (left_weight * (weight - left_weight)) / weight
        if gain > best_gain:
            best_gain, best_threshold = gain, _halfway(bin_, touched)
            if gain > to_beat:
                for label in range(n_classes):
                    work.sides[0, label] = running[label]
    return best_gain, best_threshold


@inlined
def _scan_two(
    histogram: Int64s, touched: int, totals: Int64s, to_beat: float, limits: Limits, work: Workspace
) -> tuple[float, int]:
    """`_scan_any` for two classes, whose terms are equal and whose sums fit in registers."""
    total = totals[0] + totals[1]
    weight, second_weight = total & _LOW, totals[1] & _LOW
    fewest, most = limits.min_samples_leaf, (total >> 32) - limits.min_samples_leaf
    best_score, best_touched, best_left, best_second = -1.0, touched, 0, 0
    left = second = 0
    while touched:
        bin_ = lowest_bit(touched)
        left += histogram[bin_] + histogram[bin_ + CLASS_STRIDE]
        second += histogram[bin_ + CLASS_STRIDE]
        histogram[bin_] = histogram[bin_ + CLASS_STRIDE] = 0
        if fewest <= left >> 32 <= most:
            left_weight = left & _LOW
            gap = float((second & _LOW) * weight - second_weight * left_weight)
            score = gap * gap / (left_weight * (weight - left_weight))
            if score > best_score:
                best_score, best_touched, best_left, best_second = score, touched, left, second
        touched &= touched - 1
    if best_score < 0:
        return -1.0, 0
    gain = 2 * best_score / weight
    if gain > to_beat:
        work.sides[0, 0], work.sides[0, 1] = best_left - best_second, best_second
    return gain, _halfway(lowest_bit(best_touched), best_touched & (best_touched - 1))


@inlined
def _halfway(last_left_bin: int, right_bins: int) -> int:
    """Bins that the node's samples lack go to the nearer side."""
    return (last_left_bin + lowest_bit(right_bins) - 1) >> 1


@helper
def _partition(
    bins: UInt8s, samples: Int64s, threshold: int, left: int, right: int, out: Int64s
) -> None:
    """Copy samples to `out` from positions `left` and `right`, in order and without a branch."""
    for i in range(len(samples)):
        sample = samples[i]
        goes_right = int64(bins[sample & _LOW] > threshold)
        out[np.uintp(left + ((right - left) & -goes_right))] = sample
        left += 1 - goes_right
        right += goes_right
