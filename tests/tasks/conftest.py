import pytest

from taxo_platform.models.defaults import ENGLISH_ENCODER
from taxo_platform.models.encoder import Encoder, remembering
from taxo_platform.models.hub import locate
from taxo_platform.tasks.placement.catalogue import Catalogue


@pytest.fixture(scope="session")
def embed():
    return remembering(Encoder(locate(ENGLISH_ENCODER)))


@pytest.fixture(scope="session")
def catalogue(animals, embed):
    return Catalogue(animals, embed)
