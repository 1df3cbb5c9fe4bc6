"""A DNS server on loopback that knows only the records that a test gives it."""

import socket
import threading

import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset

SERVER_FAILURE, SILENCE = object(), object()


class DnsPeer:
    """`records` has, by name, TXT records as a zone file spells them, a CNAME's target, SERVER_FAILURE or SILENCE.

    For other types it has a dict: {"MX": ["10 mx.example.test."]}.
    """

    def __init__(self, port=0):
        self.records = {}
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", port))
        self.port = self._socket.getsockname()[1]
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._socket.sendto(b"", self._socket.getsockname())
        self._thread.join()
        self._socket.close()

    def _serve(self):
        while (packet := self._socket.recvfrom(4096))[0]:
            if reply := self._answer(dns.message.from_wire(packet[0])):
                self._socket.sendto(reply.to_wire(), packet[1])

    def _answer(self, query):
        reply, name = dns.message.make_response(query), query.question[0].name.to_text(omit_final_dot=True)
        while isinstance(found := self.records.get(name), str):
            reply.answer.append(dns.rrset.from_text(f"{name}.", 60, "IN", "CNAME", f"{found}."))
            name = found
        if found is SILENCE:
            return None
        if found is None or found is SERVER_FAILURE:
            reply.set_rcode(dns.rcode.NXDOMAIN if found is None else dns.rcode.SERVFAIL)
            return reply
        kind = dns.rdatatype.to_text(query.question[0].rdtype)
        if values := (found if isinstance(found, dict) else {"TXT": found}).get(kind):
            reply.answer.append(dns.rrset.from_text(f"{name}.", 60, "IN", kind, *values))
        return reply
