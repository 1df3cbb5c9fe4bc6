"""What the comparison with npm's handlebars does not cover: the fields, errors, limits, and our own helpers."""

import pytest

from campaigns.rendering import Content, RenderError, check, render, substitute
from campaigns.rendering.handlebars.cache import compiled
from campaigns.rendering.handlebars.runtime import Run

NOW = 1_803_978_000_000  # 2027-03-02T09:00:00Z


def text(source, **params):
    return render(Content(text=source), {"params": params}, NOW).text


def error_of(function, *arguments):
    with pytest.raises(RenderError) as raised:
        function(*arguments)
    return raised.value.field, raised.value.line, raised.value.cause


def test_only_html_and_the_preview_text_are_escaped():
    source = "{{a}} {{{a}}}"
    plain, escaped = "<&> <&>", "&lt;&amp;&gt; <&>"
    rendered = render(Content(source, source, source, source), {"a": "<&>"}, NOW)
    assert rendered == Content(plain, plain, escaped, escaped, "html")
    assert render(Content(subject=""), {}, NOW) == Content(subject="", format="html")


@pytest.mark.parametrize(
    ("source", "value", "expected"),
    [
        ('{{insert params.v "default=you"}}', "Ida", "Ida"),
        *[('{{insert params.v "default= a=b "}}', empty, "a=b") for empty in (None, False, 0, "", [])],
        ('{{insert params.none " you "}}|{{insert params.none "other=you"}}|{{insert params.none}}', 0, "you||"),
        ("{{insert params.v}}", "Ida", "Ida"),
        ("{{length params.v}} {{length params}} {{length params.none}}", "text", "4 0 0"),
        ('{{formatDate params.none "LLL"}}', 0, "March 2, 2027 9:00 AM"),
        ('{{formatDate params.v "HH:mm ZZ" params.none}}', "2027-03-02T09:00:00+02:00", "07:00 +0000"),
        *[('{{formatDate params.v "YYYY"}}', bad, "Invalid date") for bad in (None, "", True, [], 1e300, 10**400)],
        ("{{params.v}}", {"a": 1}, "[object Object]"),
        ("{{params.v}}", [1.0, None, [], [True, "a"]], "1,,,true,a"),
        ("{{#each params.v}}{{#unless this}}({{this}}){{/unless}}{{/each}}", [None], "()"),
        ("{{{params.v}}}{{{params.v}}}", 1, "11"),
        ("{{params.v.[0]}} {{params.v.length}}", "😀", "😀 1"),
        ("{{#each params.v as |length|}}{{length}}{{/each}}", [7], "7"),
        ("{{{{params}}}}{{a}} {{{{b}}}}{{{{/b}}}}{{{{/params}}}}", 0, "{{a}} {{{{b}}}}{{{{/b}}}}"),
        ('{{#*inline "p"}}x{{/inline}}{{> (lookup params "v")}}', "p", "x"),
        ('{{#*inline "l"}}<{{> t}}>{{/inline}}{{#> l}}{{#*inline "t"}}x{{/inline}}{{/l}}', 0, "<x>"),
    ],
)
def test_renders(source, value, expected):
    check(Content(text=source))
    assert text(source, v=value) == expected


@pytest.mark.parametrize("name", ["__class__", "__dict__", "__len__", "keys", "upper", "real", "constructor"])
def test_a_template_reaches_no_python_attribute(name):
    source = "{{#each params}}{{NAME}}{{lookup this 'NAME'}}{{@NAME}}{{@root.NAME}}{{../../NAME}}{{no.NAME}}{{/each}}"
    assert text(source.replace("NAME", name), a="text", b=[1], c={"d": 1}, e=1.5) == ""


