"""The plain results that hang on a Profile."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._stats.audit import ASPECT_EDGES, SIDE_EDGES, Audit
from .._stats.binning import trimmed
from .._stats.moments import Moments
from .._stats.quantiles import USUAL_SHARES

Histogram = tuple[NDArray[np.int64], NDArray[np.float64]]


class Dimensions(NamedTuple):
    """Figures for each position of the last axis, or each channel. NaN where there is no value.

    >>> action = profile.features["steps/action"].dimensions
    >>> normalised = (actions - action.mean) / action.std

    Attributes
    ----------
    counts : numpy.ndarray
        How many values each position has.
    min, max, mean, std : numpy.ndarray
        Of those values. `std` is the population's.
    q01, median, q99 : numpy.ndarray
        Their quantiles at 1%, 50% and 99%. `FeatureProfile.quantiles` gives any others.
    quantile_error : float
        The most by which the rank of a quantile is off, as a share of the values. It is 0 for up
        to 16,384 distinct values a position, and about 0.001 for a billion.
    """

    counts: NDArray[np.int64]
    min: NDArray[np.float64]
    max: NDArray[np.float64]
    mean: NDArray[np.float64]
    std: NDArray[np.float64]
    q01: NDArray[np.float64]
    median: NDArray[np.float64]
    q99: NDArray[np.float64]
    quantile_error: float


class Unpadded(NamedTuple):
    """A feature's figures without its padding or no-data values.

    >>> profile.features["state/future/x"].unpadded.mean

    Attributes
    ----------
    left_out : float
        The share of all values that is padding, from 0 to 1.
    where : str
        What marks it, such as "state/future/valid is 0".
    min, max, mean, std
        Of the other values, or None if there are none.
    """

    left_out: float
    where: str
    min: float | None
    max: float | None
    mean: float | None
    std: float | None


class TrueLengths(NamedTuple):
    """How long padded lists of ids are without their padding.

    >>> max(profile.features["input_ids"].true_lengths.counts)

    Attributes
    ----------
    counts : dict
        Length to its number of lists.
    full : float
        The share of lists with no padding, which may have been cut to fit.
    """

    counts: dict[int, int]
    full: float


class Packing(NamedTuple):
    """How full the packed rows of a list of token ids are.

    >>> profile.features["inputs"].packing.documents_a_row

    Attributes
    ----------
    counts : dict
        A number of documents to how many rows have it.
    documents_a_row : float
        The mean.
    padding : float
        The share of all places that no document fills, from 0 to 1.
    """

    counts: dict[int, int]
    documents_a_row: float
    padding: float


class Coverage(NamedTuple):
    """What the figures of decoded values rest on.

    >>> profile.features["image"].coverage.undecodable

    Attributes
    ----------
    records : int
        The records that were looked at.
    decoded : int
        The pictures, sounds or arrays that were decoded from them.
    undecodable : int
        The records with a value that could not be decoded, and was left out.
    """

    records: int
    decoded: int
    undecodable: int


class ObjectClass(NamedTuple):
    """One class of boxes.

    >>> {each.name: each.boxes for each in profile.objects.classes}

    Attributes
    ----------
    name : str
        As the records have it, or else the label map.
    id : int or None
        Its number, if the records store one.
    boxes, images : int
        How many boxes it has, and on how many pictures.
    small, medium, large : int
        Its boxes with an area under 32×32 pixels, under 96×96, and the rest.
    """

    name: str
    id: int | None
    boxes: int
    images: int
    small: int
    medium: int
    large: int


class Objects(NamedTuple):
    """The boxes of a detection dataset.

    >>> [each.name for each in ds.profile().objects.classes if not each.boxes]

    Attributes
    ----------
    classes : list of ObjectClass
        The commonest first, and last those of the label map that have no boxes.
    boxes, images, images_without_boxes : int
        Over every picture feature that has boxes.
    small, medium, large : int
        Boxes with an area under 32×32 pixels, under 96×96, and the rest.
    unmeasured : int
        Boxes with no area, or on a picture whose size cannot be read.
    sizes : (counts, edges)
        A histogram of the square root of the area, in pixels.
    aspects : (counts, edges)
        A histogram of width over height.
    """

    classes: list[ObjectClass]
    boxes: int
    images: int
    images_without_boxes: int
    small: int
    medium: int
    large: int
    unmeasured: int
    sizes: Histogram
    aspects: Histogram


def dimensions_of(moments: Moments) -> Dimensions:
    figures = (moments.min, moments.max, moments.mean, moments.std)
    low, high, mean, std = (np.where(moments.count, each, np.nan) for each in figures)
    q01, median, q99 = moments.quantiles_at(USUAL_SHARES)
    return Dimensions(moments.count, low, high, mean, std, q01, median, q99, moments.quantile_error)


def objects_of(audit: Audit) -> Objects:
    classes = [
        ObjectClass(name, label, each.boxes, each.images, each.small, each.medium, each.large)
        for _, label, name, _, each in audit.rows()
    ]
    total = audit.total
    return Objects(
        classes,
        total.boxes,
        total.images,
        audit.images_without_boxes,
        total.small,
        total.medium,
        total.large,
        total.boxes - total.measured,
        trimmed(total.sides, SIDE_EDGES),
        trimmed(total.aspects, ASPECT_EDGES),
    )
