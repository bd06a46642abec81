from . import simulate
from .decomposition.coroica import CoroICA
from .errors import InputError, NotApplicable
from .features.regions import roi_signals
from .features.spectra import bandpower
from .graph import Graph
from .invariance.anchor import AnchorRegression
from .invariance.icp import ICP
from .invariance.stabilized import StabilizedRegression
from .study import Study, read_study
from .undersampling.bold import BoldNetwork
from .undersampling.closest import closest_graphs
from .undersampling.measured import measured_graph
from .undersampling.rasl import rasl
from .undersampling.var import UndersampledVAR
from .validation.definitions import compare_definitions
from .validation.edges import edge_stability
from .validation.held_out import leave_one_environment_out

__version__: str
__all__ = [
    "ICP",
    "AnchorRegression",
    "BoldNetwork",
    "CoroICA",
    "Graph",
    "InputError",
    "NotApplicable",
    "StabilizedRegression",
    "Study",
    "UndersampledVAR",
    "bandpower",
    "closest_graphs",
    "compare_definitions",
    "edge_stability",
    "leave_one_environment_out",
    "measured_graph",
    "rasl",
    "read_study",
    "roi_signals",
    "simulate",
]
