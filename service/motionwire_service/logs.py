"""Structured logs on standard error: JSON lines, or plain lines on a terminal.

Nothing logs a request's URL, headers or body, so no key, token or frame reaches a log. A session is
named by the start of its id, which is too little to resume it.
"""

import logging
import sys

import structlog
from structlog.typing import Processor

log: structlog.stdlib.BoundLogger = structlog.get_logger("motionwire")


def short(session: str) -> str:
    return session[:8]


def keep_to_errors() -> None:
    """For a server inside a command, whose standard output and logging are the command's own."""
    structlog.configure(
        wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR),
        logger_factory=structlog.stdlib.LoggerFactory(),
    )


def configure(level: str) -> None:
    common: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper("iso"),
        # The plain traceback: richer ones print local variables.
        structlog.processors.format_exc_info,
    ]
    renderer: Processor = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    formatter = structlog.stdlib.ProcessorFormatter
    handler = logging.StreamHandler()
    handler.setFormatter(formatter(renderer, foreign_pre_chain=common))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    # Libraries stay at warnings: below that, uvicorn logs query strings and websockets logs frames.
    logging.getLogger("motionwire").setLevel(level.upper())
    structlog.configure(
        [structlog.stdlib.filter_by_level, *common, formatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
        cache_logger_on_first_use=True,
    )
