"""Stores a nested state as a zip: a JSON manifest, with arrays and blobs as files beside it."""

import io
import json
import pickle
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from autoens.errors import InputError
from autoens.plugin import State

MANIFEST, CHECKSUMS = "manifest.json", "checksums.json"
REFERENCE = "$file"
# Types that skops does not trust by itself, but that hold nothing except numbers.
# scikit-learn's trees are not among them: compiled code follows their node numbers unchecked.
TRUSTED_TYPES = [
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
]


def write(state: State, file: Path | IO[bytes], *, portable: bool, compress: bool = False) -> None:
    """Write `state`. A portable archive pickles an object only if there is no safe way to store it."""
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:

        def set_aside(value: Any) -> Any:
            if isinstance(value, np.generic):
                return value.item()
            suffix, content = _encode(value, portable)
            name = f"{len(archive.filelist)}.{suffix}"
            archive.writestr(name, content)
            return {REFERENCE: name}

        archive.writestr(MANIFEST, json.dumps(state, default=set_aside))
        archive.writestr(CHECKSUMS, json.dumps(_checksums(archive)))


def read(file: Path | IO[bytes], *, trust: bool) -> State:
    """Read a state back. Without `trust`, no code from the file runs."""
    with zipfile.ZipFile(file) as archive:
        # Zip checks each file against its own checksum, but a tool that edits the file renews that too.
        if json.loads(_content(archive, CHECKSUMS)) != _checksums(archive):
            raise zipfile.BadZipFile("its checksums do not match")

        def fetch(node: dict[str, Any]) -> Any:
            if node.keys() != {REFERENCE}:
                return node
            return _decode(node[REFERENCE].rpartition(".")[2], _content(archive, node[REFERENCE]), trust)

        return json.loads(_content(archive, MANIFEST), object_hook=fetch)


def read_manifest(file: Path) -> Any:
    with zipfile.ZipFile(file) as archive:
        return json.loads(_content(archive, MANIFEST))


def pack(state: State, *, portable: bool = False) -> bytes:
    buffer = io.BytesIO()
    write(state, buffer, portable=portable)
    return buffer.getvalue()


def unpack(content: bytes, *, trust: bool = True) -> State:
    return read(io.BytesIO(content), trust=trust)


def _checksums(archive: zipfile.ZipFile) -> dict[str, int]:
    return {entry.filename: entry.CRC for entry in archive.filelist if entry.filename != CHECKSUMS}


def _content(archive: zipfile.ZipFile, name: str) -> bytes:
    try:
        return archive.read(name)
    except Exception as error:  # Each field of a damaged header, and each decompressor, fails in its own way.
        raise zipfile.BadZipFile(error) from error


def _encode(value: Any, portable: bool) -> tuple[str, bytes]:
    if isinstance(value, bytes):
        return "bin", value
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        buffer = io.BytesIO()
        np.save(buffer, value)
        return "npy", buffer.getvalue()
    if portable and (content := _as_trusted_skops(value)):
        return "skops", content
    from autoens import pickling

    return "pickle", pickling.dumps(value)


def _as_trusted_skops(value: Any) -> bytes | None:
    import skops.io

    try:
        content = skops.io.dumps(value)
        skops.io.loads(content, trusted=TRUSTED_TYPES)
    except Exception:  # skops has no one error for what it cannot write or does not trust.
        return None
    return content


def _decode(suffix: str, content: bytes, trust: bool) -> Any:
    if suffix == "npy":
        return np.load(io.BytesIO(content), allow_pickle=False)
    if suffix == "skops":
        import skops.io

        return skops.io.loads(content, trusted=TRUSTED_TYPES)
    if suffix == "pickle":
        if not trust:
            raise InputError(
                "This model has a member stored with pickle, and loading it can run any code. "
                "If you trust its source, load it with trust=True, or --trust on the command line."
            )
        return pickle.loads(content)
    return content
