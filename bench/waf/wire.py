"""The HTTP request that carries a case."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import escape

from corpus import Case

CARRIERS = ("query", "form", "json-string", "multipart", "xml-text")
# A browser's, since the Core Rule Set scores a request that lacks them.
FIELDS = {
    "host": "shop.example",
    "user-agent": "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",  # noqa: E501
    "accept": "*/*",
}
PATH = "/submit"
NAME = "text"
BOUNDARY = "----FormBoundary7MA4YWxkTrZu0gW"
# Within every server's limit on a request line.
LONGEST_QUERY = 4000
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Request:
    case: Case
    # One of CARRIERS, or the case's own place.
    place: str
    data: bytes


def percent(characters: str, text: str) -> str:
    """Encode only what would break the message's framing."""
    return re.sub(f"[{characters}]", lambda found: quote(found[0]), text)


def message(start: str, fields: dict[str, str], body: bytes = b"") -> bytes:
    lines = [f"{name.title()}: {value}" for name, value in (FIELDS | fields).items()]
    return "\r\n".join([f"{start} HTTP/1.1", *lines, "", ""]).encode() + body


def post(media_type: str, text: str) -> bytes:
    body = text.encode()
    fields = {"content-type": media_type, "content-length": str(len(body))}
    return message(f"POST {PATH}", fields, body)


def post_part(parameters: str, content: str) -> bytes:
    return post(
        f"multipart/form-data; boundary={BOUNDARY}",
        f"--{BOUNDARY}\r\nContent-Disposition: form-data; {parameters}\r\n"
        f"\r\n{content}\r\n--{BOUNDARY}--\r\n",
    )


def build(place: str, value: str) -> bytes:
    match place:
        case "query":
            return build("target", f"{PATH}?{NAME}={quote(value, safe='')}")
        case "form":
            form = f"{NAME}={quote_plus(value)}"
            return post("application/x-www-form-urlencoded", form)
        case "json-string":
            return build("json", json.dumps({NAME: value}, ensure_ascii=False))
        case "multipart":
            return post_part(f'name="{NAME}"', value)
        case "xml-text":
            text = escape(value, {"\r": "&#13;"})
            return build("xml", f"<form><{NAME}>{text}</{NAME}></form>")
        case "target":
            return message("GET " + percent("\0- ", value), {})
        case "cookie" | "user-agent" | "referer":
            return message(f"GET {PATH}", {place: percent("\0\r\n", value)})
        case "file":
            name = percent('"\r\n', value)
            return post_part(f'name="upload"; filename="{name}"', "content")
        case "json" | "xml":
            return post(f"application/{place}", value)
    raise ValueError(f"no place {place}")


def can_carry(carrier: str, value: str) -> bool:
    if carrier == "query":
        return len(quote(value, safe="")) <= LONGEST_QUERY
    return carrier != "xml-text" or not NOT_IN_XML.search(value)


def requests(cases: Iterable[Case]) -> list[Request]:
    """One for each case. The parameter values of a kind take the carriers in turn."""
    turns: Counter[tuple[str, str]] = Counter()
    built = []
    for case in cases:
        if not (place := case.place):
            usable = [carrier for carrier in CARRIERS if can_carry(carrier, case.value)]
            place = usable[turns[case.label, case.kind] % len(usable)]
            turns[case.label, case.kind] += 1
        built.append(Request(case, place, build(place, case.value)))
    return built
