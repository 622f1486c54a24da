import pytest

import isalab
from isalab.catalog.targets import all_targets, architectures
from isalab.matrix.operations import operation_names


@pytest.fixture(scope="session")
def every_operation():
    """The name, target and wave size of all that has a layout, on one target of each AMD architecture."""
    return [
        (name, architecture.targets[0], wave)
        for architecture in architectures()
        if architecture.vendor == "AMD"
        for name in operation_names(all_targets()[architecture.targets[0]])
        for wave in architecture.wave_sizes
    ]


@pytest.fixture(scope="session", params=["every eighth", pytest.param("the rest", marks=pytest.mark.slow)])
def every_mma(every_operation, request):
    """Each operation, and F8F6F4 with each width too. Plain pytest runs only the small part."""
    settings = [
        (operation, types)
        for operation in every_operation
        for types in [{}]
        + [{"a_type": "fp6", "b_type": "fp4"}, {"a_type": "fp4", "b_type": "bf6"}]
        * ("f8f6f4" in operation[0])
    ]
    assert len(settings) > 300
    return [
        isalab.mma(*operation, **types)
        for at, (operation, types) in enumerate(settings)
        if (at % 8 == 0) == (request.param == "every eighth")
    ]
