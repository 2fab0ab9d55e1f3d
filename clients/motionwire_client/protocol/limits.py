"""Sizes that are part of the protocol. A server refuses anything past them, and says which."""

MESSAGE_BYTES = 4 * 2**20
START_BYTES = 256 * 2**10
FRAMES_PER_MESSAGE = 20_000
CHANNELS = 2048
NAME_LENGTH = 200
MIN_RATE = 1
MAX_RATE = 2000
TIME = 1e11
"""Seconds. Milliseconds since 1970 are past it, so they cannot be mistaken for seconds."""
TAGS = 32
RECENT_SEGMENTS = 256
LISTED_SETS = 500
"""The latest, in a summary. Every checkpoint stores them, and segments have them all."""
CLIPS_PER_BATCH = 1000
FEED_PAGE = 1000
SESSIONS_PAGE = 1000
TOKEN_LENGTH = 4096
TOKEN_MODELS = 32
TOKEN_SECONDS = 24 * 3600

# The largest integer that JavaScript, and Lua inside Redis, hold exactly.
COUNT = 2**53 - 1
