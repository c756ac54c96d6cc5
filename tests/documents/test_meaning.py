"""Formatting, mathematics and layout that change what a text means, and files as people save them."""

import io
import zipfile

import docx
import openpyxl
import pptx
import pytest
import xlsxwriter
from documents.word_files import link, paragraph, run, write
from openpyxl.styles import Font, PatternFill
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from office_tasks.documents import DocumentError, form, libreoffice, preview, read_text
from office_tasks.documents.pictures import is_pictorial, picture

MATH = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'


def styled(text, look):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def math(tag, **parts):
    inner = "".join(f"<m:{name}><m:r><m:t>{text}</m:t></m:r></m:{name}>" for name, text in parts.items())
    return f"<m:oMath {MATH}><m:{tag}>{inner}</m:{tag}></m:oMath>"


def rewritten(path, change):
    with zipfile.ZipFile(path) as package:
        parts = {name: change(name, package.read(name)) for name in package.namelist()}
    with zipfile.ZipFile(path, "w") as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (styled("n", "<w:strike/>") + styled("ot ", "<w:dstrike/>") + run("pay"), "~~not~~ pay"),
        (styled("not", '<w:strike w:val="0"/>'), "not"),
        (styled("not", '<w:rStyle w:val="Child"/>'), "~~not~~"),
        (styled("not", '<w:rStyle w:val="Child"/><w:strike w:val="0"/>'), "not"),
        (styled("open", '<w:highlight w:val="yellow"/>'), "==open=="),
        (styled("draft", "<w:vanish/>"), "[Hidden: draft]"),
        (run("10") + styled("6", '<w:vertAlign w:val="superscript"/>'), "10^(6)"),
        ('<w:r><w:sym w:font="Symbol" w:char="F0A3"/><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>', "≤☑"),
        (math("f", num="1", den="2"), "(1)/(2)"),
        (math("sSup", e="2", sup="3"), "2^(3)"),
        (math("rad", deg="", e="9"), "√(9)"),
        (math("d", e="a+b"), "(a+b)"),
    ],
)
def test_word(tmp_path, content, text):
    styles = (
        '<w:style w:styleId="Gone"><w:rPr><w:strike/></w:rPr></w:style>'
        '<w:style w:styleId="Child"><w:basedOn w:val="Gone"/></w:style>'
    )
    assert read_text(write(tmp_path / "a.docx", paragraph(content), styles=styles)) == text


def test_a_search_for_a_phrase_sees_no_marks(tmp_path):
    path = write(tmp_path / "a.docx", paragraph(run("due in "), styled("30", '<w:highlight w:val="red"/>')))
    assert read_text(path, formatting=False) == "due in 30"


def test_slides_and_mail(tmp_path):
    deck = pptx.Presentation()
    line = deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text_frame.paragraphs[0]
    for text, look in (("30", {"strike": "sngStrike"}), ("10", {}), ("6", {"baseline": "30000"})):
        (part := line.add_run()).text = text
        part.font._element.attrib.update(look)
    deck.save(tmp_path / "a.pptx")
    assert read_text(tmp_path / "a.pptx") == "## Slide 1\n~~30~~10^(6)"
    html = '<p>Pay <span style="text-decoration: line-through"><b>30</b></span>45'
    (tmp_path / "a.eml").write_text(
        'Content-Type: multipart/alternative; boundary="b"\n\n--b\n\nPay 3045\n'
        f"--b\nContent-Type: text/html\n\n{html}\n--b--\n"
    )
    assert read_text(tmp_path / "a.eml").strip() == "Pay ~~30~~45"


@pytest.mark.parametrize(
    ("label", "codec", "word"),
    [
        ("windows-874", "cp874", "สวัสดี"),
        ("gb2312", "gbk", "镕"),
        ("iso-8859-1", "cp1252", "€"),
        ("x", "utf-8", "é"),
    ],
)
def test_a_mails_charset(tmp_path, label, codec, word):
    quoted = "".join(f"={byte:02X}" for byte in word.encode(codec))
    subject = word if label == "x" else f"=?{label}?Q?{quoted}?="
    mail = f"Subject: {subject}\r\nContent-Type: text/plain; charset={label}\r\n\r\n{word}\r\n"
    (tmp_path / "a.eml").write_bytes(mail.encode(codec))
    assert read_text(tmp_path / "a.eml") == f"Subject: {word}\n\n{word}"


