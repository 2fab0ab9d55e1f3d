"""What a page holds on to, from a snapshot of its heap.

A snapshot stops the page and has only what can be reached. The heap's size would not do: it counts
what the JIT has compiled, and all the garbage that a running page has made since the collection.
"""

import json
from typing import NamedTuple

import numpy as np

DATA = ["object", "array", "closure", "number", "string", "concatenated string", "sliced string"]
BUFFER = "system / JSArrayBufferData"


class Weight(NamedTuple):
    data_bytes: int
    dom_nodes: int
    """In the document or detached from it."""


def weigh(page):
    chunks = []
    tools = page.context.new_cdp_session(page)
    tools.on("HeapProfiler.addHeapSnapshotChunk", lambda event: chunks.append(event["chunk"]))
    tools.send("HeapProfiler.takeHeapSnapshot")
    tools.detach()
    heap = json.loads("".join(chunks))
    meta = heap["snapshot"]["meta"]
    columns = np.reshape(heap["nodes"], (-1, len(meta["node_fields"]))).T
    nodes = dict(zip(meta["node_fields"], columns, strict=True))
    is_data = np.isin(nodes["type"], [meta["node_types"][0].index(each) for each in DATA])
    is_data |= nodes["name"] == heap["strings"].index(BUFFER)
    return Weight(int(nodes["self_size"][is_data].sum()), np.count_nonzero(nodes["detachedness"]))
