"""HTTP, against a server on loopback."""

import gzip
import os
import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import spex
from spex.source.remote import expand_url
from spex.source.urls import without_secrets
from tests.cli import helpers
from tests.source.helpers import read_all, records, zipped

BODY = records(100)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.requestline.split()[1], self.headers))
        self.wfile.write(self.server.replies.pop(0))
        if self.server.lingers:
            self.rfile.read()  # until the client leaves


@pytest.fixture
def web(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with serving() as server:
        yield server


@contextmanager
def serving(tls=None):
    """It gives its replies in turn."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.requests, server.replies, server.lingers = [], [], False
        server.host = f"127.0.0.1:{server.server_port}"
        server.url = f"{'https' if tls else 'http'}://{server.host}"
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def reply(body=b"", status="200 OK", **headers):
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()]
    return f"HTTP/1.1 {status}\r\n{''.join(lines)}\r\n".encode() + body


def outcome(url):
    [(_, content, message)] = read_all(url)
    return message or content


def targets(web):
    return [target for target, _ in web.requests]


@pytest.mark.parametrize(
    "target", ["/a%2Fb%7e.xml?x=%2f%2B+&y", "/q?axis=a::b", "/r[1]*.xml", "//a/../b", "/a?"]
)
def test_one_get_of_the_url_as_it_was_spelt(web, target):
    web.replies += [reply(BODY), reply(status="302 Found", Location=web.url + target), reply(BODY)]
    assert outcome(web.url + target) == outcome(f"{web.url}/old") == BODY
    assert targets(web) == [target, "/old", target]


def test_what_no_request_can_hold_is_quoted(web):
    web.replies += [reply(status="301 Moved", Location="ü b%2F"), reply(BODY)]
    assert outcome(f"{web.url}/é d/a#part") == BODY
    assert targets(web) == ["/%C3%A9%20d/a", "/%C3%A9%20d/%C3%BC%20b%2F"]


def test_redirects_end_and_never_lead_to_a_file(web, tmp_path):
    (path := tmp_path / "a.xml").write_bytes(BODY)
    web.replies += [reply(status="302 Found", Location=to) for to in [path.as_uri(), *"a" * 21]]
    assert "not to HTTP" in outcome(web.url)
    assert "more than 20 redirects" in outcome(web.url)


@pytest.mark.parametrize("scheme", ["http:", ""])
def test_a_password_goes_only_to_its_origin(web, scheme):
    with serving() as other:
        places = ("/b", f"{web.url}/c", f"{scheme}//{other.host}/d")
        web.replies += [reply(status="302 Found", Location=to) for to in places]
        other.replies.append(reply(BODY))
        assert outcome(f"http://me:p%40@{web.host}/a?sig=1") == BODY
    assert [headers["Authorization"] for _, headers in web.requests] == ["Basic bWU6cEA="] * 3
    [(target, headers)] = other.requests
    assert (target, headers["Authorization"], headers["Referer"]) == ("/d", None, None)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_https_needs_a_trusted_certificate(web, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    words = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=a"
    words += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*words.split(), "-keyout", key, "-out", certificate], check=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    with serving(tls) as secure:
        web.replies += [reply(status="302 Found", Location=secure.url)] * 2
        secure.replies.append(reply(BODY, Content_Length=len(BODY)))
        assert "certificate verify failed" in outcome(web.url)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert outcome(web.url) == BODY


@pytest.mark.parametrize("password", ["hush hush", "[hush]", "hush\u2100"])
def test_unusual_passwords_are_sent_and_not_shown(web, password):
    web.replies.append(reply(BODY))
    assert read_all(f"http://me:{password}@{web.host}") == [
        (f"http://me:***@{web.host}", BODY, None)
    ]


@pytest.mark.parametrize("words", [[], ["//a", "--dtd"], ["//a", "--schema"]])
def test_a_misplaced_url_keeps_its_secrets(web, words):
    status, _, err = helpers.spex(*words, f"http://me:hush@{web.host}/a?sig=hush")
    assert status == 2 and "me:***@" in err and "hush" not in err


@pytest.mark.parametrize("words", [["-H", "//a"], ["paths"], ["rows", "//a", "-H"]])
@pytest.mark.parametrize("answer", [reply(BODY), reply(b"<a>"), reply(status="403 Forbidden")])
def test_secrets_are_never_printed(web, words, answer):
    web.replies.append(answer)
    _, out, err = helpers.spex(*words, f"http://me:hush@{web.host}/a?n=1&X-Amz-Signature=hush")
    assert f"me:***@{web.host}/a?n=1&X-Amz-Signature=***" in out + err
    assert "hush" not in out + err


@pytest.mark.parametrize(
    "url",
    [
        "zip://a.xml::ftp://me:{0}@{0}@host/a.zip",
        "ftp://me:{0}@host:21/a@b",
        "https://{0}@host/a?sv=1&sig={0}",
        "https://host/a?api_key={0}&access_token={0}&AWSAccessKeyId={0}&key={0}",
    ],
)
def test_kinds_of_secrets(url):
    assert without_secrets("ftp://me:a/b@host/a ftp://host:21/a@b").count("***") == 1
    assert without_secrets(url.format("hush")) == url.replace("{0}@{0}", "{0}").format("***")


@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_the_proxy_variables(web, monkeypatch, variable):
    """The server is its own proxy, and a proxy is given the whole URL."""
    web.replies += [reply(BODY)] * 2
    monkeypatch.setenv(variable, web.url)
    assert outcome(f"{web.url}/a%2F") == BODY
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert outcome(f"{web.url}/b") == BODY
    assert targets(web) == [f"{web.url}/a%2F", "/b"]


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("text/xml; charset=ISO-8859-1", "<r><a>é€</a></r>".encode("cp1252")),
        ('a/b+xml; charset="utf-8"', "<?xml version='1.0' encoding='koi8-r'?><a>é€</a>".encode()),
        ("text/xml; charset=koi8-r", "<a>é€</a>".encode("utf-8-sig")),
        ("text/plain; charset=UTF-8", b"<?xml version='1.0' encoding='cp1252'?><a>\xe9\x80</a>"),
        ("text/plain; charset=cp1252", b"<a>\xe9\x80</a>"),
        ("text/xml; charset=none", "<a>é€</a>".encode()),
        ("application/gzip; charset=koi8-r", gzip.compress("<a>é€</a>".encode())),
    ],
)
def test_the_charset_of_the_content_type(web, kind, body):
    web.replies += [reply(body, Content_Type=kind)] * 2
    assert spex.evaluate("string(//a)", web.url) == "é€"
    assert [list(row.values()) for row in spex.rows("//a", web.url)] == [["é€"]]


def test_retry_after(web, monkeypatch):
    monkeypatch.setattr("spex.source.web.time.sleep", (waits := []).append)
    busy = [reply(status="429 Busy", Retry_After=7)]
    web.replies += [*busy, reply(status="503 No", Retry_After="Sat, 01 Jan 2000 00:00:00 GMT")]
    web.replies += [reply(BODY), reply(status="503 No", Retry_After=3600), *busy * 5]
    assert (outcome(web.url), waits) == (BODY, [7, 0])
    assert outcome(web.url) == "the server answers 503 No, and asks to wait 3,600 seconds"
    assert "429" in outcome(web.url) and not web.replies


def test_a_body_that_is_cut_off_is_an_error(web):
    packed = gzip.compress(b"<a/>" * 1000)
    web.replies += [
        reply(packed, Content_Encoding="gzip"),
        reply(packed[:-8], Content_Encoding="gzip"),
        reply(b"<a/>", Content_Length=8),
        reply(b"4\r\n<a/>\r\n", Transfer_Encoding="chunked"),
        reply(b"<a/>", Content_Length=8, ETag='W/"1"'),
    ]
    assert outcome(web.url) == b"<a/>" * 1000
    assert "gzip data is truncated" in outcome(web.url)
    for _ in range(3):
        assert "broke off after 4 bytes" in outcome(web.url)


@pytest.mark.parametrize(
    ("status", "tag", "start", "is_whole"),
    [("206 Part", '"1"', 900, True), ("200 OK", '"2"', 0, False), ("206 Part", '"2"', 900, False)],
)
def test_a_download_is_resumed_where_the_etag_holds(web, status, tag, start, is_whole):
    span = f"bytes {start}-{len(BODY) - 1}/{len(BODY)}"
    web.replies.append(reply(BODY[:900], Content_Length=len(BODY), ETag='"1"'))
    web.replies.append(reply(BODY[start:], status, Content_Range=span, ETag=tag))
    [(_, content, message)] = read_all(web.url)
    assert (content, not message) == (BODY if is_whole else BODY[:900], is_whole)
    assert [web.requests[1][1][name] for name in ("Range", "If-Range")] == ["bytes=900-", '"1"']


@pytest.mark.parametrize("answer", [b"", reply(b"<a>", Content_Length=9)])
def test_a_silent_server(web, monkeypatch, answer):
    monkeypatch.setenv("SPEX_HTTP_TIMEOUT", "0.05")
    web.replies, web.lingers = [answer], True
    assert "nothing came for 0.05 seconds" in outcome(web.url)


def test_a_cache_in_front_makes_no_folder_of_an_address(web):
    url = f"simplecache::{web.url}/a?b"
    assert (expand_url(url), web.requests) == ([(url, None)], [])


def test_a_member_of_an_archive(web):
    web.replies += [reply(status="404 No"), reply(zipped({"a.xml": b"<a/>", "b.xml": b"<b/>"}))]
    [(name, content, _)] = read_all(f"{web.url}/t.zip/b.xml?sig=hush")
    assert (content, targets(web)[1]) == (b"<b/>", "/t.zip?sig=hush") and "hush" not in name
