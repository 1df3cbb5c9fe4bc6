"""The routes and the command."""

import base64
import io
import json
import textwrap

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat
from django.core.management import CommandError, call_command

from core import db
from core.settings.env import parsers
from outbox.dkim import dns_record, key_material, keys
from tests.outbox.dkim.helpers import NAME, add_key, pem, rsa_key
from tests.peers.dns import SERVER_FAILURE, SILENCE

PKCS1 = PrivateFormat.TraditionalOpenSSL


def public_pem():
    return rsa_key().public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


def test_a_key_is_stored_encrypted_and_never_returned(app):
    key = add_key(app, privateKey=pem())
    assert key["dnsValue"] == "v=DKIM1; k=rsa; p=" + "".join(public_pem().splitlines()[1:-1])
    assert ("".join(key["dnsStrings"]), len(key["dnsStrings"][0])) == (key["dnsValue"], 255)
    assert app.get("/v1/dkim")["keys"] == [app.get(f"/v1/dkim/{NAME.upper()}")] == [key]
    everything = f"{key} {db.query('SELECT * FROM outbox_dkimkey')}"
    assert "PRIVATE" not in everything and pem().splitlines()[15] not in everything

    assert app.call("POST", "/v1/dkim", {"domain": "EXAMPLE.com", "selector": "mail"}).status == 409
    assert app.ok("DELETE", f"/v1/dkim/{NAME}") == {"id": NAME, "deleted": True}
    assert app.call("GET", f"/v1/dkim/{NAME}").status == 404


def test_a_key_is_read_however_it_was_pasted():
    edwards = ed25519.Ed25519PrivateKey.generate()
    for key, text in [(rsa_key(), pem(form=PKCS1)), (edwards, pem(edwards))]:
        for pasted in [
            "\ufeff" + text.replace("\n", "\r\n"),
            textwrap.indent(text, "\t\xa0"),
            text.replace("\n", " "),
            text.replace("\n", ""),
            json.dumps(text),
            text.replace("-----", "\u2014\u2013"),
            "\n".join(text.splitlines()[1:-1]),
            f"Bag Attributes\n{public_pem()}{text}Regards",
        ]:
            assert key_material.to_stored(key_material.read(pasted)) == pem(key)


def test_what_cannot_be_a_key_is_refused_with_the_cause(app, monkeypatch):
    lines = pem().splitlines()
    for field, value, cause in [
        ("privateKey", pem(rsa_key(1024)), "1024 bits, which is too weak"),
        ("privateKey", pem(password=b"x"), "is encrypted"),
        ("privateKey", pem(form=PKCS1, password=b"x"), "is encrypted"),
        ("privateKey", pem(form=PrivateFormat.OpenSSH), "format of OPENSSH"),
        ("privateKey", pem(ec.generate_private_key(ec.SECP256R1())), "RSA or an Ed25519"),
        ("privateKey", public_pem(), "PUBLIC KEY block"),
        ("privateKey", pem() * 2, "2 private keys"),
        ("privateKey", pem()[:900], "cut short"),
        ("privateKey", "\n".join([*lines[:15], "A" * 64, *lines[16:]]), "missing or changed"),
        ("privateKey", base64.b64encode(bytes(32)).decode(), "bare Ed25519"),
        ("privateKey", "/etc/dkim/é.pem", "PEM form"),
        ("privateKey", "", "empty"),
        ("privateKey", " \n", "is empty"),
        ("domain", "ann@example.com", "must be a domain"),
        ("domain", "*.example.com", "wildcard"),
        ("selector", "mail._domainkey", "comes before"),
        ("selector", "a; d=b\r\nX: y", "letters"),
        ("selector", ".".join(["a" * 60] * 4), "more than 253"),
        ("accounts", ["nobody"], "id of an account"),
    ]:
        body = {"domain": "example.com", "selector": "mail", "algorithm": "ed25519", field: value}
        [fault] = app.call("POST", "/v1/dkim", body).faults.values()
        assert field in fault and cause in fault
    assert app.get("/v1/dkim")["total"] == 0
    monkeypatch.setattr(keys, "MAX_KEYS_PER_DOMAIN", 0)
    assert "limit" in app.call("POST", "/v1/dkim", body | {"accounts": []}).faults["domain"]


