"""An export's object file in a C program: on this machine, and on an emulated Cortex-M4."""

import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from motionwire import simulate
from motionwire.export import c, folder
from motionwire.export.targets import Target
from motionwire.signals.channels import Schema
from tests.export.engines import export_files
from tests.export.streams import IMU, WORKOUT

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
CORTEX_M4 = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
ON_THE_BOARD = ["--specs=rdimon.specs", "-nostartfiles", "-Wl,--section-start=.vectors=0,-e,0"]


@pytest.fixture(scope="module")
def take():
    """Its gyroscope is lost in the last seconds."""
    frames = IMU.frames[:1500].copy()
    frames[1300:, 3:] = np.nan
    return replace(IMU, frames=frames, times=np.arange(1500) / IMU.rate, intervals=())


@cache
def files(model, target, channels):
    export_files(model)  # which lowers the kernels, unless another worker is doing so
    return folder.files(model, target, Schema(channels))


def built(place, model, recording, target, *command):
    folder.write(place, files(model, target, recording.channels))
    values = ",".join(map(repr, recording.frames.ravel().tolist())).replace("nan", "NAN")
    (place / "frames.h").write_text(
        f"#include <math.h>\n#define RATE {recording.rate:f}\n"
        f"static const float FRAMES[] = {{{values}}};\n"
    )
    sources = [HERE / "replay.c", "motionwire.o", "-lm"]
    subprocess.run(
        [*command, "-Wall", "-Werror", "-I.", *sources, "-o", "run"], cwd=place, check=True
    )
    return place / "run"


def said(*command):
    """A program's lines, by their first words."""
    lines = {}
    for line in subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True).splitlines():
        kind, _, rest = line.partition(" ")
        lines.setdefault(kind, []).append(rest)
    return lines


def assert_as_the_library(lines, model, recording):
    trace = model.trace(recording)
    assert np.mean(np.array(lines["action"], int) - 1 == trace.live) >= 0.998
    expected = [
        [each.label, each.start, each.end, *((each.set.index, each.set.count) if each.set else ())]
        for each in trace.segments
    ]
    assert lines["segment"] == [" ".join(map(str, words)) for words in expected]
    assert lines.get("notice", []) == [text.partition(". For")[0] for text in trace.notices]
    assert "rate must be" in lines["refusal"][0] and "has ended" in lines["refusal"][1]


def test_a_program_on_this_machine_gets_the_librarys_results(needs, imu_model, take, tmp_path):
    lines = said(built(tmp_path, imu_model, take, Target.HOST, needs("cc")))
    assert_as_the_library(lines, imu_model, take)
    assert lines["notice"] == ["gyro_x, gyro_y, gyro_z: values are missing"]


def test_a_program_on_this_machine_counts_sets(needs, built_in, tmp_path):
    workout = simulate.perform("imu", WORKOUT, 11)
    lines = said(built(tmp_path, built_in, workout, Target.HOST, needs("cc")))
    assert_as_the_library(lines, built_in, workout)


def test_a_cortex_m4_gets_the_librarys_results_with_no_heap(needs, imu_model, take, tmp_path):
    compiler = [needs("arm-none-eabi-gcc"), *CORTEX_M4, *ON_THE_BOARD, HERE / "board.c"]
    program = built(tmp_path, imu_model, take, Target.CORTEX_M, *compiler)
    qemu = [needs("qemu-system-arm"), "-M", "mps2-an386", "-nographic", "-semihosting"]
    lines = said(*qemu, "-kernel", program)
    assert_as_the_library(lines, imu_model, take)
    assert int(lines["stack"][0]) < 8192
    symbols = subprocess.check_output(["arm-none-eabi-nm", tmp_path / "motionwire.o"], text=True)
    assert "alloc" not in symbols and not {"b", "d"} & set(symbols.lower().split())


def test_androids_object_gets_the_librarys_results_on_arm64(needs, imu_model, take, tmp_path):
    """With Linux's C library, which has the same calling convention."""
    compiler = needs("aarch64-linux-gnu-gcc")
    program = built(tmp_path, imu_model, take, Target.ANDROID_ARM64, compiler, "-static")
    assert_as_the_library(said(needs("qemu-aarch64"), program), imu_model, take)
    shared = [compiler, "-shared", "-Wl,-z,text,--no-undefined", "motionwire.o", "-lm"]
    subprocess.run(shared, cwd=tmp_path, check=True)


def test_a_header_does_not_link_with_another_exports_object(needs, imu_model, built_in, tmp_path):
    folder.write(tmp_path, files(imu_model, Target.HOST, IMU.channels))
    (tmp_path / "motionwire.o").write_bytes(
        files(built_in, Target.HOST, IMU.channels)["motionwire.o"]
    )
    (tmp_path / "app.c").write_text(
        '#include "motionwire.h"\n'
        "int main(void) { static motionwire_session s; return motionwire_begin(&s, 50, 0); }"
    )
    command = [needs("cc"), "app.c", "motionwire.o", "-lm"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and "motionwire_o_of_the_same_export" in done.stderr


def test_a_label_cannot_leave_its_string():
    assert c._string('é"\\??/*/\n') == r'"\303\251\042\134\077\077\057\052\057\012"'
