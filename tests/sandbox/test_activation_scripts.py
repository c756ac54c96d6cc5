from optimizer.sandbox.key_files import is_key_file


def test_only_a_virtual_environments_activation_script_counts_as_a_key_file(tmp_path):
    for name in ("env/pyvenv.cfg", "env/bin/activate", "app/bin/activate"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("export TOKEN=heron")
    assert [is_key_file(tmp_path, f"{top}/bin/activate") for top in ("env", "app")] == [True, False]
