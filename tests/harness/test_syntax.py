import ast
import gc

import pytest

from harness_components.syntax import parse_python


def test_a_parse_that_a_collection_starts_does_not_break_the_one_under_way():
    def parse_deeper(*_, depth=20):
        return parse_deeper(depth=depth - 1) if depth else ast.parse("1")

    thresholds = gc.get_threshold()
    gc.callbacks.append(parse_deeper)
    gc.set_threshold(100)
    try:
        tree = parse_python("total = price * count\n" * 200)
    finally:
        gc.callbacks.remove(parse_deeper)
        gc.set_threshold(*thresholds)
    assert len(tree.body) == 200


def test_collection_is_back_on_after_a_syntax_error():
    with pytest.raises(SyntaxError):
        parse_python("def")
    assert gc.isenabled()
