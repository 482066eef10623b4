"""The networks of a job, as one value."""

from ..boost_core.estimating import Backend, Estimator
from ..boost_core.merging import Merger
from ..boost_core.tasks import Networks
from ..models.outline_network import find_outlines


def networks_of(estimator: Backend | Estimator, merger: Merger) -> Networks:
    return Networks(estimator, merger, find_outlines)


def backend_of(networks: Networks) -> Backend:
    """For a job that plans its own passes, which it must then be able to make."""
    assert isinstance(networks.estimator, Backend)
    return networks.estimator
