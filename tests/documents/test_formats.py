from email.message import EmailMessage

import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from reportlab.pdfgen.canvas import Canvas

from office_tasks.documents import has_revisions, preview, read_text


def test_a_path_may_be_a_string(tmp_path):
    file = tmp_path / "a.txt"
    file.write_text("line\n" * 100, encoding="utf-8")
    assert read_text(str(file), limit=80) == read_text(file, limit=80)
    assert preview(str(file), 80).startswith("line\nline")
    assert not has_revisions(str(file))


def test_slides(tmp_path):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Results"
    box = (0, 0, 100, 100)
    slide.shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(*box).text = "grouped"
    slide.shapes.add_table(1, 2, *box).table.cell(0, 1).text = "cell"
    data = CategoryChartData()
    data.categories = ["Q1", "Q2"]
    data.add_series("Sales", [None, 4])
    slide.shapes.add_chart(XL_CHART_TYPE.LINE, *box, data)
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    deck.save(tmp_path / "a.pptx")
    assert read_text(tmp_path / "a.pptx").splitlines() == [
        "## Slide 1",
        "Results",
        "grouped",
        "|  | cell |",
        "[Chart]",
        "|  | Q1 | Q2 |",
        "| Sales |  | 4 |",
        "[Notes] Speak slowly",
    ]


def test_pdf(tmp_path):
    canvas = Canvas(str(tmp_path / "a.PDF"))
    canvas.drawString(50, 700, "Total 1,200")
    canvas.textAnnotation("Too high")
    canvas.showPage()
    canvas.acroForm.textfield(name="city", value="Oslo")
    canvas.showPage()
    canvas.save()
    assert read_text(tmp_path / "a.PDF").splitlines() == [
        "## Page 1 of 2",
        "Total 1,200",
        "[Comment] Too high",
        "## Page 2 of 2",
        "[No text: the page is blank or scanned]",
        "[Field city] Oslo",
    ]


def test_mail(tmp_path):
    message, forwarded = EmailMessage(), EmailMessage()
    message["Subject"], forwarded["Subject"] = "Café", "Earlier"
    message.set_content("<style>p {}</style><p>Pay &amp;\n<b>go</b></p><p>Now</p>", subtype="html")
    message.add_attachment(b"\0", "application", "pdf", filename="bill.pdf")
    forwarded.set_content("Déjà vu", charset="latin-1")
    message.add_attachment(forwarded)
    (tmp_path / "a.eml").write_bytes(message.as_bytes())
    assert read_text(tmp_path / "a.eml") == (
        "Subject: Café\n\nPay & go\nNow\n[Attachment] bill.pdf\n"
        "[Attached message]\nSubject: Earlier\n\nDéjà vu"
    )


def test_calendar(tmp_path):
    (tmp_path / "a.ics").write_text(
        "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Plan\\, then\n  do\n"
        "DTSTART;TZID=Europe/Oslo:20240501T090000 \n"
        "RRULE:FREQ=WEEKLY\nEXDATE;VALUE=DATE:20240508\nATTENDEE;CN=Desk:mailto:desk@example.org\nEND:VEVENT\n"
        "BEGIN:VEVENT\nSUMMARY:Broken\nDTSTART:soon\nEND:VEVENT\nEND:VCALENDAR\n",
        encoding="utf-8-sig",
    )
    good, broken = read_text(tmp_path / "a.ics").split("\n## Event: Broken\n")
    assert good.splitlines() == [
        "## Event: Plan, then do",
        "Start: 2024-05-01 09:00 Europe/Oslo",
        "Repeats: FREQ=WEEKLY",
        "Except on: 2024-05-08",
        "Attendee: desk@example.org (Desk)",
    ]
    assert "[Unreadable DTSTART]" in broken


def test_csv_keeps_its_delimiters_and_quotes(tmp_path):
    (tmp_path / "a.csv").write_bytes('\ufeffname;sum\r\n"é;b";1,5\r\n'.encode())
    assert read_text(tmp_path / "a.csv") == 'name;sum\n"é;b";1,5'


def test_a_limit_is_kept_and_announced(tmp_path):
    path = tmp_path / "a.log"
    path.write_text("".join(f"line {number}\n" for number in range(40)), encoding="utf-8")
    whole = read_text(path)
    for limit in range(50, len(whole)):
        for text in (read_text(path, limit=limit), preview(path, limit)):
            assert len(text) <= limit
            assert text.splitlines()[-1].startswith("[The rest is left out")
    assert read_text(path, limit=len(whole)) == preview(path, len(whole)) == whole
    assert preview(path, 54) == "line 0\nline 1\n[The rest is left out; 40 lines in all]"


def test_reading_stops_at_the_limit(tmp_path):
    (tmp_path / "a.log").write_bytes(b"fine\n" * 10_000 + b"\xff")
    assert read_text(tmp_path / "a.log", limit=100).startswith("fine\n")
