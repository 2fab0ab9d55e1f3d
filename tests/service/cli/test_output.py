import io
import sys

import pytest

from motionwire_service.cli import main


def test_redirected_output_is_utf8_whatever_the_code_page(tmp_path, monkeypatch):
    path, out = tmp_path / "take.csv", io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    rows = "".join(f"{n / 50},{n % 3},跳ぶ\n" for n in range(20))
    path.write_text(f"time,x,label\n{rows}", encoding="utf-8")
    monkeypatch.setattr(sys, "argv", ["motionwire", "inspect", str(path)])
    monkeypatch.setattr(sys, "stdout", out)
    with pytest.raises(SystemExit) as stop:
        main.main()
    assert stop.value.code == 0 and "跳ぶ" in out.buffer.getvalue().decode()
