"""The simulators' options, apart from their slow imports."""

from pathlib import Path

import attrs

from shic import option


@attrs.frozen(kw_only=True)
class DiscoalOptions:
    executable: Path | None = option(None, help="The discoal program, if it is not on the PATH.")
    steps: int = option(40, help="discoal's -i. A sweep's time step is 1/(steps × N).", above=0)
