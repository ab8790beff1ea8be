"""Write files so that a reader sees the old content or the new, and never a part."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from synth_gate.model.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A spare name beside `path`. What the block puts there replaces `path` in one step."""
    spare = path.with_name(f".{path.name}.{secrets.token_hex(6)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield spare
        spare.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            spare.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as spare, spare.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
