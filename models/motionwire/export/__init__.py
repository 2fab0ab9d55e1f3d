"""Export a stream model to run where there is no Python: in JavaScript, or in C.

    kernels + driver -> lowering -> emitting -+-> engine.wasm, for any model of the kind
    model -> plan -> memory's tables ---------+-> model.bin, or an object with the tables in it

The live kernels themselves are compiled for the target, so there is no second recogniser.
"""
