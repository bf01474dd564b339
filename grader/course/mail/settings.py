"""The mail server's settings. They come from the environment, so the password is in no file of the course."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from email.headerregistry import Address

from grader.course.store.addresses import address
from grader.errors import InputError
from grader.wording.quoting import one_line

HOST, PORT, SECURITY, USER, PASSWORD, CA_FILE = (
    f"GRADER_SMTP_{name}" for name in ("HOST", "PORT", "SECURITY", "USER", "PASSWORD", "CA_FILE")
)
FROM, REPLY_TO = "GRADER_MAIL_FROM", "GRADER_MAIL_REPLY_TO"
NEEDS_URL = "Links in mail need the site's public address. Give it with --url or GRADER_URL."
_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_MAILBOX = re.compile(rf"{_ATOM}(\.{_ATOM})*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*")
_NAMED = re.compile(r'"?(.*?)"?\s*<(.*)>')


@dataclass(frozen=True)
class MailSettings:
    host: str
    port: int
    security: str
    user: str | None
    password: str | None = field(repr=False)
    ca_file: str | None
    sender: Address
    reply_to: Address | None


def is_set_up() -> bool:
    return bool(os.environ.get(HOST, "").strip())


def read_settings() -> MailSettings:
    host, port, user, password = address(HOST) or "", address(PORT), address(USER), address(PASSWORD)
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|::1", host, re.ASCII):
        raise InputError(f"Set {HOST} to the mail server's name alone, such as smtp.example.edu.")
    if port and not (re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 2**16):
        raise InputError(f"Set {PORT} to a port, such as 587.")
    security = (address(SECURITY) or ("tls" if port == "465" else "starttls")).lower()
    if security not in _PORTS:
        raise InputError(f"Set {SECURITY} to starttls, tls or none.")
    if security == "none" and not _is_loopback(host):
        raise InputError(f"Mail holds sign-in links, so {SECURITY} can be none only for a server on this machine.")
    if bool(user) != bool(password):
        raise InputError(f"Set both {USER} and {PASSWORD}, or neither.")
    if not f"{user}{password}".isascii():
        raise InputError(f"{USER} and {PASSWORD} can hold only ASCII characters.")
    if (ca_file := address(CA_FILE)) and not os.path.isfile(ca_file):
        raise InputError(f"{CA_FILE} names {ca_file}, which is not a file.")
    reply_to = _named(REPLY_TO) if address(REPLY_TO) else None
    return MailSettings(host, int(port or _PORTS[security]), security, user, password, ca_file, _named(FROM), reply_to)


def mailbox(text: str) -> str | None:
    """Return one plain address as SMTP takes it, or None. A roster's cell may hold anything."""
    local, _, domain = text.strip().rpartition("@")
    try:
        plain = f"{local}@{domain.encode('idna').decode()}"
    except UnicodeError:
        return None
    # Python's older IDNA rules turn some letters into others, as in straße, which would be somebody else's domain.
    is_faithful = domain.isascii() or domain.encode("idna").decode("idna") == domain.lower()
    return plain if is_faithful and _MAILBOX.fullmatch(plain) and "=?" not in plain else None


def header_text(text: str) -> str:
    """Keep a name or a title to one line. The email package would decode `=?`, which can hide a line break."""
    return one_line(text).replace("=?", "= ?")


def _named(variable: str) -> Address:
    text = address(variable) or ""
    name, plain = found.groups() if (found := _NAMED.fullmatch(text)) else ("", text)
    if not (checked := mailbox(plain)):
        raise InputError(f"Set {variable} to one address, such as: Forecasting 101 <forecasting@example.edu>")
    return Address(header_text(name), addr_spec=checked)


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
