"""The runner: check a request, execute the notebooks and publish the results."""

import sys

# jsonschema would spend a second on this optional grammar of addresses, which no notebook needs.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
