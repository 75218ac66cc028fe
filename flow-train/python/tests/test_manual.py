"""The manual's page, as it is written."""

import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs/python.md"


def test_the_examples_run_in_order_and_their_header_compiles() -> None:
    blocks = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)
    # PyTorch is too large to install for one example. test_torch.py stands in for it.
    script = "\n".join(block for block in blocks if "import normflows" not in block)
    subprocess.run([sys.executable, "-c", script], check=True)
    Path("main.c").write_text(
        '#include "ring.h"\n'
        "int main(void) { return ring_is_anomaly(2, 0) || !ring_is_anomaly(0, 0); }\n"
    )
    subprocess.run(["cc", "main.c", "-lm"], check=True)
    subprocess.run(["./a.out"], check=True)
