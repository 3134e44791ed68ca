"""Who may use the pages. They show a face and change the device, so they answer their own user and nobody else."""

from email.message import Message
from urllib.parse import urlsplit

SECRET_NAME = "page-secret"


def is_from_own_page(headers: Message) -> bool:
    """Or from no page at all, as when the address is typed."""
    try:
        askers = {urlsplit(headers[header]).netloc for header in ("Origin", "Referer") if header in headers}
    except ValueError:
        return False
    return headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin") and askers <= {headers["Host"]}
