"""Folders and patterns behind URLs: in memory, in a zip, on FTP and on S3."""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import spex
from spex.driver.settings import Settings
from tests.cluster.documents import bibliography
from tests.source import stores
from tests.source.helpers import read_all, records, zipped

fsspec = pytest.importorskip("fsspec")

DOCUMENTS = ["d/a#.xml", "d/r1.xml", "d/r[1].xml", "d/sub/s.xml"]
FILES = {name: f"<r>{name}</r>".encode() for name in [*DOCUMENTS, "d/.h.xml", "d/.git/g.xml"]}
FILES["d/r.dtd"] = b"<!ELEMENT r ANY>"


@pytest.fixture(scope="module")
def s3():
    with stores.bucket() as bucket:
        yield bucket


@pytest.fixture
def ftp(tmp_path):
    """Gives its URL, and the transfers that it was asked for."""
    pytest.importorskip("pyftpdlib")
    from pyftpdlib import authorizers, handlers, ioloop, servers

    transfers, is_over = [], threading.Event()

    class Handler(handlers.FTPHandler):
        authorizer = authorizers.DummyAuthorizer()

        def ftp_RETR(self, file):
            transfers.append(file)
            return super().ftp_RETR(file)

    def serve():
        while not is_over.is_set():
            server.ioloop.loop(0.01, blocking=False)
        server.close_all()

    Handler.authorizer.add_user("me", "hush", str(tmp_path))
    server = servers.FTPServer(("127.0.0.1", 0), Handler, ioloop.IOLoop())
    (thread := threading.Thread(target=serve)).start()
    yield f"ftp://me:hush@127.0.0.1:{server.address[1]}", transfers
    is_over.set()
    thread.join()
    fsspec.get_filesystem_class("ftp").clear_instance_cache()


@pytest.fixture(params=["memory", "zip", "ftp", pytest.param("s3", marks=pytest.mark.thorough)])
def url_of(request, tmp_path):
    """Gives the URL of a path among the FILES."""
    if request.param == "zip":
        (tmp_path / "t.zip").write_bytes(zipped(FILES))
        return lambda path: f"zip://{path}::{tmp_path}/t.zip"
    if request.param == "ftp":
        root = request.getfixturevalue("ftp")[0]
        for name, content in FILES.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
    else:
        is_s3 = request.param == "s3"
        system = request.getfixturevalue("s3")[0] if is_s3 else fsspec.filesystem("memory")
        root = f"{request.param}://bucket"
        for name, content in FILES.items():
            system.pipe_file(f"{root}/{name}", content)
    return lambda path: f"{root}/{path}"


def test_names_patterns_and_folders(url_of):
    for path, names in {
        "d/r[1].xml": ["d/r[1].xml"],
        "d/r[0-9].xml": ["d/r1.xml"],
        "d/r?.xml": ["d/r1.xml"],
        "d/*.xml": DOCUMENTS[:3],
        "d/.*.xml": ["d/.h.xml"],
        "d/s*": ["d/sub/s.xml"],
        "d": DOCUMENTS,
        "d/": DOCUMENTS,
        "*/**/*.xml": DOCUMENTS,
    }.items():
        expected = [(url_of(name).replace("hush", "***"), FILES[name], None) for name in names]
        assert read_all(url_of(path)) == expected, path
    assert len(list(spex.select("/r", url_of("d"), hidden=True, glob="!sub/"))) == 5


def test_ftp_takes_one_transfer(ftp, tmp_path):
    url, transfers = ftp
    (tmp_path / "a.xml").write_bytes(content := records(20_000))
    assert read_all(f"{url}/a.xml")[0][1:] == (content, None)
    assert len(transfers) == 1
    assert "550" in read_all(f"{url}/b.xml")[0][2]


@pytest.mark.thorough
def test_an_object_is_split_and_fetched_about_twice(s3):
    """Once to find the cuts, and once to read between them."""
    (system, sent), content = s3, bibliography(60_000)
    system.pipe_file("bucket/bib.xml", content)
    sent.clear()
    assert spex.evaluate("count(//article)", "s3://bucket/bib.xml") == 60_000
    assert sum(sent) == len(content)

    class Counting(ThreadPoolExecutor):
        def submit(self, call):
            tasks.append(type(call._argument) is tuple)
            return super().submit(call)

    tasks, size = [], len(content) // 4 + 1
    sent.clear()
    with Counting(1) as pool:
        count = spex.evaluate(
            "count(//article)", "s3://bucket/bib.xml", executor=pool, split_bytes=size
        )
    assert (count, sum(tasks)) == (60_000, 4)
    assert 2 * len(content) <= sum(sent) < 2.5 * len(content)


@pytest.mark.thorough
@pytest.mark.parametrize("pattern", ["", "/*.xml"])
def test_a_stream_sees_new_objects(s3, pattern):
    pytest.importorskip("pyspark")
    from spex.spark.files import files_so_far

    system, folder = s3[0], f"s3://bucket/in{len(pattern)}"
    assert files_so_far(folder + pattern, Settings()) == []
    for count, name in enumerate("ab", 1):
        system.pipe_file(f"{folder}/{name}.xml", b"<r/>")
        assert files_so_far(folder + pattern, Settings())[count - 1 :] == [f"{folder}/{name}.xml"]


def test_urls_of_local_files_are_unquoted(tmp_path):
    for name in ("a é.xml", "100%25.xml"):
        (tmp_path / name).write_text(f"<r>{name}</r>", encoding="utf-8")
        url = (tmp_path / name).as_uri()
        [(printed, _, _)] = read_all(url)
        for each in (url, url.replace("///", "//localhost/"), printed):
            assert spex.evaluate("string(/r)", each) == name


def test_no_paths(tmp_path):
    for source in ([], Path(tmp_path).glob("*.xml")):
        with pytest.raises(spex.SourceError, match="no paths"):
            spex.evaluate("/r", source)
