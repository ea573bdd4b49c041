"""Keeping compiled code on disk. If the cache is damaged or cannot be written, the code is just compiled again."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from cogsim.compiled.cache_location import cache_folder
from cogsim.errors import InputError
from cogsim.files import ensure_folder, replacing

CHECKSUM_BYTES = hashlib.sha256().digest_size


class DiskCache(NullCache):
    """The cache of one compiled function. For each signature and processor, a file holds a checksum and the code.

    It replaces numba's own cache, in which a damaged file raises an error or runs as wrong code. That cache also sets
    up the whole compiler before it loads anything, which takes a third of the time that the window needs to start.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled function for this signature, or None if its file is missing or damaged."""
        try:
            content = self.file_of(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        checksum, pickled = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
        if hashlib.sha256(pickled).digest() != checksum:
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(pickled))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Write the compiled function for this signature to disk, if that is possible."""
        if compiled.library.has_dynamic_globals:  # it contains memory addresses, which are valid only in this process
            return
        pickled = dumps(compiled._reduce())
        with suppress(InputError):
            ensure_folder(cache_folder())
            with replacing(self.file_of(signature, compiled.codegen)) as file:
                file.write_bytes(hashlib.sha256(pickled).digest() + pickled)

    def file_of(self, signature: Any, codegen: Any) -> Path:
        key = hashlib.sha256(f"{signature} {codegen.magic_tuple()}".encode()).hexdigest()[:16]
        return cache_folder() / f"{self._name}-{key}.kernel"