@pytest.mark.parametrize(
    ("source", "line", "cause"),
    [
        ("a\n{{#if a}}\nb", 2, "{{#if}} is not closed with {{/if}}."),
        ("{{#if a}}\n{{#each b}}\n{{/if}}", 3, "Expected {{/each}} to close {{#each}} of line 2, but found {{/if}}."),
        ("{{#if a}}{{else}}\r\n{{else}}{{/if}}", 2, "but found {{else}}"),
        ("{{!\n}}\n{{/if}}", 3, "{{/if}} is outside any block."),
        ("\nHi {{name", 2, "The tag is not closed"),
        ("\nHi {{name\n<p>", 2, "is its }} missing?"),
        ("Hi {{name}, you", 1, "Expected }}, but found '}, you'."),
        ("{{{a}}", 1, "Expected }}}"),
        ("{{a}}}", 1, "one } too many"),
        ("{{}}", 1, "Expected a name or a value"),
        ("\n{{!-- a }}", 2, "The comment is not closed with --}}."),
        ('{{insert a "you}}', 1, "The quote that begins"),
        ("{{insert a &quot;you&quot;}}", 1, "An HTML editor may have written &quot;"),
        ("{{a/../b}}", 1, "may only begin the path"),
        ("\n\n{{formatdate a 'L'}}", 3, "There is no helper 'formatdate'. Did you mean formatDate?"),
        ("{{params.first name}}", 1, "needs square brackets"),
        ("{{#if a b}}{{/if}}", 1, "if cannot take 2 arguments."),
        ("{{length}}", 1, "write this.length"),
        ("{{#if (equals a b)}}{{/if}}", 1, "equals works only as a block."),
        ("{{#length a}}{{/length}}", 1, "length is not a block."),
        ("\n{{> footer}}", 2, "There is no partial 'footer'."),
        ("{{* decorate}}", 1, "is a decorator"),
        pytest.param("{{#if 1}}" * 5000, 1, "Blocks nest more than 100 deep.", id="blocks"),
        pytest.param("{{length " + "(length " * 5000, 1, "Parentheses nest more than 20 deep.", id="parentheses"),
        pytest.param("{{a" + ".a" * 100_000 + "}}", 1, "more than 100,000 tags, names and values", id="tokens"),
    ],
)
def test_a_fault_is_reported_with_its_line_and_cause(source, line, cause):
    content = Content(subject="Fine", preview_text=source)
    error = error_of(check, content)
    assert error[:2] == ("previewText", line)
    assert cause in error[2]
    assert error_of(render, content, {}, NOW) == error


def test_a_misused_helper_in_a_branch_that_is_not_taken_fails_only_the_check():
    source = "a{{#if params.no}}{{shout params.a}}{{/if}}"
    assert text(source) == "a"
    assert error_of(check, Content(text=source))[2].startswith("There is no helper 'shout'.")


def test_a_zone_name_is_refused_instead_of_printing_the_wrong_hour():
    with pytest.raises(RenderError, match=r"^Failed rendering text template: line 2: The offset .* 'Europe/Oslo'"):
        text('\n{{formatDate 0 "LT" "Europe/Oslo"}}')


def test_the_deepest_nesting_fits_the_stack():
    value = "x"
    for _ in range(5000):
        value = [value]
    deepest = "{{insert " + "(insert " * 20 + "@root.params.v" + ")" * 20 + "}}"
    assert text("{{#each @root.params.v}}" * 100 + deepest + "{{/each}}" * 100, v=value) == "x"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("{{#each @root.list}}" * 5 + "{{/each}}" * 5, "more than 20,000 steps"),
        ("{{#each list}}{{#equals @root.long 1}}{{/equals}}{{/each}}", "more than 20,000 steps"),
        ("{{#each list}}{{#equals @root.list 1}}{{/equals}}{{/each}}", "more than 20,000 steps"),
        ('{{#*inline "p"}}{{> p}}{{> p}}{{/inline}}{{> p}}', "Does a partial include itself?"),
        ("{{#each list}}{{{@root.long}}}{{/each}}", "longer than 10,485,760 characters"),
        ("{{#each list}}" + "x" * 20_000 + "{{/each}}", "longer than 10,485,760 characters"),
        ('{{#*inline "p"}}{{lines}}{{/inline}}' + "{{#if 1}}\n" + " " * 2000 + "{{> p}}\n{{/if}}", "longer than"),
    ],
    ids=["loops", "long text", "long list", "recursion", "values", "text", "indent"],
)
def test_time_and_output_are_limited(source, cause, monkeypatch):
    monkeypatch.setattr("campaigns.rendering.handlebars.runtime.MAX_STEPS", 20_000)
    arguments = Content(text=source), {"list": list(range(1000)), "long": "1" * 100_000, "lines": "\n" * 9000}, NOW
    error = error_of(substitute, *arguments)
    assert cause in error[2]
    assert error_of(render, *arguments) == error


def test_the_fields_share_one_budget_which_substitute_counts_as_render_does(monkeypatch):
    source, context = "{{#each list}}{{this}}{{/each}}", {"list": ["a"] * 50}
    content = Content(text=source, html=source, format="markdown")
    run = Run(NOW)
    compiled(source).render(context, run, escape=False, max_length=50)
    monkeypatch.setattr("campaigns.rendering.handlebars.runtime.MAX_STEPS", run.steps)
    assert render(Content(text=source), context, NOW).text == "a" * 50
    assert [error_of(function, content, context, NOW)[0] for function in (substitute, render)] == ["html", "html"]


def test_a_table_of_ten_thousand_rows_is_within_the_limits():
    row = "<tr><td>{{@index}}</td><td>{{name}}</td><td>{{#if paid}}{{sum}}{{else}}-{{/if}}</td></tr>"
    rows = [{"name": "Tea", "paid": True, "sum": 2.5}] * 10_000
    html = render(Content(html="{{#each rows}}" + row + "{{/each}}"), {"rows": rows}, NOW).html
    assert html.endswith("<tr><td>9999</td><td>Tea</td><td>2.5</td></tr>")
