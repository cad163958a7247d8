import pytest

from taxo_platform.domain.errors import InputError
from taxo_platform.sources import Access, confine, fetch, is_url, redact
from taxo_platform.sources.access import check_address


@pytest.fixture
def access(tmp_path):
    for folder in ("first", "second", "first-but-not"):
        (tmp_path / folder).mkdir()
    (tmp_path / "second/fruit.tsv").write_text("fruit")
    (tmp_path / "first-but-not/secret.tsv").write_text("secret")
    return Access(folders=(tmp_path / "first", tmp_path / "second"))


def digest(path, access=None):
    with fetch(str(path), access=access) as fetched:
        return fetched.sha256


def test_a_relative_path_is_looked_for_in_each_folder(access, tmp_path):
    assert confine("fruit.tsv", access) == tmp_path / "second/fruit.tsv"
    assert confine("new.tsv", access) == tmp_path / "first/new.tsv"


def test_paths_that_leave_the_folders_are_refused(access, tmp_path):
    secret = tmp_path / "first-but-not/secret.tsv"
    (tmp_path / "first/link.tsv").symlink_to(secret)
    for path in (secret, "../first-but-not/secret.tsv", tmp_path / "first/link.tsv", tmp_path / "first"):
        with pytest.raises(InputError, match="TAXO_IMPORT_FOLDERS"):
            digest(path, access)
    assert confine(tmp_path / "first/link.tsv", None) == secret


def test_no_folders_allow_nothing():
    with pytest.raises(InputError, match="TAXO_IMPORT_FOLDERS"):
        confine("fruit.tsv", Access())


@pytest.mark.parametrize(("path", "words"), [("a\0b", "not a usable"), ("gone", "does not exist"), ("", "No source")])
def test_unusable_paths(access, path, words):
    with pytest.raises(InputError, match=words):
        digest(path, access)


def test_a_folders_digest_follows_its_content(access, tmp_path):
    before = digest(tmp_path / "second")
    assert digest(tmp_path / "second") == before
    (tmp_path / "second/fruit.tsv").write_text("pear")
    assert digest(tmp_path / "second") != before


# These are only judged as numbers: nothing is resolved or connected to.
@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "192.168.0.9", "169.254.7.7", "100.64.0.1", "0.0.0.0", "224.0.0.9"),
        *("::1", "fe80::1%lo", "fd00::1", "fec0::1", "::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::"),
    ],
)
def test_addresses_that_are_not_public(address):
    with pytest.raises(InputError, match="TAXO_PRIVATE_HOSTS"):
        check_address("files.test", address, Access(private_hosts=("other.test", "172.16.0.0/12")))


@pytest.mark.parametrize("address", ["1.2.3.4", "2600::1", "::ffff:1.2.3.4"])
def test_public_addresses_pass(address):
    assert check_address("files.test", address, Access()) is None


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("https://me:pw@host.test/a.obo?key=k&flag#part", "https://***@host.test/a.obo?key=***&***#***"),
        ("https://me:p/w@d@host.test/a", "https://***@host.test/a"),
        ("https://token@host.test/a", "https://***@host.test/a"),
        ("https://me:pw@host.test/a?mail=a@b&key=k", "https://***@***"),
        ("https://host.test:8080/@scope/a.ttl", "https://host.test:8080/@scope/a.ttl"),
        ("https:/me:pw@host.test/a", "***@host.test/a"),
        ("host.test/a?key=k", "host.test/a?key=***"),
        ("data/me@work/what?.tsv", "data/me@work/what?.tsv"),
    ],
)
def test_redact(source, shown):
    assert redact(source) == shown


def test_only_http_and_https_are_fetched():
    assert is_url("ftp://host.test/a") and not is_url("C:/data/a.tsv")
    with pytest.raises(InputError, match="not an http or https"):
        digest("ftp://host.test/a")
