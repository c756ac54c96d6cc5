import pytest
from scenes import cast, edit, is_editor, narrates, prefers, works, writes
from scripted import ScriptedServer, bash, steps

from optimizer.errors import UsageError
from optimizer.settings import load_settings


@pytest.fixture
def settings_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "harnessopt.toml"


def test_options_stand_over_the_file_as_people_save_it(settings_file):
    text = 'model = "big"\r\nmax-steps = 9\r\nseed = 1\r\n[models.big]\r\ninput-price = 2\r\n'
    settings_file.write_bytes(text.encode("utf-8-sig"))
    settings = load_settings(seed=5, max_steps=None)
    assert (settings.max_steps, settings.seed, settings.for_model("editor")[1].input_price) == (9, 5, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modle = 'x'", "Did you mean model"),
        ("seed = 'x'", "seed in harnessopt.toml"),
        ("seed =", "line 1|document"),
        ("seed = 1\nmodel = “big”\n", "Line 2 holds curly quotes"),
        ("seed =\u00a01\n", "Line 1 holds a no-break space"),
        ("[models.gpt-4.1]\ntools = true\n", "Quote a name"),
        ("[models.openai/gpt-5]\n", "Quote a name"),
        ("[models.big]\nmax_steps = 9\n", "above the first"),
        ("temperature = 0\n", "belongs in a"),
        ("mount = '/no/such/folder'\n", "mount /no/such/folder does not exist"),
    ],
)
def test_a_wrong_file_names_the_cause(settings_file, text, message):
    settings_file.write_text(text, encoding="utf-8")
    with pytest.raises(UsageError, match=message):
        load_settings()


@pytest.mark.parametrize(
    ("model", "editor", "served"),
    [
        ("openai/a", "openai/b", [True, True]),
        ("ollama/a", "anthropic/b", [True, False]),
        ("local", "openai/b", [False, True]),
        ("qwen3", "claude-sonnet-4-5", [True, False]),
    ],
)
def test_which_models_an_api_base_serves(model, editor, served):
    settings = load_settings(model=model, editor=editor, api_base="http://127.0.0.1:1")
    assert [bool(settings.for_model(role)[1].api_base) for role in ("agent", "editor")] == served


def test_agent_editor_and_judge_can_each_have_their_own_endpoint(play):
    def agent(request):
        return (
            works(request) if "Act" in request.system else steps(request, bash("echo 1 > total.txt"), "Done.")
        )

    editing = cast(narrates, writes(edit("act", {"tools.md": "Act."})))
    with ScriptedServer(editing) as editor, ScriptedServer(cast(narrates, judge=prefers("48213"))) as judge:
        result, server = play(
            agent, editor="openai/e", editor_api_base=editor.url, judge="j", judge_api_base=judge.url
        )
    assert result.status == "improved" and not any(map(is_editor, server.requests))
    assert result.tokens.by_role == {"agent": server.tokens, "editor": editor.tokens, "judge": judge.tokens}
