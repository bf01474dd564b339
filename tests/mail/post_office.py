"""aiosmtpd on loopback, with a certificate and a login."""

import asyncio
import email
import re
import socket
import ssl
import threading
from email import policy

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from grader.cli.sending import courier_of
from grader.course.outbox.deliveries import deliveries_where, hurry
from grader.course.outbox.notices import KINDS
from grader.course.outbox.sending import send_due

SITE, PASSWORD = "https://course.example.edu", "sample-password"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def token_in(message):
    return re.search(r"/sign-in/(\S+)", message.get_content())[1]


class PostOffice:
    """`faults` holds the next replies to "RCPT" and "DATA". "hang" takes a message, and never says so."""

    def __init__(self, folder):
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        authority.cert_pem.write_to_path(folder / "ca.pem")
        self.ports = {security: free_port() for security in ("starttls", "tls", "none")}
        login = {"authenticator": self._authenticate, "auth_required": True}
        options = {
            "starttls": {"tls_context": context, "require_starttls": True, **login},
            # aiosmtpd does not count implicit TLS as TLS, and warns if a login is required without.
            "tls": {"ssl_context": context, "authenticator": self._authenticate, "auth_require_tls": False},
            "none": {},
        }
        self._servers = [
            Controller(self, "127.0.0.1", port, server_hostname="sample", ready_timeout=60, **options[security])
            for security, port in self.ports.items()
        ]
        self.environment = {
            "GRADER_SMTP_HOST": "127.0.0.1",
            "GRADER_SMTP_PORT": str(self.ports["starttls"]),
            "GRADER_SMTP_USER": "sample",
            "GRADER_SMTP_PASSWORD": PASSWORD,
            "GRADER_SMTP_CA_FILE": str(folder / "ca.pem"),
            "GRADER_MAIL_FROM": "Prévisions, 101 <course@example.edu>",
        }

    def __enter__(self):
        for server in self._servers:
            server.start()
        return self

    def __exit__(self, *_):
        for server in self._servers:
            server.stop()

    def reset(self, database):
        self.database, self.messages, self.faults = database, [], {"RCPT": [], "DATA": []}
        self.arrived = threading.Semaphore(0)

    def deliver(self):
        """Send all that waits, without its pause, and return what arrived."""
        before = len(self.messages)
        with self.database.everything.writing() as session:
            hurry(session)
        for kind in KINDS:
            send_due(self.database, kind, courier_of(kind))
        return self.messages[before:]

    def outbox(self):
        with self.database.everything.reading() as session:
            return deliveries_where(session)

    def _authenticate(self, _server, _session, _envelope, _mechanism, login):
        return AuthResult(success=(login.login, login.password) == (b"sample", PASSWORD.encode()), handled=False)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if self.faults["RCPT"]:
            return self.faults["RCPT"].pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        message = email.message_from_bytes(envelope.content, policy=policy.default)
        fault = self.faults["DATA"].pop(0) if self.faults["DATA"] else None
        if fault not in (None, "hang"):
            return fault.format(token=token_in(message))
        assert envelope.rcpt_tos == [message["To"]]
        self.messages.append(message)
        self.arrived.release()
        if fault:
            await asyncio.Event().wait()
        return "250 OK"
