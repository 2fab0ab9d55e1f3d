"""The exceptions that the protocol itself raises. `motionwire_client.errors` has them all."""


class ClientError(Exception):
    """The root of everything that the client raises."""


class ProtocolError(ClientError, ValueError):
    """Frames or a message that the protocol does not allow."""


class LimitError(ProtocolError):
    """Input past one of the protocol's limits."""
