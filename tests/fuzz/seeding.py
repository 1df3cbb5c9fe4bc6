"""One of everything, so that generated requests get further than a 404."""

import base64

from tests.outbox.dkim.helpers import add_key, pem
from tests.peers import dovecot
from tests.peers.base import until
from tests.peers.gmail import MODIFY, GmailPeer
from tests.peers.graph import GraphPeer
from tests.peers.http import HttpPeer
from tests.peers.model import ModelPeer, calls
from tests.peers.oauth import TokenPeer
from tests.peers.smtp import SmtpPeer
from tests.services import free_port

_LATER = "2099-01-01T00:00:00Z"
#: In each inbox, and as many drafts, so that some are left after others have been moved, deleted or sent.
_MESSAGES = 8
_WITH_ATTACHMENT = (
    b"Subject: Invoice\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Type: text/html\r\n\r\n"
    b"<p>Hello\r\n--b\r\nContent-Type: application/pdf; name=a.pdf\r\n\r\n%PDF\r\n--b--\r\n"
)


def seed(stack, exits):
    """Real values by the name of their field, and then those of each mailbox alone.

    The values of an `{id}` are under the first word of its path.
    """
    relay, receiver, provider, model = map(exits.enter_context, (SmtpPeer(), HttpPeer(), TokenPeer(), ModelPeer()))
    relay.script = _refuse_gone
    stack.add_account("shop", relay, webhooks=receiver.url)
    stack.notify(receiver, ["*"], queueKeep=100, documentStoreEnabled=True, openAiModel="small", **model.settings)
    stack.ok("POST", "/v1/gateway", {"gateway": "bulk", "name": "Bulk", "host": "127.0.0.1", "port": relay.port})
    stack.ok("POST", "/v1/documents", {"account": "shop", "documentId": "terms", "text": "Returns are free."})
    jobs = [stack.submit(), stack.submit(sendAt=_LATER)]
    route = stack.ok("POST", "/v1/webhookRoutes", {"name": "All", "targetUrl": receiver.url})["id"]
    app = {"provider": "gmail", "name": "Mail", "clientId": provider.client_id, "tokenUrl": provider.url}
    stack.ok("POST", "/v1/tools", {"name": "stock", "description": "Units on hand", "url": receiver.url})
    skill = stack.ok("POST", "/v1/skills", {"name": "clerk", "systemPrompt": "Be brief.", "toolNames": ["stock"]})
    model.turns = [calls(("send_email", {"to": "ada@example.net", "subject": "Shipped", "text": "It has."}))]
    real = {
        **dict.fromkeys(("queues", "queueId"), jobs),
        **{name: [route] for name in ("webhookRoutes", "route")},
        **{name: [receiver.url] for name in ("url", "targetUrl")},
        "account": ["shop"],
        "address": ["ada@example.net"],
        "app": [stack.ok("POST", "/v1/oauth2", app)["id"]],
        "documentId": ["terms"],
        "gateway": ["bulk"],
        "host": ["127.0.0.1"],
        "name": ["stock"],
        "queue": [queue["name"] for queue in stack.get("/v1/queues")["queues"]],
        "runs": [stack.ok("POST", "/v1/runs", {"account": "shop", "prompt": "Tell Ada"})["runId"]],
        "skills": [skill["id"]],
        "target": ["global", "account:shop", f"route:{route}"],
        "update": [{"flags": {"add": ["\\Seen"]}}, {"flags": {"set": []}}, {"labels": {"add": ["Orders"]}}],
    }
    more = [_seed_campaigns(stack), _seed_logs(stack, relay), _seed_apis(stack, exits), _seed_automation(stack)]
    more += [] if dovecot.why_unavailable() else [_seed_imap(stack, exits)]
    mailboxes = [_mailbox(stack, name) for name in ("gmail", "graph", *(() if dovecot.why_unavailable() else ["shop"]))]
    for values in (*more, *mailboxes):
        real = real | {name: list(dict.fromkeys([*real.get(name, ()), *added])) for name, added in values.items()}
    return real, mailboxes


def _refuse_gone(verb, argument):
    return "550 5.1.1 No such user" if (verb, argument) == ("RCPT", "gone@example.net") else None


def _seed_campaigns(stack):
    stack.configure(serviceUrl=f"http://127.0.0.1:{stack.port}", trackOpens=True, trackClicks=True)
    html = '<a href="https://example.com/{{params.id}}">Hello {{name}}</a>{{#each params}}{{this}}{{/each}}'
    template = {"account": "shop", "name": "Offer", "content": {"subject": "Hello", "html": html}}
    template_id = stack.ok("POST", "/v1/templates/template", template)["id"]
    entries = [{"to": {"address": "ada@example.net"}}, {"to": {"address": "cy@example.net"}, "sendAt": _LATER}]
    merge = stack.ok(
        "POST", "/v1/account/shop/submit", {"template": template_id, "listId": "news", "mailMerge": entries}
    )
    stack.ok("POST", "/v1/blocklist/news", {"account": "shop", "recipient": "bo@example.net"})
    stack.ok("POST", "/v1/account/shop/suppressions", {"recipient": "bo@example.net"})
    return {
        **{name: ["ada@example.net", "bo@example.net"] for name in ("recipient", "email", "expectedEmail")},
        **{name: ["https://app.example.com/done"] for name in ("redirectUrl", "baseUrl")},
        "batchId": [merge["batchId"]],
        "dkim": [add_key(stack)["id"]],
        "domain": ["example.com", "example.org"],
        "html": [html],
        "listId": ["news"],
        "privateKey": [pem()],
        "queueId": [entry["queueId"] for entry in merge["mailMerge"]],
        "raw": [base64.b64encode(_WITH_ATTACHMENT).decode()],
        "selector": ["mail", "s2"],
        "template": [template_id],
    }


