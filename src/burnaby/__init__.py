"""Discriminant analysis that ignores what shouldn't count.

Names are imported on first use, so that no command pays for a library that it does not need.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from burnaby import composite as composite
    from burnaby import datasets as datasets
    from burnaby.analysis import Analysis as Analysis
    from burnaby.analysis import analyze as analyze
    from burnaby.core.restricted import restricted_eigh as restricted_eigh
    from burnaby.errors import BurnabyError as BurnabyError
    from burnaby.estimators.classifiers import InvariantLDA as InvariantLDA
    from burnaby.estimators.classifiers import InvariantQDA as InvariantQDA
    from burnaby.estimators.pca import InvariantPCA as InvariantPCA
    from burnaby.inference.dimensionality import dimensionality as dimensionality
    from burnaby.inference.permutation import permutation_test as permutation_test
    from burnaby.model.ignore import Covariate as Covariate
    from burnaby.model.ignore import Directions as Directions
    from burnaby.model.ignore import Factor as Factor
    from burnaby.model.ignore import Growth as Growth
    from burnaby.model.ignore import Size as Size
    from burnaby.model.model import Model as Model
    from burnaby.model.model import load as load
    from burnaby.model.parameters import from_parameters as from_parameters
    from burnaby.simulation.hwang import hwang_tables as hwang_tables
    from burnaby.simulation.planning import plan_study as plan_study
    from burnaby.simulation.size import simulate_size as simulate_size
    from burnaby.validation.leave_one_out import leave_one_out as leave_one_out

__version__ = "0.1.0"

_MODULES = ("composite", "datasets")
_NAMES = {
    "analysis": ("Analysis", "analyze"),
    "core.restricted": ("restricted_eigh",),
    "errors": ("BurnabyError",),
    "inference.dimensionality": ("dimensionality",),
    "validation.leave_one_out": ("leave_one_out",),
    "model.model": ("Model", "load"),
    "model.ignore": ("Covariate", "Directions", "Factor", "Growth", "Size"),
    "estimators.classifiers": ("InvariantLDA", "InvariantQDA"),
    "estimators.pca": ("InvariantPCA",),
    "model.parameters": ("from_parameters",),
    "inference.permutation": ("permutation_test",),
    "simulation.size": ("simulate_size",),
    "simulation.planning": ("plan_study",),
    "simulation.hwang": ("hwang_tables",),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted([*_HOMES, *_MODULES])

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return import_module(f"burnaby.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'burnaby' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"burnaby.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return list(__all__)
