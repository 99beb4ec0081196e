from . import composite as composite
from . import datasets as datasets
from .analysis import Analysis as Analysis
from .analysis import analyze as analyze
from .core.restricted import restricted_eigh as restricted_eigh
from .errors import BurnabyError as BurnabyError
from .errors import BurnabyWarning as BurnabyWarning
from .errors import InputError as InputError
from .errors import NotTestableError as NotTestableError
from .estimators.classifiers import InvariantLDA as InvariantLDA
from .estimators.classifiers import InvariantQDA as InvariantQDA
from .estimators.pca import InvariantPCA as InvariantPCA
from .inference.dimensionality import dimensionality as dimensionality
from .inference.permutation import permutation_test as permutation_test
from .model.model import Model as Model
from .model.model import load as load
from .model.parameters import from_parameters as from_parameters
from .simulation.hwang import hwang_tables as hwang_tables
from .simulation.planning import plan_study as plan_study
from .simulation.size import simulate_size as simulate_size
from .spec.ignore import Covariate as Covariate
from .spec.ignore import Directions as Directions
from .spec.ignore import Factor as Factor
from .spec.ignore import Growth as Growth
from .spec.ignore import Size as Size
from .validation.leave_one_out import leave_one_out as leave_one_out

__version__: str