def test_the_check_says_what_is_wrong_with_the_record(app, dns, monkeypatch):
    value = add_key(app, privateKey=pem())["dnsValue"]
    bare = base64.b64encode(rsa_key().public_key().public_bytes(Encoding.DER, PublicFormat.PKCS1)).decode()
    dns.records["key.example.org"] = [dns_record.quoted(value)]

    def txt(*values):
        return [dns_record.quoted(one) for one in values]

    for records, status, cause in [
        (txt(value), "ok", "has this key"),
        ("key.example.org", "ok", "has this key"),
        (txt(f"p = {bare[:99]} {bare[99:]} ; h=sha1 : sha256; t=y;"), "ok", "t=y"),
        (None, "missing", NAME),
        ([], "missing", NAME),
        (txt(value[:255]), "mismatch", "cut short"),
        (txt("v=DKIM1; p=AAAA"), "mismatch", "another public key"),
        (txt("v=DKIM1; p="), "mismatch", "revokes"),
        (txt(value[:255], value[255:]), "invalid", "2 TXT records"),
        (['"\\"v=DKIM1; p=AAAA\\""'], "invalid", "quotation marks"),
        (txt("v=spf1 -all"), "invalid", "v=DKIM1"),
        (txt(value.replace("k=rsa", "k=ed25519")), "invalid", "k=rsa"),
        (txt(f"{value}; h=sha1"), "invalid", "sha256"),
        (SERVER_FAILURE, "error", "SERVFAIL"),
        (SILENCE, "error", "no DNS server answered"),
    ]:
        dns.records[NAME] = records
        monkeypatch.setattr(dns_record, "LOOKUP_SECONDS", 0.05 if records is SILENCE else 30)
        result = app.ok("POST", f"/v1/dkim/{NAME}/check")
        assert (result["status"], result["ok"]) == (status, status == "ok") and cause in result["message"], result
    assert app.get(f"/v1/dkim/{NAME}")["lastCheck"] | {"id": NAME} == result


def test_dns_servers_are_addresses_with_optional_ports():
    assert parsers.dns_servers("127.0.0.1, ::1,[::1]:5353") == (("127.0.0.1", 53), ("::1", 53), ("::1", 5353))
    for text in ("localhost", "127.0.0.1:0", "127.0.0.1:65536"):
        with pytest.raises(ValueError, match="IP addresses"):
            parsers.dns_servers(text)


def test_the_command_prints_a_record_that_passes_its_check(shop, dns, tmp_path):
    def run(*arguments):
        call_command("dkim", *arguments, stdout=(printed := io.StringIO()))
        return printed.getvalue()

    (file := tmp_path / "key.pem").write_text(pem(), "utf-16")
    line = run("add", "example.com", "mail", "--key", str(file), "-a", "shop")
    assert line == run("show", NAME)
    with pytest.raises(CommandError, match="1 of 1 did not pass"):
        run("check")
    dns.records[NAME] = [line.removeprefix(f"{NAME}. IN TXT ").strip()]
    assert run("check") == f"{NAME}: ok. DNS has this key.\n"
    assert run("list").splitlines()[1].split()[:6] == ["example.com", "mail", "rsa", "2048", "shop", "ok"]
    for flag, accounts in {"--none": [], "--no-list": None}.items():
        run("accounts", NAME, flag)
        assert json.loads(run("show", NAME, "--json"))["accounts"] == accounts
    run("delete", NAME)
    assert "no keys" in run("list")
    with pytest.raises(CommandError, match="There is no DKIM key") as refused:
        run("show", NAME)
    assert refused.value.returncode == 3
