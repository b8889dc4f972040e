from dataclasses import asdict, dataclass
from urllib.parse import urlencode


@dataclass(frozen=True)
class UrlFilters:
    """A list's filters, which live in its URL."""

    @property
    def query(self) -> str:
        return urlencode({name: value for name, value in asdict(self).items() if value})
