"""The model file: JSON that holds moments and directions, and neither code nor specimens."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
import numpy as np

from burnaby.core.arrays import Floats
from burnaby.core.mixture import Correction
from burnaby.core.moments import Moments
from burnaby.core.rule import Form, build_rule
from burnaby.core.scatter import Scatter
from burnaby.core.typicality import Reference
from burnaby.data import limits
from burnaby.errors import InputError
from burnaby.io.writing import PathLike, paths_among

if TYPE_CHECKING:
    from burnaby.model.model import Model

VERSION = 2
LARGEST_FILE = 4 << 30

Matrix = list[list[float]]
Amount = Annotated[float, msgspec.Meta(ge=0)]


class _Header(msgspec.Struct):
    format: Literal["burnaby-model"]
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Scatter(msgspec.Struct, forbid_unknown_fields=True):
    rooted: bool
    values: Matrix


class _Reference(msgspec.Struct, forbid_unknown_fields=True):
    scales: list[Annotated[float, msgspec.Meta(gt=0)]]
    distances: Annotated[list[Amount], msgspec.Meta(min_length=3)]
    deflated: bool = False  # format 1 lacks the key, and its distances are not deflated


class _Correction(msgspec.Struct, forbid_unknown_fields=True):
    values: list[Annotated[float, msgspec.Meta(ge=-100, le=100)]]
    errors: list[Annotated[float, msgspec.Meta(ge=0, le=10)]]


class _File(_Header, forbid_unknown_fields=True):
    columns: Annotated[list[str], msgspec.Meta(min_length=1)]
    used: Annotated[list[Annotated[int, msgspec.Meta(ge=0)]], msgspec.Meta(min_length=1)]
    id_column: str | None
    log: bool
    groups: Annotated[list[str | bool | int | float], msgspec.Meta(min_length=2)]
    priors: list[Amount]
    counts: list[Amount]
    means: Matrix
    within: _Scatter
    by_group: list[_Scatter]
    known: Matrix
    estimated: Matrix
    shrinkage: Literal["auto"] | Annotated[float, msgspec.Meta(ge=0, le=1)]
    n_components: Annotated[int, msgspec.Meta(ge=1)] | None
    reference: _Reference | None
    correction: _Correction


def _is_json(label: object) -> bool:
    return isinstance(label, str | int) or (isinstance(label, float) and bool(np.isfinite(label)))


def _saved_reference(reference: Reference) -> _Reference:
    return _Reference(reference.scales.tolist(), reference.distances.tolist(), reference.deflated)


def encode(model: "Model") -> bytes:
    rule = model.rule
    moments, form = rule.moments, rule.form
    scatters = (each.without_rows() for each in (moments.within, *moments.by_group))
    within, *by_group = (_Scatter(each.rooted, each.array.tolist()) for each in scatters)
    labels = [each.item() if isinstance(each, np.generic) else each for each in model.labels]
    record = _File(
        "burnaby-model",
        VERSION,
        list(model.columns),
        rule.space.columns.tolist(),
        model.id_column,
        model.log,
        [each if _is_json(each) else str(each) for each in labels],
        model.priors.tolist(),
        moments.weights.tolist(),
        moments.means.tolist(),
        within,
        by_group,
        rule.known.tolist(),
        rule.estimated.tolist(),
        "auto" if form.shrinkage == "auto" else float(form.shrinkage),
        form.n_components and int(form.n_components),
        _saved_reference(model.reference) if model.reference else None,
        _Correction(model.correction.values.tolist(), model.correction.errors.tolist()),
    )
    return msgspec.json.encode(record) + b"\n"


def read(path: PathLike) -> dict[str, Any]:
    """The fields of the model in a file."""
    try:
        file = paths_among(path)[0]
        if file.stat().st_size > LARGEST_FILE:
            raise ValueError("it is over 4 GB")
        data = file.read_bytes()
        version = msgspec.json.decode(data, type=_Header).version
        if version <= VERSION:
            with np.errstate(over="raise", invalid="raise", divide="raise"):
                return _fields(msgspec.json.decode(data, type=_File))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (msgspec.DecodeError, ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not a burnaby model ({error}). Save the model again with "
            "burnaby analyze --save."
        ) from None
    raise InputError(
        f"{path} is in format {version}, from a newer burnaby. This one reads up to format "
        f"{VERSION}. Upgrade burnaby."
    )


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _matrix(values: Matrix, p: int, rows: int | None = None) -> Floats:
    fits = rows in (None, len(values)) and all(len(row) == p for row in values)
    _require(fits, "a matrix has the wrong size")
    return np.array(values, float).reshape(-1, p)


def _scatter(saved: _Scatter, p: int) -> Scatter:
    array = _matrix(saved.values, p, None if saved.rooted else p)
    if not saved.rooted:
        scale = np.sqrt(np.abs(array.diagonal())) + (array.diagonal() == 0)
        scaled = array / scale / scale[:, None]
        _require(np.allclose(scaled, scaled.T), "a scatter matrix is not symmetric")
        _require(np.linalg.eigvalsh(scaled)[0] > -1e-6 * p, "a variance is negative")
    return Scatter(array, saved.rooted)


def _reference(saved: _Reference) -> Reference:
    return Reference(np.array(saved.scales), np.sort(saved.distances), saved.deflated)


def _fields(file: _File) -> dict[str, Any]:
    g, p, saved = len(file.groups), len(file.columns), file.reference
    limits.check_groups(g)
    limits.check_shape(len(file.within.values), p, 1)
    lengths = [file.priors, file.counts, file.by_group or file.groups, set(file.groups)]
    values, errors = file.correction.values, file.correction.errors
    lengths += [values[1:], errors[1:], saved.scales if saved else file.groups]
    _require(all(len(each) == g for each in lengths), "the lists disagree on the groups")
    _require(values[0] > 0, "the correction is not positive")
    _require(file.used == sorted(set(file.used)) and file.used[-1] < p, "`used` is out of order")
    _require(abs(sum(file.priors) - 1) < 1e-6, "the priors do not sum to 1")
    within, *by_group = (_scatter(each, p) for each in (file.within, *file.by_group))
    moments = Moments(np.array(file.counts), _matrix(file.means, p, g), within, tuple(by_group))
    _require(moments.dof > 0 and np.count_nonzero(moments.weights) > 1, "the counts are too small")
    form = Form(bool(by_group), file.shrinkage, file.n_components)
    known, estimated = _matrix(file.known, p), _matrix(file.estimated, p)
    numeric = len(kinds := set(map(type, file.groups))) == 1 and str not in kinds
    return {
        "columns": tuple(file.columns),
        "labels": np.array(file.groups, None if numeric else object),
        "log": file.log,
        "rule": build_rule(moments, known, estimated, np.array(file.used), form),
        "priors": np.array(file.priors),
        "reference": _reference(saved) if saved else None,
        "correction": Correction(np.array(values), np.array(errors)),
        "id_column": file.id_column,
    }
