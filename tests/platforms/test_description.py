"""What a package index shows and offers. It has no copy of the files that the README links to."""

import email
import re
import tarfile
import zipfile

from pupiledge import __version__


def test_the_description_has_no_dead_link_and_the_archive_has_what_it_names(dist):
    with zipfile.ZipFile(dist["wheel"]) as wheel, tarfile.open(dist["archive"]) as archive:
        metadata = email.message_from_string(wheel.read(f"pupiledge-{__version__}.dist-info/METADATA").decode())
        files = {name.partition("/")[2] for name in archive.getnames()}
    description = metadata.get_payload()
    assert (metadata["Version"], metadata["Description-Content-Type"]) == (__version__, "text/markdown")
    assert "eye tracker" in description and not re.search(r"\]\((?!https://)|<img|\]:", description)
    named = set(re.findall(r"\(`([^`]+)`\)", description))
    assert len(named) > 3 and named <= files
