import base64

import pytest
from clubs.models import Note
from django.core import checks
from django.core.files.base import ContentFile

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 100


@pytest.fixture(autouse=True)
def media(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return tmp_path


def file(name, content):
    return {"name": name, "base64": base64.b64encode(content).decode()}


def download(host, note):
    return host.request("tools/call", {"name": "download_note", "arguments": {"id": note.pk}})


@pytest.mark.parametrize("tool", ["create_note", "try_note"])
def test_an_upload_is_stored_whole_on_confirming_and_not_before(host, media, tool):
    arguments = {"title": "盤面", "attachment": file("盤面.png", PNG)}
    preview = host.call(tool, **arguments).data
    shown = {"name": "盤面.png", "content_type": "image/png", "bytes": len(PNG)}
    assert preview["result"]["arguments"] == {"title": "盤面", "attachment": shown}
    assert list(media.iterdir()) == []
    host.call(tool, **arguments, confirmation=preview["confirmation"])
    assert Note.objects.get(title="盤面").attachment.name == "盤面.png"
    assert (media / "盤面.png").read_bytes() == PNG


def test_a_view_that_reads_request_files_takes_an_upload(host):
    result = host.apply("upload_notes", caption="Rules", file=file('a "b"; c.txt', b"Castle"))
    assert Note.objects.get(title="Rules").attachment.read() == b"Castle"
    assert result.data["result"] == {"name": 'a "b"; c.txt', "type": "text/plain"}


def test_a_multipart_view_takes_nested_values_and_passes_the_checks(host):
    album = {"title": "A\r\n--B", "public": False, "tags": ["x", "y"]}
    pages = [{"number": n, "scan": file("p.txt", b"page %d" % n)} for n in (1, 2)]
    result = host.apply("check_album", **album, pages=pages)
    assert result.data["result"] == {**album, "pages": [[1, "page 1"], [2, "page 2"]]}
    assert [each for each in checks.run_checks(tags=["mcp_endpoint"]) if each.is_serious()] == []


def test_a_view_that_takes_the_body_as_one_file_gets_it(host):
    result = host.apply("measure", file=file("棋譜.bin", PNG))
    assert result.data["result"] == {"name": "棋譜.bin", "size": len(PNG)}


@pytest.mark.parametrize(
    ("attachment", "error"),
    [
        ("/etc/hostname", "must be an object"),
        ({"name": "a.txt"}, "must be a file, like"),
        ({"name": "a.txt", "base64": "not base64!"}, "is not valid base64"),
        (file("a\r\nb", b"x"), "needs a name"),
        (file("a.txt", b"x" * 101), "has 101 bytes. Send a file of at most 100."),
    ],
)
def test_a_bad_upload_is_explained(host, options, attachment, error):
    options(MAX_FILE_BYTES=100)
    assert f"attachment: {error}" in host.call("create_note", title="a", attachment=attachment).text


def test_an_image_comes_out_as_an_image_and_as_a_resources_blob(ann, host):
    ann.note.attachment.save("board.png", ContentFile(PNG))
    result = download(host, ann.note)
    encoded = base64.b64encode(PNG).decode()
    assert result["content"][1] == {"type": "image", "data": encoded, "mimeType": "image/png"}
    assert result["structuredContent"] == {
        "download": {"name": "board.png", "content_type": "image/png", "bytes": len(PNG)}
    }
    read = host.request("resources/read", {"uri": f"clubs://files/{ann.note.pk}"})
    assert read["contents"][0]["blob"] == encoded


def test_another_file_comes_out_as_a_resource_and_text_as_text(ann, host):
    ann.note.attachment.save("rules.pdf", ContentFile(b"%PDF"))
    assert download(host, ann.note)["content"][1]["resource"] == {
        "uri": "download:///rules.pdf",
        "mimeType": "application/pdf",
        "blob": "JVBERg==",
    }
    ann.note.attachment.save("moves.csv", ContentFile(b"e4,e5"))
    assert host.call("download_note", id=ann.note.pk).text == "e4,e5"


def test_a_download_stops_at_the_limit(ann, host, options):
    options(MAX_FILE_BYTES=5000)
    ann.note.attachment.save("board.png", ContentFile(PNG))
    assert "over the limit of 5000 bytes" in host.call("download_note", id=ann.note.pk).text
    assert "over the limit of 5000 bytes" in host.call("feed_notes").text
