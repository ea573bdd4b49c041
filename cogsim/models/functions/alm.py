"""ALM and EXAM."""

from cogsim.engine.protocol import View
from cogsim.models.functions.alm_network import Associative, AssociativeParams
from cogsim.models.functions.family import CHANCES, RESPONSE, of_functions
from cogsim.models.functions.frame import CANVAS
from cogsim.models.functions.views import human_learning

ALM = of_functions(
    name="alm",
    title="ALM and EXAM",
    about="Learns a function by associating each x with a y, and can extend what it recalls along a line.",
    assumes="Gaussian input units were linked to output units by weights that began at 0.",
    citation="DeLosh, Busemeyer & McDaniel (1997), Journal of Experimental Psychology: LMC 23, 968-986",
    params=AssociativeParams,
    build=Associative,
    views=(RESPONSE, View("connections", "Connections", human_learning.connections), CHANCES),
    drawing={**CANVAS, "blocks": 10},
)
