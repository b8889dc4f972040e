from skillreview.messages import Unreadable, say

BOM = "\ufeff"


def decode(data: bytes) -> str:
    """Keeps a BOM and the line ends, so that `.encode()` gives the same bytes back."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(say("It is not UTF-8 text. Save it again as UTF-8."), line) from None


def line_end(text: str) -> str:
    """The line end that lines added to this text should have."""
    return "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
