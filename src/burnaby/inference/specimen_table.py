"""A row for each specimen, to take to other programs: its call, scores and adjusted values."""

import numpy as np
import pandas as pd

from burnaby.core.arrays import Floats, project_off, row_basis
from burnaby.core.patterns import alike
from burnaby.data.dataset import Dataset
from burnaby.errors import InputError, Option
from burnaby.model.composition import Unknowns
from burnaby.model.fitting import Fit
from burnaby.model.identification import for_groups
from burnaby.model.predictor import axis_names
from burnaby.validation.accuracy import Validation


def adjusted(fit: Fit, values: Floats) -> Floats:
    """Burnaby's (1966) adjustment: each row moved along the nuisance to where the centre lies.

    A row with gaps is placed by the values that it has, and comes out empty if the nuisance could
    account for them all. Columns that the fit left out are not changed.
    """
    transform, columns, scale = fit.spec.transform, fit.columns, fit.common_scale
    found = np.array(values, float)
    if not len(directions := fit.nuisance.directions[:, columns] / scale):
        return found
    measured, centre = transform.apply(found), fit.moments.centre[columns]
    shifts = (measured[:, columns] - centre) / scale
    free = np.full(shifts.shape, np.nan)
    for index in alike(gaps := ~np.isfinite(shifts)):
        seen = np.flatnonzero(~gaps[index[0]])
        if len(basis := row_basis(directions[:, seen])) < len(seen):
            free[np.ix_(index, seen)] = project_off(shifts[np.ix_(index, seen)], basis)
    found = measured if transform.alignment else found
    found[:, columns] = transform.invert(centre + free * scale)
    return found


def specimen_table(
    fit: Fit,
    dataset: Dataset,
    validation: Validation,
    others: Unknowns,
) -> pd.DataFrame:
    """In the order of the file. The `others` are called by the whole rule, which never saw them."""
    unknowns, unlabelled = others.table, others.batches
    if not dataset.is_whole or validation.calls is None:
        raise InputError(
            "The table is too long to hold, so its specimens cannot be listed.",
            "Analyse a part of it (",
            Option("where"),
            "). Or save the model, and classify the file with it: that gives every specimen's "
            "scores, and a call that is not cross-validated.",
        )
    rows, axes = dataset.rows, axis_names(fit.predictor.axes.shape[1])
    labels = np.array([*rows.layout.labels.tolist(), None], object)
    calls = {
        "id": rows.index,
        "group": labels[rows.codes],
        "predicted": labels[validation.calls.codes],
        "posterior": validation.calls.posteriors,
    }
    scores = dict(zip(axes, fit.predictor.scores(rows.values).T, strict=True))
    table = _with_measurements(fit, pd.DataFrame(calls | scores), adjusted(fit, rows.values))
    if unknowns is None or not unlabelled:
        return table
    codes = unknowns["predicted"].cat.codes.to_numpy()
    calls = {
        "id": unknowns.index,
        "group": np.full(len(codes), None),
        "predicted": labels[codes],
        "posterior": unknowns[for_groups(fit.predictor, "posterior")].to_numpy().max(axis=1),
    }
    scores = {axis: unknowns[axis].to_numpy() for axis in axes}
    values = np.vstack([batch.values for batch in unlabelled])
    if alignment := fit.spec.transform.alignment:
        values[alignment.is_mirrored(values)] = np.nan
    rest = _with_measurements(fit, pd.DataFrame(calls | scores), adjusted(fit, values))
    numbers = np.concatenate([rows.numbers, *(batch.rows for batch in unlabelled)])
    return pd.concat([table, rest]).iloc[numbers.argsort(kind="stable")].reset_index(drop=True)


def _with_measurements(fit: Fit, results: pd.DataFrame, values: Floats) -> pd.DataFrame:
    """Without computed columns, which no longer follow from their adjusted parts.

    A measurement that is named like a result gets a suffix. Many programs ignore case.
    """
    columns = np.flatnonzero(fit.is_original)
    names = [fit.summary.layout.columns[j] for j in columns]
    reserved = {name.lower() for name in results.columns}
    for place, name in enumerate(names):
        if name.lower() in reserved:
            while name.lower() in map(str.lower, names):
                name += "_measured"
            names[place] = name
    return pd.concat([results, pd.DataFrame(values[:, columns], columns=names)], axis=1)
