import json
import re

from skillreview.messages import Unreadable, say

BOM = "\ufeff"
NOT_UTF8 = say("It is not UTF-8 text. Save it again as UTF-8.")
BYTES_PER_TOKEN = 3.2  # for estimates; a token is never less than one byte
CJK = r"\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"  # with its punctuation
# Characters that an agent reads and a person cannot see. A joiner inside an emoji is ordinary.
INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200c\u200e\u200f\u2028-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0d\ufeff\uffa0\U000e0000-\U000e01ef]"
    "|(?<![\u2600-\u27bf\ufe0f\U0001f000-\U0001faff])\u200d"
)


def decode(data: bytes) -> str:
    """Keeps a BOM and the line ends, so that `.encode()` gives the same bytes back."""
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(NOT_UTF8, line) from None
    check_is_text(text)
    return text


def check_is_text(text: str) -> None:
    """UTF-16 can pass for UTF-8 that is half NULs, which an edit would ruin."""
    if "\0" in text[:4]:
        raise Unreadable(NOT_UTF8, 1)


def is_utf8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data


def normalised(text: str) -> str:
    """Without a BOM, and with LF line ends."""
    text = text.removeprefix(BOM)
    return text.replace("\r\n", "\n") if "\r" in text else text


def line_end(text: str) -> str:
    """The line end that lines added to this text should have."""
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"


def in_style_of(data: bytes, model: bytes) -> bytes:
    """Text with the model's line ends and BOM. Binary data, and a mixed model, change nothing."""
    crlf, lines = model.count(b"\r\n"), model.count(b"\n")
    if b"\0" in data or b"\0" in model or lines == 0 or 0 < crlf < lines:
        return data
    mark = BOM.encode()
    data = mark * model.startswith(mark) + data.removeprefix(mark).replace(b"\r\n", b"\n")
    return data.replace(b"\n", b"\r\n") if crlf else data


def as_text(value: object) -> str:
    """Whatever JSON value a person put where text belongs, in a form that can be stored."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return printable(text).replace("\0", "")


def printable(name: str) -> str:
    """Text that is not valid Unicode, such as some file names, made safe to store and show."""
    return re.sub("[\ud800-\udfff]", "\ufffd", name)
