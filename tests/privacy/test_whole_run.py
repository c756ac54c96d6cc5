from scenes import cast, edit, narrates, works, writes

from optimizer.privacy import contents


def test_a_run_reads_each_input_once_for_all_its_checks(play, monkeypatch):
    read, read_text = [], contents.read_text
    monkeypatch.setattr(contents, "read_text", lambda path, limit: read.append(path.name) or read_text(path))

    def agent(request):
        return works(request) if "Act now" in request.system else narrates(request)

    result, _ = play(cast(agent, writes(edit("act", {"tools.md": "Act now."}))))
    assert result.status == "improved" and read.count("sales.csv") == 1 and "total.txt" in read
