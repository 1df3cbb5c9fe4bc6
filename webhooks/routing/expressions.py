"""A route's filter and map: JMESPath, with limits.

A short expression can double its input at every step, and a filter runs inside the transaction
of an outcome. So each value that an expression builds has its size measured, and CPU time is limited.
"""

import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import jmespath
from jmespath import exceptions, functions, visitor

LONGEST_EXPRESSION = 4096
LARGEST_RESULT = 8 * 1024 * 1024
MOST_CPU_SECONDS = 0.25
#: What `wanted_values` gives for a field that only has to be true.
ANY_TRUE_VALUE = "any value"

_Node = dict[str, Any]
#: The other nodes only pick a part of what they are given.
_BUILDING = {
    *("multi_select_list", "multi_select_dict", "function_expression", "flatten"),
    *("projection", "value_projection", "filter_projection"),
}
_TOO_LARGE = f"builds a value larger than {LARGEST_RESULT} bytes"


class ExpressionError(ValueError):
    """The text follows the field's name: "map" + " builds a value larger than ..."."""


@lru_cache(maxsize=4096)
def parse(expression: str) -> Any:
    try:
        tree: Any = jmespath.compile(expression).parsed
        _check_calls(expression, tree)
    except exceptions.IncompleteExpressionError:
        raise ExpressionError(f"is not valid JMESPath: it ends too soon, at character {len(expression)}") from None
    except exceptions.LexerError as error:
        raise ExpressionError(
            f"is not valid JMESPath at character {error.lexer_position + 1}: {error.message}"
        ) from None
    except exceptions.ParseError as error:
        raise ExpressionError(f"is not valid JMESPath at character {error.lex_position + 1}: {error.msg}") from None
    except RecursionError:
        raise ExpressionError("is nested too deeply") from None
    return tree


def _check_calls(expression: str, tree: _Node) -> None:
    """The library would find these errors only when an event comes."""
    for call in _nodes(tree):
        if call["type"] != "function_expression":
            continue
        name, given = call["value"], len(call["children"])
        place = f"is not valid JMESPath at character {expression.find(name) + 1}"
        known = functions.Functions.FUNCTION_TABLE.get(name)
        if known is None:
            raise ExpressionError(f"{place}: there is no function {name}()")
        takes = known["signature"]
        if given < len(takes) or (given > len(takes) and not takes[-1].get("variadic")):
            raise ExpressionError(f"{place}: {name}() takes {len(takes)} argument(s), not {given}")


def _nodes(node: Any) -> Iterator[_Node]:
    if isinstance(node, dict):  # a slice's children are numbers
        yield node
        for child in node["children"]:
            yield from _nodes(child)


def evaluate(expression: str, value: Any) -> Any:
    try:
        return _Interpreter().visit(parse(expression), value)
    except ExpressionError:
        raise
    except exceptions.JMESPathTypeError as error:
        wanted = " or ".join(error.expected_types)
        raise ExpressionError(f"failed: {error.function_name}() needs {wanted}, and got {error.actual_type}") from None
    except (ValueError, TypeError, ArithmeticError, RecursionError, AttributeError) as error:
        raise ExpressionError(f"failed: {str(error)[:200]}") from None


def selects(expression: str, value: Any) -> bool:
    """By JMESPath's idea of truth, in which 0 is true."""
    result = evaluate(expression, value)
    return result is not None and result is not False and result not in ("", [], {})


def wanted_values(expression: str) -> Iterator[tuple[list[str], Any]]:
    """The fields that a filter tests in the plainest ways, each with a value that passes: `a.b == 'x' && c`."""
    pending = [parse(expression)]
    while pending:
        node = pending.pop()
        if node["type"] in ("and_expression", "or_expression"):
            pending += reversed(node["children"])
        elif node["type"] == "comparator" and node["value"] in ("eq", "lte", "gte"):
            field, literal = sorted(node["children"], key=lambda side: side["type"] == "literal")
            if literal["type"] == "literal" and (path := _path(field)):
                yield path, literal["value"]
        elif path := _path(node):
            yield path, ANY_TRUE_VALUE


def _path(node: _Node) -> list[str]:
    """The names in `a.b.c`, or none if the node is anything else."""
    steps = node["children"] if node["type"] == "subexpression" else [node]
    return [step["value"] for step in steps] if all(step["type"] == "field" for step in steps) else []


class _Functions(functions.Functions):
    @functions.signature({"types": ["string"]}, {"types": ["array-string"]})
    def _func_join(self, separator: str, array: list[str]) -> str:
        if len(separator) * len(array) > LARGEST_RESULT:  # too much to build first and measure afterwards
            raise ExpressionError(_TOO_LARGE)
        return separator.join(array)


class _Interpreter(visitor.TreeInterpreter):
    def __init__(self) -> None:
        super().__init__(visitor.Options(custom_functions=_Functions()))
        self._steps = 0
        self._deadline: float | None = None
        self._total_size = 0
        #: Sizes by `id()`. Each entry keeps its value alive, so that the id cannot be reused.
        self._sizes: dict[int, tuple[Any, int]] = {}

    def visit(self, node: Any, *arguments: Any, **options: Any) -> Any:
        self._steps += 1
        if self._steps % 64 == 0:
            self._deadline = self._deadline or time.thread_time() + MOST_CPU_SECONDS
            if time.thread_time() > self._deadline:
                raise ExpressionError(f"takes longer than {MOST_CPU_SECONDS} s")
        result = super().visit(node, *arguments, **options)
        if node["type"] in _BUILDING:
            size = self._size_of(result)
            self._total_size += size
            if size > LARGEST_RESULT or self._total_size > 8 * LARGEST_RESULT:
                raise ExpressionError(_TOO_LARGE)
        return result

    def _size_of(self, value: Any) -> int:
        """About its size as JSON, counting a part that occurs twice twice, but visiting it once."""
        if isinstance(value, str):
            return len(value) + 2
        if not isinstance(value, list | dict):
            return 8
        if id(value) not in self._sizes:
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            self._sizes[id(value)] = (value, 8 + sum(map(self._size_of, parts)))
        return self._sizes[id(value)][1]
