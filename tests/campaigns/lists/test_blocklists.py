"""Blocklists in the API, the command and the admin."""

import json

import pytest
from django.core.management import CommandError, call_command

from tests.admin.conftest import root  # noqa: F401
from tests.admin.visitor import Visitor, staff
from tests.campaigns.lists.helpers import block, link, listed, one_click

BLOCKLISTS = "/admin/campaigns/blockedaddress/"


def test_adding_paging_and_removing(shop):
    assert block(shop, " Bo@Example.net ") == {"success": True, "added": True}
    assert [(entry["recipient"], entry["reason"]) for entry in listed(shop)] == [("Bo@Example.net", "block")]
    shop.advance(1000)
    [first] = listed(shop)
    assert block(shop, "BO@example.net", reason="asked") == {"success": True, "added": False}
    assert shop.ok("POST", "/v1/blocklist/news", {"account": "shop", "address": "ada@example.net"})["added"]
    assert block(shop, "bo@example.net", "News")["added"]

    page = shop.get("/v1/blocklist/news?pageSize=1&page=1")
    [entry] = page.pop("addresses")
    assert page == {"listId": "news", "total": 2, "pages": 2, "page": 1}
    assert entry.pop("created") > first["created"]
    expected = {"recipient": "BO@example.net", "account": "shop", "source": "api", "reason": "asked"}
    assert entry == expected | {"remoteAddress": "127.0.0.1"}
    assert {one["listId"]: one["count"] for one in shop.get("/v1/blocklists")["blocklists"]} == {"News": 1, "news": 2}

    queries = ["recipient=bo@example.NET", "recipient=bo@example.net", "address=ada@example.net"]
    assert [shop.ok("DELETE", f"/v1/blocklist/news?{query}")["deleted"] for query in queries] == [True, False, True]
    for reply in (shop.call("GET", "/v1/blocklist/news"), shop.call("DELETE", f"/v1/blocklist/news?{queries[0]}")):
        assert reply.status == 404 and "code" not in reply.body
    assert shop.counts("notify") == {}


def test_refusals_name_their_cause(shop):
    def post(list_id="news", token=None, **body):
        return shop.call("POST", f"/v1/blocklist/{list_id}", {"account": "shop"} | body, token=token)

    assert post().faults == {"recipient": '"recipient" is required'}
    assert "mail address" in post(recipient="ada").faults["recipient"]
    assert "differ" in post(recipient="a@example.net", address="b@example.net").faults["address"]
    assert "host name" in post("my%20list", recipient="a@example.net").faults["listId"]
    assert post(recipient="a@example.net", account="nobody").status == 404
    assert post(recipient="a@example.net", token=shop.issue_token(account_id="shop")).status == 403
    assert shop.get("/v1/blocklists")["total"] == 0


def test_the_command(shop, capsys):
    def run(*arguments):
        call_command("blocklists", *arguments)
        return capsys.readouterr().out

    one_click(shop, link())
    with pytest.raises(CommandError, match=r"recipients\[1\].*mail address"):
        run("add", "news", "cy@example.net", "bo")
    assert "Blocked from news: 1. Listed already: 1." in run("add", "news", "ada@example.net", "bo@example.net")
    with pytest.raises(CommandError, match="No address is blocked") as refused:
        run("list", "nwes")
    assert refused.value.returncode == 3
    assert run("list").split() == ["LIST", "BLOCKED", "news", "2"]
    assert json.loads(run("list", "news", "--json")) == listed(shop)
    assert "news: 1. Not listed: 1." in run("remove", "news", "BO@example.net", "cy@example.net")
    assert "one-click" in run("list", "news") and len(listed(shop)) == 1


def test_the_admin_adds_finds_and_removes(shop, root):  # noqa: F811
    one_click(shop, link(), headers={"User-Agent": "<blink>"})
    block(shop, "cy@example.net", "offers")
    typed = {"listId": "news", "recipients": "ada@example.net\r\n\r\n bo@example.net", "reason": "<blink>"}
    refused = root.press(f"{BLOCKLISTS}add/", "Add blocked address", typed | {"recipients": "di@example.net\r\nbo"})
    assert refused.faults["recipients"].startswith("Entry 2 must be a mail address")
    page = root.press(f"{BLOCKLISTS}add/", "Add blocked address", typed)
    assert "Blocked from news: 1. Listed already: 1." in page.text and "cy@" not in page.text

    [path] = [one for one in root.get(f"{BLOCKLISTS}?q=ADA@").links if one.endswith("/change/")]
    removal = path.replace("/change/", "/delete/")
    assert "blink" not in page.tags | root.get(path).tags
    viewer = Visitor(shop, staff("viewer", "view_blockedaddress"))
    assert "in their mail program" in viewer.get(path).text
    assert {viewer.post(one, typed).status for one in (path, removal, f"{BLOCKLISTS}add/")} == {403}
    assert Visitor(shop, staff("clerk")).get(BLOCKLISTS).status == 403

    assert "They unsubscribed themselves" in root.get(removal).text
    root.press(removal, "Remove the blocked address")
    assert [entry["recipient"] for entry in listed(shop)] == ["bo@example.net"]
    assert "There is no such" in root.get(path).text