def _seed_automation(stack):
    mail = {"to": [{"address": "ada@example.net"}], "text": "Hello"}
    schedule = {
        "name": "Yearly",
        "pattern": "0 0 1 1 *",
        "action": {"type": "submit", "account": "shop", "message": mail},
    }
    trigger = {"account": "gmail", "name": "Tickets", "prompt": "Answer it"}
    return {
        "pattern": [schedule["pattern"]],
        "schedules": [stack.ok("POST", "/v1/schedules", schedule)["id"]],
        "tokens": [
            stack.ok("POST", "/v1/tokens", {"description": "Spare", "scopes": ["api"], "account": "shop"})["id"]
        ],
        **{name: [stack.ok("POST", "/v1/triggers", trigger)["id"]] for name in ("triggers", "triggerId")},
        "tz": ["Europe/Berlin"],
    }


def _seed_logs(stack, relay):
    """A mail that has failed, an account that is held, and their events."""
    stack.configure(sendingAutoHold=True)
    failed = stack.submit(to="gone@example.net")
    until(lambda: stack.call("GET", f"/v1/deliveries/{failed}").body.get("status") == "failed", 30, "the mail fails")
    stack.add_account("held", relay, {"port": free_port()})
    stack.submit("held")
    events = until(lambda: stack.get("/v1/events?status=delivered")["events"], 30, "an event is logged")
    return {
        "account": ["held"],
        "events": [event["id"] for event in events[:3]],
        "queueId": [failed],
        "queues": [failed],
    }


def _seed_apis(stack, exits):
    """An account at the Gmail API, and one at Graph."""
    tokens = exits.enter_context(TokenPeer(rotates=False))
    gmail, graph = exits.enter_context(GmailPeer(tokens)), exits.enter_context(GraphPeer(tokens))
    for peer in (gmail, graph):  # they would object to generated search terms
        exits.callback(peer.violations.clear)
    apps = [stack.ok("POST", "/v1/oauth2", peer.app_fields())["id"] for peer in (gmail, graph)]
    for name, app, scopes in zip(("gmail", "graph"), apps, ([[MODIFY]], []), strict=True):
        address = f"{name}@example.com"
        grant = {"provider": app, "auth": {"user": address}, "refreshToken": tokens.grant(address, *scopes)}
        stack.ok("POST", "/v1/account", {"account": name, "name": name, "email": address, "oauth2": grant})
    for _ in range(_MESSAGES):
        gmail.mailbox("gmail@example.com").receive(_WITH_ATTACHMENT)
        graph.mailbox("graph@example.com").deliver(_WITH_ATTACHMENT)
    return {"app": apps}


def _seed_imap(stack, exits):
    user = exits.enter_context(dovecot.running()).new_user()
    exits.callback(user.close)
    for _ in range(_MESSAGES):
        user.append(_WITH_ATTACHMENT)
    stack.ok("PUT", "/v1/account/shop", {"imap": user.settings})
    _listed(stack, "shop")
    stack.ok("POST", "/v1/account/shop/mailbox", {"path": "Drafts"})
    export = stack.ok("POST", "/v1/account/shop/export", {"startDate": "2000-01-01", "endDate": "2099-01-01"})
    return {"exportId": [export["exportId"]]}


def _listed(stack, account):
    listing = f"/v1/account/{account}/messages?path=INBOX"
    return until(lambda: stack.call("GET", listing).body.get("messages"), 30, "the mailbox is listed")


def _mailbox(stack, account):
    listed = _listed(stack, account)
    messages = [stack.get(f"/v1/account/{account}/message/{message['id']}") for message in listed]
    folders = ["Invoices", "Orders"]
    for path in folders:
        stack.ok("POST", f"/v1/account/{account}/mailbox", {"path": path})
    draft = {"path": "\\Drafts", "to": [{"address": "ada@example.net"}], "text": "Hello"}
    drafts = [stack.ok("POST", f"/v1/account/{account}/message", draft) for _ in range(_MESSAGES)]
    return {
        **{name: [account] for name in ("account", "accounts")},
        **{name: ["\\Seen", "\\Flagged"] for name in ("add", "delete", "set")},
        "attachment": [message["attachments"][0]["id"] for message in messages],
        "message": [message["id"] for message in (*messages, *drafts)],
        "newPath": ["Receipts"],
        "path": ["INBOX", *folders],
        "text": [message["text"]["id"] for message in messages],
    }
