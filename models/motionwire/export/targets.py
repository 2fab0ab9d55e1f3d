"""The machines for which a model can be exported. `--help` imports this: no NumPy."""

from enum import StrEnum
from typing import NamedTuple


class Target(StrEnum):
    WEB = "web"
    HOST = "host"
    ANDROID_ARM64 = "android-arm64"
    CORTEX_M = "cortex-m"


class Processor(NamedTuple):
    triple: str | None
    """None for the system that exports."""
    cpu: str
    features: str = ""
    has_vectors: bool = True
    relocation: str = "pic"


PROCESSORS = {
    # All that Chrome 91, Firefox 89, Safari 16.4 and Node 16.4 have.
    Target.WEB: Processor(
        "wasm32-unknown-unknown",
        "mvp",
        "+simd128,+bulk-memory,+bulk-memory-opt,+nontrapping-fptoint,+sign-ext,+mutable-globals",
        relocation="static",
    ),
    Target.HOST: Processor(None, ""),
    Target.ANDROID_ARM64: Processor("aarch64-linux-android", "generic", "+neon"),
    Target.CORTEX_M: Processor(
        "thumbv7em-unknown-none-eabihf", "cortex-m4", has_vectors=False, relocation="static"
    ),
}
