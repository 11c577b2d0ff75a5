"""Kombu's filesystem transport, made safe for several processes.

The stock one writes messages and its routing table in place. A reader that comes between the
file's creation and its contents fails to parse it, which stops a worker.
"""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    # Only fan-out needs the routing table on disk; for tasks, each process keeps its own.
    supports_fanout = False
    get_table = virtual.Channel.get_table

    # Kombu's own two signatures of this disagree.
    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_in, f"{time.time_ns()}_{uuid.uuid4()}.draft")
        draft.write_text(dumps(payload))
        draft.rename(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
