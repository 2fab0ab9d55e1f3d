"""The client's exceptions. Each message names its cause and can be shown to a user as it is."""

from motionwire_client.protocol.errors import ClientError, LimitError, ProtocolError
from motionwire_client.protocol.messages import Error, Summary

__all__ = [
    "ClientError",
    "ConnectionFailed",
    "FramesLost",
    "LimitError",
    "ProtocolError",
    "ServerError",
]


class ConnectionFailed(ClientError):
    """No server could be reached in time."""


class ServerError(ClientError):
    """The server refused, and trying again would not help."""

    def __init__(self, error: Error) -> None:
        super().__init__(error.message)
        self.code = error.code


class FramesLost(ClientError):
    """The session ended, but the store had lost frames that could no longer be sent again."""

    def __init__(self, summary: Summary) -> None:
        spans = ", ".join(f"{span.start} to {span.end}" for span in summary.lost)
        super().__init__(f"the server's store lost frames {spans}, so they were not recognised")
        self.summary = summary