@pytest.mark.parametrize("ending", ["\r\n", "\r", "  \n"])
def test_a_mails_soft_line_break(tmp_path, ending):
    mail = f"Content-Transfer-Encoding: quoted-printable\n\nIt was reca={ending}lled"
    (tmp_path / "a.eml").write_bytes(mail.encode())
    assert read_text(tmp_path / "a.eml").strip() == "It was recalled"


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("limit", [None, 100, 101, 102])
def test_text_reads_alike_in_each_encoding(tmp_path, codec, limit):
    text = "café €5 “Müller”\r\n" * 2000
    (tmp_path / "a.csv").write_bytes(text.encode(codec))
    assert read_text(tmp_path / "a.csv", limit=limit).startswith("café €5 “Müller”\ncafé")


def test_a_workbooks_marks_and_drawings(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet, yellow = book.add_worksheet("S"), book.add_format({"bg_color": "#FFFF00"})
        sheet.write_row("A1", ["a", "b"], yellow)
        sheet.write("C1", 5, book.add_format({"font_strikeout": True, "font_color": "red"}))
        sheet.write_rich_string("A2", book.add_format({"font_strikeout": True}), "30", "45")
        sheet.write("B2", 45761, book.add_format({"num_format": 31}))
        sheet.set_row(1, options={"hidden": True})
        sheet.write_column("B4", ["", "", ""], yellow)
        sheet.set_column("D:E", options={"hidden": True})
        sheet.insert_textbox("G3", "Sign here")
        sheet.add_sparkline("F1", {"range": "S!A1:C1"})
        sheet.data_validation("A9", {"validate": "list", "source": ["yes", "no"]})
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"values": "=S!$C$1:$C$2"})
        chart.set_title({"name": "Shares"})
        sheet.insert_chart("G9", chart)
    assert read_text(tmp_path / "a.xlsx").splitlines()[1:] == [
        "A1: a | B1: b | C1: 5 {A:B yellow fill; C red text, struck out}",
        "A2: ~~30~~45 | 2025-04-14 {hidden row}",
        "Rows 4 to 6: {B yellow fill}",
        "[Hidden columns] D:E",
        "[Chart at G9] Shares (pie of S!$C$1:$C$2)",
        "[Text box at G3] Sign here",
        "[Sparklines] F1",
        '[Validation on A9] list "yes,no"',
    ]


def test_a_long_table_shows_the_rows_that_stand_out(tmp_path):
    rows = [[f"id{number}", "n/a" if number == 700 else number] for number in range(1, 1001)]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["A892"].fill = PatternFill("solid", fgColor="FFFF00")
    book.active["A500"].font = Font(bold=True)
    book.save(tmp_path / "a.xlsx")
    text = preview(tmp_path / "a.xlsx", 400)
    assert "out]\nA700: id700 | n/a\nA892: id892 | 892 {A yellow fill}\n" in text and len(text) <= 400
    (tmp_path / "a.csv").write_text("".join(f"{name},{value}\n" for name, value in rows))
    assert "out]\nLine 700: id700,n/a\n" in preview(tmp_path / "a.csv", 900)


def test_a_pdf_keeps_its_columns_and_shows_struck_words(tmp_path):
    table = Table([["Item", "Debit", "Credit"], ["Rent", "900", ""], ["Sale", "", "800"]], colWidths=90)
    table.setStyle([("GRID", (0, 0), (-1, -1), 0.5, "black")])
    clause = Paragraph("It shall <strike>not</strike> <u>pay</u>.")
    SimpleDocTemplate(str(tmp_path / "a.pdf")).build([table, clause])
    _, header, rent, sale, _, marked = read_text(tmp_path / "a.pdf").splitlines()
    assert (
        abs(rent.index("900") - header.index("Debit")) < 3 > abs(sale.index("800") - header.index("Credit"))
    )
    assert marked.rstrip(".") == "[Marked] It shall ~~not~~ pay"
    assert not is_pictorial(tmp_path / "a.pdf")


