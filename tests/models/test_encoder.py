import shutil
import subprocess
import sys

import numpy as np
import pytest

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.models.defaults import ENGLISH_ENCODER, QUANTISED_ENCODERS
from taxo_platform.models.encoder import MAX_TOKENS, Encoder
from taxo_platform.models.hub import locate

TEXTS = ["owl", "a bird that hunts at night", "x", "the study of stars and of galaxies", "eel"]


@pytest.mark.parametrize("name", QUANTISED_ENCODERS)
def test_vectors_agree_with_the_librarys_own(name):
    from sentence_transformers import SentenceTransformer

    folder, texts = str(locate(name).folder), [*TEXTS, "Größe der Bäume", "鳥", "long " * 200]
    library = SentenceTransformer(folder, device="cpu")
    library.max_seq_length = MAX_TOKENS
    expected = library.encode(texts, normalize_embeddings=True)
    # By its name a default encoder runs in 8 bits, and as a folder it does not.
    for given, least in ((name, 0.98), (folder, 0.999)):
        assert ((Encoder(locate(given))(texts) * expected).sum(axis=1) > least).all()


def test_a_vector_does_not_depend_on_its_company():
    encoder = Encoder(locate(ENGLISH_ENCODER))
    assert np.allclose(encoder(TEXTS)[[0, 1, 2]], [encoder([text])[0] for text in TEXTS[:3]], atol=1e-4)


def test_the_runtimes_telemetry_is_off_before_it_is_imported():
    script = "import os, sys, taxo_platform; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], env={}, text=True).split() == ["1", "False"]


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
