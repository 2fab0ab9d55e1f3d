"""Device libraries are optional, and are imported only when a device needs one."""

from importlib import import_module
from typing import Any

from motionwire_client.errors import ClientError


class DeviceError(ClientError):
    """A source or a sink that cannot be opened, or has stopped working."""


def library(module: str, requirement: str, advice: str = "") -> Any:
    """Import `module`, or say which command installs it. `advice` is for when it does not load."""
    try:
        return import_module(module)
    except (ImportError, OSError, RuntimeError) as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if missing and f"{module}.".startswith(f"{missing}."):
            raise DeviceError(f'a library is missing. Run: pip install "{requirement}"') from None
        cause = f"{str(error).rstrip('.')}. {advice}" if advice else error
        raise DeviceError(f"{module} is installed, but does not load: {cause}") from error
