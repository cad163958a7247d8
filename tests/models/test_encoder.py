import shutil

import numpy as np
import pytest

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.models.defaults import ENGLISH_ENCODER
from taxo_platform.models.encoder import Encoder
from taxo_platform.models.hub import locate

TEXTS = ["owl", "a bird that hunts at night", "x", "the study of stars and of galaxies", "eel"]


def test_vectors_agree_with_the_librarys_own():
    from sentence_transformers import SentenceTransformer

    files = locate(ENGLISH_ENCODER)
    expected = SentenceTransformer(str(files.folder), device="cpu").encode(TEXTS, normalize_embeddings=True)
    assert ((Encoder(files)(TEXTS) * expected).sum(axis=1) > 0.999).all()


def test_a_vector_does_not_depend_on_its_company():
    encoder = Encoder(locate(ENGLISH_ENCODER))
    assert np.allclose(encoder(TEXTS)[1], encoder(TEXTS[1:2])[0], atol=2e-3)


def test_a_folder_is_known_by_its_weights(tmp_path):
    folder = shutil.copytree(locate(ENGLISH_ENCODER).folder, tmp_path / "model")
    revision = locate(str(folder)).revision
    (folder / "model.safetensors").write_bytes(b"damaged")
    with pytest.raises(UnavailableError, match="changed since training"):
        locate(str(folder), revision)
    with pytest.raises(UnavailableError, match="cannot be loaded as an encoder"):
        Encoder(locate(str(folder)))(TEXTS)


@pytest.mark.parametrize("files", [["pytorch_model.bin"], ["model.safetensors", "2_Dense/pytorch_model.bin"]])
def test_pickled_weights_are_refused(tmp_path, files):
    (tmp_path / "2_Dense").mkdir()
    for file in files:
        (tmp_path / file).write_bytes(b"")
    with pytest.raises(UnavailableError, match="pickles"):
        locate(str(tmp_path))
