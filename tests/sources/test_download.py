import hashlib
import logging
import traceback

import pytest

from taxo_platform.domain.errors import InputError, TaxoError, UnavailableError
from taxo_platform.formats import limits
from taxo_platform.sources import Access, Validators, download, fetch

BODY = b"label\tparents\nfruit\t\npear\tfruit\n"
OK = (200, {}, BODY)
ALLOWED = Access(private_hosts=("files.test",))
PASSWORD, TOKEN = "swordfish", "tok-4711"


def content(url, **options):
    with fetch(url, **options) as fetched:
        return fetched.path.read_bytes()


def test_a_download_has_a_name_a_digest_and_validators_and_is_then_deleted(site):
    site.answers["/my fruit.tsv".replace(" ", "%20")] = [(200, {"ETag": '"1"', "Last-Modified": "then"}, BODY)]
    with fetch(site.url("/my%20fruit.tsv?page=1")) as fetched:
        assert fetched.path.read_bytes() == BODY
    assert (fetched.name, fetched.sha256) == ("my fruit.tsv", hashlib.sha256(BODY).hexdigest())
    assert fetched.validators == Validators('"1"', "then")
    assert not fetched.path.parent.exists()


def test_the_server_may_name_the_file_but_not_its_folder(site):
    site.answers["/export"] = [(200, {"Content-Disposition": 'attachment; filename="../fruit.csv"'}, BODY)]
    with fetch(site.url("/export")) as fetched:
        assert fetched.name == "fruit.csv"


def test_an_unchanged_source_yields_none(site):
    site.answers["/a"] = [(304, {}, b"")]
    with fetch(site.url("/a"), validators=Validators('"1"', "then")) as fetched:
        assert fetched is None
    headers = site.requests[0][1]
    assert (headers["If-None-Match"], headers["If-Modified-Since"]) == ('"1"', "then")


def test_passing_faults_are_retried(site):
    site.answers["/a"] = [(503, {}, b""), (200, {"Content-Length": 999}, BODY), OK]
    assert content(site.url("/a")) == BODY


@pytest.mark.parametrize(
    ("answer", "kind", "words", "tries"),
    [
        ((404, {}, b""), InputError, "404 Not Found", 1),
        ((401, {}, b""), InputError, "credentials", 1),
        ((304, {}, b""), InputError, "304", 1),
        ((503, {}, b""), UnavailableError, "503", 3),
        ((200, {"Content-Length": 999}, BODY), InputError, "cut short", 3),
        ((200, {"Content-Length": limits.MAX_BYTES + 1}, b""), InputError, "larger than the limit", 1),
        ((302, {"Location": "/a"}, b""), InputError, "redirects more than", 11),
        ((302, {"Location": "file:///fruit.tsv"}, b""), InputError, "not an http or https", 1),
    ],
)
def test_failures_name_their_cause(site, answer, kind, words, tries):
    site.answers["/a"] = [answer]
    with pytest.raises(kind, match=words):
        content(site.url("/a"))
    assert len(site.requests) == tries


def test_a_download_of_undeclared_length_stops_at_the_limit(site, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    site.answers["/a"] = [(200, {"Content-Length": None}, BODY)]
    with pytest.raises(InputError, match="larger than the limit"):
        content(site.url("/a"))


def test_a_slow_download_stops_at_the_deadline(site, monkeypatch):
    monkeypatch.setattr(download, "TOTAL_SECONDS", -1)
    site.answers["/a"] = [OK]
    with pytest.raises(InputError, match="took over"):
        content(site.url("/a"))


@pytest.mark.parametrize("access", [None, Access(private_hosts=("127.0.0.0/8",))])
def test_unreachable_servers(site, access):
    with pytest.raises(UnavailableError, match="host name is unknown"):
        content(site.url("/a", host="nowhere.test"), access=access)
    with pytest.raises(UnavailableError, match="refused"):
        content("http://files.test:1/a", access=access)


def test_private_addresses_need_the_allow_list(site):
    site.answers["/a"] = [OK]
    with pytest.raises(InputError, match="TAXO_PRIVATE_HOSTS"):
        content(site.url("/a"), access=Access())
    assert site.connections == []
    assert content(site.url("/a"), access=ALLOWED) == BODY
    assert content(site.url("/a"), access=Access(private_hosts=("127.0.0.0/8",))) == BODY


def test_https_is_guarded_too(site):
    with pytest.raises(InputError, match="TAXO_PRIVATE_HOSTS"):
        content(site.url("/a").replace("http", "https"), access=Access())
    assert site.connections == []


def test_redirects_are_checked(site):
    site.answers = {"/a": [(302, {"Location": site.url("/b", host="other.test")}, b"")], "/b": [OK]}
    with pytest.raises(InputError, match=r"other\.test .* TAXO_PRIVATE_HOSTS"):
        content(site.url("/a"), access=ALLOWED)
    assert [path for path, _ in site.requests] == ["/a"]


def test_the_address_checked_is_the_address_connected_to(site):
    site.answers["/a"] = [OK]
    site.names["files.test"] = ["127.0.0.1", "127.0.0.2"]
    assert content(site.url("/a"), access=Access(private_hosts=("127.0.0.1",))) == BODY
    assert site.connections == ["127.0.0.1"]


def test_a_form_uses_neither_the_operators_proxy_nor_netrc(site, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text(f"machine files.test login me password {PASSWORD}\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", site.url("", host="other.test"))
    monkeypatch.setenv("no_proxy", "")
    site.answers["/a"] = [OK]
    assert content(site.url("/a"), access=ALLOWED) == BODY
    assert "Authorization" not in site.requests[0][1]


def test_credentials_follow_a_redirect_only_on_their_own_host(site):
    site.answers = {
        "/a": [(302, {"Location": site.url("/b")}, b"")],
        "/b": [(302, {"Location": site.url("/c", host="other.test")}, b"")],
        "/c": [OK],
    }
    assert content(site.url("/a", user=f"me:{PASSWORD}@")) == BODY
    assert ["Authorization" in headers for _, headers in site.requests] == [True, True, False]


@pytest.mark.parametrize(
    "address",
    ["files.test:{port}/missing", "files.test:{port}/busy", "files.test:{port}/cut", "nowhere.test/a", "[bad/a"],
)
@pytest.mark.parametrize("password", [PASSWORD, f"x/{PASSWORD}"])
def test_secrets_reach_no_message_log_or_chained_error(site, caplog, address, password):
    caplog.set_level(logging.DEBUG)
    site.answers = {"/busy": [(503, {}, b"")], "/cut": [(200, {"Content-Length": 999}, BODY)]}
    with pytest.raises(TaxoError) as caught:
        content(f"http://me:{password}@{address.format(port=site.port)}?key={TOKEN}")
    assert caught.value.__context__ is None
    shown = "".join(traceback.format_exception(caught.value)) + caplog.text
    assert PASSWORD not in shown
    assert TOKEN not in shown
