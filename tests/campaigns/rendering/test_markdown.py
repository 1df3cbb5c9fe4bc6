import pytest

from campaigns.rendering import Content, RenderError, render, substitute


def html(source, **context):
    return render(Content(html=source, format="markdown"), context, 0).html


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("# {{name}}", "<h1><em>Ida</em> &lt;b&gt;</h1>"),
        ("a\nb ~~c~~ <u>d</u>", "<p>a\nb <del>c</del> <u>d</u></p>"),
        ("{{#each list}}\n- {{this}}\n{{/each}}", "<ul>\n<li>1</li>\n<li>2</li>\n</ul>"),
        ("|n|\n|-:|\n{{#each list}}\n|{{this}}|\n{{/each}}", '<td style="text-align:right">2</td>'),
        ("- [x] done", 'type="checkbox" checked'),
        ("See notes.md (www.shop.test/a).", 'See notes.md (<a href="http://www.shop.test/a">www.shop.test/a</a>).'),
        ("account.name, shop.com", "<p>account.name, shop.com</p>"),
        ("ida@example.com", '<a href="mailto:ida@example.com">'),
        ("- " * 30 + "deep\n\nend", "deep"),
        ("> " * 30 + "deep\n\nend", "deep"),
    ],
)
def test_markdown_is_converted_after_substitution(source, expected):
    assert expected in html(source, name="*Ida* <b>", list=[1, 2])


def test_only_html_is_markdown():
    rendered = render(Content("*a*", "*a*", "*a*", "*a*", "markdown"), {}, 0)
    assert rendered == Content("*a*", "*a*", "<p><em>a</em></p>\n", "*a*", "html")


@pytest.mark.parametrize("source", ["Go to {{url}}.", "<{{url}}>", "[Reset]({{url}})", "{{{url}}}"])
def test_a_url_survives_escaping(source):
    link = html(source, url="https://shop.test/reset?token=-_a_-&copy=b==")
    assert 'href="https://shop.test/reset?token=-_a_-&amp;copy=b=="' in link
    assert "#x3D" not in link
    assert "</a>;" not in link


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a" * 300_000, "longer than 262,144 characters"),
        ("![" * 30_000, "more than 50,000 punctuation marks"),
        (("|a" * 200 + "\r" + "|-" * 200 + "\r" + "a\r" * 200 + "\r") * 2, "more than 50,000 cells"),
        ("[a]: " + "x" * 20_000 + "\n\n" + "[a] " * 1000, "link definitions are too long"),
        ("> # a\nb\n" * 1000, "too many block quotes"),
    ],
    ids=["length", "marks", "padded tables", "references", "quotes"],
)
def test_markdown_that_would_cost_too_much_is_refused_without_converting_it(source, cause):
    for function in (substitute, render):
        with pytest.raises(RenderError, match=cause):
            function(Content(html="{{{value}}}", format="markdown"), {"value": source}, 0)


def test_long_tables_and_quotes_are_within_the_limits():
    source = "|a|b|c|\n|-|-|-|\n" + "|1|2|3|\n" * 3000 + "\n" + "> quoted\n" * 3000
    assert substitute(Content(html=source, format="markdown"), {}, 0) == {"html": [source]}
