import random

import pytest

from webhooks import catalog
from webhooks.routing import expressions


@pytest.mark.parametrize(
    "expression",
    [
        " | ".join(["[@, @]"] * 60) + " | to_string(@)",
        " | ".join(["[@, @][]"] * 60),
        " | ".join(["join('', [@, @])"] * 60),
        "[@] | " + " | ".join(["[@, @][]"] * 17) + " | join(to_string(@), @)",
    ],
)
def test_an_expression_cannot_build_without_bound(expression):
    with pytest.raises(expressions.ExpressionError, match=r"larger than|takes longer"):
        expressions.evaluate(expression, "0123456789")


def test_an_expression_cannot_run_without_bound(monkeypatch):
    monkeypatch.setattr(expressions, "MOST_CPU_SECONDS", 0.001)
    with pytest.raises(expressions.ExpressionError, match="takes longer"):
        expressions.evaluate("[?a.b.c == `1`]", [{}] * 1_000_000)


@pytest.mark.parametrize(("value", "selected"), [(0, True), ("x", True), ("", False), ([], False), (False, False)])
def test_truth_is_jmespaths(value, selected):
    assert expressions.selects("a", {"a": value}) is selected


@pytest.mark.filterwarnings("ignore:deprecated string literal")
def test_any_text_gives_a_value_or_an_expression_error():
    words = ["data", "event", "to", ".", "[", "]", "{", "}", "(", ")", ",", ":", "|", "||", "&", "*", "?", "@", "`1`"]
    words += ["'a'", '"', "`", "<", "==", "!", "0", "-1", "sort_by(", "max(", "merge(", "map(", "[::0]", "é", "\\"]
    chance, values = random.Random(4), 0
    for _ in range(20_000):
        expression = "".join(chance.choices(words, k=chance.randint(1, 6)))
        try:
            expressions.parse(expression)
            expressions.evaluate(expression, {"event": "x", "data": catalog.SAMPLES["messageSent"]})
            values += 1
        except expressions.ExpressionError:
            pass
    assert values > 100