def test_a_pdf_in_two_columns_of_prose_is_read_column_by_column(tmp_path):
    columns = [
        ["The buyer shall pay", "the price in full."],
        ["The seller may not", "cancel the order later."],
    ]
    page = Canvas(str(tmp_path / "a.pdf"))
    for across, column in enumerate(columns):
        for down, line in enumerate(column):
            page.drawString(50 + 250 * across, 700 - 14 * down, line)
    page.save()
    assert read_text(tmp_path / "a.pdf").splitlines()[1:] == [*columns[0], *columns[1]]


def test_a_scan_with_a_typed_stamp_is_flagged_and_can_be_drawn(tmp_path):
    page = Canvas(str(tmp_path / "a.pdf"), pagesize=(200, 300))
    page.drawImage(ImageReader(Image.new("RGB", (20, 30), "red")), 0, 0, 200, 300)
    page.drawString(5, 5, "Page 1")
    page.save()
    assert "Page 1\n[Scanned" in read_text(tmp_path / "a.pdf") and is_pictorial(tmp_path / "a.pdf")
    jpeg, pages = picture(tmp_path / "a.pdf")
    red, green, _ = Image.open(io.BytesIO(jpeg)).getpixel((400, 400))
    assert (pages, red > 240, green < 20) == (1, True, True)
    with pytest.raises(DocumentError, match="no page 2"):
        picture(tmp_path / "a.pdf", 2)


def test_what_word_opens_is_not_damaged(tmp_path):
    document = docx.Document()
    document.add_paragraph("The fee is 40.")
    dangling = (link("x", "image", "../NULL") + link("y", "hyperlink", "#_top") + "</Relationships>").encode()
    changes = [
        lambda name, content: content.replace(b"</Relationships>", dangling),
        lambda name, content: content.replace(
            b"schemas.openxmlformats.org/wordprocessingml/2006", b"purl.oclc.org/ooxml/wordprocessingml"
        ).replace(b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/officeDocument"),
    ]
    for change in changes:
        document.save(tmp_path / "a.docx")
        path = rewritten(tmp_path / "a.docx", change)
        assert (read_text(path), form.damage(path)) == ("The fee is 40.", None)


def test_an_export_that_is_only_named_xls(tmp_path):
    (tmp_path / "a.xls").write_text("name\tsum\n")
    book = openpyxl.Workbook()
    book.active["A1"] = 5
    book.save(tmp_path / "b.xls")
    assert [read_text(tmp_path / name) for name in ("a.xls", "b.xls")] == [
        "name\tsum",
        "## Sheet: Sheet\nA1: 5",
    ]


def test_without_libreoffice_an_old_format_is_refused_with_the_fix(tmp_path, monkeypatch):
    monkeypatch.setattr(libreoffice, "_PROGRAMS", ())
    (tmp_path / "a.doc").write_bytes(b"x")
    with pytest.raises(DocumentError, match=r"install that, or save the file as \.docx"):
        read_text(tmp_path / "a.doc")


@pytest.mark.slow
@pytest.mark.needs("soffice")
@pytest.mark.parametrize("ending", [".doc", ".odt", ".rtf"])
def test_other_formats_read_as_word_does(tmp_path, ending):
    document = docx.Document()
    document.add_paragraph("Café ").add_run("30").font.strike = True
    document.save(tmp_path / "a.docx")
    with libreoffice.converted(tmp_path / "a.docx", ending) as copy:
        assert read_text(copy) == "Café ~~30~~"


@pytest.mark.slow
@pytest.mark.needs("soffice")
def test_a_link_in_a_converted_file_reads_no_other_file(tmp_path):
    (tmp_path / "other.txt").write_text("heron")
    document = docx.Document()
    document.add_paragraph("MARK")
    document.save(tmp_path / "a.docx")
    section = (
        '<text:section text:name="s"><text:section-source xlink:type="simple" text:filter-name="Text" '
        f'xlink:href="{(tmp_path / "other.txt").as_uri()}"/>'
        "<text:p>kept</text:p></text:section></office:text>"
    )
    with libreoffice.converted(tmp_path / "a.docx", ".odt") as copy:
        rewritten(copy, lambda name, content: content.replace(b"</office:text>", section.encode()))
        assert read_text(copy) == "MARK\nkept"
