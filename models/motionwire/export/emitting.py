"""From the kernels' neutral LLVM code to one target's object file."""

from typing import Any

from llvmlite import binding as llvm

from motionwire.export.lowering import ENTRY, keep_only
from motionwire.export.targets import PROCESSORS, Target
from motionwire.stream.evidence.lanes import PAIRED_PRODUCTS

_WEB_SYMBOL = "motionwire_call"
_DECLARED = f"declare i32 @{ENTRY}(ptr, ptr, ptr, i32, ptr, i32, ptr, i32)\n"
_FOR_ANY_MODEL = f"""
define i32 @{_WEB_SYMBOL}(ptr %layout, ptr %tables, ptr %session, i32 %command, ptr %frames,
                            i32 %rows, ptr %times, i32 %stamps) "wasm-export-name"="call" {{
  %answer = call i32 @{ENTRY}(ptr %layout, ptr %tables, ptr %session, i32 %command,
                              ptr %frames, i32 %rows, ptr %times, i32 %stamps)
  ret i32 %answer
}}
"""
# LLVM does not find this instruction by itself, and a Kinect frame then costs twice as much.
_WEB_PRODUCTS = f"""
define <8 x i32> @{PAIRED_PRODUCTS}(<16 x i16> %one, <16 x i16> %other) alwaysinline {{
  %one.low = call <8 x i16> @llvm.vector.extract.v8i16.v16i16(<16 x i16> %one, i64 0)
  %one.high = call <8 x i16> @llvm.vector.extract.v8i16.v16i16(<16 x i16> %one, i64 8)
  %other.low = call <8 x i16> @llvm.vector.extract.v8i16.v16i16(<16 x i16> %other, i64 0)
  %other.high = call <8 x i16> @llvm.vector.extract.v8i16.v16i16(<16 x i16> %other, i64 8)
  %low = call <4 x i32> @llvm.wasm.dot(<8 x i16> %one.low, <8 x i16> %other.low)
  %high = call <4 x i32> @llvm.wasm.dot(<8 x i16> %one.high, <8 x i16> %other.high)
  %pairs = shufflevector <4 x i32> %low, <4 x i32> %high,
      <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  ret <8 x i32> %pairs
}}
declare <8 x i16> @llvm.vector.extract.v8i16.v16i16(<16 x i16>, i64)
declare <4 x i32> @llvm.wasm.dot(<8 x i16>, <8 x i16>)
"""
_FOR_ONE_MODEL = """
@tables = internal constant [{size} x i8] c"{tables}", align 16

define i32 @{symbol}(ptr %session, i32 %command, ptr %frames, i32 %rows,
                            ptr %times, i32 %stamps) {{
  %answer = call i32 @{entry}(ptr getelementptr (i8, ptr @tables, i32 {layout}), ptr @tables,
      ptr %session, i32 %command, ptr %frames, i32 %rows, ptr %times, i32 %stamps)
  ret i32 %answer
}}
"""
_WASM_HEADER, _CUSTOM_SECTION = 8, 0


def web_engine(bitcode: bytes) -> bytes:
    """A WebAssembly module that runs any model of its kind.

    It needs no linker. An object that refers to nothing but imports is a valid module, in which
    LLVM has already written each address as if its data began at 0.
    """
    added = _FOR_ANY_MODEL + _WEB_PRODUCTS
    return _without_custom_sections(_emitted(bitcode, added, _WEB_SYMBOL, Target.WEB))


def model_object(bitcode: bytes, tables: bytes, layout: int, symbol: str, target: Target) -> bytes:
    """An object file with one model in it, whose layout is at that place in its `tables`."""
    escaped = "\\" + tables.hex("\\")
    caller = _FOR_ONE_MODEL.format(
        size=len(tables), tables=escaped, entry=ENTRY, layout=layout, symbol=symbol
    )
    return _emitted(bitcode, caller, symbol, target)


def _emitted(bitcode: bytes, added: str, symbol: str, target: Target) -> bytes:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    processor = PROCESSORS[target]
    triple = processor.triple or llvm.get_process_triple()
    machine = llvm.Target.from_triple(triple).create_target_machine(
        processor.cpu, processor.features, reloc=processor.relocation, codemodel="default"
    )
    module: Any = llvm.parse_bitcode(bitcode)
    module.triple, module.data_layout = triple, str(machine.target_data)
    header = f'target datalayout = "{module.data_layout}"\n'
    module.link_in(llvm.parse_assembly(header + _DECLARED + added))
    keep_only(module, symbol)
    for function in module.functions:
        function.add_function_attribute("nounwind")  # or Arm's would need C++'s unwinder
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.loop_unrolling = processor.has_vectors
    tuning.loop_interleaving = processor.has_vectors
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def _without_custom_sections(module: bytes) -> bytes:
    """They hold only what a linker would need."""
    kept, start = module[:_WASM_HEADER], _WASM_HEADER
    while start < len(module):
        at, size, shift, more = start + 1, 0, 0, True
        while more:  # LEB128
            size |= (module[at] & 0x7F) << shift
            at, shift, more = at + 1, shift + 7, module[at] >= 0x80
        if module[start] != _CUSTOM_SECTION:
            kept += module[start : at + size]
        start = at + size
    return kept
