import zipfile

import docx
import openpyxl
import pytest
from pypdf import PdfWriter

from office_tasks.documents import DocumentError, limits, preview, read_text
from office_tasks.documents.errors import naming

OLE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)


def refused(path, cause):
    for read in (read_text, lambda path: preview(path, 100)):
        with pytest.raises(DocumentError, match=cause) as caught:
            read(path)
        assert str(caught.value).startswith(f"{path}: ")
        assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        *((f"a.{kind}", b"plain words", "damaged") for kind in ("docx", "xlsx", "pptx", "pdf", "ics", "ods")),
        ("a.docx", b"", "is empty"),
        ("a.xlsx", OLE + "EncryptedPackage".encode("utf-16-le"), "encrypted; save"),
        ("a.docx", OLE, "legacy Office"),
        ("a.xls", OLE, "damaged"),
        ("a.png", b"\x89PNG\0", "a picture"),
        ("b.csv", "Müller,5".encode() + b"caf\xe9", "save it as UTF-8"),
        ("c.csv", "名前,金額\n山田太郎,5".encode("shift_jis"), "save it as UTF-8"),
        ("d.csv", "имя,сумма".encode("cp1251"), "save it as UTF-8"),
        ("a.bin", b"\x89PNG\0", "binary"),
        ("a.txt", "hi".encode("utf-16-le"), "save it as UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_message_names_file_and_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    refused(tmp_path / name, cause)


def test_missing_file_and_folder(tmp_path):
    refused(tmp_path / "a.docx", "no such file")
    refused(tmp_path, "not a regular file")


def test_misnamed_and_truncated_packages(tmp_path):
    docx.Document().save(tmp_path / "a.xlsx")
    refused(tmp_path / "a.xlsx", "no workbook")
    openpyxl.Workbook().save(tmp_path / "a.docx")
    refused(tmp_path / "a.docx", "no Word document")
    (tmp_path / "b.docx").write_bytes((tmp_path / "a.xlsx").read_bytes()[:9000])
    refused(tmp_path / "b.docx", "damaged")


def test_encrypted_pdf(tmp_path):
    writer = PdfWriter()
    writer.add_blank_page(100, 100)
    writer.encrypt("secret")
    writer.write(tmp_path / "a.pdf")
    refused(tmp_path / "a.pdf", "encrypted; save")


def test_zip_bomb(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        package.writestr("word/document.xml", bytes(limits.MAX_PARSED_XML + 1))
    refused(tmp_path / "a.docx", "zip bomb")


def test_size_limits(tmp_path, monkeypatch):
    with (tmp_path / "a.pdf").open("wb") as file:
        file.truncate(limits.MAX_FILE + 1)
    refused(tmp_path / "a.pdf", "size limit")
    monkeypatch.setattr(limits, "MAX_CHARACTERS", 100)
    (tmp_path / "a.txt").write_text("word\n" * 100, encoding="utf-8")
    with pytest.raises(DocumentError, match="size limit"):
        read_text(tmp_path / "a.txt")
    assert read_text(tmp_path / "a.txt", limit=80).startswith("word")


def test_a_failure_with_no_message_is_named_by_its_type(tmp_path):
    with pytest.raises(DocumentError, match=r"damaged.*\(EOFError\)"), naming(tmp_path / "a.docx"):
        raise EOFError
